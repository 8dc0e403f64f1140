#include "store/db/connection.h"

#include "base/version.h"
#include "store/db/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { STORE_PAGE_SIZE = 16384 };

struct Store {
    sqlite3 *connection;
    char *path;
    StoreFile file;
    StoreWait wait;
    int newest_format;
    bool read_only;
    GError *failure;
};

/* --- Statements --- */

void store_fail(Store *store, const char *format, ...)
{
    if (store->failure)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    (void)fail(&store->failure, "%s: %s", store->path, cause);
}

/* The journal goes beside the file that a link leads to. */
static char *folder_of(const char *path)
{
    g_autofree char *file = realpath(path, NULL);
    return g_path_get_dirname(file ? file : path);
}

/* When SQLite cannot make a file it tries to read it, and keeps only that error. */
static void note_unmade_file(Store *store)
{
    g_autofree char *folder = folder_of(store->path);
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    bool known = fd < 0 && errno != EOPNOTSUPP;
    store_fail(store, "cannot make it or its journal%s%s", known ? ": " : "",
               known ? g_strerror(errno) : "");
    if (fd >= 0)
        close(fd);
}

/* Where SQLite's own words would mislead, or hide the cause. Call it straight after the failure:
 * sqlite3_system_errno misses that of a COMMIT. */
static void note_failure(Store *store)
{
    int cause = errno;
    int code = sqlite3_errcode(store->connection);
    cause = sqlite3_system_errno(store->connection) ?: cause;
    if (code == SQLITE_FULL)
        store_fail(store, "%s", g_strerror(ENOSPC));
    else if (sqlite3_extended_errcode(store->connection) == SQLITE_READONLY_ROLLBACK)
        store_fail(store, "a save was cut short, and cannot be undone in a read-only store; use a "
                          "writable copy of it and of its -journal file");
    else if (code == SQLITE_CANTOPEN && cause == ENOENT)
        note_unmade_file(store);
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
        store_fail(store, "%s: %s", sqlite3_errmsg(store->connection), g_strerror(cause));
    else
        store_fail(store, "%s", sqlite3_errmsg(store->connection));
}

bool store_ok(Store *store, GError **error)
{
    if (!store->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&store->failure));
    return false;
}

void store_exec(Store *store, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);
    if (!store->failure && sqlite3_exec(store->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(store);
    sqlite3_free(sql);
}

static sqlite3_stmt *prepare(Store *store, const char *format, va_list args)
{
    sqlite3_stmt *statement = NULL;
    char *sql = sqlite3_vmprintf(format, args);
    if (!store->failure &&
        sqlite3_prepare_v2(store->connection, sql, -1, &statement, NULL) != SQLITE_OK)
        note_failure(store);
    sqlite3_free(sql);
    return statement;
}

sqlite3_stmt *store_query(Store *store, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sqlite3_stmt *statement = prepare(store, format, args);
    va_end(args);
    return statement;
}

bool store_step(Store *store, sqlite3_stmt *statement)
{
    int result = store->failure || !statement ? SQLITE_DONE : sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        note_failure(store);
    sqlite3_reset(statement);
    return false;
}

int64_t store_number(Store *store, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(sqlite3_stmt) query = prepare(store, format, args);
    va_end(args);
    return store_step(store, query) ? sqlite3_column_int64(query, 0) : 0;
}

/* --- Transactions --- */

/* It may be beyond this SQLite to read a later format's tables. */
static void refuse_format(Store *store, int format)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT version FROM format_history WHERE format = %d", format);
    const char *version = store_step(store, row) ? store_text(row, 0) : NULL;
    g_clear_error(&store->failure);
    store_fail(store,
               "made by %s%s in store format %d; this is tcg-stats " TCG_STATS_VERSION
               ", which reads up to format %d",
               version ? "tcg-stats " : "a later tcg-stats", version ? version : "", format,
               store->newest_format);
}

