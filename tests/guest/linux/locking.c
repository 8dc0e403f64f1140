// flags: -O2 -static
// mlockall, by a user who may lock the usual 8 MiB.
#include "../cases/check.h"
#include <sys/resource.h>
#include <sys/shm.h>

/* Locked pages cannot be invalidated. */
static int is_locked(void *page)
{
    return ERR(msync((void *)((u64)page & -PAGE), PAGE, MS_INVALIDATE)) == EBUSY;
}

static int is_resident(void *page)
{
    unsigned char in = 0;
    mincore(page, PAGE, &in);
    return in & 1;
}

static int deep_stack_is_locked(void)
{
    volatile char frame[1 << 20];
    frame[0] = 1;
    return is_locked((char *)frame);
}

static void lock_current(void)
{
    char *before = pages(4, RW), local;
    check("current", ERR(mlockall(MCL_CURRENT)), 0);
    check("an old mapping is locked", is_locked(before), 1);
    check("and resident", is_resident(before + PAGE), 1);
    check("the stack is locked", is_locked(&local), 1);
    int (*volatile go_deeper)(void) = deep_stack_is_locked;
    check("and so is what it grows by", go_deeper(), 1);
    check("a new mapping is not", is_locked(pages(1, RW)), 0);
    munlockall();
    char *large = pages(4096, RW);
    check("past the limit", ERR(mlockall(MCL_CURRENT | MCL_FUTURE)), ENOMEM);
    check("which locks nothing", is_locked(&failures) + is_locked(pages(1, RW)), 0);
    munmap(large, 4096 * PAGE);
}

static void lock_future(void)
{
    char *before = pages(1, RW);
    check("future", ERR(mlockall(MCL_FUTURE)), 0);
    char *after = pages(4, RW);
    check("an old mapping is not locked", is_locked(before), 0);
    check("a new one is", is_locked(after), 1);
    check("and resident", is_resident(after + PAGE), 1);
    check("so is the heap", is_locked((char *)sbrk(4 * PAGE) + 2 * PAGE), 1);
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    check("and a segment", is_locked(shmat(id, NULL, 0)), 1);
    shmctl(id, IPC_RMID, NULL);
    check("past the limit", ERR(mmap(NULL, 16 << 20, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
          EAGAIN);
    pid_t child = fork();
    if (!child)
        _exit(is_locked(pages(1, RW)));
    check("a child locks nothing", reap(child), 0);

    mlockall(MCL_FUTURE | MCL_ONFAULT);
    after = pages(1, RW);
    check("on fault", is_locked(after) && !is_resident(after), 1);
    munlockall();
    check("unlocked", is_locked(after) + is_locked(pages(1, RW)), 0);
}

int main(void)
{
    struct rlimit limit = {8 << 20, 8 << 20};
    pid_t child = fork();
    if (child)
        return reap(child);
    if (setrlimit(RLIMIT_MEMLOCK, &limit) || (geteuid() == 0 && setuid(65534)))
        return done(); /* there is no such user to be had here */
    lock_current();
    lock_future();
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0});
    check("with no allowance", ERR(mlockall(MCL_FUTURE)), EPERM);
    return done();
}
