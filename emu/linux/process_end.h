/* The end of a process, or of its image at an exec: stopping its threads, closing its part of the
 * recording and saving the run. */
#ifndef EMU_LINUX_PROCESS_END_H
#define EMU_LINUX_PROCESS_END_H

#include "emu/linux/task/process.h"

/* Stops the other threads and closes the process's part of the recording. Only an exec that fails
 * calls process_resume. */
void process_stop(Thread *thread, RecEnd how, int code);
void process_resume(Thread *thread);
/* After process_stop: saves the run, if that falls to this process. True if that finished the run,
 * so that nothing more can be recorded. */
bool process_save(Thread *thread);
/* After a process_save that did not finish the run: keeps it alive again. */
void process_rejoin(const Thread *thread);

_Noreturn void process_exit(Thread *thread, int status);
/* Says what happened and where, saves, and dies by the signal. */
_Noreturn void process_die(Thread *thread, const siginfo_t *info);

/* For a process that holds the recording no longer: saves the run if that falls to it. */
void process_leave_run(const Settings *settings);

#endif
