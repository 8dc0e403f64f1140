/* The dispatcher: finds or makes the code for the guest's pc, runs it, and works out where the
 * guest is when it comes back. */
#include "jit/internal.h"

/* What the dispatcher knows of how it reached cpu->pc. */
typedef struct {
    Link *link; /* or NULL; good only while the cache has had `flushes` flushes */
    unsigned flushes;
    bool indirect;
} Arrival;

_Static_assert((int)X86_BEFORE_ENTRY == REC_BEFORE_ENTRY, "a point's `insn` goes to rec_stop");

static void set_phase(JitThread *thread, RecPhase phase)
{
    if (thread->rec)
        rec_phase(thread->rec, phase);
}

static void note_indirect(JitThread *thread, Block *block, const Region *region)
{
    if (!block->indirect)
        block->indirect = true;
    if (!region->checked)
        return;
    unsigned slot = x86_jump_slot(thread->jit->config.guest, block->pc);
    thread->filled[thread->fills++ % REMEMBERED_FILLS] = (uint16_t)slot;
    atomic_store_explicit(&thread->frame->jumps[slot], region->checked, memory_order_relaxed);
}

const uint8_t *find_indirect(X86Frame *frame)
{
    JitThread *thread = frame->owner;
    Block *block = block_find(&thread->jit->cache, frame->value, thread->mode);
    const Region *region = block ? block->region : NULL;
    if (!is_live(region) || thread->jit->config.nochain || thread->stepping)
        return NULL;
    note_indirect(thread, block, region);
    return region->entry;
}

/* The thread comes back at its next poll, so no block is cut short. */
void note_lesson(X86Frame *frame)
{
    JitThread *thread = frame->owner;
    const Region *region;
    const X86Point *point = cache_find_point(&thread->jit->cache, frame->caller - 1, &region);
    const Block *block = region->members[point->block].block;
    if (thread->lesson.pc || !block_can_learn(block, (uint32_t)frame->value))
        return;
    thread->lesson.pc = block->pc;
    thread->lesson.guess = (uint32_t)frame->value;
    thread->must_stop = true;
    protect_poll(thread);
}

static void take_lesson(JitThread *thread)
{
    Block *block = block_find(&thread->jit->cache, thread->lesson.pc, thread->mode);
    thread->lesson.pc = 0;
    if (block && block_can_learn(block, thread->lesson.guess))
        block_learn(thread->jit, block, thread->lesson.guess);
}

void follow_transfer(X86Frame *frame)
{
    rec_transfer(((JitThread *)frame->owner)->rec, &x86_probe_state(frame)->transfer);
}

void drain_entries(X86Frame *frame)
{
    X86ProbeState *probes = x86_probe_state(frame);
    rec_block_entries(((JitThread *)frame->owner)->rec, probes->entries,
                      (size_t)(probes->next_entry - probes->entries), probes->retired);
    probes->next_entry = probes->entries;
}

static Region *translate(JitThread *thread, Block *block, bool indirect, uint64_t *missing)
{
    Jit *jit = thread->jit;
    if (cache_must_be_flushed(jit)) {
        flush_cache(jit);
        block = NULL;
    }
    jit->sharing.will_lend = false;
    Region *borrowed =
        jit->sharing.library && !jit->debug ? share_borrow(thread, block, indirect) : NULL;
    if (borrowed)
        return borrowed;
    if (block && is_live(block->region)) {
        form_region(thread, block);
        return compile_region(thread, true);
    }
    if (block) {
        ir_reset(&jit->work.func, jit->config.guest);
        block_translate(jit, block);
    } else {
        const IrCpu *cpu = &thread->frame->cpu;
        block = block_fetch(jit, cpu->pc, thread->mode, cpu, missing);
        if (!block)
            return NULL;
    }
    if (indirect)
        block->indirect = true;
    jit->work.blocks[0] = block;
    return compile_region(thread, false);
}

/* The other threads are brought to the dispatcher, so that they trace no further. */
static void end_trace(JitThread *thread)
{
    rec_end_trace(thread->rec);
    stop_threads(thread->jit);
}

