/* The calls that end a thread or a process, and those that say what a thread leaves behind. */
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/process_end.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/roster.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <unistd.h>

static void wake_one(uint64_t address)
{
    host_call(SYS_futex, address, FUTEX_WAKE, 1);
}

/* `entry` is a link of the robust list, whose lowest bit marks a priority-inheriting lock. */
static void abandon_lock(uint64_t entry, int64_t offset, bool was_pending)
{
    uint64_t address = (entry & ~UINT64_C(1)) + (uint64_t)offset;
    uint32_t value = 0;
    Mapping mapping;
    if (address % sizeof value || !copy_in(&value, address, sizeof value) ||
        !space_find(address, &mapping) || !(mapping.prot & PROT_WRITE))
        return;
    _Atomic uint32_t *word = guest_pointer(address);
    bool wake = was_pending && value == 0;
    while ((value & FUTEX_TID_MASK) == (uint32_t)gettid()) {
        if (atomic_compare_exchange_weak(word, &value,
                                         (value & FUTEX_WAITERS) | FUTEX_OWNER_DIED)) {
            wake = value & FUTEX_WAITERS;
            break;
        }
    }
    if (wake && !(entry & 1))
        wake_one(address);
}

/* The host's kernel does this when a whole process ends. For one thread it would come too late:
 * the list's head is freed as soon as the thread is joined. */
static void abandon_robust_locks(Thread *thread)
{
    struct {
        uint64_t first;
        int64_t offset;
        uint64_t pending;
    } head;
    if (!thread->robust_list || !copy_in(&head, thread->robust_list, sizeof head))
        return;
    host_call(SYS_set_robust_list, 0, sizeof head);
    uint64_t entry = head.first, next = 0;
    for (int left = ROBUST_LIST_LIMIT; left && entry != thread->robust_list; left--, entry = next) {
        if (!copy_in(&next, entry & ~UINT64_C(1), sizeof next))
            break;
        if (entry != head.pending)
            abandon_lock(entry, head.offset, false);
    }
    if (head.pending)
        abandon_lock(head.pending, head.offset, true);
}

int64_t sys_exit(Thread *thread, const uint64_t *args)
{
    if (!signals_quiesce(thread))
        return HOST_RESTART;
    sampler_stop(thread);
    if (atomic_fetch_sub(&thread->process->thread_count, 1) == 1)
        process_exit(thread, (int)args[0]);
    roster_leave(thread);
    abandon_robust_locks(thread);
    if (thread->clear_tid && copy_out(thread->clear_tid, &(uint32_t){0}, sizeof(uint32_t)))
        wake_one(thread->clear_tid);
    return SYSCALL_THREAD_ENDED;
}

int64_t sys_exit_group(Thread *thread, const uint64_t *args)
{
    process_exit(thread, (int)args[0]);
}

int64_t sys_set_tid_address(Thread *thread, const uint64_t *args)
{
    thread->clear_tid = args[0];
    if (thread->process->borrows_memory) /* which can end in any way, and be outlived */
        host_call_args(SYS_set_tid_address, args);
    return gettid();
}

int64_t sys_set_robust_list(Thread *thread, const uint64_t *args)
{
    int64_t result = host_call_args(SYS_set_robust_list, args);
    if (!host_failed(result))
        thread->robust_list = args[0];
    return result;
}
