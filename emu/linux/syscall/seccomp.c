#include "emu/linux/syscall/seccomp.h"

#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/process_end.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/roster.h"
#include "emu/linux/thread.h"

#include <linux/audit.h>
#include <linux/capability.h>
#include <sys/prctl.h>

/* --- Judging a call --- */

static struct seccomp_data describe_call(const Thread *thread)
{
    const Guest *guest = thread->image->guest;
    const uint64_t *registers = thread->cpu->globals;
    struct seccomp_data call = {
        .nr = (int)registers[guest->syscall_number],
        .arch = guest->machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE,
        .instruction_pointer = thread->cpu->pc,
    };
    memcpy(call.args, &registers[guest->syscall_args], sizeof call.args);
    return call;
}

static siginfo_t signal_for(const struct seccomp_data *call, int signal, int data)
{
    enum { BY_SECCOMP = 1 }; /* SYS_SECCOMP */
    siginfo_t info = {.si_signo = signal, .si_errno = data, .si_code = BY_SECCOMP};
    info.si_call_addr = guest_pointer(call->instruction_pointer);
    info.si_syscall = call->nr;
    info.si_arch = call->arch;
    return info;
}

static int64_t kill_thread(Thread *thread, const siginfo_t *info)
{
    if (thread->process->thread_count == 1)
        process_die(thread, info);
    return sys_exit(thread, (uint64_t[SYSCALL_MAX_ARGS]){0});
}

/* A filter can name any number, also one that would mean something else from a handler. */
static int64_t fail_with(Thread *thread, int error)
{
    enum { LAST_ERROR = 4095 };
    int64_t result = -MIN(error, LAST_ERROR);
    if (result > HOST_RESTART)
        return result;
    thread->cpu->globals[thread->image->guest->syscall_result] = (uint64_t)result;
    return SYSCALL_NO_RESULT;
}

static int64_t refuse(Thread *thread, const struct seccomp_data *call, uint32_t verdict)
{
    int data = (int)(verdict & SECCOMP_RET_DATA);
    siginfo_t info = signal_for(call, thread->is_strict ? SIGKILL : SIGSYS, data);
    switch (verdict & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ERRNO:
        return fail_with(thread, data);
    case SECCOMP_RET_TRACE:
    case SECCOMP_RET_USER_NOTIF:
        return -ENOSYS; /* nobody can be listening */
    case SECCOMP_RET_TRAP:
        thread_force_signal(thread, &info);
        return SYSCALL_NO_RESULT;
    case SECCOMP_RET_KILL_THREAD:
        return kill_thread(thread, &info);
    default:
        process_die(thread, &info);
    }
}

static uint32_t judge_strictly(int number)
{
    return number == NR_read || number == NR_write || number == NR_exit || number == NR_rt_sigreturn
               ? SECCOMP_RET_ALLOW
               : SECCOMP_RET_KILL_THREAD;
}

bool seccomp_allows(Thread *thread, int64_t *result)
{
    const Filter *filters = thread->filters;
    if (!filters && !thread->is_strict)
        return true;
    if (atomic_exchange(&thread->owes_no_new_privileges, false))
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    struct seccomp_data call = describe_call(thread);
    uint32_t verdict = filters ? filters_judge(filters, &call) : judge_strictly(call.nr);
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return true;
    *result = refuse(thread, &call, verdict);
    return false;
}

/* --- Setting the mode --- */

static bool has_no_new_privileges(void)
{
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1;
}

static bool is_administrator(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    host_call(SYS_capget, (uintptr_t)&header, (uintptr_t)sets);
    return sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

/* A thread may still be running its old chain, which lives on in the new one. */
static void extend_chain(Thread *thread, Filter *chain)
{
    filters_release(atomic_exchange(&thread->filters, filters_share(chain)));
}

/* Returns 0, or the id of a thread whose mode this one's does not extend. */
static pid_t extend_all_chains(Thread *thread, Filter *chain)
{
    ROSTER_EACH (other, thread->process)
        if (other->is_strict || !filters_extend(thread->filters, other->filters))
            return other->tid;
    bool without_privileges = has_no_new_privileges();
    ROSTER_EACH (other, thread->process) {
        other->owes_no_new_privileges |= without_privileges;
        extend_chain(other, chain);
    }
    return 0;
}

/* Under Process.lock. */
static int64_t install(Thread *thread, const struct sock_filter *code, unsigned length,
                       uint32_t flags)
{
    Filter *chain = NULL;
    int64_t result = filters_add(&chain, thread->filters, code, length);
    if (result == 0 && flags & SECCOMP_FILTER_FLAG_TSYNC)
        result = extend_all_chains(thread, chain);
    else if (result == 0)
        extend_chain(thread, chain);
    filters_release(chain);
    return result > 0 && flags & SECCOMP_FILTER_FLAG_TSYNC_ESRCH ? -ESRCH : result;
}

static int64_t add_filter(Thread *thread, uint32_t flags, uint64_t address)
{
    const uint32_t known = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH |
                           SECCOMP_FILTER_FLAG_LOG | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    struct sock_fprog program;
    struct sock_filter code[BPF_MAXINSNS];
    if (flags & ~known)
        return log_unsupported(-EINVAL, "seccomp flags", flags);
    if (!copy_in(&program, address, sizeof program))
        return -EFAULT;
    if (!program.len || program.len > BPF_MAXINSNS)
        return -EINVAL;
    if (!has_no_new_privileges() && !is_administrator())
        return -EACCES;
    if (!copy_in(code, (uintptr_t)program.filter, program.len * sizeof *code))
        return program.filter ? -EFAULT : -EINVAL;
    lock_take(&thread->process->lock);
    int64_t result = install(thread, code, program.len, flags);
    lock_release(&thread->process->lock);
    return result;
}

static int64_t become_strict(Thread *thread)
{
    lock_take(&thread->process->lock);
    thread->is_strict = !thread->filters;
    lock_release(&thread->process->lock);
    return thread->is_strict ? 0 : -EINVAL;
}

static int64_t check_action(uint64_t address)
{
    static const uint32_t actions[] = {
        SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_KILL_THREAD, SECCOMP_RET_TRAP, SECCOMP_RET_ERRNO,
        SECCOMP_RET_TRACE,        SECCOMP_RET_LOG,         SECCOMP_RET_ALLOW};
    uint32_t action = 0;
    if (!copy_in(&action, address, sizeof action))
        return -EFAULT;
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (action == actions[i])
            return 0;
    return -EOPNOTSUPP;
}

int64_t sys_seccomp(Thread *thread, const uint64_t *args)
{
    uint32_t flags = (uint32_t)args[1];
    switch ((uint32_t)args[0]) {
    case SECCOMP_SET_MODE_STRICT:
        return flags || args[2] ? -EINVAL : become_strict(thread);
    case SECCOMP_SET_MODE_FILTER:
        return add_filter(thread, flags, args[2]);
    case SECCOMP_GET_ACTION_AVAIL:
        return flags ? -EINVAL : check_action(args[2]);
    default:
        return log_unsupported(-EINVAL, "seccomp operation", (uint32_t)args[0]);
    }
}

int64_t seccomp_prctl(Thread *thread, const uint64_t *args)
{
    if ((int)args[0] == PR_GET_SECCOMP)
        return thread->filters ? SECCOMP_MODE_FILTER : host_call(SYS_prctl, PR_GET_SECCOMP);
    if (args[1] == SECCOMP_MODE_STRICT)
        return become_strict(thread);
    return args[1] == SECCOMP_MODE_FILTER ? add_filter(thread, 0, args[2]) : -EINVAL;
}
