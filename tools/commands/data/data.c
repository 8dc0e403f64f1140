/* tbstats data: reads and writes by field, variable and type. */
#include "tools/analysis/locate.h"
#include "tools/analysis/scope.h"
#include "tools/commands/data/tables.h"

static char *by_option, *rows_option, *sort_option, *why_option;

static bool explain(const Invocation *call, const Profile *profile, DataNames *names,
                    GError **error)
{
    ProfileInsn insn;
    if (!locate_insn(profile, why_option, &insn, error))
        return false;
    const Access *access = data_names_access(names, &insn);
    if (!access)
        return fail(error, "no load or store ran at '%s'; --by site lists those that did",
                    why_option);
    Namer *namer = data_names_module(names, profile->functions[insn.function].module);
    g_auto(GStrv) steps = namer ? namer_explain(namer, access->address) : NULL;
    if (!steps)
        return fail(error, "%s: %s", why_option, access->detail);
    g_autoptr(Table) table = table_new(TABLE_ROWS, "why", NULL, "step reasoning");
    for (unsigned i = 0; steps[i]; i++) {
        table_id(table, i + 1);
        table_text(table, steps[i]);
    }
    table_print(table, call->format);
    return true;
}

static bool print_layout(const Invocation *call, const DataReport *report, GError **error)
{
    g_autoptr(Table) table = data_layout(report, call->args[0], call->format == FORMAT_TABLE);
    if (!table)
        return fail(error,
                    "no access is known to be to a struct '%s'; --by type lists those that are",
                    call->args[0]);
    table_print(table, call->format);
    return true;
}

static void print_overview(const Invocation *call, const DataReport *report, uint64_t rows)
{
    g_autoptr(Table) classes = data_table(report, DATA_BY_CLASS, UINT64_MAX);
    g_autoptr(Table) fields = data_table(report, DATA_BY_FIELD, rows);
    g_autoptr(Table) variables = data_table(report, DATA_BY_VARIABLE, rows);
    g_autoptr(Table) layout = data_layout(report, NULL, call->format == FORMAT_TABLE);
    if (!table_row_count(fields) && call->format == FORMAT_TABLE)
        table_note(fields, "no access is known to be to a struct; is the program built with -g?");
    Table *const tables[] = {classes, fields, variables, layout};
    table_print_all(tables, G_N_ELEMENTS(tables), fields, call->format);
}

/* Its DataSort, or -1. */
static int choose_sort(const Invocation *call, GError **error)
{
    static const char *const keys[] = {"accesses", "l1d_misses", "ll_misses", NULL};
    int sort = sort_option ? command_choose("sort key", sort_option, keys, error) : 0;
    if (sort <= DATA_SORT_ACCESSES || model_is_on(&call->run->config.model))
        return sort;
    command_lacks(call, "misses", "-model default", error);
    return -1;
}

static bool run_data(Invocation *call, GError **error)
{
    int by = by_option ? command_choose("grouping", by_option, data_groupings, error) : 0;
    uint64_t rows = 0;
    if (by < 0 || !command_row_limit(rows_option, &rows, error))
        return false;
    if (!!by_option + !!why_option + call->arg_count > 1)
        return fail_usage(error, "give only one of --by, --why and STRUCT");
    g_autoptr(Scope) scope = scope_load(call, error);
    int sort = scope ? choose_sort(call, error) : -1;
    if (sort < 0)
        return false;
    if (!why_option && !call->run->config.exec)
        return command_lacks(call, "execution counts", "-d tb-stats", error);
    g_autoptr(DataNames) names = data_names_new(scope->profile, call->run, error);
    if (!names)
        return false;
    if (why_option)
        return explain(call, scope->profile, names, error);

    g_autoptr(DataReport) report = data_report_new(names, scope->profile, scope->functions);
    report->sort = sort;
    report->abbreviates = call->format == FORMAT_TABLE;
    if (call->arg_count)
        return print_layout(call, report, error);
    if (by_option) {
        g_autoptr(Table) table = data_table(report, by, rows);
        table_print(table, call->format);
    } else {
        print_overview(call, report, rows);
    }
    return true;
}

static const GOptionEntry options[] = {
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option, "field, variable, type, class, reason or site",
     "WHAT"},
    {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option,
     "accesses (the default), l1d_misses or ll_misses", "KEY"},
    COMMAND_ROWS_OPTION(rows_option),
    {"why", 0, 0, G_OPTION_ARG_FILENAME, &why_option, "how the access here got its name", "PLACE"},
    SCOPE_THREAD_OPTIONS,
    SCOPE_CODE_OPTIONS,
    G_OPTION_ENTRY_NULL,
};

const Command data_command = {
    .name = "data",
    .arguments = "[STRUCT]",
    .summary = "count reads and writes by field, variable and type",
    .help = "Counts are exact; names come from the program's DWARF and symbols. With no\n"
            "option, it shows how many accesses have names, the busiest fields and variables,\n"
            "and the layout of the busiest struct. With STRUCT, it shows that one's layout.\n"
            "\nPLACE is [MODULE:]ADDRESS, in hex as objdump shows it, or [MODULE:]FUNCTION+OFFSET.",
    .examples = "  tbstats data\n"
                "  tbstats data --by variable --function 'parse_*'\n"
                "  tbstats data lua_State\n"
                "  tbstats data --why 0x10a4c",
    .takes = TAKES_ALL,
    .max_args = 1,
    .options = options,
    .run = run_data,
};
