/* Arrays that can run to many megabytes and are used once. Page faults and TLB misses would be much
 * of their cost, so the kernel is asked for huge pages. */
#ifndef BASE_LARGE_H
#define BASE_LARGE_H

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

static inline void *large_alloc(size_t count, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    char *array = g_malloc0_n(count, size);
    size_t lead = -(uintptr_t)array % HUGE_PAGE;
    if (count * size >= lead + HUGE_PAGE)
        madvise(array + lead, (count * size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return array;
}

/* As g_new0. */
#define large_new0(type, count) ((type *)large_alloc(count, sizeof(type)))

/* For the last work of a process: from now on malloc keeps all that is freed, and once it has grown
 * a little it grows by huge pages. */
static inline void large_heap(void)
{
    enum { LITTLE = 8 << 20, ROOM = 256 << 20, PAGE = 4096 };
    struct rlimit space, data; /* under these, the room could be what a mapping then lacks */
    if (getrlimit(RLIMIT_AS, &space) || getrlimit(RLIMIT_DATA, &data) ||
        MIN(space.rlim_cur, data.rlim_cur) != RLIM_INFINITY)
        return;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    char *room = g_try_malloc(ROOM);
    if (room)
        madvise(room + LITTLE - (uintptr_t)room % PAGE, ROOM - LITTLE, MADV_HUGEPAGE);
    g_free(room);
}

#endif
