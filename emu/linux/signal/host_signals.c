/* The host's signal handler, actions and masks. */
#include "emu/linux/host/host.h"
#include "emu/linux/memory/space.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/signal/signals.h"
#include "record/log/log.h"

#include <ucontext.h>
#include <unistd.h>

#define FAULTS (signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL))

__thread Thread *thread_self;
static uint64_t reserved;

/* Only a guest's own rt_sigqueueinfo gives a signal that is sent the code of a fault. */
static bool is_fault(const siginfo_t *info, const void *context)
{
    uint64_t possible = FAULTS | signal_bit(SIGFPE) | signal_bit(SIGTRAP);
    return signal_bit(info->si_signo) & possible && info->si_code > 0 &&
           !host_call_just_ended(context);
}

/* Beyond the guest's memory, the only files that are written through a mapping are the recording's.
 */
static bool is_write_to_recording(const siginfo_t *info, const ucontext_t *context)
{
    enum { WRITE_FAULT = 2 };
    return info->si_signo == SIGBUS && info->si_code == BUS_ADRERR &&
           context->uc_mcontext.gregs[REG_ERR] & WRITE_FAULT &&
           (uintptr_t)info->si_addr >= space_limit();
}

static void handle_fault(Thread *thread, const siginfo_t *info, void *context)
{
    if (host_recover_copy(context) ||
        (is_write_to_recording(info, context) && rec_log_rescue(info->si_addr)))
        return;
    if (thread && signal_bit(info->si_signo) & FAULTS &&
        jit_handle_fault(thread->jit, info, context)) {
        sampler_after_fault(thread, info->si_signo);
        return;
    }
    static const char message[] = "tbemu: internal error: the emulator itself has faulted\n";
    host_call(SYS_write, STDERR_FILENO, (uintptr_t)message, sizeof message - 1);
    host_set_action(info->si_signo, (uintptr_t)SIG_DFL, 0);
    host_call(SYS_tgkill, getpid(), gettid(), info->si_signo);
}

/* The kernel's mask is the first word of libc's. */
static void block_on_return(void *context, uint64_t signals)
{
    ((ucontext_t *)context)->uc_sigmask.__val[0] |= signals;
}

void signals_post(Thread *thread, const siginfo_t *info)
{
    ThreadSignals *signals = &thread->signals;
    if (!(signals->pending & signal_bit(info->si_signo)))
        signals->info[info->si_signo] = *info;
    signals->pending |= signal_bit(info->si_signo);
    signals->attention = true;
}

bool signals_take(Thread *thread, uint64_t set, siginfo_t *info)
{
    ThreadSignals *signals = &thread->signals;
    int signal = ffsll((long long)(signals->pending & set));
    if (signal) {
        *info = signals->info[signal];
        signals->pending &= ~signal_bit(signal);
    }
    return signal != 0;
}

void signals_nudge(pid_t pid, pid_t tid)
{
    siginfo_t info = {.si_signo = SIGILL, .si_code = SI_QUEUE};
    info.si_ptr = &reserved; /* which no guest's signal carries */
    host_call(SYS_rt_tgsigqueueinfo, pid, tid, SIGILL, (uintptr_t)&info);
}

uint64_t signals_kept_from_waits(const Process *process)
{
    bool can_be_nudged = process->debugger || process->lifeline.state != LIFELINE_NONE;
    return sampler_signals() | (can_be_nudged ? signal_bit(SIGILL) : 0);
}

static void take_for_guest(Thread *thread, const siginfo_t *info, void *context)
{
    if (info->si_code == SI_QUEUE && info->si_ptr == &reserved)
        thread->signals.attention = true;
    else
        signals_post(thread, info);
    block_on_return(context, ~reserved);
    if (host_call_will_restart(context))
        thread->signals.broke_wait = true;
    host_cancel_call(context);
    jit_interrupt(thread->jit);
}

