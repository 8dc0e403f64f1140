/* The state of the guest's processes and threads. A guest thread is a host thread and a guest
 * process a host process, with the same ids. A Thread lies on its host thread's stack. A borrower's
 * Process and Thread are its lender's to free: see sharers.h. */
#ifndef EMU_LINUX_TASK_PROCESS_H
#define EMU_LINUX_TASK_PROCESS_H

#include "base/lock.h"
#include "emu/common/hidden.h"
#include "emu/linux/host/signal_kinds.h"
#include "emu/linux/task/debugger.h"
#include "emu/linux/task/filters.h"
#include "emu/linux/task/image.h"
#include "emu/linux/task/lifeline.h"
#include "emu/linux/task/rlimits.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SIGNAL_HAS_RESTORER = 0x04000000 }; /* SA_RESTORER */

/* The guest kernel's struct sigaction, which lacks `restorer` unless Guest.has_restorer. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} SignalAction;

#define SIGNAL_ACTIONS_SIZE ((SIGNAL_COUNT + 1) * sizeof(SignalAction))

typedef struct Process {
    Lock lock;              /* for `actions`, `limits`, `threads` and `proc_texts` */
    pthread_mutex_t ending; /* recursive; held by the thread that ends or replaces the process */
    SignalAction *actions;  /* by signal; a GLib box, since a borrower can share it */
    Limits limits;
    Thread *threads;          /* see roster.h */
    const Debugger *debugger; /* or NULL */
    _Atomic pid_t stub;       /* the debugger's host thread, or 0 */
    atomic_int thread_count;
    pid_t departing[64];  /* the last threads to end, which may not have gone yet; or 0 */
    pid_t departing_from; /* their process's id */
    unsigned departures;
    bool has_zombie;  /* its first thread has ended */
    const char *root; /* after chroot, its path from the run's first root; else NULL or empty */
    HiddenTable *hidden;
    atomic_bool has_had_threads; /* in its address space */
    bool shares_descriptors;     /* with another process, now or earlier */
    bool is_first;               /* it has the pid of the tbemu that the user started */

    /* See sharers.h. */
    struct Process *next_sharer, *lender;
    pthread_mutex_t reaping; /* held while a borrower is cleared up after */
    atomic_int borrowers;    /* it grows only under `ending`, and shrinks under `reaping` */
    _Atomic pid_t pid;       /* a borrower's, as its lender knows it; or 0 */
    pid_t keeper;            /* a borrower's extra thread in its lender, or 0 */
    Lifeline lifeline;
    bool borrows_memory;
    atomic_bool has_left; /* it has begun to exec or end */
    bool is_last;         /* and no other process goes on in its address space */
    bool has_traced;      /* a thread of its lender */

    /* By descriptor: see proc/texts.h. */
    GHashTable *proc_texts;
    atomic_bool reads_as_it_is[8192];
    atomic_bool distrusts_numbers; /* see proc_distrust_numbers */
} Process;

typedef struct {
    atomic_int attention;     /* signals_deliver must run before any more guest code */
    _Atomic uint64_t pending; /* taken from the host, and not yet delivered */
    siginfo_t info[SIGNAL_COUNT + 1];
    volatile bool broke_wait;      /* one of them interrupted a call that is to be restarted */
    volatile bool restart_is_open; /* the host chose to restart it by the sampler's flags */
    uint64_t mask;
    bool is_waiting;  /* in a call with a mask of its own, `wait_mask` */
    bool was_waiting; /* such a call was interrupted */
    uint64_t wait_mask;
    stack_t stack; /* the alternate one; its size is 0 if there is none */
} ThreadSignals;

/* Linux never raises it. A guest can still use it: our ticks are told apart by their value. */
enum { SAMPLER_SIGNAL = SIGSTKFLT };

/* What a tick that comes now has had to wait for. */
typedef enum { SAMPLER_ON_TIME, SAMPLER_AFTER_CALL, SAMPLER_AFTER_DRAINING } SamplerDelay;

typedef struct {
    bool running;
    int timer;
    volatile SamplerDelay delay;
    int64_t sampled_ns; /* the thread's CPU time that samples have accounted for */
    int64_t pause_ns;   /* before the next tick, if the last found the thread asleep; else 0 */
    uint64_t ticks;     /* of wall time, so far */
} Sampler;

enum { THREAD_MAX_POSTPONED = 8 };

/* A system call that has retired, and that a signal got ahead of. */
typedef struct {
    uint64_t pc, stack_pointer;
    uint32_t translation;
} PostponedCall;

struct Thread {
    Process *process;
    const ProcessImage *image;
    unsigned index; /* from 0, in the order that threads start */
    pid_t tid;
    Thread *newer, *older; /* in Process.threads */
    JitThread *jit;
    IrCpu *cpu;
    RecThread *rec; /* or NULL */
    ThreadSignals signals;
    Sampler sampler;
    PostponedCall postponed[THREAD_MAX_POSTPONED]; /* the innermost handler's last */
    unsigned postponed_count;
    uint32_t call_translation;          /* JitExit.translation, of the call that is being made */
    uint64_t clear_tid;                 /* set_tid_address */
    uint64_t robust_list;               /* set_robust_list */
    _Atomic(Filter *) filters;          /* changed under Process.lock */
    bool is_strict;                     /* in seccomp's strict mode */
    atomic_bool owes_no_new_privileges; /* another thread has asked for that on its behalf */
    atomic_bool rests;                  /* see hold.h */
    atomic_uint holders;
    pid_t tracer; /* or 0; under Process.lock */
    bool stop_is_reported;
    void *exec_memory; /* freed by the lender, if a borrower's exec succeeds */
};

static inline uint64_t thread_stack_pointer(const Thread *thread)
{
    return thread->cpu->globals[thread->image->guest->stack_pointer];
}

#endif
