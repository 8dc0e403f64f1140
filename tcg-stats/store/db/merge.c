#include "store/db/merge.h"

static sqlite3_stmt *prepare_insert(Store *target, const char *table, sqlite3_stmt *row)
{
    sqlite3_str *names = sqlite3_str_new(NULL);
    g_autoptr(GString) marks = g_string_new(NULL);
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        sqlite3_str_appendf(names, "%s\"%w\"", i ? ", " : "", sqlite3_column_name(row, i));
        g_string_append(marks, i ? ", ?" : "?");
    }
    sqlite3_stmt *insert = store_query(target, "INSERT INTO \"%w\" (%s) VALUES (%s)", table,
                                       sqlite3_str_value(names), marks->str);
    sqlite3_free(sqlite3_str_finish(names));
    return insert;
}

static void copy_table(Store *target, int number, Store *source, int run, const char *table)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(source, "SELECT * FROM \"%w\" WHERE run = %d", table, run);
    if (!row)
        return;
    g_autoptr(sqlite3_stmt) insert = prepare_insert(target, table, row);
    int columns = sqlite3_column_count(row);
    int run_column = 0;
    while (run_column < columns && g_strcmp0(sqlite3_column_name(row, run_column), "run") != 0)
        run_column++;
    sqlite3_bind_int(insert, run_column + 1, number);
    while (store_step(source, row)) {
        for (int i = 0; i < columns; i++)
            if (i != run_column)
                sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
        store_step(target, insert);
    }
}

static void replace_rows(Store *target, int number, Store *source, int run)
{
    /* One transaction, in case the run is being saved again. */
    store_exec(source, "BEGIN");
    g_auto(GStrv) ours = store_run_tables(target);
    g_auto(GStrv) theirs = store_run_tables(source);
    for (char **table = ours; *table; table++) {
        if (!g_strv_contains((const char *const *)theirs, *table))
            continue;
        store_exec(target, "DELETE FROM \"%w\" WHERE run = %d", *table, number);
        copy_table(target, number, source, run, *table);
    }
    store_exec(source, "COMMIT");
}

static bool is_behind(Store *target, int number, Store *source, const StoreRun *run)
{
    static const char retired[] = "SELECT retired FROM run_rows WHERE run = %d";
    return store_run_is_provisional(target, number) &&
           (!store_run_is_provisional(source, run->run) ||
            store_number(target, retired, number) < store_number(source, retired, run->run));
}

MergeOutcome merge_run(Store *target, Store *source, const StoreRun *run, int *number)
{
    *number = (int)store_number(target, "SELECT run FROM run_rows WHERE uuid = %Q", run->uuid);
    bool known = *number != 0;
    if (known && !is_behind(target, *number, source, run))
        return MERGE_PRESENT;
    if (!known)
        *number = (int)store_number(target, "SELECT max(run) FROM run_rows") + 1;
    bool recorded_here =
        store_number(target, "SELECT provisional FROM run_rows WHERE run = %d", *number);
    replace_rows(target, *number, source, run->run);
    /* Otherwise a running run's recording would be sought beside the target, and taken for lost. */
    store_exec(target, "UPDATE run_rows SET provisional = %d WHERE run = %d AND state = 'running'",
               recorded_here, *number);
    return known ? MERGE_UPDATED : MERGE_ADDED;
}
