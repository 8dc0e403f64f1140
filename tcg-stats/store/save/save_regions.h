/* Saves the rows of store/profile/regions.h. */
#ifndef STORE_SAVE_SAVE_REGIONS_H
#define STORE_SAVE_SAVE_REGIONS_H

#include "store/save/digest.h"

void save_regions(Store *store, int run, const Digest *digest);

#endif
