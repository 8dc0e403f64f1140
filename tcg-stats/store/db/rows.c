#include "store/db/rows.h"

enum { BATCH_ROWS = 16, LEAST_BATCHES = 8 };

/* OR FAIL spares SQLite a journal for each statement; the transaction is rolled back anyway. */
static sqlite3_stmt *prepare_insert(Store *store, const char *table, int run, int columns, int rows)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (int row = 0; row < rows; row++) {
        g_string_append_printf(values, "%s(%d", row ? "," : "", run);
        for (int column = 0; column < columns; column++)
            g_string_append(values, ",?");
        g_string_append_c(values, ')');
    }
    return store_query(store, "INSERT OR FAIL INTO %s VALUES %s", table, values->str);
}

static void choose_statement(Rows *rows)
{
    rows->current = rows->singles || !rows->batch ? rows->single : rows->batch;
    rows->bound = 0;
    rows->room = sqlite3_bind_parameter_count(rows->current);
}

Rows rows_new(Store *store, const char *table, int run, int columns, size_t count)
{
    Rows rows = {.store = store, .single = prepare_insert(store, table, run, columns, 1)};
    if (count >= LEAST_BATCHES * BATCH_ROWS) {
        rows.batch = prepare_insert(store, table, run, columns, BATCH_ROWS);
        rows.singles = count % BATCH_ROWS;
    }
    choose_statement(&rows);
    return rows;
}

void rows_insert(Rows *rows)
{
    store_step(rows->store, rows->current);
    if (rows->singles)
        rows->singles--;
    choose_statement(rows);
}

void rows_clear(Rows *rows)
{
    g_assert(!rows->current || rows->bound == 0);
    sqlite3_finalize(rows->single);
    sqlite3_finalize(rows->batch);
}
