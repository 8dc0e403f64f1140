#include "store/save/run.h"

#include "base/text.h"
#include "record/log/log.h"
#include "record/read/trace.h"
#include "store/save/pending.h"
#include "store/save/recordings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SAVING_CACHE_KIB = 384 };

/* A write past the limit on file size should fail like one to a full disk, not end the process. */
typedef struct sigaction SizeSignal;

static SizeSignal ignore_size_signal(void)
{
    SizeSignal before;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    return before;
}

static void restore_size_signal(SizeSignal *before)
{
    sigaction(SIGXFSZ, before, NULL);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SizeSignal, restore_size_signal)

/* --- Beginning --- */

/* A run that ends just now can remove the parent while that is still empty. */
static bool make_folder(const char *parent, const char *folder, const struct stat *store)
{
    enum { ATTEMPTS = 100 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!rec_make_folder(parent, store) && errno != EEXIST && errno != ENOENT)
            return false;
        if (rec_make_folder(folder, store))
            return true;
    }
    return false;
}

static bool make_recording(const Store *store, const char *folder, const StoreRunInfo *info,
                           GError **error)
{
    const char *const facts[REC_FACT_COUNT] = {
        [REC_FACT_LABEL] = info->label,     [REC_FACT_COMMAND] = info->command,
        [REC_FACT_ARCH] = info->arch,       [REC_FACT_CPU] = info->cpu,
        [REC_FACT_OPTIONS] = info->options, [REC_FACT_SYSROOT] = info->sysroot,
        [REC_FACT_DIALECT] = info->dialect,
    };
    g_autofree char *parent = g_path_get_dirname(folder);
    struct stat status;
    if (stat(store_real_path(store), &status) != 0 || !make_folder(parent, folder, &status))
        return fail(error, "%s: cannot make the recording: %s", parent, g_strerror(errno));
    return rec_log_create(folder, &info->config, facts, error);
}

static bool add_run(Store *store, const char *folder, const StoreRunInfo *info, GError **error)
{
    store_begin(store);
    if (!store_ok(store, error) || !make_recording(store, folder, info, error))
        return false;
    g_autoptr(Recording) recording = recording_open(folder, error);
    if (!recording)
        return false;
    recordings_add_run(store, folder, recording);
    return store_commit(store, error);
}

char *store_run_begin(const char *path, const StoreRunInfo *info, GError **error)
{
    if (info->label && store_names_run_number(info->label)) {
        (void)fail_usage(error, "the label '%s' would be taken for a run's number", info->label);
        return NULL;
    }
    G_GNUC_UNUSED g_auto(SizeSignal) size_signal = ignore_size_signal();
    g_autoptr(Store) store = store_open(path, STORE_WRITABLE, error);
    if (!store)
        return NULL;
    /* An earlier run's trouble is for tbstats to report. */
    pending_save(store, (PendingSave){.unasked = true}, NULL);

    g_autofree char *parent = recordings_folder(store);
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *folder = g_build_filename(parent, uuid, NULL);
    if (add_run(store, folder, info, error))
        return g_steal_pointer(&folder);
    recordings_remove(folder);
    return NULL;
}

static char *store_path_of(const char *folder)
{
    char *path = g_path_get_dirname(folder);
    path[strlen(path) - strlen(RECORDINGS_SUFFIX)] = '\0';
    return path;
}

char *store_run_begin_beside(const char *folder, StoreRunInfo info, GError **error)
{
    g_autoptr(Recording) recording = recording_open(folder, error);
    if (!recording)
        return NULL;
    g_autofree char *path = store_path_of(folder);
    info.options = recording->facts[REC_FACT_OPTIONS];
    info.config = recording->config;
    return store_run_begin(path, &info, error);
}

/* --- Ending --- */

static void append_block(GString *out, const Profile *profile, const ProfileBlock *block)
{
    const ProfileFunction *function = profile_function_of(profile, block);
    const RecMetrics *metrics = &profile->translations[block->best].metrics;
    g_autofree char *name = text_plain(function->name);
    g_autofree char *module = text_plain(profile_module_of(profile, block)->name);
    g_string_append_printf(out, "%8zu", (size_t)(block - profile->blocks) + 1);
    if (profile->config.exec)
        g_string_append_printf(out, " %15s %7.2f%%", text_count(block->executions).text,
                               100.0 * (double)block->retired / (double)MAX(profile->retired, 1));
    g_string_append_printf(out, " %5u", block->guest_insns);
    if (profile->config.jit)
        g_string_append_printf(out, " %4u %7u %10u %6u", metrics->ops, metrics->ops_opt,
                               metrics->host_bytes, metrics->spills);
    g_string_append_printf(out, "  %s:0x%" PRIx64 " %s+0x%" PRIx64 "\n", module, block->address,
                           name, block->address - function->address);
}

/* Without counts, the largest blocks stand in for the hottest. */
static void append_hottest(GString *out, const Profile *profile, size_t wanted)
{
    g_autofree SortKey *order = g_new(SortKey, profile->block_count);
    for (size_t i = 0; i < profile->block_count; i++) {
        const ProfileBlock *block = &profile->blocks[i];
        uint64_t bytes = profile->translations[block->best].metrics.host_bytes;
        order[i] = (SortKey){~(profile->config.exec ? block->retired : bytes), i};
    }
    sort_keys(order, profile->block_count);
    g_string_append_printf(out, "   block%s insns%s  place\n",
                           profile->config.exec ? "      executions coverage" : "",
                           profile->config.jit ? "  ops ops_opt host_bytes spills" : "");
    for (size_t i = 0; i < MIN(wanted, profile->block_count); i++)
        append_block(out, profile, &profile->blocks[order[i].index]);
}

