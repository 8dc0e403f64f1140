/* The guest's address space: the host's own addresses below space_limit(), where the host puts
 * nothing. layout.h says what goes where.
 *
 * A host process has one, so space.c keeps it. Any thread may call these. Those that change the
 * space tell the JIT, and return what the system call of that name would. */
#ifndef EMU_LINUX_MEMORY_SPACE_H
#define EMU_LINUX_MEMORY_SPACE_H

#include "emu/linux/memory/host_pages.h"
#include "emu/linux/memory/mappings.h"
#include "jit/jit.h"

static inline void *guest_pointer(uint64_t address)
{
    return (void *)address;
}

/* The stack ends at `stack_end`, or lower if the host has put something there. */
bool space_init(uint64_t stack_end, GError **error);
/* Names the JIT that holds translations of this space, before any code is mapped. */
void space_set_jit(Jit *jit);
uint64_t space_limit(void);
uint64_t space_stack_end(void);
bool space_holds(uint64_t start, uint64_t size);

/* mmap's arguments, and what the file is. */
typedef struct {
    uint64_t address, size;
    int prot, flags, fd;
    uint64_t offset;
    Module *module;       /* or NULL */
    uint64_t elf_address; /* of the first byte, in the module */
} MapRequest;

/* RLIMIT_AS and RLIMIT_DATA. They are the caller's, since a vfork child has its own. */
typedef struct {
    uint64_t total, heap;
} SpaceQuota;

int64_t space_mmap(MapRequest request, SpaceQuota quota);
int64_t space_munmap(uint64_t start, uint64_t size);
int64_t space_mprotect(uint64_t start, uint64_t size, int prot);
int64_t space_mremap(uint64_t start, uint64_t size, uint64_t new_size, int flags, uint64_t target,
                     SpaceQuota quota);
int64_t space_madvise(uint64_t start, uint64_t size, int advice);
int64_t space_shmat(int id, uint64_t address, int flags);
int64_t space_shmdt(uint64_t address);

/* mlockall; with no flags, munlockall. `stack_pointer` is the caller's. */
int64_t space_mlockall(int flags, uint64_t stack_pointer);

void space_start_heap(uint64_t address);
uint64_t space_brk(uint64_t address, SpaceQuota quota);

/* Makes the first thread's stack, which ends at space_stack_end(), at least this large if it can
 * be. `prot` counts only the first time. */
bool space_grow_stack(uint64_t size, int prot);

/* Where the end of the heap is noted, for /proc. */
const uint64_t *space_heap_end(void);

/* The first mapping that ends after `address`; false if there is none. */
bool space_next(uint64_t address, Mapping *mapping);
bool space_find(uint64_t address, Mapping *mapping);

typedef struct {
    size_t size;
    Mapping mapping; /* of the first byte, if there is one */
    bool can_change; /* some of the bytes are writable or shared */
    bool is_shared;  /* some are shared */
} FetchedCode;

/* Copies up to `room` bytes of executable memory, without faulting. */
FetchedCode space_fetch(uint64_t pc, uint8_t *bytes, size_t room);

/* Around fork, inside the JIT's lock. */
void space_lock(void);
void space_unlock(void);
/* In the child: finishes what its parent's other threads were doing. */
void space_after_fork(void);

#endif
