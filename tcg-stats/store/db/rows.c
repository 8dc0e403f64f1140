#include "store/db/rows.h"

/* A row more in a statement takes as long to prepare as this many statements take to start. */
enum { ROW_PREPARING_COST = 8, LARGEST_BATCH = 32 };

static int batch_size(size_t count)
{
    size_t size = 1;
    while (size < LARGEST_BATCH && 2 * size * size * ROW_PREPARING_COST <= count)
        size *= 2;
    return (int)size;
}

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

/* After a failure there is no statement, and each value is dropped as it comes. */
static void use_statement(Rows *rows, sqlite3_stmt *statement)
{
    rows->current = statement;
    rows->room = MAX(sqlite3_bind_parameter_count(statement), 1);
    g_free(rows->numbers);
    rows->numbers = g_new0(RowsNumber, rows->room);
}

Rows rows_new(Store *store, const char *table, int run, size_t count)
{
    g_autoptr(sqlite3_stmt) all = store_query(store, "SELECT * FROM %s", table);
    int columns = sqlite3_column_count(all) - 1;
    Rows rows = {.store = store, .single = prepare_insert(store, table, run, columns, 1)};
    int size = batch_size(count);
    if (size > 1) {
        rows.batch = prepare_insert(store, table, run, columns, size);
        rows.singles = count % size;
    }
    use_statement(&rows, rows.batch && !rows.singles ? rows.batch : rows.single);
    return rows;
}

void rows_insert(Rows *rows)
{
    store_step(rows->store, rows->current);
    rows->bound = 0;
    if (rows->singles && --rows->singles == 0)
        use_statement(rows, rows->batch);
}

void rows_clear(Rows *rows)
{
    g_assert(rows->bound == 0);
    g_free(rows->numbers);
    sqlite3_finalize(rows->single);
    sqlite3_finalize(rows->batch);
}
