/* The calls about the process and the system that the host cannot take as they are. */
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#ifndef PR_GET_AUXV
#define PR_GET_AUXV 0x41555856
#endif

int64_t sys_uname(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    struct utsname names;
    uname(&names);
    strncpy(names.machine, emu.guest->ir->name, sizeof names.machine - 1);
    if (*settings.release)
        memcpy(names.release, settings.release, sizeof names.release);
    return copy_result(0, args[0], &names, sizeof names);
}

int64_t sys_sysinfo(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    struct sysinfo info = {0};
    sysinfo(&info);
    if (settings.repeatable)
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
    if (settings.repeatable && result > 0)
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

static int64_t give_auxv(const uint64_t *args)
{
    if (args[3] || args[4])
        return -EINVAL;
    return copy_result((int64_t)emu.auxv_size, args[1], guest_pointer(emu.auxv),
                       MIN(args[2], emu.auxv_size));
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
        PR_TASK_PERF_EVENTS_DISABLE,
        PR_TASK_PERF_EVENTS_ENABLE,
    };
    Lifeline *lifeline = &thread->process->lifeline;
    if (lifeline->parent && ((int)args[0] == PR_SET_PDEATHSIG || (int)args[0] == PR_GET_PDEATHSIG))
        return use_death_signal(lifeline, args);
    if ((int)args[0] == PR_GET_AUXV)
        return give_auxv(args);
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if ((int)args[0] == shared[i])
            return syscall_forward(thread, SYS_prctl, args);
    if ((int)args[0] == PR_GET_TID_ADDRESS)
        return copy_result(0, args[1], &thread->clear_tid, sizeof thread->clear_tid);
    return syscall_unsupported(-EINVAL, "prctl option", (uint32_t)args[0]);
}
