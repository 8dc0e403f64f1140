/* Writing the rows of instructions and edges, for save.c. */
#ifndef STORE_SAVE_SAVE_INSNS_H
#define STORE_SAVE_SAVE_INSNS_H

#include "store/save/digest.h"

void save_insns(Store *store, int run, const Profile *profile);
void save_edges(Store *store, int run, const Digest *digest);

#endif
