/* Bringing a recording into its store. Those of STORE are the folders STORE.rec/UUID. */
#ifndef STORE_SAVE_RECORDINGS_H
#define STORE_SAVE_RECORDINGS_H

#include "store/save/digest.h"

#define RECORDINGS_SUFFIX ".rec"

/* The absolute path of the folder that holds the store's recordings. The caller frees it. */
char *recordings_folder(const Store *store);

/* The UUID of the run whose recording is in `folder`. It points into that. */
const char *recordings_uuid(const char *folder);

/* The number of that run, or 0 if the store lacks it. */
int recordings_find_run(Store *store, const char *folder);

/* Adds that run's row, unless it has one. Returns the run's number. */
int recordings_add_run(Store *store, const char *folder, const Recording *recording);

/* Whether any process of the run is left. */
bool recordings_is_alive(const Recording *recording);

/* Saves a recording in one transaction that replaces the run's rows,
 * and removes it if the run has ended. *digest is NULL if the run was finished already. */
bool recordings_save(Store *store, const char *folder, Recording *recording, Digest **digest,
                     GError **error);

void recordings_remove(const char *folder);

/* False if that must be left to another program. */
bool recordings_can_save(const Recording *recording, GError **error);

#endif
