/* What record/trace/trace.c and the two kinds of writer know of each other. A writer puts a
 * TraceWriter first in a struct of its own, from g_malloc. */
#ifndef RECORD_TRACE_SOURCE_H
#define RECORD_TRACE_SOURCE_H

#include "pt/packets/marker.h"
#include "record/trace/files.h"
#include "record/trace/trace.h"

/* As the functions of record/trace/trace.h. */
typedef struct {
    void (*finish)(TraceWriter *writer);
    void (*release)(TraceWriter *writer, bool inherited);
    void (*flush)(TraceWriter *writer);
    void (*phase)(TraceWriter *writer, RecPhase phase);
    void (*mark)(TraceWriter *writer, uint32_t marker);
    void (*tick)(TraceWriter *writer, const uint8_t *cursor);
    bool (*fault)(TraceWriter *writer, const void *address);               /* or NULL */
    void (*ptwrite)(TraceWriter *writer, uint64_t payload, unsigned size); /* or NULL */
} TraceSource;

struct TraceWriter {
    const TraceSource *source;
    TraceFiles files;
};

/* `soft` and `trap`. */
TraceWriter *trace_software_new(const TraceFiles *files, uint8_t **cursor);
/* `hw` and `external`. */
TraceWriter *trace_hardware_new(const TraceFiles *files);

G_STATIC_ASSERT(MARKER_DISPATCH == (MARKER_PHASE | REC_PHASE_DISPATCH));
G_STATIC_ASSERT(MARKER_SYSTEM_CALL == (MARKER_PHASE | REC_PHASE_SYSCALL));

/* The marker for entering `phase`, or 0 if the marker of a block will follow at once. */
static inline uint32_t trace_phase_marker(const TraceWriter *writer, RecPhase phase)
{
    if (phase != REC_PHASE_CODE)
        return MARKER_PHASE | phase;
    return writer->files.config.only[0] ? MARKER_OUTSIDE : 0;
}

#endif
