#include "store/save/recordings.h"

#include "base/version.h"
#include "pt/decode/decoder.h"
#include "record/log/log.h"
#include "record/trace/config.h"
#include "store/save/run.h"
#include "store/save/save.h"
#include "store/save/save_crashes.h"
#include "store/save/save_threads.h"
#include "store/trace/write.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

char *recordings_folder(const Store *store)
{
    return g_strconcat(store_real_path(store), RECORDINGS_SUFFIX, NULL);
}

const char *recordings_uuid(const char *folder)
{
    return strrchr(folder, '/') + 1;
}

int recordings_find_run(Store *store, const char *folder)
{
    return (int)store_number(store, "SELECT run FROM run_rows WHERE uuid = %Q",
                             recordings_uuid(folder));
}

int recordings_add_run(Store *store, const char *folder, const Recording *recording)
{
    const char *const *facts = recording->facts;
    const RecConfig *config = &recording->config;
    g_autofree char *model = model_text(&config->model);
    store_exec(store,
               "INSERT OR IGNORE INTO run_rows (uuid, label, command, arch, cpu, options, sysroot,"
               " dialect, version, started_us, jit, exec, sample_hz, pt_source, pt_ring, pt_max,"
               " pt_only, calls, bbv, vartrace, vartrace_located, vartrace_only, model, state,"
               " provisional)"
               " VALUES (%Q, %Q, %Q, %Q, %Q, %Q, %Q, %Q, %Q, %lld, %d, %d, %u, %Q, %lld, %lld, %Q,"
               " %d, %lld, %u, %d, %Q, %Q, 'running', 1)",
               recordings_uuid(folder), facts[REC_FACT_LABEL], facts[REC_FACT_COMMAND],
               facts[REC_FACT_ARCH], facts[REC_FACT_CPU], facts[REC_FACT_OPTIONS],
               facts[REC_FACT_SYSROOT], facts[REC_FACT_DIALECT], TCG_STATS_VERSION,
               (long long)recording->header->started_us, config->jit, config->exec,
               config->sample_hz, trace_source_name(config->pt.source), (long long)config->pt.ring,
               (long long)config->pt.max, config->pt.only, config->calls, (long long)config->bbv,
               config->values.kinds, config->values.located, config->values.only, model);
    return recordings_find_run(store, folder);
}

/* --- How the run stands --- */

typedef struct {
    const RecProcessEntry *first; /* the first process, or what it became by exec; or NULL */
    bool all_ended;
    int64_t unjoined; /* guest programs that were exec'd, and did not get to record anything */
    uint64_t ended_us;
} Outcome;

static Outcome find_outcome(const Recording *recording)
{
    size_t count = recording_count(recording, REC_ENTRY_PROCESS);
    Outcome outcome = {.all_ended = count > 0};
    for (size_t i = 0; i < count; i++) {
        const RecProcessEntry *process = recording_pass(recording, REC_ENTRY_PROCESS, i);
        if (!outcome.first || (process->by_exec && process->parent == outcome.first->id))
            outcome.first = process;
        outcome.all_ended &= process->end != REC_END_NONE;
        outcome.unjoined += process->end == REC_END_EXEC && process->code == STORE_EXEC_JOINS;
        outcome.unjoined -= process->by_exec != 0;
        outcome.ended_us = MAX(outcome.ended_us, process->ended_us);
    }
    return outcome;
}

/* Without the file there is no lock to tell, and process ids must do. */
bool recordings_is_alive(const Recording *recording)
{
    if (!recording_was_removed(recording))
        return rec_log_is_alive(recording->fd);
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_PROCESS); i++) {
        const RecProcessEntry *process = recording_pass(recording, REC_ENTRY_PROCESS, i);
        if (process->end == REC_END_NONE && (kill((pid_t)process->pid, 0) == 0 || errno == EPERM))
            return true;
    }
    return false;
}

static bool is_partial(const char *folder, const Recording *recording)
{
    if (recording->header->truncated || recording->damaged)
        return true;
    /* A trace lies in files that are not mapped. */
    return recording_was_removed(recording) ? recording->config.pt.source != REC_PT_NONE
                                            : !rec_has_mark(folder, REC_MARK_WHOLE);
}

static void save_counted(Store *store, int run, const Recording *recording)
{
    g_autofree char *given = rec_count_text(&recording->config.count);
    const char *used = *given ? ",control" : "control";
    store_exec(store, "UPDATE run_rows SET counted = nullif(%Q || %Q, '') WHERE run = %d", given,
               recording->control & REC_CONTROL_USED ? used : "", run);
}