int store_format(Store *store)
{
    int format = (int)store_number(store, "PRAGMA user_version");
    if (format > store->newest_format)
        refuse_format(store, format);
    else if (format < 0)
        store_fail(store, "not a tcg-stats store");
    return MAX(format, 0);
}

static void check_writable(Store *store)
{
    if (store->read_only)
        store_fail(store, "cannot write the store: it or its folder is read-only");
}

void store_begin(Store *store)
{
    check_writable(store);
    store_exec(store, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
    store_format(store); /* a later version may have upgraded it since it was opened */
}

bool store_commit(Store *store, GError **error)
{
    store_exec(store, "COMMIT");
    if (!sqlite3_get_autocommit(store->connection))
        sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
    /* After a failed write SQLite leaves the undoing to the next read, and the disk full till then.
     */
    if (store->failure)
        sqlite3_exec(store->connection, "PRAGMA user_version", NULL, NULL, NULL);
    return store_ok(store, error);
}

/* --- Opening --- */

/* Giving up fails the store, since SQLite would wait again for each page that it has to write. */
static int wait_for_lock(void *context, int attempts)
{
    Store *store = context;
    if (!store->failure && !store_wait(&store->wait, store->path, attempts))
        store_fail(store, "another process has kept it locked for %d minutes",
                   STORE_LONGEST_WAIT_MINUTES);
    return !store->failure;
}

static void connect_to_file(Store *store, StoreMode mode)
{
    int flags = SQLITE_OPEN_READWRITE | (mode == STORE_WRITABLE ? SQLITE_OPEN_CREATE : 0);
    g_autofree char *folder = folder_of(store->path);
    int folder_trouble = faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0 ? 0 : errno;
    if (!store_file_open(&store->file, store->path,
                         SQLITE_OPEN_NOMUTEX | (folder_trouble ? SQLITE_OPEN_READONLY : flags),
                         &store->connection)) {
        if (folder_trouble && mode == STORE_WRITABLE)
            store_fail(store, "cannot write the store: %s", g_strerror(folder_trouble));
        else if (!store->connection)
            store_fail(store, "%s", g_strerror(errno));
        else
            note_failure(store);
        return;
    }
    store->read_only = sqlite3_db_readonly(store->connection, "main");
    if (mode == STORE_WRITABLE)
        check_writable(store);
    sqlite3_busy_handler(store->connection, wait_for_lock, store);
    store_exec(store, "PRAGMA trusted_schema = OFF; PRAGMA page_size = %d", STORE_PAGE_SIZE);
}

/* SQLite keeps a database with no name in a temporary file, which goes when it is closed. */
void store_begin_in_copy(Store *store)
{
    sqlite3 *original = store->connection;
    sqlite3_backup *backup = NULL;
    if (sqlite3_open_v2("", &store->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) == SQLITE_OK)
        backup = sqlite3_backup_init(store->connection, "main", original, "main");
    int result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(store->connection);
    sqlite3_backup_finish(backup);
    sqlite3_close_v2(original);
    if (result != SQLITE_DONE)
        store_fail(store, "cannot make a temporary copy: %s", sqlite3_errstr(result));
    store_exec(store, "PRAGMA trusted_schema = OFF; BEGIN");
}

Store *store_connect(const char *path, StoreMode mode, int newest_format, GError **error)
{
    if (!store_file_check(path, mode, error))
        return NULL;
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->newest_format = newest_format;
    connect_to_file(store, mode);
    return store_ok(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store)
{
    if (!store)
        return;
    sqlite3_close_v2(store->connection);
    store_wait_clear(&store->wait);
    store_file_clear(&store->file);
    g_clear_error(&store->failure);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const Store *store)
{
    return store->path;
}

const char *store_real_path(const Store *store)
{
    return store->file.path;
}

bool store_read_only(const Store *store)
{
    return store->read_only;
}

sqlite3 *store_connection(const Store *store)
{
    return store->connection;
}
