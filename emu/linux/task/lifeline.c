#include "emu/linux/task/lifeline.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

void lifeline_tie(const Lifeline *lifeline)
{
    if (!lifeline->parent)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t parent = getppid(); /* 0 in a new pid namespace */
    if (parent && parent != lifeline->parent)
        kill(getpid(), SIGKILL);
}

void lifeline_untie(const Lifeline *lifeline)
{
    if (lifeline->parent)
        prctl(PR_SET_PDEATHSIG, lifeline->guest_signal);
}

void lifeline_check(Lifeline *lifeline)
{
    int signal = 0;
    if (lifeline->parent && prctl(PR_GET_PDEATHSIG, &signal) == 0 && !signal) {
        lifeline->guest_signal = 0;
        lifeline_tie(lifeline);
    }
}
