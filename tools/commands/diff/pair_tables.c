/* The tables of one comparison. */
#include "tools/commands/diff/tables.h"

#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/source_cells.h"

#include <math.h>

enum { ENOUGH_SAMPLES = 100 }; /* a change in fewer is mostly noise */

static long double delta_of(const DiffView *view, const Figures figures[SIDES], Metric metric)
{
    return comparison_value(view->comparison, figures, SIDE_B, metric) -
           comparison_value(view->comparison, figures, SIDE_A, metric);
}

Metric diff_default_key(const Comparison *comparison, DiffUnit by)
{
    if (by == DIFF_BY_BLOCK && comparison_has(comparison, METRIC_cost, NULL))
        return METRIC_cost;
    if (diff_is_by_insn(by) || comparison_has(comparison, METRIC_retired, NULL))
        return METRIC_retired;
    return comparison_has(comparison, METRIC_host_bytes, NULL) ? METRIC_host_bytes
                                                               : METRIC_translations;
}

/* --- Runs and totals --- */

/* The share of the side's instructions, or without counts of its blocks, that has no partner. */
static void add_unmatched(const Comparison *comparison, Table *table, int side)
{
    Metric measure = comparison_run(comparison, side)->config.exec ? METRIC_retired : METRIC_blocks;
    uint64_t unmatched = 0;
    for (unsigned i = 0; i < comparison->rows->len; i++) {
        const DiffRow *row = &g_array_index(comparison->rows, DiffRow, i);
        unmatched += row->functions[!side] ? 0 : row->figures[side].sums[measure];
    }
    table_percent(table, (double)unmatched, (double)comparison->totals[side].sums[measure]);
}

Table *diff_runs_table(const DiffView *view)
{
    const Comparison *comparison = view->comparison;
    const char *by = diff_unit_names[view->by];
    Table *table = table_new(TABLE_ROWS, "runs", NULL,
                             "side store run label state by unmatched command counted");
    table_hide(table, "by");
    table_optional(table,
                   comparison->calls[SIDE_A].joined ? "state run label counted" : "state counted");
    for (int side = 0; side < SIDES; side++) {
        const StoreRun *run = comparison_run(comparison, side);
        table_text(table, side_name(side));
        table_text(table, comparison->calls[side].store_path);
        if (run->run)
            table_id(table, run->run);
        else
            table_null(table);
        table_text(table, run->label);
        table_text(table, run->state);
        table_text(table, by);
        add_unmatched(comparison, table, side);
        table_text(table, run->command);
        table_text(table, run->counted);
    }
    if (view->format == FORMAT_TABLE && comparison->rebuilt)
        table_note(table, "compared by %s: the build ids of %s differ", by,
                   comparison->rebuilt->name);
    else if (view->format == FORMAT_TABLE)
        table_note(table, "compared by %s: the build ids match", by);
    int a = comparison_exit_status(comparison, SIDE_A);
    int b = comparison_exit_status(comparison, SIDE_B);
    if (a != b)
        table_note(table, "the runs ended differently: A with status %d, B with %d", a, b);
    else if (a)
        table_note(table, "both runs ended with status %d", a);
    return table;
}

static bool is_worth_reading(const DiffView *view, Metric metric)
{
    const Comparison *comparison = view->comparison;
    if (metric == view->key)
        return true;
    if (!comparison_has(comparison, metric, NULL))
        return false;
    if (metric == METRIC_samples)
        return !comparison->rebuilt &&
               MAX(comparison->totals[SIDE_A].sums[metric],
                   comparison->totals[SIDE_B].sums[metric]) >= ENOUGH_SAMPLES;
    return metric_is_of_interest(metric, comparison->rebuilt,
                                 delta_of(view, comparison->totals, metric) != 0);
}

Table *diff_totals_table(const DiffView *view)
{
    Table *table = table_new(TABLE_ROWS, "totals", NULL, "metric a b delta change");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (view->format != FORMAT_TABLE || is_worth_reading(view, metric)) {
            table_text(table, metric_name(metric));
            comparison_cells(view->comparison, table, metric);
        }
    }
    return table;
}

/* --- Changes --- */

static bool has_column(const DiffView *view, Metric metric)
{
    return !diff_is_by_insn(view->by) || metric_is_of_insns(metric);
}

