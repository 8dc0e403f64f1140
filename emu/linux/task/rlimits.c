#include "emu/linux/task/rlimits.h"

#include <errno.h>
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

bool limits_keep(uint32_t resource)
{
    return resource < RLIM_NLIMITS && keepers[resource] != IN_HOST;
}

SpaceQuota limits_quota(const Limits *limits)
{
    return (SpaceQuota){limits->of[RLIMIT_AS].rlim_cur, limits->of[RLIMIT_DATA].rlim_cur};
}

int64_t limits_set(Limits *limits, int resource, struct rlimit limit)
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
