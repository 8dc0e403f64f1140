/* One thread's trace files, as its writer sees them. The writer owns the TraceFiles. All but the
 * first two functions are safe in a signal handler. */
#ifndef RECORD_TRACE_FILES_H
#define RECORD_TRACE_FILES_H

#include "record/trace/format.h"

typedef struct {
    RecPtConfig config;
    bool made; /* if not, the next two are in private memory, and the trace has stopped */
    TraceRun *run;
    TraceHead *head;
    char *buffer_path, *log_path;
    uint64_t log_size;
    uint8_t *work; /* for compression */
} TraceFiles;

void trace_files_open(TraceFiles *files, const char *folder, const RecPtConfig *config,
                      uint32_t process);
void trace_files_close(TraceFiles *files);

/* In a fork child, whose other threads are gone. */
void trace_files_after_fork(void);

/* Memory that costs nothing until it is touched, and that a signal handler can use. */
void *trace_reserve(void *at, size_t size, int protection);

/* Maps segment `index` of the buffer file at `at`, or returns false if it cannot be made. */
bool trace_files_map_segment(const TraceFiles *files, unsigned index, TraceSegment *at);

/* Gives back the disk space of all segments. */
void trace_files_drop_segments(const TraceFiles *files);

/* Compresses the record's `size` bytes, at most TRACE_CHUNK_ROOM, and adds them to the log. Stops
 * the trace and returns false if that fails. */
bool trace_files_append(TraceFiles *files, TraceRecord record, const void *bytes);

/* Counts bytes against the run's max=, and returns how many of them fit. */
uint64_t trace_files_charge(const TraceFiles *files, uint64_t size);

/* Ends the thread's trace, and says why if no thread of the run has yet. */
void trace_files_stop(const TraceFiles *files, PtGap reason, const char *cause);

/* Whether the run has reached stop=, and this thread has yet to end its trace. */
static inline bool trace_files_must_stop(const TraceFiles *files)
{
    return files->run->stopping && !files->head->stopped;
}

#endif