static void save_outcome(Store *store, int run, const char *folder, const Recording *recording,
                         bool alive, const Profile *profile)
{
    Outcome outcome = find_outcome(recording);
    const char *state = outcome.all_ended ? "complete" : "killed";
    if (is_partial(folder, recording) || outcome.unjoined > 0)
        state = "truncated";
    RecEnd end = outcome.first ? outcome.first->end : REC_END_NONE;
    int code = outcome.first ? outcome.first->code : 0;
    store_exec(store,
               "UPDATE run_rows SET state = %Q, exit_status = iif(%d, %d, NULL),"
               " signal = iif(%d, %d, NULL), retired = iif(exec, %lld, NULL),"
               " ended_us = iif(%d, %lld, NULL), provisional = %d WHERE run = %d",
               alive ? "running" : state, end == REC_END_EXIT, code, end == REC_END_SIGNAL, code,
               (long long)profile->retired, !alive && outcome.all_ended,
               (long long)outcome.ended_us, alive || recording_was_removed(recording), run);
}

/* --- Saving --- */

static void delete_rows(Store *store, int run)
{
    g_auto(GStrv) tables = store_run_tables(store);
    for (char **table = tables; *table; table++)
        if (strcmp(*table, "run_rows") != 0)
            store_exec(store, "DELETE FROM \"%w\" WHERE run = %d", *table, run);
}

static Digest *replace_rows(Store *store, int run, const char *folder, Recording *recording,
                            bool alive)
{
    recording_read(recording);
    delete_rows(store, run);
    g_autoptr(GError) error = NULL;
    g_autoptr(ThreadSaver) saver = thread_saver_new(store, run, &recording->config);
    DigestSink sink = thread_saver_sink(saver);
    Digest *digest = digest_new(recording, &sink, &error);
    g_clear_pointer(&saver, thread_saver_free);
    if (digest) {
        digest->profile->run = run;
        recording->damaged |= digest->damaged;
        save_digest(store, run, digest);
        save_counted(store, run, recording);
        save_outcome(store, run, folder, recording, alive, digest->profile);
    } else {
        store_fail(store, "%s", error->message);
    }
    save_details(store, run, recording);
    save_crashes(store, run, recording);
    if (recording->config.pt.source != REC_PT_NONE)
        store_trace_save(store, run, folder);
    return digest;
}

static jmp_buf *on_no_memory;

static GLogWriterOutput write_glib_message(GLogLevelFlags level, const GLogField *fields,
                                           gsize count, void *context)
{
    if (on_no_memory && level & G_LOG_LEVEL_ERROR)
        longjmp(*on_no_memory, 1);
    return g_log_writer_default(level, fields, count, context);
}

/* GLib aborts when it cannot allocate, which would replace the guest's exit status. This makes it
 * an error of the store. What was allocated is lost, so the process should soon end. */
static Digest *try_to_replace_rows(Store *store, int run, const char *folder, Recording *recording,
                                   bool alive)
{
    static bool writer_is_set;
    if (!writer_is_set)
        g_log_set_writer_func(write_glib_message, NULL, NULL);
    writer_is_set = true;
    jmp_buf here;
    on_no_memory = &here;
    Digest *volatile digest = NULL;
    if (setjmp(here) == 0)
        digest = replace_rows(store, run, folder, recording, alive);
    else
        store_fail(store, "not enough memory to save run %d from %s", run, folder);
    on_no_memory = NULL;
    return digest;
}

void recordings_remove(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    rec_log_remove(folder);
    rmdir(parent);
}

bool recordings_can_save(const Recording *recording, GError **error)
{
    return recording->config.pt.source != REC_PT_HW || pt_decoder_exists() ||
           fail(error, "this program cannot decode a hardware trace");
}

/* Everything is decided under the store's lock, so that no earlier picture replaces a later one. */
bool recordings_save(Store *store, const char *folder, Recording *recording, Digest **digest,
                     GError **error)
{
    store_begin(store);
    int run = recordings_add_run(store, folder, recording);
    bool unfinished = store_run_is_provisional(store, run);
    bool alive = unfinished && recordings_is_alive(recording);
    *digest = unfinished ? try_to_replace_rows(store, run, folder, recording, alive) : NULL;
    if (!store_commit(store, error))
        return false;
    if (!alive)
        recordings_remove(folder);
    return true;
}
