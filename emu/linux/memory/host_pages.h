/* What only the host's kernel knows of the guest's pages, or can do to them. These keep no state
 * and take no lock. */
#ifndef EMU_LINUX_MEMORY_HOST_PAGES_H
#define EMU_LINUX_MEMORY_HOST_PAGES_H

#include <stdbool.h>
#include <stdint.h>

#define GUEST_PAGE UINT64_C(4096)

static inline uint64_t page_down(uint64_t address)
{
    return address & ~(GUEST_PAGE - 1);
}

static inline uint64_t page_up(uint64_t address)
{
    return page_down(address + GUEST_PAGE - 1);
}

/* The size of the pages that mmap would give. It rounds a mapping up to them, and aligns it. */
uint64_t host_pages_size(int flags, int fd);

/* Where the run of mapped pages that ends at `end` starts, `floor` at the lowest. */
uint64_t host_pages_mapped_from(uint64_t floor, uint64_t end);

/* Raises the host's limit on a stack, or any mapping that grows, to `size`, as far as it may. */
void host_pages_let_grow(uint64_t size);

/* The first page in [start, end) that is in memory, or `end`. */
uint64_t host_pages_first_used(uint64_t start, uint64_t end);

/* How many bytes the process may lock, or RLIM_INFINITY. */
uint64_t host_pages_lockable(void);

/* Takes mlockall's flags. As there, a page that cannot be brought in is no error. */
bool host_pages_lock(uint64_t start, uint64_t end, int flags);

#endif
