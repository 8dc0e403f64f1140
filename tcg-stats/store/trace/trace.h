/* Reading a run's trace from the store. Errors are the Store's sticky ones. */
#ifndef STORE_TRACE_TRACE_H
#define STORE_TRACE_TRACE_H

#include "pt/decode/reader.h"
#include "store/db/store.h"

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
    void (*on_fetch)(void *context, uint64_t fetched);
    void *context;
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

/* The latest time in the trace of any thread of this thread's process. */
uint64_t store_trace_process_end(const StoreTrace *trace, unsigned thread);

/* One thread's events. It owns its members. */
typedef struct {
    GPtrArray *streams;
    PtReader *events;
} ThreadReader;

/* `from` and `to` are as for pt_reader_set_window. */
void thread_reader_open(ThreadReader *reader, StoreTrace *trace, unsigned thread, uint64_t from,
                        uint64_t to);
void thread_reader_clear(ThreadReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadReader, thread_reader_clear)

#endif
