/* The recording: what a running process writes beside the store, in shared file mappings. A
 * Recorder belongs to one address space and a RecThread to one guest thread.
 *
 * Any thread may call a Recorder's functions at any time; only its own thread calls a RecThread's.
 * Nothing here fails the guest: when the disk is full the recorder says so once, marks the run and
 * goes on into private memory. */
#ifndef RECORD_WRITE_RECORD_H
#define RECORD_WRITE_RECORD_H

#include "record/calls/transfer.h"
#include "record/code/elements.h"
#include "record/code/loan.h"
#include "record/code/model_site.h"
#include "record/code/region.h"
#include "record/code/site.h"
#include "record/config.h"
#include "record/crash.h"
#include "record/states.h"

typedef struct Recorder Recorder;
typedef struct RecThread RecThread;

/* --- For the operating-system layer --- */

/* Joins the recording in the folder `path` (absolute; see store/save/run.h) as a new process,
 * running `program`. `parent` is the process that this one replaces by exec, or 0 for a run's
 * first. */
Recorder *rec_open(const char *path, uint32_t parent, const char *program, GError **error);
/* For a process that goes on without it, once its threads are freed. One that ends need not. */
void rec_close(Recorder *recorder);
const RecConfig *rec_config(const Recorder *recorder);
const char *rec_folder(const Recorder *recorder);

/* The id of the ELF file open at `fd`, whose host path is `path`. Asking again is cheap. */
uint32_t rec_module(Recorder *recorder, int fd, const char *path);
/* The guest names its own JIT's code in this file, which is read when the run is saved. */
void rec_jitdump(Recorder *recorder, const char *path);

/* The thread's process: ids count from 1 in the run. */
uint32_t rec_process(const RecThread *thread);

/* Says that the thread's process ends in order, with an exit status or by a signal, and that its
 * counts are exact. Its other threads must be out of generated code (jit_freeze). REC_END_NONE
 * takes this back, after an exec that failed. */
void rec_end(RecThread *thread, RecEnd how, int code);
/* Before that, if no other process stays in the address space: packs the counts of all its threads,
 * and leaves their pages to later processes. If it `may_resume`, as after an exec that fails, each
 * thread gets its counts back from rec_counter_pages. */
void rec_leave_space(RecThread *thread, bool may_resume);

/* Before rec_release, for the thread that took a fatal signal. */
void rec_crash(RecThread *thread, const RecCrash *crash);

/* For an exec of another guest: a descriptor that survives it and keeps the run alive meanwhile, or
 * -1. The caller closes it after the new image's rec_open, or if the exec fails. */
int rec_hold(Recorder *recorder);

/* After rec_end: gives up the lock that shows this process to be alive, so that it can save the
 * run itself. Nothing is recorded afterwards. */
void rec_release(Recorder *recorder);

/* Writes a record of REC_SYSCALL_SITE to the trace, with what the memory now holds. */
void rec_trace_syscall_write(RecThread *thread, RecSyscallWrite write, const uint8_t *bytes);

/* --- For the JIT --- */

typedef struct {
    uint8_t **cursor; /* where the next packet goes. The JIT keeps it in a register inside
                         generated code, and stores it here before every call to the recorder */
    RecCalls *calls;  /* needed with RecConfig.calls */
} RecThreadMemory;

/* Called on the new thread. With `vfork_parent`, it is the one thread of a new process that shares
 * this address space until it execs or exits; the parent then calls rec_thread_free for it. */
RecThread *rec_thread_new(Recorder *recorder, RecThreadMemory memory, RecThread *vfork_parent);
void rec_thread_free(RecThread *thread);

/* Around the host's fork. In the child, `thread` is the only thread, of a new process, and has
 * no counter pages; the other RecThreads are gone. */
void rec_fork_prepare(RecThread *thread);
void rec_fork_parent(RecThread *thread);
void rec_fork_child(RecThread *thread);

/* The run's control word (see log/format.h), and where the thread answers it, or NULL. */
const _Atomic uint32_t *rec_control(const Recorder *recorder);
_Atomic uint32_t *rec_control_answer(RecThread *thread);

/* What the thread does from now on is not counted: it runs only translations that are not recorded,
 * and its samples, signals and values are dropped. */
void rec_count_stop(RecThread *thread);
/* It is counted from `pc` on, in this epoch. */
void rec_count_start(RecThread *thread, uint64_t pc, unsigned epoch);

