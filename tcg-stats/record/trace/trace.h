/* The trace of one guest thread, written to files of its own in the recording's folder. It holds no
 * descriptor and no relative path, so a guest may close the one and change the other.
 *
 * The recorder owns one TraceWriter for each thread of a run that has a trace source. Only that
 * thread calls these functions, unless one says otherwise. Nothing here fails the guest: what
 * cannot be written is said once and becomes a gap in the trace. */
#ifndef RECORD_TRACE_TRACE_H
#define RECORD_TRACE_TRACE_H

#include "record/config.h"
#include "record/states.h"

typedef struct TraceWriter TraceWriter;

RecMarkers trace_markers(const RecPtConfig *config);

/* Starts the calling thread's trace in the recording at `folder` (absolute) and sets *cursor. The
 * thread is taken to be in REC_PHASE_DISPATCH. Never NULL. Copies `folder` and `config`. */
TraceWriter *trace_open(const char *folder, const RecPtConfig *config, uint32_t process,
                        uint8_t **cursor);

/* False if its files could not be made, so that not even a gap will tell of the thread. */
bool trace_is_kept(const TraceWriter *writer);

/* The thread has ended. A vfork parent may call this for its child. */
void trace_close(TraceWriter *writer);

/* Frees a writer and leaves its files alone. A fork child does this to every writer that it
 * inherited, and then opens its own. */
void trace_abandon(TraceWriter *writer);

/* The process is about to end or exec. Any thread may call this, for each writer of the process.
 * The trace goes on afterwards, should the exec fail. */
void trace_flush(TraceWriter *writer);

/* The thread enters `phase`. */
void trace_phase(TraceWriter *writer, RecPhase phase);

/* Ends the trace of every thread of the run, at its next change of phase or tick. */
void trace_stop_all(TraceWriter *writer);

/* Writes a marker that is no block's and no phase's. */
void trace_mark(TraceWriter *writer, uint32_t marker);

/* The rest are called from signal handlers, for rec_sample, rec_trace_fault and
 * rec_trace_ptwrite. They keep errno. */
void trace_tick(TraceWriter *writer, const uint8_t *cursor);
bool trace_fault(TraceWriter *writer, const void *address);
void trace_ptwrite(TraceWriter *writer, uint64_t payload, unsigned size);

#endif
