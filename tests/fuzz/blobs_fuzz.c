/* The store's blobs, and its dialect. The input is "TABLE COLUMN N", a newline, and what to put in
 * the Nth row of seed.db. A trace's chunk is given as packets, and compressed here. */
#include "tests/fuzz/fuzz.h"

#include <zstd.h>

typedef struct {
    sqlite3_stmt *update;
    sqlite3_value *intact;
} Cell;

static Store *store;
static GHashTable *cells; /* by an input's first line */

static void check_store(void)
{
    GError *error = NULL;
    store_ok(store, &error);
    g_assert_no_error(error);
}

static void add_cells(const char *table, const char *column)
{
    g_autoptr(sqlite3_stmt) keys =
        store_query(store, "SELECT group_concat(name) FROM pragma_table_info(%Q) WHERE pk", table);
    g_assert_true(store_step(store, keys));
    const char *key = store_text(keys, 0) ?: "rowid";
    int64_t rows = store_number(store, "SELECT count(*) FROM %s", table);
    for (int i = 0; i < rows; i++) {
        g_autofree char *row =
            g_strdup_printf("(%s) = (SELECT %s FROM %s LIMIT 1 OFFSET %d)", key, key, table, i);
        g_autoptr(sqlite3_stmt) now =
            store_query(store, "SELECT %s FROM %s WHERE %s", column, table, row);
        g_assert_true(store_step(store, now));
        Cell cell = {store_query(store, "UPDATE %s SET %s = ? WHERE %s", table, column, row),
                     sqlite3_value_dup(sqlite3_column_value(now, 0))};
        g_hash_table_insert(cells, g_strdup_printf("%s %s %d", table, column, i),
                            g_memdup2(&cell, sizeof cell));
    }
}

void fuzz_start(void)
{
    store = fuzz_open_store("seed.db");
    cells = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(sqlite3_stmt) columns =
        store_query(store, "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
                           " WHERE t.type = 'table' AND (c.type = 'BLOB' OR c.name = 'dialect')");
    while (store_step(store, columns))
        add_cells(store_text(columns, 0), store_text(columns, 1));
    check_store();
    g_assert_cmpuint(g_hash_table_size(cells), >, 0);
}

static FuzzParts parts_of(const char *place)
{
    if (strstr(place, "detail") || strstr(place, "dialect"))
        return FUZZ_DETAILS;
    return strstr(place, "pt_") || strstr(place, "site") ? FUZZ_TRACE : FUZZ_COUNTS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = memchr(data, '\n', size);
    g_autofree char *place = g_strndup((const char *)data, newline ? newline - data : 0);
    const Cell *cell = g_hash_table_lookup(cells, place);
    if (!cell)
        return -1;
    const uint8_t *blob = newline + 1;
    size -= blob - data;
    size_t room = ZSTD_compressBound(size);
    g_autofree uint8_t *frame = g_malloc(room);
    if (g_str_has_prefix(place, "pt_chunk ")) {
        size = ZSTD_compress(frame, room, blob, size, 1);
        blob = frame;
    }
    sqlite3_bind_blob(cell->update, 1, blob, (int)size, SQLITE_STATIC);
    store_step(store, cell->update);
    check_store();
    fuzz_read_run(store, parts_of(place));
    sqlite3_bind_value(cell->update, 1, cell->intact);
    store_step(store, cell->update);
    check_store();
    return 0;
}
