#include "emu/linux/memory/space.h"
#include "base/lock.h"
#include "emu/linux/host/room.h"
#include <sys/resource.h>

#include "emu/common/log.h"
#include "emu/linux/host/host.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/statfs.h>

#define MIB (UINT64_C(1) << 20)
#define LOWEST_ADDRESS UINT64_C(0x10000)
#define LOW_AREA_END (2048 * MIB)
#define LARGEST_LOW_MAPPING (512 * MIB)
/* Haskell's runtime asks for less and less until it gets a place, and for ever if that is lower. */
#define HUGE_MAPPING_FLOOR (8192 * MIB)
#define STACK_GAP MIB

enum { PROT_ALL = PROT_READ | PROT_WRITE | PROT_EXEC, PROT_ATOMICS = 8, GIGANTIC_PAGE_BITS = 30 };

/* Code that has been unmapped, and that the JIT has yet to discard. */
typedef struct Stale {
    uint64_t start, end;
    struct Stale *next;
} Stale;

static struct {
    Lock lock;
    Jit *jit;
    Mappings table;
    uint64_t limit;
    uint64_t stack_room; /* nothing is placed above this, so that the stack can grow */
    uint64_t stack_start;
    int stack_prot;
    uint64_t heap_start, heap_end;
    int future_locks;  /* mlockall's flags, if they have MCL_FUTURE */
    Stale stale;       /* of the lock's holder */
    Stale *discarding; /* of the threads that are waiting for the JIT */
} space;

void space_lock(void)
{
    lock_take(&space.lock);
}

void space_unlock(void)
{
    lock_release(&space.lock);
}

void space_after_fork(void)
{
    space.future_locks = 0;
    for (; space.discarding; space.discarding = space.discarding->next)
        jit_discard(space.jit, space.discarding->start, space.discarding->end);
}

/* The lower limits are what a sanitizer's shadow memory leaves. */
bool space_init(uint64_t limit, GError **error)
{
    const uint64_t limits[] = {limit, LOW_AREA_END - MIB, 1024 * MIB};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        uint64_t size = limits[i] - LOWEST_ADDRESS;
        int64_t probe = host_call(SYS_mmap, LOWEST_ADDRESS, size, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
        if (probe == -EEXIST)
            continue;
        if (!host_failed(probe))
            host_call(SYS_munmap, probe, size);
        space.limit = space.stack_start = limits[i];
        space.stack_room = page_down(limits[i] - limits[i] / 16);
        return true;
    }
    return fail(error, "the guest's addresses are in use; tbemu must be linked as a PIE");
}

void space_set_jit(Jit *jit)
{
    space.jit = jit;
}

uint64_t space_limit(void)
{
    return space.limit;
}

bool space_holds(uint64_t start, uint64_t size)
{
    return size <= space.limit && start <= space.limit - size;
}

/* --- Changes, with the lock held --- */

/* An address can be given out again before the JIT has heard that its old code is gone. The thread
 * that gets it then discards that code too, before it can run anything there. */
static void note_stale(bool had_code, uint64_t start, uint64_t end)
{
    for (const Stale *other = space.discarding; other; other = other->next)
        had_code |= other->start < end && start < other->end;
    if (!had_code)
        return;
    space.stale.start = space.stale.end ? MIN(space.stale.start, start) : start;
    space.stale.end = MAX(space.stale.end, end);
}

static void put(Mapping mapping)
{
    note_stale(mappings_put(&space.table, mapping), mapping.start, mapping.end);
}

static void forget(uint64_t start, uint64_t end)
{
    note_stale(mappings_remove(&space.table, start, end), start, end);
}

static void log_layout(void)
{
    LogEntry entry;
    FILE *out = log_begin(&entry);
    fprintf(out, "page layout\n%-16s %-16s %-16s prot\n", "start", "end", "size");
    for (size_t i = 0; i < space.table.count; i++) {
        const Mapping *m = &space.table.items[i];
        fprintf(out, "%016" PRIx64 "-%016" PRIx64 " %016" PRIx64 " %c%c%c\n", m->start, m->end,
                m->end - m->start, m->prot & PROT_READ ? 'r' : '-',
                m->prot & PROT_WRITE ? 'w' : '-', m->prot & PROT_EXEC ? 'x' : '-');
    }
    log_end(&entry);
}

