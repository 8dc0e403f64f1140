/* The owner of each thread's array of counters, which lies after its frame. The array is private
 * memory, but for a run that records executions: it is then a window on the recording, which starts
 * at the thread's own pages. Either way it is one mapping, since the host limits their number. */
#include "jit/internal.h"

#include <sys/mman.h>

enum { FIRST_SHARED = 2048 }; /* counters; the shared part then doubles */

size_t counter_bytes(const Jit *jit)
{
    size_t most = jit->config.options.cache / BYTES_PER_HEAT + 2; /* the last block may pass it */
    return (jit->recording.exec ? rec_counter_limit(jit->config.recorder) : most) *
           sizeof(uint64_t);
}

uint64_t *counters_of(const JitThread *thread)
{
    return (uint64_t *)((uint8_t *)thread->frame + X86_COUNTERS_OFFSET);
}

/* Has the recording keep the thread's first `shared_counters`. It must not be counting. */
static void share(JitThread *thread)
{
    const Jit *jit = thread->jit;
    uint64_t *place = counters_of(thread);
    uint64_t *pages = rec_counter_pages(thread->rec, jit->shared_counters);
    if (pages && pages == thread->pages)
        return;
    thread->pages = NULL;
    /* An old size of 0 maps the same pages a second time, with no need of a descriptor. */
    if (pages &&
        mremap(pages, 0, counter_bytes(jit), MREMAP_MAYMOVE | MREMAP_FIXED, place) == place) {
        thread->pages = pages;
        return;
    }
    rec_counters_lost(jit->config.recorder);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (mmap(place, counter_bytes(jit), PROT_READ | PROT_WRITE, flags, -1, 0) != place)
        g_error("no memory for execution counters");
}

bool counters_prepare(JitThread *thread)
{
    if (thread->jit->recording.exec)
        return true;
    madvise(counters_of(thread), counter_bytes(thread->jit), MADV_NOHUGEPAGE);
    return !mprotect(counters_of(thread), counter_bytes(thread->jit), PROT_READ | PROT_WRITE);
}

void counters_attach(JitThread *thread)
{
    if (!thread->jit->recording.exec)
        counters_flush(thread);
    else if (thread->jit->shared_counters)
        share(thread);
}

void counters_flush(JitThread *thread)
{
    if (!thread->jit->recording.exec)
        madvise(counters_of(thread), counter_bytes(thread->jit), MADV_DONTNEED);
}

void counters_share(Jit *jit)
{
    for (unsigned i = 0; jit->shared_counters && i < jit->threads->len; i++)
        share(thread_at(jit, i));
}

static uint32_t take_counters(Jit *jit, uint32_t count, typeof(rec_new_counters) *number)
{
    Work *work = &jit->work;
    uint32_t first =
        jit->recording.exec ? number(jit->config.recorder, count) : jit->cache.heat_count;
    if (!work->counter_count)
        work->first_counter = first;
    work->counter_count += count;
    if (!jit->recording.exec || first + count <= jit->shared_counters)
        return first;
    stop_threads(jit);
    while (jit->shared_counters < first + count)
        jit->shared_counters = MAX(2 * jit->shared_counters, FIRST_SHARED);
    counters_share(jit);
    return first;
}

uint32_t counters_new(Jit *jit, uint32_t count)
{
    return take_counters(jit, count, rec_new_counters);
}

uint32_t counters_new_watched(Jit *jit, uint32_t count)
{
    return take_counters(jit, count, rec_new_watched_counters);
}
