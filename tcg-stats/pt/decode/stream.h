/* A stream: the packets of one thread or one cpu, in pieces, with what is known beside them. */
#ifndef PT_DECODE_STREAM_H
#define PT_DECODE_STREAM_H

#include "pt/decode/clock.h"
#include "pt/packets/event.h"

#include <glib.h>

typedef struct {
    const uint8_t *data;
    size_t size;
    PtGap lost;         /* what is missing before it; PT_GAP_NONE if it continues the last piece */
    uint64_t reference; /* see PtClock */
} PtPiece;

/* From `time` on, this thread runs on this cpu. */
typedef struct {
    uint64_t time;
    int32_t pid, tid, cpu;
    /* When the thread before it left that cpu, or 0. The kernel starts the trace before it notes
     * `time`, and a write has the time of the last timing packet, so any later write is its own. */
    uint64_t vacated;
} PtSwitch;

typedef struct PtStream PtStream;

/* An implementation puts this first in a struct of its own, from g_malloc. */
struct PtStream {
    PtContext context; /* at its start. With a cpu and no tid, it is that cpu's stream */
    PtRates rates;
    uint64_t start;   /* no event is earlier; 0 if unknown */
    GArray *switches; /* of PtSwitch, by time; or NULL. The stream owns it */
    /* Gives the next piece, which is good until the next call, or returns false at the end. */
    bool (*read)(PtStream *stream, PtPiece *piece);
    void (*clear)(PtStream *stream); /* frees what the implementation owns */
};

/* A stream over `pieces`, an array of PtPiece that it takes. Their bytes stay the caller's. */
PtStream *pt_stream_of_pieces(GArray *pieces);
PtStream *pt_stream_of_bytes(const uint8_t *data, size_t size);
/* Starts a stream from one of those two again. */
void pt_stream_rewind_pieces(PtStream *stream);

/* They may come in any order, if pt_stream_sort_switches follows. One with no tid says only that a
 * thread left, and sorting turns it into the next one's `vacated`. */
void pt_stream_add_switch(PtStream *stream, PtSwitch change);
void pt_stream_sort_switches(PtStream *stream);

void pt_stream_free(PtStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtStream, pt_stream_free)

/* An empty array that owns its streams. */
GPtrArray *pt_streams_new(void);

#endif
