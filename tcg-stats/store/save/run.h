/* A run's life in the store, as the emulator sees it. No connection outlives a call. */
#ifndef STORE_SAVE_RUN_H
#define STORE_SAVE_RUN_H

#include "record/config.h"

typedef struct {
    const char *label; /* or NULL */
    const char *command;
    const char *arch; /* IrGuest.name */
    const char *cpu;
    const char *options; /* the emulator's, as given */
    const char *sysroot; /* or NULL */
    const char *dialect; /* ir_dialect_text */
    RecConfig config;
} StoreRunInfo;

/* Creates or checks the store at `path`, adds the run's row and makes its empty recording. Returns
 * the recording's absolute path, for rec_open; the caller frees it. */
char *store_run_begin(const char *path, const StoreRunInfo *info, GError **error);

/* The same, for a program of another guest that a process of the run in `folder` has executed. The
 * store, `options` and `config` are that run's. */
char *store_run_begin_beside(const char *folder, StoreRunInfo info, GError **error);

/* Called by each process of a run after rec_release. The run's first process, and its last, save
 * the recording, and the last removes it; for the others this is cheap. *report is then NULL, or
 * text for the log that the caller frees: one line on what was saved and where, after a table of
 * the `hottest` blocks if that is not 0. */
bool store_run_end(const char *folder, unsigned hottest, char **report, GError **error);

/* Marks as truncated a run that store_run_end has finished, if a process of it goes on after all.
 */
bool store_run_truncate(const char *folder, GError **error);

/* Removes all the recordings of this run's store, if nothing else is left in the store's folder. */
void store_vacate_folder(const char *folder);

/* The code that goes with REC_END_EXEC. A program of the same guest is to join the recording, and
 * the run is truncated if it does not. */
enum { STORE_EXEC_LEAVES, STORE_EXEC_JOINS };

#endif
