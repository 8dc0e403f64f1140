/* Bringing recordings into their store. Those of STORE are the folders STORE.rec/UUID. */
#ifndef STORE_SAVE_RECORDINGS_H
#define STORE_SAVE_RECORDINGS_H

#include "store/save/digest.h"

#define RECORDINGS_SUFFIX ".rec"

/* The absolute path of the folder that holds the store's recordings. The caller frees it. */
char *recordings_folder(const Store *store);

/* The UUID of the run whose recording is in `folder`. It points into that. */
const char *recordings_uuid(const char *folder);

/* In the caller's transaction, adds the row of the run whose recording is in `folder`, unless it
 * has one. Returns the run's number. */
int recordings_add_run(Store *store, const char *folder, const Recording *recording);

/* Saves a recording that has not been read yet, in one transaction that replaces the run's rows,
 * and removes it if the run has ended. *digest is NULL if the run was finished already. */
bool recordings_save(Store *store, const char *folder, Recording *recording, Digest **digest,
                     GError **error);

typedef enum { SAVE_ENDED, SAVE_LIVE_TOO } SaveScope;

/* Saves the store's recordings, and removes those of runs that have ended. After a failure it goes
 * on with the others, and reports the first. Does nothing to a read-only store. */
bool recordings_save_all(Store *store, SaveScope scope, GError **error);

#endif
