#include "store/store.h"

#include "record/trace_config.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_WAIT_MS = 10 * 60 * 1000, WAIT_STEP_MS = 2 };

struct Store {
    sqlite3 *connection;
    char *path;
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

static void note_failure(Store *store)
{
    int code = sqlite3_errcode(store->connection);
    int cause = sqlite3_system_errno(store->connection);
    if (code == SQLITE_FULL)
        store_fail(store, "%s", g_strerror(ENOSPC));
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

void store_begin(Store *store)
{
    store_exec(store, "BEGIN IMMEDIATE");
}

bool store_commit(Store *store, GError **error)
{
    store_exec(store, "COMMIT");
    if (!sqlite3_get_autocommit(store->connection))
        sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
    return store_ok(store, error);
}

/* --- Opening --- */

/* Looks at the file before SQLite does, since that would recover another program's journal. */
static bool check_header(const char *path, StoreMode mode, GError **error)
{
    static const char magic[] = "SQLite format 3";
    struct {
        char magic[sizeof magic];
        uint32_t other[13];
        uint32_t application_id; /* big-endian */
    } header = {0};
    struct stat status;
    if (stat(path, &status) != 0)
        return (errno == ENOENT && mode == STORE_WRITABLE) ||
               fail(error, "%s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file, so it cannot be a store", path);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "%s: %s", path, g_strerror(errno));
    ssize_t size = read(fd, &header, sizeof header);
    close(fd);
    if (size == 0 || (memcmp(header.magic, magic, sizeof magic) == 0 &&
                      GUINT32_FROM_BE(header.application_id) == STORE_APPLICATION_ID))
        return true;
    return fail(error, "%s: not a tcg-stats store%s", path,
                mode == STORE_WRITABLE ? "; it is left as it is" : "");
}

/* SQLite's own handler backs off to 100 ms, far longer than most saves take. */
static int wait_for_lock(void *unused, int attempts)
{
    (void)unused;
    g_usleep(WAIT_STEP_MS * G_TIME_SPAN_MILLISECOND);
    return attempts < LONGEST_WAIT_MS / WAIT_STEP_MS;
}

static void connect_to_file(Store *store, StoreMode mode)
{
    /* To SQLite, a name such as ":memory:" or "file:x" is no file's. */
    g_autofree char *name = g_strconcat(store->path[0] == '/' ? "" : "./", store->path, NULL);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(name, &store->connection,
                        flags | (mode == STORE_WRITABLE ? SQLITE_OPEN_CREATE : 0), NULL)) {
        g_autofree char *folder = g_path_get_dirname(name);
        if (access(folder, W_OK) != 0)
            store_fail(store, "cannot write the store: %s", g_strerror(errno));
        note_failure(store);
        return;
    }
    g_autofree char *folder = g_path_get_dirname(sqlite3_db_filename(store->connection, "main"));
    store->read_only = sqlite3_db_readonly(store->connection, "main") || access(folder, W_OK) != 0;
    if (store->read_only && mode == STORE_WRITABLE)
        store_fail(store, "cannot write the store: it or its folder is read-only");
    sqlite3_busy_handler(store->connection, wait_for_lock, NULL);
    /* The journal makes a transaction safe from a killed process without any fsync. */
    store_exec(store,
               "PRAGMA synchronous = OFF; PRAGMA trusted_schema = OFF; PRAGMA page_size = %d",
               STORE_PAGE_SIZE);
}

static int check_version(Store *store)
{
    int version = (int)store_number(store, "PRAGMA user_version");
    if (version > schema_version())
        store_fail(store, "made by a later tcg-stats, in store format %d; this one reads up to %d",
                   version, schema_version());
    else if (version < 0)
        store_fail(store, "not a tcg-stats store");
    return version;
}

static bool make_current(Store *store, StoreMode mode, GError **error)
{
    int version = check_version(store);
    if (version == 0 && mode == STORE_EXISTING)
        store_fail(store, "the store is empty");
    if (version >= schema_version())
        return store_ok(store, error);
    if (store->read_only)
        store_fail(store, "store format %d must be upgraded: use a writable copy", version);
    store_begin(store);
    version = check_version(store); /* another process may have got there first */
    if (!store->failure)
        schema_upgrade(store, version);
    return store_commit(store, error);
}

