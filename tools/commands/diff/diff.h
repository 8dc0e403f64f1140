/* The parts of `tbstats diff`: its metrics, the pairing of two runs' code, and --fail-if. Sides are
 * indexed by SIDE_A and SIDE_B. Everything here borrows the two Scopes. */
#ifndef TOOLS_COMMANDS_DIFF_DIFF_H
#define TOOLS_COMMANDS_DIFF_DIFF_H

#include "tools/analysis/scope.h"

enum { SIDE_A, SIDE_B, SIDES };

/* --- Metrics (metrics.c) --- */

/* Each gives two metrics: NAME, of a block's most-executed translation, and weighted_NAME, the sum
 * over all its translations of that times their executions. */
#define DIFF_SIZES(X) \
    X(ops)            \
    X(ops_opt) X(host_bytes) X(host_insns) X(cold_bytes) X(spills) X(syncs) X(fills) X(helper_calls)

/* With what each needs the run to have recorded. */
/* clang-format off */
#define DIFF_COUNTS(X)          \
    X(retired, EXEC)            \
    X(executions, EXEC)         \
    X(samples, SAMPLES)         \
    X(blocks, NOTHING)          \
    X(translations, NOTHING)    \
    X(invalidations, NOTHING)   \
    X(hg, JIT)                  \
    X(cost, BOTH)

typedef enum {
#define X(name, ...) METRIC_##name,
    DIFF_COUNTS(X)
    DIFF_SIZES(X)
#undef X
#define X(name) METRIC_weighted_##name,
    DIFF_SIZES(X)
#undef X
    METRIC_COUNT
} Metric;
/* clang-format on */

/* Of some code in one run. Start it as zeros. */
typedef struct {
    uint64_t sums[METRIC_COUNT]; /* for hg and cost, the guest instructions and the host bytes */
} Figures;

const char *metric_name(Metric metric);
bool metric_choose(const char *word, Metric *metric, GError **error);
bool metric_recorded(Metric metric, const RecConfig *config);

void figures_add_translation(Figures *figures, const Profile *profile,
                             const ProfileTranslation *translation);
/* Exact for every metric but hg, which is NaN of no code. */
long double figures_value(const Figures *figures, Metric metric);

/* Each fills a cell. */
void metric_cell(Table *table, Metric metric, long double value);
void metric_delta_cells(Table *table, Metric metric, long double a, long double b); /* two */

/* --- Pairing (pair.c) --- */

typedef enum { DIFF_BY_BLOCK, DIFF_BY_FUNCTION } DiffUnit;

/* A block, or the functions of one name, in either run or both. */
typedef struct {
    const ProfileFunction *functions[SIDES]; /* the first of them; NULL where it did not run */
    const ProfileBlock *blocks[SIDES];
    Figures figures[SIDES];
} DiffRow;

/* The module of run A that was rebuilt for run B, or NULL. The program comes first. */
const ProfileModule *diff_rebuilt_module(Scope *const scopes[SIDES]);

/* An array of DiffRow. */
GArray *diff_pair(Scope *const scopes[SIDES], DiffUnit unit);

/* The function's name, less the suffixes of a compiler's copies, such as ".constprop.0". The caller
 * frees it. */
char *diff_stem(const char *name);

/* --- Gates (gate.c) --- */

typedef struct {
    const char *text;
    Metric metric;
    unsigned trips; /* the outcomes of comparing the change with the limit that trip it */
    long double limit;
    bool percent;
} Gate;

/* The gate borrows `text`. */
bool gate_parse(Gate *gate, const char *text, GError **error);
bool gate_trips(const Gate *gate, long double a, long double b);

#endif
