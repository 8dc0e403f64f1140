/* A Jit's life and its threads', and the one way to bring a thread to a safe point: protect its
 * poll page, which every loop reads. */
#include "base/soft_limit.h"
#include "jit/internal.h"

#include <sched.h>
#include <sys/mman.h>

static size_t mapping_size(const Jit *jit)
{
    return x86_model_bytes(&jit->recording.model) + X86_PAGE + X86_COUNTERS_OFFSET +
           counter_bytes(jit);
}

static uint8_t *poll_page(const JitThread *thread)
{
    return (uint8_t *)thread->frame - X86_PAGE;
}

static void release(JitThread *thread)
{
    munmap(poll_page(thread) - x86_model_bytes(&thread->jit->recording.model),
           mapping_size(thread->jit));
    g_free(thread);
}

Jit *jit_new(const JitConfig *config, GError **error)
{
    Jit *jit = g_new0(Jit, 1);
    JitOptions *options = &jit->config.options;
    jit->config = *config;
    if (config->nochain)
        options->chain = options->returns = options->lookup = options->regions = false;
    if (config->recorder)
        jit->recording = *rec_config(config->recorder);
    if (!cache_init(&jit->cache, options->cache, error)) {
        g_free(jit);
        return NULL;
    }
    window_init(jit);
    jit->threads = g_ptr_array_new();
    jit->spare_threads = g_ptr_array_new();
    jit->opt = opt_new();
    X86Options x86 = {
        .pin = options->pin,
        .inherit = options->inherit,
        .guards = options->guards,
        .returns = options->returns,
        .lookup = options->lookup,
        .hardfp = options->hardfp,
        .v3 = options->v3,
        .aes = options->crypto,
        .sha = options->crypto,
        .regs = options->regs,
        .ptwrite = config->recorder && rec_markers(config->recorder) == REC_MARKERS_PTWRITE,
        .misses = jit->recording.exec,
        .calls = jit->recording.calls,
        .entries = jit->recording.bbv != 0,
        .model = jit->recording.model,
    };
    jit->model_sites = model_is_on(&x86.model) ? g_new(X86ModelSites, 1) : NULL;
    jit->x86 = x86_new(config->guest, x86, jit->cache.mapping, error);
    if (jit->x86)
        share_init(jit);
    else
        g_clear_pointer(&jit, jit_free);
    return jit;
}

void jit_free(Jit *jit)
{
    g_assert(!jit->threads->len);
    g_ptr_array_unref(jit->threads);
    for (unsigned i = 0; i < jit->spare_threads->len; i++)
        release(jit->spare_threads->pdata[i]);
    g_ptr_array_unref(jit->spare_threads);
    share_end(jit);
    x86_free(jit->x86);
    opt_free(jit->opt);
    g_free(jit->model_sites);
    g_clear_pointer(&jit->debug, debug_free);
    cache_destroy(&jit->cache);
    g_free(jit);
}

void forget_code(JitThread *thread)
{
    const uint8_t *none = x86_no_entry(thread->jit->x86);
    bool few = thread->fills <= REMEMBERED_FILLS;
    for (unsigned i = 0; i < (few ? thread->fills : X86_JUMP_SLOTS); i++)
        atomic_store_explicit(&thread->frame->jumps[few ? thread->filled[i] : i], none,
                              memory_order_relaxed);
    thread->fills = 0;
    x86_drop_returns(thread->frame);
}

