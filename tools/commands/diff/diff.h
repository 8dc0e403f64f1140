/* The parts of `tbstats diff`: its metrics, the pairing of runs and of their code, the comparison
 * of one pair and of a suite, and --fail-if. Sides are indexed by SIDE_A and SIDE_B. A Comparison
 * owns its runs and Scopes, and borrows the stores; the rest borrows from it. */
#ifndef TOOLS_COMMANDS_DIFF_DIFF_H
#define TOOLS_COMMANDS_DIFF_DIFF_H

#include "tools/analysis/decoder.h"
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

/* Of the guest's code. `footprint` is the bytes of its instructions that ran. */
#define DIFF_GUEST_COUNTS(X)    \
    X(loads, EXEC)              \
    X(stores, EXEC)             \
    X(branches, EXEC)           \
    X(footprint, EXEC)

typedef enum {
#define X(name, ...) METRIC_##name,
    DIFF_COUNTS(X)
    DIFF_SIZES(X)
#undef X
#define X(name) METRIC_weighted_##name,
    DIFF_SIZES(X)
#undef X
#define X(name, ...) METRIC_##name,
    DIFF_GUEST_COUNTS(X)
#undef X
#define X(name) METRIC_##name,
    MISS_KINDS(X)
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
/* Whether figures_add_insn counts it. */
bool metric_is_of_insns(Metric metric);
/* Whether text gives its total: between two builds those of the guest, and else the JIT's. */
bool metric_is_of_interest(Metric metric, bool rebuilt, bool changed);

void figures_add_insn(Figures *figures, const Decoder *decoder, const ProfileInsn *insn);
void figures_add_translation(Figures *figures, const Profile *profile,
                             const ProfileTranslation *translation);
/* Exact for every metric but hg, which is NaN of no code. */
long double figures_value(const Figures *figures, Metric metric);

/* Each fills a cell. */
void metric_cell(Table *table, Metric metric, long double value);
void metric_delta_cells(Table *table, Metric metric, long double a, long double b); /* two */
void metric_cells(Table *table, Metric metric, long double a, long double b); /* both, and those */

/* --- Pairing runs (pair_runs.c) --- */

/* Each store's latest run of one label. */
typedef struct {
    char *label;      /* for runs that have none of their own, a part of their command */
    int runs[SIDES];  /* their numbers, or 0 where the store has none */
    unsigned earlier; /* the runs of this label that those take the place of */
} RunPair;

/* An array with a RunPair for each label, in the order of B's runs and then of A's. It is empty if
 * an operand names a run. */
GArray *diff_pair_runs(const Operand operands[SIDES], GError **error);

/* Whether the stores are *suites*: they share a label, and either has another. */
bool diff_are_suites(const GArray *pairs);

/* Whether its runs differ in their program's name, their arguments or their guest. */
bool diff_has_several_programs(const Operand *operand);

/* --- Pairing code (pair_code.c) --- */

/* The three kinds of instruction are in the order of InsnKind. The last unit stands for blocks
 * within one build, and for functions between two. */
typedef enum {
    DIFF_BY_BLOCK,
    DIFF_BY_FUNCTION,
    DIFF_BY_MODULE,
    DIFF_BY_LINE,
    DIFF_BY_OPCODE,
    DIFF_BY_CLASS,
    DIFF_BY_EXTENSION,
    DIFF_BY_RUN,
    DIFF_BY_BUILD
} DiffUnit;

/* The words of --by. It ends with NULL. */
extern const char *const diff_unit_names[];

static inline bool diff_is_by_insn(DiffUnit unit)
{
    return unit >= DIFF_BY_LINE && unit <= DIFF_BY_EXTENSION;
}

/* A block, the functions of one name, or a module, in either run or both. */
typedef struct {
    const ProfileFunction *functions[SIDES]; /* the first of them; NULL where it did not run */
    const ProfileBlock *blocks[SIDES];
    Figures figures[SIDES];
} DiffRow;

/* The side that names it. */
static inline int diff_row_side(const DiffRow *row)
{
    return row->functions[SIDE_B] ? SIDE_B : SIDE_A;
}

/* "A", "B", or NULL if both ran it. */
const char *diff_row_only_in(const DiffRow *row);

/* Its function's name, less the suffixes of a compiler's copies, such as ".constprop.0". The caller
 * frees it. */
char *diff_row_name(const DiffRow *row);

typedef struct {
    Invocation calls[SIDES]; /* each with its store and its run, or its joined runs */
    Scope *scopes[SIDES];
    const Decoder *decoders[SIDES];
    const ProfileModule
        *rebuilt;  /* one of A's that was rebuilt for B, the program first; or NULL */
    DiffUnit unit; /* block, function or module */
    GArray *rows;  /* of DiffRow */
    unsigned *function_rows[SIDES]; /* unless by block: each function's row, from 1, or 0 */
    Figures totals[SIDES];
} Comparison;

/* Given the calls, scopes and decoders, fills in the rest. */
void diff_pair_code(Comparison *comparison, DiffUnit unit);

/* --- Pairing instructions (pair_insns.c) --- */

/* The instructions of one source line, opcode, class or extension. */
typedef struct {
    char *name; /* for a line, its file, or NULL for code that has none */
    int line;
    Figures figures[SIDES];
    char *functions; /* those that changed most, with their changes; or NULL */
} InsnRow;

/* An array of InsnRow, from a comparison by function. */
GArray *diff_pair_insns(const Comparison *comparison, DiffUnit unit, Metric key, GError **error);

/* --- Two runs (comparison.c) --- */

/* Of the runs of `pairs`, joined if they are several; or with none, of those that the operands
 * name. A unit that is not one of code gives functions. The error is a SCOPE_NOTHING only if that
 * holds for both sides. */
Comparison *comparison_new(const Operand operands[SIDES], const RunPair *pairs, size_t count,
                           DiffUnit unit, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

static inline const StoreRun *comparison_run(const Comparison *comparison, int side)
{
    return comparison->calls[side].run;
}

static inline const char *comparison_module(const Comparison *comparison, const DiffRow *row)
{
    int side = diff_row_side(row);
    return comparison->scopes[side]->profile->modules[row->functions[side]->module].name;
}

/* Whether both runs recorded the metric, and in the same way. */
bool comparison_has(const Comparison *comparison, Metric metric, GError **error);

/* Whether both did all their work. One that stopped early did less, and would seem the better. */
bool comparison_ended_alike(const Comparison *comparison, GError **error);

/* Of figures[side], which are a row's or the totals. NaN if the run did not record it. */
long double comparison_value(const Comparison *comparison, const Figures figures[SIDES], int side,
                             Metric metric);

/* As a shell gives it: 128 more than a signal's number. */
int comparison_exit_status(const Comparison *comparison, int side);

/* Fills four cells: the totals of A and of B, their difference and its percentage. */
void comparison_cells(const Comparison *comparison, Table *table, Metric metric);

/* --- Suites (suite.c) --- */

/* A function that explains a part of its run's change. */
typedef struct {
    char *module, *function;
    const char *only_in;
    long double values[SIDES];
} SuiteCause;

/* What is kept of one pair. It borrows the RunPair. */
typedef struct {
    const RunPair *pair;
    GError *why; /* it could not be compared; or NULL */
    int exit_status;
    long double values[METRIC_COUNT][SIDES]; /* NaN for what the runs do not both have */
    SuiteCause causes[3];
    unsigned cause_count;
} SuiteRow;

typedef struct {
    Metric key;   /* that of the causes */
    GArray *rows; /* of SuiteRow */
    unsigned compared;
    unsigned earlier;  /* the sum of the pairs' */
    unsigned unchosen; /* pairs in which the filters choose nothing, and which have no row */
    GError *nothing;   /* what was said of the first of those */
    bool rebuilt;
} Suite;

Suite *suite_new(Metric key);
void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

static inline SuiteRow *suite_row(const Suite *suite, unsigned index)
{
    return &g_array_index(suite->rows, SuiteRow, index);
}

/* Adds the pair's row. Gives its comparison, which the caller frees, or NULL if the row says why
 * there is none, or if the pair is `unchosen`. Only a comparison by function has causes. */
Comparison *suite_add(Suite *suite, const Operand operands[SIDES], const RunPair *pair,
                      DiffUnit unit);

/* Fails if every pair was `unchosen`. */
bool suite_has_rows(const Suite *suite, GError **error);

/* Of all the pairs that could be compared, joined. There must be one. */
Comparison *suite_join(const Suite *suite, const Operand operands[SIDES], DiffUnit unit,
                       GError **error);

/* A pair that has 0 on both sides is no factor of the means. */
typedef struct {
    long double values[SIDES];  /* geometric; NaN if there are none */
    unsigned count, fell, rose; /* pairs */
    const char *lacks_ratio;    /* the label of one that has 0 on one side alone, or NULL */
} Mean;

Mean suite_mean(const Suite *suite, Metric metric);

/* --- Gates (gate.c) --- */

typedef struct {
    const char *text;
    Metric metric;
    unsigned trips; /* the outcomes of comparing the change with the limit that trip it */
    long double limit;
    bool percent;
    bool of_mean; /* it judges a suite's geometric mean, and not each pair */
} Gate;

/* The gate borrows `text`. */
bool gate_parse(Gate *gate, const char *text, GError **error);

/* What the gates make of one pair of runs after another. */
typedef struct {
    const GArray *gates; /* borrowed */
    Table *table;
    unsigned trips, refusals;
    unsigned *unlisted; /* by gate, the pairs that passed and have no row; NULL if all have rows */
} Verdict;

/* `brief` gives the pairs that pass a gate one row between them. */
Verdict verdict_start(const GArray *gates, bool brief);
void verdict_clear(Verdict *verdict);

/* Adds a row for each Gate, and says of each that trips that it did. Fails, and adds nothing, if
 * a run lacks a metric. `label` is that of a suite's pair; if it is NULL, the pair is its own mean.
 */
bool verdict_judge(Verdict *verdict, const Comparison *comparison, const char *label,
                   GError **error);

/* Adds the rows of a pair that cannot be judged, and says why. */
void verdict_refuse(Verdict *verdict, const char *label, const GError *why);

/* After a suite's last pair: judges the means. */
void verdict_conclude(Verdict *verdict, const Suite *suite);

ExitStatus verdict_status(const Verdict *verdict);

#endif
