/* The calls that can make a process another user's. */
#include "emu/linux/exec/sharing.h"
#include "emu/linux/syscall/syscall.h"

#include <unistd.h>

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
