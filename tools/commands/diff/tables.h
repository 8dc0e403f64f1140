/* The tables of `tbstats diff`, which the page shows too. The caller frees each. */
#ifndef TOOLS_COMMANDS_DIFF_TABLES_H
#define TOOLS_COMMANDS_DIFF_TABLES_H

#include "tools/commands/diff/diff.h"

/* --- Of one comparison (pair_tables.c) --- */

typedef struct {
    const Comparison *comparison;
    DiffUnit by; /* the comparison's own unit, or if that is the function, one of instructions */
    Metric key;  /* which both runs have */
    uint64_t limit;
    Format format;
} DiffView;

Metric diff_default_key(const Comparison *comparison, DiffUnit by);

Table *diff_runs_table(const DiffView *view);
Table *diff_totals_table(const DiffView *view);
Table *diff_changes_table(const DiffView *view, GError **error);

/* --- Of a suite (suite_tables.c) --- */

Table *suite_means_table(const Suite *suite, Format format);
/* Every pair: first those that could not be compared, and then from the largest rise. */
Table *suite_runs_table(const Suite *suite, Format format);
/* The functions behind the largest changes. */
Table *suite_causes_table(const Suite *suite, uint64_t limit);

/* Notes the runs that have no row in the suite. */
void suite_note_left_out(const Suite *suite, Table *table);

#endif
