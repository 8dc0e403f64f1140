/* What the PT tests share: events as arrays, and a recording folder to write traces into. */
#ifndef TESTS_UNIT_PT_SUPPORT_H
#define TESTS_UNIT_PT_SUPPORT_H

#include "pt/decode/stream.h"

#define EVENT(events, index) (&g_array_index(events, PtEvent, index))

/* All that a PtReader gives. */
GArray *events_of_streams(const GPtrArray *streams);
GArray *events_of_bytes(const GByteArray *packets);
/* The events of the traces in a recording's folder, as the store would keep them. */
GArray *events_of_recording(const char *folder);

/* Those of one kind. */
GArray *events_of_kind(const GArray *events, PtEventKind kind);
/* The uint32_t ids of the translations that were entered. */
GArray *events_ids(const GArray *events);
PtTicks events_ticks(const GArray *events);
/* Asserts that these are the gaps, as in "start cut". */
void assert_gaps(const GArray *events, const char *reasons);
void assert_same_events(const GArray *a, const GArray *b);

/* A new folder, which goes with all its files when the test ends. */
const char *scratch_recording(void);

#endif
