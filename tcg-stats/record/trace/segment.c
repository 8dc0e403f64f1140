#include "record/trace/segment.h"

static uint32_t tick_count(const TraceSegment *segment)
{
    return MIN(segment->tick_count, TRACE_TICK_ROOM);
}

TraceCut trace_segment_start(const TraceSegment *segment)
{
    return (TraceCut){.cpu = segment->cpu, .time = segment->start};
}

/* 0 for what the writer does not write. */
static unsigned packet_size(const uint8_t *packet)
{
    switch (pt_opcode_at(packet)) {
    case PT_OP_MARKER:
        return PT_MARKER_SIZE;
    case PT_OP_VALUE:
        return PT_VALUE_SIZE;
    case PT_OP_MNT:
        return PT_NOTE_SIZE;
    default:
        return *packet == PT_OP_TSC ? PT_TSC_SIZE : 0;
    }
}

static void pass_packet(TraceCut *cut, const uint8_t *packet, unsigned size)
{
    cut->offset += size;
    if (size == PT_TSC_SIZE)
        cut->time = pt_tsc_at(packet);
    if (size != PT_NOTE_SIZE)
        return;
    uint64_t tail;
    memcpy(&tail, packet + size - sizeof tail, sizeof tail);
    PtContext context = {.cpu = cut->cpu};
    PtNote kind = pt_note_read(tail, &tail);
    pt_note_apply(&context, kind, tail);
    cut->cpu = context.cpu;
}

TraceCut trace_segment_cut(const TraceSegment *segment, uint64_t offset)
{
    TraceCut cut = trace_segment_start(segment);
    uint32_t end = MIN(offset, TRACE_PACKET_ROOM - 2);
    for (;;) {
        const uint8_t *packet = segment->packets + cut.offset;
        unsigned size = packet_size(packet);
        if (!size || cut.offset + size > end)
            break;
        pass_packet(&cut, packet, size);
    }
    for (; cut.tick_count < tick_count(segment); cut.tick_count++) {
        const TraceTick *tick = &segment->ticks[cut.tick_count];
        if (tick->offset > cut.offset)
            break;
        if (tick->time > cut.time) {
            cut.time = tick->time;
            cut.cpu = tick->cpu;
        }
    }
    return cut;
}

PtTicks trace_segment_ticks(const TraceSegment *segment, uint32_t first, uint32_t end)
{
    PtTicks sum = {0};
    for (uint32_t i = first; i < MIN(end, tick_count(segment)); i++)
        pt_ticks_add(&sum, segment->ticks[i].ticks);
    return sum;
}

size_t trace_segment_render(const TraceSegment *segment, PtContext context, TraceCut from,
                            TraceCut to, uint8_t *out)
{
    context.cpu = from.cpu;
    uint8_t *end = pt_put_header(out, &context, from.time);
    uint32_t at = from.offset;
    for (uint32_t i = from.tick_count; i < to.tick_count; i++) {
        const TraceTick *tick = &segment->ticks[i];
        uint32_t offset = CLAMP(tick->offset, at, to.offset);
        end = mempcpy(end, segment->packets + at, offset - at);
        end = pt_put_ticks(pt_put_cpu(pt_put_tsc(end, tick->time), tick->cpu), tick->ticks);
        at = offset;
    }
    end = mempcpy(end, segment->packets + at, to.offset - at);
    return pt_put_tsc(end, to.time) - out;
}
