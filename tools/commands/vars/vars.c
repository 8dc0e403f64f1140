/* tbstats vars: the values that -vartrace recorded, in order. */
#include "tools/commands/vars/vars.h"

#include <stdio.h>

enum { ROWS_AT_ONCE = 1024 };

static VarsOptions options;
static char *by_option, *rows_option;
static gboolean stats_option;

typedef struct {
    const Vars *vars;
    Format format;
    uint64_t limit, events;
    Table *table;
    GString *text;
} Listing;

static void add_data_address(Table *table, const ValueRecord *record)
{
    if (vars_is_access(record->site.kind))
        table_address(table, record->words[0]);
    else
        table_null(table);
}

/* One of: " { a = 2, int }", " a0=0x2", "-> 2" and "e->hits = 2". */
static void describe(const Listing *listing, const Variable *variable, const ValueRecord *record)
{
    GString *text = listing->text;
    RecValueKind kind = variable->spot->kind;
    Value value = vars_value(variable, record);
    if (kind == REC_VALUE_REGS && !value.words[0] && !options.variable)
        return;
    g_string_append(text, text->len ? " " : "");
    if (kind == REC_VALUE_RETURNS)
        g_string_append(text, "-> ");
    else
        g_string_append_printf(text, kind == REC_VALUE_ARGS ? "{ %s = " : "%s = ", variable->name);
    vars_print(listing->vars, text, variable, &value, record->context.process);
    if (kind == REC_VALUE_ARGS && variable->type)
        g_string_append_printf(text, ", %s", variable->type->name);
    g_string_append(text, kind == REC_VALUE_ARGS ? " }" : "");
}

static void add_line(const Listing *listing, const Spot *spot, const ValueRecord *record)
{
    Table *table = listing->table;
    const Variable *variables = (const Variable *)spot->variables->data;
    bool arguments = spot->kind == REC_VALUE_ARGS;
    g_string_assign(listing->text, arguments ? spot->function->name : "");
    for (unsigned i = 0; i < spot->variables->len; i++)
        describe(listing, &variables[i], record);
    table_id(table, record->context.tid);
    vars_spot_cells(listing->vars, table, spot, FORMAT_TABLE);
    table_text(table, vars_kind_name(spot->kind));
    add_data_address(table, record);
    table_text(table, !arguments && variables->type ? variables->type->name : NULL);
    table_text(table, listing->text->str);
    g_auto(GStrv) callers = vars_callers(listing->vars, record);
    for (char **caller = callers; *caller; caller++)
        table_remark(table, "function", LOOK_PLAIN, "  from %s", *caller);
}

static void add_row(const Listing *listing, const Variable *variable, const ValueRecord *record)
{
    Table *table = listing->table;
    Value value = vars_value(variable, record);
    table_id(table, (int64_t)listing->events);
    table_id(table, record->context.process);
    table_id(table, record->context.tid);
    table_count_if(table, record->time, record->time);
    table_text(table, vars_kind_name(variable->spot->kind));
    vars_spot_cells(listing->vars, table, variable->spot, listing->format);
    table_text(table, variable->name);
    table_text(table, variable->type ? variable->type->name : NULL);
    vars_print(listing->vars, g_string_truncate(listing->text, 0), variable, &value,
               record->context.process);
    vars_value_cell(table, listing->text->str, listing->format);
    add_data_address(table, record);
    table_id(table, value.size);
    if (value.size && value.size <= sizeof(uint64_t))
        table_address(table, value.words[0]);
    else
        table_null(table);
    if (options.callers) {
        g_auto(GStrv) callers = vars_callers(listing->vars, record);
        g_autofree char *list = g_strjoinv("; ", callers);
        table_text(table, list);
    }
}

static bool add_event(const Spot *spot, const ValueRecord *record, void *context)
{
    Listing *listing = context;
    listing->events++;
    if (listing->format == FORMAT_TABLE)
        add_line(listing, spot, record);
    for (unsigned i = 0; listing->format != FORMAT_TABLE && i < spot->variables->len; i++)
        add_row(listing, &g_array_index(spot->variables, Variable, i), record);
    if (listing->events % ROWS_AT_ONCE == 0)
        table_flush(listing->table, listing->format);
    return listing->events != listing->limit && !ferror(stdout);
}

