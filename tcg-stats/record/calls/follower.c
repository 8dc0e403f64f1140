#include "record/calls/follower.h"

#include "base/hash.h"
#include "record/calls/call_stack.h"
#include "record/calls/routes.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_STEPS = 256, FIRST_KNOWN_BITS = 8, MOST_KNOWN_BITS = 16, HUGE_PAGE = 2 << 20 };

typedef struct {
    RecCache *cache;
    size_t evictions;
} Steps;

typedef struct {
    uint64_t pc;
    Callee callee;
} Known;

struct Follower {
    RecLocator *locate;
    CallStreams *streams;
    CallStack stack;
    Routes routes;
    Steps calls, jumps;
    Known *known; /* by a hash */
    unsigned known_bits, known_misses;
    uint32_t mappings; /* as it was when the caches were empty */
};

/* --- Caches --- */

static Steps new_steps(RecCache *cache, size_t size)
{
    uint8_t *items = g_aligned_alloc(1, size, size < HUGE_PAGE ? 2 * sizeof(RecStep) : size);
    if (size >= HUGE_PAGE)
        madvise(items, size, MADV_HUGEPAGE);
    *cache = (RecCache){memset(items, 0, size), size - sizeof(RecStep)};
    return (Steps){cache, 0};
}

static void new_known(Follower *follower, unsigned bits)
{
    follower->known = g_new0(Known, (size_t)1 << bits);
    follower->known_bits = bits;
    follower->known_misses = 0;
}

static void new_caches(Follower *follower)
{
    RecCalls *state = follower->stack.state;
    follower->calls = new_steps(&state->calls, FIRST_STEPS * sizeof(RecStep));
    follower->jumps = new_steps(&state->jumps, FIRST_STEPS * sizeof(RecStep));
    new_known(follower, FIRST_KNOWN_BITS);
    routes_start(&follower->routes, follower->stack.tree.log, &follower->streams->routes,
                 &state->routes);
}

static void free_caches(const Follower *follower)
{
    g_aligned_free(follower->stack.state->calls.items);
    g_aligned_free(follower->stack.state->jumps.items);
    g_free(follower->known);
}

static void remember_step(Steps *steps, RecStep step)
{
    RecCache *cache = steps->cache;
    size_t size = rec_cache_size(cache, steps->evictions);
    if (size > cache->mask + sizeof step) {
        g_aligned_free(cache->items);
        *steps = new_steps(cache, size);
    }
    uint32_t offset = rec_cache_offset(cache, (uintptr_t)step.from, step.target);
    RecStep *first = (RecStep *)(cache->items + offset);
    RecStep *second = (RecStep *)(cache->items + (offset ^ REC_CACHE_ITEM));
    if (first->from) {
        steps->evictions += second->from != NULL;
        *second = *first;
    }
    *first = step;
}

static Callee callee_at(Follower *follower, uint64_t pc)
{
    Known *known = &follower->known[hash_bits(pc, follower->known_bits)];
    if (known->pc == pc && pc)
        return known->callee;
    RecTarget target = follower->locate(pc);
    uint64_t start = target.bounded ? target.function : target.origin.address;
    Callee callee = {rec_place(target.origin.module, start),
                     (target.bounded ? 0 : REC_CALL_UNBOUNDED) | target.flags,
                     target.origin.address - start};
    *known = (Known){pc, callee};
    if (++follower->known_misses >> follower->known_bits &&
        follower->known_bits < MOST_KNOWN_BITS) {
        g_free(follower->known);
        new_known(follower, follower->known_bits + 4);
    }
    return callee;
}

/* --- Transfers --- */

void follower_resume(Follower *follower, uint32_t mappings)
{
    if (follower->mappings != mappings) {
        free_caches(follower);
        new_caches(follower);
        follower->mappings = mappings;
    }
}

void follower_charge(Follower *follower)
{
    RecCalls *state = follower->stack.state;
    state->node->retired += state->uncharged;
    state->uncharged = 0;
}

