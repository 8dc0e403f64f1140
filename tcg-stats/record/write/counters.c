/* The pages of the log in which threads count. The JIT maps them into its arrays of counters. */
#include "record/write/recorder.h"

#include <string.h>

#define TOO_MANY "tbemu: too many translations in one process to count them all"
#define TRUNCATED "; the profile is truncated\n"

/* The last numbers are for regions that come after the counters have run out. */
enum { SCRATCH_COUNTERS = 1 << 16 };

/* Each thread reserves address space for all of them. Where that is limited, it gets no more than a
 * thread that is not recorded. */
uint32_t rec_counter_limit(const Recorder *recorder)
{
    enum { FEW_COUNTERS = 1 << 21 };
    return recorder->addresses_are_limited ? FEW_COUNTERS : REC_MAX_COUNTERS;
}

/* The thread's pages if they are large enough, or else new ones with the same counts. */
static RecSegment make_room(const RecThread *thread, uint32_t count)
{
    RecLog *log = &thread->recorder->log;
    const RecSegment *old = &thread->segment;
    if (count <= old->room)
        return *old;
    uint64_t offset = rec_log_allocate(log, REC_AREA_FRONT, count * sizeof(uint64_t));
    if (!offset)
        return (RecSegment){0};
    RecSegment segment = {rec_log_at(log, offset), count};
    if (old->counts)
        memcpy(segment.counts, old->counts, old->room * sizeof(uint64_t));
    return segment;
}

uint64_t *rec_counter_pages(RecThread *thread, uint32_t count)
{
    Recorder *recorder = thread->recorder;
    lock_take(&recorder->lock);
    RecSegment segment = make_room(thread, count);
    RecSegmentEntry *entry =
        segment.counts ? rec_begin(recorder, REC_ENTRY_SEGMENT, sizeof *entry) : NULL;
    if (entry) {
        *entry = (RecSegmentEntry){entry->entry, thread->id, segment.room,
                                   (uint8_t *)segment.counts - (uint8_t *)recorder->log.header};
        rec_entry_end(&recorder->entries, &entry->entry);
        thread->segment = segment;
    }
    lock_release(&recorder->lock);
    return entry ? segment.counts : NULL;
}

void rec_counters_lost(Recorder *recorder)
{
    rec_log_give_up(&recorder->log,
                    "tbemu: cannot map the counters (see vm.max_map_count)" TRUNCATED);
}

/* Counts the counters that are not zero, and lists them in `counts` unless that is NULL. */
static size_t list_counts(const RecThread *thread, RecCount *counts)
{
    size_t found = 0;
    for (uint32_t counter = 0; counter < thread->segment.room; counter++) {
        uint64_t count = thread->segment.counts[counter];
        if (count && counts)
            counts[found] = (RecCount){counter, count};
        found += count != 0;
    }
    return found;
}

void rec_counters_collect(RecThread *thread)
{
    Recorder *recorder = thread->recorder;
    size_t size = sizeof(RecCountsEntry) + list_counts(thread, NULL) * sizeof(RecCount);
    RecCountsEntry *entry = rec_begin(recorder, REC_ENTRY_COUNTS, size);
    if (entry) {
        entry->thread = thread->id;
        list_counts(thread, entry->counts);
        rec_entry_end(&recorder->entries, &entry->entry);
        if (thread->segment.counts)
            memset(thread->segment.counts, 0, thread->segment.room * sizeof(uint64_t));
    } else {
        thread->segment = (RecSegment){0}; /* it keeps the counts */
    }
}

uint32_t rec_new_counters(Recorder *recorder, uint32_t count)
{
    g_assert(count <= SCRATCH_COUNTERS);
    lock_take(&recorder->lock);
    uint32_t first = recorder->counter_count,
             usable = rec_counter_limit(recorder) - SCRATCH_COUNTERS;
    if (count > usable - first) {
        rec_log_give_up(&recorder->log, recorder->addresses_are_limited ? TOO_MANY
                                            " under ulimit -v" TRUNCATED
                                                                        : TOO_MANY TRUNCATED);
        recorder->out_of_counters = true;
        first = usable;
    } else {
        recorder->counter_count += count;
    }
    lock_release(&recorder->lock);
    return first;
}
