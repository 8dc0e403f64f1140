#include "base/descriptors.h"

#include <glib.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HIGHEST = 32, ENOUGH = 16, STACK_SIZE = 1 << 20 };

typedef struct {
    void (*work)(void *data);
    void *data;
    struct pollfd highest[HIGHEST]; /* the last numbers that can be given out */
    unsigned count;
} Job;

static bool has_room(Job *job)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    for (int fd = (int)limit.rlim_cur - 1; fd > STDERR_FILENO && job->count < HIGHEST; fd--)
        job->highest[job->count++].fd = fd;
    unsigned unused = 0;
    poll(job->highest, job->count, 0);
    for (unsigned i = 0; i < job->count; i++)
        unused += job->highest[i].revents == POLLNVAL;
    return unused >= MIN(ENOUGH, job->count);
}

/* Closing a copy releases none of the locks on its file. */
static int run_apart(void *data)
{
    const Job *job = data;
    for (unsigned i = 0; i < job->count; i++)
        close(job->highest[i].fd);
    job->work(job->data);
    return 0;
}

static bool run_on_thread(Job *job)
{
    const int flags =
        CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_VFORK;
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return false;
    /* A mapped file can raise SIGBUS. libc's calls would leave out two more signals. */
    uint64_t all = ~(UINT64_C(1) << (SIGBUS - 1)), before = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
    bool ran = clone(run_apart, stack + STACK_SIZE, flags, job) > 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
    munmap(stack, STACK_SIZE);
    return ran;
}

void with_spare_descriptors(void (*work)(void *data), void *data)
{
    Job job = {.work = work, .data = data};
    if (has_room(&job) || !run_on_thread(&job))
        work(data);
}

bool has_spare_descriptors(void)
{
    return has_room(&(Job){0});
}

bool with_copy_of_descriptors(void (*work)(void *data), void *data)
{
    return run_on_thread(&(Job){.work = work, .data = data});
}
