#include "store/save/save_threads.h"

#include "store/db/rows.h"

struct ThreadSaver {
    Store *store;
    int run;
    RecConfig config;
    Rows programs, processes, threads, phases, lists, call_nodes, intervals;
    GHashTable *program_ids; /* by path */
    CountBases bases;        /* the handles are the numbers of lists */
    uint64_t last_list, call_parts;
    sqlite3_stmt *base_query;
};

/* Most runs need few of the tables, and preparing their statements is a part of every start-up. */
static Rows *rows_of(const ThreadSaver *saver, Rows *rows, const char *table)
{
    if (!rows->store)
        *rows = rows_new(saver->store, table, saver->run, 0);
    return rows;
}

/* --- Processes --- */

static size_t program_id(ThreadSaver *saver, const char *path)
{
    size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(saver->program_ids, path));
    if (id)
        return id;
    id = g_hash_table_size(saver->program_ids) + 1;
    g_hash_table_insert(saver->program_ids, g_strdup(path), GSIZE_TO_POINTER(id));
    Rows *rows = rows_of(saver, &saver->programs, "program_rows");
    rows_number(rows, (int64_t)id);
    rows_text(rows, path);
    return id;
}

static void save_process(void *context, const ProfileProcess *process)
{
    ThreadSaver *saver = context;
    size_t program = program_id(saver, process->program);
    Rows *rows = rows_of(saver, &saver->processes, "process_rows");
    rows_number(rows, process->id);
    rows_number(rows, process->pid);
    rows_number_if(rows, process->parent, process->parent);
    rows_number(rows, (int64_t)program);
    rows_number(rows, process->end);
    rows_number(rows, process->code);
    rows_number(rows, process->flushes);
    rows_number_if(rows, saver->config.exec, process->retired);
}

/* --- Threads --- */

static uint64_t put_list(void *context, uint64_t base, const GString *changes)
{
    ThreadSaver *saver = context;
    Rows *rows = rows_of(saver, &saver->lists, "count_rows");
    rows_number(rows, (int64_t)++saver->last_list);
    rows_number_if(rows, base, (int64_t)base);
    rows_blob(rows, changes->str, changes->len);
    return saver->last_list;
}

static ByteReader get_list(void *context, uint64_t list)
{
    ThreadSaver *saver = context;
    if (!saver->base_query)
        saver->base_query = store_query(
            saver->store, "SELECT changes FROM count_rows WHERE run = %d AND list = ?", saver->run);
    sqlite3_reset(saver->base_query);
    sqlite3_bind_int64(saver->base_query, 1, (int64_t)list);
    if (!store_step(saver->store, saver->base_query))
        return (ByteReader){0};
    const void *bytes = sqlite3_column_blob(saver->base_query, 0);
    return bytes_reader(bytes, sqlite3_column_bytes(saver->base_query, 0));
}

/* Returns their total. */
static uint64_t save_phases(ThreadSaver *saver, const ProfileThread *thread)
{
    uint64_t samples = 0;
    for (RecPhase phase = 0; phase < REC_PHASE_COUNT; phase++) {
        if (!thread->samples[phase])
            continue;
        Rows *rows = rows_of(saver, &saver->phases, "phase_sample_rows");
        rows_number(rows, thread->id);
        rows_number(rows, phase);
        rows_number(rows, (int64_t)thread->samples[phase]);
        samples += thread->samples[phase];
    }
    return samples;
}

static void save_thread(void *context, const DigestThread *digested)
{
    ThreadSaver *saver = context;
    const ProfileThread *thread = &digested->thread;
    const CountShelf shelf = {&saver->bases, put_list, get_list, saver};
    uint64_t list = digested->counts ? counts_keep(&shelf, digested->counts, digested->program,
                                                   count_key(COUNT_SAMPLES, 0, 0))
                                     : 0;
    uint64_t samples = save_phases(saver, thread);
    Rows *rows = rows_of(saver, &saver->threads, "thread_rows");
    rows_number(rows, thread->id);
    rows_number(rows, thread->process);
    rows_number(rows, thread->tid);
    rows_number_if(rows, saver->config.exec, (int64_t)thread->retired);
    rows_number_if(rows, saver->config.sample_hz, (int64_t)samples);
    rows_number_if(rows, list, (int64_t)list);
#define X(name) rows_number_if(rows, saver->config.exec, digested->dispatches.name);
    DISPATCH_COUNTS(X)
#undef X
}

/* --- Call trees and intervals --- */

static void save_call_nodes(void *context, const uint8_t *nodes, size_t size)
{
    ThreadSaver *saver = context;
    Rows *rows = rows_of(saver, &saver->call_nodes, "call_rows");
    rows_number(rows, (int64_t)saver->call_parts++);
    rows_blob(rows, nodes, size);
}

static void save_interval(void *context, uint32_t thread, uint32_t number, const GString *counts)
{
    ThreadSaver *saver = context;
    Rows *rows = rows_of(saver, &saver->intervals, "interval_rows");
    rows_number(rows, thread);
    rows_number(rows, number);
    rows_blob(rows, counts->str, counts->len);
}

ThreadSaver *thread_saver_new(Store *store, int run, const RecConfig *config)
{
    ThreadSaver *saver = g_new0(ThreadSaver, 1);
    saver->store = store;
    saver->run = run;
    saver->config = *config;
    saver->program_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(Rows) phases = rows_new(store, "phase_rows", run, 0);
    for (RecPhase phase = 0; config->sample_hz && phase < REC_PHASE_COUNT; phase++) {
        rows_number(&phases, phase);
        rows_text(&phases, profile_phase_name(phase));
    }
    return saver;
}

void thread_saver_free(ThreadSaver *saver)
{
    Rows *all[] = {&saver->programs, &saver->processes,  &saver->threads,  &saver->phases,
                   &saver->lists,    &saver->call_nodes, &saver->intervals};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        rows_clear(all[i]);
    sqlite3_finalize(saver->base_query);
    g_hash_table_unref(saver->program_ids);
    g_free(saver);
}

DigestSink thread_saver_sink(ThreadSaver *saver)
{
    return (DigestSink){save_thread, save_process, save_call_nodes, save_interval, saver};
}