/* Handlers write to the recording, so they leave SIGBUS open; see host_set_action. */
static bool interrupts_handler(const ucontext_t *context)
{
    return sigismember(&context->uc_sigmask, SIGSEGV);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    Thread *thread = thread_self;
    int saved_errno = errno;
    if (thread && signal_bit(signal) & sampler_signals() && host_call_will_restart(context))
        thread->signals.restart_is_open = true;
    if (is_fault(info, context)) {
        handle_fault(thread, info, context);
    } else if (!thread) {
        /* This host thread runs no guest, so another must have the signal. */
        block_on_return(context, signal_bit(signal));
        host_call(SYS_kill, getpid(), signal);
    } else if (signal == SIGBUS && interrupts_handler(context)) {
        block_on_return(context, signal_bit(signal));
        host_call(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, (uintptr_t)info);
    } else if (!sampler_tick(thread, info, context)) {
        take_for_guest(thread, info, context);
    }
    errno = saved_errno;
}

/* With the guest's SA_RESTART, the host's kernel decides which calls a signal restarts. It goes by
 * the first signal, which can be a time sample that waited for the call to end, so that one always
 * restarts and leaves the choice open. A fatal signal needs a handler too, so that the run is
 * saved. */
void signals_install(const Process *process, int signal)
{
    const SignalAction *action = &process->actions[signal];
    uintptr_t handler = (uintptr_t)on_signal;
    uint64_t flags = action->flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
    bool handled = action->handler > (uintptr_t)SIG_IGN;
    if (!handled && signal_bit(signal) & reserved)
        flags = SA_RESTART;
    else if (!handled && (action->handler == (uintptr_t)SIG_IGN || !signals_are_fatal(signal)))
        handler = action->handler;
    if (signal_bit(signal) & sampler_signals())
        flags |= SA_RESTART;
    host_set_action(signal, handler, flags);
}

/* An action that ignores a signal is not set again, since that would discard one that is pending.
 */
void signals_init(Process *process)
{
    process->actions = g_atomic_rc_box_alloc0(SIGNAL_ACTIONS_SIZE);
    reserved = FAULTS | sampler_signals();
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        bool ignored = host_ignores(signal);
        if (ignored)
            process->actions[signal].handler = (uintptr_t)SIG_IGN;
        if (signal_bit(signal) & reserved || (!ignored && signals_are_fatal(signal)))
            signals_install(process, signal);
    }
    signals_block();
}

void signals_reclaim_from_libc(Process *process)
{
    enum { LIBC_SETXID = 33 };
    lock_take(&process->lock);
    signals_install(process, LIBC_SETXID);
    lock_release(&process->lock);
}

void signals_clear_handlers(Process *process, uint64_t set)
{
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        if (set & signal_bit(signal) && process->actions[signal].handler > (uintptr_t)SIG_IGN) {
            process->actions[signal] = (SignalAction){0};
            signals_install(process, signal);
        }
    }
}

static bool is_ignored_here(const Process *process, int signal)
{
    return signal_bit(signal) & reserved && process->actions[signal].handler == (uintptr_t)SIG_IGN;
}

void signals_hand_over(Thread *thread)
{
    host_set_mask(SIG_UNBLOCK, sampler_signals()); /* a last tick would take the guest's place */
    host_set_mask(SIG_BLOCK, UINT64_MAX);
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (is_ignored_here(thread->process, signal))
            host_set_action(signal, (uintptr_t)SIG_IGN, 0);
    for (siginfo_t info; signals_take(thread, UINT64_MAX, &info);) {
        if (signal_bit(info.si_signo) & FAULTS) /* or it would be taken for one */
            info.si_code = MIN(info.si_code, SI_USER);
        host_call(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info.si_signo, (uintptr_t)&info);
    }
}

void signals_take_back(const Thread *thread)
{
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (is_ignored_here(thread->process, signal))
            signals_install(thread->process, signal);
    signals_block();
}

/* A signal that is pending here stays blocked, so that the host queues any more of its kind. */
uint64_t signals_host_mask(const Thread *thread, uint64_t mask)
{
    return (mask | thread->signals.pending) & ~reserved;
}

void signals_block(void)
{
    host_set_mask(SIG_SETMASK, ~FAULTS);
}

void signals_unblock(Thread *thread)
{
    ThreadSignals *signals = &thread->signals;
    if (signals->pending & ~signals->mask)
        signals->attention = true;
    else
        host_set_mask(SIG_SETMASK, signals_host_mask(thread, signals->mask));
}

bool signals_quiesce(Thread *thread)
{
    signals_block();
    return !thread->signals.attention;
}
