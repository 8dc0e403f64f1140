/* A query's result as a table. */
#ifndef TOOLS_CLI_QUERY_H
#define TOOLS_CLI_QUERY_H

#include "store/db/store.h"
#include "tools/cli/table.h"

/* Runs the query into a table that has no columns yet. For `format` FORMAT_TABLE, a column named
 * addr is in hex and one named retired has separators. A blob is in hex. Errors are the store's. */
void query_fill(Store *store, sqlite3_stmt *query, Format format, Table *table);

#endif
