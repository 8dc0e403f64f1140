/* The tables that commands print, for the page to show as they are. Each is as for --format table
 * and the default sort key, and the caller frees it. `by` is a word of --by. */
#ifndef TOOLS_COMMANDS_TABLES_H
#define TOOLS_COMMANDS_TABLES_H

#include "tools/analysis/scope.h"

Table *top_table(const Invocation *call, const Scope *scope, const char *by, uint64_t rows,
                 GError **error);
/* Functions, by one kind of miss. */
Table *top_misses_table(const Invocation *call, const Scope *scope, MissKind kind, uint64_t rows);
Table *jit_table(const Invocation *call, const Scope *scope, const char *by, uint64_t rows,
                 GError **error);
Table *vector_table(const Invocation *call, const Scope *scope, const char *by, uint64_t rows,
                    GError **error);

/* Errors are the store's. */
Table *summary_record(const Invocation *call, const Scope *scope);
Table *runs_process_table(const Invocation *call, int run, int limit);

/* NULL without time samples. */
Table *summary_phases(const Scope *scope);
/* The backtrace of the first chosen thread that crashed, or NULL. Errors are the store's. */
Table *summary_crash(const Invocation *call, const Scope *scope);

#endif
