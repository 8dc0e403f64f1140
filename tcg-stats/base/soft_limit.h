/* The limits that `ulimit` sets on this process. */
#ifndef BASE_SOFT_LIMIT_H
#define BASE_SOFT_LIMIT_H

#include <stdint.h>
#include <sys/resource.h>

/* RLIM_INFINITY if there is none. */
static inline uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

#endif
