#include "emu/linux/task/lifeline.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool change(Lifeline *lifeline, LifelineState from, LifelineState to)
{
    return atomic_compare_exchange_strong(&lifeline->state, &from, to);
}

void lifeline_tie(Lifeline *lifeline)
{
    if (lifeline->state == LIFELINE_NONE)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t parent = getppid(); /* 0 in a new pid namespace */
    if (parent && parent != lifeline->parent)
        kill(getpid(), SIGKILL);
    change(lifeline, LIFELINE_ENDING, LIFELINE_TIED);
}

void lifeline_untie(const Lifeline *lifeline)
{
    if (lifeline->state != LIFELINE_NONE)
        prctl(PR_SET_PDEATHSIG, lifeline->guest_signal);
}

static void let_go_if_asked(Lifeline *lifeline)
{
    while (lifeline->state == LIFELINE_ASKING)
        sched_yield();
    if (lifeline->state == LIFELINE_ASKED) {
        lifeline_untie(lifeline);
        lifeline->state = LIFELINE_NONE;
    }
}

void lifeline_end(Lifeline *lifeline)
{
    if (!change(lifeline, LIFELINE_TIED, LIFELINE_ENDING))
        let_go_if_asked(lifeline);
}

void lifeline_check(Lifeline *lifeline)
{
    int signal = 0;
    let_go_if_asked(lifeline);
    if (lifeline->state != LIFELINE_NONE && prctl(PR_GET_PDEATHSIG, &signal) == 0 && !signal) {
        lifeline->guest_signal = 0;
        lifeline_tie(lifeline);
    }
}

bool lifeline_ask(Lifeline *lifeline, pid_t pid, void (*interrupt)(pid_t pid, pid_t tid))
{
    if (pid && change(lifeline, LIFELINE_TIED, LIFELINE_ASKING)) {
        interrupt(pid, pid);
        lifeline->state = LIFELINE_ASKED;
    }
    return lifeline->state == LIFELINE_NONE;
}
