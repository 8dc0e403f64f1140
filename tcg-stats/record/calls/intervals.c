#include "record/calls/intervals.h"

enum { PAGE_EVENTS = 1024 };

struct Intervals {
    RecLog *log;
    RecStream *stream;
    uint64_t length;
    uint32_t thread;
    uint64_t retired; /* as far as it has been charged */
    int32_t number;   /* of the latest interval */
    uint64_t end;
    uint64_t *block_count; /* of the block that is running */
    uint64_t uncounted;    /* takes the counts that have no room */
    GPtrArray *pages;      /* by translation, its latest event; PAGE_EVENTS to a page */
};

static RecEvent **latest_event(Intervals *intervals, uint32_t translation)
{
    GPtrArray *pages = intervals->pages;
    unsigned page = translation / PAGE_EVENTS;
    if (page >= pages->len)
        g_ptr_array_set_size(pages, (int)page + 1);
    if (!pages->pdata[page])
        pages->pdata[page] = g_new0(RecEvent *, PAGE_EVENTS);
    return (RecEvent **)pages->pdata[page] + translation % PAGE_EVENTS;
}

/* Where the translation's instructions in this interval are counted. */
static uint64_t *interval_count(Intervals *intervals, uint32_t translation)
{
    RecEvent **latest = latest_event(intervals, translation);
    if (!*latest || (*latest)->position != intervals->number) {
        *latest = rec_stream_reserve(intervals->log, intervals->stream, sizeof **latest);
        if (!*latest)
            return &intervals->uncounted;
        **latest = (RecEvent){0, intervals->thread, translation, intervals->number, 0};
        rec_stream_commit(intervals->stream, sizeof **latest);
    }
    return &(*latest)->count;
}

void intervals_add(Intervals *intervals, const RecBlockEntry *entries, size_t count,
                   uint64_t retired)
{
    uint64_t length = intervals->length;
    uint64_t charged = intervals->retired;
    for (const RecBlockEntry *each = entries; each < entries + count; each++) {
        *intervals->block_count += each->retired - charged;
        charged = each->retired;
        if (charged >= intervals->end) {
            intervals->number++;
            intervals->end = charged + length - (charged - intervals->end) % length;
        }
        intervals->block_count = interval_count(intervals, each->translation);
    }
    *intervals->block_count += retired - charged;
    intervals->retired = retired;
}

Intervals *intervals_new(RecLog *log, RecStream *stream, uint32_t thread, uint64_t length)
{
    Intervals *intervals = g_new(Intervals, 1);
    *intervals = (Intervals){log, stream, length, .pages = g_ptr_array_new_with_free_func(g_free)};
    intervals_restart(intervals, thread);
    return intervals;
}

void intervals_restart(Intervals *intervals, uint32_t thread)
{
    intervals->thread = thread;
    intervals->number = 0;
    intervals->end = intervals->retired + intervals->length;
    intervals->block_count = &intervals->uncounted;
    g_ptr_array_set_size(intervals->pages, 0);
}

void intervals_free(Intervals *intervals)
{
    g_ptr_array_unref(intervals->pages);
    g_free(intervals);
}
