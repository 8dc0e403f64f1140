/* A borrower shares the emulator's locks with its lender's threads. If those are killed they can
 * take a lock with them, and the borrower would wait for ever. So the borrower of a process that
 * has had threads dies with it, through the host's parent-death signal; the guest's own such signal
 * is kept here meanwhile. A lender that ends in order first asks its borrowers to let go. */
#ifndef EMU_LINUX_TASK_LIFELINE_H
#define EMU_LINUX_TASK_LIFELINE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    LIFELINE_NONE, /* for which these do nothing */
    LIFELINE_TIED,
    LIFELINE_ASKING, /* the lender is about to interrupt the borrower */
    LIFELINE_ASKED,
    LIFELINE_ENDING, /* the borrower must not be interrupted, since a signal would outlast an exec
                      */
} LifelineState;

typedef struct {
    _Atomic LifelineState state;
    pid_t parent;
    int guest_signal;
} Lifeline;

/* --- For the borrower --- */

/* At its start, and after an exec that failed. */
void lifeline_tie(Lifeline *lifeline);
/* When it begins to exec or exit. */
void lifeline_end(Lifeline *lifeline);
/* For exec, once no more locks will be taken. */
void lifeline_untie(const Lifeline *lifeline);
/* After each system call or signal. It lets go if it was asked to, and ties again what a change of
 * user has untied. */
void lifeline_check(Lifeline *lifeline);

/* --- For the lender --- */

/* Asks the process `pid`, by way of `interrupt`, unless that is done. True if it has let go. */
bool lifeline_ask(Lifeline *lifeline, pid_t pid, void (*interrupt)(pid_t pid, pid_t tid));

#endif
