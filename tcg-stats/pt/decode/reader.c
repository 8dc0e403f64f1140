#include "pt/decode/reader.h"

#include "pt/decode/decoder.h"
#include "pt/packets/packet.h"

/* More writes than lie between two timestamps in any trace that we record. */
enum { MOST_WAITING = 1 << 20 };

typedef struct {
    uint64_t payload;
    unsigned size;
} Write;

typedef struct {
    PtStream *stream;
    unsigned order;
    PtDecoder *decoder; /* NULL until the stream's time has come */
    PtEvent head;       /* its next event; before that, only the time is set */

    /* A batch of writes, spread evenly over [first.time, first.time + span), and what ended it. */
    GArray *writes;
    unsigned next_write;
    PtEvent first, after;
    uint64_t span;
    bool has_after;

    bool inside, done, has_held;
    PtEvent held;
} Lane;

struct PtReader {
    Lane **heap; /* the earliest first */
    unsigned count;
    uint64_t from, to;
};

static void lane_free(Lane *lane)
{
    if (lane->decoder) {
        pt_decoder_free(lane->decoder);
        g_array_unref(lane->writes);
    }
    g_free(lane);
}

/* --- One stream --- */

static bool joins_batch(const PtEvent *event)
{
    return event->kind == PT_EVENT_MARKERS ||
           (event->kind == PT_EVENT_WRITE && event->context.timing == PT_TIMING_SPARSE);
}

static void add_to_batch(Lane *lane, const PtEvent *event)
{
    if (event->kind == PT_EVENT_WRITE) {
        Write write = {event->write.payload, event->write.size};
        g_array_append_val(lane->writes, write);
        return;
    }
    unsigned old = lane->writes->len;
    g_array_set_size(lane->writes, old + event->markers.count);
    for (size_t i = 0; i < event->markers.count; i++)
        g_array_index(lane->writes, Write, old + i) =
            (Write){pt_marker_at(event->markers.packets, i), 4};
}

static void read_batch(Lane *lane)
{
    lane->first = lane->after;
    lane->next_write = 0;
    g_array_set_size(lane->writes, 0);
    bool sparse = lane->first.context.timing == PT_TIMING_SPARSE;
    do {
        add_to_batch(lane, &lane->after);
        lane->has_after = pt_decoder_next(lane->decoder, &lane->after);
    } while (sparse && lane->has_after && joins_batch(&lane->after) &&
             lane->writes->len < MOST_WAITING);
    bool bounded = sparse && lane->has_after && lane->after.time > lane->first.time;
    lane->span = bounded ? lane->after.time - lane->first.time : 0;
}

static void take_write(Lane *lane, PtEvent *event)
{
    const Write *write = &g_array_index(lane->writes, Write, lane->next_write);
    *event = (PtEvent){.kind = PT_EVENT_WRITE, .context = lane->first.context};
    event->time = lane->first.time + lane->span * lane->next_write++ / lane->writes->len;
    event->write.payload = write->payload;
    event->write.size = write->size;
}

static bool lane_read(Lane *lane, PtEvent *event)
{
    while (lane->next_write == lane->writes->len) {
        if (!lane->has_after && !pt_decoder_next(lane->decoder, &lane->after))
            return false;
        lane->has_after = false;
        if (joins_batch(&lane->after)) {
            read_batch(lane);
        } else if (lane->after.kind != PT_EVENT_TIME) {
            *event = lane->after;
            return true;
        }
    }
    take_write(lane, event);
    return true;
}

static PtEvent window_gap(const PtEvent *event, uint64_t start, uint64_t end)
{
    return (PtEvent){.kind = PT_EVENT_GAP,
                     .context = event->context,
                     .time = start,
                     .gap = {PT_GAP_WINDOW, end}};
}

/* Sets lane->head, or returns false at the end. */
static bool lane_advance(const PtReader *reader, Lane *lane)
{
    if (lane->has_held) {
        lane->head = lane->held;
        lane->has_held = false;
        return true;
    }
    PtEvent event;
    uint64_t skipped_from = 0;
    for (;;) {
        if (lane->done || !lane_read(lane, &event))
            return false;
        if (event.time >= reader->from || lane->inside)
            break;
        skipped_from = skipped_from ? skipped_from : event.time;
    }
    if (event.time > reader->to) {
        lane->done = true;
        lane->head = window_gap(&lane->head, reader->to, reader->to);
        return lane->inside;
    }
    lane->inside = true;
    lane->has_held = skipped_from != 0;
    lane->held = event;
    lane->head = lane->has_held ? window_gap(&event, skipped_from, event.time) : event;
    return true;
}

/* --- Merging --- */

static bool earlier(const Lane *a, const Lane *b)
{
    return a->head.time != b->head.time ? a->head.time < b->head.time : a->order < b->order;
}

static void sift_down(PtReader *reader, unsigned at)
{
    Lane **heap = reader->heap;
    for (unsigned child; (child = 2 * at + 1) < reader->count; at = child) {
        if (child + 1 < reader->count && earlier(heap[child + 1], heap[child]))
            child++;
        if (!earlier(heap[child], heap[at]))
            break;
        Lane *lane = heap[at];
        heap[at] = heap[child];
        heap[child] = lane;
    }
}

static void advance_earliest(PtReader *reader)
{
    Lane *lane = reader->heap[0];
    if (!lane->decoder) {
        lane->decoder = pt_decoder_new(lane->stream, true);
        lane->writes = g_array_new(false, false, sizeof(Write));
    }
    if (!lane_advance(reader, lane)) {
        lane_free(lane);
        reader->heap[0] = reader->heap[--reader->count];
    }
    sift_down(reader, 0);
}

PtReader *pt_reader_new(const GPtrArray *streams)
{
    PtReader *reader = g_new(PtReader, 1);
    *reader = (PtReader){g_new(Lane *, streams->len), streams->len, 0, UINT64_MAX};
    for (unsigned i = streams->len; i-- > 0;) {
        Lane *lane = g_new0(Lane, 1);
        lane->stream = streams->pdata[i];
        lane->order = i;
        lane->head.time = lane->stream->start;
        reader->heap[i] = lane;
        sift_down(reader, i);
    }
    return reader;
}

void pt_reader_free(PtReader *reader)
{
    for (unsigned i = 0; i < reader->count; i++)
        lane_free(reader->heap[i]);
    g_free((void *)reader->heap);
    g_free(reader);
}

void pt_reader_set_window(PtReader *reader, uint64_t from, uint64_t to)
{
    reader->from = from;
    reader->to = to;
}

bool pt_reader_at_end(PtReader *reader)
{
    while (reader->count && !reader->heap[0]->decoder)
        advance_earliest(reader);
    return !reader->count;
}

bool pt_reader_next(PtReader *reader, PtEvent *event)
{
    if (pt_reader_at_end(reader))
        return false;
    *event = reader->heap[0]->head;
    advance_earliest(reader);
    return true;
}
