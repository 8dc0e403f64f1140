/* tbstats pt report --last: how each thread ended. */
#include "pt/analysis/fold.h"
#include "pt/decode/decoder.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "record/trace/config.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/source_cells.h"
#include "tools/commands/pt/tables.h"

/* An item is a block's index, or this plus a PT_OTHER index. */
#define ITEM_OTHER 0x80000000U

typedef struct {
    const TracedRun *run;
    const StoreThread *thread;
    unsigned chunk; /* the earliest that has been read */
    uint32_t last_given;
} Tail;

static void add_item(GArray *items, uint32_t item)
{
    g_array_append_val(items, item);
}

static void add_marker(const Profile *profile, GArray *items, uint32_t payload)
{
    const ProfileTranslation *translation = profile_translation(profile, payload);
    if (translation)
        add_item(items, translation->block);
    else if (payload == MARKER_OUTSIDE)
        add_item(items, ITEM_OTHER + PT_OTHER_OUTSIDE);
    else if (payload < MARKER_SITE)
        add_item(items, ITEM_OTHER + PT_OTHER_UNKNOWN);
}

static void read_chunk(const Tail *tail, GArray *items)
{
    const Profile *profile = tail->run->profile;
    g_autoptr(PtStream) stream =
        store_trace_stream(tail->run->trace, tail->thread, tail->chunk, tail->chunk + 1);
    g_autoptr(PtDecoder) decoder = pt_decoder_new(stream, true);
    for (PtEvent event; pt_decoder_next(decoder, &event);) {
        for (size_t i = 0; event.kind == PT_EVENT_MARKERS && i < event.markers.count; i++)
            add_marker(profile, items, pt_marker_at(event.markers.packets, i));
        if (event.kind == PT_EVENT_WRITE && event.write.size == 4)
            add_marker(profile, items, event.write.payload);
        if (event.kind == PT_EVENT_GAP)
            add_item(items, ITEM_OTHER + PT_OTHER_GAP);
    }
}

static bool read_earlier(void *self, GArray *items)
{
    Tail *tail = self;
    if (!tail->chunk)
        return false;
    tail->chunk--;
    g_autoptr(GArray) forward = g_array_new(false, false, sizeof(uint32_t));
    read_chunk(tail, forward);
    for (unsigned i = forward->len; i-- > 0;) {
        uint32_t item = g_array_index(forward, uint32_t, i);
        if (item < ITEM_OTHER || item != tail->last_given)
            add_item(items, item);
        tail->last_given = item;
    }
    return true;
}

/* Whether the thread took the signal that ended its process. Its marker is followed by little, but
 * that may have begun another chunk. */
static bool took_fatal_signal(const TracedRun *run, const StoreThread *thread)
{
    unsigned end = thread->chunks->len;
    g_autoptr(PtStream) stream = store_trace_stream(run->trace, thread, end - MIN(end, 2), end);
    g_autoptr(PtDecoder) decoder = pt_decoder_new(stream, true);
    for (PtEvent event; pt_decoder_next(decoder, &event);) {
        if (event.kind == PT_EVENT_WRITE && event.write.size == 4 &&
            event.write.payload == MARKER_FATAL)
            return true;
        for (size_t i = 0; event.kind == PT_EVENT_MARKERS && i < event.markers.count; i++)
            if (pt_marker_at(event.markers.packets, i) == MARKER_FATAL)
                return true;
    }
    return false;
}

/* NULL if the trace does not say. */
static const StoreThread *find_victim(const TracedRun *run, uint32_t process)
{
    const GArray *threads = run->trace->threads;
    for (unsigned i = threads->len; i-- > 0;) {
        const StoreThread *thread = &g_array_index(threads, StoreThread, i);
        if (thread->context.process == process && took_fatal_signal(run, thread))
            return thread;
    }
    return NULL;
}

/* --- Rows --- */

typedef struct {
    Table *table;
    const Profile *profile;
    Format format;
    Sources *sources;
} Listing;

static void place_cells(const Listing *listing, uint32_t item)
{
    Table *table = listing->table;
    SourcePlace place = {0};
    bool found = false;
    if (item < ITEM_OTHER) {
        const ProfileBlock *block = &listing->profile->blocks[item];
        uint32_t module = profile_function_of(listing->profile, block)->module;
        locate_block_cells(table, listing->profile, item, listing->format);
        found = sources_find(listing->sources, module, block->address, &place);
    } else {
        table_null(table);
        table_null(table);
        table_null(table);
        table_textf(table, "[%s]", pt_other_name(item - ITEM_OTHER));
    }
    source_line_cells(table, found ? place.path : NULL, place.line, listing->format);
}

/* `signal` is the fatal one that the thread took, or 0. */
static void list_thread(const Listing *listing, Tail tail, size_t count, int signal)
{
    Table *table = listing->table;
    g_autoptr(GArray) rows = pt_fold(read_earlier, &tail, count);
    for (unsigned i = 0; i < rows->len; i++) {
        const PtFoldRow *row = &g_array_index(rows, PtFoldRow, i);
        table_id(table, tail.thread->context.process);
        table_id(table, tail.thread->context.tid);
        table_count(table, row->repeats);
        if (row->repeats > 1)
            table_textf(table, "%u/%u", row->place + 1, row->length);
        else
            table_null(table);
        place_cells(listing, row->item);
        if (signal && i + 1 == rows->len)
            table_id(table, signal);
        else
            table_null(table);
    }
}

static int by_end(const void *left, const void *right)
{
    const StoreThread *a = left;
    const StoreThread *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

/* Returns the fatal signals, by the StoreThread that took each. */
static GHashTable *note_signals(Table *table, const TracedRun *run)
{
    GHashTable *signals = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < run->profile->process_count; i++) {
        const ProfileProcess *process = &run->profile->processes[i];
        if (process->end != REC_END_SIGNAL)
            continue;
        const StoreThread *victim = find_victim(run, process->id);
        g_autofree char *where =
            victim ? g_strdup_printf(" in thread %d", victim->context.tid) : NULL;
        table_note(table, "Process %u ended by signal %d (%s)%s.", process->id, process->code,
                   g_strsignal(process->code), where ?: "");
        if (victim)
            g_hash_table_insert(signals, (void *)victim, GINT_TO_POINTER(process->code));
    }
    return signals;
}

Table *pt_last_blocks(const Invocation *call, const TracedRun *run, size_t rows, int32_t tid)
{
    g_autofree char *title =
        g_strdup_printf("The last blocks of run %d (source: %s)", call->run->run,
                        trace_source_name(call->run->config.pt.source));
    g_autoptr(Sources) sources = sources_new(run->profile, call->run->sysroot);
    Table *table = table_new(TABLE_ROWS, "last", title,
                             "process tid times loop block module addr function file line signal");
    table_hide(table, "file");
    table_optional(table, "addr module process block loop line");
    Listing listing = {table, run->profile, call->format, sources};
    GArray *threads = run->trace->threads;
    g_array_sort(threads, by_end);
    g_autoptr(GHashTable) signals = note_signals(table, run);
    for (unsigned i = 0; i < threads->len; i++) {
        const StoreThread *thread = &g_array_index(threads, StoreThread, i);
        if (tid == PT_UNKNOWN || tid == thread->context.tid)
            list_thread(&listing, (Tail){run, thread, thread->chunks->len, 0}, rows,
                        GPOINTER_TO_INT(g_hash_table_lookup(signals, thread)));
    }
    if (!g_hash_table_size(signals))
        table_hide(table, "signal");
    return table;
}
