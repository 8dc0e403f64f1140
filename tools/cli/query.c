#include "tools/cli/query.h"

static void add_integer(Table *table, const char *column, int64_t number, Format format)
{
    bool for_people = format == FORMAT_TABLE && number >= 0;
    if (for_people && g_str_equal(column, "addr"))
        table_address(table, number);
    else if (for_people && g_str_equal(column, "retired"))
        table_count(table, number);
    else
        table_id(table, number);
}

static void add_blob(Table *table, sqlite3_stmt *query, int column)
{
    g_autoptr(GString) hex = g_string_new(NULL);
    const uint8_t *bytes = sqlite3_column_blob(query, column);
    for (int i = 0; i < sqlite3_column_bytes(query, column); i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    table_text(table, hex->str);
}

void query_fill(Store *store, sqlite3_stmt *query, Format format, Table *table)
{
    int columns = sqlite3_column_count(query);
    for (int i = 0; i < columns; i++)
        table_column(table, sqlite3_column_name(query, i));
    while (store_step(store, query)) {
        for (int i = 0; i < columns; i++) {
            int type = sqlite3_column_type(query, i);
            if (type == SQLITE_INTEGER)
                add_integer(table, sqlite3_column_name(query, i), sqlite3_column_int64(query, i),
                            format);
            else if (type == SQLITE_FLOAT)
                table_real(table, sqlite3_column_double(query, i), TABLE_ALL_DECIMALS);
            else if (type == SQLITE_BLOB)
                add_blob(table, query, i);
            else
                table_text(table, store_text(query, i));
        }
    }
}
