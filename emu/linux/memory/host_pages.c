#include "emu/linux/memory/host_pages.h"

#include "emu/linux/host/host.h"

#include <glib.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>

uint64_t host_pages_size(int flags, int fd)
{
    enum { HUGE_PAGE_BITS = 21, GIGANTIC_PAGE_BITS = 30 };
    struct statfs files;
    if (!(flags & MAP_ANONYMOUS))
        return fstatfs(fd, &files) == 0 && files.f_type == HUGETLBFS_MAGIC ? (uint64_t)files.f_bsize
                                                                           : GUEST_PAGE;
    unsigned bits = (unsigned)flags >> MAP_HUGE_SHIFT;
    if (!(flags & MAP_HUGETLB))
        return GUEST_PAGE;
    return UINT64_C(1) << (bits == GIGANTIC_PAGE_BITS ? bits : HUGE_PAGE_BITS);
}

/* MS_ASYNC does nothing but look for holes. */
static bool are_mapped(uint64_t start, uint64_t size)
{
    return host_call(SYS_msync, start, size, MS_ASYNC) == 0;
}

uint64_t host_pages_mapped_from(uint64_t floor, uint64_t end)
{
    for (uint64_t step = GUEST_PAGE; step >= GUEST_PAGE;) {
        bool goes_on = step <= end - floor && are_mapped(end - step, step);
        end -= goes_on ? step : 0;
        step = goes_on ? 2 * step : step / 2;
    }
    return end;
}

void host_pages_let_grow(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < size) {
        limit.rlim_cur = MIN(size, limit.rlim_max);
        setrlimit(RLIMIT_STACK, &limit);
    }
}

uint64_t host_pages_first_used(uint64_t start, uint64_t end)
{
    uint8_t in_memory[2048] = {0};
    while (start < end) {
        size_t count = MIN((end - start) / GUEST_PAGE, sizeof in_memory);
        if (host_call(SYS_mincore, start, count * GUEST_PAGE, (uintptr_t)in_memory) != 0)
            return start;
        for (size_t i = 0; i < count; i++, start += GUEST_PAGE)
            if (in_memory[i] & 1)
                return start;
    }
    return end;
}

/* Only the kernel knows whether the limit applies to this process. */
uint64_t host_pages_lockable(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return RLIM_INFINITY;
    uint64_t size = limit.rlim_cur + GUEST_PAGE;
    int64_t probe =
        host_call(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1);
    if (host_failed(probe))
        return limit.rlim_cur;
    host_call(SYS_munmap, probe, size);
    return RLIM_INFINITY;
}

bool host_pages_lock(uint64_t start, uint64_t end, int flags)
{
    if (host_failed(host_call(SYS_mlock2, start, end - start, MLOCK_ONFAULT)))
        return false;
    if (!(flags & MCL_ONFAULT))
        host_call(SYS_mlock, start, end - start);
    return true;
}
