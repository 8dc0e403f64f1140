/* A run's traces in the store: its tables, saving, importing and reading. Errors are the Store's
 * sticky ones, unless a function takes a GError. */
#ifndef STORE_TRACE_SAVE_H
#define STORE_TRACE_SAVE_H

#include "pt/decode/stream.h"
#include "store/db/store.h"

/* Tables that each have a column `run`, and the views pt_blocks and pt_gaps. */
extern const char store_pt_schema[];

/* Adds the traces of the recording at `recording`, in the caller's transaction. The run must have
 * no rows in these tables. */
void store_pt_save(Store *store, int run, const char *recording);

/* Makes `streams` the run's trace, in a transaction of its own, and counts their markers. Refuses
 * a trace of another run, and without `replace` one with fewer markers than the run has. `name` is
 * for messages. */
bool store_pt_import(Store *store, int run, const GPtrArray *streams, const char *name,
                     bool replace, uint64_t *markers, GError **error);

typedef struct {
    PtContext context; /* pid, tid and process */
    uint64_t start, end;
    GArray *chunks; /* of StoreChunk, in order */
} StoreThread;

typedef struct {
    int64_t row;
    uint64_t size, end;
} StoreChunk;

/* The index of a run's trace. Packets are fetched as streams need them, by any thread. */
typedef struct {
    Store *store;
    int64_t edition; /* fetching fails once the trace has been replaced */
    GArray *threads; /* of StoreThread */
    uint64_t size;   /* of all its packets */
    /* If set, told the bytes of packets fetched so far, by one thread at a time. */
    void (*watch)(void *watcher, uint64_t fetched);
    void *watcher;
    uint64_t fetched;
    sqlite3_stmt *fetch;
    GMutex lock;
} StoreTrace;

/* It has no threads if the run has no trace. The store must outlive it. */
StoreTrace *store_trace_open(Store *store, int run);
void store_trace_free(StoreTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreTrace, store_trace_free)

/* The thread's chunks from `first` up to `end`. The trace must outlive the stream. */
PtStream *store_trace_stream(StoreTrace *trace, const StoreThread *thread, unsigned first,
                             unsigned end);

/* A stream for each thread, which may leave out events before the time `from`. */
GPtrArray *store_trace_streams(StoreTrace *trace, uint64_t from);

#endif
