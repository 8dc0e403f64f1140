/* --fail-if: METRIC, a comparison, and a change from A to B. */
#include "tools/commands/diff/diff.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

static const struct {
    const char *text;
    unsigned trips;
} comparisons[] = {
    {">=", ABOVE | EQUAL}, {"<=", BELOW | EQUAL}, {"!=", BELOW | ABOVE}, {">", ABOVE}, {"<", BELOW},
};

/* --- Conditions --- */

/* Steps past it. */
static bool parse_comparison(Gate *gate, const char **at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        if (g_str_has_prefix(*at, comparisons[i].text)) {
            gate->trips = comparisons[i].trips;
            *at += strlen(comparisons[i].text);
            *at += strspn(*at, " ");
            return true;
        }
    }
    return false;
}

bool gate_parse(Gate *gate, const char *text, GError **error)
{
    *gate = (Gate){.text = text};
    const char *at = text + strcspn(text, "<>!=");
    g_autofree char *name = g_strstrip(g_strndup(text, at - text));
    if (!parse_comparison(gate, &at) ||
        !g_regex_match_simple("^[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)%? *$", at, 0, 0))
        return fail_usage(error,
                          "--fail-if takes a metric, one of > >= < <= !=, and a change, as in "
                          "'retired>+2%%' (with the quotes), not '%s'",
                          text);
    gate->limit = strtold(at, NULL);
    gate->percent = strchr(at, '%') != NULL;
    if (!gate->percent && gate->limit != 0 && !strchr("+-", at[0]))
        return fail_usage(error, "--fail-if '%s': the limit is a change from A, so give its sign",
                          text);
    return metric_choose(name, &gate->metric, error);
}

/* Multiplying keeps whole percentages exact, and any growth from 0 is over every percentage. */
static bool gate_trips(const Gate *gate, long double a, long double b)
{
    bool relative = gate->percent && (a != 0 || b != 0);
    long double change = relative ? 100 * (b - a) : b - a;
    long double limit = relative ? gate->limit * a : gate->limit;
    return gate->trips &
           ((change < limit) * BELOW | (change == limit) * EQUAL | (change > limit) * ABOVE);
}

/* --- Runs that can be judged. One that stopped early did less work, and would pass. --- */

static bool ran_to_its_end(const Invocation *call, GError **error)
{
    const StoreRun *run = call->run;
    if (!g_str_equal(run->state, "complete"))
        return fail(error, "%s: run %d is %s, and --fail-if needs complete runs", call->store_path,
                    run->run, run->state);
    int signal = (int)store_number(call->store, "SELECT signal FROM runs WHERE run = %d", run->run);
    return !signal || fail(error, "%s: signal %d ended run %d, so --fail-if cannot judge it",
                           call->store_path, signal, run->run);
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

static bool ended_alike(const Comparison *comparison, GError **error)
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
        return fail(error,
                    "A exited with status %d and B with %d, so --fail-if cannot compare them",
                    statuses[SIDE_A], statuses[SIDE_B]);
    if (crashes[SIDE_A] != crashes[SIDE_B])
        return fail(error,
                    "%u of A's processes crashed and %u of B's, so --fail-if cannot compare them",
                    crashes[SIDE_A], crashes[SIDE_B]);
    return true;
}

/* --- The verdict --- */

#define FIGURE_COLUMNS "a b delta change"

Verdict verdict_start(void)
{
    return (Verdict){
        .table = table_new(TABLE_ROWS, "gates", NULL, "label fail_if result " FIGURE_COLUMNS)};
}

static void start_row(Verdict *verdict, const Gate *gate, const char *label, const char *result)
{
    table_text(verdict->table, label);
    table_text(verdict->table, gate->text);
    table_text(verdict->table, result);
}

static void judge(Verdict *verdict, const Gate *gate, const Comparison *comparison,
                  const char *label)
{
    long double a = comparison_value(comparison, comparison->totals, SIDE_A, gate->metric);
    long double b = comparison_value(comparison, comparison->totals, SIDE_B, gate->metric);
    bool tripped = gate_trips(gate, a, b);
    start_row(verdict, gate, label, tripped ? "tripped" : "passed");
    comparison_cells(comparison, verdict->table, gate->metric);
    if (!tripped)
        return;
    int decimals = gate->metric == METRIC_hg ? 3 : 0;
    command_warn("%s%s--fail-if '%s' tripped: %s went from %.*Lf to %.*Lf", label ? label : "",
                 label ? ": " : "", gate->text, metric_name(gate->metric), decimals, a, decimals,
                 b);
    verdict->trips++;
}

bool verdict_judge(Verdict *verdict, const GArray *gates, const Comparison *comparison,
                   const char *label, GError **error)
{
    if (gates->len && !ended_alike(comparison, error))
        return false;
    for (unsigned i = 0; i < gates->len; i++)
        if (!comparison_has(comparison, g_array_index(gates, Gate, i).metric, error))
            return false;
    for (unsigned i = 0; i < gates->len; i++)
        judge(verdict, &g_array_index(gates, Gate, i), comparison, label);
    return true;
}

void verdict_refuse(Verdict *verdict, const GArray *gates, const char *label, const GError *why)
{
    for (unsigned i = 0; i < gates->len; i++) {
        start_row(verdict, &g_array_index(gates, Gate, i), label, "refused");
        table_blanks(verdict->table, FIGURE_COLUMNS);
    }
    command_warn("%s: %s", label ? label : "the run with no label", why->message);
    verdict->refusals++;
}

ExitStatus verdict_status(const Verdict *verdict)
{
    if (verdict->refusals)
        return EXIT_FAILED;
    return verdict->trips ? EXIT_TRIPPED : EXIT_DONE;
}
