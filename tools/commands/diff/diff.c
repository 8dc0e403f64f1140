/* tbstats diff: what changed between two runs. */
#include "tools/commands/diff/diff.h"

#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/locate.h"

#include <math.h>

enum { ENOUGH_SAMPLES = 100 }; /* a change in fewer is mostly noise */

static const char *const units[] = {
    [DIFF_BY_BLOCK] = "block", [DIFF_BY_FUNCTION] = "function", NULL};

static char *by_option, *sort_option, *rows_option;
static char **gate_options;

typedef struct {
    DiffUnit unit;
    Metric key;
    uint64_t limit;
    GArray *gates;
    Format format;
    Operand operands[SIDES];
    GArray *suite; /* of RunPair; empty unless the operands are suites */
    Verdict verdict;
    Comparison *shown;
} Diff;

static void diff_clear(Diff *diff)
{
    g_clear_pointer(&diff->gates, g_array_unref);
    g_clear_pointer(&diff->suite, g_array_unref);
    g_clear_pointer(&diff->shown, comparison_free);
    table_free(diff->verdict.table);
    for (int side = 0; side < SIDES; side++)
        operand_clear(&diff->operands[side]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, diff_clear)

static bool both_have(const Diff *diff, Metric metric)
{
    return comparison_has(diff->shown, metric, NULL);
}

static long double value_of(const Diff *diff, const Figures figures[SIDES], int side, Metric metric)
{
    return comparison_value(diff->shown, figures, side, metric);
}

static long double delta_of(const Diff *diff, const Figures figures[SIDES], Metric metric)
{
    return value_of(diff, figures, SIDE_B, metric) - value_of(diff, figures, SIDE_A, metric);
}

/* --- Options and runs --- */

static bool parse_options(Diff *diff, GError **error)
{
    int unit = by_option ? command_choose("grouping", by_option, units, error) : DIFF_BY_BUILD;
    if (unit < 0)
        return false;
    diff->unit = unit;
    if (!command_row_limit(rows_option, &diff->limit, error))
        return false;
    diff->gates = g_array_new(false, false, sizeof(Gate));
    for (char **text = gate_options; text && *text; text++) {
        Gate gate;
        if (!gate_parse(&gate, *text, error))
            return false;
        g_array_append_val(diff->gates, gate);
    }
    return !sort_option || metric_choose(sort_option, &diff->key, error);
}

static bool open_stores(Diff *diff, const Invocation *call, GError **error)
{
    for (int side = 0; side < SIDES; side++)
        if (!operand_open(&diff->operands[side], call, call->args[side], error))
            return false;
    diff->suite = diff_pair_runs(diff->operands, error);
    return diff->suite != NULL;
}

static bool judge_one_pair(Diff *diff, GError **error)
{
    diff->shown = comparison_new(diff->operands, NULL, diff->unit, error);
    return diff->shown && verdict_judge(&diff->verdict, diff->gates, diff->shown, NULL, error);
}

/* The pair to show is the first that trips a gate, or else the last that is judged. */
static bool judge_suite(Diff *diff, GError **error)
{
    for (unsigned i = 0; i < diff->suite->len; i++) {
        const RunPair *pair = &g_array_index(diff->suite, RunPair, i);
        bool chosen = diff->verdict.trips > 0;
        g_autoptr(GError) why = NULL;
        g_autoptr(Comparison) comparison = comparison_new(diff->operands, pair, diff->unit, &why);
        if (!comparison ||
            !verdict_judge(&diff->verdict, diff->gates, comparison, pair->label, &why)) {
            verdict_refuse(&diff->verdict, diff->gates, pair->label, why);
        } else if (!chosen) {
            g_clear_pointer(&diff->shown, comparison_free);
            diff->shown = g_steal_pointer(&comparison);
        }
    }
    return diff->shown || fail(error, "--fail-if could judge no pair of runs");
}

static bool choose_key(Diff *diff, GError **error)
{
    if (sort_option)
        return comparison_has(diff->shown, diff->key, error);
    if (diff->shown->unit == DIFF_BY_BLOCK && both_have(diff, METRIC_cost))
        diff->key = METRIC_cost;
    else if (both_have(diff, METRIC_retired))
        diff->key = METRIC_retired;
    else
        diff->key = both_have(diff, METRIC_host_bytes) ? METRIC_host_bytes : METRIC_translations;
    return true;
}

/* --- The tables of the pair that is shown --- */

/* The share of the side's instructions, or without counts of its blocks, that has no partner. */
static void add_unmatched(const Diff *diff, Table *table, int side)
{
    Metric measure =
        comparison_run(diff->shown, side)->config.exec ? METRIC_retired : METRIC_blocks;
    uint64_t unmatched = 0;
    for (unsigned i = 0; i < diff->shown->rows->len; i++) {
        const DiffRow *row = &g_array_index(diff->shown->rows, DiffRow, i);
        unmatched += row->functions[!side] ? 0 : row->figures[side].sums[measure];
    }
    table_percent(table, (double)unmatched, (double)diff->shown->totals[side].sums[measure]);
}

static Table *runs_table(const Diff *diff)
{
    Table *table =
        table_new(TABLE_ROWS, "runs", NULL, "side store run label state by unmatched command");
    table_hide(table, "by");
    table_optional(table, "state");
    for (int side = 0; side < SIDES; side++) {
        const StoreRun *run = comparison_run(diff->shown, side);
        table_text(table, side_name(side));
        table_text(table, diff->operands[side].path);
        table_id(table, run->run);
        table_text(table, run->label);
        table_text(table, run->state);
        table_text(table, units[diff->shown->unit]);
        add_unmatched(diff, table, side);
        table_text(table, run->command);
    }
    if (diff->format == FORMAT_TABLE && diff->shown->rebuilt)
        table_note(table, "compared by %s: the build ids of %s differ", units[diff->shown->unit],
                   diff->shown->rebuilt->name);
    else if (diff->format == FORMAT_TABLE)
        table_note(table, "compared by %s: the build ids match", units[diff->shown->unit]);
    if (diff->format == FORMAT_TABLE && diff->suite->len)
        table_note(table, "the stores hold %s; STORE@LABEL chooses another",
                   text_amount(diff->suite->len, "label").text);
    int a = comparison_exit_status(diff->shown, SIDE_A);
    int b = comparison_exit_status(diff->shown, SIDE_B);
    if (a != b)
        table_note(table, "the runs ended differently: A with status %d, B with %d", a, b);
    else if (a)
        table_note(table, "both runs ended with status %d", a);
    return table;
}

/* The JIT's finer figures interest a person only if they changed for the same program. */
static bool is_worth_reading(const Diff *diff, Metric metric)
{
    if (metric == diff->key)
        return true;
    if (!both_have(diff, metric))
        return false;
    if (metric == METRIC_samples)
        return MAX(diff->shown->totals[SIDE_A].sums[metric],
                   diff->shown->totals[SIDE_B].sums[metric]) >= ENOUGH_SAMPLES;
    return metric == METRIC_retired || metric == METRIC_blocks || metric == METRIC_hg ||
           (!diff->shown->rebuilt && delta_of(diff, diff->shown->totals, metric) != 0);
}

static Table *totals_table(const Diff *diff)
{
    Table *table = table_new(TABLE_ROWS, "totals", NULL, "metric a b delta change");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (diff->format != FORMAT_TABLE || is_worth_reading(diff, metric)) {
            table_text(table, metric_name(metric));
            comparison_cells(diff->shown, table, metric);
        }
    }
    return table;
}

