#include "tests/unit/pt_support.h"

#include "pt/decode/reader.h"
#include "pt/packets/marker.h"
#include "record/log/log.h"
#include "record/read/trace.h"

GArray *events_of_streams(const GPtrArray *streams)
{
    GArray *events = g_array_new(false, false, sizeof(PtEvent));
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    for (PtEvent event; pt_reader_next(reader, &event);)
        g_array_append_val(events, event);
    return events;
}

GArray *events_of_bytes(const GByteArray *packets)
{
    g_autoptr(GPtrArray) streams = pt_streams_new();
    g_ptr_array_add(streams, pt_stream_of_bytes(packets->data, packets->len));
    return events_of_streams(streams);
}

static void append_chunk(void *all, G_GNUC_UNUSED const PtContext *thread, const PtChunk *chunk)
{
    g_autoptr(GByteArray) packets = g_byte_array_new();
    g_assert_true(pt_chunk_expand(chunk->frame, chunk->frame_size, packets));
    g_assert_cmpuint(packets->len, ==, chunk->size);
    g_assert_cmpmem(packets->data, 4, "\x02\x82\x02\x82", 4);
    g_byte_array_append(all, packets->data, packets->len);
}

GArray *events_of_recording(const char *folder)
{
    g_autoptr(GByteArray) all = g_byte_array_new();
    g_assert_true(trace_read(folder, &(PtChunkSink){append_chunk, all}, &(uint32_t){0}, NULL));
    return events_of_bytes(all);
}

GArray *events_of_kind(const GArray *events, PtEventKind kind)
{
    GArray *chosen = g_array_new(false, false, sizeof(PtEvent));
    for (unsigned i = 0; i < events->len; i++)
        if (EVENT(events, i)->kind == kind)
            g_array_append_vals(chosen, EVENT(events, i), 1);
    return chosen;
}

GArray *events_ids(const GArray *events)
{
    GArray *ids = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < events->len; i++) {
        const PtEvent *event = EVENT(events, i);
        uint32_t id = event->write.payload;
        if (event->kind == PT_EVENT_WRITE && event->write.size == 4 && id < MARKER_SITE)
            g_array_append_val(ids, id);
    }
    return ids;
}

PtTicks events_ticks(const GArray *events)
{
    PtTicks sum = {0};
    for (unsigned i = 0; i < events->len; i++)
        if (EVENT(events, i)->kind == PT_EVENT_TICK)
            pt_ticks_add(&sum, EVENT(events, i)->ticks);
    return sum;
}

void assert_gaps(const GArray *events, const char *reasons)
{
    g_autoptr(GArray) gaps = events_of_kind(events, PT_EVENT_GAP);
    g_autoptr(GString) found = g_string_new(NULL);
    for (unsigned i = 0; i < gaps->len; i++)
        g_string_append_printf(found, i ? " %s" : "%s", pt_gap_name(EVENT(gaps, i)->gap.reason));
    g_assert_cmpstr(found->str, ==, reasons);
}

static char *describe(const PtEvent *event)
{
    uint64_t first = event->kind == PT_EVENT_GAP ? event->gap.reason : event->write.payload;
    uint64_t second = event->kind == PT_EVENT_WRITE ? event->write.size : event->ticks.ns;
    return g_strdup_printf("kind %d, tid %d, cpu %d, at %lu: %#lx %lu", event->kind,
                           event->context.tid, event->context.cpu, event->time, first, second);
}

void assert_same_events(const GArray *a, const GArray *b)
{
    for (unsigned i = 0; i < MIN(a->len, b->len); i++) {
        g_autofree char *left = describe(EVENT(a, i));
        g_autofree char *right = describe(EVENT(b, i));
        g_assert_cmpstr(left, ==, right);
    }
    g_assert_cmpuint(a->len, ==, b->len);
}

static void remove_recording(void *folder)
{
    rec_log_remove(folder);
    g_free(folder);
}

const char *scratch_recording(void)
{
    char *folder = g_dir_make_tmp("tcg-stats-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_test_queue_destroy(remove_recording, folder);
    return folder;
}