/* The path as it would be typed here. */
static char *short_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    size_t length = strlen(here);
    bool below = strncmp(path, here, length) == 0 && path[length] == '/';
    return text_plain(below ? path + length + 1 : path);
}

static void append_counted(GString *out, Store *store, const Profile *profile)
{
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT counted FROM run_rows WHERE run = %d AND counted NOT NULL", profile->run);
    if (!store_step(store, row))
        return;
    g_autofree char *counted = text_plain(store_text(row, 0));
    g_string_append_printf(out, "; counted: %s", counted);
    if (!profile->block_count)
        g_string_append(out, ", which never began");
}

static char *make_report(Store *store, const Digest *digest, unsigned hottest, bool removed,
                         bool missed_stop)
{
    const Profile *profile = digest->profile;
    GString *out = g_string_new(NULL);
    if (hottest)
        append_hottest(out, profile, hottest);
    g_autofree char *path = short_path(store_path(store));
    if (removed)
        g_string_append_printf(out,
                               "tbemu: %s" RECORDINGS_SUFFIX " was removed during the run; "
                               "saving what is still in memory\n",
                               path);
    g_string_append_printf(out, "tbemu: saved run %d to %s: %s", profile->run, path,
                           text_amount(profile->block_count, "block").text);
    if (profile->config.exec)
        g_string_append_printf(out, ", %s", text_amount(profile->retired, "instruction").text);
    if (digest->process_count > 1)
        g_string_append_printf(out, ", %s processes", text_count(digest->process_count).text);
    g_autoptr(sqlite3_stmt) state = store_query(
        store, "SELECT state FROM run_rows WHERE run = %d AND state != 'complete'", profile->run);
    if (store_step(store, state))
        g_string_append_printf(out, " (%s)", store_text(state, 0));
    append_counted(out, store, profile);
    if (missed_stop)
        g_string_append(out, "; no function that stop= names was reached");
    return g_string_free(g_string_append_c(out, '\n'), false);
}

/* If the store has been removed it is made again, with the mode that it had. */
static Store *open_store_of(const char *folder, GError **error)
{
    g_autofree char *path = store_path_of(folder);
    const RecLog *log = rec_log_joined();
    int fd =
        log && access(path, F_OK) != 0 ? open(path, O_CREAT | O_EXCL | O_CLOEXEC, log->mode) : -1;
    if (fd >= 0) {
        fchmod(fd, log->mode);
        close(fd);
    }
    return store_open(path, STORE_WRITABLE, error);
}

static bool save_run(const char *folder, Recording *recording, unsigned hottest, char **report,
                     GError **error)
{
    G_GNUC_UNUSED g_auto(SizeSignal) size_signal = ignore_size_signal();
    g_autoptr(Store) store =
        recordings_can_save(recording, error) ? open_store_of(folder, error) : NULL;
    g_autoptr(Digest) digest = NULL;
    if (!store)
        return false;
    /* Saving appends, so pages beyond what the processor's cache holds would only slow it. */
    store_exec(store, "PRAGMA cache_size = -%d", SAVING_CACHE_KIB);
    bool missed_stop = *recording->config.pt.stop && !trace_reached_stop(folder);
    if (!recordings_save(store, folder, recording, &digest, error))
        return false;
    if (digest && report)
        *report =
            make_report(store, digest, hottest, recording_was_removed(recording), missed_stop);
    return true;
}

/* Unless it was removed from under the run, which still has it mapped, the recording goes only when
 * another process has finished the run. */
static Recording *open_own_recording(const char *folder, GError **error)
{
    g_autoptr(GError) trouble = NULL;
    Recording *recording = recording_open(folder, &trouble);
    if (recording)
        return recording;
    if (!rec_log_is_gone(folder))
        g_propagate_error(error, g_steal_pointer(&trouble));
    else if (rec_log_joined() && (recording = recording_from_memory(rec_log_joined(), error)))
        recording_read(recording);
    return recording;
}

bool store_run_end(const char *folder, unsigned hottest, char **report, GError **error)
{
    *report = NULL;
    g_autoptr(GError) trouble = NULL;
    g_autoptr(Recording) recording = open_own_recording(folder, &trouble);
    if (!recording)
        return !trouble || fail(error, "%s", trouble->message);

    bool first = recording->header->first_pid == (uint32_t)getpid();
    if ((!first && recordings_is_alive(recording)) ||
        save_run(folder, recording, hottest, first ? report : NULL, &trouble))
        return true;
    return fail(error, "%s; %s", trouble->message,
                recording_was_removed(recording)
                    ? "the recording was removed, so the run is lost"
                    : "the recording is kept, and the next tbstats will save it");
}

bool store_run_truncate(const char *folder, GError **error)
{
    G_GNUC_UNUSED g_auto(SizeSignal) size_signal = ignore_size_signal();
    g_autoptr(Store) store = open_store_of(folder, error);
    if (!store)
        return false;
    store_begin(store);
    store_exec(store, "UPDATE run_rows SET state = 'truncated' WHERE uuid = %Q",
               recordings_uuid(folder));
    return store_commit(store, error);
}

void store_vacate_folder(const char *folder)
{
    g_autofree char *recordings = g_path_get_dirname(folder);
    g_autofree char *home = g_path_get_dirname(recordings);
    g_autoptr(GDir) listing = g_dir_open(home, 0, NULL);
    if (!listing || !g_dir_read_name(listing) || g_dir_read_name(listing))
        return;
    g_autoptr(GDir) runs = g_dir_open(recordings, 0, NULL);
    for (const char *name; runs && (name = g_dir_read_name(runs));) {
        g_autofree char *each = g_build_filename(recordings, name, NULL);
        if (g_uuid_string_is_valid(name))
            recordings_remove(each);
    }
}
