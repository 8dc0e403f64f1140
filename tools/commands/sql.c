/* tbstats sql: any query on the store's views. */
#include "debug/demangle.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/cli/query.h"

/* The views and their columns, for an error about a name. */
static char *describe_views(Store *store)
{
    GString *text = g_string_new(NULL);
    g_autoptr(sqlite3_stmt) view = store_query(
        store, "SELECT s.name, (SELECT group_concat(name, ', ') FROM pragma_table_info(s.name))"
               " FROM sqlite_schema s WHERE type = 'view'");
    while (store_step(store, view))
        g_string_append_printf(text, "\n  %s(%s)", store_text(view, 0), store_text(view, 1));
    return g_string_free(text, false);
}

static bool check_query(Store *store, sqlite3_stmt *query, const char *rest, GError **error)
{
    g_autoptr(sqlite3_stmt) another = NULL;
    if (!query)
        return fail_usage(error, "the query is empty");
    if (sqlite3_prepare_v2(store_connection(store), rest, -1, &another, NULL) || another)
        return fail_usage(error, "give one query at a time");
    if (!sqlite3_stmt_readonly(query))
        return fail(error, "%s: sql only reads the store", store_path(store));
    for (int i = 1; i <= sqlite3_bind_parameter_count(query); i++) {
        const char *name = sqlite3_bind_parameter_name(query, i);
        if (g_strcmp0(name, ":run") != 0)
            return fail_usage(error, "%s has no value; the only parameter is :run", name ?: "?");
    }
    return true;
}

static void demangle_value(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const char *symbol = (const char *)sqlite3_value_text(values[0]);
    char *name = symbol ? demangle(symbol) : NULL;
    if (name)
        sqlite3_result_text(context, name, -1, g_free);
    else
        sqlite3_result_value(context, values[0]);
}

static bool run_sql(Invocation *call, GError **error)
{
    if (!command_open_store(call, error))
        return false;
    sqlite3 *connection = store_connection(call->store);
    g_autoptr(sqlite3_stmt) query = NULL;
    const char *rest = NULL;
    store_exec(call->store, "PRAGMA query_only = ON");
    sqlite3_create_function(connection, "demangle", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                            demangle_value, NULL, NULL);
    if (sqlite3_prepare_v2(connection, call->args[0], -1, &query, &rest) != SQLITE_OK) {
        g_autofree char *cause = g_strdup(sqlite3_errmsg(connection));
        bool misnamed = strstr(cause, "no such table") || strstr(cause, "no such column");
        g_autofree char *views = misnamed ? describe_views(call->store) : g_strdup("");
        return fail(error, "%s: %s%s%s", call->store_path, cause, misnamed ? "; the views are" : "",
                    views);
    }
    if (!check_query(call->store, query, rest, error))
        return false;

    int run_parameter = sqlite3_bind_parameter_index(query, ":run");
    if (!run_parameter && call->which_run)
        return fail_usage(error,
                          "--run sets :run, which the query does not use; add `WHERE run = :run`");
    if (run_parameter) {
        if (!command_open_run(call, error))
            return false;
        sqlite3_bind_int(query, run_parameter, call->run->run);
    }
    g_autoptr(Table) table = table_new(TABLE_ROWS, "rows", NULL, NULL);
    g_auto(Progress) progress = progress_start("running the query", 0);
    progress_attach(&progress, connection);
    query_fill(call->store, query, call->format, table);
    if (!store_ok(call->store, error))
        return false;
    table_print(table, call->format);
    return true;
}

const Command sql_command = {
    .name = "sql",
    .arguments = "QUERY",
    .summary = "query the store's views with SQL",
    .help = "The views include runs, modules, processes, threads, phases, blocks, translations,\n"
            "insns, functions, edges, pt_blocks and pt_gaps. They hold every run; the\n"
            "parameter :run is the one that --run chooses. A function column has the\n"
            "linker's name, and demangle(function) gives the readable one.",
    .examples = "  tbstats sql 'SELECT function, calls FROM functions WHERE run = :run\n"
                "               ORDER BY calls DESC LIMIT 5'\n"
                "  tbstats sql --format csv 'SELECT * FROM blocks WHERE spills > 0'",
    .takes = TAKES_ALL,
    .min_args = 1,
    .max_args = 1,
    .run = run_sql,
};
