#include "emu/linux/host/room.h"

#include "base/descriptors.h"
#include "emu/linux/host/host.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { KEPT_MAPPINGS = 512, KEPT_BYTES = 64 << 20 };

/* Counting mappings takes as long as listing them. So requests are charged their worst case against
 * this credit, and mappings are counted only when it runs out. */
enum { FIRST_CREDIT = 4096 };
static atomic_int credit = FIRST_CREDIT;

static bool addresses_are_limited;

void room_init(void)
{
    struct rlimit limit;
    addresses_are_limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    if (addresses_are_limited)
        mallopt(M_ARENA_MAX, 1); /* each further arena reserves 64 MiB */
}

static long read_number(const char *path)
{
    char text[32] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool has_text = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    return has_text ? strtol(text, NULL, 10) : 0;
}

static long count_lines(const char *path)
{
    char text[4096];
    long lines = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    for (ssize_t size; (size = read(fd, text, sizeof text)) > 0;)
        while (size)
            lines += text[--size] == '\n';
    close(fd);
    return lines;
}

/* Leaves *data alone where there is no /proc. */
static void count_free_mappings(void *data)
{
    long most = read_number("/proc/sys/vm/max_map_count");
    if (most)
        *(int *)data = (int)(most - count_lines("/proc/thread-self/maps"));
}

/* The credit reaches into the second half of what is kept, so that a guest that stays near the
 * limit is not counted at each request. */
static bool has_mappings(int wanted)
{
    if (atomic_fetch_sub(&credit, wanted) >= wanted)
        return true;
    int unused = FIRST_CREDIT;
    with_spare_descriptors(count_free_mappings, &unused);
    bool enough = unused - wanted >= 2 * KEPT_MAPPINGS;
    credit = enough ? unused - wanted - KEPT_MAPPINGS : 0;
    return enough;
}

static bool has_addresses(uint64_t wanted)
{
    if (!addresses_are_limited || !wanted)
        return true;
    uint64_t size = wanted + KEPT_BYTES;
    int64_t probe = host_call(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!host_failed(probe))
        host_call(SYS_munmap, probe, size);
    return !host_failed(probe);
}

Room room_ask(int mappings, uint64_t bytes)
{
    if (!has_mappings(mappings))
        return ROOM_NO_MAPPINGS;
    return has_addresses(bytes) ? ROOM_ENOUGH : ROOM_NO_ADDRESSES;
}

void room_take(int mappings)
{
    if (credit > 0)
        credit -= mappings;
}
