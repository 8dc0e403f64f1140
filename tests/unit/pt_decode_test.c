/* The decoder, the reader and the encoder, on streams that libipt's encoder makes. */
#include "pt/decode/decoder.h"
#include "pt/decode/reader.h"
#include "pt/packets/encoder.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "tests/unit/pt_support.h"

#include <intel-pt.h>

#define PUT(bytes, kind, ...) put(bytes, (struct pt_packet){.type = ppt_##kind, __VA_ARGS__})

static void put(GByteArray *bytes, struct pt_packet packet)
{
    uint8_t room[32];
    struct pt_config config;
    pt_config_init(&config);
    config.begin = room;
    config.end = room + sizeof room;
    struct pt_encoder *encoder = pt_alloc_encoder(&config);
    int size = pt_enc_next(encoder, &packet);
    g_assert_cmpint(size, >, 0);
    g_byte_array_append(bytes, room, size);
    pt_free_encoder(encoder);
}

static void put_psb(GByteArray *bytes, uint64_t tsc)
{
    PUT(bytes, psb);
    PUT(bytes, tsc, .payload.tsc = {tsc});
    PUT(bytes, tma, .payload.tma = {0, 0});
    PUT(bytes, cbr, .payload.cbr = {20});
    PUT(bytes, psbend);
}

static void put_markers(GByteArray *bytes, uint32_t first, uint32_t count)
{
    for (uint32_t id = first; id < first + count; id++)
        PUT(bytes, ptw, .payload.ptw = {.payload = id});
}

/* 100 ns between MTCs, and 2 ns a cycle at the CBR of put_psb. */
static const PtRates rates = {.tsc_per_crystal = 100, .crystal_per_tsc = 1, .tsc_ratio = 40};

static GArray *decode(PtStream *owned, bool fast_lane)
{
    g_autoptr(PtStream) stream = owned;
    stream->rates = rates;
    g_autoptr(PtDecoder) decoder = pt_decoder_new(stream, fast_lane);
    GArray *events = g_array_new(false, false, sizeof(PtEvent));
    for (PtEvent event; pt_decoder_next(decoder, &event);) {
        g_assert_true(fast_lane || event.kind != PT_EVENT_MARKERS);
        if (event.kind != PT_EVENT_MARKERS)
            g_array_append_val(events, event);
        for (size_t i = 0; event.kind == PT_EVENT_MARKERS && i < event.markers.count; i++) {
            PtEvent one = {PT_EVENT_WRITE, event.context, event.time,
                           .write = {pt_marker_at(event.markers.packets, i), .size = 4}};
            g_array_append_val(events, one);
        }
    }
    return events;
}

static GArray *decode_bytes(const GByteArray *bytes)
{
    return decode(pt_stream_of_bytes(bytes->data, bytes->len), true);
}

/* --- The fast lane --- */

/* Payloads that look like packets are the likeliest to fool it. */
static uint32_t awkward_number(GRand *random)
{
    static const uint32_t numbers[] = {0, 0x12021202, 0x82028202, 0x1202, 0x19191919, 0xf302};
    uint32_t choice = g_rand_int_range(random, 0, 2 * G_N_ELEMENTS(numbers));
    return choice < G_N_ELEMENTS(numbers) ? numbers[choice] : g_rand_int(random);
}

static void put_random_packet(GByteArray *bytes, GRand *random)
{
    uint32_t number = awkward_number(random);
    switch (g_rand_int_range(random, 0, 40)) {
    case 0:
        put_psb(bytes, 1000 + bytes->len * 100);
        break;
    case 1:
        PUT(bytes, ptw, .payload.ptw = {number * UINT64_C(0x100000001), .plc = 1});
        break;
    case 2:
        PUT(bytes, ptw, .payload.ptw = {number, .ip = 1});
        PUT(bytes, fup, .payload.ip = {pt_ipc_update_32, number});
        break;
    case 3:
        PUT(bytes, mtc, .payload.mtc = {number});
        break;
    case 4:
        PUT(bytes, cyc, .payload.cyc = {number % 5000});
        break;
    case 5:
        PUT(bytes, pad);
        break;
    case 6:
        PUT(bytes, ovf);
        break;
    case 7:
        PUT(bytes, tnt_8, .payload.tnt = {3, number % 8});
        break;
    default:
        PUT(bytes, ptw, .payload.ptw = {.payload = number});
    }
}

