/* Giving a run the trace that another program captured. */
#ifndef STORE_TRACE_IMPORT_H
#define STORE_TRACE_IMPORT_H

#include "store/db/connection.h"

/* Makes `streams` the run's trace, in a transaction of its own, and counts their markers. Refuses
 * a trace of another run, and without `replace` one with fewer markers than the run has. `name` is
 * for messages. */
bool store_trace_import(Store *store, int run, const GPtrArray *streams, const char *name,
                        bool replace, uint64_t *markers, GError **error);

#endif
