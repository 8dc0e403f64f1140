#include "emu/linux/observe/sampler.h"

#include "base/clock.h"
#include "base/hash.h"
#include "emu/linux/host/host.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static unsigned rate;
static int64_t period_ns;
static bool on_wall_time;
static bool interrupts_calls;

/* Since Linux 5.10 a CPU-time timer's signal is raised only on the way out of the kernel. */
static bool cpu_timers_wait_for_user_mode(void)
{
    struct utsname host;
    return uname(&host) == 0 && strverscmp(host.release, "5.10") >= 0;
}

void sampler_init(unsigned samples_a_second)
{
    rate = samples_a_second;
    if (!rate)
        return;
    period_ns = NS_PER_SECOND / rate;
    on_wall_time = rate > SAMPLER_CPU_CLOCK_RATE;
    interrupts_calls = on_wall_time || !cpu_timers_wait_for_user_mode();
}

uint64_t sampler_signals(void)
{
    return rate ? signal_bit(SAMPLER_SIGNAL) : 0;
}

/* Successive numbers give times that are spread evenly over a period. */
static int64_t part_of_period_ns(uint64_t number)
{
    return 1 + (int64_t)(hash_bits(number, 32) * (uint64_t)period_ns >> 32);
}

static void next_tick_in(const Sampler *sampler, int64_t delay_ns)
{
    struct itimerspec times = {clock_from_ns(period_ns), clock_from_ns(delay_ns)};
    host_call(SYS_timer_settime, sampler->timer, 0, (uintptr_t)&times);
}

void sampler_start(Thread *thread)
{
    Sampler *sampler = &thread->sampler;
    if (!rate)
        return;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = SAMPLER_SIGNAL,
        .sigev_value.sival_ptr = sampler,
        ._sigev_un._tid = gettid(),
    };
    sampler->sampled_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->running =
        host_call(SYS_timer_create, on_wall_time ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID,
                  (uintptr_t)&event, (uintptr_t)&sampler->timer) == 0;
    /* Otherwise processes shorter than a period would never be sampled, however many they were. */
    if (sampler->running)
        next_tick_in(sampler, part_of_period_ns((uint64_t)gettid()));
}

void sampler_stop(Thread *thread)
{
    if (thread->sampler.running)
        host_call(SYS_timer_delete, thread->sampler.timer);
    thread->sampler.running = false;
}

void sampler_hold(void)
{
    if (interrupts_calls)
        host_set_mask(SIG_BLOCK, signal_bit(SAMPLER_SIGNAL));
}

void sampler_release(Thread *thread)
{
    if (!interrupts_calls)
        return;
    thread->sampler.delay = SAMPLER_AFTER_CALL;
    host_set_mask(SIG_UNBLOCK, signal_bit(SAMPLER_SIGNAL));
    thread->sampler.delay = SAMPLER_ON_TIME;
}

void sampler_after_fault(Thread *thread, int signal)
{
    uint64_t pending = 0;
    if (signal == SIGSEGV && thread->sampler.running &&
        rec_config(thread->image->recorder)->pt.source == REC_PT_SOFT &&
        host_call(SYS_rt_sigpending, (uintptr_t)&pending, sizeof pending) == 0 &&
        pending & signal_bit(SAMPLER_SIGNAL))
        thread->sampler.delay = SAMPLER_AFTER_DRAINING;
}

static bool is_tick(const Thread *thread, const siginfo_t *info)
{
    return info->si_signo == SAMPLER_SIGNAL && info->si_code == SI_TIMER &&
           info->si_value.sival_ptr == &thread->sampler;
}

/* Whether the signal cut short a wait for one of the emulator's own locks. */
static bool was_asleep(const ucontext_t *context)
{
    static const uint8_t system_call[] = {0x0f, 0x05};
    const greg_t *registers = context->uc_mcontext.gregs;
    /* The instruction leaves the next one's address in rcx, and a restart goes back to it. */
    uint64_t back = (uint64_t)registers[REG_RCX] - (uint64_t)registers[REG_RIP];
    bool restarts = registers[REG_RAX] == SYS_futex && back == sizeof system_call;
    return (restarts || (registers[REG_RAX] == -EINTR && back == 0)) &&
           memcmp((const uint8_t *)registers[REG_RCX] - sizeof system_call, system_call,
                  sizeof system_call) == 0;
}

/* Hundreds of waiting threads, each woken by every tick, would starve the one that has the lock. */
static void pause_while_asleep(Sampler *sampler, const void *context)
{
    enum { LONGEST_PAUSE_NS = 200000000 };
    int64_t longer = MIN(2 * MAX(sampler->pause_ns, period_ns), LONGEST_PAUSE_NS);
    sampler->pause_ns = was_asleep(context) ? longer : 0;
    if (sampler->pause_ns)
        next_tick_in(sampler, longer);
}

/* A guest with a rhythm of its own would otherwise be seen at the same point of it each time. */
static void break_step(Sampler *sampler)
{
    enum { TICKS_IN_STEP = 8 };
    if (++sampler->ticks % TICKS_IN_STEP == 0 && !sampler->pause_ns)
        next_tick_in(sampler, period_ns / 2 + part_of_period_ns(sampler->ticks / TICKS_IN_STEP));
}

/* How many samples a tick stands for. A late one of wall time may have waited while the thread
 * slept or while it worked, so it stands for the CPU time that no other has accounted for. */
static int64_t samples_due(Sampler *sampler, const siginfo_t *info, const void *context)
{
    if (!on_wall_time)
        return 1 + (int64_t)info->si_overrun;
    bool paused = sampler->pause_ns != 0;
    pause_while_asleep(sampler, context);
    break_step(sampler);
    if (sampler->delay == SAMPLER_ON_TIME && !info->si_overrun && !paused && !sampler->pause_ns)
        return 1;
    int64_t now = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->sampled_ns = MIN(sampler->sampled_ns, now + period_ns);
    return (now - sampler->sampled_ns) / period_ns;
}

bool sampler_tick(Thread *thread, const siginfo_t *info, void *context)
{
    Sampler *sampler = &thread->sampler;
    if (!is_tick(thread, info))
        return false;
    for (int64_t due = sampler->running ? samples_due(sampler, info, context) : 0; due > 0; due--) {
        sampler->sampled_ns += period_ns;
        if (sampler->delay == SAMPLER_AFTER_DRAINING)
            rec_sample_draining(thread->rec);
        else
            jit_sample(thread->jit, context);
    }
    sampler->delay = SAMPLER_ON_TIME;
    return true;
}
