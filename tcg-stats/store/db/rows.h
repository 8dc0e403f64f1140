/* Inserting one run's rows into a table, many to a statement, which is much the fastest way. Give
 * every column after `run`, row by row, and each column always the same type. Text and blobs must
 * last until their row is inserted. */
#ifndef STORE_DB_ROWS_H
#define STORE_DB_ROWS_H

#include "store/db/connection.h"

/* What a parameter holds, if its column is one of numbers. */
typedef struct {
    int64_t number;
    bool recorded; /* else it is NULL */
} RowsNumber;

typedef struct {
    Store *store;
    sqlite3_stmt *single, *batch;
    sqlite3_stmt *current;
    int bound, room;     /* parameters of the current statement */
    RowsNumber *numbers; /* by parameter */
    size_t singles;      /* rows to insert one at a time before the batches */
} Rows;

/* With the exact `count` of rows, they are inserted by rows_clear at the latest. With a count of 0,
 * each is inserted as soon as its last column is given. */
Rows rows_new(Store *store, const char *table, int run, size_t count);
void rows_clear(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)

void rows_insert(Rows *rows);

static inline void rows_next(Rows *rows)
{
    if (++rows->bound == rows->room)
        rows_insert(rows);
}

/* NULL unless it was `recorded`. A parameter keeps its value, and half of all need no other. */
static inline void rows_number_if(Rows *rows, bool recorded, int64_t number)
{
    RowsNumber *held = &rows->numbers[rows->bound];
    if (recorded && (!held->recorded || held->number != number))
        sqlite3_bind_int64(rows->current, rows->bound + 1, number);
    else if (!recorded && held->recorded)
        sqlite3_bind_null(rows->current, rows->bound + 1);
    *held = (RowsNumber){number, recorded};
    rows_next(rows);
}

static inline void rows_number(Rows *rows, int64_t number)
{
    rows_number_if(rows, true, number);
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
