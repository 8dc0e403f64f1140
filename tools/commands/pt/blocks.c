/* The sections of `pt report` that set time beside what the JIT made of each block. */
#include "base/rank.h"
#include "tools/analysis/edges.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/traced_run.h"
#include "tools/commands/pt/tables.h"

#include <math.h>

enum { SLOW_FACTOR = 3 };

static const RecMetrics *metrics_of(const Profile *profile, uint32_t block)
{
    return &profile->translations[profile->blocks[block].best].metrics;
}

Table *pt_blocks_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    const Profile *profile = timed->profile;
    Table *table = table_new(TABLE_ROWS, "blocks", "Blocks, by time",
                             "block module addr function markers executions ticks time_ns time "
                             "ns_per_exec guest_insns ops ops_opt host_bytes spills helper_calls");
    table_optional(table, "addr module helper_calls ticks time_ns ops executions ops_opt spills "
                          "guest_insns markers");
    g_autoptr(GArray) order = pt_rank_counts(timed->blocks, profile->block_count);
    for (size_t i = 0; i < MIN(order->len, report->rows); i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        const ProfileBlock *block = &profile->blocks[index];
        const RecMetrics *metrics = metrics_of(profile, index);
        locate_block_cells(table, profile, index, report->format);
        table_count(table, timed->blocks[index].markers);
        table_count_if(table, profile->config.exec, block->executions);
        pt_time_cells(table, timed, timed->blocks[index].ticks);
        table_real(table, pt_ns_per_marker(&timed->blocks[index]), 2);
        table_count(table, block->guest_insns);
        const uint32_t sizes[] = {metrics->ops, metrics->ops_opt, metrics->host_bytes,
                                  metrics->spills, metrics->helper_calls};
        for (size_t size = 0; size < G_N_ELEMENTS(sizes); size++)
            table_count_if(table, profile->config.jit, sizes[size]);
    }
    if (report->format == FORMAT_TABLE)
        table_note(table, "A block's time lasts until the next marker, so it includes the way into "
                          "the next block, which `top` gives to that block.");
    return table;
}

/* Sums over a block's translations, each times its executions, or once if those were not counted.
 */
typedef struct {
    double weight, hot_bytes, spills, helper_calls;
} Weighted;

static Weighted *weigh_blocks(const Profile *profile)
{
    Weighted *blocks = g_new0(Weighted, profile->block_count);
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *each = &profile->translations[i];
        double weight = profile->config.exec ? (double)each->executions : 1;
        Weighted *sum = &blocks[each->block];
        sum->weight += weight;
        sum->hot_bytes += weight * (each->metrics.host_bytes - each->metrics.cold_bytes);
        sum->spills += weight * each->metrics.spills;
        sum->helper_calls += weight * each->metrics.helper_calls;
    }
    return blocks;
}

typedef struct {
    /* Sums over a function's markers, each of which stands for its block's mean execution. */
    uint64_t guest_insns;
    double spills, helper_calls;
    /* Their ratio is its h/g as `top` gives it, whatever the trace lacks. */
    double hot_bytes, all_insns;
} Work;

static Work *work_by_function(const PtProfile *timed)
{
    const Profile *profile = timed->profile;
    g_autofree Weighted *blocks = weigh_blocks(profile);
    Work *work = g_new0(Work, profile->function_count);
    for (uint32_t i = 0; i < profile->block_count; i++) {
        uint64_t markers = timed->blocks[i].markers;
        double traced = (double)markers / MAX(blocks[i].weight, 1);
        Work *sum = &work[profile->blocks[i].function];
        sum->guest_insns += markers * profile->blocks[i].guest_insns;
        sum->spills += traced * blocks[i].spills;
        sum->helper_calls += traced * blocks[i].helper_calls;
        sum->hot_bytes += blocks[i].hot_bytes;
        sum->all_insns += blocks[i].weight * profile->blocks[i].guest_insns;
    }
    return work;
}

Table *pt_functions_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    const Profile *profile = timed->profile;
    Table *table = table_new(TABLE_ROWS, "functions", "Functions, by time",
                             "module addr function markers ticks time_ns time weighted_guest_insns "
                             "ns_per_insn hg weighted_spills weighted_helper_calls");
    table_hide(table, "addr weighted_helper_calls");
    table_optional(table, "module ticks markers time_ns weighted_spills");
    g_autofree Work *work = work_by_function(timed);
    g_autoptr(GArray) order = pt_rank_counts(timed->functions, profile->function_count);
    for (size_t i = 0; i < MIN(order->len, report->rows); i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        const PtCount *count = &timed->functions[index];
        const Work *sum = &work[index];
        table_text(table, profile->modules[profile->functions[index].module].name);
        table_address(table, profile->functions[index].address);
        table_text(table, profile->functions[index].name);
        table_count(table, count->markers);
        pt_time_cells(table, timed, count->ticks);
        table_count(table, sum->guest_insns);
        table_real(table, pt_ns_per_marker(&(PtCount){sum->guest_insns, count->ticks}), 2);
        table_real(
            table,
            profile->config.jit && sum->all_insns > 0 ? sum->hot_bytes / sum->all_insns : NAN, 2);
        table_count_if(table, profile->config.jit, llround(sum->spills));
        table_count_if(table, profile->config.jit, llround(sum->helper_calls));
    }
    return table;
}

/* --- Time against size --- */

/* The blocks that have a time per execution and a size, by time. */
static GArray *timed_blocks(const PtProfile *timed)
{
    GArray *blocks = pt_rank_counts(timed->blocks, timed->profile->block_count);
    unsigned kept = 0;
    for (unsigned i = 0; i < blocks->len && timed->profile->config.jit; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        if (!isnan(pt_ns_per_marker(&timed->blocks[block])))
            g_array_index(blocks, uint32_t, kept++) = block;
    }
    return g_array_set_size(blocks, kept);
}

