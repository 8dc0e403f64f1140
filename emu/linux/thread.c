#include "emu/linux/thread.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/process_end.h"
#include "emu/linux/signal/signals.h"

#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/calls.h"
#include "emu/linux/observe/code_log.h"
#include "emu/linux/task/hold.h"
#include "jit/debug.h"

#include <sys/mman.h>

static atomic_uint next_index;

bool thread_attach(Thread *thread, void *signal_stack, JitThread *vfork_parent)
{
    thread->jit = jit_thread_new(thread->image->jit, vfork_parent);
    if (!thread->jit)
        return false;
    host_call(SYS_sigaltstack, (uintptr_t) & (stack_t){signal_stack, 0, THREAD_SIGNAL_STACK});
    thread->cpu = jit_cpu(thread->jit);
    thread->rec = jit_rec_thread(thread->jit);
    thread->index = next_index++;
    thread_self = thread;
    hidden_use_table(thread->process->hidden);
    return true;
}

void thread_release(Thread *thread)
{
    if (thread_self == thread) {
        host_set_mask(SIG_BLOCK, ~signal_bit(SIGBUS)); /* its counts are yet to be written */
        host_call(SYS_sigaltstack, (uintptr_t) & (stack_t){.ss_flags = SS_DISABLE});
        thread_self = NULL;
    }
    if (thread->jit)
        jit_thread_free(thread->jit);
    filters_release(thread->filters);
    g_free(thread->exec_memory);
}

/* --- Faults --- */

static siginfo_t fault_info(int signal, int code, uint64_t address)
{
    siginfo_t info = {.si_signo = signal, .si_code = code};
    info.si_addr = guest_pointer(address);
    return info;
}

static siginfo_t fetch_fault(uint64_t address)
{
    Mapping mapping;
    if (!space_find(address, &mapping))
        return fault_info(SIGSEGV, SEGV_MAPERR, address);
    if (mapping.prot & PROT_EXEC) /* so it is past the end of its file */
        return fault_info(SIGBUS, BUS_ADRERR, address);
    return fault_info(SIGSEGV, SEGV_ACCERR, address);
}

static siginfo_t signal_for_exit(const JitExit *exit, const IrGuest *guest, uint64_t pc)
{
    if (exit->kind == JIT_EXIT_FETCH && pc % guest->insn_align)
        return fault_info(SIGBUS, BUS_ADRALN, pc);
    if (exit->kind == JIT_EXIT_FETCH)
        return fetch_fault(exit->address);
    if (exit->kind == JIT_EXIT_FAULT) {
        /* The host has faults of its own kind for addresses that no guest can have. */
        bool outside = exit->code == SI_KERNEL || !space_holds(exit->address, 1);
        return outside ? fault_info(SIGSEGV, SEGV_MAPERR, exit->address)
                       : fault_info(exit->signal, exit->code, exit->address);
    }
    if (exit->cause == IR_CAUSE_BREAKPOINT)
        return fault_info(SIGTRAP, TRAP_BRKPT, pc);
    if (exit->cause == IR_CAUSE_MISALIGNED)
        return fault_info(SIGBUS, BUS_ADRALN, exit->address);
    return fault_info(SIGILL, ILL_ILLOPC, pc);
}

void thread_force_signal(Thread *thread, const siginfo_t *info)
{
    siginfo_t fatal;
    if (!signals_force(thread, info, &fatal))
        process_die(thread, &fatal);
}

static void raise_fault(Thread *thread, const JitExit *exit)
{
    siginfo_t info = signal_for_exit(exit, thread->image->guest->ir, thread->cpu->pc);
    if (log_enabled(LOG_GUEST_ERRORS)) {
        g_autofree char *what = signals_describe(&info);
        g_autofree char *where = code_log_describe(thread->image->guest, thread->cpu->pc);
        log_printf("%s at %s\n", what, where);
    }
    thread_force_signal(thread, &info);
}

/* --- Calls that a signal got ahead of --- */

/* Linux runs the instruction again only for a call that was waiting. When the signal merely came
 * first, its handler also returns to the instruction, which must not retire a second time. */
void thread_restart_call(Thread *thread)
{
    bool runs_again = thread->signals.broke_wait && signals_are_due(thread);
    thread->signals.broke_wait = false;
    thread->cpu->pc -= thread->image->guest->syscall_size;
    if (runs_again)
        return;
    if (thread->postponed_count == THREAD_MAX_POSTPONED) /* the oldest's handler never returned */
        memmove(thread->postponed, thread->postponed + 1,
                --thread->postponed_count * sizeof(PostponedCall));
    thread->postponed[thread->postponed_count++] =
        (PostponedCall){thread->cpu->pc, thread_stack_pointer(thread), thread->call_translation};
}

/* If the thread is back at a call that was postponed, steps over its instruction. */
static bool resume_call(Thread *thread)
{
    for (unsigned i = thread->postponed_count; i-- > 0;) {
        const PostponedCall *call = &thread->postponed[i];
        if (call->pc == thread->cpu->pc && call->stack_pointer == thread_stack_pointer(thread)) {
            thread->call_translation = call->translation;
            thread->postponed_count = i;
            thread->cpu->pc += thread->image->guest->syscall_size;
            return true;
        }
    }
    return false;
}

/* --- Running --- */

/* A vfork child meets the breakpoints and watches of its parent. */
static JitExit run_jit(Thread *thread)
{
    const Debugger *debugger = thread->process->debugger;
    JitExit exit = debugger ? debugger->run(thread) : jit_run(thread->jit);
    return jit_is_debug_stop(&exit) ? jit_step_past(thread->jit) : exit;
}

/* Returns true at a system call, and false when there may be a signal to deliver. */
static bool run_guest_code(Thread *thread)
{
    JitExit exit = run_jit(thread);
    thread->call_translation = exit.translation;
    if (exit.kind == JIT_EXIT_CAUSE && exit.cause == IR_CAUSE_SYSCALL)
        return true;
    if (exit.kind != JIT_EXIT_INTERRUPT && exit.kind != JIT_EXIT_STEPPED)
        raise_fault(thread, &exit);
    return false;
}

/* A RecLocator. The target of an indirect jump may have low bits that the guest ignores. */
static RecTarget locate_target(uint64_t pc)
{
    return calls_locate(pc & ~(uint64_t)thread_self->image->guest->ir->ignored_in_targets);
}

void thread_begin(Thread *thread)
{
    if (thread->rec)
        rec_transfers_start(thread->rec, locate_target, thread->cpu->pc);
    sampler_start(thread);
    signals_unblock(thread);
}

/* A handler that has ended first makes its sigreturn: libgcc cannot unwind two signal frames with
 * nothing between them, which on hardware it all but never meets. */
static void take_signals(Thread *thread)
{
    siginfo_t fatal;
    while (atomic_load_explicit(&thread->signals.attention, memory_order_relaxed) &&
           !signals_is_sigreturn(thread->image->guest, thread->cpu->pc)) {
        if (!signals_deliver(thread, &fatal))
            process_die(thread, &fatal);
        lifeline_check(&thread->process->lifeline);
    }
}

void thread_run_to_call(Thread *thread)
{
    const Debugger *debugger = thread->process->debugger;
    do {
        do
            take_signals(thread);
        while (hold_obey(thread) || (debugger && debugger->holds(thread)));
    } while (!resume_call(thread) && !run_guest_code(thread));
    if (debugger)
        debugger->calls(thread);
}