static PtStream *in_random_pieces(const GByteArray *bytes, GRand *random)
{
    GArray *pieces = g_array_new(false, false, sizeof(PtPiece));
    for (size_t at = 0; at < bytes->len;) {
        size_t size = g_rand_int_range(random, 1, 300);
        PtPiece piece = {bytes->data + at, .size = MIN(size, bytes->len - at)};
        g_array_append_val(pieces, piece);
        at += piece.size;
    }
    return pt_stream_of_pieces(pieces);
}

static void test_fast_lane_equals_libipt(void)
{
    for (unsigned seed = 0; seed < 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        put_psb(bytes, 1000);
        while (bytes->len < 150000)
            put_random_packet(bytes, random);
        for (unsigned damage = seed % 2 * 200; damage > 0; damage--)
            bytes->data[g_rand_int_range(random, 0, (int32_t)bytes->len)] = g_rand_int(random);

        g_autoptr(GArray) slow = decode(pt_stream_of_bytes(bytes->data, bytes->len), false);
        g_autoptr(GArray) fast = decode_bytes(bytes);
        g_autoptr(GArray) split = decode(in_random_pieces(bytes, random), true);
        g_assert_cmpuint(slow->len, >, 10000);
        assert_same_events(fast, slow);
        assert_same_events(split, slow);
    }
}

/* --- Loss --- */

static GByteArray *three_periods(void)
{
    GByteArray *bytes = g_byte_array_new();
    for (unsigned i = 0; i < 3; i++) {
        put_psb(bytes, 1000 * (i + 1));
        put_markers(bytes, 10 * i + 1, 10);
    }
    return bytes;
}

static void assert_ids_end(const GArray *events, unsigned count, uint32_t last)
{
    g_autoptr(GArray) ids = events_ids(events);
    g_assert_cmpuint(ids->len, ==, count);
    g_assert_cmpuint(g_array_index(ids, uint32_t, count - 1), ==, last);
}

static void test_starts_anywhere(void)
{
    g_autoptr(GByteArray) bytes = three_periods();
    /* The last three bytes of the period are zeros, which could be padding. */
    for (unsigned skip = 1; skip < bytes->len / 3 - 3; skip++) {
        g_autoptr(GArray) events =
            decode(pt_stream_of_bytes(bytes->data + skip, bytes->len - skip), true);
        assert_gaps(events, "start");
        assert_ids_end(events, 20, 30);
    }
}

static void test_cut_in_a_packet(void)
{
    g_autoptr(GByteArray) bytes = three_periods();
    for (unsigned cut = 1; cut < PT_MARKER_SIZE; cut++) {
        g_autoptr(GArray) events = decode(pt_stream_of_bytes(bytes->data, bytes->len - cut), true);
        assert_gaps(events, "cut");
        assert_ids_end(events, 29, 29);
    }
}

static void test_damage_costs_one_period(void)
{
    g_autoptr(GByteArray) bytes = three_periods();
    bytes->data[2 * bytes->len / 3 - 4 * PT_MARKER_SIZE + 1] = 0xff;
    g_autoptr(GArray) events = decode_bytes(bytes);
    assert_gaps(events, "damaged");
    assert_ids_end(events, 26, 30);
    g_assert_cmpuint(EVENT(events, 16)->time, ==, 2000);
    g_assert_cmpuint(EVENT(events, 16)->gap.end, ==, 3000);
}

