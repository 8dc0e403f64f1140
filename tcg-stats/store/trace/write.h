/* Writing a run's trace, in the caller's transaction. The run must have none yet. Errors are the
 * Store's sticky ones. */
#ifndef STORE_TRACE_WRITE_H
#define STORE_TRACE_WRITE_H

#include "pt/packets/chunk.h"
#include "store/db/connection.h"

/* Adds the trace of the recording in the folder `recording`. */
void store_trace_save(Store *store, int run, const char *recording);

/* A sink that adds the chunks that it is given. The caller closes it. */
PtChunkSink store_trace_sink_open(Store *store, int run);
void store_trace_sink_close(PtChunkSink *sink);

#endif