static Table *new_changes_table(const Diff *diff)
{
    Table *table = table_new(TABLE_ROWS, "changes", NULL,
                             diff->shown->unit == DIFF_BY_BLOCK
                                 ? "block_a block_b module addr function only_in delta change"
                                 : "module function only_in delta change");
    table_optional(table, "addr block_a module");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (int side = 0; side < SIDES; side++) {
            g_autofree char *name = g_strdup_printf("%s_%c", metric_name(metric), 'a' + side);
            table_column(table, name);
            if (metric == diff->key)
                continue;
            bool helpful = diff->shown->unit == DIFF_BY_BLOCK &&
                           (metric == METRIC_retired || metric == METRIC_hg);
            (helpful ? table_optional : table_hide)(table, name);
        }
    }
    return table;
}

static char *name_of(const Diff *diff, const ProfileFunction *function, const ProfileBlock *block)
{
    if (block && diff->format == FORMAT_TABLE)
        return locate_describe(function, block->address);
    bool demangled = !g_str_equal(function->name, function->symbol);
    return block || demangled ? g_strdup(function->name) : diff_stem(function->name);
}

static void add_place(const Diff *diff, Table *table, const DiffRow *row)
{
    int side = row->functions[SIDE_B] ? SIDE_B : SIDE_A;
    const ProfileFunction *function = row->functions[side];
    const ProfileBlock *block = row->blocks[side];
    for (int each = 0; block && each < SIDES; each++) {
        if (row->blocks[each])
            table_id(table, row->blocks[each] - diff->shown->scopes[each]->profile->blocks + 1);
        else
            table_null(table);
    }
    table_text(table, diff->shown->scopes[side]->profile->modules[function->module].name);
    if (block)
        table_address(table, block->address);
    g_autofree char *name = name_of(diff, function, block);
    table_text(table, name);
    table_text(table, row->functions[!side] ? NULL : side_name(side));
}