static void discard_stale(void)
{
    Stale mine = {space.stale.start, space.stale.end, space.discarding}, **link = &space.discarding;
    space.stale.end = 0;
    space.discarding = &mine;
    space_unlock();
    jit_discard(space.jit, mine.start, mine.end);
    space_lock();
    while (*link != &mine)
        link = &(*link)->next;
    *link = mine.next;
}

/* Gives up the lock, and returns `result`. */
static int64_t finish_change(int64_t result)
{
    if (log_enabled(LOG_PAGE) && !host_failed(result))
        log_layout();
    if (space.stale.end)
        discard_stale();
    space_unlock();
    return result;
}

/* The JIT reads code and never runs it in place. */
static int host_prot(int prot)
{
    return (prot & (PROT_READ | PROT_WRITE)) | (prot & PROT_EXEC ? PROT_READ : 0);
}

/* A change can split a mapping of the host's at each of its ends. */
static bool host_has_room(uint64_t more)
{
    return room_ask(2, more) == ROOM_ENOUGH;
}

static bool may_grow(uint64_t more, SpaceQuota quota)
{
    if (!host_has_room(more))
        return false;
    if (quota.total == RLIM_INFINITY)
        return true;
    /* The whole stack is mapped from the start, where Linux would count only what is used. */
    for (size_t i = 0; i < space.table.count; i++)
        if (space.table.items[i].start < space.stack_start)
            more += space.table.items[i].end - space.table.items[i].start;
    return more <= quota.total;
}

/* An address for `size` bytes, or 0. */
static uint64_t place(uint64_t hint, uint64_t size, bool low)
{
    hint = page_down(hint);
    if (hint >= LOWEST_ADDRESS && space_holds(hint, size) &&
        mappings_are_free(&space.table, hint, hint + size))
        return hint;
    uint64_t top = MIN(space.stack_room, space.stack_start - STACK_GAP), address = 0;
    if (low && size <= LARGEST_LOW_MAPPING)
        address = mappings_find_gap(&space.table, LOWEST_ADDRESS, MIN(top, LOW_AREA_END), size);
    uint64_t bottom = size >= HUGE_MAPPING_FLOOR ? HUGE_MAPPING_FLOOR : LOWEST_ADDRESS;
    return address || bottom > top ? address : mappings_find_gap(&space.table, bottom, top, size);
}

/* As in mlockall, a page that cannot be brought in is no error. */
static bool lock_pages(uint64_t start, uint64_t end, int flags)
{
    if (host_failed(host_call(SYS_mlock2, start, end - start, MLOCK_ONFAULT)))
        return false;
    if (!(flags & MCL_ONFAULT))
        host_call(SYS_mlock, start, end - start);
    return true;
}

static int64_t unmap(uint64_t start, uint64_t end)
{
    int64_t result = host_call(SYS_munmap, start, end - start);
    if (!host_failed(result))
        forget(start, end);
    return result;
}

/* Takes in what the host has just mapped. Returns its address, or -errno. */
static int64_t adopt(Mapping mapping)
{
    put(mapping);
    if (!space.future_locks || lock_pages(mapping.start, mapping.end, space.future_locks))
        return (int64_t)mapping.start;
    unmap(mapping.start, mapping.end);
    return -EAGAIN;
}

/* Maps [start, end) as `mapping` says. */
static int64_t map_at(Mapping mapping, int flags, int fd, uint64_t offset)
{
    int64_t result = host_call(SYS_mmap, mapping.start, mapping.end - mapping.start,
                               host_prot(mapping.prot), flags, fd, offset);
    return host_failed(result) ? result : adopt(mapping);
}

