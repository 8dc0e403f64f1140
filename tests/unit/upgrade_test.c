/* Takes a store of this build's format to a made-up later one. */
#include "store/db/schema.h"
#include "store/db/store.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

typedef struct {
    char *folder, *path;
    GBytes *original;
} Old;

static enum { GO_ON, FAIL, DIE } halfway;

/* It writes more than SQLite's cache holds, so that the file changes before the commit. */
static void add_column(Store *store)
{
    store_exec(store, "ALTER TABLE run_rows ADD COLUMN novel; UPDATE run_rows SET novel = 1;"
                      " CREATE TABLE filler AS SELECT zeroblob(4000000)");
}

static void fill_column(Store *store)
{
    if (halfway == DIE)
        raise(SIGKILL);
    store_exec(store, "UPDATE run_rows SET novel = novel + %s", halfway == FAIL ? "absent" : "41");
}

static void upgrade(Store *store, int from)
{
    g_assert_cmpint(from, ==, STORE_FORMAT);
    add_column(store);
    fill_column(store);
}

static Store *open_later(const Old *old, GError **error)
{
    return store_open_with(old->path, STORE_EXISTING, (StoreFormat){STORE_FORMAT + 1, upgrade},
                           error);
}

static GBytes *read_file(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static void make_old(Old *old, G_GNUC_UNUSED const void *unused)
{
    halfway = GO_ON;
    old->folder = g_dir_make_tmp("tcg-stats-XXXXXX", NULL);
    old->path = g_build_filename(old->folder, "old.db", NULL);
    g_autoptr(Store) store = store_open(old->path, STORE_WRITABLE, NULL);
    store_exec(store, "INSERT INTO run_rows (uuid, state) VALUES ('u', 'complete')");
    g_assert_true(store_ok(store, NULL));
    old->original = read_file(old->path);
}

static void remove_old(Old *old, G_GNUC_UNUSED const void *unused)
{
    g_assert_no_errno(g_unlink(old->path));
    g_assert_no_errno(g_rmdir(old->folder));
    g_bytes_unref(old->original);
    g_free(old->path);
    g_free(old->folder);
}

static void assert_upgrades(const Old *old)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = open_later(old, &error);
    g_assert_no_error(error);
    g_assert_cmpint(store_number(store, "SELECT novel FROM run_rows WHERE uuid = 'u'"), ==, 42);
    g_assert_cmpint(store_number(store, "SELECT sum(format) FROM format_history"), ==,
                    STORE_FORMAT + STORE_FORMAT + 1);
}

static void assert_unchanged(const Old *old)
{
    g_autoptr(Store) store = store_open(old->path, STORE_EXISTING, NULL);
    g_assert_nonnull(store);
    g_autoptr(GBytes) now = read_file(old->path);
    g_assert_true(g_bytes_equal(now, old->original));
}

static void test_once(Old *old, G_GNUC_UNUSED const void *unused)
{
    g_autoptr(Store) opened_before = store_open(old->path, STORE_WRITABLE, NULL);
    assert_upgrades(old);
    assert_upgrades(old);
    g_autoptr(GError) error = NULL;
    store_begin(opened_before);
    g_assert_false(store_commit(opened_before, &error));
    g_assert_nonnull(strstr(error->message, "made by tcg-stats"));
    g_assert_null(store_open(old->path, STORE_EXISTING, NULL));
}

static void test_failure(Old *old, G_GNUC_UNUSED const void *unused)
{
    g_autoptr(GError) error = NULL;
    halfway = FAIL;
    g_assert_null(open_later(old, &error));
    g_assert_true(g_pattern_match_simple("cannot upgrade*old.db*absent", error->message));
    assert_unchanged(old);
    halfway = GO_ON;
    assert_upgrades(old);
}

static void test_kill(Old *old, G_GNUC_UNUSED const void *unused)
{
    if (fork() == 0) {
        halfway = DIE;
        _exit(open_later(old, NULL) != NULL);
    }
    int status = 0;
    wait(&status);
    g_assert_true(WIFSIGNALED(status));
    g_autoptr(GBytes) left = read_file(old->path);
    g_assert_false(g_bytes_equal(left, old->original));
    assert_unchanged(old);
    assert_upgrades(old);
}

static void test_read_only(Old *old, G_GNUC_UNUSED const void *unused)
{
    g_assert_no_errno(g_chmod(old->path, 0444));
    g_assert_no_errno(g_chmod(old->folder, 0755));
    if (getuid() == 0 && seteuid(NOBODY) != 0) {
        g_test_skip("there is no user but root");
        return;
    }
    assert_upgrades(old);
    g_assert_no_errno(seteuid(getuid()));
    assert_unchanged(old);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/upgrade/once", Old, NULL, make_old, test_once, remove_old);
    g_test_add("/upgrade/failure", Old, NULL, make_old, test_failure, remove_old);
    g_test_add("/upgrade/kill", Old, NULL, make_old, test_kill, remove_old);
    g_test_add("/upgrade/read-only", Old, NULL, make_old, test_read_only, remove_old);
    return g_test_run();
}
