/* A guest thread's life: its start, the loop between the JIT and the kernel, and its exit. */
#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/calls.h"
#include "emu/linux/observe/code_log.h"
#include "emu/linux/syscall/syscall.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOST_SIGNAL_STACK = 256 << 10 };

__thread Thread *thread_self;
static atomic_uint next_index;

bool thread_attach(Thread *thread, JitThread *vfork_parent)
{
    void *stack = mmap(NULL, HOST_SIGNAL_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return false;
    thread->host_signal_stack = stack;
    thread->jit = jit_thread_new(emu.jit, vfork_parent);
    if (!thread->jit)
        return false;
    host_call(SYS_sigaltstack, (uintptr_t) & (stack_t){stack, 0, HOST_SIGNAL_STACK});
    thread->cpu = jit_cpu(thread->jit);
    thread->rec = jit_rec_thread(thread->jit);
    thread->index = next_index++;
    thread_self = thread;
    return true;
}

void thread_release(Thread *thread)
{
    if (thread_self == thread) {
        host_set_mask(SIG_BLOCK, UINT64_MAX);
        host_call(SYS_sigaltstack, (uintptr_t) & (stack_t){.ss_flags = SS_DISABLE});
        thread_self = NULL;
    }
    if (thread->jit)
        jit_thread_free(thread->jit);
    if (thread->host_signal_stack)
        munmap(thread->host_signal_stack, HOST_SIGNAL_STACK);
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

static siginfo_t signal_for_exit(const JitExit *exit, uint64_t pc)
{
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

static void raise_fault(Thread *thread, const JitExit *exit)
{
    siginfo_t info = signal_for_exit(exit, thread->cpu->pc);
    if (log_enabled(LOG_GUEST_ERRORS)) {
        g_autofree char *what = signals_describe(&info);
        g_autofree char *where = code_log_describe(thread->cpu->pc);
        log_printf("%s at %s\n", what, where);
    }
    signals_force(thread, &info);
}

/* Returns true at a system call, and false when there may be a signal to deliver. */
static bool run_guest_code(Thread *thread)
{
    JitExit exit = jit_run(thread->jit);
    if (exit.kind == JIT_EXIT_CAUSE && exit.cause == IR_CAUSE_SYSCALL)
        return true;
    if (exit.kind != JIT_EXIT_INTERRUPT)
        raise_fault(thread, &exit);
    return false;
}

void thread_run(Thread *thread)
{
    if (thread->rec)
        rec_transfers_start(thread->rec, calls_locate, thread->cpu->pc);
    sampler_start(thread);
    signals_unblock(thread);
    for (;;) {
        while (atomic_load_explicit(&thread->signals.attention, memory_order_relaxed))
            signals_deliver(thread);
        if ((syscall_resume(thread) || run_guest_code(thread)) && !syscall_run(thread))
            return;
    }
}

/* --- Exit --- */

static void wake_one(uint64_t address)
{
    host_call(SYS_futex, address, FUTEX_WAKE, 1);
}

/* `entry` is a link of the robust list, whose lowest bit marks a priority-inheriting lock. */
static void abandon_lock(uint64_t entry, int64_t offset, bool was_pending)
{
    uint64_t address = (entry & ~UINT64_C(1)) + (uint64_t)offset;
    uint32_t value = 0;
    Mapping mapping;
    if (address % sizeof value || !copy_in(&value, address, sizeof value) ||
        !space_find(address, &mapping) || !(mapping.prot & PROT_WRITE))
        return;
    _Atomic uint32_t *word = guest_pointer(address);
    bool wake = was_pending && value == 0;
    while ((value & FUTEX_TID_MASK) == (uint32_t)gettid()) {
        if (atomic_compare_exchange_weak(word, &value,
                                         (value & FUTEX_WAITERS) | FUTEX_OWNER_DIED)) {
            wake = value & FUTEX_WAITERS;
            break;
        }
    }
    if (wake && !(entry & 1))
        wake_one(address);
}

/* The host's kernel does this when a whole process ends. For one thread it would come too late:
 * the list's head is freed as soon as the thread is joined. */
static void abandon_robust_locks(Thread *thread)
{
    struct {
        uint64_t first;
        int64_t offset;
        uint64_t pending;
    } head;
    if (!thread->robust_list || !copy_in(&head, thread->robust_list, sizeof head))
        return;
    host_call(SYS_set_robust_list, 0, sizeof head);
    uint64_t entry = head.first, next = 0;
    for (int left = ROBUST_LIST_LIMIT; left && entry != thread->robust_list; left--, entry = next) {
        if (!copy_in(&next, entry & ~UINT64_C(1), sizeof next))
            break;
        if (entry != head.pending)
            abandon_lock(entry, head.offset, false);
    }
    if (head.pending)
        abandon_lock(head.pending, head.offset, true);
}

int64_t sys_exit(Thread *thread, const uint64_t *args)
{
    if (!signals_quiesce(thread))
        return HOST_RESTART;
    sampler_stop(thread);
    if (atomic_fetch_sub(&thread->process->thread_count, 1) == 1)
        process_exit(thread, (int)args[0]);
    abandon_robust_locks(thread);
    if (thread->clear_tid && copy_out(thread->clear_tid, &(uint32_t){0}, sizeof(uint32_t)))
        wake_one(thread->clear_tid);
    return SYSCALL_THREAD_ENDED;
}

int64_t sys_exit_group(Thread *thread, const uint64_t *args)
{
    process_exit(thread, (int)args[0]);
}

int64_t sys_set_tid_address(Thread *thread, const uint64_t *args)
{
    thread->clear_tid = args[0];
    return gettid();
}

int64_t sys_set_robust_list(Thread *thread, const uint64_t *args)
{
    int64_t result = host_call_args(SYS_set_robust_list, args);
    if (!host_failed(result))
        thread->robust_list = args[0];
    return result;
}