static bool map_anonymous(uint64_t start, uint64_t end, int prot, int flags)
{
    return mappings_are_free(&space.table, start, end) &&
           !host_failed(map_at((Mapping){.start = start, .end = end, .prot = prot},
                               flags | MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
}

/* --- System calls --- */

/* The host rounds a mapping of huge pages up to them, and wants it aligned. */
static uint64_t page_size(int flags, int fd)
{
    struct statfs files;
    if (!(flags & MAP_ANONYMOUS))
        return fstatfs(fd, &files) == 0 && files.f_type == HUGETLBFS_MAGIC ? (uint64_t)files.f_bsize
                                                                           : GUEST_PAGE;
    unsigned bits = (unsigned)flags >> MAP_HUGE_SHIFT;
    if (!(flags & MAP_HUGETLB))
        return GUEST_PAGE;
    return bits == GIGANTIC_PAGE_BITS ? UINT64_C(1) << bits : 2 * MIB;
}

int64_t space_mmap(MapRequest request, SpaceQuota quota)
{
    uint64_t address = request.address;
    /* A mapping that grew by itself would leave the table behind. */
    int flags = request.flags & ~(MAP_32BIT | MAP_GROWSDOWN);
    bool fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
    if (!request.size || request.offset % GUEST_PAGE || (fixed && address % GUEST_PAGE))
        return -EINVAL;
    if (!space_holds(fixed ? address : 0, request.size))
        return -ENOMEM;
    uint64_t unit = page_size(flags, request.fd), size = (request.size + unit - 1) & -unit;
    bool low = !(flags & MAP_ANONYMOUS) || request.prot & PROT_EXEC;

    space_lock();
    if (!fixed)
        address = (place(address, size + unit - GUEST_PAGE, low) + unit - 1) & -unit;
    if ((!fixed && !address) || !(flags & MAP_FIXED ? host_has_room(0) : may_grow(size, quota)))
        return finish_change(-ENOMEM);
    Mapping mapping = {
        .start = address,
        .end = address + size,
        .prot = request.prot & PROT_ALL,
        .shared = (flags & MAP_TYPE) != MAP_PRIVATE,
        .module = request.module,
        .bias = request.module ? address - request.elf_address : 0,
    };
    return finish_change(
        map_at(mapping, fixed ? flags : flags | MAP_FIXED, request.fd, request.offset));
}

int64_t space_munmap(uint64_t start, uint64_t size)
{
    if (!space_holds(start, size))
        return -EINVAL;
    room_take(1);
    space_lock();
    return finish_change(unmap(start, start + page_up(size)));
}

int64_t space_mprotect(uint64_t start, uint64_t size, int prot)
{
    if (start % GUEST_PAGE || prot & ~(PROT_ALL | PROT_ATOMICS | PROT_GROWSDOWN))
        return -EINVAL;
    if (!size)
        return 0;
    if (!space_holds(start, size) || !host_has_room(0))
        return -ENOMEM;
    space_lock();
    uint64_t end = start + page_up(size);
    if (prot & PROT_GROWSDOWN) {
        if (start < space.stack_start)
            return finish_change(-EINVAL);
        start = space.stack_start;
        space.stack_prot = prot & PROT_ALL;
    }
    /* As on Linux, the pages before a hole change even though the call fails. */
    uint64_t reach = mappings_reach(&space.table, start, end);
    int64_t result = host_call(SYS_mprotect, start, reach - start, host_prot(prot));
    bool had_code = !host_failed(result) && reach > start &&
                    mappings_protect(&space.table, start, reach, prot & PROT_ALL);
    finish_change(result);
    if (had_code)
        jit_recheck(space.jit, start, reach);
    return !host_failed(result) && reach < end ? -ENOMEM : result;
}

static int64_t remap(uint64_t start, uint64_t size, uint64_t new_size, int flags, uint64_t target,
                     SpaceQuota quota)
{
    const Mapping *old = mappings_at(&space.table, start);
    if (!old)
        return -EFAULT;
    Mapping mapping = *old;
    if (!(new_size > size ? may_grow(new_size - size, quota) : host_has_room(0)))
        return -ENOMEM;
    if (!(flags & MREMAP_FIXED)) {
        bool fits =
            new_size <= size || (space_holds(start, new_size) && size &&
                                 mappings_are_free(&space.table, start + size, start + new_size));
        bool stays = fits && !(flags & MREMAP_DONTUNMAP);
        target = stays ? start : place(0, new_size, mapping.prot & PROT_EXEC);
        if (!target || (!stays && !(flags & MREMAP_MAYMOVE)))
            return -ENOMEM;
        flags = stays ? flags & ~MREMAP_MAYMOVE : flags | MREMAP_FIXED;
    }
    int64_t result = host_call(SYS_mremap, start, size, new_size, flags, target);
    if (host_failed(result))
        return result;
    if (flags & MREMAP_DONTUNMAP)
        note_stale(mapping.was_code, start, start + size);
    else if (size)
        forget(start, start + size);
    mapping.bias += mapping.module ? target - start : 0;
    mapping.start = target;
    mapping.end = target + new_size;
    put(mapping);
    return result;
}

int64_t space_mremap(uint64_t start, uint64_t size, uint64_t new_size, int flags, uint64_t target,
                     SpaceQuota quota)
{
    const int moves = MREMAP_FIXED | MREMAP_DONTUNMAP;
    if (flags & ~(moves | MREMAP_MAYMOVE) || (flags & moves && !(flags & MREMAP_MAYMOVE)))
        return -EINVAL;
    if (start % GUEST_PAGE || !new_size || (flags & MREMAP_FIXED && !space_holds(target, new_size)))
        return -EINVAL;
    if (!space_holds(start, size))
        return -EFAULT;
    if (!space_holds(0, new_size))
        return -ENOMEM;
    space_lock();
    return finish_change(remap(start, page_up(size), page_up(new_size), flags, target, quota));
}

int64_t space_madvise(uint64_t start, uint64_t size, int advice)
{
    if (!space_holds(start, size))
        return start % GUEST_PAGE ? -EINVAL : -ENOMEM;
    room_take(2);
    int64_t result = host_call(SYS_madvise, start, size, advice);
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE) {
        space_lock();
        bool has_code = mappings_have_code(&space.table, start, start + size);
        space_unlock();
        if (has_code)
            jit_recheck(space.jit, start, start + page_up(size));
    }
    return result;
}

/* System V segments that are attached: sizes by address. */
static GHashTable *segments;

int64_t space_shmat(int id, uint64_t address, int flags)
{
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0)
        return -errno;
    uint64_t size = page_up(status.shm_segsz);
    if (!space_holds(address, size))
        return -EINVAL;
    if (!host_has_room(size))
        return -ENOMEM;
    space_lock();
    address = address ? address : place(0, size, false);
    int64_t result = address ? host_call(SYS_shmat, id, address, flags & ~SHM_EXEC) : -ENOMEM;
    if (!host_failed(result)) {
        int prot =
            PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0);
        result =
            adopt((Mapping){.start = result, .end = result + size, .prot = prot, .shared = true});
    }
    if (!host_failed(result)) {
        segments = segments ? segments : g_hash_table_new(NULL, NULL);
        g_hash_table_insert(segments, guest_pointer(result), guest_pointer(size));
    }
    return finish_change(result);
}

