#include "record/read/trace.h"

#include "pt/decode/reader.h"
#include "pt/packets/encoder.h"
#include "record/trace/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Files are read, not mapped: a live writer may shorten them. */
typedef struct {
    const PtChunkSink *sink;
    const TraceRun *run;
    TraceHead head;
    int buffer, log;
    off_t log_at;
    GByteArray *frame;
    int *failure; /* an errno, if a file is there and cannot be read */
} Thread;

static int open_file(const char *path, int *failure)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT)
        *failure = errno;
    return fd;
}

static bool read_at(int *failure, int fd, void *bytes, size_t size, off_t offset)
{
    ssize_t got = fd < 0 ? 0 : TEMP_FAILURE_RETRY(pread(fd, bytes, size, offset));
    if (got < 0)
        *failure = errno;
    return got == (ssize_t)size;
}

/* Reads the next record and its frame. One that is not whole ends the log. */
static bool next_record(Thread *thread, TraceRecord *record)
{
    if (!read_at(thread->failure, thread->log, record, sizeof *record, thread->log_at) ||
        record->stored > PT_CHUNK_MOST || record->lost >= PT_GAP_COUNT)
        return false;
    off_t start = thread->log_at + (off_t)sizeof *record;
    g_byte_array_set_size(thread->frame, record->stored);
    if (!read_at(thread->failure, thread->log, thread->frame->data, record->stored, start))
        return false;
    thread->log_at = start + record->stored;
    return true;
}

/* --- Software --- */

typedef struct {
    uint64_t sequence, start;
    unsigned index;
} Slot;

static off_t segment_offset(unsigned index)
{
    return TRACE_PAGE + index * (off_t)sizeof(TraceSegment);
}

static bool read_segment(const Thread *thread, const Slot *slot, TraceSegment *segment)
{
    return read_at(thread->failure, thread->buffer, segment, sizeof *segment,
                   segment_offset(slot->index)) &&
           segment->sequence == slot->sequence;
}

static int newest_first(const void *left, const void *right)
{
    const Slot *a = left;
    const Slot *b = right;
    return (a->sequence < b->sequence) - (a->sequence > b->sequence);
}

/* The segments that come after the log's last, newest first. */
static GArray *list_segments(const Thread *thread, uint64_t logged)
{
    G_STATIC_ASSERT(offsetof(Slot, start) == offsetof(TraceSegment, start));
    GArray *slots = g_array_new(false, false, sizeof(Slot));
    Slot slot = {0};
    for (; read_at(thread->failure, thread->buffer, &slot, offsetof(Slot, index),
                   segment_offset(slot.index));
         slot.index++)
        if (thread->run->ring ? slot.sequence > 0 : slot.sequence == logged + 1)
            g_array_append_val(slots, slot);
    g_array_sort(slots, newest_first);
    return slots;
}

static void put_gap(const Thread *thread, PtGap reason, uint64_t start, uint64_t end, PtTicks ticks)
{
    g_auto(PtEncoder) encoder;
    pt_encoder_init(&encoder, PT_STYLE_PLAIN);
    PtEvent gap = {PT_EVENT_GAP, thread->head.context, start, .gap = {reason, MAX(start, end)}};
    pt_encoder_put(&encoder, &gap);
    if (ticks.count)
        pt_encoder_put(&encoder,
                       &(PtEvent){PT_EVENT_TICK, gap.context, gap.gap.end, .ticks = ticks});
    pt_chunk_put(thread->sink, &gap.context, encoder.bytes->data, encoder.bytes->len, gap.gap.end);
}

/* Drops the slots that are older than the ring's size, adds their ticks to *lost, and returns the
 * offset in the oldest one left at which the ring begins. */