#define SIZES(X) X(host_bytes) X(host_insns) X(ops) X(ops_opt) X(spills) X(helper_calls)

Table *pt_correlation_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
#define X(name) #name,
    static const char *const names[] = {"guest_insns", SIZES(X)};
#undef X
    g_autoptr(GArray) blocks = timed_blocks(timed);
    size_t count = blocks->len;
    g_autofree double *times = g_new(double, count);
    g_autofree double *sizes = g_new(double, count *G_N_ELEMENTS(names));
    for (size_t i = 0; i < count; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
#define X(name) metrics_of(timed->profile, block)->name,
        const uint32_t row[] = {timed->profile->blocks[block].guest_insns, SIZES(X)};
#undef X
        times[i] = pt_ns_per_marker(&timed->blocks[block]);
        for (size_t size = 0; size < G_N_ELEMENTS(names); size++)
            sizes[size * count + i] = row[size];
    }
    Table *table = table_new(TABLE_ROWS, "correlation", "How time per execution follows size",
                             "metric rank_correlation blocks");
    for (size_t size = 0; size < G_N_ELEMENTS(names); size++) {
        table_text(table, names[size]);
        table_real(table, count ? rank_correlation(times, sizes + size * count, count) : NAN, 2);
        table_count(table, count);
    }
    table_note(table,
               "Over the blocks with %d ticks or more. It needs three, and a metric that varies.",
               PT_ENOUGH_TICKS);
    return table;
}

static double host_insns(const PtProfile *timed, uint32_t block)
{
    return MAX(metrics_of(timed->profile, block)->host_insns, 1);
}

Table *pt_slow_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    g_autoptr(GArray) blocks = timed_blocks(timed);
    g_autofree double *rates = g_new(double, blocks->len);
    for (unsigned i = 0; i < blocks->len; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        rates[i] = pt_ns_per_marker(&timed->blocks[block]) / host_insns(timed, block);
    }
    double usual = rank_median(rates, blocks->len);
    Table *table = table_new(
        TABLE_ROWS, "slow", "Blocks that are much slower than their size predicts",
        "block module addr function host_insns ns_per_exec predicted_ns ratio ticks time_ns time");
    table_optional(table, "addr module ticks time_ns predicted_ns");
    for (unsigned i = 0; i < blocks->len && table_row_count(table) < report->rows; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        if (usual <= 0 || rates[i] < SLOW_FACTOR * usual)
            continue;
        locate_block_cells(table, timed->profile, block, report->format);
        table_count(table, metrics_of(timed->profile, block)->host_insns);
        table_real(table, pt_ns_per_marker(&timed->blocks[block]), 2);
        table_real(table, usual * host_insns(timed, block), 2);
        table_real(table, rates[i] / usual, 1);
        pt_time_cells(table, timed, timed->blocks[block].ticks);
    }
    if (table_row_count(table))
        table_note(table, "The prediction is the median block's %.2f ns for each host instruction.",
                   usual);
    return table;
}

/* --- Paths --- */

static void name_cell(Table *table, const Profile *profile, uint32_t block)
{
    g_autofree char *name = pt_block_name(profile, block);
    table_text(table, name);
}

Table *pt_sequences_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    Table *table = table_new(TABLE_ROWS, "sequences", "The hottest sequences of blocks",
                             "count share first second third first_block second_block third_block");
    table_hide(table, "first_block second_block third_block");
    table_names(table, "first second third");
    for (size_t i = 0; i < MIN(timed->sequences->len, report->rows); i++) {
        const PtPath *path = &g_array_index(timed->sequences, PtPath, i);
        table_count(table, path->count);
        table_percent(table, (double)path->count, (double)timed->code.markers);
        for (size_t step = 0; step < G_N_ELEMENTS(path->blocks); step++)
            name_cell(table, timed->profile, path->blocks[step]);
        for (size_t step = 0; step < G_N_ELEMENTS(path->blocks); step++)
            table_id(table, path->blocks[step] + 1);
    }
    return table;
}

Table *pt_jumps_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    const Profile *profile = timed->profile;
    const PtPath *jumps = (const PtPath *)(void *)timed->jumps->data;
    g_autofree uint64_t *taken = g_new0(uint64_t, profile->block_count);
    g_autofree uint32_t *targets = g_new0(uint32_t, profile->block_count);
    for (unsigned i = 0; i < timed->jumps->len; i++) {
        taken[jumps[i].blocks[0]] += jumps[i].count;
        targets[jumps[i].blocks[0]]++;
    }
    Table *table = table_new(TABLE_ROWS, "jumps", "The targets of indirect jumps and calls",
                             "source kind target count share targets source_block target_block");
    table_hide(table, "source_block target_block");
    table_optional(table, "kind targets");
    table_names(table, "source target");
    for (unsigned i = 0; i < timed->jumps->len && table_row_count(table) < report->rows; i++) {
        uint32_t source = jumps[i].blocks[0];
        RecEdgeKind kind = profile->blocks[source].indirect;
        if (kind == REC_EDGE_RETURN)
            continue;
        name_cell(table, profile, source);
        table_text(table, edge_kind_name(kind));
        name_cell(table, profile, jumps[i].blocks[1]);
        table_count(table, jumps[i].count);
        table_percent(table, (double)jumps[i].count, (double)taken[source]);
        table_count(table, targets[source]);
        table_id(table, source + 1);
        table_id(table, jumps[i].blocks[1] + 1);
    }
    return table;
}
