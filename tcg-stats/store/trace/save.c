#include "store/trace/save.h"

#include "pt/decode/reader.h"
#include "pt/packets/marker.h"
#include "record/read/trace.h"

const char store_pt_schema[] =
    /* `edition` changes whenever the run's trace is replaced. */
    "CREATE TABLE pt_run(run INTEGER PRIMARY KEY, nonce INTEGER NOT NULL,"
    " edition INTEGER NOT NULL, tallied INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE pt_thread(run INTEGER NOT NULL, thread INTEGER NOT NULL, process INTEGER,"
    " pid INTEGER, tid INTEGER, start_ns INTEGER, PRIMARY KEY(run, thread)) WITHOUT ROWID;"
    "CREATE TABLE pt_chunk(run INTEGER NOT NULL, thread INTEGER NOT NULL, seq INTEGER NOT NULL,"
    " size INTEGER NOT NULL, end_ns INTEGER NOT NULL, frame BLOB NOT NULL,"
    " UNIQUE(run, thread, seq));"
    "CREATE TABLE pt_block(run INTEGER NOT NULL, block INTEGER NOT NULL, markers INTEGER,"
    " ticks INTEGER, time_ns INTEGER, PRIMARY KEY(run, block)) WITHOUT ROWID;"
    "CREATE TABLE pt_gap(run INTEGER NOT NULL, process INTEGER, tid INTEGER, reason TEXT,"
    " start_ns INTEGER, end_ns INTEGER);"
    "CREATE VIEW pt_blocks AS SELECT run, block, markers, ticks, time_ns FROM pt_block;"
    "CREATE VIEW pt_gaps AS SELECT run, process, tid, reason, start_ns, end_ns FROM pt_gap;";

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

static PtChunkSink saver_open(Saver *saver, Store *store, int run)
{
    *saver = (Saver){store, run, g_hash_table_new(NULL, NULL),
                     store_query(store, "INSERT INTO pt_chunk VALUES(%d, ?, ?, ?, ?, ?)", run), 0};
    return (PtChunkSink){save_chunk, saver};
}

static void saver_close(Saver *saver)
{
    g_hash_table_unref(saver->threads);
    sqlite3_finalize(saver->insert);
}

void store_pt_save(Store *store, int run, const char *recording)
{
    Saver saver;
    PtChunkSink sink = saver_open(&saver, store, run);
    uint32_t nonce;
    g_autoptr(GError) error = NULL;
    if (!trace_read(recording, &sink, &nonce, &error))
        store_fail(store, "%s", error->message);
    saver_close(&saver);
    store_exec(store, "INSERT INTO pt_run(run, nonce, edition) VALUES(%d, %u, random())", run,
               nonce);
}

/* --- Importing --- */

static bool is_marker(const PtEvent *event)
{
    return event->kind == PT_EVENT_WRITE && event->write.size == 4 &&
           event->write.payload < MARKER_SITE;
}

static uint64_t count_stored_markers(Store *store, int run)
{
    g_autoptr(StoreTrace) trace = store_trace_open(store, run);
    g_autoptr(GPtrArray) streams = store_trace_streams(trace, 0);
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    uint64_t count = 0;
    for (PtEvent event; pt_reader_next(reader, &event);)
        count += is_marker(&event);
    return count;
}

static uint32_t nonce_in(const PtEvent *event)
{
    if (event->kind == PT_EVENT_WRITE && event->write.size == 4 &&
        marker_kind(event->write.payload) == MARKER_NONCE)
        return marker_number(event->write.payload);
    return event->context.nonce;
}

typedef struct {
    uint32_t nonce; /* the run's */
    uint32_t other; /* the last other one that was seen */
    bool matched;
    uint64_t markers;
} Import;

/* One perf.data can hold several runs, so each thread is kept or not by its latest nonce. */
static void copy_events(Import *import, const GPtrArray *streams, const PtChunkSink *sink)
{
    g_autoptr(GHashTable) foreign = g_hash_table_new(NULL, NULL);
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    PtChunker *chunker = pt_chunker_new(sink);
    for (PtEvent event; pt_reader_next(reader, &event);) {
        void *tid = GINT_TO_POINTER(event.context.tid);
        uint32_t nonce = nonce_in(&event);
        if (nonce && nonce != import->nonce) {
            import->other = nonce;
            g_hash_table_add(foreign, tid);
        } else if (nonce) {
            import->matched = true;
            if (import->other)
                g_hash_table_remove(foreign, tid);
        }
        if (import->other && g_hash_table_contains(foreign, tid))
            continue;
        import->markers += is_marker(&event);
        pt_chunker_put(chunker, &event);
    }
    pt_chunker_finish(chunker);
}

static void refuse(Store *store, int run, const char *name, uint32_t nonce)
{
    int64_t owner = store_number(store, "SELECT run FROM pt_run WHERE nonce = %u", nonce);
    if (!nonce)
        store_fail(store, "%s is not a trace of run %d: tbemu did not write its PTWRITEs", name,
                   run);
    else if (owner)
        store_fail(store, "%s is a trace of another run: run %d, not run %d", name, (int)owner,
                   run);
    else
        store_fail(store, "%s is a trace of another run, not of run %d", name, run);
}

bool store_pt_import(Store *store, int run, const GPtrArray *streams, const char *name,
                     bool replace, uint64_t *markers, GError **error)
{
    store_begin(store);
    Import import = {.nonce = store_number(store, "SELECT nonce FROM pt_run WHERE run = %d", run)};
    uint64_t before = replace ? 0 : count_stored_markers(store, run);
    static const char *const tables[] = {"pt_thread", "pt_chunk", "pt_block", "pt_gap"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        store_exec(store, "DELETE FROM %s WHERE run = %d", tables[i], run);
    store_exec(store, "UPDATE pt_run SET tallied = 0, edition = random() WHERE run = %d", run);

    Saver saver;
    PtChunkSink sink = saver_open(&saver, store, run);
    copy_events(&import, streams, &sink);
    saver_close(&saver);
    if (!import.matched)
        refuse(store, run, name, import.other);
    else if (import.markers < before)
        store_fail(store,
                   "run %d has %" G_GUINT64_FORMAT " markers and %s only %" G_GUINT64_FORMAT
                   ": give --replace to lose the rest",
                   run, before, name, import.markers);
    *markers = import.markers;
    return store_commit(store, error);
}
