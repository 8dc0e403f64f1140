/* The list of a process's threads, which runs through the Threads themselves. A thread is in it
 * from before its first instruction until it calls exit. */
#ifndef EMU_LINUX_TASK_ROSTER_H
#define EMU_LINUX_TASK_ROSTER_H

#include "emu/linux/task/process.h"

/* Each is for the calling thread, whose registers are set. Both take Process.lock. */
void roster_join(Thread *thread);
void roster_leave(Thread *thread);
/* For any host thread of the process that is about to end. roster_leave does this too. */
void roster_note_departure(Process *process);
/* Whether those threads are gone. Till then they free their memory, and the host counts them. Hold
 * Process.lock. */
bool roster_have_departed(Process *process);

/* The newest first. Hold Process.lock. */
#define ROSTER_EACH(thread, process) \
    for (Thread * (thread) = (process)->threads; (thread); (thread) = (thread)->older)

#endif
