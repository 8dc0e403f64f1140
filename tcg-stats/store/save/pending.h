/* The recordings that lie beside a store: those of live runs, and those that were left unsaved.
 *
 * None of this changes a read-only store. After a failure each function goes on with the other
 * recordings, and reports the first. */
#ifndef STORE_SAVE_PENDING_H
#define STORE_SAVE_PENDING_H

#include "store/db/store.h"

/* Makes the store's list of runs agree with them, and saves none: adds the runs that it lacks, and
 * marks as truncated, with an error, an unfinished run whose recording has gone. */
bool pending_list_runs(Store *store, GError **error);

typedef struct {
    const char *uuid; /* of the only run to save, or NULL */
    bool unasked;     /* leave alone live runs, and those whose saving has failed before */
    void (*on_wait)(void *context); /* if set, called now and then during a save */
    void *context;
} PendingSave;

/* Saves them, and removes those of runs that have ended. Each is saved by a child process, so one
 * that takes too much memory harms nothing else. The caller must have no other thread, and no
 * statement in progress. */
bool pending_save(Store *store, PendingSave how, GError **error);

#endif
