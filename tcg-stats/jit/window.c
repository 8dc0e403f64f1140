/* The part of a run that is counted: -count, and `tbstats control`.
 *
 * Whether code is counted is a part of its mode, so counted and uncounted code have translations of
 * their own, and only the first kind is recorded. The counts are then exact with no counter to stop
 * or subtract. A thread changes mode in the dispatcher, which it reaches in three ways:
 *  - The first block of a function that in=, from= or to= names is an *edge* in the modes that it
 *    ends. An edge is never translated, so no jump is ever linked to it.
 *  - Within a call that in= names, each return and indirect jump watches the stack pointer.
 *  - A tick of the thread's timer finds that the control word has changed. */
#include "jit/internal.h"

void window_init(Jit *jit)
{
    static const _Atomic uint32_t never_changed;
    const RecCountConfig *count = &jit->recording.count;
    jit->control = jit->config.recorder ? rec_control(jit->config.recorder) : &never_changed;
    jit->has_edges = *count->in || *count->from || *count->to;
    jit->closed = *count->from;
}

/* --- Edges --- */

static bool starts(const Jit *jit, uint64_t pc, const char *glob)
{
    return *glob && jit->config.hooks.starts_function(pc, glob);
}

static bool begins_call(const Jit *jit, uint64_t pc, uint32_t mode)
{
    return mode & MODE_OUTSIDE && starts(jit, pc, jit->recording.count.in);
}

/* A function that matches both only opens. */
static bool opens_or_closes(const Jit *jit, uint64_t pc, uint32_t mode)
{
    const RecCountConfig *count = &jit->recording.count;
    if (mode & MODE_CLOSED)
        return starts(jit, pc, count->from);
    return starts(jit, pc, count->to) && !starts(jit, pc, count->from);
}

bool window_is_edge(const Jit *jit, uint64_t pc, uint32_t mode)
{
    return begins_call(jit, pc, mode) || opens_or_closes(jit, pc, mode);
}

bool window_ends_trace(const Jit *jit, uint64_t pc)
{
    return starts(jit, pc, jit->recording.pt.stop);
}

size_t window_bytes_before_edge(const Jit *jit, size_t size, uint32_t mode)
{
    const IrFunc *func = &jit->work.func;
    const IrBlock *block = &func->blocks[0];
    const RecCountConfig *count = &jit->recording.count;
    if (!(mode & (MODE_OUTSIDE | MODE_CLOSED) || *count->to) ||
        jit->config.hooks.same_function(block->pc, block->pc + size - 1))
        return size;
    for (const IrOp *op = &func->ops[block->first + 1]; op < &func->ops[block->end]; op++)
        if (op->code == IR_INSN && window_is_edge(jit, (uint64_t)op->imm, mode))
            return (uint64_t)op->imm - block->pc;
    return size;
}

/* --- Calls --- */

static uint64_t stack_pointer_of(const JitThread *thread)
{
    return thread->frame->cpu.globals[thread->jit->config.guest->stack_pointer];
}

static bool is_on_signal_stack(const Window *window, uint64_t stack_pointer)
{
    return stack_pointer - window->signal_stack - 1 < window->signal_stack_size;
}

/* A call on the signal stack may be left for a lower address, so all its transfers are caught. */
static void watch_call(JitThread *thread)
{
    const Window *window = &thread->window;
    x86_probe_state(thread->frame)->watched =
        is_on_signal_stack(window, window->stack_pointer) ? 0 : window->stack_pointer;
}

static void begin_call(JitThread *thread)
{
    Window *window = &thread->window;
    window->outside = false;
    window->function = thread->frame->cpu.pc;
    window->stack_pointer = stack_pointer_of(thread);
    watch_call(thread);
}

/* With the stack pointer as it was, the function may also have no frame, or be making a tail call.
 */
static bool has_left_call(const JitThread *thread, RecEdgeKind kind)
{
    const Window *window = &thread->window;
    const JitHooks *hooks = &thread->jit->config.hooks;
    uint64_t pc = thread->frame->cpu.pc, stack_pointer = stack_pointer_of(thread);
    bool began_in_handler = is_on_signal_stack(window, window->stack_pointer);
    if (is_on_signal_stack(window, stack_pointer) != began_in_handler)
        return began_in_handler;
    if (stack_pointer != window->stack_pointer)
        return stack_pointer > window->stack_pointer;
    return !hooks->same_function(window->function, pc) &&
           (kind == REC_EDGE_RETURN || !hooks->starts_function(pc, NULL));
}

