/* The calls of System V and POSIX IPC that the host cannot take as they are. */
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <sys/sem.h>

/* The host's struct semid_ds has padding after its times, and the guest's has none. */
typedef struct {
    struct ipc_perm permissions;
    int64_t operated, changed;
    uint64_t count, unused[2];
} GuestSemaphores;

int64_t sys_semctl(Thread *thread, const uint64_t *args)
{
    int command = (int)args[2];
    if (command != IPC_SET && command != IPC_STAT && command != SEM_STAT && command != SEM_STAT_ANY)
        return syscall_forward(thread, SYS_semctl, args);
    GuestSemaphores guest = {0};
    if (command == IPC_SET && !copy_in(&guest, args[3], sizeof guest))
        return -EFAULT;
    struct semid_ds host = {.sem_perm = guest.permissions};
    int64_t result = blocking_call(thread, SYS_semctl, args[0], args[1], args[2], (uintptr_t)&host);
    guest = (GuestSemaphores){host.sem_perm, host.sem_otime, host.sem_ctime, host.sem_nsems, {0}};
    return command == IPC_SET ? result : copy_result(result, args[3], &guest, sizeof guest);
}

int64_t sys_semtimedop(Thread *thread, const uint64_t *args)
{
    int64_t deadline = repeatable_timeout(args[3]);
    int64_t result = syscall_forward(thread, SYS_semtimedop, args);
    if (result == -EAGAIN)
        repeatable_reach(deadline);
    return result;
}

int64_t sys_mq_timedsend(Thread *thread, const uint64_t *args)
{
    return syscall_wait_until(thread, SYS_mq_timedsend, args, 4, CLOCK_REALTIME);
}

int64_t sys_mq_timedreceive(Thread *thread, const uint64_t *args)
{
    return syscall_wait_until(thread, SYS_mq_timedreceive, args, 4, CLOCK_REALTIME);
}
