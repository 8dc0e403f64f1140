/* The sections of `pt report` on the trace as a whole, its threads and its cpus. */
#include "base/text.h"
#include "record/trace/config.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/traced_run.h"
#include "tools/commands/pt/tables.h"

/* With fewer, one standard error of a share can be above 1.6 points. */
enum { TICKS_FOR_SHARES = 1000 };

void pt_time_cells(Table *table, const PtProfile *timed, PtTicks ticks)
{
    table_count(table, ticks.count);
    table_count(table, ticks.ns);
    table_percent(table, (double)ticks.ns, (double)timed->total.ns);
}

static int by_time(const void *left, const void *right, void *data)
{
    const PtCount *a = (const PtCount *)data + *(const uint32_t *)left;
    const PtCount *b = (const PtCount *)data + *(const uint32_t *)right;
    if (a->ticks.ns != b->ticks.ns)
        return a->ticks.ns < b->ticks.ns ? 1 : -1;
    return (a->markers < b->markers) - (a->markers > b->markers);
}

GArray *pt_rank_counts(const PtCount *counts, size_t count)
{
    GArray *order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        if (counts[i].markers || counts[i].ticks.count)
            g_array_append_val(order, i);
    g_array_sort_with_data(order, by_time, (void *)counts);
    return order;
}

/* --- The trace --- */

static const char *describe_source(RecPtSource source)
{
    switch (source) {
    case REC_PT_SOFT:
        return "A software trace: generated code wrote the packets, and a timer gave the ticks.";
    case REC_PT_TRAP:
        return "A software trace: a signal handler ran each ptwrite, and its cost is most of the "
               "time.";
    default:
        return "A hardware trace: the processor wrote the packets, and its MTC or CYC packets are "
               "the ticks.";
    }
}

static void compare_with_counters(Table *table, const PtProfile *timed, size_t differing)
{
    if (timed->is_window)
        table_note(table,
                   "Markers and times are those of the window, and executions the whole run's.");
    else if (!differing)
        table_note(table, "Markers equal executions for every block.");
    else if (timed->profile->config.pt.only[0])
        table_note(table, "Only the functions that match '%s' were traced.",
                   timed->profile->config.pt.only);
    else
        table_note(table, "Markers differ from executions for %s%s.",
                   text_amount(differing, "block").text, timed->gaps->len ? ": see the gaps" : "");
}

Table *pt_trace_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    const Profile *profile = timed->profile;
    uint64_t executions = 0;
    size_t differing = 0;
    for (size_t i = 0; i < profile->block_count; i++) {
        executions += profile->blocks[i].executions;
        differing += profile->blocks[i].executions != timed->blocks[i].markers;
    }
    Table *table = table_new(TABLE_RECORD, "trace", "Trace", NULL);
    table_text(table_field(table, "source"), trace_source_name(timed->source));
    table_count(table_field(table, "markers"), timed->code.markers);
    table_count(table_field(table, "gaps"), timed->gaps->len);
    table_count(table_field(table, "unknown_ids"), timed->others[PT_OTHER_UNKNOWN].markers);
    table_count_if(table_field(table, "executions"), profile->config.exec, executions);
    table_count(table_field(table, "ticks"), timed->total.count);
    table_count(table_field(table, "time_ns"), timed->total.ns);
    table_note(table, "%s", describe_source(timed->source));
    if (profile->config.exec)
        compare_with_counters(table, timed, differing);
    if (timed->total.count < TICKS_FOR_SHARES && timed->source <= REC_PT_TRAP)
        table_note(table,
                   "Times are rough with so few ticks: run longer, or use tbemu -sample 10000.");
    return table;
}

Table *pt_gaps_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    PtTicks sums[PT_GAP_COUNT] = {{0}};
    for (unsigned i = 0; i < timed->gaps->len; i++) {
        const PtEvent *gap = &g_array_index(timed->gaps, PtEvent, i);
        pt_ticks_add(&sums[gap->gap.reason],
                     (PtTicks){1, gap->time ? gap->gap.end - gap->time : 0});
    }
    Table *table = table_new(TABLE_ROWS, "gaps", "Gaps", "reason gaps span_ns meaning");
    for (PtGap reason = 0; reason < PT_GAP_COUNT; reason++) {
        if (!sums[reason].count)
            continue;
        table_text(table, pt_gap_name(reason));
        table_count(table, sums[reason].count);
        table_count_if(table, sums[reason].ns, sums[reason].ns);
        table_text(table, pt_gap_meaning(reason));
    }
    return table;
}

static void add_activity(Table *table, const PtProfile *timed, const char *name,
                         const PtCount *count)
{
    table_text(table, name);
    table_count(table, count->markers);
    pt_time_cells(table, timed, count->ticks);
}