int64_t space_shmdt(uint64_t address)
{
    space_lock();
    uint64_t size = segments ? (uintptr_t)g_hash_table_lookup(segments, guest_pointer(address)) : 0;
    int64_t result = size ? host_call(SYS_shmdt, address) : -EINVAL;
    if (!host_failed(result)) {
        g_hash_table_remove(segments, guest_pointer(address));
        forget(address, address + size);
    }
    return finish_change(result);
}

/* The most that may be locked. Only the kernel knows whether the limit applies to this process. */
static uint64_t lockable_bytes(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t size = MIN(limit.rlim_cur, space.limit) + GUEST_PAGE;
    int64_t probe =
        host_call(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1);
    if (host_failed(probe))
        return limit.rlim_cur;
    host_call(SYS_munmap, probe, size);
    return RLIM_INFINITY;
}

/* Linux's stack grows as it is used, and only that much counts. Here it is mapped from the start.
 * The rest is locked as it is touched, if nothing limits that. */
static int64_t lock_current(int flags, uint64_t stack_pointer, uint64_t most)
{
    const uint64_t first_stack = 128 << 10; /* what Linux starts with */
    bool on_stack = stack_pointer > space.stack_start && stack_pointer < space.limit;
    uint64_t used =
        MAX(page_down(on_stack ? stack_pointer : space.limit) - first_stack, space.stack_start);
    uint64_t total = space.limit - used;
    const Mapping *mappings = space.table.items;
    size_t below_stack = mappings_search(&space.table, space.stack_start);
    for (size_t i = 0; i < below_stack; i++)
        total += mappings[i].end - mappings[i].start;
    if (total > most)
        return -ENOMEM;
    for (size_t i = 0; i < below_stack; i++)
        lock_pages(mappings[i].start, mappings[i].end, flags);
    if (most == RLIM_INFINITY)
        lock_pages(space.stack_start, used, MCL_ONFAULT);
    lock_pages(used, space.limit, flags);
    return 0;
}

