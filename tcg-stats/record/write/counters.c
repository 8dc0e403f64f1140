/* Each thread's counter array: segments of the log, mapped side by side at the JIT's address. */
#include "record/write/recorder.h"

#include <string.h>
#include <sys/mman.h>

_Static_assert(REC_FIRST_SEGMENT << (REC_MAX_SEGMENTS - 1) == REC_MAX_COUNTERS, "segments tile");

/* The end of the array is for regions that come after the counters have run out. */
enum { SCRATCH_COUNTERS = 1 << 16, USABLE_COUNTERS = REC_MAX_COUNTERS - SCRATCH_COUNTERS };

static uint32_t segment_start(uint32_t segment)
{
    return segment ? (uint32_t)REC_FIRST_SEGMENT << (segment - 1) : 0;
}

static uint32_t segment_length(uint32_t segment)
{
    return segment ? segment_start(segment) : REC_FIRST_SEGMENT;
}

static bool map_shared(RecThread *thread, uint32_t segment, void *place, size_t size)
{
    Recorder *recorder = thread->recorder;
    uint64_t *offset = &thread->segments[segment];
    if (!*offset && !(*offset = rec_log_allocate(&recorder->log, REC_AREA_FRONT, size)))
        return false;
    RecSegmentEntry *entry = rec_begin(recorder, REC_ENTRY_SEGMENT, sizeof *entry);
    if (!entry)
        return false;
    entry->thread = thread->id;
    entry->first = segment_start(segment);
    entry->count = segment_length(segment);
    entry->offset = *offset;
    rec_entry_end(&recorder->entries, &entry->entry);
    /* An old size of 0 maps the same pages a second time, with no need of a descriptor. */
    void *pages = rec_log_at(&recorder->log, *offset);
    if (mremap(pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place)
        return true;
    rec_log_give_up(&recorder->log, "tbemu: cannot map the counters; the profile is truncated\n");
    return false;
}

static void map_segment(RecThread *thread, uint32_t segment)
{
    void *place = thread->memory.counters + segment_start(segment);
    size_t size = segment_length(segment) * sizeof(uint64_t);
    if (map_shared(thread, segment, place, size))
        return;
    thread->segments[segment] = 0;
    if (mmap(place, size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != place)
        g_error("no memory for execution counters");
}

void rec_counters_attach(RecThread *thread)
{
    for (uint32_t segment = 0; segment < thread->recorder->segment_count; segment++)
        map_segment(thread, segment);
}

/* Counts the counters that are not zero, and lists them in `counts` unless that is NULL. */
static size_t list_counts(const RecThread *thread, RecCount *counts)
{
    const Recorder *recorder = thread->recorder;
    size_t found = 0;
    for (uint32_t segment = 0; segment < recorder->segment_count; segment++) {
        const uint64_t *values = rec_log_at(&recorder->log, thread->segments[segment]);
        uint32_t length = thread->segments[segment] ? segment_length(segment) : 0;
        for (uint32_t i = 0; i < length; i++) {
            if (values[i] && counts)
                counts[found] = (RecCount){segment_start(segment) + i, values[i]};
            found += values[i] != 0;
        }
    }
    return found;
}

void rec_counters_detach(RecThread *thread)
{
    Recorder *recorder = thread->recorder;
    size_t size = sizeof(RecCountsEntry) + list_counts(thread, NULL) * sizeof(RecCount);
    RecCountsEntry *entry = rec_begin(recorder, REC_ENTRY_COUNTS, size);
    if (!entry) {
        memset(thread->segments, 0, sizeof thread->segments); /* they keep the counts */
        return;
    }
    entry->thread = thread->id;
    list_counts(thread, entry->counts);
    rec_entry_end(&recorder->entries, &entry->entry);
    for (uint32_t segment = 0; segment < recorder->segment_count; segment++)
        if (thread->segments[segment])
            memset(rec_log_at(&recorder->log, thread->segments[segment]), 0,
                   segment_length(segment) * sizeof(uint64_t));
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
    for (; segment_start(recorder->segment_count) < first + count; recorder->segment_count++)
        for (unsigned i = 0; i < recorder->threads->len; i++)
            map_segment(recorder->threads->pdata[i], recorder->segment_count);
    pthread_mutex_unlock(&recorder->lock);
    return first;
}
