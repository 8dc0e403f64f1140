// No signal is delivered between a handler's end and its sigreturn, where libgcc cannot unwind. On
// hardware that takes two instructions, and in an emulator it would take most of a handler's time.
#include "check.h"
#include "pick.h"

#include <sys/time.h>

enum { TICKS = 500, SIGRETURN_BYTES = 8 };

static volatile int ticks, in_return;

static void do_nothing(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
}

static void tick(UNUSED int sig, UNUSED siginfo_t *info, void *context)
{
    u64 pc = ((ucontext_t *)context)->uc_mcontext.PICK(__gregs[0], pc);
    in_return += pc - (u64)__builtin_return_address(0) < SIGRETURN_BYTES;
    if (++ticks == TICKS)
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

int main(void)
{
    on_signal(SIGUSR1, do_nothing, 0);
    on_signal(SIGALRM, tick, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (ticks < TICKS)
        raise(SIGUSR1);
    check("in a return", in_return, 0);
    return done();
}
