/* A vfork child shares the emulator's locks with its parent's other threads. If those are killed
 * they can take a lock with them, and the child would wait for ever. So the child of a process that
 * has had threads dies with it, through the host's parent-death signal. The guest's own such signal
 * is kept here until it execs. */
#ifndef EMU_LINUX_TASK_LIFELINE_H
#define EMU_LINUX_TASK_LIFELINE_H

#include <sys/types.h>

typedef struct {
    pid_t parent; /* 0 for a process that needs no lifeline, for which these do nothing */
    int guest_signal;
} Lifeline;

/* Also for after an exec that failed. */
void lifeline_tie(const Lifeline *lifeline);
/* For exec, once no more locks will be taken. */
void lifeline_untie(const Lifeline *lifeline);
/* After each system call, since a change of user clears the signal. */
void lifeline_check(Lifeline *lifeline);

#endif
