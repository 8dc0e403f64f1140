/* The events of several streams, one at a time and merged by time. A marker in a sparse trace gets
 * a time in proportion to its place between two timestamps. Only the streams whose time has come
 * take memory. */
#ifndef PT_DECODE_READER_H
#define PT_DECODE_READER_H

#include "pt/decode/stream.h"

typedef struct PtReader PtReader;

/* The streams stay the caller's, and must outlive the reader. */
PtReader *pt_reader_new(const GPtrArray *streams);
void pt_reader_free(PtReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtReader, pt_reader_free)

/* Leaves out the events outside [from, to]. A thread that loses some has a PT_GAP_WINDOW there, if
 * it has any inside. */
void pt_reader_set_window(PtReader *reader, uint64_t from, uint64_t to);

bool pt_reader_at_end(PtReader *reader);

/* Gives a write, a tick or a gap, or returns false at the end. */
bool pt_reader_next(PtReader *reader, PtEvent *event);

#endif
