/* Delivering signals to the guest: its alternate stack, its frames, and the return from them. */
#include "emu/linux/signal/signals.h"

#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/strace.h"

#define STACK_AUTODISARM INT_MIN

/* --- The alternate stack --- */

static bool is_on_alternate_stack(const Thread *thread, uint64_t address)
{
    const stack_t *stack = &thread->signals.stack;
    return !(stack->ss_flags & STACK_AUTODISARM) &&
           address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

stack_t signals_get_stack(const Thread *thread)
{
    stack_t stack = thread->signals.stack;
    if (!stack.ss_size)
        stack.ss_flags |= SS_DISABLE;
    else if (is_on_alternate_stack(thread, thread_stack_pointer(thread)))
        stack.ss_flags |= SS_ONSTACK;
    return stack;
}

int64_t signals_set_stack(Thread *thread, stack_t stack)
{
    int mode = stack.ss_flags & ~STACK_AUTODISARM;
    if (is_on_alternate_stack(thread, thread_stack_pointer(thread)))
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){0};
    else if (stack.ss_size < thread->image->guest->smallest_signal_stack)
        return -ENOMEM;
    stack.ss_flags &= STACK_AUTODISARM;
    thread->signals.stack = stack;
    jit_set_signal_stack(thread->jit, (uintptr_t)stack.ss_sp, stack.ss_size);
    return 0;
}

/* --- Delivery --- */

typedef struct {
    _Alignas(16) uint8_t bytes[GUEST_MAX_SIGNAL_FRAME];
} FrameBuffer;

static bool enter_handler(Thread *thread, const siginfo_t *info, const SignalAction *action,
                          bool forced)
{
    ThreadSignals *signals = &thread->signals;
    const Guest *guest = thread->image->guest;
    size_t size = thread->image->model.signal_frame_size +
                  (guest->extra_to_save ? guest->extra_to_save(thread->cpu) : 0);
    uint64_t top = thread_stack_pointer(thread);
    if (is_on_alternate_stack(thread, top)) {
        if (!is_on_alternate_stack(thread, top - size))
            return false;
    } else if (action->flags & SA_ONSTACK && signals->stack.ss_size) {
        top = (uintptr_t)signals->stack.ss_sp + signals->stack.ss_size;
    }
    SignalCall call = {(top - size) & ~UINT64_C(15), action->handler,
                       action->flags & SIGNAL_HAS_RESTORER ? action->restorer
                                                           : thread->image->sigreturn};
    SignalContext context = {*info, signals->mask, signals_get_stack(thread),
                             .is_fault = forced && info->si_code != SI_KERNEL};
    context.stack.ss_flags &= ~SS_ONSTACK;
    IrCpu cpu = *thread->cpu;
    FrameBuffer frame;
    memset(&frame, 0, size);
    guest->enter_handler(&frame, &cpu, &context, call);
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
    lock_take(&process->lock);
    SignalAction action = process->actions[signal];
    if (action.flags & SA_RESETHAND && action.handler > (uintptr_t)SIG_IGN) {
        process->actions[signal].handler = (uintptr_t)SIG_DFL;
        signals_install(process, signal);
    }
    lock_release(&process->lock);
    return action;
}

static uint64_t current_mask(const ThreadSignals *signals)
{
    return signals->was_waiting ? signals->wait_mask : signals->mask;
}

const siginfo_t signals_bad_frame = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};

typedef enum { DELIVERED, FATAL, NO_ROOM_FOR_FRAME } Delivery;

static Delivery try_delivery(Thread *thread, const siginfo_t *info, bool forced)
{
    ThreadSignals *signals = &thread->signals;
    int signal = info->si_signo;
    SignalAction action = use_action(thread->process, signal);
    bool handled = action.handler > (uintptr_t)SIG_IGN;
    if (log_enabled(LOG_STRACE))
        strace_signal(info);
    if (forced && (!handled || current_mask(signals) & signal_bit(signal)))
        return FATAL;
    if (action.handler == (uintptr_t)SIG_DFL && signals_are_fatal(signal))
        return FATAL;
    if (action.handler == (uintptr_t)SIG_DFL && signals_stop(signal))
        raise(signal); /* its handler was removed after the signal was taken */
    if (!handled)
        return DELIVERED;
    if (!enter_handler(thread, info, &action, forced))
        return NO_ROOM_FOR_FRAME;
    uint64_t blocked = action.mask | (action.flags & SA_NODEFER ? 0 : signal_bit(signal));
    signals->mask = (current_mask(signals) | blocked) & ~SIGNALS_UNSTOPPABLE;
    signals->was_waiting = false;
    return DELIVERED;
}

