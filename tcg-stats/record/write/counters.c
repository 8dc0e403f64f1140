/* The pages of the log in which threads count. The JIT maps them into its arrays of counters. */
#include "record/write/recorder.h"

#include <string.h>

/* The last numbers are for regions that come after the counters have run out. */
enum { SCRATCH_COUNTERS = 1 << 16, USABLE_COUNTERS = REC_MAX_COUNTERS - SCRATCH_COUNTERS };

static RecSegment *segment_at(const RecThread *thread, unsigned index)
{
    return &g_array_index(thread->segments, RecSegment, index);
}

/* Puts a segment after those in use: one that the thread has to spare, or else a new one. */
static RecSegment *next_segment(RecThread *thread, uint32_t first, uint32_t end)
{
    RecLog *log = &thread->recorder->log;
    RecSegment found = {NULL, first, end};
    for (unsigned i = thread->segments_used; !found.counts && i < thread->segments->len; i++) {
        if (segment_at(thread, i)->end - segment_at(thread, i)->first == end - first) {
            found.counts = segment_at(thread, i)->counts;
            g_array_remove_index_fast(thread->segments, i);
        }
    }
    if (!found.counts) {
        uint64_t offset = rec_log_allocate(log, REC_AREA_FRONT, (end - first) * sizeof(uint64_t));
        if (!offset)
            return NULL;
        found.counts = rec_log_at(log, offset);
    }
    g_array_insert_val(thread->segments, thread->segments_used, found);
    return segment_at(thread, thread->segments_used++);
}

uint64_t *rec_counter_pages(RecThread *thread, uint32_t first, uint32_t end)
{
    Recorder *recorder = thread->recorder;
    pthread_mutex_lock(&recorder->lock);
    const RecSegment *segment = next_segment(thread, first, end);
    RecSegmentEntry *entry = segment ? rec_begin(recorder, REC_ENTRY_SEGMENT, sizeof *entry) : NULL;
    uint64_t *counts = entry ? segment->counts : NULL;
    if (entry) {
        *entry = (RecSegmentEntry){entry->entry, thread->id, first, end - first,
                                   (uint8_t *)counts - (uint8_t *)recorder->log.header};
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    pthread_mutex_unlock(&recorder->lock);
    return counts;
}

void rec_counters_lost(Recorder *recorder)
{
    rec_log_give_up(&recorder->log, "tbemu: cannot map the counters (see vm.max_map_count); the "
                                    "profile is truncated\n");
}

/* Counts the counters that are not zero, and lists them in `counts` unless that is NULL. */
static size_t list_counts(const RecThread *thread, RecCount *counts)
{
    size_t found = 0;
    for (unsigned i = 0; i < thread->segments_used; i++) {
        const RecSegment *segment = segment_at(thread, i);
        for (uint32_t counter = segment->first; counter < segment->end; counter++) {
            uint64_t count = segment->counts[counter - segment->first];
            if (count && counts)
                counts[found] = (RecCount){counter, count};
            found += count != 0;
        }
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
        for (unsigned i = 0; i < thread->segments_used; i++) {
            const RecSegment *segment = segment_at(thread, i);
            memset(segment->counts, 0, (segment->end - segment->first) * sizeof(uint64_t));
        }
    } else {
        g_array_set_size(thread->segments, 0); /* they keep the counts */
    }
    thread->segments_used = 0;
}

uint32_t rec_new_counters(Recorder *recorder, uint32_t count)
{
    g_assert(count <= SCRATCH_COUNTERS);
    pthread_mutex_lock(&recorder->lock);
    uint32_t first = recorder->counter_count;
    if (count > USABLE_COUNTERS - first) {
        rec_log_give_up(&recorder->log, "tbemu: too many translations in one process to count "
                                        "them all; the profile is truncated\n");
        recorder->out_of_counters = true;
        first = USABLE_COUNTERS;
    } else {
        recorder->counter_count += count;
    }
    pthread_mutex_unlock(&recorder->lock);
    return first;
}
