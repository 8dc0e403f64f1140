#include "tools/commands/diff/diff.h"

#include <math.h>

enum {
    NEEDS_NOTHING = 0,
    NEEDS_EXEC = 1,
    NEEDS_JIT = 2,
    NEEDS_BOTH = NEEDS_EXEC | NEEDS_JIT,
    NEEDS_SAMPLES = 4,
    NEEDS_MODEL = 8,
};

#define COUNT(name, needs) {#name, NEEDS_##needs},
#define SIZE(name) {#name, NEEDS_JIT},
#define WEIGHTED(name) {"weighted_" #name, NEEDS_BOTH},
#define MISS(name) {#name, NEEDS_MODEL},
static const struct {
    const char *name;
    unsigned needs;
} metrics[] = {DIFF_COUNTS(COUNT) DIFF_SIZES(SIZE) DIFF_SIZES(WEIGHTED) DIFF_GUEST_COUNTS(COUNT)
                   MISS_KINDS(MISS)};

const char *metric_name(Metric metric)
{
    return metrics[metric].name;
}

bool metric_choose(const char *word, Metric *metric, GError **error)
{
    const char *names[METRIC_COUNT + 1] = {NULL};
    for (Metric each = 0; each < METRIC_COUNT; each++)
        names[each] = metrics[each].name;
    int chosen = command_choose("metric", g_str_equal(word, "h/g") ? "hg" : word, names, error);
    *metric = MAX(chosen, 0);
    return chosen >= 0;
}

bool metric_recorded(Metric metric, const RecConfig *config)
{
    unsigned has = config->exec * NEEDS_EXEC | config->jit * NEEDS_JIT |
                   (config->sample_hz != 0) * NEEDS_SAMPLES |
                   model_is_on(&config->model) * NEEDS_MODEL;
    return !(metrics[metric].needs & ~has);
}

bool metric_is_of_insns(Metric metric)
{
    return metric == METRIC_retired || metric == METRIC_samples ||
           (metric >= METRIC_loads && metric != METRIC_footprint);
}

bool metric_is_of_interest(Metric metric, bool rebuilt, bool changed)
{
    if (rebuilt)
        return metric == METRIC_retired || metric >= METRIC_loads;
    return metric == METRIC_retired || metric == METRIC_blocks || metric == METRIC_hg || changed;
}

void figures_add_insn(Figures *figures, const Decoder *decoder, const ProfileInsn *insn)
{
    uint64_t *sums = figures->sums;
    InsnClass class = decoder->class(insn);
    sums[METRIC_retired] += insn->executions;
    sums[METRIC_samples] += insn->samples;
    sums[METRIC_loads] += (class == INSN_LOAD || class == INSN_VECTOR_LOAD) * insn->executions;
    sums[METRIC_stores] += (class == INSN_STORE || class == INSN_VECTOR_STORE) * insn->executions;
    sums[METRIC_branches] += (class == INSN_BRANCH) * insn->executions;
    for (MissKind kind = 0; kind < MISS_KIND_COUNT; kind++)
        sums[METRIC_l1i_misses + kind] += insn->misses.of[kind];
}

/* Without counts, every translation weighs the same. */
void figures_add_translation(Figures *figures, const Profile *profile,
                             const ProfileTranslation *translation)
{
    const ProfileBlock *block = &profile->blocks[translation->block];
    const RecMetrics *sizes = &translation->metrics;
    uint64_t weight = profile->config.exec ? translation->executions : 1;
    bool best = translation == &profile->translations[block->best];
    uint64_t *sums = figures->sums;
    sums[METRIC_executions] += translation->executions;
    sums[METRIC_blocks] += best;
    sums[METRIC_translations]++;
    sums[METRIC_invalidations] += translation->invalidated;
    sums[METRIC_hg] += weight * block->guest_insns;
    sums[METRIC_cost] += weight * (sizes->host_bytes - sizes->cold_bytes);
#define X(name)                                \
    sums[METRIC_##name] += best * sizes->name; \
    sums[METRIC_weighted_##name] += weight * sizes->name;
    DIFF_SIZES(X)
#undef X
}

long double figures_value(const Figures *figures, Metric metric)
{
    long double sum = figures->sums[metric];
    if (metric == METRIC_hg)
        return sum > 0 ? figures->sums[METRIC_cost] / sum : NAN;
    return sum;
}

void metric_cell(Table *table, Metric metric, long double value)
{
    if (metric == METRIC_hg || isnan(value))
        table_real(table, (double)value, 3);
    else
        table_count(table, (uint64_t)roundl(value));
}

void metric_delta_cells(Table *table, Metric metric, long double a, long double b)
{
    if (metric == METRIC_hg || isnan(b - a))
        table_real(table, (double)(b - a), 3);
    else
        table_delta(table, llroundl(b - a));
    table_change(table, (double)(b - a), isnan(b - a) ? 0 : (double)a);
}

void metric_cells(Table *table, Metric metric, long double a, long double b)
{
    metric_cell(table, metric, a);
    metric_cell(table, metric, b);
    metric_delta_cells(table, metric, a, b);
}
