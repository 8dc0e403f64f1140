/* For -bbv: cuts a thread's instructions into intervals, and counts those of each block in each.
 * Every count is kept in place in the log. */
#ifndef RECORD_CALLS_INTERVALS_H
#define RECORD_CALLS_INTERVALS_H

#include "record/write/record.h"

typedef struct {
    uint64_t retired; /* by this thread before it entered the block */
    uint64_t translation;
} RecBlockEntry;

/* The blocks that the thread has entered since the last call, and its instructions so far. */
void rec_block_entries(RecThread *thread, const RecBlockEntry *entries, size_t count,
                       uint64_t retired);

#endif
