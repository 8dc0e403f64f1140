/* Reading a thread's counters, from its segment or from where they were packed, and its space's
 * loans. They are copied, so that they do not stay in this process's memory. */
#ifndef RECORD_READ_COUNTERS_H
#define RECORD_READ_COUNTERS_H

#include "record/read/reader.h"

/* Replaces `list` (see base/counts.h) by the counters that are not zero. Returns false if they are
 * damaged, and some are left out. */
bool recording_counters(const Recording *recording, const RecThreadEntry *thread, GArray *list);

/* In the same way, replaces `loans` by the RecLoans of a space, the latest first. */
bool recording_loans(const Recording *recording, const RecProcessEntry *space, GArray *loans);

#endif