static uint64_t trim_ring(const Thread *thread, GArray *slots, TraceSegment *segment, PtTicks *lost)
{
    uint64_t room = thread->run->ring;
    uint64_t skip = 0;
    unsigned kept = 0;
    for (unsigned i = 0; i < slots->len; i++) {
        if (!read_segment(thread, &g_array_index(slots, Slot, i), segment))
            break;
        if (!room) {
            pt_ticks_add(lost, trace_segment_ticks(segment, 0, UINT32_MAX));
            continue;
        }
        uint32_t size = trace_segment_cut(segment, segment->limit).offset;
        skip = size > room ? size - room + PT_NOTE_SIZE - 1 : 0;
        room -= MIN(size, room);
        kept++;
    }
    g_array_set_size(slots, kept);
    return skip;
}

/* Returns the time at which the packets end, and adds the ticks after that to head.late. */
static uint64_t put_segments(Thread *thread, GArray *slots, uint64_t time)
{
    TraceHead *head = &thread->head;
    TraceSegment *segment = g_aligned_alloc(1, sizeof *segment, TRACE_PAGE);
    g_autofree uint8_t *chunk = g_malloc(TRACE_CHUNK_ROOM);
    uint64_t skip = thread->run->ring ? trim_ring(thread, slots, segment, &head->overwritten) : 0;
    bool first = true;
    for (unsigned i = slots->len; i-- > 0;) {
        const Slot *slot = &g_array_index(slots, Slot, i);
        if (!read_segment(thread, slot, segment))
            continue;
        TraceCut to = trace_segment_cut(segment, segment->limit);
        TraceCut from = first && skip ? trace_segment_cut(segment, MIN(skip, to.offset))
                                      : trace_segment_start(segment);
        head->context.cpu = from.cpu;
        if (first && thread->run->ring && (skip || slot->sequence > 1)) {
            pt_ticks_add(&head->overwritten, trace_segment_ticks(segment, 0, from.tick_count));
            put_gap(thread, PT_GAP_RING, head->start, from.time, head->overwritten);
        }
        if (i > 0)
            to.time = MAX(to.time, slot[-1].start);
        else if (!head->stopped)
            to.time = MAX(to.time, head->last);
        size_t size = trace_segment_render(segment, head->context, from, to, chunk);
        pt_chunk_put(thread->sink, &head->context, chunk, size, to.time);
        pt_ticks_add(&head->late, trace_segment_ticks(segment, to.tick_count, UINT32_MAX));
        head->context.cpu = to.cpu;
        time = to.time;
        first = false;
    }
    g_aligned_free(segment);
    return time;
}

static void read_software(Thread *thread)
{
    const TraceHead *head = &thread->head;
    TraceRecord last = {.end_time = head->start};
    for (TraceRecord record; next_record(thread, &record); last = record) {
        PtChunk chunk = {thread->frame->data, record.stored, record.size, last.end_time,
                         record.end_time};
        thread->sink->put(thread->sink->self, &head->context, &chunk);
    }
    g_autoptr(GArray) slots = list_segments(thread, last.sequence);
    uint64_t end = slots->len ? put_segments(thread, slots, last.end_time) : last.end_time;
    if (head->stopped)
        put_gap(thread, head->stopped, end, head->last, head->late);
}

/* --- Hardware: decoded here, once, so that the store needs no machine's clock rates. --- */

typedef struct {
    PtStream stream;
    Thread *thread;
    GByteArray *packets;
    PtGap ending;
    uint64_t snapshot; /* the last: one before it was taken for an exec that failed */
} LogStream;

static bool read_log_piece(PtStream *stream, PtPiece *piece)
{
    LogStream *self = (LogStream *)stream;
    const GByteArray *frame = self->thread->frame;
    for (TraceRecord record; next_record(self->thread, &record);) {
        if (record.kind != TRACE_RECORD_HARDWARE || record.sequence != self->snapshot)
            continue;
        if (pt_chunk_expand(frame->data, frame->len, self->packets))
            *piece = (PtPiece){self->packets->data, self->packets->len, record.lost, 0};
        else
            *piece = (PtPiece){.lost = PT_GAP_DAMAGED};
        return true;
    }
    *piece = (PtPiece){.lost = self->ending};
    self->ending = PT_GAP_NONE;
    return piece->lost != PT_GAP_NONE;
}

