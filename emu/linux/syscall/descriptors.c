#include "emu/linux/syscall/descriptors.h"

#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"

#include <fcntl.h>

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

static void move_log(const Thread *thread, void (*step)(void))
{
    pthread_mutex_lock(&thread->process->lock);
    limits_lift();
    if (log_descriptor() != LOG_NO_DESCRIPTOR)
        step();
    limits_restore(&thread->process->limits);
    pthread_mutex_unlock(&thread->process->lock);
}

static bool log_is_within_limit(const Thread *thread)
{
    return log_descriptor() != LOG_NO_DESCRIPTOR &&
           (rlim_t)log_descriptor() < thread->process->limits.of[RLIMIT_NOFILE].rlim_cur;
}

/* The lowest free number is given out, so the guest reaches the log's only by way of `near`, or by
 * asking for a number. */
void descriptors_make_way(const Thread *thread, uint64_t number, const uint64_t *args)
{
    bool copies =
        number == NR_fcntl && ((int)args[1] == F_DUPFD || (int)args[1] == F_DUPFD_CLOEXEC);
    if (number >= SYSCALL_NUMBERS || !(copies || makes_descriptors[number]) ||
        !log_is_within_limit(thread))
        return;
    int hidden = log_descriptor(), near = MAX(hidden - MARGIN, 0);
    int asked = copies ? (int)args[2] : number == NR_dup3 ? (int)args[1] : -1;
    if ((asked >= near && asked <= hidden) || fcntl(near, F_GETFD) >= 0)
        move_log(thread, log_step_up);
}

bool descriptors_free_last(const Thread *thread)
{
    if (!log_is_within_limit(thread))
        return false;
    move_log(thread, log_step_aside);
    return !log_is_within_limit(thread);
}

/* Never restarted: the descriptor is gone whatever the result. */
int64_t sys_close(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    int64_t result = host_call_args(SYS_close, args);
    return result == -EINTR ? 0 : result;
}

int64_t sys_close_range(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    int64_t first = (uint32_t)args[0], last = (uint32_t)args[1], hidden = log_descriptor();
    if (hidden < first || hidden > last)
        return host_call_args(SYS_close_range, args);
    int64_t result = first < hidden ? host_call(SYS_close_range, first, hidden - 1, args[2]) : 0;
    return result == 0 && hidden < last ? host_call(SYS_close_range, hidden + 1, last, args[2])
                                        : result;
}

int64_t sys_dup3(Thread *thread, const uint64_t *args)
{
    if ((int)args[1] == log_descriptor() && log_descriptor() != LOG_NO_DESCRIPTOR)
        move_log(thread, log_step_aside);
    return syscall_forward(thread, SYS_dup3, args);
}