static void test_overflow_forgets_the_ip(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    put_psb(bytes, 1000);
    PUT(bytes, ptw, .payload.ptw = {1, .ip = 1});
    PUT(bytes, fup, .payload.ip = {pt_ipc_sext_48, 0x7f0012345678});
    PUT(bytes, ptw, .payload.ptw = {2, .ip = 1});
    PUT(bytes, fup, .payload.ip = {pt_ipc_update_16, 0x9999});
    PUT(bytes, ptw, .payload.ptw = {3, .ip = 1});
    PUT(bytes, ovf);
    PUT(bytes, fup, .payload.ip = {pt_ipc_sext_48, 0x4000});
    put_markers(bytes, 4, 1);
    g_autoptr(GArray) events = decode_bytes(bytes);
    assert_gaps(events, "overflow");
    assert_ids_end(events, 4, 4);
    g_assert_cmphex(EVENT(events, 1)->write.ip, ==, 0x7f0012349999);
    g_assert_cmphex(EVENT(events, 2)->write.ip, ==, 0);
}

/* --- Hardware time --- */

static void test_mtc_and_cyc_are_ticks(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    put_psb(bytes, 1000);
    PUT(bytes, cyc, .payload.cyc = {10});
    put_markers(bytes, 1, 1);
    PUT(bytes, mtc, .payload.mtc = {1});
    PUT(bytes, mtc, .payload.mtc = {255});
    PUT(bytes, mtc, .payload.mtc = {2});
    put_markers(bytes, 2, 1);
    g_autoptr(GArray) events = decode_bytes(bytes);
    g_assert_cmpuint(EVENT(events, 1)->time, ==, 1020);
    g_assert_cmpuint(EVENT(events, 2)->ticks.ns, ==, 80);
    g_assert_cmpuint(EVENT(events, 5)->time, ==, 1000 + 258 * 100);
    g_assert_cmpuint(events_ticks(events).ns, ==, 258 * 100);
}

static void test_time_switched_out_is_nobodys(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (uint64_t tsc = 1000; tsc < 2000000; tsc += 1000000) {
        put_psb(bytes, tsc);
        put_markers(bytes, 1, 1);
        PUT(bytes, mtc, .payload.mtc = {1});
    }
    PtStream *stream = pt_stream_of_bytes(bytes->data, bytes->len);
    pt_stream_add_switch(stream, (PtSwitch){900, 7, 7, 3, 0});
    pt_stream_add_switch(stream, (PtSwitch){1000900, 7, 8, 3, 0});
    g_autoptr(GArray) events = decode(stream, true);
    g_assert_cmpuint(events_ticks(events).ns, ==, 200);
    g_assert_cmpint(EVENT(events, 0)->context.tid, ==, 7);
    g_assert_cmpint(EVENT(events, 2)->context.tid, ==, 8);
}

/* --- Our own streams --- */

/* Markers 1 to 4 between two timestamps 400 ns apart, and a tick. */
static GByteArray *sparse_thread(int32_t tid, uint64_t start)
{
    uint8_t packets[256];
    PtContext context = {1, tid, .cpu = 0, .nonce = 5, .timing = PT_TIMING_SPARSE};
    uint8_t *end = pt_put_header(packets, &context, start);
    for (uint32_t id = 1; id <= 4; id++)
        end = pt_put_ptw(end, id, 4, false);
    end = pt_put_ticks(pt_put_tsc(end, start + 400), (PtTicks){2, 333});
    return g_byte_array_append(g_byte_array_new(), packets, end - packets);
}

