/* Intel PT packets. The fast lane must give the events that libipt alone gives, wherever the stream
 * is cut into pieces. The first byte is the size of the pieces. */
#include "pt/analysis/tally.h"
#include "pt/decode/decoder.h"
#include "pt/packets/chunk.h"
#include "pt/packets/compress.h"
#include "pt/packets/packet.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    uint64_t kind, time, first, second, third;
    PtContext context;
} Flat;

static PtCompressor *compressor;

void fuzz_start(void)
{
    compressor = g_malloc(PT_COMPRESSOR_SIZE);
    pt_compressor_init(compressor);
}

static PtStream *stream_of(const uint8_t *data, size_t size, size_t step)
{
    GArray *pieces = g_array_new(false, false, sizeof(PtPiece));
    for (size_t at = 0; at < size; at += step)
        g_array_append_vals(pieces, &(PtPiece){.data = data + at, .size = MIN(step, size - at)}, 1);
    PtStream *stream = pt_stream_of_pieces(pieces);
    stream->rates = (PtRates){1000, 3, 1, 88, 2, 3, 20};
    return stream;
}

static void flatten(GArray *all, const PtEvent *event)
{
    Flat flat = {event->kind, event->time, .context = event->context};
    if (event->kind == PT_EVENT_MARKERS) {
        flat.kind = PT_EVENT_WRITE;
        flat.second = 4;
        for (size_t i = 0; i < event->markers.count; i++) {
            flat.first = pt_marker_at(event->markers.packets, i);
            g_array_append_val(all, flat);
        }
        return;
    }
    if (event->kind == PT_EVENT_WRITE) {
        flat.first = event->write.payload;
        flat.second = event->write.size;
        flat.third = event->write.ip;
    } else if (event->kind == PT_EVENT_TICK) {
        flat.first = event->ticks.count;
        flat.second = event->ticks.ns;
    } else if (event->kind == PT_EVENT_GAP) {
        flat.first = event->gap.reason;
        flat.second = event->gap.end;
    }
    g_array_append_val(all, flat);
}

static GArray *decode(const uint8_t *data, size_t size, size_t step, bool fast_lane)
{
    GArray *all = g_array_new(false, false, sizeof(Flat));
    g_autoptr(PtStream) stream = stream_of(data, size, step);
    g_autoptr(PtDecoder) decoder = pt_decoder_new(stream, fast_lane);
    for (PtEvent event; pt_decoder_next(decoder, &event);)
        flatten(all, &event);
    return all;
}

/* libzstd must give back what our compressor took. */
static void check_compressing(const uint8_t *packets, size_t size)
{
    g_autofree void *frame = g_malloc(PT_FRAME_ROOM(size));
    g_autoptr(GByteArray) again = g_byte_array_new();
    g_assert_true(pt_chunk_expand(frame, pt_compress(compressor, frame, packets, size), again));
    g_assert_cmpmem(again->data, again->len, packets, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return -1;
    const uint8_t *packets = data + 1;
    size--;
    g_autoptr(GArray) slow = decode(packets, size, size, false);
    g_autoptr(GArray) fast = decode(packets, size, data[0] + 1, true);
    g_assert_cmpmem(fast->data, fast->len * sizeof(Flat), slow->data, slow->len * sizeof(Flat));

    g_autoptr(PtStream) stream = stream_of(packets, size, size);
    g_autoptr(PtTally) tally = pt_tally_new(100);
    pt_tally_stream(tally, stream, &(PtHistory){0});
    check_compressing(packets, size);
    return 0;
}
