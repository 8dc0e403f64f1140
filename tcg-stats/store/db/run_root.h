/* A run that was recorded inside a chroot has that root's paths. Read from outside, the root is one
 * of the folders above the store. */
#ifndef STORE_DB_RUN_ROOT_H
#define STORE_DB_RUN_ROOT_H

#include "store/db/store.h"

/* That folder, which the caller frees. NULL if the run's paths are good as they are, or none helps.
 */
char *run_root_find(Store *store, int run);

#endif
