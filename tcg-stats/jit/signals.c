/* What the JIT does in signal handlers: faults in generated code, and time samples. */
#include "jit/internal.h"

static bool in_page(const void *address, const X86Frame *frame, ptrdiff_t offset)
{
    return (uintptr_t)address - (uintptr_t)((const uint8_t *)frame + offset) < X86_PAGE;
}

/* A marker that met the end of its buffer, or a `ptwrite` that the processor lacks. */
static bool finish_marker(JitThread *thread, const siginfo_t *info, void *context)
{
    uint64_t payload;
    unsigned size = info->si_signo == SIGILL ? x86_context_ptwrite(context, &payload) : 0;
    thread->frame->cursor = x86_context_cursor(context);
    if (size)
        rec_trace_ptwrite(thread->rec, payload, size);
    else if (info->si_signo == SIGILL || !rec_trace_fault(thread->rec, info->si_addr))
        return false;
    x86_context_set_cursor(context, thread->frame->cursor);
    return true;
}

static JitExit fault_of(const siginfo_t *info)
{
    return (JitExit){.kind = JIT_EXIT_FAULT,
                     .signal = info->si_signo,
                     .code = info->si_code,
                     .address = (uintptr_t)info->si_addr};
}

bool jit_handle_fault(JitThread *thread, const siginfo_t *info, void *context)
{
    const Cache *cache = &thread->jit->cache;
    const uint8_t *pc = x86_context_pc(context);
    uint64_t higher;
    if (x86_context_fail_copy(context, &higher)) {
        thread->polled = false;
        thread->in_routine = true;
        thread->fault = fault_of(info);
        if (info->si_code == SI_KERNEL)
            thread->fault.address = higher;
        return true;
    }
    if (!cache_has(cache, pc))
        return false;
    if (in_page(info->si_addr, thread->frame, X86_GUARD_OFFSET)) {
        x86_context_drop_returns(thread->frame, context);
        return true;
    }
    if (pc < cache->areas[0].base)
        return false;
    if (thread->rec && finish_marker(thread, info, context))
        return true;
    if (info->si_signo == SIGILL)
        return false;
    thread->polled = in_page(info->si_addr, thread->frame, -X86_PAGE);
    if (thread->polled ? record_registers(thread, context) : x86_context_skip_peek(context))
        return true;
    thread->fault = fault_of(info);
    thread->in_routine = false;
    x86_context_stop(thread->jit->x86, thread->frame, context);
    if (info->si_code == SI_KERNEL)
        thread->fault.address = x86_fault_address(thread->frame);
    return true;
}

/* A tick comes after the instruction that was slow, so it is the one before `pc` that decides. */
static bool is_in_probe(const Jit *jit, const uint8_t *pc)
{
    const Region *region;
    const X86Point *point = cache_find_point(&jit->cache, pc, &region);
    if (!point)
        return x86_stub_is_probe(jit->x86, pc);
    const Region *before;
    point = cache_find_point(&jit->cache, pc - 1, &before);
    return point && point->probe && before == region;
}

/* As rec_sample takes it. */
static int offset_in_translation(const Region *region, const X86Point *point, const uint8_t *pc)
{
    int half = pc >= region->start[X86_COLD];
    while (point > region->points[half] && point[-1].block == point->block)
        point--;
    int offset = (int)(pc - region->start[half]) - point->offset;
    return half == X86_COLD ? ~offset : offset;
}

void jit_sample(JitThread *thread, void *context)
{
    window_tick(thread);
    if (!thread->jit->recording.sample_hz)
        return;
    const Jit *jit = thread->jit;
    const uint8_t *pc = x86_context_pc(context), *cursor = thread->frame->cursor;
    request_registers(thread, pc);
    bool generated = cache_has(&jit->cache, pc);
    if (generated && x86_stub_has_cursor(jit->x86, pc))
        cursor = x86_context_cursor(context);
    if (thread->frame->caller)
        pc = thread->frame->caller - 1;
    if (is_in_probe(jit, pc)) {
        rec_sample_probe(thread->rec, cursor);
        return;
    }
    const Region *region;
    const X86Point *point = cache_find_point(&jit->cache, pc, &region);
    if (point)
        rec_sample(thread->rec, region->first_id + point->block, (unsigned)MAX(point->insn, 0),
                   offset_in_translation(region, point, pc), cursor);
    else
        rec_sample(thread->rec, 0, 0, 0, cursor);
}
