#include "emu/linux/task/rlimits.h"

#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"

#include <unistd.h>

typedef enum { IN_HOST, SOFT_IN_HOST, KEPT_HERE } Keeper;

static const Keeper keepers[RLIM_NLIMITS] = {
    [RLIMIT_FSIZE] = SOFT_IN_HOST, [RLIMIT_NOFILE] = SOFT_IN_HOST, [RLIMIT_AS] = KEPT_HERE,
    [RLIMIT_DATA] = KEPT_HERE,     [RLIMIT_STACK] = KEPT_HERE,
};

void limits_read(Limits *limits)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (keepers[resource] != IN_HOST)
            getrlimit(resource, &limits->of[resource]);
}

static void set_soft(int resource, rlim_t soft)
{
    struct rlimit host;
    if (keepers[resource] == SOFT_IN_HOST && getrlimit(resource, &host) == 0) {
        host.rlim_cur = MIN(soft, host.rlim_max);
        setrlimit(resource, &host);
    }
}

void limits_lift(void)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        set_soft(resource, RLIM_INFINITY);
}

void limits_restore(const Limits *limits)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        set_soft(resource, limits->of[resource].rlim_cur);
}

void limits_impose(const Limits *limits)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (keepers[resource] != IN_HOST)
            setrlimit(resource, &limits->of[resource]);
}

static int64_t set_limit(Limits *limits, int resource, struct rlimit limit)
{
    struct rlimit host;
    if (limit.rlim_cur > limit.rlim_max)
        return -EINVAL;
    if (limit.rlim_max > limits->of[resource].rlim_max && geteuid() != 0)
        return -EPERM;
    if (getrlimit(resource, &host) == 0 && limit.rlim_max > host.rlim_max) {
        host.rlim_max = limit.rlim_max;
        if (setrlimit(resource, &host) != 0)
            return -errno;
    }
    limits->of[resource] = limit;
    set_soft(resource, limit.rlim_cur);
    return 0;
}

int64_t sys_prlimit64(Thread *thread, const uint64_t *args)
{
    Process *process = thread->process;
    pid_t pid = (pid_t)args[0];
    uint32_t resource = (uint32_t)args[1];
    if ((pid && pid != getpid()) || resource >= RLIM_NLIMITS || keepers[resource] == IN_HOST)
        return host_call_args(SYS_prlimit64, args);
    struct rlimit limit;
    if (args[2] && !copy_in(&limit, args[2], sizeof limit))
        return -EFAULT;
    pthread_mutex_lock(&process->lock);
    struct rlimit old = process->limits.of[resource];
    int64_t result = args[2] ? set_limit(&process->limits, (int)resource, limit) : 0;
    pthread_mutex_unlock(&process->lock);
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
