/* A connection to a store's file: its statements and transactions. It knows no table.
 *
 * Errors are sticky: after a statement fails, every later one does nothing, and store_ok reports
 * the first failure. So a caller runs its statements in a row and checks once. */
#ifndef STORE_DB_CONNECTION_H
#define STORE_DB_CONNECTION_H

#include "store/db/file.h"

#include <stdint.h>

typedef struct Store Store;

/* Refuses, and leaves alone, a file that is not a store. */
Store *store_connect(const char *path, StoreMode mode, int newest_format, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* An empty file is in format 0. The store fails if its format is later than `newest_format`. */
int store_format(Store *store);

/* Goes on in a temporary copy of a read-only store, and begins a transaction there. The store still
 * counts as read-only. */
void store_begin_in_copy(Store *store);

const char *store_path(const Store *store);      /* as it was given */
const char *store_real_path(const Store *store); /* absolute, with no link in it */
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
bool store_commit(Store *store, GError **error);

#endif
