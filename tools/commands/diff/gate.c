/* --fail-if: METRIC, a comparison, and a change from A to B. */
#include "tools/commands/diff/diff.h"

#include <math.h>
#include <stdlib.h>

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

static const struct {
    const char *text;
    unsigned trips;
} comparisons[] = {
    {">=", ABOVE | EQUAL}, {"<=", BELOW | EQUAL}, {"!=", BELOW | ABOVE}, {">", ABOVE}, {"<", BELOW},
};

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
bool gate_trips(const Gate *gate, long double a, long double b)
{
    bool relative = gate->percent && (a != 0 || b != 0);
    long double change = relative ? 100 * (b - a) : b - a;
    long double limit = relative ? gate->limit * a : gate->limit;
    return gate->trips &
           ((change < limit) * BELOW | (change == limit) * EQUAL | (change > limit) * ABOVE);
}
