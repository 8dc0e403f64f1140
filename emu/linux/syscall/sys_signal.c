/* The calls on signal masks, actions and stacks, and those that send or wait for signals. */
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"
#include "emu/linux/thread.h"

#include <unistd.h>

int64_t sys_rt_sigprocmask(Thread *thread, const uint64_t *args)
{
    uint64_t old = thread->signals.mask, set = 0;
    int how = (int)args[0];
    int64_t result = 0;
    if (args[3] != sizeof set)
        return -EINVAL;
    if (args[1]) {
        if (!copy_in(&set, args[1], sizeof set))
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        result = signals_set_mask(thread, how == SIG_BLOCK     ? old | set
                                          : how == SIG_UNBLOCK ? old & ~set
                                                               : set);
    }
    return args[2] ? copy_result(result, args[2], &old, sizeof old) : result;
}

static bool read_action(const Guest *guest, SignalAction *action, uint64_t address)
{
    if (guest->has_restorer)
        return copy_in(action, address, sizeof *action);
    uint64_t words[3] = {0};
    bool copied = copy_in(words, address, sizeof words);
    *action = (SignalAction){words[0], words[1] & ~SIGNAL_HAS_RESTORER, .mask = words[2]};
    return copied;
}

static int64_t give_action(const Guest *guest, const SignalAction *action, uint64_t address)
{
    const uint64_t words[] = {action->handler, action->flags, action->mask};
    return guest->has_restorer ? copy_result(0, address, action, sizeof *action)
                               : copy_result(0, address, words, sizeof words);
}

int64_t sys_rt_sigaction(Thread *thread, const uint64_t *args)
{
    const uint64_t known_flags = SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK |
                                 SA_RESTART | SA_NODEFER | SA_RESETHAND | SIGNAL_HAS_RESTORER;
    const Guest *guest = thread->image->guest;
    Process *process = thread->process;
    int signal = (int)args[0];
    SignalAction action;
    if (args[3] != sizeof action.mask || signal < 1 || signal > SIGNAL_COUNT ||
        (args[1] && signal_bit(signal) & SIGNALS_UNSTOPPABLE))
        return -EINVAL;
    if (args[1] && !read_action(guest, &action, args[1]))
        return -EFAULT;
    lock_take(&process->lock);
    SignalAction old = process->actions[signal];
    if (args[1]) {
        action.flags &= known_flags;
        action.mask &= ~SIGNALS_UNSTOPPABLE;
        process->actions[signal] = action;
        signals_install(process, signal);
        if (action.handler == (uintptr_t)SIG_IGN ||
            (action.handler == (uintptr_t)SIG_DFL && !signals_are_fatal(signal) &&
             !signals_stop(signal)))
            thread->signals.pending &= ~signal_bit(signal);
    }
    lock_release(&process->lock);
    return args[2] ? give_action(guest, &old, args[2]) : 0;
}

int64_t sys_sigaltstack(Thread *thread, const uint64_t *args)
{
    stack_t old = signals_get_stack(thread), stack;
    if (args[0] && !copy_in(&stack, args[0], sizeof stack))
        return -EFAULT;
    int64_t result = args[0] ? signals_set_stack(thread, stack) : 0;
    return args[1] ? copy_result(result, args[1], &old, sizeof old) : result;
}

int64_t sys_rt_sigreturn(Thread *thread, const uint64_t *args G_GNUC_UNUSED)
{
    int64_t result = signals_leave_handler(thread);
    if (result == -EFAULT)
        thread_force_signal(thread, &signals_bad_frame);
    return result == HOST_RESTART ? result : SYSCALL_NO_RESULT;
}

int64_t sys_rt_sigpending(Thread *thread, const uint64_t *args)
{
    uint64_t set = 0;
    int64_t result = host_call(SYS_rt_sigpending, (uintptr_t)&set, args[1]);
    set = ((set & ~sampler_signals()) | thread->signals.pending) & thread->signals.mask;
    return copy_result(result, args[0], &set, args[1]);
}

