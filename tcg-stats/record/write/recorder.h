/* The insides of a Recorder, shared by the files that implement record.h and follow.h. */
#ifndef RECORD_WRITE_RECORDER_H
#define RECORD_WRITE_RECORDER_H

#include "base/lock.h"
#include "record/calls/follower.h"
#include "record/calls/intervals.h"
#include "record/trace/trace.h"
#include "record/write/record.h"

enum { REC_EVENT_SLOTS = 256 };

/* Events, with the latest at hand so that one that repeats only adds to its count. */
typedef struct {
    RecStream stream;
    RecEvent *recent[REC_EVENT_SLOTS];
} RecEvents;

/* Pages of the log that hold a thread's counters. */
typedef struct {
    uint64_t *counts;
    uint32_t room; /* a power of two */
} RecSegment;

struct RecThread {
    Recorder *recorder;
    RecThreadMemory memory;
    uint32_t id, process;
    RecProcessEntry *process_entry; /* NULL if there was no room for it */
    RecThreadEntry *entry;          /* likewise */
    volatile RecPhase phase;
    volatile bool held; /* what it does is not being counted */
    uint16_t epoch;
    TraceWriter *trace;   /* or NULL */
    Follower *follower;   /* or NULL */
    Intervals *intervals; /* or NULL */
    GArray *withdrawn;    /* its counts, once it has given up its segment for an exec; or NULL */
    /* The rest outlives the thread, and passes to the next. */
    RecSegment segment; /* with no counts by then */
    GArray *used;       /* the set of lines (see counters.c) that it has said that it uses */
    RecEvents stops, samples;
    CallStreams call_streams;
    RecStream interval_stream;
};

struct Recorder {
    RecLog log;
    RecConfig config;
    char *folder, *program;
    const char *sysroot;        /* or NULL */
    bool addresses_are_limited; /* by ulimit -v */
    _Atomic uint32_t mappings;  /* times that a module was mapped, or code unmapped */
    Stacks *stacks;

    Lock lock;        /* guards the rest */
    uint32_t process; /* the one that made this address space */
    RecProcessEntry *process_entry;
    RecStream entries, details, counts, loan_stream;
    RecLoans *loans; /* the latest, or NULL */
    uint32_t counter_count;
    bool out_of_counters;
    GArray *unwatched; /* the set of lines that a thread may use without saying so */
    GPtrArray *threads, *spare_threads;
};

static inline void *rec_begin(Recorder *recorder, RecEntryKind kind, size_t size)
{
    return rec_entry_begin(&recorder->log, &recorder->entries, kind, size);
}

/* An empty set of lines. */
GArray *rec_lines_new(void);

/* Both need the lock, and pack the thread's counts. The first keeps its segment for the next thread
 * of this space. The second leaves it to any process; after it, rec_counter_pages starts with the
 * same counts only if the thread `may_resume`. */
void rec_counters_collect(RecThread *thread);
void rec_counters_retire(RecThread *thread, bool may_resume);

/* Give a thread what -calls and -bbv need: a new one, whose `parent` may be NULL, and that of a
 * fork child. */
void rec_follow_start(RecThread *thread, const RecThread *parent);
void rec_follow_restart(RecThread *thread);
void rec_follow_end(RecThread *thread);

#endif