static bool print_in_order(Vars *vars, uint64_t limit, Format format, GError **error)
{
    g_autoptr(Table) table =
        table_new(TABLE_ROWS, "values", NULL,
                  format == FORMAT_TABLE
                      ? "tid module addr function source kind data_addr type value"
                      : "event process tid time_ns kind module addr function file line variable "
                        "type value data_addr size raw");
    g_autoptr(GString) text = g_string_new(NULL);
    Listing listing = {vars, format, limit, 0, table, text};
    if (format == FORMAT_TABLE) {
        table_hide(table, vars->profile->thread_count > 1 ? "module addr" : "tid module addr");
        table_optional(table, "data_addr type");
    } else if (options.callers) {
        table_column(table, "callers");
    }
    if (!vars_visit(vars, add_event, &listing, error))
        return false;
    if (!listing.events && options.variable)
        table_note(table,
                   "no value of '%s' was traced; `tbstats vars --by variable` lists the "
                   "names, and stack variables need -vartrace locals",
                   options.variable);
    table_print(table, format);
    return true;
}

static bool run_vars(Invocation *call, GError **error)
{
    enum { BY_VARIABLE, BY_SITE };
    static const char *const groupings[] = {"variable", "site", NULL};
    uint64_t limit = UINT64_MAX;
    int by = by_option ? command_choose("grouping", by_option, groupings, error) : BY_VARIABLE;
    if (by < 0 || ((rows_option || by_option) && !command_row_limit(rows_option, &limit, error)))
        return false;
    if (stats_option && (by_option || options.variable || options.address || options.kinds ||
                         options.window.tid || options.window.from || options.window.to))
        return fail_usage(error, "--stats takes only --process, --thread, --module and --function");
    if (options.callers && (stats_option || by_option))
        return fail_usage(error, "--callers is for the list of values, not for --by or --stats");
    g_autoptr(Vars) vars = vars_open(call, &options, error);
    if (!vars)
        return false;
    if (stats_option)
        return vars_print_stats(vars, call->format, error);
    return by_option ? vars_print_summary(vars, by == BY_SITE, limit, call->format, error)
                     : print_in_order(vars, limit, call->format, error);
}

const Command vars_command = {
    .name = "vars",
    .summary = "list traced values, in order or by variable",
    .help = "Needs a run of tbemu -vartrace. --variable takes a whole name, as in 'e->meta.hits',\n"
            "the variable that it starts from, any end of it, as in 'hits', or STRUCT.FIELD.\n"
            "A result is named 'FUNCTION()'.\n\n" PT_WINDOW_HELP,
    .examples = "  tbemu -vartrace args,returns,writes,located ./program && tbstats vars\n"
                "  tbstats vars --variable hits --kind writes\n"
                "  tbstats vars --address 0x77400 --callers\n"
                "  tbstats vars --by variable --function 'parse_*'\n"
                "  tbstats vars --stats",
    .takes = TAKES_ALL,
    .options =
        (const GOptionEntry[]){
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option, "sum up by variable, or by site",
             "WHAT"},
            {"stats", 0, 0, G_OPTION_ARG_NONE, &stats_option, "what tracing each kind cost", NULL},
            {"variable", 0, 0, G_OPTION_ARG_FILENAME, &options.variable,
             "only variables of this name", "GLOB"},
            {"address", 0, 0, G_OPTION_ARG_FILENAME, &options.address, "only accesses to this byte",
             "ADDRESS"},
            {"callers", 0, 0, G_OPTION_ARG_NONE, &options.callers,
             "give the calls that led to each value", NULL},
            {"kind", 0, 0, G_OPTION_ARG_FILENAME, &options.kinds,
             "only these kinds, as in -vartrace", "KIND,..."},
            {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &rows_option,
             "at most N (default all, and 20 with --by; 0 for all)", "N"},
            PT_TID_OPTION(options.window),
            PT_WINDOW_OPTIONS(options.window),
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_vars,
};
