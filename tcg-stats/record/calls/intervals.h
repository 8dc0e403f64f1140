/* For -bbv: divides a thread's instructions into intervals, and counts those of each block in each.
 * Every count is kept in place in the log. */
#ifndef RECORD_CALLS_INTERVALS_H
#define RECORD_CALLS_INTERVALS_H

#include "record/log/log.h"

typedef struct {
    uint64_t retired; /* by this thread before it entered the block */
    uint64_t translation;
} RecBlockEntry;

typedef struct Intervals Intervals;

/* Each interval has about `length` instructions. */
Intervals *intervals_new(RecLog *log, RecStream *stream, uint32_t thread, uint64_t length);
/* In a fork child: the next instruction starts the first interval of another thread. */
void intervals_restart(Intervals *intervals, uint32_t thread);
void intervals_free(Intervals *intervals);

/* The blocks that the thread has entered since the last call, and its instructions so far. */
void intervals_add(Intervals *intervals, const RecBlockEntry *entries, size_t count,
                   uint64_t retired);

#endif