Store *store_open(const char *path, StoreMode mode, GError **error)
{
    if (!check_header(path, mode, error))
        return NULL;
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    connect_to_file(store, mode);
    return store_ok(store, error) && make_current(store, mode, error) ? g_steal_pointer(&store)
                                                                      : NULL;
}

void store_close(Store *store)
{
    if (!store)
        return;
    sqlite3_close_v2(store->connection);
    g_clear_error(&store->failure);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const Store *store)
{
    return store->path;
}

bool store_read_only(const Store *store)
{
    return store->read_only;
}

sqlite3 *store_connection(const Store *store)
{
    return store->connection;
}

/* --- Runs --- */

bool store_names_run_number(const char *text)
{
    return text[0] && !text[strspn(text, "0123456789")];
}

static StoreRun *read_run(sqlite3_stmt *row)
{
    StoreRun *run = g_new0(StoreRun, 1);
    int column = 0;
    run->run = sqlite3_column_int(row, column++);
    char **texts[] = {&run->uuid,  &run->label,   &run->command, &run->arch,
                      &run->state, &run->sysroot, &run->dialect};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(store_text(row, column++));
    run->config.jit = sqlite3_column_int(row, column++);
    run->config.exec = sqlite3_column_int(row, column++);
    run->config.sample_hz = sqlite3_column_int(row, column++);
    run->config.calls = sqlite3_column_int(row, column++);
    run->config.bbv = sqlite3_column_int64(row, column++);

    RecValuesConfig *values = &run->config.values;
    values->kinds = sqlite3_column_int(row, column++);
    values->located = sqlite3_column_int(row, column++);
    g_strlcpy(values->only, store_text(row, column++), sizeof values->only);

    RecPtConfig *pt = &run->config.pt;
    const char *source_name = store_text(row, column++);
    for (RecPtSource source = REC_PT_NONE; source <= REC_PT_EXTERNAL; source++)
        if (g_strcmp0(trace_source_name(source), source_name) == 0)
            pt->source = source;
    pt->ring = sqlite3_column_int64(row, column++);
    pt->max = sqlite3_column_int64(row, column++);
    g_strlcpy(pt->only, store_text(row, column), sizeof pt->only);
    return run;
}

StoreRun *store_find_run(Store *store, const char *which, GError **error)
{
    bool by_number = which && store_names_run_number(which);
    g_autoptr(sqlite3_stmt) row = store_query(
        store,
        "SELECT run, ifnull(uuid, ''), label, ifnull(command, ''), ifnull(arch, ''),"
        " ifnull(state, ''), sysroot, ifnull(dialect, ''), jit, exec, sample_hz, calls, bbv,"
        " vartrace, vartrace_located, ifnull(vartrace_only, ''), pt_source, pt_ring, pt_max, "
        "ifnull(pt_only, '') FROM run_rows"
        " WHERE %Q IS NULL OR %s = %Q ORDER BY run DESC LIMIT 1",
        which, by_number ? "run" : "label", which);
    if (store_step(store, row))
        return read_run(row);
    if (which)
        store_fail(store, "no run %s '%s'; `tbstats runs` lists them",
                   by_number ? "has the number" : "has the label", which);
    store_fail(store, "the store has no runs");
    store_ok(store, error);
    return NULL;
}

void store_run_free(StoreRun *run)
{
    if (!run)
        return;
    g_free(run->uuid);
    g_free(run->label);
    g_free(run->command);
    g_free(run->arch);
    g_free(run->state);
    g_free(run->sysroot);
    g_free(run->dialect);
    g_free(run);
}

GStrv store_run_tables(Store *store)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT name FROM sqlite_schema WHERE type = 'table'"
                           " AND (name GLOB '*_rows' OR name GLOB 'pt_*')");
    while (store_step(store, row))
        if (sqlite3_table_column_metadata(store->connection, "main", store_text(row, 0), "run",
                                          NULL, NULL, NULL, NULL, NULL) == SQLITE_OK)
            g_strv_builder_add(names, store_text(row, 0));
    return g_strv_builder_end(names);
}
