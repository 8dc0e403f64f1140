/* A guest thread between its system calls: it runs guest code and takes signals. */
#ifndef EMU_LINUX_THREAD_H
#define EMU_LINUX_THREAD_H

#include "emu/linux/task/process.h"

enum { THREAD_SIGNAL_STACK = 256 << 10 };

/* Makes `thread`, which is zero but for its process and image, the calling host thread's. Signals
 * must be blocked. The host's handlers will run on `signal_stack`, of THREAD_SIGNAL_STACK bytes.
 * `vfork_parent` is as for jit_thread_new. */
bool thread_attach(Thread *thread, void *signal_stack, JitThread *vfork_parent);
/* Frees what thread_attach made. */
void thread_release(Thread *thread);

/* Once its registers are set, before the first thread_run_to_call. */
void thread_begin(Thread *thread);
/* Runs guest code and delivers signals, until the registers ask for a system call. */
void thread_run_to_call(Thread *thread);
/* The call has had no effect, since a signal came: it is to be made after the handler. */
void thread_restart_call(Thread *thread);

/* Delivers a fault, or ends the process by it. */
void thread_force_signal(Thread *thread, const siginfo_t *info);

#endif
