/* Opening a store in this build's format, and finding its runs. docs/store.md describes the file.
 */
#ifndef STORE_DB_STORE_H
#define STORE_DB_STORE_H

#include "record/config.h"
#include "store/db/connection.h"

#define STORE_DEFAULT_PATH "tb-stats.db"

/* Refuses, and leaves alone, a file that is not a store or is in a later format. Upgrades one in
 * an earlier format, or if that is read-only a temporary copy of it. */
Store *store_open(const char *path, StoreMode mode, GError **error);

/* The same with another format, for tests. */
typedef struct {
    int number;
    void (*upgrade)(Store *store, int from); /* as upgrade_store */
} StoreFormat;

Store *store_open_with(const char *path, StoreMode mode, StoreFormat wanted, GError **error);

/* --- Runs (runs.c) --- */

typedef struct {
    int run;
    char *uuid, *label, *command, *arch, *state; /* only the label may be NULL */
    char *sysroot;                               /* or NULL */
    char *root;                                  /* see run_root.h; or NULL */
    char *counted;                               /* as in the view `runs`, or NULL */
    char *dialect;                               /* see ir/pack.h */
    RecConfig config;                            /* what was recorded */
} StoreRun;

/* Whether the text would be taken for a run's number, and so cannot be a label. */
bool store_names_run_number(const char *text);

/* `which` is a run's number, a label, meaning its latest run, or NULL for the store's latest. */
StoreRun *store_find_run(Store *store, const char *which, GError **error);
void store_run_free(StoreRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreRun, store_run_free)

/* Whether a later save, or a merge, may replace the run's rows. Besides a running run, this is one
 * whose recording was removed: its processes may yet save it, or the user put it back. */
bool store_run_is_provisional(Store *store, int run);

/* The tables that hold runs: ours are named *_rows or pt_*. Each has a column `run`, and no other
 * column refers to a run, so deleting or copying a run needs to know nothing else. The caller frees
 * the vector. */
GStrv store_run_tables(Store *store);

#endif
