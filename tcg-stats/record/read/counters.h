/* Reading a thread's counters, from its segment or from where they were packed. They are copied,
 * so that they do not stay in this process's memory. */
#ifndef RECORD_READ_COUNTERS_H
#define RECORD_READ_COUNTERS_H

#include "record/read/reader.h"

/* Replaces `list` (see base/counts.h) by the counters that are not zero. Returns false if they are
 * damaged, and some are left out. */
bool recording_counters(const Recording *recording, const RecThreadEntry *thread, GArray *list);

#endif
