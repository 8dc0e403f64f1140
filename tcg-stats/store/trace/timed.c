#include "store/trace/timed.h"

#include <math.h>

#define NO_BLOCK UINT32_MAX

/* --- Decoding in parallel --- */

/* A task first reads the chunk before its own, so it should have many. */
enum { CHUNKS_PER_TASK = 48, MOST_WORKERS = 16 };

typedef struct {
    const StoreThread *thread;
    unsigned first, end;
} Task;

typedef struct {
    StoreTrace *trace;
    uint32_t last_id;
    GArray *tasks;
    int next_task;
} Work;

static void tally_chunks(const Work *work, Task task, PtTally *tally, PtHistory *history)
{
    g_autoptr(PtStream) stream = store_trace_stream(work->trace, task.thread, task.first, task.end);
    pt_tally_stream(tally, stream, history);
}

static PtHistory history_before(const Work *work, Task task)
{
    PtHistory history = {0};
    for (unsigned first = task.first, back = 1; first && !pt_history_is_known(&history);
         back *= 2) {
        first = task.first - MIN(back, task.first);
        g_autoptr(PtTally) unwanted = pt_tally_new(work->last_id);
        history = (PtHistory){0};
        tally_chunks(work, (Task){task.thread, first, task.first}, unwanted, &history);
    }
    return history;
}

static void *run_tasks(void *data)
{
    Work *work = data;
    PtTally *tally = pt_tally_new(work->last_id);
    for (unsigned i; (i = g_atomic_int_add(&work->next_task, 1)) < work->tasks->len;) {
        Task task = g_array_index(work->tasks, Task, i);
        PtHistory history = history_before(work, task);
        tally_chunks(work, task, tally, &history);
    }
    return tally;
}

static PtTally *tally_trace(StoreTrace *trace, uint32_t last_id)
{
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(Task));
    for (unsigned i = 0; i < trace->threads->len; i++) {
        const StoreThread *thread = &g_array_index(trace->threads, StoreThread, i);
        unsigned count = thread->chunks->len;
        for (unsigned first = 0; first < count; first += CHUNKS_PER_TASK)
            g_array_append_vals(tasks, &(Task){thread, first, MIN(first + CHUNKS_PER_TASK, count)},
                                1);
    }
    Work work = {trace, last_id, tasks, 0};
    GThread *workers[MOST_WORKERS] = {NULL};
    unsigned count = MIN(g_get_num_processors(), MIN(tasks->len, MOST_WORKERS));
    for (unsigned i = 1; i < count; i++)
        workers[i] = g_thread_try_new("decoder", run_tasks, &work, NULL);
    PtTally *tally = run_tasks(&work);
    for (unsigned i = 1; i < count; i++) {
        g_autoptr(PtTally) more = workers[i] ? g_thread_join(workers[i]) : NULL;
        if (more)
            pt_tally_merge(tally, more);
    }
    return tally;
}

static PtTally *tally_window(StoreTrace *trace, uint32_t last_id, uint64_t from, uint64_t to)
{
    PtTally *tally = pt_tally_new(last_id);
    for (unsigned thread = 0; thread < trace->threads->len; thread++) {
        g_auto(ThreadReader) reader;
        thread_reader_open(&reader, trace, thread, from, to);
        pt_tally_reader(tally, reader.events);
    }
    return tally;
}

/* --- From translations to blocks --- */

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_blocks(const void *left, const void *right)
{
    const PtPath *a = left;
    const PtPath *b = right;
    return compare(a->blocks[0], b->blocks[0]) ?: compare(a->blocks[1], b->blocks[1]) ?: compare(a->blocks[2], b->blocks[2]);
}

static int most_taken_first(const void *left, const void *right)
{
    return compare(((const PtPath *)right)->count, ((const PtPath *)left)->count)
               ?: by_blocks(left, right);
}

/* A block can have many translations, so a path can be there many times. */
static void rank_paths(GArray *paths)
{
    g_array_sort(paths, by_blocks);
    PtPath *path = (PtPath *)(void *)paths->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < paths->len; i++) {
        if (kept && by_blocks(&path[kept - 1], &path[i]) == 0)
            path[kept - 1].count += path[i].count;
        else
            path[kept++] = path[i];
    }
    g_array_sort(g_array_set_size(paths, kept), most_taken_first);
}

static void add_to_block(PtProfile *timed, uint32_t block, PtCount count)
{
    if (block == NO_BLOCK) {
        pt_count_add(&timed->others[PT_OTHER_UNKNOWN], count);
        return;
    }
    pt_count_add(&timed->blocks[block], count);
    pt_count_add(&timed->functions[timed->profile->blocks[block].function], count);
    pt_count_add(&timed->code, count);
}

static void add_sequence(PtProfile *timed, PtPath path)
{
    const uint32_t *blocks = path.blocks;
    add_to_block(timed, blocks[2], (PtCount){.markers = path.count});
    if (blocks[2] == NO_BLOCK || blocks[1] == NO_BLOCK)
        return;
    if (timed->profile->blocks[blocks[1]].indirect)
        g_array_append_vals(timed->jumps, &(PtPath){{blocks[1], blocks[2]}, path.count}, 1);
    if (blocks[0] != NO_BLOCK)
        g_array_append_val(timed->sequences, path);
}