/* The host would merge such a signal with a time sample that is waiting for the call to end. */
static bool must_bypass_host(uint64_t pid, uint64_t tid, uint64_t signal)
{
    return (int)signal == SAMPLER_SIGNAL && sampler_signals() && (pid_t)tid == gettid() &&
           (pid_t)pid == getpid();
}

static int64_t send_to_self(Thread *thread, const siginfo_t *given)
{
    siginfo_t info = {.si_code = SI_TKILL};
    info.si_pid = getpid();
    info.si_uid = getuid();
    if (given)
        info = *given;
    info.si_signo = SAMPLER_SIGNAL;
    signals_post(thread, &info);
    return 0;
}

int64_t sys_tkill(Thread *thread, const uint64_t *args)
{
    return must_bypass_host(getpid(), args[0], args[1]) ? send_to_self(thread, NULL)
                                                        : syscall_forward(thread, SYS_tkill, args);
}

int64_t sys_tgkill(Thread *thread, const uint64_t *args)
{
    return must_bypass_host(args[0], args[1], args[2]) ? send_to_self(thread, NULL)
                                                       : syscall_forward(thread, SYS_tgkill, args);
}

int64_t sys_rt_tgsigqueueinfo(Thread *thread, const uint64_t *args)
{
    siginfo_t info;
    if (must_bypass_host(args[0], args[1], args[2]) && copy_in(&info, args[3], sizeof info))
        return send_to_self(thread, &info);
    return syscall_forward(thread, SYS_rt_tgsigqueueinfo, args);
}

int64_t syscall_wait_masked(Thread *thread, long number, const uint64_t *args, uint64_t mask,
                            uint64_t mask_size, uint64_t *host_mask)
{
    ThreadSignals *signals = &thread->signals;
    uint64_t set = signals->mask;
    if (mask && mask_size != sizeof set)
        return -EINVAL;
    if (mask && !copy_in(&set, mask, sizeof set))
        return -EFAULT;
    *host_mask = signals_host_mask(thread, set) | sampler_signals();
    bool already = !signals->attention && signals->pending & ~set;
    signals->wait_mask = set & ~SIGNALS_UNSTOPPABLE;
    signals->is_waiting = true;
    int64_t result = already ? -EINTR : syscall_forward(thread, number, args);
    signals->is_waiting = false;
    if (result == -EINTR && mask) {
        signals->was_waiting = true;
        signals->attention = true;
    }
    return result;
}

int64_t sys_rt_sigsuspend(Thread *thread, const uint64_t *args)
{
    uint64_t mask = 0;
    if (!args[0])
        return -EFAULT;
    return syscall_wait_masked(thread, SYS_rt_sigsuspend,
                               (uint64_t[6]){(uintptr_t)&mask, sizeof mask}, args[0], args[1],
                               &mask);
}

int64_t sys_rt_sigtimedwait(Thread *thread, const uint64_t *args)
{
    uint64_t set = 0;
    siginfo_t info;
    if (args[3] != sizeof set)
        return -EINVAL;
    if (!copy_in(&set, args[0], sizeof set))
        return -EFAULT;
    int64_t result = 0;
    if (signals_take(thread, set, &info)) {
        result = info.si_signo;
        thread->signals.attention = true; /* to unblock it on the host */
    } else {
        set &= ~signals_kept_from_waits(thread->process);
        int64_t deadline = repeatable_timeout(args[2]);
        result = blocking_call(thread, SYS_rt_sigtimedwait, (uintptr_t)&set, (uintptr_t)&info,
                               args[2], sizeof set);
        if (result == -EAGAIN)
            repeatable_reach(deadline);
    }
    return args[1] ? copy_result(result, args[1], &info, sizeof info) : result;
}

int64_t sys_signalfd4(Thread *thread, const uint64_t *args)
{
    uint64_t set = 0;
    if (!copy_in(&set, args[1], sizeof set))
        return -EFAULT;
    set &= ~signals_kept_from_waits(thread->process);
    return blocking_call(thread, SYS_signalfd4, args[0], (uintptr_t)&set, args[2], args[3]);
}
