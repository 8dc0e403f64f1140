/* Copying a run from one store into another. A run is known by its UUID. */
#ifndef STORE_DB_MERGE_H
#define STORE_DB_MERGE_H

#include "store/db/store.h"

typedef enum {
    MERGE_ADDED,
    MERGE_PRESENT, /* the target had it already, and keeps its own copy */
    MERGE_UPDATED, /* the target had it from an earlier moment, while it was still running */
} MergeOutcome;

/* In the caller's transaction on `target`. *number is the run's number there. Errors are the two
 * stores' sticky ones. */
MergeOutcome merge_run(Store *target, Store *source, const StoreRun *run, int *number);

#endif
