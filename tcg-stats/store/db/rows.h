/* Inserting one run's rows into a table, many to a statement, which is much the fastest way. Give
 * every column after `run`, row by row. Text and blobs must last until their row is inserted. */
#ifndef STORE_DB_ROWS_H
#define STORE_DB_ROWS_H

#include "store/db/connection.h"

typedef struct {
    Store *store;
    sqlite3_stmt *single, *batch;
    sqlite3_stmt *current;
    int bound, room; /* parameters of the current statement */
    size_t singles;  /* rows to insert one at a time before the batches */
} Rows;

/* With the exact `count` of rows, they are inserted by rows_clear at the latest. With a count of 0,
 * each is inserted as soon as its last column is given. */
Rows rows_new(Store *store, const char *table, int run, int columns, size_t count);
void rows_clear(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)

void rows_insert(Rows *rows);

static inline void rows_next(Rows *rows)
{
    if (++rows->bound == rows->room)
        rows_insert(rows);
}

static inline void rows_number(Rows *rows, int64_t number)
{
    sqlite3_bind_int64(rows->current, rows->bound + 1, number);
    rows_next(rows);
}

/* NULL unless it was `recorded`. */
static inline void rows_number_if(Rows *rows, bool recorded, int64_t number)
{
    if (recorded)
        sqlite3_bind_int64(rows->current, rows->bound + 1, number);
    else
        sqlite3_bind_null(rows->current, rows->bound + 1);
    rows_next(rows);
}

/* Both give NULL for NULL. */
static inline void rows_text(Rows *rows, const char *text)
{
    sqlite3_bind_text(rows->current, rows->bound + 1, text, -1, SQLITE_STATIC);
    rows_next(rows);
}

static inline void rows_blob(Rows *rows, const void *bytes, size_t size)
{
    sqlite3_bind_blob64(rows->current, rows->bound + 1, bytes, size, SQLITE_STATIC);
    rows_next(rows);
}

#endif
