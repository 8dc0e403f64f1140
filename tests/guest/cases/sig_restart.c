// flags: -O2 -static
// SA_RESTART resumes read and waitpid with their arguments intact; sleeps and polls fail with EINTR
// regardless.
#include "check.h"
#include <poll.h>
#include <time.h>

static int fd[2];
static volatile int countdown;

static void tick(UNUSED int sig, UNUSED siginfo_t *si, UNUSED void *uc)
{
    if (countdown && --countdown == 0 && write(fd[1], "k", 1) != 1)
        _exit(2);
}

int main(void)
{
    char c = 0;
    struct timespec ten = {10, 0}, left = {0, 0};
    check("pipe", pipe(fd), 0);
    on_signal(SIGALRM, tick, 0);
    tick_every(5000);
    check("plain read", ERR(read(fd[0], &c, 1)), EINTR);
    on_signal(SIGALRM, tick, SA_RESTART);
    countdown = 5;
    check("restarted read", read(fd[0], &c, 1), 1);
    check("byte", c, 'k');
    check("nanosleep", ERR(nanosleep(&ten, &left)), EINTR);
    check("time left reported", left.tv_sec > 0, 1);
    check("poll", ERR(poll(NULL, 0, 10000)), EINTR);
    pid_t pid = fork();
    if (!pid)
        _exit(read(fd[0], &c, 1) + 40);
    countdown = 5;
    check("restarted waitpid", reap(pid), 41);
    tick_every(0);
    return done();
}
