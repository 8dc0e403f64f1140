/* The pages of the log in which threads count. The JIT maps them into its arrays of counters.
 *
 * A thread that ends must find its counts, but not by reading the counters of all the code that the
 * process has run. So counters are grouped in *lines*, and it reads only those that it may have
 * used.
 */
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

/* --- Lines --- */

enum { LINE = 64, WORD_BITS = 64 };

GArray *rec_lines_new(void)
{
    return g_array_new(false, true, sizeof(uint64_t));
}

static void add_lines(GArray *lines, uint32_t first, uint32_t count)
{
    for (uint32_t line = first / LINE; count && line <= (first + count - 1) / LINE; line++) {
        if (line / WORD_BITS >= lines->len)
            g_array_set_size(lines, line / WORD_BITS + 1);
        g_array_index(lines, uint64_t, line / WORD_BITS) |= UINT64_C(1) << line % WORD_BITS;
    }
}

static uint64_t word_of(const GArray *lines, unsigned word)
{
    return word < lines->len ? g_array_index(lines, uint64_t, word) : 0;
}

void rec_use_counters(RecThread *thread, uint32_t first, uint32_t count)
{
    add_lines(thread->used, first, count);
}

static void list_line(const uint64_t *counts, uint32_t first, GArray *list)
{
    uint64_t any = 0;
    for (const uint64_t *count = counts + first; count < counts + first + LINE; count++)
        any |= *count;
    if (!any)
        return;
    SortKey found[LINE];
    unsigned length = 0;
    for (uint32_t counter = first; counter < first + LINE; counter++) {
        found[length] = (SortKey){counter, counts[counter]};
        length += counts[counter] != 0;
    }
    g_array_append_vals(list, found, length);
}

/* Its counters that are not zero. Unless this is `thorough`, it can miss a heat at which the thread
 * was turned away. That holds no count, and stays a heat for as long as the space lasts. */
static GArray *list_counts(const RecThread *thread, bool thorough)
{
    const Recorder *recorder = thread->recorder;
    uint32_t end = MIN(thread->segment.room, recorder->counter_count);
    GArray *list = counts_new();
    for (uint32_t word = 0; word * WORD_BITS * LINE < end; word++) {
        uint64_t lines = word_of(thread->used, word) | word_of(recorder->unwatched, word);
        for (lines = thorough ? UINT64_MAX : lines; lines; lines &= lines - 1) {
            uint32_t first = (word * WORD_BITS + __builtin_ctzll(lines)) * LINE;
            if (first < end)
                list_line(thread->segment.counts, first, list);
        }
    }
    return list;
}

/* --- Segments --- */

static uint64_t offset_of(const RecLog *log, const void *place)
{
    return (const uint8_t *)place - (const uint8_t *)log->header;
}

/* The largest spare is the least likely to be outgrown, and pages that are not used cost nothing.
 */
static RecSegment take_segment(RecLog *log, uint32_t count)
{
    for (uint32_t room = REC_MAX_COUNTERS; room >= count; room /= 2) {
        void *spare = rec_log_take_spare(log, &log->header->spare_segments[__builtin_ctz(room)]);
        if (spare)
            return (RecSegment){spare, room};
    }
    uint64_t offset = rec_log_allocate(log, REC_AREA_FRONT, count * sizeof(uint64_t));
    return offset ? (RecSegment){rec_log_at(log, offset), count} : (RecSegment){0};
}

static void give_segment(RecLog *log, RecSegment segment)
{
    rec_log_give_spare(log, &log->header->spare_segments[__builtin_ctz(segment.room)],
                       segment.counts);
}

static void fill_segment(RecThread *thread, RecSegment segment)
{
    g_autoptr(GArray) withdrawn = g_steal_pointer(&thread->withdrawn);
    for (unsigned i = 0; withdrawn && i < withdrawn->len; i++) {
        const SortKey *count = &g_array_index(withdrawn, SortKey, i);
        segment.counts[count->key] = count->index;
    }
    if (thread->segment.counts)
        memcpy(segment.counts, thread->segment.counts, thread->segment.room * sizeof(uint64_t));
}

