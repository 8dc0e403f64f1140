// A handler without SA_RESTART ends a wait, also that of the signal which time samples use.
#include "check.h"

#include <time.h>

static void do_nothing(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
}

static int interrupt_read(int sig)
{
    int ends[2];
    char byte;
    timer_t timer;
    on_signal(sig, do_nothing, 0);
    if (pipe(ends) || timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = sig}, &timer))
        abort();
    timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 2000000}}, NULL);
    int error = ERR(read(ends[0], &byte, 1));
    timer_delete(timer);
    return error;
}

int main(void)
{
    check("SIGALRM", interrupt_read(SIGALRM), EINTR);
    check("SIGSTKFLT", interrupt_read(SIGSTKFLT), EINTR);
    return done();
}
