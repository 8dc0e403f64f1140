/* Times as nanoseconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND INT64_C(1000000000)

/* The host's clock, which -repeatable does not change. */
static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec clock_from_ns(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
}

#endif
