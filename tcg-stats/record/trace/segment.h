/* From a TraceSegment to a chunk: packets that start at a PSB and hold their ticks as notes. Safe
 * in a signal handler, and on a segment that is damaged. */
#ifndef RECORD_TRACE_SEGMENT_H
#define RECORD_TRACE_SEGMENT_H

#include "pt/packets/packet.h"
#include "record/trace/format.h"

enum {
    TRACE_CHUNK_ROOM = PT_HEADER_ROOM + TRACE_PACKET_ROOM + PT_TSC_SIZE +
                       TRACE_TICK_ROOM * (PT_TSC_SIZE + PT_NOTE_SIZE + PT_TICKS_ROOM)
};

/* A place between two packets. */
typedef struct {
    uint32_t offset;
    int32_t cpu;
    uint64_t time;       /* the last that is known */
    uint32_t tick_count; /* that lie before it */
} TraceCut;

TraceCut trace_segment_start(const TraceSegment *segment);

/* The last place that is not beyond `offset`, nor beyond the end. */
TraceCut trace_segment_cut(const TraceSegment *segment, uint64_t offset);

/* The sum of the ticks from index `first` up to `end`, or up to the last. */
PtTicks trace_segment_ticks(const TraceSegment *segment, uint32_t first, uint32_t end);

/* Writes [from, to) at `out`, which has TRACE_CHUNK_ROOM, and returns its size. */
size_t trace_segment_render(const TraceSegment *segment, PtContext context, TraceCut from,
                            TraceCut to, uint8_t *out);

#endif
