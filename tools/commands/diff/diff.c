/* tbstats diff: what changed between two runs. */
#include "tools/commands/diff/diff.h"

#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/locate.h"
#include "tools/cli/operand.h"

#include <math.h>

enum { ENOUGH_SAMPLES = 100 }; /* a change in fewer is mostly noise */

static const char *const units[] = {
    [DIFF_BY_BLOCK] = "block", [DIFF_BY_FUNCTION] = "function", NULL};
static const char *const side_names[SIDES] = {"A", "B"};

static char *by_option, *sort_option, *rows_option;
static char **gate_options;

typedef struct {
    DiffUnit unit;
    Metric key;
    uint64_t limit;
    GArray *gates;
    Format format;
    Operand operands[SIDES];
    Scope *scopes[SIDES];
    const ProfileModule *rebuilt;
    GArray *rows;
    Figures totals[SIDES];
} Diff;

static void diff_clear(Diff *diff)
{
    g_clear_pointer(&diff->gates, g_array_unref);
    g_clear_pointer(&diff->rows, g_array_unref);
    for (int side = 0; side < SIDES; side++) {
        g_clear_pointer(&diff->scopes[side], scope_free);
        operand_clear(&diff->operands[side]);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, diff_clear)

static const StoreRun *run_of(const Diff *diff, int side)
{
    return diff->operands[side].call.run;
}

static bool rates_differ(const Diff *diff, Metric metric)
{
    return metric == METRIC_samples &&
           run_of(diff, SIDE_A)->config.sample_hz != run_of(diff, SIDE_B)->config.sample_hz;
}

static bool both_have(const Diff *diff, Metric metric)
{
    return metric_recorded(metric, &run_of(diff, SIDE_A)->config) &&
           metric_recorded(metric, &run_of(diff, SIDE_B)->config) && !rates_differ(diff, metric);
}

/* NaN if the run did not record it. */
static long double value_of(const Diff *diff, const Figures figures[SIDES], int side, Metric metric)
{
    bool recorded = metric_recorded(metric, &run_of(diff, side)->config);
    return recorded ? figures_value(&figures[side], metric) : NAN;
}

static long double delta_of(const Diff *diff, const Figures figures[SIDES], Metric metric)
{
    return value_of(diff, figures, SIDE_B, metric) - value_of(diff, figures, SIDE_A, metric);
}

/* --- Options and runs --- */

static bool parse_options(Diff *diff, GError **error)
{
    int unit = by_option ? command_choose("grouping", by_option, units, error) : 0;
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

static bool load_runs(Diff *diff, const Invocation *call, GError **error)
{
    for (int side = 0; side < SIDES; side++) {
        Operand *operand = &diff->operands[side];
        if (!operand_open(operand, call, call->args[side], error) ||
            !command_open_run(&operand->call, error))
            return false;
        if (!(diff->scopes[side] = scope_load(&operand->call, error))) {
            g_prefix_error(error, "%s: ", side_names[side]);
            return false;
        }
    }
    return true;
}

static bool require(const Diff *diff, Metric metric, GError **error)
{
    for (int side = 0; side < SIDES; side++) {
        const Operand *operand = &diff->operands[side];
        if (!metric_recorded(metric, &run_of(diff, side)->config)) {
            command_lacks(&operand->call, metric_name(metric), "-d tb-stats", error);
            g_prefix_error(error, "%s: ", operand->path);
            return false;
        }
    }
    return !rates_differ(diff, metric) ||
           fail(error, "A was sampled %u times a second and B %u: give tbemu the same -sample HZ",
                run_of(diff, SIDE_A)->config.sample_hz, run_of(diff, SIDE_B)->config.sample_hz);
}

static int64_t run_fact(const Diff *diff, int side, const char *column)
{
    return store_number(diff->operands[side].call.store, "SELECT %s FROM runs WHERE run = %d",
                        column, run_of(diff, side)->run);
}

/* A run that stopped early did less work, and would pass. */
static bool check_gates(const Diff *diff, GError **error)
{
    for (int side = 0; diff->gates->len && side < SIDES; side++) {
        const char *path = diff->operands[side].path;
        const StoreRun *run = run_of(diff, side);
        int signal = (int)run_fact(diff, side, "signal");
        if (!g_str_equal(run->state, "complete"))
            return fail(error, "%s: run %d is %s, and --fail-if needs complete runs", path,
                        run->run, run->state);
        if (signal && signal != run_fact(diff, !side, "signal"))
            return fail(error,
                        "%s: signal %d ended run %d but not the other, so --fail-if cannot "
                        "compare them",
                        path, signal, run->run);
    }
    for (unsigned i = 0; i < diff->gates->len; i++)
        if (!require(diff, g_array_index(diff->gates, Gate, i).metric, error))
            return false;
    return true;
}

/* The same program differs in what the JIT made of it; another build, in what it runs. */
static bool choose_comparison(Diff *diff, GError **error)
{
    diff->rebuilt = diff_rebuilt_module(diff->scopes);
    if (!by_option)
        diff->unit = diff->rebuilt ? DIFF_BY_FUNCTION : DIFF_BY_BLOCK;
    if (sort_option)
        return require(diff, diff->key, error);
    if (diff->unit == DIFF_BY_BLOCK && both_have(diff, METRIC_cost))
        diff->key = METRIC_cost;
    else if (both_have(diff, METRIC_retired))
        diff->key = METRIC_retired;
    else
        diff->key = both_have(diff, METRIC_host_bytes) ? METRIC_host_bytes : METRIC_translations;
    return true;
}

static void add_up(Diff *diff)
{
    for (int side = 0; side < SIDES; side++) {
        uint64_t *totals = diff->totals[side].sums;
        for (unsigned i = 0; i < diff->rows->len; i++)
            for (Metric metric = 0; metric < METRIC_COUNT; metric++)
                totals[metric] += g_array_index(diff->rows, DiffRow, i).figures[side].sums[metric];
    }
}

/* --- The tables --- */

/* The share of the side's instructions, or without counts of its blocks, that has no partner. */
static void add_unmatched(const Diff *diff, Table *table, int side)
{
    Metric measure = run_of(diff, side)->config.exec ? METRIC_retired : METRIC_blocks;
    uint64_t unmatched = 0;
    for (unsigned i = 0; i < diff->rows->len; i++) {
        const DiffRow *row = &g_array_index(diff->rows, DiffRow, i);
        unmatched += row->functions[!side] ? 0 : row->figures[side].sums[measure];
    }
    table_percent(table, (double)unmatched, (double)diff->totals[side].sums[measure]);
}

static Table *runs_table(const Diff *diff)
{
    Table *table =
        table_new(TABLE_ROWS, "runs", NULL, "side store run label state by unmatched command");
    table_hide(table, "by");
    table_optional(table, "state");
    for (int side = 0; side < SIDES; side++) {
        const StoreRun *run = run_of(diff, side);
        table_text(table, side_names[side]);
        table_text(table, diff->operands[side].path);
        table_id(table, run->run);
        table_text(table, run->label);
        table_text(table, run->state);
        table_text(table, units[diff->unit]);
        add_unmatched(diff, table, side);
        table_text(table, run->command);
    }
    if (diff->format == FORMAT_TABLE && diff->rebuilt)
        table_note(table, "compared by %s: the build ids of %s differ", units[diff->unit],
                   diff->rebuilt->name);
    else if (diff->format == FORMAT_TABLE)
        table_note(table, "compared by %s: the build ids match", units[diff->unit]);
    int statuses[] = {(int)run_fact(diff, SIDE_A, "ifnull(exit_status, 128 + signal)"),
                      (int)run_fact(diff, SIDE_B, "ifnull(exit_status, 128 + signal)")};
    if (statuses[SIDE_A] != statuses[SIDE_B])
        table_note(table, "the runs ended differently: A with status %d, B with %d",
                   statuses[SIDE_A], statuses[SIDE_B]);
    return table;
}

static void add_comparison(const Diff *diff, Table *table, Metric metric)
{
    long double a = value_of(diff, diff->totals, SIDE_A, metric);
    long double b = value_of(diff, diff->totals, SIDE_B, metric);
    metric_cell(table, metric, a);
    metric_cell(table, metric, b);
    metric_delta_cells(table, metric, a, rates_differ(diff, metric) ? NAN : b);
}

/* The JIT's finer figures interest a person only if they changed for the same program. */
static bool is_worth_reading(const Diff *diff, Metric metric)
{
    if (metric == diff->key)
        return true;
    if (!both_have(diff, metric))
        return false;
    if (metric == METRIC_samples)
        return MAX(diff->totals[SIDE_A].sums[metric], diff->totals[SIDE_B].sums[metric]) >=
               ENOUGH_SAMPLES;
    return metric == METRIC_retired || metric == METRIC_blocks || metric == METRIC_hg ||
           (!diff->rebuilt && delta_of(diff, diff->totals, metric) != 0);
}

static Table *totals_table(const Diff *diff)
{
    Table *table = table_new(TABLE_ROWS, "totals", NULL, "metric a b delta change");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (diff->format != FORMAT_TABLE || is_worth_reading(diff, metric)) {
            table_text(table, metric_name(metric));
            add_comparison(diff, table, metric);
        }
    }
    return table;
}

static Table *new_changes_table(const Diff *diff)
{
    Table *table = table_new(TABLE_ROWS, "changes", NULL,
                             diff->unit == DIFF_BY_BLOCK
                                 ? "block_a block_b module addr function only_in delta change"
                                 : "module function only_in delta change");
    table_optional(table, "addr block_a module");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (int side = 0; side < SIDES; side++) {
            g_autofree char *name = g_strdup_printf("%s_%c", metric_name(metric), 'a' + side);
            table_column(table, name);
            if (metric == diff->key)
                continue;
            bool helpful =
                diff->unit == DIFF_BY_BLOCK && (metric == METRIC_retired || metric == METRIC_hg);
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
            table_id(table, row->blocks[each] - diff->scopes[each]->profile->blocks + 1);
        else
            table_null(table);
    }
    table_text(table, diff->scopes[side]->profile->modules[function->module].name);
    if (block)
        table_address(table, block->address);
    g_autofree char *name = name_of(diff, function, block);
    table_text(table, name);
    table_text(table, row->functions[!side] ? NULL : side_names[side]);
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
    g_autofree SortKey *order = g_new(SortKey, diff->rows->len);
    size_t changed = 0;
    for (size_t i = 0; i < diff->rows->len; i++) {
        const DiffRow *row = &g_array_index(diff->rows, DiffRow, i);
        long double size = fabsl(delta_of(diff, row->figures, diff->key));
        if (size > 0)
            order[changed++] = (SortKey){~(uint64_t)(size * scale), i};
    }
    sort_keys(order, changed);

    Table *table = new_changes_table(diff);
    size_t shown = MIN(diff->limit, changed);
    for (size_t i = 0; i < shown; i++)
        add_change(diff, table, &g_array_index(diff->rows, DiffRow, order[i].index));
    if (diff->format == FORMAT_TABLE)
        table_note(table, "%s of %s changed in %s%s", text_count(changed).text,
                   text_amount(diff->rows->len, units[diff->unit]).text, metric_name(diff->key),
                   shown < changed ? "; -n 0 lists them all" : "");
    return table;
}

static Table *gates_table(const Diff *diff, ExitStatus *status)
{
    Table *table = table_new(TABLE_ROWS, "gates", NULL, "fail_if result a b delta change");
    for (unsigned i = 0; i < diff->gates->len; i++) {
        const Gate *gate = &g_array_index(diff->gates, Gate, i);
        long double a = value_of(diff, diff->totals, SIDE_A, gate->metric);
        long double b = value_of(diff, diff->totals, SIDE_B, gate->metric);
        bool tripped = gate_trips(gate, a, b);
        table_text(table, gate->text);
        table_text(table, tripped ? "tripped" : "passed");
        add_comparison(diff, table, gate->metric);
        if (tripped) {
            int decimals = gate->metric == METRIC_hg ? 3 : 0;
            command_warn("--fail-if '%s' tripped: %s went from %.*Lf to %.*Lf", gate->text,
                         metric_name(gate->metric), decimals, a, decimals, b);
            *status = EXIT_TRIPPED;
        }
    }
    return table;
}

static bool run_diff(Invocation *call, GError **error)
{
    g_auto(Diff) diff = {.format = call->format};
    if (!parse_options(&diff, error) || !load_runs(&diff, call, error) ||
        !check_gates(&diff, error) || !choose_comparison(&diff, error))
        return false;
    diff.rows = diff_pair(diff.scopes, diff.unit);
    add_up(&diff);
    g_autoptr(Table) runs = runs_table(&diff);
    g_autoptr(Table) totals = totals_table(&diff);
    g_autoptr(Table) changes = changes_table(&diff);
    g_autoptr(Table) gates = diff.gates->len ? gates_table(&diff, &call->status) : NULL;
    bool listed = call->format != FORMAT_TABLE || table_row_count(changes);
    if (!listed)
        table_note(totals, "no %s changed in %s", units[diff.unit], metric_name(diff.key));
    table_print_all((Table *[]){runs, totals, listed ? changes : NULL, gates}, 4, changes,
                    call->format);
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
            "of > >= < <= !=, and a change in its total from A to B, such as +2% or -1000.",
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
