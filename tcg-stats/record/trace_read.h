/* Reading the traces of a recording, whose processes may have ended, been killed or still run. */
#ifndef RECORD_TRACE_READ_H
#define RECORD_TRACE_READ_H

#include "pt/chunk.h"

/* Gives every thread's chunks to `sink`, and returns the run's nonce, or 0 if no thread began a
 * trace. What is missing or damaged becomes a gap. */
uint32_t trace_read(const char *folder, const PtChunkSink *sink);

#endif