static Table *new_changes_table(const DiffView *view)
{
    static const char *const places[] = {
        [DIFF_BY_BLOCK] = "block_a block_b module addr function only_in",
        [DIFF_BY_FUNCTION] = "module function only_in",
        [DIFF_BY_MODULE] = "module only_in",
        [DIFF_BY_LINE] = "file line",
    };
    Table *table =
        table_new(TABLE_ROWS, "changes", NULL,
                  view->by <= DIFF_BY_LINE ? places[view->by] : diff_unit_names[view->by]);
    table_column(table, "delta");
    table_column(table, "change");
    table_hide(table, "file");
    table_optional(table, view->by == DIFF_BY_MODULE ? "only_in" : "addr block_a block_b module");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (int side = 0; side < SIDES && has_column(view, metric); side++) {
            g_autofree char *name = g_strdup_printf("%s_%c", metric_name(metric), 'a' + side);
            table_column(table, name);
            bool helpful =
                view->by == DIFF_BY_BLOCK && (metric == METRIC_retired || metric == METRIC_hg);
            if (metric != view->key)
                (helpful ? table_optional : table_hide)(table, name);
        }
    }
    if (view->by == DIFF_BY_BLOCK && !view->comparison->calls[SIDE_B].joined)
        table_keep(table, "block_b");
    if (diff_is_by_insn(view->by))
        table_column(table, "functions");
    return table;
}

static void add_figures(const DiffView *view, Table *table, const Figures figures[SIDES])
{
    const Comparison *comparison = view->comparison;
    metric_delta_cells(table, view->key, comparison_value(comparison, figures, SIDE_A, view->key),
                       comparison_value(comparison, figures, SIDE_B, view->key));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        for (int side = 0; side < SIDES && has_column(view, metric); side++)
            metric_cell(table, metric, comparison_value(comparison, figures, side, metric));
}

static void add_block_place(const DiffView *view, Table *table, const DiffRow *row)
{
    uint64_t address = row->blocks[diff_row_side(row)]->address;
    for (int side = 0; side < SIDES; side++) {
        const Profile *profile = view->comparison->scopes[side]->profile;
        if (row->blocks[side] && profile->run)
            table_id(table, row->blocks[side] - profile->blocks + 1);
        else
            table_null(table);
    }
    const ProfileFunction *function = row->functions[diff_row_side(row)];
    g_autofree char *described = locate_describe(function, address);
    table_text(table, comparison_module(view->comparison, row));
    table_address(table, address);
    table_text(table, view->format == FORMAT_TABLE ? described : function->name);
}

static void add_code_row(const DiffView *view, Table *table, const DiffRow *row)
{
    if (view->by == DIFF_BY_BLOCK)
        add_block_place(view, table, row);
    else
        table_text(table, comparison_module(view->comparison, row));
    if (view->by == DIFF_BY_FUNCTION) {
        g_autofree char *name = diff_row_name(row);
        table_text(table, name);
    }
    table_text(table, diff_row_only_in(row));
    add_figures(view, table, row->figures);
}

static void add_insn_row(const DiffView *view, Table *table, const InsnRow *row)
{
    if (view->by != DIFF_BY_LINE) {
        table_text(table, row->name);
    } else if (row->name || view->format != FORMAT_TABLE) {
        source_line_cells(table, row->name, row->line, view->format);
    } else {
        table_null(table);
        table_text(table, "(no line)");
    }
    add_figures(view, table, row->figures);
    table_text(table, row->functions);
}

Table *diff_changes_table(const DiffView *view, GError **error)
{
    bool by_insn = diff_is_by_insn(view->by);
    g_autoptr(GArray) rows = by_insn ? diff_pair_insns(view->comparison, view->by, view->key, error)
                                     : g_array_ref(view->comparison->rows);
    if (!rows)
        return NULL;
    g_autofree SortKey *order = g_new(SortKey, rows->len);
    size_t changed = 0;
    for (size_t i = 0; i < rows->len; i++) {
        const Figures *figures = by_insn ? g_array_index(rows, InsnRow, i).figures
                                         : g_array_index(rows, DiffRow, i).figures;
        long double size = fabsl(delta_of(view, figures, view->key));
        if (size > 0)
            order[changed++] = (SortKey){~(uint64_t)(size * (view->key == METRIC_hg ? 1e6 : 1)), i};
    }
    sort_keys(order, changed);

    Table *table = new_changes_table(view);
    size_t shown = MIN(view->limit, changed);
    for (size_t i = 0; i < shown; i++) {
        if (by_insn)
            add_insn_row(view, table, &g_array_index(rows, InsnRow, order[i].index));
        else
            add_code_row(view, table, &g_array_index(rows, DiffRow, order[i].index));
    }
    if (view->format == FORMAT_TABLE)
        table_note(table, "%s of %s changed in %s%s", text_count(changed).text,
                   text_amount(rows->len, diff_unit_names[view->by]).text, metric_name(view->key),
                   shown < changed ? "; -n 0 lists them all" : "");
    return table;
}
