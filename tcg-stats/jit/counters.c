/* The owner of each thread's array of counters, which lies after its frame. The array is private
 * memory, but for a run that records executions: its used part then shows pages of the recording.
 */
#include "jit/internal.h"

#include <sys/mman.h>

enum { FIRST_SHARED = 2048 }; /* counters; the shared part then doubles */

size_t counter_bytes(const Jit *jit)
{
    size_t most = jit->config.options.cache / BYTES_PER_HEAT + 2; /* the last block may pass it */
    return (jit->recording.exec ? REC_MAX_COUNTERS : most) * sizeof(uint64_t);
}

uint64_t *counters_of(const JitThread *thread)
{
    return (uint64_t *)((uint8_t *)thread->frame + X86_COUNTERS_OFFSET);
}

static bool make_private(uint64_t *start, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    return mmap(start, size, PROT_READ | PROT_WRITE, flags, -1, 0) == start;
}

/* Has the recording keep the thread's counters from `first` to the end of the shared part. */
static void share(JitThread *thread, uint32_t first)
{
    const Jit *jit = thread->jit;
    size_t size = (jit->shared_counters - first) * sizeof(uint64_t);
    if (!size)
        return;
    uint64_t *place = counters_of(thread) + first;
    uint64_t *pages = rec_counter_pages(thread->rec, first, jit->shared_counters);
    /* An old size of 0 maps the same pages a second time, with no need of a descriptor. */
    if (pages && mremap(pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place)
        return;
    rec_counters_lost(jit->config.recorder);
    if (!make_private(place, size))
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
    if (thread->jit->recording.exec)
        share(thread, 0);
    else
        counters_flush(thread);
}

void counters_flush(JitThread *thread)
{
    if (!thread->jit->recording.exec)
        madvise(counters_of(thread), counter_bytes(thread->jit), MADV_DONTNEED);
}

uint32_t counters_new(Jit *jit, uint32_t count)
{
    if (!jit->recording.exec)
        return jit->cache.heat_count;
    uint32_t first = rec_new_counters(jit->config.recorder, count), shared = jit->shared_counters;
    while (jit->shared_counters < first + count)
        jit->shared_counters = MAX(2 * jit->shared_counters, FIRST_SHARED);
    for (unsigned i = 0; shared < jit->shared_counters && i < jit->threads->len; i++)
        share(thread_at(jit, i), shared);
    return first;
}