/* The entry always leads to all the thread's counts, in case the process is killed. */
static uint64_t *make_room(RecThread *thread, uint32_t count)
{
    RecLog *log = &thread->recorder->log;
    RecSegment old = thread->segment;
    RecSegment segment = count <= old.room ? old : take_segment(log, count);
    if (!segment.counts)
        return NULL;
    if (segment.counts != old.counts)
        fill_segment(thread, segment);
    thread->segment = segment;
    thread->entry->counters =
        rec_segment_word(offset_of(log, segment.counts), __builtin_ctz(segment.room));
    if (old.counts && old.counts != segment.counts) {
        memset(old.counts, 0, old.room * sizeof(uint64_t));
        give_segment(log, old);
    }
    return segment.counts;
}

uint64_t *rec_counter_pages(RecThread *thread, uint32_t count)
{
    Recorder *recorder = thread->recorder;
    lock_take(&recorder->lock);
    uint64_t *pages = thread->entry ? make_room(thread, count) : NULL;
    lock_release(&recorder->lock);
    return pages;
}

void rec_counters_lost(Recorder *recorder)
{
    rec_log_give_up(&recorder->log,
                    "tbemu: cannot map the counters (see vm.max_map_count)" TRUNCATED);
}

/* --- Packing --- */

static uint64_t put_counts(void *context, uint64_t base, const GString *changes)
{
    Recorder *recorder = context;
    size_t size = rec_round_up(sizeof(RecCounts) + changes->len, REC_ALIGN);
    RecCounts *counts = rec_stream_reserve(&recorder->log, &recorder->counts, size);
    if (!counts)
        return 0;
    *counts = (RecCounts){base, changes->len};
    memcpy(counts->changes, changes->str, changes->len);
    rec_stream_commit(&recorder->counts, size);
    return recorder->log.given_up ? 0 : offset_of(&recorder->log, counts);
}

static ByteReader get_counts(void *context, uint64_t handle)
{
    const RecCounts *counts = rec_log_at(&((Recorder *)context)->log, handle);
    return bytes_reader(counts->changes, counts->size);
}

/* Has the thread's entry lead to the list, in place of its segment. */
static bool pack_counts(RecThread *thread, GArray *list)
{
    Recorder *recorder = thread->recorder;
    const CountShelf shelf = {&recorder->log.header->count_bases, put_counts, get_counts, recorder};
    for (unsigned i = 0; i < list->len; i++) {
        SortKey *count = &g_array_index(list, SortKey, i);
        count->index = rec_settle_counter(count->index);
    }
    uint64_t handle = counts_keep(&shelf, list, recorder->program, UINT64_MAX);
    if (handle)
        thread->entry->counters = handle;
    return handle != 0;
}

static void clear_counts(RecThread *thread, const GArray *list)
{
    for (unsigned i = 0; i < list->len; i++)
        thread->segment.counts[g_array_index(list, SortKey, i).key] = 0;
}

static bool counts_in_segment(const RecThread *thread)
{
    return thread->entry && thread->entry->counters & 1;
}

void rec_counters_collect(RecThread *thread)
{
    if (counts_in_segment(thread)) {
        g_autoptr(GArray) list = list_counts(thread, false);
        if (pack_counts(thread, list))
            clear_counts(thread, list);
        else
            thread->segment = (RecSegment){0}; /* it keeps the counts */
    }
    g_array_set_size(thread->used, 0);
    g_clear_pointer(&thread->withdrawn, g_array_unref);
}

void rec_counters_retire(RecThread *thread, bool may_resume)
{
    if (!thread->segment.counts)
        return;
    g_autoptr(GArray) list = list_counts(thread, true);
    g_autoptr(GArray) unsettled = may_resume ? g_array_copy(list) : NULL;
    if (counts_in_segment(thread) && !pack_counts(thread, list))
        return;
    clear_counts(thread, list);
    give_segment(&thread->recorder->log, thread->segment);
    thread->segment = (RecSegment){0};
    thread->withdrawn = g_steal_pointer(&unsettled);
}

/* --- Numbers --- */

static uint32_t new_counters(Recorder *recorder, uint32_t count, bool watched)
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
        add_lines(recorder->unwatched, first, watched ? 0 : count);
        recorder->counter_count += count;
    }
    lock_release(&recorder->lock);
    return first;
}

uint32_t rec_new_counters(Recorder *recorder, uint32_t count)
{
    return new_counters(recorder, count, false);
}

uint32_t rec_new_watched_counters(Recorder *recorder, uint32_t count)
{
    return new_counters(recorder, count, true);
}
