/* The guest's processes and threads. A guest thread is a host thread and a guest process a host
 * process, with the same ids. */
#ifndef EMU_LINUX_PROCESS_H
#define EMU_LINUX_PROCESS_H

#include "emu/common/guest.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/task/lifeline.h"
#include "emu/linux/task/rlimits.h"
#include "jit/jit.h"

#include <pthread.h>

/* What belongs to the address space, and so is shared with a vfork child. It is written only
 * before the guest starts. */
typedef struct {
    const Guest *guest;
    uint64_t cpu_features;
    Jit *jit;
    Recorder *recorder;     /* or NULL */
    char program[PATH_MAX]; /* the host's path of the guest program */
    uint64_t sigreturn;     /* the code that signal handlers return to */
    /* What the loader put on the stack, each ending where the next starts. */
    uint64_t arguments, environment, environment_end;
    uint64_t auxv, auxv_size;
} Emulator;

extern Emulator emu;

struct Process {
    pthread_mutex_t lock;   /* for `actions` and `limits` */
    pthread_mutex_t ending; /* held by the thread that is ending or replacing the process */
    SignalAction actions[SIGNAL_COUNT + 1];
    Limits limits;
    atomic_int thread_count;
    atomic_int borrowers;        /* its vfork children; it grows only under `ending` */
    bool borrows_memory;         /* a vfork child */
    atomic_bool has_had_threads; /* in its address space */
    Lifeline lifeline;
    bool is_first; /* it has the pid of the tbemu that the user started */
};

enum { THREAD_MAX_POSTPONED = 8 };

/* A system call that has retired, and that a signal got ahead of. */
typedef struct {
    uint64_t pc, stack_pointer;
} PostponedCall;

struct Thread {
    Process *process;
    unsigned index; /* from 0, in the order that threads start */
    JitThread *jit;
    IrCpu *cpu;
    RecThread *rec; /* or NULL */
    ThreadSignals signals;
    Sampler sampler;
    PostponedCall postponed[THREAD_MAX_POSTPONED]; /* the innermost handler's last */
    unsigned postponed_count;
    void *host_signal_stack;
    uint64_t clear_tid;   /* set_tid_address */
    uint64_t robust_list; /* set_robust_list */
    void *exec_memory;    /* freed by the parent, if a vfork child's exec succeeds */
};

extern __thread Thread *thread_self;

/* Makes `thread`, which is zero but for its process, the calling host thread's. Signals must be
 * blocked. `vfork_parent` is as for jit_thread_new. */
bool thread_attach(Thread *thread, JitThread *vfork_parent);
/* Frees what thread_attach made. */
void thread_release(Thread *thread);

/* Runs guest code until the thread exits and leaves others running. */
void thread_run(Thread *thread);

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

#endif
