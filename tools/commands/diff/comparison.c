/* Two runs, loaded, with their code paired and added up. */
#include "tools/commands/diff/diff.h"

#include <math.h>

static bool open_run(Invocation *call, const RunPair *pair, int side, GError **error)
{
    if (!pair)
        return command_open_run(call, error);
    if (!pair->runs[side])
        return fail(error, "%s has no such run (to compare other runs, name them as STORE@RUN)",
                    call->store_path);
    g_autofree char *number = g_strdup_printf("%d", pair->runs[side]);
    call->which_run = number;
    bool opened = command_open_run(call, error);
    call->which_run = NULL;
    return opened;
}

static void add_up(Comparison *comparison)
{
    for (unsigned i = 0; i < comparison->rows->len; i++) {
        const DiffRow *row = &g_array_index(comparison->rows, DiffRow, i);
        for (int side = 0; side < SIDES; side++)
            for (Metric metric = 0; metric < METRIC_COUNT; metric++)
                comparison->totals[side].sums[metric] += row->figures[side].sums[metric];
    }
}

Comparison *comparison_new(const Operand operands[SIDES], const RunPair *pair, DiffUnit unit,
                           GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    for (int side = 0; side < SIDES; side++) {
        comparison->calls[side] = operands[side].call;
        if (!open_run(&comparison->calls[side], pair, side, error))
            return NULL;
        if (!(comparison->scopes[side] = scope_load(&comparison->calls[side], error))) {
            g_prefix_error(error, "%s: ", side_name(side));
            return NULL;
        }
    }
    /* The same program differs in what the JIT made of it; another build, in what it runs. */
    comparison->rebuilt = diff_rebuilt_module(comparison->scopes);
    if (unit == DIFF_BY_BUILD)
        unit = comparison->rebuilt ? DIFF_BY_FUNCTION : DIFF_BY_BLOCK;
    comparison->unit = unit;
    comparison->rows = diff_pair_code(comparison->scopes, unit);
    add_up(comparison);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    g_clear_pointer(&comparison->rows, g_array_unref);
    for (int side = 0; side < SIDES; side++) {
        g_clear_pointer(&comparison->scopes[side], scope_free);
        store_run_free(comparison->calls[side].run);
    }
    g_free(comparison);
}

bool comparison_has(const Comparison *comparison, Metric metric, GError **error)
{
    for (int side = 0; side < SIDES; side++) {
        const Invocation *call = &comparison->calls[side];
        if (!metric_recorded(metric, &call->run->config)) {
            command_lacks(call, metric_name(metric), "-d tb-stats", error);
            g_prefix_error(error, "%s: ", call->store_path);
            return false;
        }
    }
    uint32_t a = comparison_run(comparison, SIDE_A)->config.sample_hz;
    uint32_t b = comparison_run(comparison, SIDE_B)->config.sample_hz;
    return metric != METRIC_samples || a == b ||
           fail(error, "A was sampled %u times a second and B %u: give tbemu the same -sample HZ",
                a, b);
}

long double comparison_value(const Comparison *comparison, const Figures figures[SIDES], int side,
                             Metric metric)
{
    bool recorded = metric_recorded(metric, &comparison_run(comparison, side)->config);
    return recorded ? figures_value(&figures[side], metric) : NAN;
}

int comparison_exit_status(const Comparison *comparison, int side)
{
    const Invocation *call = &comparison->calls[side];
    return (int)store_number(call->store,
                             "SELECT ifnull(exit_status, 128 + signal) FROM runs WHERE run = %d",
                             call->run->run);
}

void comparison_cells(const Comparison *comparison, Table *table, Metric metric)
{
    long double a = comparison_value(comparison, comparison->totals, SIDE_A, metric);
    long double b = comparison_value(comparison, comparison->totals, SIDE_B, metric);
    metric_cell(table, metric, a);
    metric_cell(table, metric, b);
    metric_delta_cells(table, metric, a, comparison_has(comparison, metric, NULL) ? b : NAN);
}
