/* The JIT as an operating-system layer sees it. A Jit is one address space's code cache, shared by
 * its threads; a JitThread is one guest thread's processor. Guest addresses are host addresses.
 * Code below 2 GiB translates to shorter host code. */
#ifndef JIT_JIT_H
#define JIT_JIT_H

#include "ir/ir.h"
#include "jit/options.h"
#include "record/write/follow.h"

#include <signal.h>

typedef struct Jit Jit;
typedef struct JitThread JitThread;

typedef struct {
    RecOrigin origin;
    uint64_t file;   /* a hash of the code's file as it was mapped, and of where; or 0 */
    bool can_change; /* its bytes can change with no change of mapping: writable or shared */
    bool is_shared;  /* and so may be written, or flushed, at another address */
} JitCodeInfo;

/* All are called with the JIT's lock held. They must not call the JIT, nor wait for
 * a lock whose holder may. Only `fetch` is needed. */
typedef struct {
    /* Copies up to `room` bytes of executable memory at `pc`, without faulting, and returns how
     * many. Fills *info if that is not 0. */
    size_t (*fetch)(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info);
    /* Whether the block gets a marker. */
    bool (*traced)(uint64_t pc);
    /* Whether two addresses are in one function; needed with RecConfig.calls. */
    bool (*same_function)(uint64_t a, uint64_t b);
    /* Whether a function starts at `pc` whose name matches the glob, or with NULL any function.
     * This and same_function are needed with RecConfig.count. */
    bool (*starts_function)(uint64_t pc, const char *glob);
    /* Whether to trace a site of `site->kind` at `pc`; needed with RecConfig.values. It sets the
     * site's flags, and if `words` is not NULL, up to REC_MAX_WORDS of those and their count. */
    bool (*choose_site)(uint64_t pc, RecSite *site, RecWord *words);
    /* A region is ready and has not yet run. */
    void (*translated)(const RecRegion *region);
    /* The dispatcher is about to enter host code; with `nochain` it does so for every block. */
    void (*entering)(const IrCpu *cpu, uint32_t mode, const void *host_code);
} JitHooks;

typedef struct {
    const IrGuest *guest;
    const char *processor; /* names all that else decides how `guest` translates; or NULL */
    JitOptions options;
    JitHooks hooks;
    Recorder *recorder; /* or NULL */
    bool one_insn;      /* one guest instruction in each block */
    bool nochain;       /* return to the dispatcher after each block */
} JitConfig;

/* Fails on a processor below x86-64-v2, or with no memory. */
Jit *jit_new(const JitConfig *config, GError **error);
void jit_free(Jit *jit);

/* Jits that join one *library* share their translations of code from files. Each must trust the
 * others. Those that differ in their JitConfig or their recording only share its room. */

/* A close-on-exec descriptor for a new one; -1 if this Jit would not share, or there is no room. */
int jit_create_library(const Jit *jit);
/* It does nothing if the Jit has ever joined one. A fork child stays in its parent's. */
void jit_join_library(Jit *jit, int fd);
/* Outside jit_run. Nothing that this process does afterwards can reach the library. */
void jit_leave_library(Jit *jit);
/* Outside jit_run. From now on, code that has not run may change with no word to the JIT. */
void jit_stop_borrowing_ahead(Jit *jit);

/* Called on the thread that will run it. Its IrCpu starts as zeros. `vfork_parent` is as for
 * rec_thread_new. Returns NULL if there is no memory. */
JitThread *jit_thread_new(Jit *jit, JitThread *vfork_parent);
void jit_thread_free(JitThread *thread);

/* True and changeable whenever the thread is outside jit_run. */
IrCpu *jit_cpu(JitThread *thread);
/* NULL without a recorder. */
RecThread *jit_rec_thread(JitThread *thread);

typedef enum {
    JIT_EXIT_CAUSE, /* IR_CAUSE_SYSCALL, with pc after the instruction; or a trap, with pc at it.
                       IR_CAUSE_CODE_CHANGED never comes out */
    JIT_EXIT_FAULT, /* the access at pc raised `signal` on the host, at `address` */
    JIT_EXIT_FETCH, /* the instruction at pc cannot be fetched at `address` */
    JIT_EXIT_INTERRUPT,  /* jit_interrupt; pc is at a block's entry */
    JIT_EXIT_BREAKPOINT, /* these two are a debugger's: see jit/debug.h */
    JIT_EXIT_STEPPED,
} JitExitKind;

typedef struct {
    JitExitKind kind;
    IrCause cause;
    int signal, code;     /* si_signo and si_code */
    uint64_t address;     /* also what a `trapif` reports */
    uint32_t translation; /* that ended in the system call, if values are traced */
} JitExit;

/* Runs guest code from cpu->pc. The thread needs an alternate signal stack, and SIGSEGV, SIGBUS and
 * SIGILL unblocked, with an SA_ONSTACK handler that calls jit_handle_fault. Every other handler
 * must be SA_ONSTACK too. It leaves the thread in REC_PHASE_DISPATCH. */
JitExit jit_run(JitThread *thread);

/* Makes the current or next jit_run return JIT_EXIT_INTERRUPT soon; other exits can come first.
 * Safe in a signal handler and from any thread. */
void jit_interrupt(JitThread *thread);

/* Says where the guest's alternate signal stack lies, so that a handler there is not taken for the
 * end of a call. */
void jit_set_signal_stack(JitThread *thread, uint64_t start, uint64_t size);

/* For a SIGSEGV, SIGBUS or SIGILL that the kernel raised on this thread (si_code > 0), with the
 * sampling signal blocked. True if generated code caused it; the handler must then just return. */
bool jit_handle_fault(JitThread *thread, const siginfo_t *info, void *context);

/* For the handler of the thread's sampling timer. */
void jit_sample(JitThread *thread, void *context);

/* Changes to guest code. Call them outside jit_run, after the change, holding no lock that the
 * hooks take. On return no thread runs the old code. */

/* [start, end) was unmapped or replaced. */
void jit_discard(Jit *jit, uint64_t start, uint64_t end);
/* Its protection or its contents may have changed. Each translation is checked through `fetch` when
 * next reached, and kept if its bytes are the same. */
void jit_recheck(Jit *jit, uint64_t start, uint64_t end);
/* An instruction-cache flush: checks all code that can_change. */
void jit_sync_code(Jit *jit);
/* Checks the other code in [start, end), which a write to its file or to /proc can still change. */
void jit_sync_read_only(Jit *jit, uint64_t start, uint64_t end);

/* Brings every other thread out of generated code, with its counts exact, and keeps it out until
 * jit_thaw: for exit_group, exec and fatal signals. Not for a vfork child, whose parent's threads
 * live on. */
void jit_freeze(Jit *jit);
void jit_thaw(Jit *jit);
/* In place of jit_thaw, when the process is ending: frees the code cache, so that saving the run
 * adds less to the peak memory. */
void jit_release_memory(Jit *jit);

/* Around the host's fork; they make the matching rec_fork calls. The child has only `thread`. */
void jit_fork_prepare(JitThread *thread);
void jit_fork_parent(JitThread *thread);
void jit_fork_child(JitThread *thread);

#endif
