/* The writer for `soft` and `trap`. Packets go into a segment, which is a shared file mapping with
 * a guard page after it. When it is full, a whole trace compresses it into the log and uses it
 * again, and a ring moves on to its next segment. */
#include "base/clock.h"
#include "pt/packets/marker.h"
#include "record/trace/segment.h"
#include "record/trace/source.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    SLOT_SIZE = sizeof(TraceSegment) + TRACE_PAGE,
    LONGEST_STORE = 64, /* beyond the cursor, by one probe */
    END_MARK = 2,       /* the zero bytes that a marker's store leaves after it */
    CROWDED = TRACE_TICK_ROOM - 64,
};

typedef struct {
    TraceWriter writer;
    uint8_t **cursor;
    uint8_t *slots;
    unsigned slot_count, mapped, current;
    TraceSegment *segment;
    bool detached; /* the trace has stopped, and the segment is private memory */
    uint64_t sequence;
    uint32_t charged; /* of this segment's bytes */
    int32_t cpu;
    uint64_t cpu_time;             /* at the last tick */
    const uint8_t *after_draining; /* the cursor, or NULL */
    uint8_t *chunk;
    /* A tick that comes while this file is writing waits until that is done. */
    volatile sig_atomic_t busy, tick_waits;
    /* The segment has little room for ticks. It is read-only, so that the next marker ends it. */
    volatile sig_atomic_t crowded;
} Software;

static uint64_t now(const Software *self)
{
    const TraceFiles *files = &self->writer.files;
    return files->head->last = (uint64_t)clock_read_ns(CLOCK_MONOTONIC) - files->run->epoch;
}

static uint32_t used(const Software *self)
{
    return *self->cursor - self->segment->packets;
}

/* The first byte goes last, so that a killed process leaves whole packets. */
static void put(Software *self, const uint8_t *packets, size_t size)
{
    uint8_t *at = *self->cursor;
    memcpy(at + 1, packets + 1, size - 1);
    at[size] = 0;
    atomic_signal_fence(memory_order_seq_cst);
    at[0] = packets[0];
    *self->cursor = at + size;
}

/* --- Segments --- */

static TraceSegment *slot(const Software *self, unsigned index)
{
    return (TraceSegment *)(self->slots + (size_t)index * SLOT_SIZE);
}

static void begin_segment(Software *self, uint64_t time)
{
    TraceSegment *segment = self->segment;
    segment->sequence = 0;
    atomic_signal_fence(memory_order_seq_cst);
    segment->start = time;
    segment->cpu = self->cpu;
    segment->limit = TRACE_PACKET_ROOM;
    segment->tick_count = 0;
    segment->packets[0] = 0;
    atomic_signal_fence(memory_order_seq_cst);
    segment->sequence = ++self->sequence;
    self->charged = 0;
    *self->cursor = segment->packets;
}

/* The file keeps the segment as it is, and generated code still has somewhere to write. */
static void detach(Software *self)
{
    if (!self->detached)
        trace_reserve(self->segment, sizeof *self->segment, PROT_READ | PROT_WRITE);
    self->detached = true;
}

static void charge(Software *self)
{
    if (self->writer.files.head->stopped)
        return;
    uint32_t size = MIN(used(self), TRACE_PACKET_ROOM); /* it may be another thread's */
    self->charged += trace_files_charge(&self->writer.files, size - MIN(self->charged, size));
    if (self->charged < size)
        self->segment->limit = self->charged;
}

/* What generated code writes from here on is in no trace. */
static void stop_if_due(Software *self, const uint8_t *cursor)
{
    if (!trace_files_must_stop(&self->writer.files))
        return;
    self->segment->limit = MIN(self->segment->limit, (uint32_t)(cursor - self->segment->packets));
    self->writer.files.head->stopped = PT_GAP_STOP;
}

static void save_copy(Software *self, uint64_t time)
{
    const TraceSegment *segment = self->segment;
    TraceCut end = {.offset = used(self), .time = time, .tick_count = segment->tick_count};
    TraceRecord record = {TRACE_RECORD_CHUNK, .sequence = segment->sequence, .end_time = time};
    record.size = trace_segment_render(segment, self->writer.files.head->context,
                                       trace_segment_start(segment), end, self->chunk);
    trace_files_append(&self->writer.files, record, self->chunk);
}

