/* Writing a digest as rows. */
#ifndef STORE_SAVE_SAVE_H
#define STORE_SAVE_SAVE_H

#include "store/save/digest.h"

/* In the caller's transaction, for a run that has no rows yet but its own in run_rows. */
void save_digest(Store *store, int run, const Digest *digest);
void save_details(Store *store, int run, const Recording *recording);

#endif