Table *pt_time_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    Table *table =
        table_new(TABLE_ROWS, "time", "Where the time went", "activity markers ticks time_ns time");
    add_activity(table, timed, profile_phase_name(REC_PHASE_CODE), &timed->code);
    for (unsigned i = PT_OTHER_PHASES; i < PT_OTHER_COUNT; i++)
        if (pt_other_name(i))
            add_activity(table, timed, pt_other_name(i), &timed->others[i]);
    for (unsigned i = 0; i < PT_OTHER_PHASES; i++)
        if (timed->others[i].markers || timed->others[i].ticks.count)
            add_activity(table, timed, pt_other_name(i), &timed->others[i]);
    return table;
}

static void note_more(Table *table, size_t count, size_t rows)
{
    if (count > rows)
        table_note(table, "And %s more: -n shows them.", text_count(count - rows).text);
}

static int by_wall_time(const void *left, const void *right, void *data)
{
    const PtCalls *a = (const PtCalls *)data + *(const unsigned *)left;
    const PtCalls *b = (const PtCalls *)data + *(const unsigned *)right;
    return (a->wall_ns < b->wall_ns) - (a->wall_ns > b->wall_ns);
}

Table *pt_syscalls_table(const PtReport *report)
{
    const PtCalls *calls = report->timed->calls;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(unsigned));
    for (unsigned number = 0; number < MARKER_CALL_NUMBERS; number++)
        if (calls[number].count)
            g_array_append_val(order, number);
    g_array_sort_with_data(order, by_wall_time, (void *)calls);
    Table *table = table_new(TABLE_ROWS, "syscalls", "System calls, by wall time",
                             "syscall number calls wall_ns longest_ns");
    for (size_t i = 0; i < MIN(order->len, report->rows); i++) {
        unsigned number = g_array_index(order, unsigned, i);
        table_text(table, decoder_system_call(number));
        table_count_if(table, number < MARKER_CALL_NUMBERS - 1, number);
        table_count(table, calls[number].count);
        table_count(table, calls[number].wall_ns);
        table_count(table, calls[number].longest_ns);
    }
    note_more(table, order->len, report->rows);
    return table;
}

/* --- Threads and cpus --- */

Table *pt_threads_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    const PtPlace *places = (const PtPlace *)(void *)timed->places->data;
    /* Each thread's sums are at its first place. */
    g_autofree PtCount *sums = g_new0(PtCount, timed->places->len);
    g_autofree unsigned *cpus = g_new0(unsigned, timed->places->len);
    for (unsigned i = 0, first = 0; i < timed->places->len; i++) {
        if (places[i].process != places[first].process || places[i].tid != places[first].tid)
            first = i;
        pt_count_add(&sums[first], (PtCount){places[i].markers, places[i].ticks});
        cpus[first] += places[i].cpu != PT_UNKNOWN;
    }
    Table *table = table_new(TABLE_ROWS, "threads", "Threads",
                             "process tid cpus markers ticks time_ns time program");
    g_autoptr(GArray) order = pt_rank_counts(sums, timed->places->len);
    for (size_t i = 0; i < MIN(order->len, report->rows); i++) {
        uint32_t first = g_array_index(order, uint32_t, i);
        const ProfileProcess *process = profile_process(timed->profile, places[first].process);
        table_count_if(table, process, places[first].process);
        table_id(table, places[first].tid);
        table_count_if(table, cpus[first], cpus[first]);
        table_count(table, sums[first].markers);
        pt_time_cells(table, timed, sums[first].ticks);
        g_autofree char *program = process ? g_path_get_basename(process->program) : NULL;
        table_text(table, program);
    }
    note_more(table, order->len, report->rows);
    return table;
}

static int by_cpu(const void *left, const void *right)
{
    const PtPlace *a = left;
    const PtPlace *b = right;
    return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

Table *pt_cpus_table(const PtReport *report)
{
    const PtProfile *timed = report->timed;
    g_autoptr(GArray) sorted = g_array_copy(timed->places);
    g_array_sort(sorted, by_cpu);
    const PtPlace *places = (const PtPlace *)(void *)sorted->data;
    Table *table = table_new(TABLE_ROWS, "cpus", "Cpus", "cpu threads markers ticks time_ns time");
    for (unsigned first = 0, end = 0; first < sorted->len; first = end) {
        PtCount sum = {0};
        for (; end < sorted->len && places[end].cpu == places[first].cpu; end++)
            pt_count_add(&sum, (PtCount){places[end].markers, places[end].ticks});
        table_count_if(table, places[first].cpu != PT_UNKNOWN, places[first].cpu);
        table_count(table, end - first);
        table_count(table, sum.markers);
        pt_time_cells(table, timed, sum.ticks);
    }
    return table;
}
