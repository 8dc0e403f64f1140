/* Stops and resumes a process's threads, all together, for the stub's thread, which alone calls
 * these. A thread in a system call counts as stopped, and its call is left alone unless the stub
 * wants its registers. There is one debugged process, so control.c keeps the state. */
#ifndef EMU_DEBUGGER_GDB_CONTROL_H
#define EMU_DEBUGGER_GDB_CONTROL_H

#include "emu/linux/task/process.h"
#include "jit/debug.h"

typedef enum {
    STOP_SIGNAL,  /* `code` is the signal: SIGTRAP for a breakpoint or a step */
    STOP_WATCHED, /* at an access to `watch` */
    STOP_IDLE,    /* every thread that was resumed has exited */
    STOP_EXITED,  /* the process ends with the status `code`, once control_detach is called */
    STOP_KILLED,  /* or by that signal */
} StopKind;

typedef struct {
    StopKind kind;
    pid_t tid;
    int code;
    JitWatch watch;
} Stop;

/* What is to stop the guest. */
typedef struct {
    GArray *breakpoints[2]; /* of uint64_t. gdb has two kinds, which differ only in name here */
    GArray *watches;        /* of JitWatch, JIT_MAX_WATCHES at most */
    uint64_t passed;        /* signals that are not to, a bit for each */
} StopPoints;

/* Called by the process's only thread, before it joins the roster. It will stop at once. */
void control_attach(Thread *thread);

/* False if the guest has not stopped in that time. */
bool control_wait(Stop *stop, int milliseconds);
/* Makes a guest that runs stop, as by SIGINT in that thread or else another. */
void control_interrupt(pid_t tid);

/* The rest need the guest stopped, except control_detach. */

/* The ids of its threads, the oldest first, as an array of pid_t that the caller frees. */
GArray *control_threads(void);
/* The thread's registers, to read and write until the guest resumes; or NULL if there is no such
 * thread, or it cannot leave its system call. */
IrCpu *control_registers(pid_t tid);
/* The last signal that it stopped with; false if there is no such thread. */
bool control_siginfo(pid_t tid, siginfo_t *info);

/* Has the thread go on at the next control_resume, with a signal unless that is 0. The first plan
 * for a thread holds, and a thread with none stays stopped. False if there is no such thread. */
bool control_plan(pid_t tid, bool steps, int signal);
/* Lets threads that start from now on run too, after the next control_resume. Otherwise they wait,
 * as gdb expects no event from them while it steps one thread past a breakpoint. */
void control_plan_new_threads(void);
void control_resume(const StopPoints *points);

/* Lets the guest run on for good. A signal that it has stopped with is delivered if it is in
 * `deliverable`. */
void control_detach(uint64_t deliverable);
/* Ends it by SIGKILL, with its run saved. */
void control_kill(void);

#endif