/* With the lock held. Returns NULL if the code cannot be fetched. */
static Region *find_region(JitThread *thread, Arrival arrival, uint64_t *missing)
{
    Jit *jit = thread->jit;
    Block *block = block_find(&jit->cache, thread->frame->cpu.pc, thread->mode);
    if (block && !block_confirm(jit, block))
        block = NULL;
    if (block && block->region)
        region_wake(jit, block->region);
    Region *region = block ? block->region : NULL;
    if (!is_live(region) || heat_is_spent(thread, block)) {
        if (thread->rec && window_ends_trace(jit, thread->frame->cpu.pc))
            end_trace(thread);
        set_phase(thread, REC_PHASE_TRANSLATE);
        region = translate(thread, block, arrival.indirect, missing);
    }
    if (region && arrival.link && arrival.flushes == jit->cache.flushes)
        link_patch(jit, arrival.link, region);
    if (region && arrival.indirect)
        note_indirect(thread, region->members[0].block, region);
    return region;
}

/* Returns the code to run, with the thread `in_code`, or NULL and the reason. */
static const uint8_t *enter(JitThread *thread, Arrival arrival, JitExit *exit)
{
    Jit *jit = thread->jit;
    const IrCpu *cpu = &thread->frame->cpu;
    if (x86_probe_state(thread->frame)->caught)
        window_check_call(thread);
    if (atomic_load(&thread->interrupted) && atomic_exchange(&thread->interrupted, false)) {
        *exit = (JitExit){.kind = JIT_EXIT_INTERRUPT};
        return NULL;
    }
    jit_lock(jit);
    if (thread->lesson.pc)
        take_lesson(thread);
    if (window_choose_mode(thread)) {
        arrival.link = NULL;
        forget_code(thread);
    }
    if (jit->debug)
        debug_enter(thread);
    *exit = (JitExit){.kind = JIT_EXIT_FETCH};
    const Region *region = find_region(thread, arrival, &exit->address);
    if (!region && debug_breaks_at(jit, cpu->pc, thread->mode))
        exit->kind = JIT_EXIT_BREAKPOINT;
    if (region && jit->config.hooks.entering)
        jit->config.hooks.entering(cpu, thread->mode & MODE_OF_GUEST, region->entry);
    const uint8_t *entry = region ? region->entry : NULL;
    thread->in_code = region != NULL;
    jit_unlock(jit);
    /* An interrupt that came before `in_code` was set has not tripped the poll. */
    if (thread->interrupted)
        jit_interrupt(thread);
    return entry;
}

/* Brings the processor to the point where generated code stopped. True if jit_run must return. */
static bool unwind(JitThread *thread, JitExit *exit)
{
    X86Frame *frame = thread->frame;
    const Region *region;
    const X86Point *point = cache_find_point(&thread->jit->cache, frame->stopped_at, &region);
    x86_recover(thread->jit->x86, frame, stop_map_at(region, point));

    const Block *block = region->members[point->block].block;
    int retired = point->insn + (frame->cause == X86_CAUSE_LEAVE);
    frame->cpu.pc = block->pc;
    for (int i = 0; i < retired; i++)
        frame->cpu.pc += insn_sizes(block)[i];
    if (region->untallied && retired != X86_BEFORE_REGION) {
        const Untallied *untallied = &region->untallied[point->block];
        int behind = retired >= 0 ? untallied->end - block->insn_count + retired : untallied->start;
        x86_probe_state(frame)->retired += behind;
        x86_probe_state(frame)->calls.uncharged += behind;
    }
    if (block->mode & MODE_TALLIED && retired >= 0)
        frame->cpu.retired -= block->insn_count - retired;
    if (thread->rec && retired != X86_BEFORE_REGION && is_counted(block->mode))
        rec_stop(thread->rec, region->first_id + point->block, retired);

    if (frame->cause == X86_CAUSE_LEAVE)
        return false;
    if (frame->cause != X86_CAUSE_SIGNAL) {
        bool reports = frame->cause == IR_CAUSE_MISALIGNED || frame->cause == IR_CAUSE_WATCHED;
        uint64_t address = reports ? frame->value : frame->cpu.pc;
        *exit = (JitExit){.kind = JIT_EXIT_CAUSE, .cause = frame->cause, .address = address};
        return true;
    }
    if (thread->polled) {
        thread->must_stop = false;
        rearm_poll(thread);
    } else if (!thread->in_routine && frame->guest->replay) {
        x86_replay(frame, &block->bytes[frame->cpu.pc - block->pc]);
    }
    *exit = thread->fault;
    return !thread->polled;
}

