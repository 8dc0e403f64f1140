#include "store/trace/write.h"

#include "record/read/trace.h"

typedef struct {
    Store *store;
    int run;
    GHashTable *threads; /* from process << 32 | tid to the thread's number */
    sqlite3_stmt *insert;
    int64_t sequence;
} Saver;

static unsigned thread_number(Saver *saver, const PtContext *thread, uint64_t start)
{
    void *key = GSIZE_TO_POINTER((uint64_t)thread->process << 32 | (uint32_t)thread->tid);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(saver->threads, key));
    if (number)
        return number;
    number = g_hash_table_size(saver->threads) + 1;
    g_hash_table_insert(saver->threads, key, GUINT_TO_POINTER(number));
    store_exec(saver->store, "INSERT INTO pt_thread VALUES(%d, %u, %u, %d, %d, %lld)", saver->run,
               number, thread->process, thread->pid, thread->tid, (long long)start);
    return number;
}

static void save_chunk(void *self, const PtContext *thread, const PtChunk *chunk)
{
    Saver *saver = self;
    sqlite3_bind_int64(saver->insert, 1, thread_number(saver, thread, chunk->start_time));
    sqlite3_bind_int64(saver->insert, 2, ++saver->sequence);
    sqlite3_bind_int64(saver->insert, 3, (int64_t)chunk->size);
    sqlite3_bind_int64(saver->insert, 4, (int64_t)chunk->end_time);
    sqlite3_bind_blob64(saver->insert, 5, chunk->frame, chunk->frame_size, SQLITE_STATIC);
    store_step(saver->store, saver->insert);
}

PtChunkSink store_trace_sink_open(Store *store, int run)
{
    Saver *saver = g_new(Saver, 1);
    *saver = (Saver){store, run, g_hash_table_new(NULL, NULL),
                     store_query(store, "INSERT INTO pt_chunk VALUES(%d, ?, ?, ?, ?, ?)", run), 0};
    return (PtChunkSink){save_chunk, saver};
}

void store_trace_sink_close(PtChunkSink *sink)
{
    Saver *saver = sink->self;
    g_hash_table_unref(saver->threads);
    sqlite3_finalize(saver->insert);
    g_free(saver);
}

void store_trace_save(Store *store, int run, const char *recording)
{
    PtChunkSink sink = store_trace_sink_open(store, run);
    uint32_t nonce;
    g_autoptr(GError) error = NULL;
    if (!trace_read(recording, &sink, &nonce, &error))
        store_fail(store, "%s", error->message);
    store_trace_sink_close(&sink);
    store_exec(store, "INSERT INTO pt_run(run, nonce, edition) VALUES(%d, %u, random())", run,
               nonce);
}
