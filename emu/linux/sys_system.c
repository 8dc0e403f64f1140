/* The calls about the process and the system that the host cannot take as they are. */
#include "emu/linux/access.h"
#include "emu/linux/repeatable.h"
#include "emu/linux/syscall.h"

#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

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

/* Only the options that mean the same for the emulator's process as for the guest's. */
int64_t sys_prctl(Thread *thread, const uint64_t *args)
{
    static const int shared[] = {
        PR_SET_PDEATHSIG,       PR_GET_PDEATHSIG,       PR_SET_DUMPABLE,     PR_GET_DUMPABLE,
        PR_SET_KEEPCAPS,        PR_GET_KEEPCAPS,        PR_SET_NAME,         PR_GET_NAME,
        PR_CAPBSET_READ,        PR_CAPBSET_DROP,        PR_SET_SECUREBITS,   PR_GET_SECUREBITS,
        PR_SET_TIMERSLACK,      PR_GET_TIMERSLACK,      PR_SET_NO_NEW_PRIVS, PR_GET_NO_NEW_PRIVS,
        PR_SET_CHILD_SUBREAPER, PR_GET_CHILD_SUBREAPER, PR_SET_THP_DISABLE,  PR_GET_THP_DISABLE,
        PR_CAP_AMBIENT,         PR_SET_PTRACER,         PR_SET_VMA,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if ((int)args[0] == shared[i])
            return syscall_forward(thread, SYS_prctl, args);
    if ((int)args[0] == PR_GET_TID_ADDRESS)
        return copy_result(0, args[1], &thread->clear_tid, sizeof thread->clear_tid);
    return syscall_unsupported(-EINVAL, "prctl option", (uint32_t)args[0]);
}

/* The host's struct semid_ds has padding after its times, and the guest's has none. */
int64_t sys_semctl(Thread *thread, const uint64_t *args)
{
    int command = (int)args[2];
    if (command != IPC_STAT && command != SEM_STAT && command != SEM_STAT_ANY)
        return syscall_forward(thread, SYS_semctl, args);
    struct semid_ds host = {0};
    int64_t result = blocking_call(thread, SYS_semctl, args[0], args[1], args[2], (uintptr_t)&host);
    struct {
        struct ipc_perm permissions;
        int64_t operated, changed;
        uint64_t count, unused[2];
    } guest = {host.sem_perm, host.sem_otime, host.sem_ctime, host.sem_nsems, {0}};
    return copy_result(result, args[3], &guest, sizeof guest);
}