static uint32_t translation_of(const Cache *cache, const Link *link)
{
    const Region *region;
    const X86Point *point = cache_find_point(cache, cache->mapping + link->displacement, &region);
    return region->first_id + point->block;
}

/* While the thread is still `in_code`. True if jit_run must return. */
static bool come_back(JitThread *thread, X86Left why, Arrival *arrival, JitExit *exit)
{
    X86Frame *frame = thread->frame;
    Cache *cache = &thread->jit->cache;
    *arrival = (Arrival){.flushes = cache->flushes, .indirect = why == X86_LEFT_MISS};
    if (why == X86_LEFT_STOP)
        return unwind(thread, exit);
    if (why == X86_LEFT_MISS) {
        frame->cpu.pc = frame->value;
        return false;
    }
    Link *link = &cache->links[frame->value];
    frame->cpu.pc = link->pc;
    if (link->kind != X86_LINK_EXIT) {
        arrival->link = link;
        return false;
    }
    *exit = (JitExit){.kind = JIT_EXIT_CAUSE, .cause = link->cause};
    if (thread->jit->recording.values.kinds)
        exit->translation = translation_of(cache, link);
    return true;
}

/* In a step, that is before its instruction. */
static bool was_polled(const JitThread *thread, X86Left why)
{
    return why == X86_LEFT_STOP && thread->frame->cause == X86_CAUSE_SIGNAL && thread->polled;
}

/* After `leaveif`, with the thread no longer `in_code`. */
static void take_changed_code(JitThread *thread)
{
    const IrGuest *guest = thread->jit->config.guest;
    uint64_t start, end;
    if (guest->take_changed_code && guest->take_changed_code(&thread->frame->cpu, &start, &end))
        sync_named_code(thread->jit, start, end);
}

static JitExit dispatch(JitThread *thread)
{
    Arrival arrival = {0};
    JitExit exit;
    for (;;) {
        const uint8_t *entry = enter(thread, arrival, &exit);
        if (!entry) {
            set_phase(thread, REC_PHASE_DISPATCH);
            return exit;
        }
        if (thread->jit->recording.calls)
            rec_transfers_resume(thread->rec);
        set_phase(thread, REC_PHASE_CODE);
        X86Left why = x86_run(thread->jit->x86, thread->frame, entry);
        set_phase(thread, REC_PHASE_DISPATCH);
        bool done = come_back(thread, why, &arrival, &exit);
        if (thread->jit->recording.calls)
            rec_transfers_pause(thread->rec);
        if (thread->jit->recording.bbv)
            drain_entries(thread->frame);
        atomic_store_explicit(&thread->in_code, false, memory_order_release);
        if (done && exit.kind == JIT_EXIT_CAUSE && exit.cause == IR_CAUSE_CODE_CHANGED)
            jit_sync_code(thread->jit);
        else if (done)
            return exit;
        else if (why == X86_LEFT_STOP && thread->frame->cause == X86_CAUSE_LEAVE)
            take_changed_code(thread);
        if (thread->stepping && !was_polled(thread, why))
            return (JitExit){.kind = JIT_EXIT_STEPPED};
    }
}

static bool is_mended(JitThread *thread, const JitExit *exit)
{
    const IrGuest *guest = thread->jit->config.guest;
    return (exit->kind == JIT_EXIT_FAULT || exit->kind == JIT_EXIT_FETCH) && guest->mend_fault &&
           guest->mend_fault(&thread->frame->cpu, exit->address);
}

/* The thread says that it runs before it looks at the control word, so `tbstats control` misses
 * none.
 */
JitExit jit_run(JitThread *thread)
{
    Window *window = &thread->window;
    atomic_store_explicit(window->answer, window->control | REC_CONTROL_RUNNING,
                          memory_order_relaxed);
    JitExit exit = dispatch(thread);
    while (is_mended(thread, &exit))
        exit = dispatch(thread);
    atomic_store_explicit(window->answer, 0, memory_order_release);
    return exit;
}
