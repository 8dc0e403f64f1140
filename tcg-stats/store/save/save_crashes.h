/* Writes a recording's crashes to the store. Errors are the Store's. */
#ifndef STORE_SAVE_SAVE_CRASHES_H
#define STORE_SAVE_SAVE_CRASHES_H

#include "record/read/reader.h"
#include "store/db/connection.h"

void save_crashes(Store *store, int run, const Recording *recording);

#endif
