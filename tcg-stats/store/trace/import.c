#include "store/trace/import.h"

#include "pt/decode/reader.h"
#include "pt/packets/marker.h"
#include "store/trace/trace.h"
#include "store/trace/write.h"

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

bool store_trace_import(Store *store, int run, const GPtrArray *streams, const char *name,
                        bool replace, uint64_t *markers, GError **error)
{
    store_begin(store);
    Import import = {.nonce = store_number(store, "SELECT nonce FROM pt_run WHERE run = %d", run)};
    uint64_t before = replace ? 0 : count_stored_markers(store, run);
    static const char *const tables[] = {"pt_thread", "pt_chunk", "pt_block", "pt_gap"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        store_exec(store, "DELETE FROM %s WHERE run = %d", tables[i], run);
    store_exec(store, "UPDATE pt_run SET tallied = 0, edition = random() WHERE run = %d", run);

    PtChunkSink sink = store_trace_sink_open(store, run);
    copy_events(&import, streams, &sink);
    store_trace_sink_close(&sink);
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
