/* Writing a digest as rows. */
#ifndef STORE_SAVE_SAVE_H
#define STORE_SAVE_SAVE_H

#include "store/save/digest.h"

/* In the caller's transaction, for a run that has no rows yet but its own in run_rows. */
void save_digest(Store *store, int run, const Digest *digest);

/* Its parts in save_bundles.c. */
void save_insns(Store *store, int run, const Profile *profile);
void save_edges(Store *store, int run, const Digest *digest);

#endif
