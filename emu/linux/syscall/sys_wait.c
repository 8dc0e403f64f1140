/* Waiting for descriptors and futexes. */
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <linux/futex.h>
#include <sys/epoll.h>

/* For calls that return 0 when the time is up. */
static int64_t after_wait(int64_t result, int64_t made_up_deadline)
{
    if (result == 0)
        repeatable_reach(made_up_deadline);
    return result;
}

int64_t sys_ppoll(Thread *thread, const uint64_t *args)
{
    uint64_t mask = 0;
    const uint64_t host[] = {args[0], args[1], args[2], args[3] ? (uintptr_t)&mask : 0, args[4], 0};
    int64_t deadline = repeatable_timeout(args[2]);
    return after_wait(syscall_wait_masked(thread, SYS_ppoll, host, args[3], args[4], &mask),
                      deadline);
}

int64_t sys_pselect6(Thread *thread, const uint64_t *args)
{
    uint64_t mask = 0, guest_mask[2] = {0}, host_mask[2] = {(uintptr_t)&mask, sizeof mask};
    if (args[5] && !copy_in(guest_mask, args[5], sizeof guest_mask))
        return -EFAULT;
    const uint64_t host[] = {args[0], args[1], args[2],
                             args[3], args[4], guest_mask[0] ? (uintptr_t)host_mask : 0};
    int64_t deadline = repeatable_timeout(args[4]);
    return after_wait(
        syscall_wait_masked(thread, SYS_pselect6, host, guest_mask[0], guest_mask[1], &mask),
        deadline);
}

/* The host's struct epoll_event is packed, and the guest's is not. */
typedef struct {
    uint32_t events, padding;
    uint64_t data;
} GuestEvent;

int64_t sys_epoll_ctl(Thread *thread, const uint64_t *args)
{
    GuestEvent event = {0};
    if ((int)args[1] != EPOLL_CTL_DEL && !copy_in(&event, args[3], sizeof event))
        return -EFAULT;
    struct epoll_event host = {event.events, {.u64 = event.data}};
    return blocking_call(thread, SYS_epoll_ctl, args[0], args[1], args[2], (uintptr_t)&host);
}

/* The host writes its smaller events into the guest's array, and they are spread out in place. */
static int64_t wait_for_events(Thread *thread, long number, const uint64_t *args, int64_t deadline)
{
    uint64_t mask = 0;
    const uint64_t host[] = {args[0], args[1], args[2], args[3], args[4] ? (uintptr_t)&mask : 0,
                             args[5]};
    int64_t count = syscall_wait_masked(thread, number, host, args[4], args[5], &mask);
    for (int64_t i = count - 1; i >= 0; i--) {
        struct epoll_event event;
        if (!copy_in(&event, args[1] + i * sizeof event, sizeof event) ||
            !copy_out(args[1] + i * sizeof(GuestEvent),
                      &(GuestEvent){event.events, 0, event.data.u64}, sizeof(GuestEvent)))
            return -EFAULT;
    }
    return after_wait(count, deadline);
}

int64_t sys_epoll_pwait(Thread *thread, const uint64_t *args)
{
    return wait_for_events(thread, SYS_epoll_pwait, args,
                           repeatable_after((int)args[3] * INT64_C(1000000)));
}

int64_t sys_epoll_pwait2(Thread *thread, const uint64_t *args)
{
    return wait_for_events(thread, SYS_epoll_pwait2, args, repeatable_timeout(args[3]));
}

int64_t syscall_wait_until(Thread *thread, long number, const uint64_t *args, unsigned time,
                           clockid_t clock)
{
    uint64_t host[SYSCALL_MAX_ARGS];
    struct timespec buffer;
    memcpy(host, args, sizeof host);
    int64_t deadline = repeatable_deadline(clock, &host[time], &buffer);
    int64_t result = syscall_forward(thread, number, host);
    if (result == -ETIMEDOUT)
        repeatable_reach(deadline);
    return result;
}

int64_t sys_futex(Thread *thread, const uint64_t *args)
{
    int command = (int)args[1] & FUTEX_CMD_MASK;
    bool real_time = args[1] & FUTEX_CLOCK_REALTIME || command == FUTEX_LOCK_PI;
    if (command == FUTEX_WAIT_BITSET || command == FUTEX_WAIT_REQUEUE_PI ||
        command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
        return syscall_wait_until(thread, SYS_futex, args, 3,
                                  real_time ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    int64_t deadline = command == FUTEX_WAIT ? repeatable_timeout(args[3]) : 0;
    int64_t result = syscall_forward(thread, SYS_futex, args);
    if (result == -ETIMEDOUT)
        repeatable_reach(deadline);
    return result;
}

int64_t sys_futex_waitv(Thread *thread, const uint64_t *args)
{
    return syscall_wait_until(thread, SYS_futex_waitv, args, 3, (clockid_t)args[4]);
}
