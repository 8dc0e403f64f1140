/* The guest's address space: the host's own addresses below space_limit(), where the host puts
 * nothing. It is laid out the same on every run. From the bottom: the program and its heap; files
 * and code, downwards from 2 GiB; other memory, downwards from under the stack; the stack.
 *
 * Any thread may call these. Those that change the space tell the JIT, and return what the system
 * call of that name would. */
#ifndef EMU_LINUX_MEMORY_SPACE_H
#define EMU_LINUX_MEMORY_SPACE_H

#include "emu/linux/memory/mappings.h"
#include "jit/jit.h"

#define GUEST_PAGE UINT64_C(4096)

static inline uint64_t page_down(uint64_t address)
{
    return address & ~(GUEST_PAGE - 1);
}

static inline uint64_t page_up(uint64_t address)
{
    return page_down(address + GUEST_PAGE - 1);
}

static inline void *guest_pointer(uint64_t address)
{
    return (void *)address;
}

bool space_init(GError **error);
uint64_t space_limit(void);
bool space_holds(uint64_t start, uint64_t size);

int64_t space_mmap(uint64_t address, uint64_t size, int prot, int flags, int fd, uint64_t offset);
int64_t space_munmap(uint64_t start, uint64_t size);
int64_t space_mprotect(uint64_t start, uint64_t size, int prot);
int64_t space_mremap(uint64_t start, uint64_t size, uint64_t new_size, int flags, uint64_t target);
int64_t space_madvise(uint64_t start, uint64_t size, int advice);
int64_t space_shmat(int id, uint64_t address, int flags);
int64_t space_shmdt(uint64_t address);

void space_start_heap(uint64_t address);
uint64_t space_brk(uint64_t address);

/* Makes the first thread's stack, which ends at space_limit(), at least this large if it can be.
 * `prot` counts only the first time. */
bool space_grow_stack(uint64_t size, int prot);

/* "[heap]", "[stack]" or NULL. */
const char *space_area_name(uint64_t start, uint64_t end);

/* The first mapping that ends after `address`; false if there is none. */
bool space_next(uint64_t address, Mapping *mapping);
bool space_find(uint64_t address, Mapping *mapping);

/* JitHooks.fetch. */
size_t space_fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info);

/* Around fork, inside the JIT's lock. */
void space_lock(void);
void space_unlock(void);
/* In the child: finishes what its parent's other threads were doing. */
void space_after_fork(void);

#endif
