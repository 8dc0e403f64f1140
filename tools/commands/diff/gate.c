/* --fail-if: METRIC or mean:METRIC, a comparison, and a change from A to B. */
#include "tools/commands/diff/diff.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define MEAN "mean:"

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
    gate->of_mean = g_str_has_prefix(name, MEAN);
    if (gate->of_mean && !gate->percent && gate->limit != 0)
        return fail_usage(error, "--fail-if '%s': the limit of a mean is a percentage", text);
    return metric_choose(g_strchug(name + (gate->of_mean ? strlen(MEAN) : 0)), &gate->metric,
                         error);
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

/* --- The verdict --- */

#define FIGURE_COLUMNS "a b delta change"
#define MEAN_LABEL "(mean)"

Verdict verdict_start(const GArray *gates, bool brief)
{
    return (Verdict){
        .gates = gates,
        .table = table_new(TABLE_ROWS, "gates", NULL, "label fail_if result " FIGURE_COLUMNS),
        .unlisted = brief ? g_new0(unsigned, gates->len) : NULL};
}

void verdict_clear(Verdict *verdict)
{
    table_free(verdict->table);
    g_free(verdict->unlisted);
}

static const Gate *gate_at(const Verdict *verdict, unsigned index)
{
    return &g_array_index(verdict->gates, Gate, index);
}

static void start_row(Verdict *verdict, const Gate *gate, const char *label, const char *result)
{
    table_text(verdict->table, label);
    table_text(verdict->table, gate->text);
    table_text(verdict->table, result);
    table_look(verdict->table, g_str_equal(result, "passed") ? LOOK_PLAIN : LOOK_HOT);
}

static void add_bare_row(Verdict *verdict, const Gate *gate, const char *label, const char *result)
{
    start_row(verdict, gate, label, result);
    table_blanks(verdict->table, FIGURE_COLUMNS);
}

static void judge(Verdict *verdict, const Gate *gate, const char *label, long double a,
                  long double b)
{
    bool tripped = gate_trips(gate, a, b);
    start_row(verdict, gate, label, tripped ? "tripped" : "passed");
    metric_cells(verdict->table, gate->metric, a, b);
    if (!tripped)
        return;
    int decimals = gate->metric == METRIC_hg ? 3 : 0;
    command_warn("%s%s--fail-if '%s' tripped: %s went from %.*Lf to %.*Lf", label ? label : "",
                 label ? ": " : "", gate->text, metric_name(gate->metric), decimals, a, decimals,
                 b);
    verdict->trips++;
}

bool verdict_judge(Verdict *verdict, const Comparison *comparison, const char *label,
                   GError **error)
{
    for (unsigned i = 0; i < verdict->gates->len; i++)
        if (!comparison_has(comparison, gate_at(verdict, i)->metric, error))
            return false;
    for (unsigned i = 0; i < verdict->gates->len; i++) {
        const Gate *gate = gate_at(verdict, i);
        long double a = comparison_value(comparison, comparison->totals, SIDE_A, gate->metric);
        long double b = comparison_value(comparison, comparison->totals, SIDE_B, gate->metric);
        if (label && gate->of_mean)
            continue;
        if (verdict->unlisted && !gate_trips(gate, a, b))
            verdict->unlisted[i]++;
        else
            judge(verdict, gate, label, a, b);
    }
    return true;
}

void verdict_refuse(Verdict *verdict, const char *label, const GError *why)
{
    for (unsigned i = 0; i < verdict->gates->len; i++)
        add_bare_row(verdict, gate_at(verdict, i), label, "refused");
    command_warn("%s: %s", label, why->message);
    verdict->refusals++;
}

/* One pair with a 0 would make the mean 0, whatever became of the others. */
static void judge_mean(Verdict *verdict, const Gate *gate, const Suite *suite)
{
    Mean mean = suite_mean(suite, gate->metric);
    if (!isnan(mean.values[SIDE_A])) {
        judge(verdict, gate, MEAN_LABEL, mean.values[SIDE_A], mean.values[SIDE_B]);
        return;
    }
    add_bare_row(verdict, gate, MEAN_LABEL, "refused");
    if (mean.lacks_ratio)
        command_warn("%s: %s is 0 in one run alone, so --fail-if '%s' has no mean to judge",
                     mean.lacks_ratio, metric_name(gate->metric), gate->text);
    verdict->refusals++;
}

void verdict_conclude(Verdict *verdict, const Suite *suite)
{
    for (unsigned i = 0; i < verdict->gates->len; i++) {
        const Gate *gate = gate_at(verdict, i);
        if (gate->of_mean) {
            judge_mean(verdict, gate, suite);
        } else if (verdict->unlisted && verdict->unlisted[i]) {
            g_autofree char *label =
                g_strdup_printf("(%s)", text_amount(verdict->unlisted[i], "run").text);
            add_bare_row(verdict, gate, label, "passed");
        }
    }
}

ExitStatus verdict_status(const Verdict *verdict)
{
    if (verdict->refusals)
        return EXIT_FAILED;
    return verdict->trips ? EXIT_TRIPPED : EXIT_DONE;
}
