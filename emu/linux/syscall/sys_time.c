/* Clocks, sleeps and timers. */
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

/* libc's clock_gettime needs no system call. */
static int64_t read_clock(clockid_t clock, struct timespec *now)
{
    if (clock_gettime(clock, now) != 0)
        return -errno;
    if (repeatable_is_on())
        *now = repeatable_read(clock);
    return 0;
}

int64_t sys_clock_gettime(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    struct timespec now;
    return copy_result(read_clock((clockid_t)args[0], &now), args[1], &now, sizeof now);
}

static struct timeval read_microseconds(clockid_t clock)
{
    struct timespec now;
    read_clock(clock, &now);
    return (struct timeval){now.tv_sec, now.tv_nsec / 1000};
}

int64_t sys_gettimeofday(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    struct timeval now = read_microseconds(CLOCK_REALTIME);
    int64_t result = args[1] ? host_call(SYS_gettimeofday, 0, args[1]) : 0;
    return args[0] ? copy_result(result, args[0], &now, sizeof now) : result;
}

int64_t sys_times(Thread *thread, const uint64_t *args)
{
    if (!repeatable_is_on())
        return syscall_forward(thread, SYS_times, args);
    struct tms used = {.tms_utime =
                           (clock_t)repeatable_now() / (NS_PER_SECOND / sysconf(_SC_CLK_TCK))};
    return args[0] ? copy_result(used.tms_utime, args[0], &used, sizeof used) : used.tms_utime;
}

int64_t sys_getrusage(Thread *thread, const uint64_t *args)
{
    int64_t result = syscall_forward(thread, SYS_getrusage, args);
    if (!repeatable_is_on())
        return result;
    struct rusage used = {.ru_utime = read_microseconds(CLOCK_PROCESS_CPUTIME_ID)};
    return copy_result(result, args[1], &used, sizeof used);
}

int64_t sys_clock_nanosleep(Thread *thread, const uint64_t *args)
{
    uint64_t time = args[2];
    struct timespec buffer;
    int64_t deadline = args[1] & TIMER_ABSTIME
                           ? repeatable_deadline((clockid_t)args[0], &time, &buffer)
                           : repeatable_timeout(time);
    int64_t result = blocking_call(thread, SYS_clock_nanosleep, args[0], args[1], time, args[3]);
    if (result == 0)
        repeatable_reach(deadline);
    return result;
}

int64_t sys_nanosleep(Thread *thread, const uint64_t *args)
{
    return sys_clock_nanosleep(thread, (uint64_t[]){CLOCK_MONOTONIC, 0, args[0], args[1]});
}

/* timer_settime and timerfd_settime, whose flags for an absolute time are the same. */
static int64_t set_timer(Thread *thread, long number, const uint64_t *args)
{
    struct itimerspec times;
    if (!repeatable_is_on() || !(args[1] & TIMER_ABSTIME) ||
        !copy_in(&times, args[2], sizeof times) ||
        (!times.it_value.tv_sec && !times.it_value.tv_nsec))
        return syscall_forward(thread, number, args);
    times.it_value = repeatable_time_left(times.it_value);
    return blocking_call(thread, number, args[0], 0, (uintptr_t)&times, args[3]);
}

int64_t sys_timerfd_settime(Thread *thread, const uint64_t *args)
{
    return set_timer(thread, SYS_timerfd_settime, args);
}

/* The sampler's timer has an id among the guest's. */
static bool is_samplers(const Thread *thread, uint64_t id)
{
    return thread->sampler.running && (int)id == thread->sampler.timer;
}

int64_t sys_timer_settime(Thread *thread, const uint64_t *args)
{
    return is_samplers(thread, args[0]) ? -EINVAL : set_timer(thread, SYS_timer_settime, args);
}

static int64_t use_timer(Thread *thread, long number, const uint64_t *args)
{
    return is_samplers(thread, args[0]) ? -EINVAL : syscall_forward(thread, number, args);
}

int64_t sys_timer_gettime(Thread *thread, const uint64_t *args)
{
    return use_timer(thread, SYS_timer_gettime, args);
}

int64_t sys_timer_getoverrun(Thread *thread, const uint64_t *args)
{
    return use_timer(thread, SYS_timer_getoverrun, args);
}

int64_t sys_timer_delete(Thread *thread, const uint64_t *args)
{
    return use_timer(thread, SYS_timer_delete, args);
}
