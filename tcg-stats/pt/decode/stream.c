#include "pt/decode/stream.h"

typedef struct {
    PtStream stream;
    GArray *pieces;
    unsigned next;
} PieceStream;

static bool read_piece(PtStream *stream, PtPiece *piece)
{
    PieceStream *self = (PieceStream *)stream;
    if (self->next == self->pieces->len)
        return false;
    *piece = g_array_index(self->pieces, PtPiece, self->next++);
    return true;
}

static void clear_pieces(PtStream *stream)
{
    g_array_unref(((PieceStream *)stream)->pieces);
}

PtStream *pt_stream_of_pieces(GArray *pieces)
{
    PieceStream *self = g_new0(PieceStream, 1);
    self->stream = (PtStream){.context = PT_NO_CONTEXT, .read = read_piece, .clear = clear_pieces};
    self->pieces = pieces;
    return &self->stream;
}

PtStream *pt_stream_of_bytes(const uint8_t *data, size_t size)
{
    PtPiece piece = {.data = data, .size = size};
    GArray *pieces = g_array_new(false, false, sizeof piece);
    return pt_stream_of_pieces(g_array_append_val(pieces, piece));
}

void pt_stream_rewind_pieces(PtStream *stream)
{
    ((PieceStream *)stream)->next = 0;
}

void pt_stream_add_switch(PtStream *stream, PtSwitch change)
{
    if (!stream->switches)
        stream->switches = g_array_new(false, false, sizeof change);
    g_array_append_val(stream->switches, change);
}

static int by_time(const void *left, const void *right)
{
    const PtSwitch *a = left;
    const PtSwitch *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void pt_stream_sort_switches(PtStream *stream)
{
    if (!stream->switches)
        return;
    g_array_sort(stream->switches, by_time);
    PtSwitch *all = &g_array_index(stream->switches, PtSwitch, 0);
    unsigned kept = 0;
    uint64_t vacated = 0;
    for (unsigned i = 0; i < stream->switches->len; i++) {
        if (all[i].tid == PT_UNKNOWN) {
            vacated = all[i].time;
        } else {
            all[i].vacated = vacated;
            all[kept++] = all[i];
            vacated = 0;
        }
    }
    g_array_set_size(stream->switches, kept);
}

void pt_stream_free(PtStream *stream)
{
    stream->clear(stream);
    if (stream->switches)
        g_array_unref(stream->switches);
    g_free(stream);
}

static void free_element(void *stream)
{
    pt_stream_free(stream);
}

GPtrArray *pt_streams_new(void)
{
    return g_ptr_array_new_with_free_func(free_element);
}