/* Generated code ends a frame only if the route's function is the caller's. Where functions have no
 * known bounds, the route therefore counts its target from where the caller started. */
static void add_route(Follower *follower, const RecTransfer *transfer, Callee callee)
{
    const RecCalls *state = follower->stack.state;
    const RecCallNode *caller = state->top->caller;
    uint64_t place = callee.function + callee.offset, function = callee.function;
    if (transfer->kind == REC_EDGE_RETURN && context_holds(caller, callee) &&
        llabs((int64_t)(place - caller->function)) <= INT32_MAX / 2)
        function = caller->function;
    bool stays = transfer->kind == REC_EDGE_INDIRECT_JUMP && context_holds(state->node, callee);
    routes_add(&follower->routes,
               (RecRoute){1, transfer->target, function, transfer->translation,
                          (int32_t)(2 * (place - function)) | (stays ? REC_ROUTE_STAYS : 0)});
}

void follower_transfer(Follower *follower, const RecTransfer *transfer)
{
    CallStack *stack = &follower->stack;
    RecCalls *state = stack->state;
    RecEdgeKind kind = transfer->kind;
    Callee callee = callee_at(follower, transfer->target);
    if (transfer->translation)
        add_route(follower, transfer, callee);
    follower_charge(follower);

    unsigned looping = g_hash_table_size(stack->tree.looping);
    RecStep step = {.target = transfer->target, .from = state->node};
    step.calls = call_stack_transfer(stack, transfer, callee);
    step.to = state->node;
    if (g_hash_table_size(stack->tree.looping) != looping)
        memset(state->jumps.items, 0, state->jumps.mask + sizeof step);
    else if (step.calls && (kind == REC_EDGE_CALL || kind == REC_EDGE_INDIRECT_CALL))
        remember_step(&follower->calls, step);
    else if (step.calls)
        remember_step(&follower->jumps, step);
}

void follower_note_switch(Follower *follower, uint64_t pc)
{
    stacks_note_switcher(follower->stack.stacks, callee_at(follower, pc).function);
}

void follower_signal_enter(Follower *follower, uint64_t pc, uint64_t frame)
{
    call_stack_enter_signal(&follower->stack, callee_at(follower, pc), frame);
}

void follower_signal_leave(Follower *follower, uint64_t pc, uint64_t frame)
{
    call_stack_leave_signal(&follower->stack, callee_at(follower, pc), frame);
}

/* --- A follower's life --- */

Follower *follower_new(RecCalls *state, Stacks *stacks, RecLog *log, CallStreams *streams,
                       uint32_t thread, const Follower *parent)
{
    Follower *follower = g_new0(Follower, 1);
    follower->streams = streams;
    call_stack_init(&follower->stack, state, stacks, log, &streams->nodes, thread);
    new_caches(follower);
    if (parent) {
        follower->locate = parent->locate;
        follower->mappings = parent->mappings;
        call_stack_inherit(&follower->stack, &parent->stack);
    }
    return follower;
}

Follower *follower_restart(Follower *follower, uint32_t thread)
{
    RecCalls *state = follower->stack.state, before = *state;
    follower->stack.state = &before;
    Follower *child = follower_new(state, follower->stack.stacks, follower->stack.tree.log,
                                   follower->streams, thread, follower);
    follower_free(follower);
    return child;
}

void follower_free(Follower *follower)
{
    call_stack_clear(&follower->stack);
    free_caches(follower);
    g_free(follower);
}

void follower_start(Follower *follower, RecLocator *locate, uint64_t pc, uint32_t mappings)
{
    follower->locate = locate;
    follower->mappings = mappings;
    call_stack_start(&follower->stack, callee_at(follower, pc));
}

void follower_start_again(Follower *follower, uint64_t pc)
{
    call_stack_forget(&follower->stack);
    call_stack_start(&follower->stack, callee_at(follower, pc));
}
