#include "store/save/recordings.h"

#include "base/version.h"
#include "record/log/log.h"
#include "record/trace/config.h"
#include "store/save/run.h"
#include "store/save/save.h"
#include "store/trace/write.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *recordings_folder(const Store *store)
{
    return g_strconcat(sqlite3_db_filename(store_connection(store), "main"), RECORDINGS_SUFFIX,
                       NULL);
}

const char *recordings_uuid(const char *folder)
{
    return strrchr(folder, '/') + 1;
}

static int find_run(Store *store, const char *folder)
{
    return (int)store_number(store, "SELECT run FROM run_rows WHERE uuid = %Q",
                             recordings_uuid(folder));
}

static bool is_running(Store *store, int run)
{
    return store_number(store, "SELECT state = 'running' FROM run_rows WHERE run = %d", run);
}

int recordings_add_run(Store *store, const char *folder, const Recording *recording)
{
    const char *const *facts = recording->facts;
    const RecConfig *config = &recording->config;
    store_exec(store,
               "INSERT OR IGNORE INTO run_rows (uuid, label, command, arch, cpu, options, sysroot,"
               " dialect, version, started_us, jit, exec, sample_hz, pt_source, pt_ring, pt_max,"
               " pt_only, calls, bbv, vartrace, vartrace_located, vartrace_only, state) VALUES "
               "(%Q, %Q, %Q, %Q, %Q, %Q, %Q, %Q, %Q, %lld, %d, "
               "%d, %u, %Q,"
               " %lld, %lld, %Q, %d, %lld, %u, %d, %Q, 'running')",
               recordings_uuid(folder), facts[REC_FACT_LABEL], facts[REC_FACT_COMMAND],
               facts[REC_FACT_ARCH], facts[REC_FACT_CPU], facts[REC_FACT_OPTIONS],
               facts[REC_FACT_SYSROOT], facts[REC_FACT_DIALECT], TCG_STATS_VERSION,
               (long long)recording->header->started_us, config->jit, config->exec,
               config->sample_hz, trace_source_name(config->pt.source), (long long)config->pt.ring,
               (long long)config->pt.max, config->pt.only, config->calls, (long long)config->bbv,
               config->values.kinds, config->values.located, config->values.only);
    return find_run(store, folder);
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
        const RecProcessEntry *process = recording_item(recording, REC_ENTRY_PROCESS, i);
        if (!outcome.first || (process->by_exec && process->parent == outcome.first->id))
            outcome.first = process;
        outcome.all_ended &= process->end != REC_END_NONE;
        outcome.unjoined += process->end == REC_END_EXEC && process->code == STORE_EXEC_GUEST;
        outcome.unjoined -= process->by_exec != 0;
        outcome.ended_us = MAX(outcome.ended_us, process->ended_us);
    }
    return outcome;
}

static void save_outcome(Store *store, int run, const Recording *recording, bool alive,
                         const Profile *profile)
{
    Outcome outcome = find_outcome(recording);
    const char *state = outcome.all_ended ? "complete" : "killed";
    if (recording->header->truncated || recording->damaged || outcome.unjoined > 0)
        state = "truncated";
    RecEnd end = outcome.first ? outcome.first->end : REC_END_NONE;
    int code = outcome.first ? outcome.first->code : 0;
    store_exec(store,
               "UPDATE run_rows SET state = %Q, exit_status = iif(%d, %d, NULL),"
               " signal = iif(%d, %d, NULL), retired = iif(exec, %lld, NULL),"
               " ended_us = iif(%d, %lld, NULL) WHERE run = %d",
               alive ? "running" : state, end == REC_END_EXIT, code, end == REC_END_SIGNAL, code,
               (long long)profile->retired, !alive && outcome.all_ended,
               (long long)outcome.ended_us, run);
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
    Digest *digest = digest_new(recording, &error);
    if (digest) {
        digest->profile->run = run;
        save_digest(store, run, digest);
        save_outcome(store, run, recording, alive, digest->profile);
    } else {
        store_fail(store, "%s", error->message);
    }
    save_details(store, run, recording);
    if (recording->config.pt.source != REC_PT_NONE)
        store_trace_save(store, run, folder);
    return digest;
}

static void remove_recording(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    rec_log_remove(folder);
    rmdir(parent);
}

/* Everything is decided under the store's lock, so that no earlier picture replaces a later one. */
bool recordings_save(Store *store, const char *folder, Recording *recording, Digest **digest,
                     GError **error)
{
    store_begin(store);
    int run = recordings_add_run(store, folder, recording);
    bool unfinished = is_running(store, run);
    bool alive = unfinished && rec_log_is_alive(recording->fd);
    *digest = unfinished ? replace_rows(store, run, folder, recording, alive) : NULL;
    if (!store_commit(store, error))
        return false;
    if (!alive)
        remove_recording(folder);
    return true;
}

/* A recording is made under the store's lock, so with that held it is either whole or abandoned.
 * Removes it if its maker or its remover was killed half-way. One that has something to say stays
 * even if its run is not in the store, which may have been replaced: saving adds the run. */
static bool remove_if_unwanted(Store *store, const char *folder, bool *removed, GError **error)
{
    store_begin(store);
    int run = find_run(store, folder);
    *removed = run ? !is_running(store, run) : rec_log_is_unused(folder);
    if (!store_commit(store, error))
        return false;
    if (*removed)
        remove_recording(folder);
    return true;
}

static bool save_or_remove(Store *store, const char *folder, SaveScope scope, GError **error)
{
    g_autoptr(Recording) recording = recording_open(folder, NULL);
    bool alive = recording && rec_log_is_alive(recording->fd);
    bool removed = false;
    if (alive && scope == SAVE_ENDED)
        return true;
    if (!alive && !remove_if_unwanted(store, folder, &removed, error))
        return false;
    if (removed)
        return true;
    if (!recording && !(recording = recording_open(folder, error)))
        return false;
    g_autoptr(Digest) digest = NULL;
    return recordings_save(store, folder, recording, &digest, error);
}

bool recordings_save_all(Store *store, SaveScope scope, GError **error)
{
    if (store_read_only(store))
        return true;
    g_autofree char *parent = recordings_folder(store);
    g_autoptr(GDir) folders = g_dir_open(parent, 0, NULL);
    if (!folders)
        return errno == ENOENT || fail(error, "%s: %s", parent, g_strerror(errno));
    bool saved = true;
    for (const char *name; (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        if (g_uuid_string_is_valid(name) &&
            !save_or_remove(store, folder, scope, saved ? error : NULL))
            saved = false;
    }
    rmdir(parent); /* if a process that was killed has left it empty */
    return saved;
}