/* Most segments have no ticks to splice in, and the next one's header can give their end time. */
static void save_full_segment(Software *self, uint64_t time)
{
    TraceSegment *segment = self->segment;
    if (segment->tick_count) {
        save_copy(self, time);
        return;
    }
    PtContext context = self->writer.files.head->context;
    context.cpu = segment->cpu;
    uint8_t header[PT_HEADER_ROOM];
    size_t size = pt_put_header(header, &context, segment->start) - header;
    uint8_t *start = (uint8_t *)segment + offsetof(TraceSegment, packets) - size;
    memcpy(start, header, size);
    TraceRecord record = {TRACE_RECORD_CHUNK, .size = size + used(self),
                          .sequence = segment->sequence, .end_time = time};
    trace_files_append(&self->writer.files, record, start);
}

/* The ring's file grows as it is needed. If it cannot, the ring is that much shorter. */
static void turn_ring(Software *self)
{
    unsigned next = self->current + 1;
    if (next == self->mapped && next < self->slot_count &&
        trace_files_map_segment(&self->writer.files, next, slot(self, next)))
        self->mapped++;
    self->current = next % self->mapped;
    self->segment = slot(self, self->current);
    pt_ticks_add(&self->writer.files.head->overwritten,
                 trace_segment_ticks(self->segment, 0, UINT32_MAX));
}

/* Ticks cannot interrupt draining, and one that waited for it would bring with it the time of the
 * code before. So draining is timed by itself, and that code's time goes with the next tick. */
static void mark_draining(Software *self, uint64_t spent)
{
    uint8_t packets[PT_MARKER_SIZE + PT_TSC_SIZE + PT_TICKS_ROOM];
    uint8_t *end = pt_put_ptw(packets, MARKER_PHASE | REC_PHASE_DRAIN, 4, false);
    if (spent)
        end = pt_put_ticks(pt_put_tsc(end, now(self)), (PtTicks){0, spent});
    put(self, packets, end - packets);
    self->cpu_time += spent;
    self->after_draining = spent ? *self->cursor : NULL;
}

