#include "record/calls/intervals.h"

#include "record/write/recorder.h"

enum { PAGE_EVENTS = 1024 };

struct RecCutter {
    uint64_t retired; /* as far as it has been charged */
    int32_t interval;
    uint64_t interval_end;
    uint64_t *block_count; /* of the block that is running */
    uint64_t uncounted;    /* takes the counts that have no room */
    GPtrArray *pages;      /* by translation, its latest event; PAGE_EVENTS to a page */
};

static RecEvent **latest_event(RecCutter *cutter, uint32_t translation)
{
    GPtrArray *pages = cutter->pages;
    unsigned page = translation / PAGE_EVENTS;
    if (page >= pages->len)
        g_ptr_array_set_size(pages, (int)page + 1);
    if (!pages->pdata[page])
        pages->pdata[page] = g_new0(RecEvent *, PAGE_EVENTS);
    return (RecEvent **)pages->pdata[page] + translation % PAGE_EVENTS;
}

/* Where the translation's instructions in this interval are counted. */
static uint64_t *interval_count(RecThread *thread, uint32_t translation)
{
    RecCutter *cutter = thread->cutter;
    RecEvent **latest = latest_event(cutter, translation);
    if (!*latest || (*latest)->position != cutter->interval) {
        *latest = rec_stream_reserve(&thread->recorder->log, &thread->intervals, sizeof **latest);
        if (!*latest)
            return &cutter->uncounted;
        **latest = (RecEvent){0, thread->id, translation, cutter->interval};
        rec_stream_commit(&thread->intervals, sizeof **latest);
    }
    return &(*latest)->count;
}

void rec_block_entries(RecThread *thread, const RecBlockEntry *entries, size_t count,
                       uint64_t retired)
{
    RecCutter *cutter = thread->cutter;
    uint64_t length = thread->recorder->config.bbv;
    uint64_t charged = cutter->retired;
    for (const RecBlockEntry *each = entries; each < entries + count; each++) {
        *cutter->block_count += each->retired - charged;
        charged = each->retired;
        if (charged >= cutter->interval_end) {
            cutter->interval++;
            cutter->interval_end = charged + length - (charged - cutter->interval_end) % length;
        }
        cutter->block_count = interval_count(thread, each->translation);
    }
    *cutter->block_count += retired - charged;
    cutter->retired = retired;
}

void rec_cutter_start(RecThread *thread)
{
    uint64_t length = thread->recorder->config.bbv;
    if (!length)
        return;
    uint64_t retired = thread->cutter ? thread->cutter->retired : 0;
    g_clear_pointer(&thread->cutter, rec_cutter_free);
    RecCutter *cutter = thread->cutter = g_new(RecCutter, 1);
    *cutter = (RecCutter){.retired = retired,
                          .interval_end = retired + length,
                          .block_count = &cutter->uncounted,
                          .pages = g_ptr_array_new_with_free_func(g_free)};
}

void rec_cutter_free(RecCutter *cutter)
{
    g_ptr_array_unref(cutter->pages);
    g_free(cutter);
}
