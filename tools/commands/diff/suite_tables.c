/* The tables of `diff --by run`. */
#include "tools/commands/diff/tables.h"

#include "base/text.h"

#include <math.h>

static bool is_worth_reading(const Suite *suite, Metric metric, const Mean *mean)
{
    return metric == suite->key ||
           (mean->count && metric != METRIC_samples &&
            metric_is_of_interest(metric, suite->rebuilt, mean->fell || mean->rose));
}

void suite_note_left_out(const Suite *suite, Table *table)
{
    if (suite->earlier)
        table_note(table, "of runs with one label only the latest counts, which leaves out %s",
                   text_amount(suite->earlier, "run").text);
    if (suite->unchosen)
        table_note(table, "the filters choose nothing in %s",
                   text_amount(suite->unchosen, "other pair").text);
}

Table *suite_means_table(const Suite *suite, Format format)
{
    g_autofree char *title =
        g_strdup_printf("Geometric means of %s", text_amount(suite->compared, "run").text);
    Table *table = table_new(TABLE_ROWS, "means", title, "metric a b change fell rose same");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        Mean mean = suite_mean(suite, metric);
        if (format == FORMAT_TABLE && !is_worth_reading(suite, metric, &mean))
            continue;
        table_text(table, metric_name(metric));
        metric_cell(table, metric, mean.values[SIDE_A]);
        metric_cell(table, metric, mean.values[SIDE_B]);
        table_change(table, (double)(mean.values[SIDE_B] - mean.values[SIDE_A]),
                     (double)mean.values[SIDE_A]);
        table_count(table, mean.fell);
        table_count(table, mean.rose);
        table_count(table, mean.count - mean.fell - mean.rose);
    }
    if (suite->compared < suite->rows->len)
        table_note(table, "the means leave out %s that failed or had no partner",
                   text_amount(suite->rows->len - suite->compared, "run").text);
    suite_note_left_out(suite, table);
    return table;
}

/* --- Runs --- */

typedef struct {
    const SuiteRow *row;
    long double rank;
} RankedRow;

static int compare_ranks(const void *left, const void *right)
{
    const RankedRow *a = left;
    const RankedRow *b = right;
    return (a->rank < b->rank) - (a->rank > b->rank);
}

/* From the largest rise, or with `by_size` from the largest change either way. */
static GArray *rank_rows(const Suite *suite, bool by_size)
{
    GArray *order = g_array_new(false, false, sizeof(RankedRow));
    for (unsigned i = 0; i < suite->rows->len; i++) {
        const long double *values = suite_row(suite, i)->values[suite->key];
        long double rise =
            values[SIDE_A] == values[SIDE_B] ? 0 : logl(values[SIDE_B]) - logl(values[SIDE_A]);
        RankedRow ranked = {suite_row(suite, i), by_size ? fabsl(rise) : rise};
        ranked.rank = isnan(rise) ? INFINITY : ranked.rank;
        g_array_append_val(order, ranked);
    }
    g_array_sort(order, compare_ranks);
    return order;
}

static void add_outcome(Table *table, const SuiteRow *row)
{
    const int *runs = row->pair->runs;
    bool missing = !runs[SIDE_A] || !runs[SIDE_B];
    table_text(table, missing ? "missing" : row->why ? "failed" : "compared");
    if (row->why)
        table_look(table, LOOK_HOT);
    else
        table_blank_latest(table);
}

static void add_reason(const Suite *suite, Table *table, const SuiteRow *row)
{
    const int *runs = row->pair->runs;
    if (!runs[SIDE_A] || !runs[SIDE_B])
        table_textf(table, "only in %s", side_name(runs[SIDE_A] ? SIDE_A : SIDE_B));
    else if (row->why)
        table_text(table, row->why->message);
    else if (isnan(row->values[suite->key][SIDE_A]))
        table_textf(table, "%s was not recorded alike", metric_name(suite->key));
    else if (row->exit_status)
        table_textf(table, "both exited with status %d", row->exit_status);
    else
        table_blanks(table, "reason");
}

static void add_run(const Suite *suite, Table *table, const SuiteRow *row)
{
    table_text(table, row->pair->label);
    for (int side = 0; side < SIDES; side++) {
        if (row->pair->runs[side])
            table_id(table, row->pair->runs[side]);
        else
            table_null(table);
    }
    add_outcome(table, row);
    const long double *values = row->values[suite->key];
    metric_delta_cells(table, suite->key, values[SIDE_A], values[SIDE_B]);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        for (int side = 0; side < SIDES; side++)
            metric_cell(table, metric, row->values[metric][side]);
    add_reason(suite, table, row);
}

Table *suite_runs_table(const Suite *suite, Format format)
{
    g_autofree char *title = g_strdup_printf("Runs, by the change in %s", metric_name(suite->key));
    Table *table = table_new(TABLE_ROWS, "runs", title, "label run_a run_b outcome delta change");
    table_hide(table, "run_a run_b");
    table_optional(table, "outcome delta");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (int side = 0; side < SIDES; side++) {
            g_autofree char *name = g_strdup_printf("%s_%c", metric_name(metric), 'a' + side);
            table_column(table, name);
            if (metric != suite->key)
                table_hide(table, name);
        }
    }
    table_column(table, "reason");
    g_autoptr(GArray) order = rank_rows(suite, false);
    bool any_reason = false;
    for (unsigned i = 0; i < order->len; i++) {
        const SuiteRow *row = g_array_index(order, RankedRow, i).row;
        add_run(suite, table, row);
        any_reason |= row->exit_status || isnan(row->values[suite->key][SIDE_A]);
    }
    if (format == FORMAT_TABLE && !any_reason)
        table_hide(table, "reason");
    return table;
}

/* --- Functions --- */

Table *suite_causes_table(const Suite *suite, uint64_t limit)
{
    Table *table = table_new(TABLE_ROWS, "changes", "The functions behind the largest changes",
                             "label module function only_in a b delta change of_run");
    table_hide(table, "module");
    table_optional(table, "a b only_in change");
    g_autoptr(GArray) order = rank_rows(suite, true);
    for (unsigned i = 0; i < order->len; i++) {
        const SuiteRow *row = g_array_index(order, RankedRow, i).row;
        for (unsigned each = 0; each < row->cause_count && table_row_count(table) < limit; each++) {
            const SuiteCause *cause = &row->causes[each];
            table_text(table, row->pair->label);
            table_text(table, cause->module);
            table_text(table, cause->function);
            table_text(table, cause->only_in);
            metric_cells(table, suite->key, cause->values[SIDE_A], cause->values[SIDE_B]);
            /* A ratio does not add up over functions. */
            table_change(table, (double)(cause->values[SIDE_B] - cause->values[SIDE_A]),
                         suite->key == METRIC_hg ? 0 : (double)row->values[suite->key][SIDE_A]);
        }
    }
    return table;
}
