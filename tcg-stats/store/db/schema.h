/* The store's tables and views, as this build has them. */
#ifndef STORE_DB_SCHEMA_H
#define STORE_DB_SCHEMA_H

#include "store/db/connection.h"

/* It goes up with every change to a released schema, or to what a blob holds. */
enum { STORE_FORMAT = 2 };

/* In the caller's transaction, makes the tables that the store lacks, and every view afresh. A
 * table that it has keeps its rows and takes this build's definition, which may differ only in its
 * comments and in further columns at the end; those are NULL in the rows. */
void schema_define(Store *store);

#endif
