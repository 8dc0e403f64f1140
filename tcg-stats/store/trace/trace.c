#include "store/trace/trace.h"

#include "pt/packets/chunk.h"

static void clear_thread(void *thread)
{
    g_array_unref(((StoreThread *)thread)->chunks);
}

static void load_chunks(StoreTrace *trace, sqlite3_stmt *rows, StoreThread *thread)
{
    while (store_step(trace->store, rows)) {
        StoreChunk chunk = {sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                            sqlite3_column_int64(rows, 2)};
        g_array_append_val(thread->chunks, chunk);
        thread->end = chunk.end;
        trace->size += chunk.size;
    }
}

StoreTrace *store_trace_open(Store *store, int run)
{
    StoreTrace *trace = g_new0(StoreTrace, 1);
    trace->store = store;
    trace->threads = g_array_new(false, false, sizeof(StoreThread));
    g_array_set_clear_func(trace->threads, clear_thread);
    trace->edition = store_number(store, "SELECT edition FROM pt_run WHERE run = %d", run);
    trace->fetch = store_query(store,
                               "SELECT frame FROM pt_chunk c, pt_run r"
                               " WHERE c.rowid = ? AND r.run = %d AND edition = %lld",
                               run, (long long)trace->edition);
    g_mutex_init(&trace->lock);

    g_autoptr(sqlite3_stmt) threads = store_query(
        store,
        "SELECT thread, process, pid, tid, start_ns FROM pt_thread WHERE run = %d ORDER BY thread",
        run);
    g_autoptr(sqlite3_stmt) chunks = store_query(store,
                                                 "SELECT rowid, size, end_ns FROM pt_chunk"
                                                 " WHERE run = %d AND thread = ? ORDER BY seq",
                                                 run);
    while (store_step(store, threads)) {
        StoreThread thread = {PT_NO_CONTEXT, sqlite3_column_int64(threads, 4),
                              .chunks = g_array_new(false, false, sizeof(StoreChunk))};
        thread.context.process = sqlite3_column_int(threads, 1);
        thread.context.pid = sqlite3_column_int(threads, 2);
        thread.context.tid = sqlite3_column_int(threads, 3);
        sqlite3_bind_int64(chunks, 1, sqlite3_column_int64(threads, 0));
        load_chunks(trace, chunks, &thread);
        g_array_append_val(trace->threads, thread);
    }
    return trace;
}

void store_trace_free(StoreTrace *trace)
{
    sqlite3_finalize(trace->fetch);
    g_array_unref(trace->threads);
    g_mutex_clear(&trace->lock);
    g_free(trace);
}

typedef struct {
    PtStream stream;
    StoreTrace *trace;
    const StoreThread *thread;
    unsigned next, end;
    GByteArray *packets;
} ChunkStream;

/* Empty if it cannot be read. */
static GBytes *fetch_frame(StoreTrace *trace, const StoreChunk *chunk)
{
    g_mutex_lock(&trace->lock);
    sqlite3_bind_int64(trace->fetch, 1, chunk->row);
    bool found = store_step(trace->store, trace->fetch);
    if (!found)
        store_fail(trace->store, "the run's trace was replaced while it was being read; try again");
    const void *blob = found ? sqlite3_column_blob(trace->fetch, 0) : NULL;
    GBytes *frame = g_bytes_new(blob, blob ? sqlite3_column_bytes(trace->fetch, 0) : 0);
    sqlite3_reset(trace->fetch);
    trace->fetched += chunk->size;
    if (trace->on_fetch)
        trace->on_fetch(trace->context, MIN(trace->fetched, trace->size));
    g_mutex_unlock(&trace->lock);
    return frame;
}

static void clear_chunk_stream(PtStream *stream)
{
    g_clear_pointer(&((ChunkStream *)stream)->packets, g_byte_array_unref);
}

static bool read_chunk(PtStream *stream, PtPiece *piece)
{
    ChunkStream *self = (ChunkStream *)stream;
    if (self->next >= self->end) {
        clear_chunk_stream(stream);
        return false;
    }
    if (!self->packets)
        self->packets = g_byte_array_new();
    const StoreChunk *chunk = &g_array_index(self->thread->chunks, StoreChunk, self->next++);
    g_autoptr(GBytes) frame = fetch_frame(self->trace, chunk);
    if (pt_chunk_expand(g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), self->packets))
        *piece = (PtPiece){.data = self->packets->data, .size = self->packets->len};
    else
        *piece = (PtPiece){.lost = PT_GAP_DAMAGED};
    return true;
}

PtStream *store_trace_stream(StoreTrace *trace, const StoreThread *thread, unsigned first,
                             unsigned end)
{
    ChunkStream *self = g_new(ChunkStream, 1);
    *self = (ChunkStream){
        {thread->context, .start = thread->start, .read = read_chunk, .clear = clear_chunk_stream},
        trace,
        thread,
        first,
        end,
        NULL,
    };
    return &self->stream;
}

static PtStream *stream_from(StoreTrace *trace, unsigned index, uint64_t from)
{
    const StoreThread *thread = &g_array_index(trace->threads, StoreThread, index);
    unsigned first = 0;
    while (first + 1 < thread->chunks->len &&
           g_array_index(thread->chunks, StoreChunk, first + 1).end < from)
        first++;
    return store_trace_stream(trace, thread, first, thread->chunks->len);
}

GPtrArray *store_trace_streams(StoreTrace *trace, uint64_t from)
{
    GPtrArray *streams = pt_streams_new();
    for (unsigned i = 0; i < trace->threads->len; i++)
        g_ptr_array_add(streams, stream_from(trace, i, from));
    return streams;
}

uint64_t store_trace_process_end(const StoreTrace *trace, unsigned thread)
{
    const StoreThread *threads = (const StoreThread *)(void *)trace->threads->data;
    uint64_t end = 0;
    for (unsigned i = 0; i < trace->threads->len; i++)
        if (threads[i].context.process == threads[thread].context.process)
            end = MAX(end, threads[i].end);
    return end;
}

void thread_reader_open(ThreadReader *reader, StoreTrace *trace, unsigned thread, uint64_t from,
                        uint64_t to)
{
    reader->streams = pt_streams_new();
    g_ptr_array_add(reader->streams, stream_from(trace, thread, from));
    reader->events = pt_reader_new(reader->streams);
    pt_reader_set_window(reader->events, from, to);
}

void thread_reader_clear(ThreadReader *reader)
{
    pt_reader_free(reader->events);
    g_ptr_array_unref(reader->streams);
}
