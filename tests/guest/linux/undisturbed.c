// Time samples must not cut a call short or show in the guest's signals.
#include "cases/check.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

enum { LARGE = 16 << 20 };

static void *drain(void *fd)
{
    static char buffer[1 << 16];
    while (read(*(int *)fd, buffer, sizeof buffer) > 0)
        continue;
    return NULL;
}

static __attribute__((noinline)) void work(void)
{
    for (volatile int i = 0; i < 300000; i++)
        continue;
}

int main(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    int poller = epoll_create1(0), zero = open("/dev/zero", O_RDONLY), ends[2];
    int disturbed = pipe(ends), signals = signalfd(-1, &all, 0);
    char *buffer = pages(LARGE / PAGE, RW);
    pthread_t reader;
    pthread_create(&reader, NULL, drain, ends);
    for (int i = 0; i < 30; i++) {
        struct timespec moment = {0, 500000};
        struct epoll_event event;
        work();
        sigprocmask(i % 2 ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
        disturbed += nanosleep(&moment, NULL) != 0;
        disturbed += poll(&(struct pollfd){signals, POLLIN, 0}, 1, 1) != 0;
        disturbed += epoll_wait(poller, &event, 1, 1) != 0;
        disturbed += ERR(sigtimedwait(&all, NULL, &moment)) != EAGAIN;
        disturbed += read(zero, buffer, LARGE) != LARGE;
        disturbed += write(ends[1], buffer, LARGE / 16) != LARGE / 16;
        disturbed += sigpending(&pending) || !sigisemptyset(&pending);
    }
    check("calls disturbed", disturbed, 0);
    return done();
}
