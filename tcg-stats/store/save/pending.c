#include "store/save/pending.h"

#include "record/log/log.h"
#include "store/save/recordings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A mark in a recording's folder. */
#define FAILED "save-failed"

/* The recordings' folders. */
static GStrv list_folders(const Store *store, GError **error)
{
    g_autofree char *parent = recordings_folder(store);
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    if (!listing && errno != ENOENT) {
        (void)fail(error, "%s: %s", parent, g_strerror(errno));
        return NULL;
    }
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        if (g_uuid_string_is_valid(name))
            g_strv_builder_add(folders, folder);
    }
    if (listing)
        rmdir(parent); /* if a process that was killed has left it empty */
    return g_strv_builder_end(folders);
}

/* --- Listing their runs --- */

/* The store may have been removed or replaced since the run began. */
static void add_if_absent(Store *store, const char *folder)
{
    if (recordings_find_run(store, folder) || rec_log_is_unused(folder))
        return;
    g_autoptr(Recording) recording = recording_open(folder, NULL);
    if (recording)
        recordings_add_run(store, folder, recording);
}

/* The first unfinished run whose recording has gone, or 0. */
static int find_lost_run(Store *store)
{
    g_autofree char *parent = recordings_folder(store);
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT run, uuid FROM run_rows WHERE provisional AND state = 'running'");
    while (store_step(store, row)) {
        g_autofree char *folder = g_build_filename(parent, store_text(row, 1), NULL);
        if (rec_log_is_gone(folder))
            return sqlite3_column_int(row, 0);
    }
    return 0;
}

static bool truncate_lost_runs(Store *store, GError **error)
{
    g_autoptr(GString) runs = g_string_new(NULL);
    store_begin(store);
    for (int run; (run = find_lost_run(store));) {
        store_exec(store, "UPDATE run_rows SET state = 'truncated' WHERE run = %d", run);
        g_string_append_printf(runs, "%s%d", runs->len ? ", " : "", run);
    }
    return store_commit(store, error) &&
           (!runs->len ||
            fail(error,
                 "%s: run %s is truncated: its recording is no longer in %s" RECORDINGS_SUFFIX,
                 store_path(store), runs->str, store_path(store)));
}

bool pending_list_runs(Store *store, GError **error)
{
    if (store_read_only(store))
        return true;
    g_auto(GStrv) folders = list_folders(store, error);
    if (!folders)
        return false;
    for (char **folder = folders; *folder; folder++)
        add_if_absent(store, *folder);
    return find_lost_run(store) ? truncate_lost_runs(store, error) : store_ok(store, error);
}

/* --- Saving in a child process --- */

/* Writes why it failed, if it did, to `complaints`. */
static G_NORETURN void save_and_exit(const char *path, const char *folder, Recording *recording,
                                     int complaints)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* When memory runs out, the kernel should choose this process before any other. */
    (void)!write(open("/proc/self/oom_score_adj", O_WRONLY), "1000", strlen("1000"));
    GError *error = NULL;
    Digest *digest = NULL;
    Store *store = store_open(path, STORE_EXISTING, &error); /* a connection cannot be inherited */
    if (!store || !recordings_save(store, folder, recording, &digest, &error))
        (void)!write(complaints, error->message, strlen(error->message));
    _exit(0);
}

static char *read_to_end(int fd, const PendingSave *how)
{
    enum { STEP_MS = 100 };
    GString *text = g_string_new(NULL);
    for (ssize_t size = 1; size > 0;) {
        char bytes[PIPE_BUF];
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, STEP_MS) > 0) {
            size = read(fd, bytes, sizeof bytes);
            g_string_append_len(text, bytes, MAX(size, 0));
        } else if (how->on_wait) {
            how->on_wait(how->context);
        }
    }
    return g_string_free(text, false);
}

static bool save_in_child(const Store *store, const char *folder, Recording *recording,
                          const PendingSave *how, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "%s: cannot start to save it: %s", folder, g_strerror(errno));
    /* An ignored SIGCHLD would lose the status. Restoring it discards one that is pending. */
    struct sigaction before;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    pid_t child = fork();
    int cause = errno;
    if (child == 0)
        save_and_exit(store_path(store), folder, recording, ends[1]);
    close(ends[1]);
    g_autofree char *complaint = read_to_end(ends[0], how);
    close(ends[0]);
    int status = 0;
    if (child > 0)
        waitpid(child, &status, 0);
    sigaction(SIGCHLD, &before, NULL);

    if (child < 0)
        return fail(error, "%s: cannot start to save it: %s", folder, g_strerror(cause));
    if (WIFSIGNALED(status))
        return fail(error, "%s: the process that was saving it died of SIG%s%s", folder,
                    sigabbrev_np(WTERMSIG(status)) ?: "RT",
                    WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
    return !*complaint || fail(error, "%s", complaint);
}

/* --- Choosing what to save --- */

/* A recording is made under the store's lock, so with that held it is either whole or abandoned.
 * Removes it if its maker or its remover was killed half-way. One that has something to say stays
 * even if its run is not in the store, which may have been replaced: saving adds the run. */
static bool remove_if_unwanted(Store *store, const char *folder, bool *removed, GError **error)
{
    store_begin(store);
    int run = recordings_find_run(store, folder);
    *removed = run ? !store_run_is_provisional(store, run) || rec_log_is_gone(folder)
                   : rec_log_is_unused(folder);
    if (!store_commit(store, error))
        return false;
    if (*removed)
        recordings_remove(folder);
    return true;
}

static bool save_or_remove(Store *store, const char *folder, const PendingSave *how, GError **error)
{
    g_autoptr(Recording) recording = recording_open(folder, NULL);
    bool alive = recording && rec_log_is_alive(recording->fd);
    bool removed = false;
    if (how->unasked && (alive || rec_has_mark(folder, FAILED) ||
                         (recording && !recordings_can_save(recording, NULL))))
        return true;
    if (!alive && !remove_if_unwanted(store, folder, &removed, error))
        return false;
    if (removed)
        return true;
    if (!recording && !(recording = recording_open(folder, error)))
        return false;
    if (save_in_child(store, folder, recording, how, error))
        return true;
    rec_mark(folder, FAILED);
    return false;
}

bool pending_save(Store *store, PendingSave how, GError **error)
{
    if (store_read_only(store))
        return true;
    g_auto(GStrv) folders = list_folders(store, error);
    bool saved = folders != NULL;
    for (char **folder = folders; folders && *folder; folder++)
        if ((!how.uuid || g_str_equal(how.uuid, recordings_uuid(*folder))) &&
            !save_or_remove(store, *folder, &how, saved ? error : NULL))
            saved = false;
    return saved;
}