static void add_change(const Diff *diff, Table *table, const DiffRow *row)
{
    add_place(diff, table, row);
    metric_delta_cells(table, diff->key, value_of(diff, row->figures, SIDE_A, diff->key),
                       value_of(diff, row->figures, SIDE_B, diff->key));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        for (int side = 0; side < SIDES; side++)
            metric_cell(table, metric, value_of(diff, row->figures, side, metric));
}

static Table *changes_table(const Diff *diff)
{
    const long double scale = diff->key == METRIC_hg ? 1e6 : 1;
    g_autofree SortKey *order = g_new(SortKey, diff->shown->rows->len);
    size_t changed = 0;
    for (size_t i = 0; i < diff->shown->rows->len; i++) {
        const DiffRow *row = &g_array_index(diff->shown->rows, DiffRow, i);
        long double size = fabsl(delta_of(diff, row->figures, diff->key));
        if (size > 0)
            order[changed++] = (SortKey){~(uint64_t)(size * scale), i};
    }
    sort_keys(order, changed);

    Table *table = new_changes_table(diff);
    size_t shown = MIN(diff->limit, changed);
    for (size_t i = 0; i < shown; i++)
        add_change(diff, table, &g_array_index(diff->shown->rows, DiffRow, order[i].index));
    if (diff->format == FORMAT_TABLE)
        table_note(table, "%s of %s changed in %s%s", text_count(changed).text,
                   text_amount(diff->shown->rows->len, units[diff->shown->unit]).text,
                   metric_name(diff->key), shown < changed ? "; -n 0 lists them all" : "");
    return table;
}

static bool run_diff(Invocation *call, GError **error)
{
    g_auto(Diff) diff = {.format = call->format, .verdict = verdict_start()};
    if (!parse_options(&diff, error) || !open_stores(&diff, call, error))
        return false;
    bool gates_suite = diff.gates->len && diff.suite->len;
    if (!(gates_suite ? judge_suite : judge_one_pair)(&diff, error) || !choose_key(&diff, error))
        return false;
    g_autoptr(Table) runs = runs_table(&diff);
    g_autoptr(Table) totals = totals_table(&diff);
    g_autoptr(Table) changes = changes_table(&diff);
    Table *gates = diff.gates->len ? diff.verdict.table : NULL;
    if (!gates_suite)
        table_hide(diff.verdict.table, "label");
    bool listed = call->format != FORMAT_TABLE || table_row_count(changes);
    if (!listed)
        table_note(totals, "no %s changed in %s", units[diff.shown->unit], metric_name(diff.key));
    table_print_all((Table *[]){runs, totals, listed ? changes : NULL, gates}, 4, changes,
                    call->format);
    call->status = verdict_status(&diff.verdict);
    return true;
}

const Command diff_command = {
    .name = "diff",
    .arguments = "A B",
    .summary = "compare two runs, and fail if one is worse",
    .help = "A and B are each STORE[@RUN], or a RUN of the store that -i names. Blocks are\n"
            "compared if the build ids match, and functions otherwise. `unmatched` is the share\n"
            "of a run's instructions that has no partner in the other.\n\n"
            "A METRIC is retired, executions, samples, blocks, translations, invalidations, hg,\n"
            "cost (bytes of hot host code times executions), a size such as host_bytes or\n"
            "spills, or weighted_SIZE (the size times executions). A CONDITION is a metric, one\n"
            "of > >= < <= !=, and a change in its total from A to B, such as +2% or -1000.\n"
            "If A and B are stores that share labels, --fail-if judges each label's runs.",
    .examples = "  tbstats diff before after\n"
                "  tbstats diff main.db branch.db --fail-if 'retired>+2%'\n"
                "  tbstats diff tb-stats.db@1 tb-stats.db@2 --sort weighted_spills",
    .takes = TAKES_STORE | TAKES_FORMAT,
    .min_args = SIDES,
    .max_args = SIDES,
    .options =
        (const GOptionEntry[]){
            {"fail-if", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &gate_options,
             "exit with status 3 if it holds; may be repeated", "CONDITION"},
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option, "block or function", "WHAT"},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option,
             "largest change first (default cost or retired)", "METRIC"},
            COMMAND_ROWS_OPTION(rows_option),
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_diff,
};
