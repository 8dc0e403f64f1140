/* The sections of `pt report`. */
#ifndef TOOLS_COMMANDS_PT_TABLES_H
#define TOOLS_COMMANDS_PT_TABLES_H

#include "store/trace/timed.h"
#include "tools/analysis/traced_run.h"

/* In the order in which they are printed. */
/* clang-format off */
#define PT_SECTIONS(X)                                                                       \
    X(trace) X(gaps) X(time) X(syscalls) X(blocks) X(functions) X(correlation) X(slow)       \
    X(sequences) X(jumps) X(threads) X(cpus)
/* clang-format on */

typedef struct {
    const PtProfile *timed;
    size_t rows; /* the most in a ranking */
    Format format;
} PtReport;

/* pt_trace_table and so on. The caller frees the table. */
#define X(name) Table *pt_##name##_table(const PtReport *report);
PT_SECTIONS(X)
#undef X

/* For those functions: fills the cells ticks, time_ns and time. */
void pt_time_cells(Table *table, const PtProfile *timed, PtTicks ticks);

/* The indexes of the counts that are not zero, by time and then by markers, the largest first. */
GArray *pt_rank_counts(const PtCount *counts, size_t count);

/* The table of `pt report --last`. */
Table *pt_last_blocks(const Invocation *call, const TracedRun *run, size_t rows, int32_t tid);

#endif
