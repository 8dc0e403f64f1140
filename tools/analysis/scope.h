/* The part of a run that a command reports on, as the options --process, --thread, --module and
 * --function choose it. A Scope owns its Profile. */
#ifndef TOOLS_ANALYSIS_SCOPE_H
#define TOOLS_ANALYSIS_SCOPE_H

#include "store/profile/profile.h"
#include "tools/cli/command.h"

typedef struct {
    char *process, *thread, *module, *function;
} ScopeOptions;

extern ScopeOptions scope_options;

/* For a Command's options. */
/* clang-format off */
#define SCOPE_THREAD_OPTIONS                                                                       \
    {"process", 0, 0, G_OPTION_ARG_FILENAME, &scope_options.process,                               \
     "only this process, or those that ran this program", "N|NAME"},                               \
    {"thread", 0, 0, G_OPTION_ARG_FILENAME, &scope_options.thread,                                 \
     "only this thread, as numbered in the threads view", "N"}
#define SCOPE_CODE_OPTIONS                                                                         \
    {"module", 0, 0, G_OPTION_ARG_FILENAME, &scope_options.module,                                 \
     "only modules of this name", "GLOB"},                                                         \
    {"function", 0, 0, G_OPTION_ARG_FILENAME, &scope_options.function,                             \
     "only functions of this name", "GLOB"}
/* clang-format on */

typedef struct {
    Profile *profile; /* with the counts of the chosen threads alone */
    bool narrowed;    /* --process or --thread was given */
    bool *threads;    /* by index: whether it is chosen */
    bool *functions;
    uint64_t run_retired, run_samples; /* of the whole run */
    uint64_t overhead_samples; /* those that run_samples leaves out: see rec_phase_is_overhead */
} Scope;

/* The domain of the error for a --process, --module or --function that matches nothing. */
#define SCOPE_NOTHING g_quark_from_static_string("tcg-stats-scope")

/* Opens the call's run, or if it takes them its joined runs, and loads it.
 * An option that matches nothing is an error. */
Scope *scope_load(Invocation *call, GError **error);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* Whether the block starts in a chosen function, and a chosen thread ran it. */
bool scope_has_block(const Scope *scope, const ProfileBlock *block);

/* Visits the instructions of chosen functions that ran or were sampled, block by block, with their
 * counts in that block. So one address may come again, and if it was rewritten, with other bytes.
 */
void scope_visit_insns(const Scope *scope, ProfileInsnVisitor *visit, void *context);

/* Whether the run has enough samples for text to give shares of its time. */
bool scope_tells_time(const Scope *scope);

/* Each adds a cell: the samples' share of the run's, and the half-width of its 95% interval. Text
 * leaves them blank unless scope_tells_time. */
void scope_add_time(const Scope *scope, Table *table, uint64_t samples);
void scope_add_time_error(const Scope *scope, Table *table, uint64_t samples);

/* With -model, these add a column for each MissKind, and their cells. Without it they add nothing.
 */
void scope_miss_columns(const Scope *scope, Table *table);
void scope_add_misses(const Scope *scope, Table *table, const Misses *misses);

/* Leaves the module column out of text if all the chosen code is in one. */
void scope_hide_sole_module(const Scope *scope, Table *table);

/* Adds the fields retired, coverage, samples, time and time_error. */
void scope_add_totals(const Scope *scope, Table *record, uint64_t retired, uint64_t samples);

/* Both yield false, with an error that suggests the name that was meant. */
bool scope_no_module(const Profile *profile, const char *name, GError **error);
bool scope_no_function(const Profile *profile, const char *name, GError **error);

/* Whether the value of a --function chooses it. */
bool scope_names_function(const char *glob, const ProfileFunction *function);

#endif