static void clear_log_stream(PtStream *stream)
{
    g_byte_array_unref(((LogStream *)stream)->packets);
}

static PtStream *log_stream_new(Thread *thread)
{
    const TraceHead *head = &thread->head;
    LogStream *self = g_new(LogStream, 1);
    *self = (LogStream){
        {head->context, head->rates, .read = read_log_piece, .clear = clear_log_stream},
        thread,
        g_byte_array_new(),
        head->stopped || head->drained ? head->stopped : PT_GAP_CUT,
        0,
    };
    for (TraceRecord record; next_record(thread, &record);) {
        self->snapshot = MAX(self->snapshot, record.sequence);
        if (record.kind != TRACE_RECORD_SWITCHES ||
            !pt_chunk_expand(thread->frame->data, thread->frame->len, self->packets))
            continue;
        const PtSwitch *switches = (const void *)self->packets->data;
        for (size_t i = 0; i < self->packets->len / sizeof *switches; i++)
            pt_stream_add_switch(&self->stream, switches[i]);
    }
    thread->log_at = 0;
    return &self->stream;
}

static void read_hardware(Thread *thread)
{
    g_autoptr(GPtrArray) streams = pt_streams_new();
    g_ptr_array_add(streams, log_stream_new(thread));
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    PtChunker *chunker = pt_chunker_new(thread->sink);
    for (PtEvent event; pt_reader_next(reader, &event);)
        pt_chunker_put(chunker, &event);
    pt_chunker_finish(chunker);
}

/* --- The run --- */

static void read_thread(const char *folder, const TraceRun *run, unsigned number,
                        const PtChunkSink *sink, int *failure)
{
    g_autofree char *buffer = g_strdup_printf(TRACE_BUFFER_FILE, folder, number);
    g_autofree char *log = g_strdup_printf(TRACE_LOG_FILE, folder, number);
    g_autoptr(GByteArray) frame = g_byte_array_new();
    Thread thread = {sink, run, .frame = frame, .failure = failure};
    thread.buffer = open_file(buffer, failure);
    if (thread.buffer < 0)
        return;
    thread.log = open_file(log, failure);
    if (read_at(failure, thread.buffer, &thread.head, sizeof thread.head, 0) &&
        thread.head.context.nonce && thread.head.stopped < PT_GAP_COUNT) {
        if (run->source == REC_PT_HW)
            read_hardware(&thread);
        else if (thread.head.start)
            read_software(&thread);
    }
    close(thread.buffer);
    if (thread.log >= 0)
        close(thread.log);
}

/* The count can be damaged, and each thread has a file. */
static unsigned thread_count(const char *folder, const TraceRun *run)
{
    enum { MOST_WITHOUT_FILES = 256 };
    g_autoptr(GDir) files = run->threads > MOST_WITHOUT_FILES ? g_dir_open(folder, 0, NULL) : NULL;
    unsigned most = MOST_WITHOUT_FILES;
    while (files && g_dir_read_name(files))
        most++;
    return MIN(run->threads, most);
}

/* Zeros if there is none. */
static TraceRun read_run(const char *folder, int *failure)
{
    g_autofree char *path = g_strdup_printf(TRACE_RUN_FILE, folder);
    int fd = open_file(path, failure);
    TraceRun run;
    if (!read_at(failure, fd, &run, sizeof run, 0))
        run = (TraceRun){0};
    if (fd >= 0)
        close(fd);
    return run;
}

bool trace_reached_stop(const char *folder)
{
    int failure = 0;
    TraceRun run = read_run(folder, &failure);
    return run.stopping;
}

bool trace_read(const char *folder, const PtChunkSink *sink, uint32_t *nonce, GError **error)
{
    int failure = 0;
    TraceRun run = read_run(folder, &failure);
    for (unsigned number = 0, count = thread_count(folder, &run); number < count; number++)
        read_thread(folder, &run, number + 1, sink, &failure);
    *nonce = run.nonce;
    return !failure || fail(error, "cannot read the trace in %s: %s", folder, g_strerror(failure));
}
