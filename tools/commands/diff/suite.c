/* What is kept of each pair of a suite, and the means over them. */
#include "tools/commands/diff/diff.h"

#include <math.h>

static void clear_row(void *item)
{
    SuiteRow *row = item;
    g_clear_error(&row->why);
    for (unsigned i = 0; i < row->cause_count; i++) {
        g_free(row->causes[i].module);
        g_free(row->causes[i].function);
    }
}

Suite *suite_new(Metric key)
{
    Suite *suite = g_new0(Suite, 1);
    suite->key = key;
    suite->rows = g_array_new(false, true, sizeof(SuiteRow));
    g_array_set_clear_func(suite->rows, clear_row);
    return suite;
}

void suite_free(Suite *suite)
{
    g_array_unref(suite->rows);
    g_clear_error(&suite->nothing);
    g_free(suite);
}

static long double size_of_change(const Comparison *comparison, const DiffRow *row, Metric key)
{
    long double size = fabsl(comparison_value(comparison, row->figures, SIDE_B, key) -
                             comparison_value(comparison, row->figures, SIDE_A, key));
    return isnan(size) ? 0 : size;
}

/* The functions that changed most, as long as each matters beside the first. */
static void find_causes(SuiteRow *pair, const Comparison *comparison, Metric key)
{
    enum { SMALLEST_PART = 10 };
    const GArray *rows = comparison->rows;
    g_autofree bool *taken = g_new0(bool, rows->len);
    long double least = 0;
    while (pair->cause_count < G_N_ELEMENTS(pair->causes)) {
        const DiffRow *best = NULL;
        long double most = least;
        for (unsigned i = 0; i < rows->len; i++) {
            const DiffRow *row = &g_array_index(rows, DiffRow, i);
            if (!taken[i] && size_of_change(comparison, row, key) > most)
                most = size_of_change(comparison, best = row, key);
        }
        if (!best)
            return;
        taken[best - &g_array_index(rows, DiffRow, 0)] = true;
        least = MAX(least, most / SMALLEST_PART);
        pair->causes[pair->cause_count++] =
            (SuiteCause){g_strdup(comparison_module(comparison, best)),
                         diff_row_name(best),
                         diff_row_only_in(best),
                         {comparison_value(comparison, best->figures, SIDE_A, key),
                          comparison_value(comparison, best->figures, SIDE_B, key)}};
    }
}

/* Not every test of a suite runs the library or function that is asked about. */
static void drop_if_unchosen(Suite *suite, SuiteRow *last)
{
    if (last->why->domain != SCOPE_NOTHING)
        return;
    if (!suite->unchosen++)
        suite->nothing = g_steal_pointer(&last->why);
    g_array_set_size(suite->rows, suite->rows->len - 1);
}

Comparison *suite_add(Suite *suite, const Operand operands[SIDES], const RunPair *pair,
                      DiffUnit unit)
{
    SuiteRow *row = suite_row(suite, g_array_set_size(suite->rows, suite->rows->len + 1)->len - 1);
    row->pair = pair;
    suite->earlier += pair->earlier;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        row->values[metric][SIDE_A] = row->values[metric][SIDE_B] = NAN;
    g_autoptr(Comparison) comparison = comparison_new(operands, pair, 1, unit, &row->why);
    if (!comparison || !comparison_ended_alike(comparison, &row->why)) {
        drop_if_unchosen(suite, row);
        return NULL;
    }
    suite->rebuilt |= comparison->rebuilt != NULL;
    suite->compared++;
    row->exit_status = comparison_exit_status(comparison, SIDE_A);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        for (int side = 0; side < SIDES && comparison_has(comparison, metric, NULL); side++)
            row->values[metric][side] =
                comparison_value(comparison, comparison->totals, side, metric);
    if (comparison->unit == DIFF_BY_FUNCTION && comparison_has(comparison, suite->key, NULL))
        find_causes(row, comparison, suite->key);
    return g_steal_pointer(&comparison);
}

bool suite_has_rows(const Suite *suite, GError **error)
{
    return suite->rows->len || !suite->nothing ||
           fail(error, "the filters choose nothing in any pair of runs; in the first, %s",
                suite->nothing->message);
}

Comparison *suite_join(const Suite *suite, const Operand operands[SIDES], DiffUnit unit,
                       GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(RunPair));
    for (unsigned i = 0; i < suite->rows->len; i++)
        if (!suite_row(suite, i)->why)
            g_array_append_vals(pairs, suite_row(suite, i)->pair, 1);
    return comparison_new(operands, (const RunPair *)pairs->data, pairs->len, unit, error);
}

Mean suite_mean(const Suite *suite, Metric metric)
{
    Mean mean = {0};
    long double logs[SIDES] = {0};
    unsigned factors = 0;
    for (unsigned i = 0; i < suite->rows->len; i++) {
        const long double *values = suite_row(suite, i)->values[metric];
        if (isnan(values[SIDE_A] + values[SIDE_B]))
            continue;
        mean.count++;
        mean.fell += values[SIDE_B] < values[SIDE_A];
        mean.rose += values[SIDE_B] > values[SIDE_A];
        if (values[SIDE_A] > 0 && values[SIDE_B] > 0) {
            factors++;
            logs[SIDE_A] += logl(values[SIDE_A]);
            logs[SIDE_B] += logl(values[SIDE_B]);
        } else if (values[SIDE_A] != values[SIDE_B]) {
            mean.lacks_ratio = suite_row(suite, i)->pair->label;
        }
    }
    for (int side = 0; side < SIDES; side++) {
        long double value = factors ? expl(logs[side] / factors) : 0;
        mean.values[side] = mean.count && !mean.lacks_ratio ? value : NAN;
    }
    return mean;
}