static bool deliver(Thread *thread, const siginfo_t *info, bool forced, siginfo_t *fatal)
{
    const Debugger *debugger = thread->process->debugger;
    if (debugger && !debugger->allows(thread, info))
        return true;
    Delivery result = try_delivery(thread, info, forced);
    if (result == NO_ROOM_FOR_FRAME && info->si_signo != SIGSEGV) {
        info = &signals_bad_frame;
        result = try_delivery(thread, info, true);
    }
    *fatal = *info;
    return result == DELIVERED;
}

bool signals_deliver(Thread *thread, siginfo_t *fatal)
{
    ThreadSignals *signals = &thread->signals;
    siginfo_t info;
    signals_block();
    signals->attention = false;
    while (signals_take(thread, ~current_mask(signals), &info))
        if (!deliver(thread, &info, false, fatal))
            return false;
    signals->was_waiting = false;
    signals_unblock(thread);
    return true;
}

bool signals_force(Thread *thread, const siginfo_t *info, siginfo_t *fatal)
{
    signals_block();
    if (!deliver(thread, info, true, fatal))
        return false;
    signals_unblock(thread);
    return true;
}

/* The change is atomic with the check for a signal that came under the old mask. */
int64_t signals_set_mask(Thread *thread, uint64_t mask)
{
    ThreadSignals *signals = &thread->signals;
    uint64_t host_mask = signals_host_mask(thread, mask);
    int64_t result =
        host_call_unless(&signals->attention, SYS_rt_sigprocmask,
                         (uint64_t[6]){SIG_SETMASK, (uintptr_t)&host_mask, 0, sizeof mask});
    if (result == 0) {
        signals->mask = mask & ~SIGNALS_UNSTOPPABLE;
        if (signals->pending & ~mask)
            signals->attention = true;
    }
    return result;
}

/* --- Returning --- */

bool signals_is_sigreturn(const Guest *guest, uint64_t pc)
{
    uint8_t code[IR_MAX_BLOCK_BYTES];
    return copy_in(code, pc, guest->sigreturn_size) &&
           memcmp(code, guest->sigreturn_code, guest->sigreturn_size) == 0;
}

/* A signal that has just come is delivered after the return, unless `mask` might block it. */
static bool restore_mask(Thread *thread, uint64_t mask)
{
    ThreadSignals *signals = &thread->signals;
    if (signals_set_mask(thread, mask) != HOST_RESTART)
        return true;
    mask &= ~SIGNALS_UNSTOPPABLE;
    if (mask & ~signals->mask)
        return false;
    signals->mask = mask;
    signals->attention = true; /* signals_deliver tells the host */
    return true;
}

static bool read_frame(const Thread *thread, FrameBuffer *frame)
{
    const Guest *guest = thread->image->guest;
    uint64_t address = thread_stack_pointer(thread);
    size_t size = thread->image->model.signal_frame_size;
    if (!copy_in(frame, address, size))
        return false;
    return !guest->extra_saved ||
           copy_in(frame->bytes + size, address + size, guest->extra_saved(frame));
}

int64_t signals_leave_handler(Thread *thread)
{
    FrameBuffer frame;
    SignalContext context;
    IrCpu cpu = *thread->cpu;
    if (!read_frame(thread, &frame) || !thread->image->guest->leave_handler(&frame, &cpu, &context))
        return -EFAULT;
    if (!restore_mask(thread, context.mask))
        return HOST_RESTART;
    if (thread->rec)
        rec_signal_leave(thread->rec, cpu.pc, thread_stack_pointer(thread));
    *thread->cpu = cpu;
    signals_set_stack(thread, context.stack);
    return 0;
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
