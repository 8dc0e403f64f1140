/* Reading the traces of a recording, whose processes may have ended, been killed or still run. */
#ifndef RECORD_READ_TRACE_H
#define RECORD_READ_TRACE_H

#include "base/error.h"
#include "pt/packets/chunk.h"

/* Gives every thread's chunks to `sink`, and sets the run's nonce, or 0 if no thread began a trace.
 * What is missing or damaged becomes a gap. It fails if a file is there and cannot be read. */
bool trace_read(const char *folder, const PtChunkSink *sink, uint32_t *nonce, GError **error);

/* Whether a thread reached the function of stop=. */
bool trace_reached_stop(const char *folder);

#endif