static void next_segment(Software *self)
{
    const TraceFiles *files = &self->writer.files;
    if (self->crowded)
        mprotect(self->segment->packets, TRACE_PACKET_ROOM, PROT_READ | PROT_WRITE);
    self->crowded = false;
    uint64_t time = now(self);
    uint64_t spent = 0;
    charge(self);
    stop_if_due(self, *self->cursor);
    if (!files->head->stopped && files->config.ring) {
        turn_ring(self);
    } else if (!files->head->stopped) {
        uint64_t before = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        save_full_segment(self, time);
        spent = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    if (files->head->stopped)
        detach(self);
    begin_segment(self, time);
    mark_draining(self, spent);
}

/* --- Ticks --- */

static void note_tick(Software *self, const uint8_t *cursor)
{
    uint64_t cpu_time = cursor == self->after_draining
                            ? self->cpu_time
                            : (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    self->cpu = sched_getcpu();
    TraceSegment *segment = self->segment;
    TraceTick tick = {
        cursor - segment->packets, self->cpu, now(self), {1, cpu_time - self->cpu_time}};
    self->cpu_time = cpu_time;
    if (self->writer.files.head->stopped) {
        pt_ticks_add(&self->writer.files.head->late, tick.ticks);
        return;
    }
    uint32_t count = segment->tick_count;
    if (count && (count == TRACE_TICK_ROOM || segment->ticks[count - 1].offset == tick.offset))
        pt_ticks_add(&tick.ticks, segment->ticks[--count].ticks);
    segment->ticks[count] = tick;
    atomic_signal_fence(memory_order_seq_cst);
    segment->tick_count = count + 1;
    stop_if_due(self, cursor);
    if (count >= CROWDED && !self->crowded)
        self->crowded = mprotect(segment->packets, TRACE_PACKET_ROOM, PROT_READ) == 0;
}

static void software_tick(TraceWriter *writer, const uint8_t *cursor)
{
    Software *self = (Software *)writer;
    if (self->busy)
        self->tick_waits = true;
    else
        note_tick(self, cursor);
}

/* --- Writing --- */

static void begin_writing(Software *self, size_t size)
{
    self->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (self->crowded || used(self) + size + END_MARK > TRACE_PACKET_ROOM)
        next_segment(self);
    if (self->tick_waits) { /* the time of draining is not the next marker's */
        self->tick_waits = false;
        note_tick(self, *self->cursor);
        if (self->crowded)
            next_segment(self);
    }
}

static void end_writing(Software *self)
{
    if (self->tick_waits) {
        self->tick_waits = false;
        note_tick(self, *self->cursor);
    }
    atomic_signal_fence(memory_order_seq_cst);
    self->busy = false;
}

static void software_phase(TraceWriter *writer, RecPhase phase)
{
    Software *self = (Software *)writer;
    uint8_t packets[PT_TSC_SIZE + PT_NOTE_SIZE + PT_MARKER_SIZE];
    begin_writing(self, sizeof packets);
    uint8_t *end = pt_put_tsc(packets, now(self));
    int32_t cpu = sched_getcpu();
    if (cpu != self->cpu)
        end = pt_put_cpu(end, cpu);
    self->cpu = cpu;
    uint32_t marker = trace_phase_marker(writer, phase);
    if (marker)
        end = pt_put_ptw(end, marker, 4, false);
    put(self, packets, end - packets);
    stop_if_due(self, *self->cursor);
    end_writing(self);
}

static void software_ptwrite(TraceWriter *writer, uint64_t payload, unsigned size)
{
    Software *self = (Software *)writer;
    uint8_t packet[PT_VALUE_SIZE];
    size_t length = pt_put_ptw(packet, payload, size, false) - packet;
    begin_writing(self, length);
    put(self, packet, length);
    end_writing(self);
}

static void software_mark(TraceWriter *writer, uint32_t marker)
{
    software_ptwrite(writer, marker, sizeof marker);
}

static bool software_fault(TraceWriter *writer, const void *address)
{
    Software *self = (Software *)writer;
    uintptr_t beyond = (uintptr_t)address - (uintptr_t)*self->cursor;
    if (beyond >= LONGEST_STORE || (!self->crowded && used(self) + beyond < TRACE_PACKET_ROOM))
        return false;
    next_segment(self);
    return true;
}

/* --- Life --- */

/* The reader finds the end by itself, so this only has max= to see to. */
static void software_flush(TraceWriter *writer)
{
    Software *self = (Software *)writer;
    charge(self);
    if (gettid() == writer->files.head->context.tid)
        now(self);
}

static void software_finish(TraceWriter *writer)
{
    Software *self = (Software *)writer;
    self->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    software_flush(writer);
    if (writer->files.head->stopped || writer->files.config.ring)
        return;
    save_copy(self, writer->files.head->last);
    if (!writer->files.head->stopped)
        trace_files_drop_segments(&writer->files);
}

static void software_release(TraceWriter *writer, G_GNUC_UNUSED bool inherited)
{
    Software *self = (Software *)writer;
    munmap(self->slots, (size_t)self->slot_count * SLOT_SIZE);
    munmap(self->chunk, TRACE_CHUNK_ROOM);
}

TraceWriter *trace_software_new(const TraceFiles *files, uint8_t **cursor)
{
    static const TraceSource source = {software_finish, software_release, software_flush,
                                       software_phase,  software_mark,    software_tick,
                                       software_fault,  software_ptwrite};
    Software *self = g_new0(Software, 1);
    self->writer = (TraceWriter){&source, *files};
    self->cursor = cursor;
    self->cpu = sched_getcpu();
    self->cpu_time = (uint64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    self->chunk = trace_reserve(NULL, TRACE_CHUNK_ROOM, PROT_READ | PROT_WRITE);

    /* Whole segments that cover the ring, and the one that is being filled. */
    const uint64_t filled = TRACE_PACKET_ROOM - LONGEST_STORE;
    self->slot_count = (files->config.ring + filled - 1) / filled + 1;
    self->slots = trace_reserve(NULL, (size_t)self->slot_count * SLOT_SIZE, PROT_NONE);
    self->segment = slot(self, 0);
    self->mapped = 1;
    if (!files->head->stopped && !trace_files_map_segment(files, 0, self->segment))
        trace_files_stop(files, PT_GAP_UNWRITTEN, strerrordesc_np(errno));
    if (files->head->stopped)
        detach(self);
    files->head->context.timing = PT_TIMING_SPARSE;
    files->head->start = now(self);
    begin_segment(self, files->head->start);
    return &self->writer;
}
