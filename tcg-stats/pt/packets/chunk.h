/* A run's traces as they are stored: for each thread, zstd frames of packets that start at a PSB
 * and carry their context, ticks and gaps as notes (see pt/packets/packet.h). */
#ifndef PT_PACKETS_CHUNK_H
#define PT_PACKETS_CHUNK_H

#include "pt/packets/event.h"

#include <glib.h>

enum { PT_CHUNK_MOST = 4 << 20 }; /* bytes of packets */

typedef struct {
    const void *frame; /* borrowed */
    size_t frame_size;
    size_t size;
    uint64_t start_time, end_time;
} PtChunk;

/* Takes each thread's chunks in order. Threads may take turns. */
typedef struct {
    void (*put)(void *self, const PtContext *thread, const PtChunk *chunk);
    void *self;
} PtChunkSink;

/* Compresses packets that are fit to be a chunk. */
void pt_chunk_put(const PtChunkSink *sink, const PtContext *thread, const uint8_t *packets,
                  size_t size, uint64_t end_time);

/* Replaces the contents of `packets`, or returns false if the frame is damaged. */
bool pt_chunk_expand(const void *frame, size_t frame_size, GByteArray *packets);

/* Makes chunks of events from any number of threads. It takes the nonce and process markers of a
 * hardware trace into the context, and drops threads that write nothing. */
typedef struct PtChunker PtChunker;

PtChunker *pt_chunker_new(const PtChunkSink *sink);
void pt_chunker_put(PtChunker *chunker, const PtEvent *event);
/* Puts the last chunks, and frees it. */
void pt_chunker_finish(PtChunker *chunker);

#endif
