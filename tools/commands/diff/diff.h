/* The parts of `tbstats diff`: its metrics, the pairing of runs and of their code, the comparison
 * of one pair, and --fail-if. Sides are indexed by SIDE_A and SIDE_B. A Comparison owns its runs
 * and Scopes, and borrows the stores; the rest borrows from it. */
#ifndef TOOLS_COMMANDS_DIFF_DIFF_H
#define TOOLS_COMMANDS_DIFF_DIFF_H

#include "tools/analysis/scope.h"
#include "tools/cli/operand.h"

enum { SIDE_A, SIDE_B, SIDES };

static inline const char *side_name(int side)
{
    return side == SIDE_A ? "A" : "B";
}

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

/* --- Pairing runs (pair_runs.c) --- */

/* Each store's latest run of one label. */
typedef struct {
    char *label;     /* NULL for runs that have none */
    int runs[SIDES]; /* their numbers, or 0 where the store has none */
} RunPair;

/* Two operands are *suites* if neither names a run, they share a label, and either has another.
 * Gives an array with a RunPair for each of their labels, in the order of B's runs and then of A's.
 * It is empty if they are not suites. */
GArray *diff_pair_runs(const Operand operands[SIDES], GError **error);

/* --- Pairing code (pair_code.c) --- */

/* The last stands for blocks within one build, and for functions between two. */
typedef enum { DIFF_BY_BLOCK, DIFF_BY_FUNCTION, DIFF_BY_BUILD } DiffUnit;

/* A block, or the functions of one name, in either run or both. */
typedef struct {
    const ProfileFunction *functions[SIDES]; /* the first of them; NULL where it did not run */
    const ProfileBlock *blocks[SIDES];
    Figures figures[SIDES];
} DiffRow;

/* The module of run A that was rebuilt for run B, or NULL. The program comes first. */
const ProfileModule *diff_rebuilt_module(Scope *const scopes[SIDES]);

/* An array of DiffRow. */
GArray *diff_pair_code(Scope *const scopes[SIDES], DiffUnit unit);

/* The function's name, less the suffixes of a compiler's copies, such as ".constprop.0". The caller
 * frees it. */
char *diff_stem(const char *name);

/* --- One pair of runs (comparison.c) --- */

typedef struct {
    Invocation calls[SIDES]; /* each with its store and its run */
    Scope *scopes[SIDES];
    const ProfileModule *rebuilt;
    DiffUnit unit;
    GArray *rows; /* of DiffRow */
    Figures totals[SIDES];
} Comparison;

/* Of the runs of `pair`, or if that is NULL, of those that the operands name. */
Comparison *comparison_new(const Operand operands[SIDES], const RunPair *pair, DiffUnit unit,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

static inline const StoreRun *comparison_run(const Comparison *comparison, int side)
{
    return comparison->calls[side].run;
}

/* Whether both runs recorded the metric, and in the same way. */
bool comparison_has(const Comparison *comparison, Metric metric, GError **error);

/* Of figures[side], which are a row's or the totals. NaN if the run did not record it. */
long double comparison_value(const Comparison *comparison, const Figures figures[SIDES], int side,
                             Metric metric);

/* As a shell gives it: 128 more than a signal's number. */
int comparison_exit_status(const Comparison *comparison, int side);

/* Fills four cells: the totals of A and of B, their difference and its percentage. */
void comparison_cells(const Comparison *comparison, Table *table, Metric metric);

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

/* What the gates make of one pair of runs after another. */
typedef struct {
    Table *table;
    unsigned trips, refusals;
} Verdict;

/* The caller frees its table. */
Verdict verdict_start(void);

/* Adds a row for each Gate, and says of each that trips that it did. Fails, and adds nothing, if
 * the runs cannot be judged. `label` is that of a suite's pair, or NULL. */
bool verdict_judge(Verdict *verdict, const GArray *gates, const Comparison *comparison,
                   const char *label, GError **error);

/* Adds the rows of a pair that cannot be judged, and says why. */
void verdict_refuse(Verdict *verdict, const GArray *gates, const char *label, const GError *why);

ExitStatus verdict_status(const Verdict *verdict);

#endif
