// flags: -O2 -static
// Every descriptor that looks free can be had, in order, although the log holds one.
#include "check.h"
#include <sys/resource.h>

static void set_limit(rlim_t limit)
{
    struct rlimit now;
    getrlimit(RLIMIT_NOFILE, &now);
    now.rlim_cur = limit < now.rlim_max ? limit : now.rlim_max;
    setrlimit(RLIMIT_NOFILE, &now);
}

static int by_dup(void)
{
    return dup(1);
}

static int by_pipe(void)
{
    int ends[2];
    return pipe(ends) ? dup(1) : close(ends[1]) + ends[0];
}

static int from_1000(void)
{
    return fcntl(1, F_DUPFD, 1000);
}

/* The numbers from `first` to the limit that `get` does not give in turn. */
static int missed(int first, rlim_t limit, int (*get)(void))
{
    int wrong = 0;
    set_limit(limit);
    for (int fd = first; fd < getdtablesize(); fd++)
        wrong += fcntl(fd, F_GETFD) < 0 && get() != fd;
    close_range(3, ~0U, 0);
    return wrong;
}

int main(void)
{
    check("up to 1024", missed(0, 1024, by_dup), 0);
    check("from a given number", missed(1000, 1500, from_1000), 0);
    check("by pipes", missed(0, 3000, by_pipe), 0);
    check("up to the hard limit", missed(0, 1 << 16, by_dup), 0);
    return done();
}