static void add_translations(PtProfile *timed, const PtTally *tally)
{
    const Profile *profile = timed->profile;
    g_autofree uint32_t *block_of = g_new(uint32_t, (size_t)tally->last_id + 1);
    memset(block_of, 0xff, ((size_t)tally->last_id + 1) * sizeof *block_of);
    for (size_t i = 0; i < profile->translation_count; i++)
        block_of[profile->translations[i].id] = profile->translations[i].block;

    for (size_t id = 1; id <= tally->last_id; id++)
        add_to_block(timed, block_of[id], (PtCount){.ticks = tally->ticks[id]});
    for (size_t i = 0; i < tally->sequence_slots; i++) {
        const PtSequence *ids = &tally->sequences[i];
        if (ids->count)
            add_sequence(
                timed, (PtPath){{block_of[ids->first], block_of[ids->second], block_of[ids->third]},
                                ids->count});
    }
    rank_paths(timed->sequences);
    rank_paths(timed->jumps);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const PtEvent *a = left;
    const PtEvent *b = right;
    return compare(a->context.process, b->context.process) ?: compare(a->context.tid, b->context.tid) ?: compare(a->time, b->time);
}

uint32_t pt_last_id(const Profile *profile)
{
    size_t count = profile->translation_count;
    return count ? profile->translations[count - 1].id : 0;
}

PtProfile *pt_profile_new(const Profile *profile, StoreTrace *trace, uint64_t from, uint64_t to)
{
    bool is_window = from || to != UINT64_MAX;
    g_autoptr(PtTally) tally = is_window ? tally_window(trace, pt_last_id(profile), from, to)
                                         : tally_trace(trace, pt_last_id(profile));
    PtProfile *timed = g_new(PtProfile, 1);
    *timed = (PtProfile){
        .profile = profile,
        .edition = trace->edition,
        /* Only the processor's own packets do not name their source. */
        .source = tally->source ? tally->source : REC_PT_EXTERNAL,
        .blocks = g_new0(PtCount, profile->block_count),
        .functions = g_new0(PtCount, profile->function_count),
        .values = tally->values,
        .is_window = is_window,
        .sequences = g_array_new(false, false, sizeof(PtPath)),
        .jumps = g_array_new(false, false, sizeof(PtPath)),
        .places = g_array_new(false, false, sizeof(PtPlace)),
        .gaps = g_array_ref(tally->gaps),
    };
    for (size_t i = 0; i < PT_OTHER_COUNT; i++)
        timed->others[i] = (PtCount){tally->other_markers[i], tally->other_ticks[i]};
    memcpy(timed->calls, tally->calls, sizeof timed->calls);
    add_translations(timed, tally);
    for (GTreeNode *node = g_tree_node_first(tally->places); node; node = g_tree_node_next(node)) {
        const PtPlace *place = g_tree_node_key(node);
        if (place->markers || place->ticks.ns)
            g_array_append_vals(timed->places, place, 1);
        pt_ticks_add(&timed->total, place->ticks);
    }
    g_array_sort(timed->gaps, by_thread_and_time);
    return timed;
}

void pt_profile_free(PtProfile *timed)
{
    g_free(timed->blocks);
    g_free(timed->functions);
    g_array_unref(timed->sequences);
    g_array_unref(timed->jumps);
    g_array_unref(timed->places);
    g_array_unref(timed->gaps);
    g_free(timed);
}

double pt_ns_per_marker(const PtCount *count)
{
    bool known = count->ticks.count >= PT_ENOUGH_TICKS && count->markers;
    return known ? (double)count->ticks.ns / (double)count->markers : NAN;
}

/* --- The views --- */

static void save_blocks(const PtProfile *timed, Store *store)
{
    g_autoptr(sqlite3_stmt) insert =
        store_query(store, "INSERT INTO pt_block VALUES(%d, ?, ?, ?, ?)", timed->profile->run);
    for (size_t i = 0; i < timed->profile->block_count; i++) {
        const PtCount *count = &timed->blocks[i];
        if (!count->markers && !count->ticks.count)
            continue;
        const uint64_t row[] = {i + 1, count->markers, count->ticks.count, count->ticks.ns};
        for (int column = 0; column < (int)G_N_ELEMENTS(row); column++)
            sqlite3_bind_int64(insert, column + 1, (int64_t)row[column]);
        store_step(store, insert);
    }
}

static void save_gaps(const PtProfile *timed, Store *store)
{
    g_autoptr(sqlite3_stmt) insert = store_query(
        store,
        "INSERT INTO pt_gap VALUES(%d, nullif(?, 0), nullif(?, -1), ?, nullif(?, 0), nullif(?, 0))",
        timed->profile->run);
    for (unsigned i = 0; i < timed->gaps->len; i++) {
        const PtEvent *gap = &g_array_index(timed->gaps, PtEvent, i);
        sqlite3_bind_int64(insert, 1, gap->context.process);
        sqlite3_bind_int64(insert, 2, gap->context.tid);
        sqlite3_bind_text(insert, 3, pt_gap_name(gap->gap.reason), -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 4, (int64_t)gap->time);
        sqlite3_bind_int64(insert, 5, (int64_t)gap->gap.end);
        store_step(store, insert);
    }
}

static bool needs_saving(const PtProfile *timed, Store *store)
{
    return store_number(store, "SELECT NOT tallied FROM pt_run WHERE run = %d AND edition = %lld",
                        timed->profile->run, (long long)timed->edition);
}

bool pt_profile_save(const PtProfile *timed, Store *store, GError **error)
{
    int run = timed->profile->run;
    if (timed->is_window || store_read_only(store) || !needs_saving(timed, store))
        return store_ok(store, error);
    store_begin(store);
    if (needs_saving(timed, store)) {
        save_blocks(timed, store);
        save_gaps(timed, store);
        store_exec(store, "UPDATE pt_run SET tallied = 1 WHERE run = %d", run);
    }
    return store_commit(store, error);
}
