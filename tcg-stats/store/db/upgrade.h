/* Bringing an empty file, or a store in an earlier format, to this build's. */
#ifndef STORE_DB_UPGRADE_H
#define STORE_DB_UPGRADE_H

#include "store/db/connection.h"

/* In the caller's transaction. An empty file is in format 0. */
void upgrade_store(Store *store, int format);

#endif
