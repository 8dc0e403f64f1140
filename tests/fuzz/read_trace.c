#include "pt/decode/reader.h"
#include "pt/packets/chunk.h"
#include "pt/packets/marker.h"
#include "tests/fuzz/fuzz.h"

/* The same for any order of the same writes. */
static uint64_t fingerprint(const PtEvent *event)
{
    if (event->kind != PT_EVENT_WRITE)
        return 0;
    uint32_t kind = marker_kind(event->write.payload);
    bool is_identity = event->write.size == 4 && (kind == MARKER_NONCE || kind == MARKER_PROCESS);
    return is_identity ? 0 : 3 * event->write.payload + event->write.size;
}

static void subtract_chunk(void *sum, G_GNUC_UNUSED const PtContext *thread, const PtChunk *chunk)
{
    g_autoptr(GByteArray) packets = g_byte_array_new();
    g_assert_true(pt_chunk_expand(chunk->frame, chunk->frame_size, packets));
    g_autoptr(GPtrArray) streams = pt_streams_new();
    g_ptr_array_add(streams, pt_stream_of_bytes(packets->data, packets->len));
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    for (PtEvent event; pt_reader_next(reader, &event);)
        *(uint64_t *)sum -= fingerprint(&event);
}

void fuzz_read_trace(const char *path, size_t size)
{
    GError *error = NULL;
    g_autoptr(PtInput) input = pt_input_open(path, &error);
    fuzz_verdict(input, &error);
    if (!input)
        return;
    pt_input_start(input);
    uint64_t sum = 0;
    g_autoptr(PtReader) reader = pt_reader_new(input->streams);
    PtChunker *chunker = pt_chunker_new(&(PtChunkSink){subtract_chunk, &sum});
    for (PtEvent event; pt_reader_next(reader, &event);) {
        if (size % 8)
            continue;
        sum += fingerprint(&event);
        pt_chunker_put(chunker, &event);
    }
    pt_chunker_finish(chunker);
    g_assert_cmpuint(sum, ==, 0);
}