static JitThread *map_thread(Jit *jit)
{
    uint8_t *mapping = mmap(NULL, mapping_size(jit), PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    size_t tables = x86_model_bytes(&jit->recording.model);
    uint8_t *frame = mapping + tables + X86_PAGE;
    JitThread *thread = g_new0(JitThread, 1);
    thread->jit = jit;
    thread->frame = (X86Frame *)frame;
    if ((tables && mprotect(mapping, tables, PROT_READ | PROT_WRITE)) ||
        mprotect(poll_page(thread), X86_PAGE, PROT_READ) ||
        mprotect(frame, X86_GUARD_OFFSET, PROT_READ | PROT_WRITE) ||
        mprotect(frame + X86_GUARD_OFFSET + X86_PAGE, X86_RETURN_STACK_BYTES,
                 PROT_READ | PROT_WRITE) ||
        !counters_prepare(thread)) {
        release(thread);
        return NULL;
    }
    thread->fills = X86_JUMP_SLOTS;
    return thread;
}

/* Mapping a thread's memory and faulting it in would be most of what a short one costs. */
static JitThread *reuse_thread(Jit *jit)
{
    GPtrArray *spares = jit->spare_threads;
    jit_lock(jit);
    JitThread *thread = spares->len ? g_ptr_array_steal_index(spares, spares->len - 1) : NULL;
    jit_unlock(jit);
    if (!thread)
        return NULL;
    JitThread old = *thread;
    *thread = (JitThread){.jit = jit, .frame = old.frame, .pages = old.pages, .fills = old.fills};
    memcpy(thread->filled, old.filled, sizeof old.filled);
    memset(thread->frame, 0, offsetof(X86Frame, spills));
    size_t tables = x86_model_bytes(&jit->recording.model);
    if (tables)
        madvise(poll_page(thread) - tables, tables, MADV_DONTNEED);
    rearm_poll(thread);
    return thread;
}

/* Where address space is limited, the guest may need it. */
static bool wants_spare(const Jit *jit)
{
    enum { MOST_SPARES = 512 };
    return jit->spare_threads->len < MOST_SPARES && soft_limit(RLIMIT_AS) == RLIM_INFINITY;
}

JitThread *jit_thread_new(Jit *jit, JitThread *vfork_parent)
{
    JitThread *thread = reuse_thread(jit) ?: map_thread(jit);
    if (!thread)
        return NULL;
    thread->frame->owner = thread;
    thread->frame->find = find_indirect;
    thread->frame->learn = note_lesson;
    x86_probe_state(thread->frame)->follow = follow_transfer;
    x86_probe_state(thread->frame)->drain = drain_entries;
    x86_probe_state(thread->frame)->trace = trace_element;
    x86_init_frame(jit->x86, thread->frame);
    forget_code(thread);

    jit_lock(jit);
    if (jit->config.recorder) {
        RecThreadMemory memory = {&thread->frame->cursor, &x86_probe_state(thread->frame)->calls};
        thread->rec =
            rec_thread_new(jit->config.recorder, memory, vfork_parent ? vfork_parent->rec : NULL);
    }
    window_attach(thread, vfork_parent);
    counters_attach(thread);
    g_ptr_array_add(jit->threads, thread);
    jit_unlock(jit);
    return thread;
}

void jit_thread_free(JitThread *thread)
{
    Jit *jit = thread->jit;
    /* A vfork child can be killed anywhere. */
    bool was_in_code = atomic_exchange(&thread->in_code, false);
    jit_lock(jit);
    g_ptr_array_remove_fast(jit->threads, thread);
    if (thread->rec)
        rec_thread_free(thread->rec);
    bool is_kept = !was_in_code && wants_spare(jit);
    if (is_kept)
        g_ptr_array_add(jit->spare_threads, thread);
    jit_unlock(jit);
    if (!is_kept)
        release(thread);
}

IrCpu *jit_cpu(JitThread *thread)
{
    return &thread->frame->cpu;
}

RecThread *jit_rec_thread(JitThread *thread)
{
    return thread->rec;
}

/* After a vfork child was killed with the lock. Nothing that it may have been changing is trusted.
 */
static void start_afresh(Jit *jit)
{
    jit->stopped = false;
    stop_threads(jit);
    cache_forget_blocks(&jit->cache);
    flush_cache(jit);
    for (unsigned i = 0; i < jit->threads->len; i++)
        counters_attach(thread_at(jit, i));
}

void jit_lock(Jit *jit)
{
    if (lock_take(&jit->lock))
        start_afresh(jit);
}

void jit_unlock(Jit *jit)
{
    jit->stopped = false;
    lock_release(&jit->lock);
}

void protect_poll(JitThread *thread)
{
    mprotect(poll_page(thread), X86_PAGE, PROT_NONE);
}

/* A thread that leaves by another way first meets the poll later, and that is harmless. */
void trip_poll(JitThread *thread)
{
    if (thread->in_code) {
        thread->must_stop = true;
        protect_poll(thread);
    }
}

void rearm_poll(JitThread *thread)
{
    mprotect(poll_page(thread), X86_PAGE, PROT_READ);
}

void jit_interrupt(JitThread *thread)
{
    thread->interrupted = true;
    trip_poll(thread);
}

void stop_threads(Jit *jit)
{
    if (jit->stopped)
        return;
    for (unsigned i = 0; i < jit->threads->len; i++)
        trip_poll(thread_at(jit, i));
    for (unsigned i = 0; i < jit->threads->len; i++)
        while (thread_at(jit, i)->in_code)
            sched_yield();
    jit->stopped = true;
}

void jit_freeze(Jit *jit)
{
    jit_lock(jit);
    stop_threads(jit);
}

void jit_thaw(Jit *jit)
{
    counters_share(jit);
    jit_unlock(jit);
}

void jit_release_memory(Jit *jit)
{
    cache_release(&jit->cache);
}

void jit_fork_prepare(JitThread *thread)
{
    jit_lock(thread->jit);
    if (thread->rec)
        rec_fork_prepare(thread->rec);
}

void jit_fork_parent(JitThread *thread)
{
    if (thread->rec)
        rec_fork_parent(thread->rec);
    jit_unlock(thread->jit);
}

void jit_fork_child(JitThread *thread)
{
    Jit *jit = thread->jit;
    if (thread->rec)
        rec_fork_child(thread->rec);
    if (jit->sharing.library)
        library_after_fork(jit->sharing.library);
    window_attach(thread, thread);
    counters_attach(thread);
    for (unsigned i = 0; i < jit->threads->len; i++)
        if (thread_at(jit, i) != thread)
            release(thread_at(jit, i));
    g_ptr_array_set_size(jit->threads, 0);
    g_ptr_array_add(jit->threads, thread);
    jit_unlock(jit);
}
