/* Two runs, loaded, with their code paired and added up. */
#include "tools/commands/diff/diff.h"

#include "tools/cli/joined.h"

#include <math.h>
#include <signal.h>

static bool open_runs(Invocation *call, const RunPair *pairs, size_t count, int side,
                      GError **error)
{
    if (!count)
        return command_open_run(call, error);
    g_autofree int *numbers = g_new(int, count);
    for (size_t i = 0; i < count; i++)
        if (!(numbers[i] = pairs[i].runs[side]))
            return fail(error, "%s has no such run (to compare other runs, name them as STORE@RUN)",
                        call->store_path);
    return joined_open(call, numbers, count, error);
}

static bool load_side(Comparison *comparison, int side, GError **error)
{
    Invocation *call = &comparison->calls[side];
    if ((comparison->decoders[side] = decoder_find(call->run, error)) &&
        (comparison->scopes[side] = scope_load(call, error)))
        return true;
    g_prefix_error(error, "%s: ", side_name(side));
    return false;
}

static bool chose_nothing(const GError *error)
{
    return error && error->domain == SCOPE_NOTHING;
}

static bool load_sides(Comparison *comparison, GError **error)
{
    g_autoptr(GError) a = NULL;
    g_autoptr(GError) b = NULL;
    if (load_side(comparison, SIDE_A, &a) || chose_nothing(a))
        load_side(comparison, SIDE_B, &b);
    if (chose_nothing(a) != chose_nothing(b))
        return fail(error, "%s", (a ? a : b)->message);
    if (a || b)
        g_propagate_error(error, g_error_copy(a ? a : b));
    return !a && !b;
}

Comparison *comparison_new(const Operand operands[SIDES], const RunPair *pairs, size_t count,
                           DiffUnit unit, GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    for (int side = 0; side < SIDES; side++) {
        comparison->calls[side] = operands[side].call;
        if (!open_runs(&comparison->calls[side], pairs, count, side, error))
            return NULL;
    }
    if (!load_sides(comparison, error))
        return NULL;
    diff_pair_code(comparison, unit);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    g_clear_pointer(&comparison->rows, g_array_unref);
    for (int side = 0; side < SIDES; side++) {
        g_free(comparison->function_rows[side]);
        g_clear_pointer(&comparison->scopes[side], scope_free);
        joined_close(&comparison->calls[side]);
    }
    g_free(comparison);
}

static bool have_one_model(const Comparison *comparison, GError **error)
{
    g_autofree char *a = model_text(&comparison_run(comparison, SIDE_A)->config.model);
    g_autofree char *b = model_text(&comparison_run(comparison, SIDE_B)->config.model);
    return g_str_equal(a, b) ||
           fail(error, "A's model is %s and B's %s: give tbemu the same -model", a, b);
}

bool comparison_has(const Comparison *comparison, Metric metric, GError **error)
{
    bool of_model = metric >= METRIC_l1i_misses;
    for (int side = 0; side < SIDES; side++) {
        const Invocation *call = &comparison->calls[side];
        if (!metric_recorded(metric, &call->run->config)) {
            command_lacks(call, metric_name(metric), of_model ? "-model default" : "-d tb-stats",
                          error);
            g_prefix_error(error, "%s: ", call->store_path);
            return false;
        }
    }
    if (of_model)
        return have_one_model(comparison, error);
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

/* --- How the runs ended --- */

static bool ran_to_its_end(const Invocation *call, GError **error)
{
    const StoreRun *run = call->run;
    if (!g_str_equal(run->state, "complete"))
        return fail(error, "%s: run %d is %s, and a verdict needs complete runs", call->store_path,
                    run->run, run->state);
    int signal = (int)store_number(call->store, "SELECT signal FROM runs WHERE run = %d", run->run);
    return !signal || fail(error, "%s: signal %d ended run %d", call->store_path, signal, run->run);
}

/* Other signals, such as SIGPIPE, end the children of a healthy run. */
static unsigned count_crashes(const Profile *profile)
{
    static const int faults[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};
    unsigned crashes = 0;
    for (size_t i = 0; i < profile->process_count; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(faults); j++)
            crashes += profile->processes[i].end == REC_END_SIGNAL &&
                       profile->processes[i].code == faults[j];
    return crashes;
}

/* A function that was renamed or inlined away would otherwise seem to have become free. */
static bool were_counted_alike(const Comparison *comparison, GError **error)
{
    for (int side = 0; side < SIDES; side++) {
        const char *counted = comparison_run(comparison, side)->counted;
        if (counted && !comparison_run(comparison, !side)->counted)
            return fail(error, "%s counted a part of its run (%s), and %s the whole",
                        side_name(side), counted, side_name(!side));
        if (counted && !comparison->scopes[side]->profile->block_count)
            return fail(error, "%s counted nothing: its part (%s) never began", side_name(side),
                        counted);
    }
    return true;
}

bool comparison_ended_alike(const Comparison *comparison, GError **error)
{
    int statuses[SIDES];
    unsigned crashes[SIDES];
    for (int side = 0; side < SIDES; side++) {
        if (!ran_to_its_end(&comparison->calls[side], error))
            return false;
        statuses[side] = comparison_exit_status(comparison, side);
        crashes[side] = count_crashes(comparison->scopes[side]->profile);
    }
    if (statuses[SIDE_A] != statuses[SIDE_B])
        return fail(error, "A exited with status %d and B with %d", statuses[SIDE_A],
                    statuses[SIDE_B]);
    if (crashes[SIDE_A] != crashes[SIDE_B])
        return fail(error, "%u of A's processes crashed and %u of B's", crashes[SIDE_A],
                    crashes[SIDE_B]);
    return were_counted_alike(comparison, error);
}
