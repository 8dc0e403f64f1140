#include "pt/packets/chunk.h"

#include "pt/packets/compress.h"
#include "pt/packets/encoder.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"

#include <zstd.h>

enum { CHUNK_SIZE = 1 << 20 };

void pt_chunk_put(const PtChunkSink *sink, const PtContext *thread, const uint8_t *packets,
                  size_t size, uint64_t end_time)
{
    g_autofree void *frame = g_malloc(PT_FRAME_ROOM(size));
    g_autofree PtCompressor *compressor = g_malloc(PT_COMPRESSOR_SIZE);
    pt_compressor_init(compressor);
    PtChunk chunk = {frame, pt_compress(compressor, frame, packets, size), size,
                     pt_tsc_at(packets + PT_PSB_SIZE), end_time};
    sink->put(sink->self, thread, &chunk);
}

bool pt_chunk_expand(const void *frame, size_t frame_size, GByteArray *packets)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);
    if (size > PT_CHUNK_MOST)
        return false;
    g_byte_array_set_size(packets, size);
    return ZSTD_decompress(packets->data, size, frame, frame_size) == size;
}

typedef struct {
    int32_t tid;
    uint32_t nonce, process; /* from its markers */
    bool writes;
    PtEncoder encoder;
} Thread;

struct PtChunker {
    PtChunkSink sink;
    GHashTable *by_tid;
    GPtrArray *threads;
};

PtChunker *pt_chunker_new(const PtChunkSink *sink)
{
    PtChunker *chunker = g_new(PtChunker, 1);
    *chunker = (PtChunker){*sink, g_hash_table_new(g_int_hash, g_int_equal),
                           g_ptr_array_new_with_free_func(g_free)};
    return chunker;
}

static Thread *find_thread(PtChunker *chunker, int32_t tid)
{
    Thread *thread = g_hash_table_lookup(chunker->by_tid, &tid);
    if (!thread) {
        thread = g_new0(Thread, 1);
        thread->tid = tid;
        pt_encoder_init(&thread->encoder, PT_STYLE_PLAIN);
        g_hash_table_insert(chunker->by_tid, &thread->tid, thread);
        g_ptr_array_add(chunker->threads, thread);
    }
    return thread;
}

static void end_chunk(const PtChunker *chunker, Thread *thread)
{
    PtEncoder *encoder = &thread->encoder;
    if (thread->writes && encoder->bytes->len)
        pt_chunk_put(&chunker->sink, &encoder->context, encoder->bytes->data, encoder->bytes->len,
                     encoder->time);
    pt_encoder_restart(encoder);
}

static bool take_identity(Thread *thread, const PtEvent *event)
{
    if (event->kind != PT_EVENT_WRITE || event->write.size != 4)
        return false;
    uint32_t kind = marker_kind(event->write.payload);
    if (kind == MARKER_NONCE)
        thread->nonce = marker_number(event->write.payload);
    if (kind == MARKER_PROCESS)
        thread->process = marker_number(event->write.payload);
    return kind == MARKER_NONCE || kind == MARKER_PROCESS;
}

void pt_chunker_put(PtChunker *chunker, const PtEvent *event)
{
    Thread *thread = find_thread(chunker, event->context.tid);
    if (take_identity(thread, event))
        return;
    PtEvent own = *event;
    if (!own.context.nonce) {
        own.context.nonce = thread->nonce;
        own.context.process = thread->process;
    }
    thread->writes |= event->kind == PT_EVENT_WRITE || own.context.nonce;
    if (!thread->writes && event->kind == PT_EVENT_TICK)
        return;
    const PtEncoder *encoder = &thread->encoder;
    bool new_process = encoder->context.process && encoder->context.process != own.context.process;
    if (new_process || encoder->bytes->len >= CHUNK_SIZE)
        end_chunk(chunker, thread);
    pt_encoder_put(&thread->encoder, &own);
}

void pt_chunker_finish(PtChunker *chunker)
{
    for (unsigned i = 0; i < chunker->threads->len; i++) {
        Thread *thread = chunker->threads->pdata[i];
        end_chunk(chunker, thread);
        pt_encoder_clear(&thread->encoder);
    }
    g_hash_table_unref(chunker->by_tid);
    g_ptr_array_unref(chunker->threads);
    g_free(chunker);
}
