/* tbstats runs: the runs in a store, and their processes. */
#include "tools/cli/query.h"
#include "tools/commands/tables.h"

enum { EVERY_RUN = 0, NO_LIMIT = -1, PROCESSES_IN_TEXT = 20 };

static gboolean only_processes;

static Table *list_runs(const Invocation *call, int run)
{
    g_autoptr(sqlite3_stmt) query = store_query(
        call->store,
        "SELECT run, label, state, exit_status, signal, started, round(seconds, 2) AS seconds,"
        " (SELECT count(*) FROM processes WHERE run = r.run) AS processes, retired, pt_source,"
        " command, options, arch, cpu, version, uuid, counted FROM runs r"
        " WHERE %d IN (run, %d) ORDER BY run",
        run, EVERY_RUN);
    Table *table = table_new(TABLE_ROWS, "runs", NULL, NULL);
    query_fill(call->store, query, call->format, table);
    table_hide(table, "options arch cpu version uuid");
    table_optional(table,
                   "started pt_source counted seconds processes signal exit_status label retired");
    return table;
}

static Table *list_processes(const Invocation *call, int run, const char *title, int limit)
{
    g_autoptr(sqlite3_stmt) query = store_query(
        call->store,
        "SELECT run, process, parent, pid, ended_by, exit_status, signal, retired, program"
        " FROM processes WHERE %d IN (run, %d) ORDER BY run, process LIMIT %d",
        run, EVERY_RUN, limit);
    Table *table = table_new(TABLE_ROWS, "processes", title, NULL);
    query_fill(call->store, query, call->format, table);
    table_optional(table, "pid signal exit_status retired");
    return table;
}

Table *runs_process_table(const Invocation *call, int run, int limit)
{
    g_autofree char *title = g_strdup_printf("Processes of run %d", run);
    Table *table = list_processes(call, run, title, limit);
    table_hide(table, "run");
    return table;
}

/* Under the runs in text: the first processes of one run, if it has several. */
static Table *glimpse_processes(const Invocation *call, int run)
{
    if (run == EVERY_RUN)
        run = (int)store_number(call->store, "SELECT max(run) FROM runs");
    int count =
        (int)store_number(call->store, "SELECT count(*) FROM processes WHERE run = %d", run);
    if (count < 2)
        return NULL;
    Table *table = runs_process_table(call, run, PROCESSES_IN_TEXT);
    if (count > PROCESSES_IN_TEXT)
        table_note(table, "%d more: tbstats runs --processes --run %d", count - PROCESSES_IN_TEXT,
                   run);
    return table;
}

static bool run_runs(Invocation *call, GError **error)
{
    if (!(call->which_run ? command_open_run : command_open_store)(call, error))
        return false;
    int run = call->which_run ? call->run->run : EVERY_RUN;
    g_autoptr(Table) runs = only_processes ? NULL : list_runs(call, run);
    g_autoptr(Table) processes = runs && call->format == FORMAT_TABLE
                                     ? glimpse_processes(call, run)
                                     : list_processes(call, run, NULL, NO_LIMIT);
    if (!store_ok(call->store, error))
        return false;
    if (runs)
        table_print_all((Table *[]){runs, processes}, 2, runs, call->format);
    else
        table_print(processes, call->format);
    return true;
}

const Command runs_command = {
    .name = "runs",
    .summary = "list the runs and their processes",
    .help = "Lists every run, unless --run chooses one.",
    .examples = "  tbstats runs\n"
                "  tbstats runs --processes --run 3 --format csv",
    .takes = TAKES_ALL,
    .options =
        (const GOptionEntry[]){
            {"processes", 0, 0, G_OPTION_ARG_NONE, &only_processes, "list only the processes",
             NULL},
            G_OPTION_ENTRY_NULL,
        },
    .run = run_runs,
};