static void test_threads_merge_by_interpolated_time(void)
{
    g_autoptr(GByteArray) late = sparse_thread(20, 1050);
    g_autoptr(GByteArray) early = sparse_thread(10, 1000);
    g_autoptr(GPtrArray) streams = pt_streams_new();
    g_ptr_array_add(streams, pt_stream_of_bytes(late->data, late->len));
    g_ptr_array_add(streams, pt_stream_of_bytes(early->data, early->len));
    g_autoptr(GArray) events = events_of_streams(streams);
    for (unsigned i = 0; i < 8; i++) {
        g_assert_cmpuint(EVENT(events, i)->time, ==, 1000 + 50 * i);
        g_assert_cmpint(EVENT(events, i)->context.tid, ==, i % 2 ? 20 : 10);
        g_assert_true(pt_event_interpolated(EVENT(events, i)));
    }
    g_assert_cmpuint(events_ticks(events).count, ==, 4);
    g_assert_cmpuint(events_ticks(events).ns, ==, 666);
}

static void test_window_leaves_gaps(void)
{
    g_autoptr(GByteArray) bytes = sparse_thread(10, 1000);
    g_autoptr(GPtrArray) streams = pt_streams_new();
    g_ptr_array_add(streams, pt_stream_of_bytes(bytes->data, bytes->len));
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    pt_reader_set_window(reader, 1100, 1200);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(PtEvent));
    for (PtEvent event; pt_reader_next(reader, &event);)
        g_array_append_val(events, event);
    assert_gaps(events, "window window");
    assert_ids_end(events, 2, 3);
}

static void test_every_style_reads_back(void)
{
    g_autoptr(GByteArray) bytes = sparse_thread(10, 1000);
    g_autoptr(GArray) events = events_of_bytes(bytes);
    PtContext context = EVENT(events, 0)->context;
    const PtEvent more[] = {
        {PT_EVENT_GAP, context, 1500, .gap = {PT_GAP_MAX, 1600}},
        {PT_EVENT_WRITE, context, 1600, .write = {UINT64_MAX, .size = 8}},
    };
    g_array_append_vals(events, more, G_N_ELEMENTS(more));
    for (PtStyle style = PT_STYLE_PLAIN; style <= PT_STYLE_FLOW; style++) {
        g_auto(PtEncoder) encoder;
        pt_encoder_init(&encoder, style);
        for (unsigned i = 0; i < events->len; i++)
            pt_encoder_put(&encoder, EVENT(events, i));
        g_autoptr(GArray) again = events_of_bytes(encoder.bytes);
        assert_same_events(again, events);
        g_assert_true(pt_event_interpolated(EVENT(again, 1)));
    }
}

static void test_zeros_in_our_stream_are_damage(void)
{
    g_autoptr(GByteArray) bytes = sparse_thread(10, 1000);
    memset(bytes->data + bytes->len - PT_TICKS_ROOM - PT_TSC_SIZE - 2 * PT_MARKER_SIZE, 0,
           PT_MARKER_SIZE);
    g_autoptr(GArray) events = events_of_bytes(bytes);
    assert_gaps(events, "damaged");
    assert_ids_end(events, 2, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pt/fast-lane-equals-libipt", test_fast_lane_equals_libipt);
    g_test_add_func("/pt/starts-anywhere", test_starts_anywhere);
    g_test_add_func("/pt/cut-in-a-packet", test_cut_in_a_packet);
    g_test_add_func("/pt/damage-costs-one-period", test_damage_costs_one_period);
    g_test_add_func("/pt/overflow-forgets-the-ip", test_overflow_forgets_the_ip);
    g_test_add_func("/pt/mtc-and-cyc-are-ticks", test_mtc_and_cyc_are_ticks);
    g_test_add_func("/pt/time-switched-out-is-nobodys", test_time_switched_out_is_nobodys);
    g_test_add_func("/pt/threads-merge-by-time", test_threads_merge_by_interpolated_time);
    g_test_add_func("/pt/window-leaves-gaps", test_window_leaves_gaps);
    g_test_add_func("/pt/every-style-reads-back", test_every_style_reads_back);
    g_test_add_func("/pt/zeros-in-our-stream", test_zeros_in_our_stream_are_damage);
    return g_test_run();
}
