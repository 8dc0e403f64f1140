/* The guest's signals. The host's kernel does most of the work: its mask for a thread is the
 * guest's, and it queues what is blocked. The host's handler only takes a signal, blocks the rest
 * and stops the thread, which builds the guest's frame once it is outside generated code.
 *
 * The exceptions are the *reserved* signals, those of faults and of time samples. The host never
 * blocks or ignores them, so one that is sent to the guest waits in ThreadSignals instead. */
#ifndef EMU_LINUX_SIGNAL_SIGNALS_H
#define EMU_LINUX_SIGNAL_SIGNALS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Thread Thread;
typedef struct Process Process;

enum { SIGNAL_COUNT = 64 };

/* The guest kernel's struct sigaction. */
typedef struct {
    uint64_t handler, flags, mask;
} SignalAction;

typedef struct {
    atomic_int attention;     /* signals_deliver must run before any more guest code */
    _Atomic uint64_t pending; /* taken from the host, and not yet delivered */
    siginfo_t info[SIGNAL_COUNT + 1];
    volatile bool broke_wait;      /* one of them interrupted a call that is to be restarted */
    volatile bool restart_is_open; /* the host chose to restart it by the sampler's flags */
    uint64_t mask;
    bool was_waiting; /* a call with a mask of its own, `wait_mask`, was interrupted */
    uint64_t wait_mask;
    stack_t stack; /* the alternate one; its size is 0 if there is none */
} ThreadSignals;

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

#define SIGNALS_UNSTOPPABLE (signal_bit(SIGKILL) | signal_bit(SIGSTOP))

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

/* The host's mask for a thread whose guest has this one. */
uint64_t signals_host_mask(const Thread *thread, uint64_t mask);
/* Blocks all but faults. */
void signals_block(void);
/* Returns to the guest's mask. */
void signals_unblock(Thread *thread);
/* signals_block, unless a signal must be delivered first. */
bool signals_quiesce(Thread *thread);

/* --- Kinds of signal (signal_kinds.c) --- */

/* These three are about the default action. */
bool signals_dump_core(int signal);
bool signals_stop(int signal);
bool signals_are_fatal(int signal);
/* Such as "SIGSEGV (nothing is mapped at 0x8)". The caller frees it. */
char *signals_describe(const siginfo_t *info);

/* --- On the guest's side (signals.c and sys_signal.c) --- */

/* Moves the lowest pending signal of `set` to *info; false if there is none. */
bool signals_take(Thread *thread, uint64_t set, siginfo_t *info);
/* Whether signals_deliver would do anything that the guest can see. */
bool signals_are_due(const Thread *thread);
/* Whether the first handler that it would run lacks SA_RESTART. */
bool signals_forbid_restart(const Thread *thread);
void signals_deliver(Thread *thread);
/* Delivers a fault, which is fatal if it is blocked or ignored. */
void signals_force(Thread *thread, const siginfo_t *info);

/* Returns 0, or HOST_RESTART if a signal must be delivered first. */
int64_t signals_set_mask(Thread *thread, uint64_t mask);
/* Makes a host call that waits with the guest mask at `mask`, or with none if that is 0. The host's
 * mask is written to *host_mask, to which the caller has pointed `args`. */
int64_t signals_wait(Thread *thread, long number, const uint64_t *args, uint64_t mask,
                     uint64_t mask_size, uint64_t *host_mask);

#endif
