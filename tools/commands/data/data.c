/* tbstats data: reads and writes by field, variable and type. */
#include "base/parse.h"
#include "tools/analysis/data_report.h"
#include "tools/analysis/scope.h"

#include <string.h>

enum { DEFAULT_ROWS = 20 };

static char *by_option, *rows_option, *why_option;

/* Whether the text, which is ADDRESS or FUNCTION+OFFSET, means this address in this function. */
static bool means(const char *text, const ProfileFunction *function, uint64_t address)
{
    const char *plus = strrchr(text, '+');
    uint64_t number;
    if (!plus)
        return g_ascii_string_to_unsigned(text + (g_str_has_prefix(text, "0x") ? 2 : 0), 16,
                                          address, address, NULL, NULL);
    return strlen(function->name) == (size_t)(plus - text) &&
           g_str_has_prefix(text, function->name) &&
           parse_number(plus + 1, 0, UINT32_MAX, &number, NULL) &&
           function->address + number == address;
}

typedef struct {
    const Profile *profile;
    ProfileInsn found;
    unsigned count;
} Search;

static void seek(const ProfileInsn *insn, void *context)
{
    Search *search = context;
    const ProfileFunction *function = &search->profile->functions[insn->function];
    const char *module = search->profile->modules[function->module].name;
    bool has_module = g_str_has_prefix(why_option, module) && why_option[strlen(module)] == ':';
    if (means(why_option + (has_module ? strlen(module) + 1 : 0), function, insn->address)) {
        search->found = *insn;
        search->count++;
    }
}

static bool explain(const Invocation *call, const Profile *profile, DataNames *names,
                    GError **error)
{
    Search search = {.profile = profile};
    profile_visit_insns(profile, NULL, seek, &search);
    if (search.count > 1)
        return fail(error, "several modules have code at '%s'; give it as MODULE:%s", why_option,
                    why_option);
    const Access *access = search.count ? data_names_access(names, &search.found) : NULL;
    if (!access)
        return fail(error, "no load or store ran at '%s'; --by site lists those that did",
                    why_option);
    Namer *namer = data_names_module(names, profile->functions[search.found.function].module);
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

static void print_overview(const Invocation *call, const DataReport *report, unsigned rows)
{
    g_autoptr(Table) classes = data_table(report, DATA_BY_CLASS, 0);
    g_autoptr(Table) fields = data_table(report, DATA_BY_FIELD, rows);
    g_autoptr(Table) variables = data_table(report, DATA_BY_VARIABLE, rows);
    g_autoptr(Table) layout = data_layout(report, NULL, call->format == FORMAT_TABLE);
    if (!table_row_count(fields) && call->format == FORMAT_TABLE)
        table_note(fields, "no access is known to be to a struct; is the program built with -g?");
    Table *const tables[] = {classes, fields, variables, layout};
    table_print_all(tables, G_N_ELEMENTS(tables), fields, call->format);
}

static bool run_data(Invocation *call, GError **error)
{
    int by = by_option ? command_choose("grouping", by_option, data_groupings, error) : 0;
    if (by < 0)
        return false;
    uint64_t rows = DEFAULT_ROWS;
    if (rows_option && !parse_number(rows_option, 0, UINT32_MAX, &rows, NULL))
        return fail_usage(error, "-n: '%s' is not a number of rows", rows_option);
    if (!!by_option + !!why_option + call->arg_count > 1)
        return fail_usage(error, "give only one of --by, --why and STRUCT");
    g_autoptr(Scope) scope = scope_load(call, error);
    if (!scope)
        return false;
    if (!why_option && !call->run->config.exec)
        return command_lacks(call, "execution counts", "-d tb-stats", error);
    g_autoptr(DataNames) names = data_names_new(scope->profile, call->run, error);
    if (!names)
        return false;
    if (why_option)
        return explain(call, scope->profile, names, error);

    g_autoptr(DataReport) report = data_report_new(names, scope->profile, scope->functions);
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
    {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &rows_option, "rows to show (default 20; 0 for all)",
     "N"},
    {"why", 0, 0, G_OPTION_ARG_FILENAME, &why_option, "how the access here got its name",
     "ADDRESS"},
    SCOPE_THREAD_OPTIONS,
    SCOPE_CODE_OPTIONS,
    {0},
};

const Command data_command = {
    .name = "data",
    .arguments = "[STRUCT]",
    .summary = "reads and writes by field, variable and type",
    .help = "Counts are exact; names come from the program's DWARF and symbols. With no\n"
            "option, it shows how many accesses have names, the busiest fields and variables,\n"
            "and the layout of the busiest struct. With STRUCT, it shows that one's layout.\n"
            "ADDRESS is [MODULE:]ADDRESS, in hex as objdump shows it, or FUNCTION+OFFSET.",
    .examples = "  tbstats data\n"
                "  tbstats data --by variable --function 'parse_*'\n"
                "  tbstats data lua_State\n"
                "  tbstats data --why 0x10a4c",
    .takes = TAKES_ALL,
    .max_args = 1,
    .options = options,
    .run = run_data,
};
