/* Delivering signals to the guest: its alternate stack, its frames, and the return from them. */
#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/strace.h"
#include "emu/linux/syscall/syscall.h"

#define STACK_AUTODISARM INT_MIN
enum { SMALLEST_STACK = 2048 };

/* --- The alternate stack --- */

static uint64_t stack_pointer(const Thread *thread)
{
    return thread->cpu->globals[emu.guest->stack_pointer];
}

static bool is_on_alternate_stack(const Thread *thread, uint64_t address)
{
    const stack_t *stack = &thread->signals.stack;
    return !(stack->ss_flags & STACK_AUTODISARM) &&
           address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

static stack_t describe_stack(const Thread *thread)
{
    stack_t stack = thread->signals.stack;
    if (!stack.ss_size)
        stack.ss_flags |= SS_DISABLE;
    else if (is_on_alternate_stack(thread, stack_pointer(thread)))
        stack.ss_flags |= SS_ONSTACK;
    return stack;
}

static int64_t set_stack(Thread *thread, stack_t stack)
{
    int mode = stack.ss_flags & ~STACK_AUTODISARM;
    if (is_on_alternate_stack(thread, stack_pointer(thread)))
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){0};
    else if (stack.ss_size < SMALLEST_STACK)
        return -ENOMEM;
    stack.ss_flags &= STACK_AUTODISARM;
    thread->signals.stack = stack;
    return 0;
}

int64_t sys_sigaltstack(Thread *thread, const uint64_t *args)
{
    stack_t old = describe_stack(thread), stack;
    if (args[0] && !copy_in(&stack, args[0], sizeof stack))
        return -EFAULT;
    int64_t result = args[0] ? set_stack(thread, stack) : 0;
    return args[1] ? copy_result(result, args[1], &old, sizeof old) : result;
}

/* --- Delivery --- */

typedef struct {
    _Alignas(16) uint8_t bytes[GUEST_MAX_SIGNAL_FRAME];
} FrameBuffer;

/* `saved_mask` is the one to which the handler returns. */
static bool enter_handler(Thread *thread, const siginfo_t *info, const SignalAction *action,
                          uint64_t saved_mask)
{
    ThreadSignals *signals = &thread->signals;
    size_t size = emu.guest->signal_frame_size;
    uint64_t top = stack_pointer(thread);
    if (is_on_alternate_stack(thread, top)) {
        if (!is_on_alternate_stack(thread, top - size))
            return false;
    } else if (action->flags & SA_ONSTACK && signals->stack.ss_size) {
        top = (uintptr_t)signals->stack.ss_sp + signals->stack.ss_size;
    }
    SignalCall call = {(top - size) & ~UINT64_C(15), action->handler, emu.sigreturn};
    SignalContext context = {*info, saved_mask, describe_stack(thread)};
    context.stack.ss_flags &= ~SS_ONSTACK;
    IrCpu cpu = *thread->cpu;
    FrameBuffer frame;
    memset(&frame, 0, size);
    emu.guest->enter_handler(&frame, &cpu, &context, call);
    if (!copy_out(call.frame, &frame, size))
        return false;
    *thread->cpu = cpu;
    if (thread->rec)
        rec_signal_enter(thread->rec, call.handler, call.frame);
    if (signals->stack.ss_flags & STACK_AUTODISARM)
        signals->stack = (stack_t){0};
    return true;
}

static SignalAction use_action(Process *process, int signal)
{
    pthread_mutex_lock(&process->lock);
    SignalAction action = process->actions[signal];
    if (action.flags & SA_RESETHAND && action.handler > (uintptr_t)SIG_IGN) {
        process->actions[signal].handler = (uintptr_t)SIG_DFL;
        signals_install(process, signal);
    }
    pthread_mutex_unlock(&process->lock);
    return action;
}

static uint64_t current_mask(const ThreadSignals *signals)
{
    return signals->was_waiting ? signals->wait_mask : signals->mask;
}

static const siginfo_t bad_frame = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};

/* Returns false if the handler's frame cannot be written. */
static bool try_delivery(Thread *thread, const siginfo_t *info, bool forced)
{
    ThreadSignals *signals = &thread->signals;
    int signal = info->si_signo;
    SignalAction action = use_action(thread->process, signal);
    bool handled = action.handler > (uintptr_t)SIG_IGN;
    if (log_enabled(LOG_STRACE))
        strace_signal(info);
    if (forced && (!handled || current_mask(signals) & signal_bit(signal)))
        process_die(thread, info);
    if (action.handler == (uintptr_t)SIG_DFL && signals_are_fatal(signal))
        process_die(thread, info);
    if (action.handler == (uintptr_t)SIG_DFL && signals_stop(signal))
        raise(signal); /* its handler was removed after the signal was taken */
    if (!handled)
        return true;
    if (!enter_handler(thread, info, &action, signals->mask))
        return false;
    uint64_t blocked = action.mask | (action.flags & SA_NODEFER ? 0 : signal_bit(signal));
    signals->mask = (current_mask(signals) | blocked) & ~SIGNALS_UNSTOPPABLE;
    signals->was_waiting = false;
    return true;
}

static void deliver(Thread *thread, const siginfo_t *info, bool forced)
{
    if (try_delivery(thread, info, forced))
        return;
    if (info->si_signo == SIGSEGV)
        process_die(thread, info);
    if (!try_delivery(thread, &bad_frame, true))
        process_die(thread, &bad_frame);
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

void signals_deliver(Thread *thread)
{
    ThreadSignals *signals = &thread->signals;
    siginfo_t info;
    signals_block();
    signals->attention = false;
    while (signals_take(thread, ~current_mask(signals), &info))
        deliver(thread, &info, false);
    signals->was_waiting = false;
    signals_unblock(thread);
}

void signals_force(Thread *thread, const siginfo_t *info)
{
    signals_block();
    deliver(thread, info, true);
    signals_unblock(thread);
}

int64_t sys_rt_sigreturn(Thread *thread, const uint64_t *args G_GNUC_UNUSED)
{
    FrameBuffer frame;
    SignalContext context;
    IrCpu cpu = *thread->cpu;
    if (!copy_in(&frame, stack_pointer(thread), emu.guest->signal_frame_size)) {
        signals_force(thread, &bad_frame);
        return SYSCALL_NO_RESULT;
    }
    emu.guest->leave_handler(&frame, &cpu, &context);
    if (signals_set_mask(thread, context.mask) == HOST_RESTART)
        return HOST_RESTART;
    if (thread->rec)
        rec_signal_leave(thread->rec, cpu.pc, stack_pointer(thread));
    *thread->cpu = cpu;
    set_stack(thread, context.stack);
    return SYSCALL_NO_RESULT;
}

/* The action of the first signal that signals_deliver would not ignore, or NULL. */
static const SignalAction *first_due(const Thread *thread)
{
    const SignalAction *actions = thread->process->actions;
    uint64_t due = thread->signals.pending & ~current_mask(&thread->signals);
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (due & signal_bit(signal) && actions[signal].handler != (uintptr_t)SIG_IGN)
            return &actions[signal];
    return NULL;
}

bool signals_are_due(const Thread *thread)
{
    return first_due(thread) != NULL;
}

bool signals_forbid_restart(const Thread *thread)
{
    const SignalAction *action = first_due(thread);
    return action && action->handler != (uintptr_t)SIG_DFL && !(action->flags & SA_RESTART);
}
