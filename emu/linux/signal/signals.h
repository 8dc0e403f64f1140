/* The guest's signals. The host's kernel does most of the work: its mask for a thread is the
 * guest's, and it queues what is blocked. The host's handler only takes a signal, blocks the rest
 * and stops the thread, which builds the guest's frame once it is outside generated code.
 *
 * The exceptions are the *reserved* signals, those of faults and of time samples. The host never
 * blocks or ignores them, so one that is sent to the guest waits in ThreadSignals instead. */
#ifndef EMU_LINUX_SIGNAL_SIGNALS_H
#define EMU_LINUX_SIGNAL_SIGNALS_H

#include "emu/linux/task/process.h"

/* The guest thread that this host thread runs, or NULL. It is a global because a signal handler and
 * the JIT's hooks are given no argument that could hold it. All other code is handed its thread. */
extern __thread Thread *thread_self;

/* --- On the host's side (host_signals.c) --- */

/* Installs the host's handlers. What is ignored or pending now stays so for the guest. Every
 * signal must be blocked, and it ends with signals_block. */
void signals_init(Process *process);
/* Makes the host follow the guest's action for the signal. */
void signals_install(const Process *process, int signal);
/* After pthread_create, which takes a signal for libc the first time. */
void signals_reclaim_from_libc(Process *process);
void signals_clear_handlers(Process *process, uint64_t set);
/* For exec: blocks every signal, and makes the host ignore and hold pending what the guest does. */
void signals_hand_over(Thread *thread);
/* After an exec that failed. It ends with signals_block. */
void signals_take_back(const Thread *thread);

/* Makes the signal pending for the calling thread. It is safe in a signal handler. */
void signals_post(Thread *thread, const siginfo_t *info);
/* Moves the lowest pending signal of `set` to *info; false if there is none. */
bool signals_take(Thread *thread, uint64_t set, siginfo_t *info);

/* Makes another thread give up its system call, as a signal that it ignores would. It is for a
 * debugger or a lender, and takes a SIGILL that the guest never sees. */
void signals_nudge(pid_t pid, pid_t tid);
/* Those that the host's sigtimedwait and signalfd must leave to the handler. */
uint64_t signals_kept_from_waits(const Process *process);

/* The host's mask for a thread whose guest has this one. */
uint64_t signals_host_mask(const Thread *thread, uint64_t mask);
/* Blocks all but faults. */
void signals_block(void);
/* Returns to the guest's mask. */
void signals_unblock(Thread *thread);
/* signals_block, unless a signal must be delivered first. */
bool signals_quiesce(Thread *thread);

/* --- On the guest's side (signals.c) --- */

/* Whether signals_deliver would do anything that the guest can see. */
bool signals_are_due(const Thread *thread);
/* Whether the first handler that it would run lacks SA_RESTART. */
bool signals_forbid_restart(const Thread *thread);

/* Whether `pc` has the code that handlers return to. A program may have its own copy. */
bool signals_is_sigreturn(const Guest *guest, uint64_t pc);

/* These two return false if the process must die, by the signal that is then in *fatal. */
bool signals_deliver(Thread *thread, siginfo_t *fatal);
/* Delivers a fault, which is fatal if it is blocked or ignored. */
bool signals_force(Thread *thread, const siginfo_t *info, siginfo_t *fatal);
/* The fault of a handler's frame that cannot be written or read. */
extern const siginfo_t signals_bad_frame;

/* The rest return 0 or -errno, or HOST_RESTART if a signal must be delivered first. */
int64_t signals_set_mask(Thread *thread, uint64_t mask);
/* Returns from a handler, whose frame is at the stack pointer. */
int64_t signals_leave_handler(Thread *thread);
/* As sigaltstack takes and gives it. */
int64_t signals_set_stack(Thread *thread, stack_t stack);
stack_t signals_get_stack(const Thread *thread);

#endif
