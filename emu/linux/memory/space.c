#include "emu/linux/memory/space.h"

#include "base/lock.h"
#include "emu/common/log.h"
#include "emu/linux/host/host.h"
#include "emu/linux/host/room.h"
#include "emu/linux/memory/layout.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

enum { PROT_ALL = PROT_READ | PROT_WRITE | PROT_EXEC, PROT_ATOMICS = 8 };

/* Code that has been unmapped, and that the JIT has yet to discard. */
typedef struct Stale {
    uint64_t start, end;
    struct Stale *next;
} Stale;

static struct {
    Lock lock;
    Jit *jit;
    Mappings table;
    Layout layout;
    bool has_growing;     /* some mapping has had MAP_GROWSDOWN */
    uint64_t stack_start; /* of all that the first thread's stack may use */
    bool stack_grows;     /* it is no longer mapped that far: see shrink_stack */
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

bool space_init(uint64_t stack_end, GError **error)
{
    if (!layout_init(&space.layout, stack_end, error))
        return false;
    space.stack_start = space.layout.stack_end;
    return true;
}

void space_set_jit(Jit *jit)
{
    space.jit = jit;
}

uint64_t space_limit(void)
{
    return space.layout.limit;
}

uint64_t space_stack_end(void)
{
    return space.layout.stack_end;
}

static bool is_stack(uint64_t address)
{
    return address >= space.stack_start && address < space.layout.stack_end;
}

bool space_holds(uint64_t start, uint64_t size)
{
    return size <= space.layout.limit && start <= space.layout.limit - size;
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

/* The host's kernel grows a mapping and tells no one. This brings the table up to date for
 * [start, end] and the gap above, and returns whether it was behind. */
static bool catch_up(uint64_t start, uint64_t end)
{
    bool was_behind = false;
    for (const Mapping *next; space.has_growing && (next = mappings_next(&space.table, start));) {
        Mapping old = *next;
        uint64_t now =
            old.grows ? host_pages_mapped_from(mappings_floor(&space.table, old.start), old.start)
                      : old.start;
        if (now < old.start)
            mappings_extend(&space.table, old.start, now);
        was_behind |= now < old.start;
        if (old.end > end)
            break;
        start = old.end;
    }
    return was_behind;
}

/* Takes the lock, to change or look at `size` bytes. */
static void begin(uint64_t start, uint64_t size)
{
    space_lock();
    catch_up(start, start + size);
}

static void put(Mapping mapping)
{
    if (mapping.grows && !space.has_growing)
        host_pages_let_grow(space.layout.stack_end - space.stack_start);
    space.has_growing |= mapping.grows;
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
    MAPPINGS_EACH (m, &space.table, 0, space.layout.limit) {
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

/* mmap or mprotect, whose third argument is the guest's protection. The JIT reads code and never
 * runs it in place: the host is told of PROT_EXEC only for /proc to show, and may refuse it. */
static int64_t call_with_prot(long number, uint64_t *args)
{
    bool is_code = args[2] & PROT_EXEC;
    args[2] = (args[2] & PROT_ALL) | (is_code && !(args[2] & PROT_WRITE) ? PROT_READ : 0);
    int64_t result = host_call_args(number, args);
    args[2] &= ~PROT_EXEC;
    return is_code && (result == -EACCES || result == -EPERM) ? host_call_args(number, args)
                                                              : result;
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
    /* The whole stack is mapped from the start, where Linux would count only what is used. */
    uint64_t stack = space.stack_grows ? 0 : space.layout.stack_end - space.stack_start;
    return space.table.bytes - MIN(stack, space.table.bytes) + more <= quota.total;
}

/* An address for `size` bytes, or 0. */
static uint64_t place(uint64_t hint, uint64_t size, bool low)
{
    uint64_t address = 0;
    do
        address = layout_place(&space.layout, &space.table, page_down(hint), size, low);
    while (address && catch_up(address, address + size));
    return address;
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
    if (!space.future_locks || host_pages_lock(mapping.start, mapping.end, space.future_locks))
        return (int64_t)mapping.start;
    unmap(mapping.start, mapping.end);
    return -EAGAIN;
}

/* Maps [start, end) as `mapping` says. */
static int64_t map_at(Mapping mapping, int flags, int fd, uint64_t offset)
{
    int64_t result =
        call_with_prot(SYS_mmap, (uint64_t[]){mapping.start, mapping.end - mapping.start,
                                              mapping.prot, flags, fd, offset});
    return host_failed(result) ? result : adopt(mapping);
}

static bool map_anonymous(uint64_t start, uint64_t end, int prot, int flags)
{
    Mapping mapping = {start, end, prot, .grows = flags & MAP_GROWSDOWN};
    return mappings_are_free(&space.table, start, end) &&
           !host_failed(
               map_at(mapping, flags | MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
}

/* To the guest this is no new mapping, so MCL_FUTURE does not lock it. */
static bool map_stack_part(uint64_t start, uint64_t end, int flags)
{
    int future_locks = space.future_locks;
    space.future_locks = 0;
    bool mapped = map_anonymous(start, end, space.stack_prot, flags | MAP_STACK);
    space.future_locks = future_locks;
    return mapped;
}

/* --- System calls --- */

int64_t space_mmap(MapRequest request, SpaceQuota quota)
{
    uint64_t address = request.address;
    int flags = request.flags & ~MAP_32BIT;
    bool fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
    if (!request.size || request.offset % GUEST_PAGE || (fixed && address % GUEST_PAGE))
        return -EINVAL;
    if (!space_holds(fixed ? address : 0, request.size))
        return -ENOMEM;
    uint64_t unit = host_pages_size(flags, request.fd), size = (request.size + unit - 1) & -unit;
    /* To align a library beyond a page, its loader first reserves room, of no round size. */
    bool is_for_library = request.prot == PROT_NONE && request.size != page_down(request.size);
    bool low = !(flags & MAP_ANONYMOUS) || request.prot & PROT_EXEC || is_for_library;

    begin(address, fixed ? size : 0);
    if (!fixed)
        address = (place(address, size + unit - GUEST_PAGE, low) + unit - 1) & -unit;
    if ((!fixed && !address) || !(flags & MAP_FIXED ? host_has_room(0) : may_grow(size, quota)))
        return finish_change(-ENOMEM);
    Mapping mapping = {
        .start = address,
        .end = address + size,
        .prot = request.prot & PROT_ALL,
        .shared = (flags & MAP_TYPE) != MAP_PRIVATE,
        .grows = flags & MAP_GROWSDOWN,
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
    begin(start, size);
    return finish_change(unmap(start, start + page_up(size)));
}

/* PROT_GROWSDOWN moves *start to that of the stack, or of the growing mapping. */
static int64_t reach_down(uint64_t *start, uint64_t end, int prot)
{
    const Mapping *first = mappings_next(&space.table, *start);
    if (!first || first->start >= end)
        return -ENOMEM;
    if (is_stack(*start)) {
        catch_up(space.stack_start, *start);
        *start = MAX(mappings_next(&space.table, space.stack_start)->start, space.stack_start);
        space.stack_prot = prot & PROT_ALL;
    } else if (first->grows) {
        *start = first->start;
    } else {
        return -EINVAL;
    }
    return 0;
}

int64_t space_mprotect(uint64_t start, uint64_t size, int prot)
{
    if (start % GUEST_PAGE || prot & ~(PROT_ALL | PROT_ATOMICS | PROT_GROWSDOWN))
        return -EINVAL;
    if (!size)
        return 0;
    if (!space_holds(start, size) || !host_has_room(0))
        return -ENOMEM;
    begin(start, size);
    uint64_t end = start + page_up(size);
    int64_t refusal = prot & PROT_GROWSDOWN ? reach_down(&start, end, prot) : 0;
    if (refusal)
        return finish_change(refusal);
    /* As on Linux, the pages before a hole change even though the call fails. */
    uint64_t reach = mappings_reach(&space.table, start, end);
    int64_t result = call_with_prot(SYS_mprotect, (uint64_t[6]){start, reach - start, prot});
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
    begin(start, MAX(size, new_size));
    if (flags & MREMAP_FIXED)
        catch_up(target, target + new_size);
    return finish_change(remap(start, page_up(size), page_up(new_size), flags, target, quota));
}

int64_t space_madvise(uint64_t start, uint64_t size, int advice)
{
    if (!space_holds(start, size))
        return start % GUEST_PAGE ? -EINVAL : -ENOMEM;
    room_take(2);
    int64_t result = host_call(SYS_madvise, start, size, advice);
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE) {
        begin(start, size);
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
    begin(address, size);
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

/* Linux's stack grows as it is used, and only that much is locked. Here it is mapped whole from the
 * start, so the part below `used` gives way to a page that grows. */
static uint64_t shrink_stack(uint64_t used)
{
    uint64_t page = used - GUEST_PAGE;
    if (used > space.stack_start && !host_failed(unmap(space.stack_start, used)) &&
        map_stack_part(page, used, MAP_GROWSDOWN)) {
        space.stack_grows = true;
        return page;
    }
    return used;
}

/* Where the stack would start on Linux, which makes it 128 KiB deeper than it needs to be. */
static uint64_t used_stack_start(uint64_t stack_pointer)
{
    const uint64_t spare = 128 << 10;
    uint64_t used = host_pages_first_used(space.stack_start,
                                          MIN(page_down(stack_pointer), space.layout.stack_end));
    return MAX(used - spare, space.stack_start);
}

static int64_t lock_current(int flags, uint64_t stack_pointer, uint64_t most)
{
    bool on_stack = is_stack(stack_pointer);
    catch_up(0, space.layout.limit);
    uint64_t whole = space.stack_start;
    uint64_t used =
        space.stack_grows ? whole : used_stack_start(on_stack ? stack_pointer : UINT64_MAX);
    if (space.table.bytes - (used - whole) > most)
        return -ENOMEM;
    /* A stack that another thread is running on cannot be changed under it. */
    if (most == RLIM_INFINITY)
        host_pages_lock(whole, used, MCL_ONFAULT);
    else if (on_stack)
        used = shrink_stack(used);
    MAPPINGS_EACH (mapping, &space.table, 0, whole)
        host_pages_lock(mapping->start, MIN(mapping->end, whole), flags);
    MAPPINGS_EACH (mapping, &space.table, used, space.layout.limit)
        host_pages_lock(MAX(mapping->start, used), mapping->end, flags);
    return 0;
}

/* The host's mlockall would lock the code cache too. */
int64_t space_mlockall(int flags, uint64_t stack_pointer)
{
    uint64_t most = flags ? host_pages_lockable() : 0;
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
    if (address >= space.heap_start && address < space.layout.limit &&
        move_heap_end(address, quota))
        space.heap_end = address;
    return finish_change((int64_t)space.heap_end);
}

bool space_grow_stack(uint64_t size, int prot)
{
    space_lock();
    if (!space.stack_prot) {
        space.stack_prot = prot;
        layout_fit_stack(&space.layout, size);
    }
    uint64_t start = page_down(layout_stack_start(&space.layout, size));
    if (start < space.stack_start &&
        (space.stack_grows || map_stack_part(start, space.stack_start, MAP_NORESERVE)))
        space.stack_start = start;
    if (space.has_growing)
        host_pages_let_grow(space.layout.stack_end - space.stack_start);
    return finish_change(space.stack_start <= start);
}

/* --- Questions --- */

const uint64_t *space_heap_end(void)
{
    return &space.heap_end;
}

bool space_next(uint64_t address, Mapping *mapping)
{
    begin(address, 0);
    const Mapping *found = mappings_next(&space.table, address);
    if (found)
        *mapping = *found;
    space_unlock();
    return found != NULL;
}

bool space_find(uint64_t address, Mapping *mapping)
{
    return space_next(address, mapping) && mapping->start <= address;
}

FetchedCode space_fetch(uint64_t pc, uint8_t *bytes, size_t room)
{
    FetchedCode code = {0};
    uint64_t end = pc;
    begin(pc, 0);
    for (const Mapping *mapping;
         end - pc < room && (mapping = mappings_at(&space.table, end)) && mapping->prot & PROT_EXEC;
         end = mapping->end) {
        if (end == pc)
            code.mapping = *mapping;
        code.is_shared |= mapping->shared;
        code.can_change |= mapping->shared || mapping->prot & PROT_WRITE;
    }
    code.size = MIN(room, end - pc);
    code.size -= host_copy(bytes, guest_pointer(pc), code.size);
    space_unlock();
    return code;
}
