/* tbstats calls: inclusive costs, and one function's callers and callees. */
#include "store/profile/calls.h"
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/scope.h"
#include "tools/cli/joined.h"

typedef enum { BY_INCLUSIVE, BY_RETIRED, BY_CALLS } Key;
static const char *const keys[] = {"inclusive", "retired", "calls", NULL};

static char *sort_option, *rows_option;

typedef struct {
    const Scope *scope;
    const CallTree *tree;
    Key key;
    uint64_t limit;
} Calls;

/* A function, or its share of another's calls. */
typedef struct {
    uint32_t function; /* or CALL_NONE */
    CallTotal total;
} Row;

/* A thread's start enters a function, but is no call. Its arcs come last. */
static CallTotal total_of(const CallTree *tree, uint32_t function)
{
    CallTotal total = tree->functions[function];
    for (size_t i = tree->arc_count; i-- > 0 && tree->arcs[i].caller == CALL_NONE;)
        total.calls -= tree->arcs[i].callee == function ? tree->arcs[i].calls : 0;
    return total;
}

static uint64_t sort_value(const Calls *calls, const CallTotal *total)
{
    if (calls->key == BY_CALLS)
        return total->calls;
    return calls->key == BY_RETIRED ? total->retired : total->inclusive;
}

static Table *new_table(const Calls *calls, const char *first_column)
{
    Table *table = table_new(TABLE_ROWS, "calls", NULL, first_column);
    g_auto(GStrv) names =
        g_strsplit("module addr function calls inclusive inclusive_share retired coverage", " ", 0);
    for (char **name = names; *name; name++)
        table_column(table, *name);
    table_hide(table, "addr");
    scope_hide_sole_module(calls->scope, table);
    table_optional(table, "coverage module retired");
    return table;
}

static void add_row(const Calls *calls, Table *table, const Row *row, bool whole)
{
    const Profile *profile = calls->scope->profile;
    double run = (double)calls->scope->run_retired;
    if (row->function == CALL_NONE) {
        table_null(table);
        table_null(table);
        table_text(table, "[thread start]");
    } else {
        const ProfileFunction *function = &profile->functions[row->function];
        table_text(table, profile->modules[function->module].name);
        table_address(table, function->address);
        table_text(table, function->name);
    }
    table_count_if(table, row->function != CALL_NONE, row->total.calls);
    table_count(table, row->total.inclusive);
    table_percent(table, (double)row->total.inclusive, run);
    table_count_if(table, whole, row->total.retired);
    table_percent(table, (double)row->total.retired, whole ? run : 0);
}

/* Adds the first of the rows, after `relation` unless that is NULL, and returns how many. */
static size_t add_rows(const Calls *calls, Table *table, const char *relation, const GArray *rows)
{
    g_autofree SortKey *order = g_new(SortKey, rows->len);
    for (size_t i = 0; i < rows->len; i++)
        order[i] = (SortKey){~sort_value(calls, &g_array_index(rows, Row, i).total), i};
    sort_keys(order, rows->len);
    size_t shown = MIN(calls->limit, rows->len);
    for (size_t i = 0; i < shown; i++) {
        if (relation)
            table_text(table, relation);
        add_row(calls, table, &g_array_index(rows, Row, order[i].index), !relation);
    }
    return shown;
}

static void print_ranking(const Calls *calls, Format format)
{
    const Profile *profile = calls->scope->profile;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    for (uint32_t i = 0; i < profile->function_count; i++) {
        Row row = {i, total_of(calls->tree, i)};
        if (calls->scope->functions[i] && (row.total.calls || row.total.inclusive))
            g_array_append_val(rows, row);
    }
    g_autoptr(Table) table = new_table(calls, NULL);
    size_t shown = add_rows(calls, table, NULL, rows);
    if (format == FORMAT_TABLE)
        table_note(table, "%s of %s in run %d, by %s; `tbstats calls FUNCTION` opens one",
                   text_count(shown).text, text_amount(rows->len, "function").text, profile->run,
                   keys[calls->key]);
    table_print(table, format);
}

static void add_neighbours(const Calls *calls, Table *table, uint32_t function, bool callers)
{
    const CallTree *tree = calls->tree;
    const char *relation = callers ? "caller" : "callee";
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    for (const CallArc *arc = tree->arcs; arc < tree->arcs + tree->arc_count; arc++) {
        Row row = {callers ? arc->caller : arc->callee, {arc->calls, 0, arc->inclusive}};
        if ((callers ? arc->callee : arc->caller) == function &&
            (row.function == CALL_NONE || calls->scope->functions[row.function]))
            g_array_append_val(rows, row);
    }
    size_t shown = add_rows(calls, table, relation, rows);
    if (shown < rows->len)
        table_note(table, "%s of %s; -n 0 shows all", text_count(shown).text,
                   text_amount(rows->len, relation).text);
}

static void print_function(const Calls *calls, uint32_t function, Format format)
{
    g_autoptr(Table) table = new_table(calls, "relation");
    add_neighbours(calls, table, function, true);
    table_text(table, "self");
    add_row(calls, table, &(Row){function, total_of(calls->tree, function)}, true);
    add_neighbours(calls, table, function, false);
    table_print(table, format);
}

static bool parse_options(Calls *calls, GError **error)
{
    int key = sort_option ? command_choose("sort key", sort_option, keys, error) : BY_INCLUSIVE;
    if (key < 0)
        return false;
    *calls = (Calls){.key = key};
    return command_row_limit(rows_option, &calls->limit, error);
}

static bool run_calls(Invocation *call, GError **error)
{
    Calls calls;
    if (!parse_options(&calls, error) || !joined_open_chosen(call, error))
        return false;
    if (!call->run->config.calls)
        return command_lacks(call, "call stacks", "-calls", error);
    g_autoptr(Scope) scope = scope_load(call, error);
    const ProfileFunction *function = NULL;
    if (!scope ||
        (call->arg_count && !(function = locate_function(scope->profile, *call->args, error))))
        return false;
    g_autoptr(CallTree) tree = call_tree_load(call->store, scope->profile, scope->threads, error);
    if (!tree)
        return false;
    calls.scope = scope;
    calls.tree = tree;
    if (function)
        print_function(&calls, function - scope->profile->functions, call->format);
    else
        print_ranking(&calls, call->format);
    return true;
}

const Command calls_command = {
    .name = "calls",
    .arguments = "[FUNCTION]",
    .summary = "rank functions with all that they call, or list one's callers and callees",
    .help = "Needs a run of tbemu -calls. inclusive is the instructions retired while the\n"
            "function was on the stack, and retired those of the function itself. For a caller\n"
            "or a callee, inclusive leaves out calls to a function that was already on the stack.\n"
            "Tail calls and signal handlers count as calls.\n\n" LOCATE_FUNCTION_HELP,
    .examples = "  tbemu -calls ./program && tbstats calls\n"
                "  tbstats calls malloc --sort calls\n"
                "  tbstats calls --thread 2 --module 'lib*' --format csv -n 0",
    .takes = TAKES_ALL | TAKES_JOINED,
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option,
             "inclusive (the default), retired or calls", "KEY"},
            {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &rows_option,
             "at most N of each kind (default 20; 0 for all)", "N"},
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_calls,
};