/* The host's mlockall would lock the code cache too. */
int64_t space_mlockall(int flags, uint64_t stack_pointer)
{
    uint64_t most = flags ? lockable_bytes() : 0;
    if (flags && !most)
        return -EPERM;
    space_lock();
    int64_t result = !flags                ? host_call(SYS_munlockall, 0)
                     : flags & MCL_CURRENT ? lock_current(flags, stack_pointer, most)
                                           : 0;
    if (result == 0)
        space.future_locks = flags & MCL_FUTURE ? flags : 0;
    space_unlock();
    return result;
}

void space_start_heap(uint64_t address)
{
    space.heap_start = space.heap_end = page_up(address);
}

static bool move_heap_end(uint64_t address, SpaceQuota quota)
{
    uint64_t old = page_up(space.heap_end), new = page_up(address);
    if (new <= old)
        return new == old || !host_failed(unmap(new, old));
    return address - space.heap_start <= quota.heap && may_grow(new - old, quota) &&
           map_anonymous(old, new, PROT_READ | PROT_WRITE, 0);
}

uint64_t space_brk(uint64_t address, SpaceQuota quota)
{
    space_lock();
    if (address >= space.heap_start && address < space.limit && move_heap_end(address, quota))
        space.heap_end = address;
    return finish_change((int64_t)space.heap_end);
}

bool space_grow_stack(uint64_t size, int prot)
{
    space_lock();
    uint64_t start = space.limit - page_up(MIN(size, space.limit - space.stack_room - STACK_GAP));
    if (!space.stack_prot)
        space.stack_prot = prot;
    int future_locks = space.future_locks;
    space.future_locks = 0; /* to the guest this is no new mapping */
    if (start < space.stack_start &&
        map_anonymous(start, space.stack_start, space.stack_prot, MAP_NORESERVE | MAP_STACK))
        space.stack_start = start;
    space.future_locks = future_locks;
    return finish_change(space.stack_start <= start);
}

/* --- Questions --- */

const char *space_area_name(uint64_t start, uint64_t end)
{
    if (end > space.stack_start)
        return "[stack]";
    return start < space.heap_end && end > space.heap_start ? "[heap]" : NULL;
}

bool space_next(uint64_t address, Mapping *mapping)
{
    space_lock();
    size_t i = mappings_search(&space.table, address);
    bool found = i < space.table.count;
    if (found)
        *mapping = space.table.items[i];
    space_unlock();
    return found;
}

bool space_find(uint64_t address, Mapping *mapping)
{
    return space_next(address, mapping) && mapping->start <= address;
}

FetchedCode space_fetch(uint64_t pc, uint8_t *bytes, size_t room)
{
    FetchedCode code = {0};
    uint64_t end = pc;
    space_lock();
    size_t first = mappings_search(&space.table, pc);
    for (size_t i = first; i < space.table.count && end - pc < room; i++) {
        const Mapping *mapping = &space.table.items[i];
        if (mapping->start > end || !(mapping->prot & PROT_EXEC))
            break;
        code.can_change |= mapping->shared || mapping->prot & PROT_WRITE;
        end = mapping->end;
    }
    code.size = MIN(room, end - pc);
    if (code.size)
        code.mapping = space.table.items[first];
    code.size -= host_copy(bytes, guest_pointer(pc), code.size);
    space_unlock();
    return code;
}
