/* The calls on memory; space.c does the work. */
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/module.h"
#include "emu/linux/syscall/syscall.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/mman.h>

int64_t sys_brk(Thread *thread, const uint64_t *args)
{
    return (int64_t)space_brk(args[0], limits_quota(&thread->process->limits));
}

int64_t sys_mmap(Thread *thread, const uint64_t *args)
{
    if (!args[1] && !(args[3] & MAP_ANONYMOUS) && fcntl((int)args[4], F_GETFD) < 0)
        return -EBADF; /* which comes before the size's EINVAL */
    return module_mmap(thread, (MapRequest){args[0], args[1], (int)args[2], (int)args[3],
                                            (int)args[4], .offset = args[5]});
}

int64_t sys_munmap(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    return space_munmap(args[0], args[1]);
}

int64_t sys_mremap(Thread *thread, const uint64_t *args)
{
    return space_mremap(args[0], args[1], args[2], (int)args[3], args[4],
                        limits_quota(&thread->process->limits));
}

int64_t sys_mprotect(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    return space_mprotect(args[0], args[1], (int)args[2]);
}

int64_t sys_madvise(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    return space_madvise(args[0], args[1], (int)args[2]);
}

int64_t sys_shmat(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    return space_shmat((int)args[0], args[1], (int)args[2]);
}

int64_t sys_shmdt(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    return space_shmdt(args[0]);
}

int64_t sys_membarrier(Thread *thread, const uint64_t *args)
{
    int64_t result = host_call_args(SYS_membarrier, args);
    if (result == 0 && (int)args[0] == MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)
        jit_sync_code(thread->image->jit);
    return result;
}

int64_t sys_mlockall(Thread *thread, const uint64_t *args)
{
    int flags = (int)args[0];
    if (!(flags & (MCL_CURRENT | MCL_FUTURE)) || flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
        return -EINVAL;
    return space_mlockall(flags, thread_stack_pointer(thread));
}

int64_t sys_munlockall(Thread *thread, const uint64_t *args G_GNUC_UNUSED)
{
    return space_mlockall(0, thread_stack_pointer(thread));
}
