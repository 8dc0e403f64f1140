/* The insides of a Recorder, shared by the files that implement record.h. */
#ifndef RECORD_WRITE_RECORDER_H
#define RECORD_WRITE_RECORDER_H

#include "record/calls/transfer.h"
#include "record/log/log.h"
#include "record/trace/trace.h"

#include <pthread.h>

enum {
    REC_FIRST_SEGMENT = 2048, /* counters; each later segment doubles the array */
    REC_MAX_SEGMENTS = 15,
    REC_EVENT_SLOTS = 256,
};

/* Events, with the latest at hand so that one that repeats only adds to its count. */
typedef struct {
    RecStream stream;
    RecEvent *recent[REC_EVENT_SLOTS];
} RecEvents;

typedef struct RecFollower RecFollower;
typedef struct RecCutter RecCutter;

struct RecThread {
    Recorder *recorder;
    RecThreadMemory memory;
    uint32_t id, process;
    RecProcessEntry *process_entry; /* NULL if there was no room for it */
    volatile RecPhase phase;
    TraceWriter *trace;    /* or NULL */
    RecFollower *follower; /* or NULL */
    RecCutter *cutter;     /* or NULL */
    /* The rest outlives the thread, and passes to the next. */
    uint64_t segments[REC_MAX_SEGMENTS]; /* offsets in the log; 0 for none, or private memory */
    RecEvents stops, samples;
    RecStream call_nodes, routes, intervals;
};

struct Recorder {
    RecLog log;
    RecConfig config;
    char *folder, *program;
    const char *sysroot;       /* or NULL */
    _Atomic uint32_t mappings; /* times that a module was mapped, or code unmapped */

    pthread_mutex_t lock; /* guards the rest */
    uint32_t process;     /* the one that made this address space */
    RecProcessEntry *process_entry;
    RecStream entries, details;
    uint32_t counter_count, segment_count;
    bool out_of_counters;
    GPtrArray *threads, *spare_threads;
};

static inline void *rec_begin(Recorder *recorder, RecEntryKind kind, size_t size)
{
    return rec_entry_begin(&recorder->log, &recorder->entries, kind, size);
}

/* Both need the lock. The first maps zeroed counters for a new thread. The second keeps the counts
 * of one that has ended, and readies its segments for another. */
void rec_counters_attach(RecThread *thread);
void rec_counters_detach(RecThread *thread);

/* Gives a new thread a follower of its transfers, if the run needs one. `parent` may be NULL. */
void rec_follower_start(RecThread *thread, const RecFollower *parent);
/* In a fork child: goes on from the same stack, with nothing counted. */
void rec_follower_restart(RecThread *thread);
void rec_follower_free(RecFollower *follower);

/* Gives a new thread, or that of a fork child, its first interval, if the run needs them. */
void rec_cutter_start(RecThread *thread);
void rec_cutter_free(RecCutter *cutter);

#endif