RecMarkers rec_markers(const Recorder *recorder);

/* The first of `count` translation ids, from 1 and unique in the run. */
uint32_t rec_new_ids(Recorder *recorder, uint32_t count);
/* The numbers of `count` new counters, from the one returned. */
uint32_t rec_new_counters(Recorder *recorder, uint32_t count);
/* The same for *watched* ones: a thread calls rec_use_counters before it counts in those, and so
 * its end need not search the others. Calls of that, and of rec_counter_pages, must not overlap. */
uint32_t rec_new_watched_counters(Recorder *recorder, uint32_t count);
void rec_use_counters(RecThread *thread, uint32_t first, uint32_t count);

/* The most counters that there can be, a power of two. */
uint32_t rec_counter_limit(const Recorder *recorder);
/* Pages of the log in which the thread's first `count` counters are recorded; or NULL. If they are
 * new, they take the place of its last ones, and start with their counts. `count` is a power of
 * two, and fills pages. Any thread may call this. */
uint64_t *rec_counter_pages(RecThread *thread, uint32_t count);
/* Says that some counts will be missing, since their pages could not be mapped. */
void rec_counters_lost(Recorder *recorder);

/* The first of `count` ids for sites; and the sites, once they have been emitted. */
uint32_t rec_new_sites(Recorder *recorder, uint32_t count);
void rec_sites(Recorder *recorder, const RecSite *sites, uint32_t count);

/* How the vector instructions of a region are counted. */
void rec_tallies(Recorder *recorder, uint32_t first_id, const RecTally *tallies, uint32_t count);

void rec_region(RecThread *thread, const RecRegion *region);
/* Follows rec_region, with -model. */
void rec_model_sites(Recorder *recorder, uint32_t first_id, const ModelSite *sites, uint32_t count);
/* What names this address space as a lender; 0 once it can record no more regions. */
uint32_t rec_space(const Recorder *recorder);
/* The newest counters are those of a region that another space recorded, and that this one has not
 * had before. Calls must not overlap. */
void rec_borrow(Recorder *recorder, RecLoan loan);
/* The region was thrown away, because its code changed or by a flush. */
void rec_invalidate(Recorder *recorder, uint32_t first_id);
/* The code cache was full; rec_invalidate has been called for all that it held. */
void rec_flush(Recorder *recorder);

/* The thread left a translation by no edge, when `retired` of its instructions had retired, or
 * REC_BEFORE_ENTRY: after an edge to it and before entering it. */
void rec_stop(RecThread *thread, uint32_t translation, int retired);

/* Returns the phase that the thread was in. Called twice for each system call, so it is cheap. */
RecPhase rec_phase(RecThread *thread, RecPhase phase);
/* Enters REC_PHASE_SYSCALL. */
void rec_system_call(RecThread *thread, uint64_t number);
/* The thread has reached a function that stop= names. */
void rec_end_trace(RecThread *thread);

/* The rest are called from signal handlers. */

/* A timer tick, which can interrupt anything but the calls below. `translation` is 0 outside
 * generated code and its helpers. `offset` is into its hot code, or is the complement of one into
 * its cold code. `cursor` is the true cursor, which must be left alone. */
void rec_sample(RecThread *thread, uint32_t translation, unsigned insn, int offset,
                const uint8_t *cursor);

/* A tick in a probe, or in what one calls. */
void rec_sample_probe(RecThread *thread, const uint8_t *cursor);

/* A tick that waited while rec_trace_fault ran. The trace times that by itself. */
void rec_sample_draining(RecThread *thread);

/* Generated code faulted at `address`. If that is the guard after the trace buffer, makes room,
 * moves the cursor and returns true; the marker is then written again. */
bool rec_trace_fault(RecThread *thread, const void *address);

/* Generated code ran a `ptwrite` of `size` bytes on a processor that has none. */
void rec_trace_ptwrite(RecThread *thread, uint64_t payload, unsigned size);

/* Writes a record of an access's site to the trace, as its probe would. */
void rec_trace_access(RecThread *thread, uint32_t site, uint64_t address, uint64_t value);

/* Writes a record of REC_REGS_SITE to the trace. */
void rec_trace_registers(RecThread *thread, uint32_t translation, const uint64_t *globals,
                         unsigned count);

#endif