void window_check_call(JitThread *thread)
{
    X86ProbeState *probes = x86_probe_state(thread->frame);
    jit_lock(thread->jit);
    thread->window.outside = has_left_call(thread, probes->caught);
    jit_unlock(thread->jit);
    probes->caught = 0;
}

void jit_set_signal_stack(JitThread *thread, uint64_t start, uint64_t size)
{
    thread->window.signal_stack = start;
    thread->window.signal_stack_size = size;
}

static X86Watch watch_for(const Block *block)
{
    if (block->last_op == IR_JUMP_TO)
        return block->switches ? X86_WATCH_NOT_BELOW : X86_WATCH_ABOVE;
    return block->last_op == IR_RETURN ? X86_WATCH_NOT_BELOW : X86_WATCH_NEVER;
}

void window_plan(Jit *jit)
{
    Work *work = &jit->work;
    uint32_t mode = work->blocks[0]->mode;
    bool watches = *jit->recording.count.in && !(mode & MODE_OUTSIDE);
    for (unsigned i = 0; (watches || mode & MODE_TALLIED) && i < work->func.block_count; i++) {
        X86BlockPlan *plan = &work->plan.blocks[i];
        plan->watch = watches ? watch_for(work->blocks[i]) : X86_WATCH_NEVER;
        plan->probes[X86_AT_BODY].tallies = mode & MODE_TALLIED ? work->blocks[i]->insn_count : 0;
    }
}

/* --- Modes --- */

static uint32_t mode_of(const JitThread *thread)
{
    const Window *window = &thread->window;
    const IrCpu *cpu = &thread->frame->cpu;
    uint32_t held = (window->outside ? MODE_OUTSIDE : 0) | (thread->jit->closed ? MODE_CLOSED : 0) |
                    (window->control & REC_CONTROL_PAUSED ? MODE_PAUSED : 0);
    uint32_t mode = thread->jit->config.guest->mode(cpu);
    g_assert(mode <= MODE_OF_GUEST);
    return mode | thread->stepping | (cpu->tallied ? MODE_TALLIED : 0) |
           (held ? held : window->control >> REC_EPOCH_SHIFT << REC_EPOCH_SHIFT);
}

/* An edge is kept as a block, so that a function that is often called is looked up only once. */
static bool is_at_edge(Jit *jit, const IrCpu *cpu, uint32_t mode)
{
    uint64_t pc = cpu->pc;
    Block *block = block_find(&jit->cache, pc, mode);
    if (block && block_confirm(jit, block))
        return block->is_edge;
    uint64_t missing;
    return window_is_edge(jit, pc, mode) && block_fetch(jit, pc, mode, cpu, &missing);
}

static void cross_edge(JitThread *thread, uint32_t mode)
{
    Jit *jit = thread->jit;
    if (opens_or_closes(jit, thread->frame->cpu.pc, mode)) {
        stop_threads(jit);
        jit->closed = !jit->closed;
    } else {
        begin_call(thread);
    }
}

bool window_choose_mode(JitThread *thread)
{
    Jit *jit = thread->jit;
    Window *window = &thread->window;
    const IrCpu *cpu = &thread->frame->cpu;
    window->control = *jit->control;
    uint32_t mode = mode_of(thread);
    for (; jit->has_edges && is_at_edge(jit, cpu, mode); mode = mode_of(thread))
        cross_edge(thread, mode);
    bool changes = mode != thread->mode;
    if (changes && thread->rec && is_counted(mode))
        rec_count_start(thread->rec, cpu->pc, mode >> REC_EPOCH_SHIFT);
    else if (changes && thread->rec)
        rec_count_stop(thread->rec);
    thread->mode = mode;
    atomic_store_explicit(window->answer, window->control | REC_CONTROL_RUNNING,
                          memory_order_release);
    return changes;
}

void window_attach(JitThread *thread, const JitThread *parent)
{
    Window *window = &thread->window;
    *window = parent ? parent->window : (Window){.outside = *thread->jit->recording.count.in};
    window->answer = thread->rec ? rec_control_answer(thread->rec) : NULL;
    window->answer = window->answer ?: &window->unheard;
    watch_call(thread);
}

void window_tick(JitThread *thread)
{
    if (*thread->jit->control != thread->window.control)
        trip_poll(thread);
}
