/* A connection to a store, and its runs. docs/store.md describes the file.
 *
 * Errors are sticky: after a statement fails, every later one does nothing, and store_ok reports
 * the first failure. So a caller runs its statements in a row and checks once. */
#ifndef STORE_DB_STORE_H
#define STORE_DB_STORE_H

#include "base/error.h"
#include "record/code/region.h"
#include "record/code/site.h"
#include "record/config.h"
#include "record/states.h"

#include <sqlite3.h>

#define STORE_DEFAULT_PATH "tb-stats.db"

typedef struct Store Store;

typedef enum {
    STORE_EXISTING, /* which may be read-only */
    STORE_WRITABLE, /* made if it is missing or empty */
} StoreMode;

/* Step N brings a store from format N to N + 1, in its caller's transaction. An empty file is in
 * format 0. */
typedef void StoreStep(Store *store);

typedef struct {
    StoreStep *const *steps;
    int format; /* the number of steps */
} StoreSchema;

/* Refuses, and leaves alone, a file that is not a store or is in a later format. Upgrades one in
 * an earlier format, or if that is read-only a temporary copy of it. */
Store *store_open(const char *path, StoreMode mode, GError **error);
Store *store_open_with(const char *path, StoreMode mode, const StoreSchema *schema, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_path(const Store *store);
bool store_read_only(const Store *store);
sqlite3 *store_connection(const Store *store);

/* --- Statements. Formats are sqlite3_mprintf's: %d, %lld, and %Q for a string or NULL. --- */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Runs any number of statements. */
void store_exec(Store *store, const char *format, ...);

/* Prepares one statement. NULL after a failure, which store_step and sqlite3_bind_* accept. */
sqlite3_stmt *store_query(Store *store, const char *format, ...);

/* Whether there is another row. After the last, the statement is reset for use again. */
bool store_step(Store *store, sqlite3_stmt *statement);

/* The first column of the first row, or 0. */
int64_t store_number(Store *store, const char *format, ...);

/* A column of the current row: NULL for SQL's NULL, else good until the next step. */
static inline const char *store_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

/* Makes the store fail with a cause of the caller's, unless it has failed already. */
void store_fail(Store *store, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether nothing has failed. Otherwise hands over the error, which names the file, and clears it.
 */
bool store_ok(Store *store, GError **error);

/* A write transaction. store_begin waits for other writers; store_commit rolls back instead if
 * anything has failed, and then reports as store_ok does. */
void store_begin(Store *store);
/* The same for a change to one run alone. It spares the syncs if the store holds no other. */
void store_begin_run(Store *store, const char *uuid);
bool store_commit(Store *store, GError **error);

/* --- Runs (runs.c) --- */

typedef struct {
    int run;
    char *uuid, *label, *command, *arch, *state; /* only the label may be NULL */
    char *sysroot;                               /* or NULL */
    char *dialect;                               /* see ir/pack.h */
    RecConfig config;                            /* what was recorded */
} StoreRun;

/* Whether the text would be taken for a run's number, and so cannot be a label. */
bool store_names_run_number(const char *text);

/* `which` is a run's number, a label, meaning its latest run, or NULL for the store's latest. */
StoreRun *store_find_run(Store *store, const char *which, GError **error);
void store_run_free(StoreRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreRun, store_run_free)

/* The tables that hold runs: ours are named *_rows or pt_*. Each has a column `run`, and no other
 * column refers to a run, so deleting or copying a run needs to know nothing else. The caller frees
 * the vector. */
GStrv store_run_tables(Store *store);

#endif
