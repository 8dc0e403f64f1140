/* The transfers that generated code leaves to the recorder, and the caches that spare it most. */
#include "base/hash.h"
#include "record/calls/call_stack.h"
#include "record/calls/routes.h"
#include "record/write/recorder.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_STEPS = 256, KNOWN_BITS = 16 };

typedef struct {
    RecCache *cache;
    size_t evictions;
} Steps;

typedef struct {
    uint64_t pc;
    Callee callee;
} Known;

struct RecFollower {
    RecLocator *locate;
    CallStack stack;
    Routes routes;
    Steps calls, jumps;
    Known *known;      /* by a hash */
    uint32_t mappings; /* Recorder.mappings when the caches were empty */
};

/* --- Caches --- */

static Steps new_steps(RecCache *cache, size_t size)
{
    uint8_t *items = g_aligned_alloc(1, size, size);
    madvise(items, size, MADV_HUGEPAGE);
    *cache = (RecCache){memset(items, 0, size), size - sizeof(RecStep)};
    return (Steps){cache, 0};
}

static void new_caches(RecThread *thread)
{
    RecFollower *follower = thread->follower;
    RecCalls *state = thread->memory.calls;
    follower->calls = new_steps(&state->calls, FIRST_STEPS * sizeof(RecStep));
    follower->jumps = new_steps(&state->jumps, FIRST_STEPS * sizeof(RecStep));
    follower->known = g_new0(Known, 1 << KNOWN_BITS);
    routes_start(&follower->routes, &thread->recorder->log, &thread->routes, &state->routes);
    follower->mappings = thread->recorder->mappings;
}

static void free_caches(const RecFollower *follower)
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

static Callee callee_at(const RecFollower *follower, uint64_t pc)
{
    static const uint8_t stubs[] = {
        [REC_STUB] = REC_CALL_STUB, [REC_BINDER_STUB] = REC_CALL_STUB | REC_CALL_BINDER};
    Known *known = &follower->known[hash_bits(pc, KNOWN_BITS)];
    if (known->pc == pc && pc)
        return known->callee;
    RecTarget target = follower->locate(pc);
    uint64_t start = target.bounded ? target.function : target.origin.address;
    known->pc = pc;
    return known->callee = (Callee){rec_place(target.origin.module, start),
                                    (target.bounded ? 0 : REC_CALL_UNBOUNDED) | stubs[target.stub],
                                    target.origin.address - start};
}

/* --- Transfers --- */

/* After a change of mappings, an address may be in another function. */
void rec_transfers_resume(RecThread *thread)
{
    if (thread->follower->mappings != thread->recorder->mappings) {
        free_caches(thread->follower);
        new_caches(thread);
    }
}

void rec_code_unmapped(Recorder *recorder)
{
    recorder->mappings++;
}

void rec_transfers_pause(RecThread *thread)
{
    RecCalls *state = thread->memory.calls;
    state->node->retired += state->uncharged;
    state->uncharged = 0;
}

void rec_transfer(RecThread *thread, const RecTransfer *transfer)
{
    RecCalls *state = thread->memory.calls;
    CallStack *stack = &thread->follower->stack;
    RecEdgeKind kind = transfer->kind;
    Callee callee = callee_at(thread->follower, transfer->target);
    if (transfer->translation) {
        bool stays = kind == REC_EDGE_INDIRECT_JUMP && call_node_holds(state->node, callee);
        routes_add(&thread->follower->routes,
                   (RecRoute){1, transfer->target, callee.function, transfer->translation,
                              callee.offset | (stays ? REC_ROUTE_STAYS : 0)});
    }
    rec_transfers_pause(thread);

    RecStep step = {transfer->target, state->node, NULL, NULL};
    bool calls = kind == REC_EDGE_CALL || kind == REC_EDGE_INDIRECT_CALL;
    if (calls)
        step.calls = call_stack_call(stack, callee, transfer->stack_pointer);
    else if (kind == REC_EDGE_RETURN)
        call_stack_return(stack, callee, transfer->stack_pointer);
    else
        step.calls = call_stack_jump(stack, callee, transfer->stack_pointer);
    step.to = state->node;
    if (step.calls)
        remember_step(calls ? &thread->follower->calls : &thread->follower->jumps, step);
}

void rec_signal_enter(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (thread->follower)
        call_stack_signal(&thread->follower->stack, callee_at(thread->follower, pc), frame);
}

void rec_signal_leave(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (thread->follower)
        call_stack_return(&thread->follower->stack, callee_at(thread->follower, pc), frame);
}

/* --- A follower's life --- */

void rec_follower_start(RecThread *thread, const RecFollower *parent)
{
    if (!thread->recorder->config.calls)
        return;
    RecFollower *follower = thread->follower = g_new0(RecFollower, 1);
    call_stack_init(&follower->stack, thread->memory.calls, &thread->recorder->log,
                    &thread->call_nodes, thread->id);
    new_caches(thread);
    if (parent) {
        follower->locate = parent->locate;
        call_stack_inherit(&follower->stack, &parent->stack);
    }
}

void rec_follower_restart(RecThread *thread)
{
    RecFollower *parent = thread->follower;
    if (!parent)
        return;
    RecCalls before = *thread->memory.calls;
    parent->stack.state = &before;
    rec_follower_start(thread, parent);
    rec_follower_free(parent);
}

void rec_follower_free(RecFollower *follower)
{
    call_stack_clear(&follower->stack);
    free_caches(follower);
    g_free(follower);
}

void rec_transfers_start(RecThread *thread, RecLocator *locate, uint64_t pc)
{
    if (!thread->follower)
        return;
    thread->follower->locate = locate;
    call_stack_jump(&thread->follower->stack, callee_at(thread->follower, pc), 0);
}
