/* The calls about the process and the system that the host cannot take as they are. */
#include "emu/common/log.h"
#include "emu/linux/exec/sharing.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/seccomp.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifndef PR_GET_AUXV
#define PR_GET_AUXV 0x41555856
#endif

int64_t sys_uname(Thread *thread, const uint64_t *args)
{
    const ProcessImage *image = thread->image;
    struct utsname names;
    uname(&names);
    strncpy(names.machine, image->guest->ir->name, sizeof names.machine - 1);
    if (*image->settings.release)
        memcpy(names.release, image->settings.release, sizeof names.release);
    return copy_result(0, args[0], &names, sizeof names);
}

int64_t sys_sysinfo(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    struct sysinfo info = {0};
    sysinfo(&info);
    if (repeatable_is_on())
        info = (struct sysinfo){
            .uptime = (long)(repeatable_now() / NS_PER_SECOND),
            .totalram = info.totalram,
            .freeram = info.totalram / 2,
            .procs = 1,
            .mem_unit = info.mem_unit,
        };
    return copy_result(0, args[0], &info, sizeof info);
}

int64_t sys_getrandom(Thread *thread, const uint64_t *args)
{
    int64_t result = syscall_forward(thread, SYS_getrandom, args);
    if (repeatable_is_on() && result > 0)
        repeatable_overwrite(args[0], (uint64_t)result);
    return result;
}

static int64_t use_death_signal(Lifeline *lifeline, const uint64_t *args)
{
    if ((int)args[0] == PR_GET_PDEATHSIG)
        return copy_result(0, args[1], &lifeline->guest_signal, sizeof lifeline->guest_signal);
    if (args[1] > SIGNAL_COUNT)
        return -EINVAL;
    lifeline->guest_signal = (int)args[1];
    return 0;
}

static int64_t give_auxv(const ProcessImage *image, const uint64_t *args)
{
    if (args[3] || args[4])
        return -EINVAL;
    return copy_result((int64_t)image->auxv_size, args[1], guest_pointer(image->auxv),
                       MIN(args[2], image->auxv_size));
}

/* Only the options that mean the same for the emulator's process as for the guest's. */
int64_t sys_prctl(Thread *thread, const uint64_t *args)
{
    static const int shared[] = {
        PR_SET_PDEATHSIG,
        PR_GET_PDEATHSIG,
        PR_SET_DUMPABLE,
        PR_GET_DUMPABLE,
        PR_SET_KEEPCAPS,
        PR_GET_KEEPCAPS,
        PR_SET_NAME,
        PR_GET_NAME,
        PR_CAPBSET_READ,
        PR_CAPBSET_DROP,
        PR_SET_SECUREBITS,
        PR_GET_SECUREBITS,
        PR_SET_TIMERSLACK,
        PR_GET_TIMERSLACK,
        PR_SET_NO_NEW_PRIVS,
        PR_GET_NO_NEW_PRIVS,
        PR_SET_CHILD_SUBREAPER,
        PR_GET_CHILD_SUBREAPER,
        PR_SET_THP_DISABLE,
        PR_GET_THP_DISABLE,
        PR_CAP_AMBIENT,
        PR_SET_PTRACER,
        PR_SET_VMA,
        PR_GET_TIMING,
        PR_SET_TIMING,
        PR_MCE_KILL,
        PR_MCE_KILL_GET,
        PR_SET_IO_FLUSHER,
        PR_GET_IO_FLUSHER,
        PR_SCHED_CORE,
    };
    Lifeline *lifeline = &thread->process->lifeline;
    if (lifeline->state != LIFELINE_NONE &&
        ((int)args[0] == PR_SET_PDEATHSIG || (int)args[0] == PR_GET_PDEATHSIG))
        return use_death_signal(lifeline, args);
    if ((int)args[0] == PR_GET_SECCOMP || (int)args[0] == PR_SET_SECCOMP)
        return seccomp_prctl(thread, args);
    if ((int)args[0] == PR_TASK_PERF_EVENTS_DISABLE || (int)args[0] == PR_TASK_PERF_EVENTS_ENABLE)
        return 0; /* A guest can open no event, and one that the thread has is the trace's. */
    if ((int)args[0] == PR_GET_AUXV)
        return give_auxv(thread->image, args);
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if ((int)args[0] == shared[i])
            return syscall_forward(thread, SYS_prctl, args);
    if ((int)args[0] == PR_GET_TID_ADDRESS)
        return copy_result(0, args[1], &thread->clear_tid, sizeof thread->clear_tid);
    int64_t result = thread->image->guest->prctl(thread, args);
    return result != -ENOSYS ? result : log_unsupported(-EINVAL, "prctl option", (uint32_t)args[0]);
}

/* --- The user ---
 *
 * The calls that can make a process another user's. */

static int64_t change_user(const Thread *thread, long number, const uint64_t *args)
{
    uid_t before[3], after[3];
    getresuid(&before[0], &before[1], &before[2]);
    int64_t result = host_call_args(number, args);
    getresuid(&after[0], &after[1], &after[2]);
    if (memcmp(before, after, sizeof before) != 0)
        sharing_end(thread);
    return result;
}

int64_t sys_setuid(Thread *thread, const uint64_t *args)
{
    return change_user(thread, SYS_setuid, args);
}

int64_t sys_setreuid(Thread *thread, const uint64_t *args)
{
    return change_user(thread, SYS_setreuid, args);
}

int64_t sys_setresuid(Thread *thread, const uint64_t *args)
{
    return change_user(thread, SYS_setresuid, args);
}

/* --- Resource limits --- */

int64_t sys_prlimit64(Thread *thread, const uint64_t *args)
{
    Process *process = thread->process;
    pid_t pid = (pid_t)args[0];
    uint32_t resource = (uint32_t)args[1];
    if ((pid && pid != getpid()) || !limits_keep(resource))
        return host_call_args(SYS_prlimit64, args);
    struct rlimit limit;
    if (args[2] && !copy_in(&limit, args[2], sizeof limit))
        return -EFAULT;
    lock_take(&process->lock);
    struct rlimit old = process->limits.of[resource];
    int64_t result = args[2] ? limits_set(&process->limits, (int)resource, limit) : 0;
    lock_release(&process->lock);
    if (args[2] && result == 0 && resource == RLIMIT_STACK && !process->borrows_memory)
        space_grow_stack(limit.rlim_cur, 0);
    return args[3] ? copy_result(result, args[3], &old, sizeof old) : result;
}

int64_t sys_getrlimit(Thread *thread, const uint64_t *args)
{
    return args[1] ? sys_prlimit64(thread, (uint64_t[6]){0, args[0], 0, args[1]}) : -EFAULT;
}

int64_t sys_setrlimit(Thread *thread, const uint64_t *args)
{
    return args[1] ? sys_prlimit64(thread, (uint64_t[6]){0, args[0], args[1]}) : -EFAULT;
}
