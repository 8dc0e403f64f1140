#include "emu/linux/syscall/descriptors.h"

#include "base/descriptors.h"
#include "emu/common/hidden.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/proc/texts.h"
#include "emu/linux/syscall/syscall.h"

#include <fcntl.h>
#include <linux/close_range.h>

/* No call makes this many descriptors: a message carries up to 253. */
enum { MARGIN = 256 };

static const bool makes_descriptors[SYSCALL_NUMBERS] = {
    [NR_openat] = true,
    [NR_openat2] = true,
    [NR_open_by_handle_at] = true,
    [NR_dup] = true,
    [NR_dup3] = true,
    [NR_pipe2] = true,
    [NR_memfd_create] = true,
    [NR_epoll_create1] = true,
    [NR_eventfd2] = true,
    [NR_signalfd4] = true,
    [NR_inotify_init1] = true,
    [NR_fanotify_init] = true,
    [NR_timerfd_create] = true,
    [NR_socket] = true,
    [NR_socketpair] = true,
    [NR_accept] = true,
    [NR_accept4] = true,
    [NR_recvmsg] = true,
    [NR_recvmmsg] = true,
    [NR_mq_open] = true,
    [NR_pidfd_open] = true,
    [NR_pidfd_getfd] = true,
};

/* The hidden descriptor with the lowest number from `least` on, or HIDDEN_COUNT. */
static Hidden next_hidden(int64_t least)
{
    Hidden next = HIDDEN_COUNT;
    for (Hidden which = 0; which < HIDDEN_COUNT; which++)
        if (hidden_get(which) >= least &&
            (next == HIDDEN_COUNT || hidden_get(which) < hidden_get(next)))
            next = which;
    return next;
}

static void move(const Thread *thread, Hidden which, void (*step)(Hidden which))
{
    lock_take(&thread->process->lock);
    limits_lift();
    if (hidden_get(which) >= 0)
        step(which);
    limits_restore(&thread->process->limits);
    lock_release(&thread->process->lock);
}

static bool is_within_limit(const Thread *thread, Hidden which)
{
    return which != HIDDEN_COUNT && hidden_get(which) >= 0 &&
           (rlim_t)hidden_get(which) < thread->process->limits.of[RLIMIT_NOFILE].rlim_cur;
}

static bool copies_upwards(uint64_t number, const uint64_t *args)
{
    return number == NR_fcntl && ((int)args[1] == F_DUPFD || (int)args[1] == F_DUPFD_CLOEXEC);
}

/* The lowest free number is given out, so the guest reaches a hidden one only by way of `near`, or
 * by asking for a number. */
void descriptors_make_way(const Thread *thread, uint64_t number, const uint64_t *args)
{
    bool copies = copies_upwards(number, args);
    if (number >= SYSCALL_NUMBERS || !(copies || makes_descriptors[number]))
        return;
    int asked = copies ? (int)args[2] : number == NR_dup3 ? (int)args[1] : 0;
    Hidden next = next_hidden(MAX(asked, 0));
    if (!is_within_limit(thread, next))
        return;
    int near = MAX(hidden_get(next) - MARGIN, 0);
    if (asked >= near || fcntl(near, F_GETFD) >= 0)
        for (Hidden which = 0; which < HIDDEN_COUNT; which++)
            move(thread, which, hidden_step_up);
}

/* A pipe can fail with one number free, and inotify with any. */
bool descriptors_free_last(const Thread *thread, uint64_t number, const uint64_t *args)
{
    bool copies = copies_upwards(number, args);
    Hidden next = next_hidden(copies ? (uint32_t)args[2] : 0);
    if (!is_within_limit(thread, next) || (!copies && has_spare_descriptors()))
        return false;
    move(thread, next, copies ? hidden_step_aside : hidden_give_way);
    return true;
}

/* Never restarted: the descriptor is gone whatever the result. A socket can linger. */
int64_t sys_close(Thread *thread, const uint64_t *args)
{
    proc_forget(thread->process, (uint32_t)args[0], (uint32_t)args[0]);
    hold_rest(thread);
    int64_t result = host_call_args(SYS_close, args);
    hold_wake(thread);
    return result == -EINTR ? 0 : result;
}

int64_t sys_close_range(Thread *thread, const uint64_t *args)
{
    int64_t first = (uint32_t)args[0], last = (uint32_t)args[1], result = 0;
    proc_forget(thread->process, first, last);
    if (args[2] & CLOSE_RANGE_UNSHARE)
        proc_distrust_numbers(thread->process);
    for (Hidden next; (next = next_hidden(first)) != HIDDEN_COUNT && hidden_get(next) <= last;) {
        int hidden = hidden_get(next);
        if (first < hidden)
            result = host_call(SYS_close_range, first, hidden - 1, args[2]);
        if (result != 0 || hidden == last)
            return result;
        first = hidden + 1;
    }
    return host_call(SYS_close_range, first, last, args[2]);
}

int64_t sys_dup3(Thread *thread, const uint64_t *args)
{
    if (hidden_is((int)args[1]))
        move(thread, next_hidden((int)args[1]), hidden_step_aside);
    proc_forget(thread->process, (uint32_t)args[1], (uint32_t)args[1]);
    return syscall_forward(thread, SYS_dup3, args);
}
