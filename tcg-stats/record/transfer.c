/* Follows a thread's transfers: counts the indirect ones by target, moves its shadow stack, and
 * cuts its blocks into intervals. Every count is kept in place in the log. */
#include "record/call_stack.h"
#include "record/recorder.h"

enum { FIRST_ROUTE_BITS = 8, CACHED_ROUTE_BITS = 14, PAGE_EVENTS = 1024 };

/* A hash table in the log. */
typedef struct {
    RecRoute *slots;
    unsigned bits;
    size_t used;
} Routes;

struct RecFollower {
    RecLocator *locate;
    uint64_t retired; /* as far as it has been charged */

    bool has_stack;
    CallStack stack;
    Routes routes;
    uint32_t mappings; /* Recorder.mappings when the routes were found */

    int32_t interval;
    uint64_t interval_end;
    uint64_t *block_count; /* of the block that is running */
    uint64_t uncounted;    /* takes the counts that have no room */
    GPtrArray *pages;      /* by translation, its latest event; PAGE_EVENTS to a page */
};

/* --- Routes --- */

/* The last table keeps its counts. If the log is full, the stack is followed no further. */
static bool new_routes(RecThread *thread, unsigned bits)
{
    size_t size = sizeof(RecRoute) << bits;
    RecRoute *slots = rec_stream_reserve(&thread->recorder->log, &thread->routes, size);
    if (slots) {
        rec_stream_commit(&thread->routes, size);
        thread->follower->routes = (Routes){slots, bits, 0};
    }
    return thread->follower->has_stack = slots != NULL;
}

static inline size_t first_slot(const Routes *routes, uint32_t translation, uint64_t target)
{
    return (target ^ (uint64_t)translation << 32) * UINT64_C(0x9e3779b97f4a7c15) >>
           (64 - routes->bits);
}

/* Its slot, or the empty one where it belongs. */
static inline RecRoute *find_route(const Routes *routes, uint32_t translation, uint64_t target)
{
    size_t slot = first_slot(routes, translation, target);
    for (;; slot = (slot + 1) & (((size_t)1 << routes->bits) - 1)) {
        RecRoute *route = &routes->slots[slot];
        if (G_LIKELY(route->translation == translation && route->target == target) ||
            !route->translation)
            return route;
    }
}

/* Routes that have fallen out of use are many, since hot code is translated again. So none is
 * copied, and those that are still taken are found anew. */
static bool make_room(RecThread *thread)
{
    const Routes *routes = &thread->follower->routes;
    return routes->used < (size_t)1 << (routes->bits - 1) || new_routes(thread, routes->bits + 2);
}

static Callee callee_at(const RecFollower *follower, uint64_t pc)
{
    RecTarget target = follower->locate(pc);
    static const uint8_t stubs[] = {
        [REC_STUB] = REC_CALL_STUB, [REC_BINDER_STUB] = REC_CALL_STUB | REC_CALL_BINDER};
    uint64_t start = target.bounded ? target.function : target.origin.address;
    return (Callee){rec_place(target.origin.module, start),
                    (target.bounded ? 0 : REC_CALL_UNBOUNDED) | stubs[target.stub],
                    target.origin.address - start};
}

/* NULL if the log is full. */
static G_GNUC_NO_INLINE RecRoute *add_route(RecThread *thread, const RecTransfer *transfer)
{
    if (!make_room(thread))
        return NULL;
    Routes *routes = &thread->follower->routes;
    Callee callee = callee_at(thread->follower, transfer->target);
    RecRoute *route = find_route(routes, transfer->translation, transfer->target);
    *route = (RecRoute){
        0, transfer->target, callee.function, transfer->translation, callee.flags, callee.offset};
    routes->used++;
    return route;
}

/* --- Calls --- */

static inline void follow_route(CallStack *stack, const RecTransfer *transfer,
                                const RecRoute *route)
{
    RecEdgeKind kind = transfer->kind;
    Callee callee = {route->function, route->flags, route->offset};
    if (kind == REC_EDGE_RETURN)
        call_stack_return(stack, callee, transfer->stack_pointer);
    else if (kind == REC_EDGE_CALL || kind == REC_EDGE_INDIRECT_CALL)
        call_stack_call(stack, callee, transfer->stack_pointer);
    else if (!call_node_holds(call_node(stack, stack->node), callee))
        call_stack_jump(stack, callee, transfer->stack_pointer);
}

static void follow_calls(RecThread *thread, const RecTransfer *transfers, size_t count,
                         uint64_t retired)
{
    RecFollower *follower = thread->follower;
    CallStack *stack = &follower->stack;
    uint32_t mappings = thread->recorder->mappings;
    /* After a module is mapped, an address may be in another function. */
    if (follower->mappings != mappings && follower->routes.used &&
        !new_routes(thread, FIRST_ROUTE_BITS))
        return;
    follower->mappings = mappings;
    Routes routes = follower->routes;
    for (size_t i = 0; routes.bits > CACHED_ROUTE_BITS && i < count; i++)
        __builtin_prefetch(
            &routes.slots[first_slot(&routes, transfers[i].translation, transfers[i].target)]);

    uint64_t charged = follower->retired;
    for (const RecTransfer *each = transfers; each < transfers + count; each++) {
        if (each->kind == REC_EDGE_ENTRY)
            continue;
        RecRoute *route = find_route(&routes, each->translation, each->target);
        if (G_UNLIKELY(!route->translation)) {
            if (!(route = add_route(thread, each)))
                return;
            routes = follower->routes;
        }
        route->count++;
        call_node(stack, stack->node)->retired += each->retired - charged;
        charged = each->retired;
        follow_route(stack, each, route);
    }
    call_node(stack, stack->node)->retired += retired - charged;
}

static CallStack *stack_of(const RecThread *thread)
{
    return thread->follower && thread->follower->has_stack ? &thread->follower->stack : NULL;
}

void rec_signal_enter(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (stack_of(thread)) {
        Callee handler = callee_at(thread->follower, pc);
        call_stack_signal(stack_of(thread), handler, frame);
    }
}

void rec_signal_leave(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (stack_of(thread)) {
        Callee interrupted = callee_at(thread->follower, pc);
        call_stack_return(stack_of(thread), interrupted, frame);
    }
}

/* --- Intervals --- */

static RecEvent **latest_event(RecFollower *follower, uint32_t translation)
{
    GPtrArray *pages = follower->pages;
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
    RecFollower *follower = thread->follower;
    RecEvent **latest = latest_event(follower, translation);
    if (!*latest || (*latest)->position != follower->interval) {
        *latest = rec_stream_reserve(&thread->recorder->log, &thread->intervals, sizeof **latest);
        if (!*latest)
            return &follower->uncounted;
        **latest = (RecEvent){0, thread->id, translation, follower->interval};
        rec_stream_commit(&thread->intervals, sizeof **latest);
    }
    return &(*latest)->count;
}

static void follow_entries(RecThread *thread, const RecTransfer *transfers, size_t count,
                           uint64_t retired)
{
    RecFollower *follower = thread->follower;
    uint64_t length = thread->recorder->config.bbv;
    uint64_t charged = follower->retired;
    for (const RecTransfer *each = transfers; each < transfers + count; each++) {
        if (each->kind != REC_EDGE_ENTRY)
            continue;
        *follower->block_count += each->retired - charged;
        charged = each->retired;
        if (charged >= follower->interval_end) {
            follower->interval++;
            follower->interval_end = charged + length - (charged - follower->interval_end) % length;
        }
        follower->block_count = interval_count(thread, each->translation);
    }
    *follower->block_count += retired - charged;
}

/* --- A follower's life --- */

void rec_follower_start(RecThread *thread, const RecFollower *parent)
{
    Recorder *recorder = thread->recorder;
    if (!recorder->config.calls && !recorder->config.bbv)
        return;
    RecFollower *follower = thread->follower = g_new0(RecFollower, 1);
    follower->interval_end = recorder->config.bbv;
    follower->block_count = &follower->uncounted;
    follower->pages = g_ptr_array_new_with_free_func(g_free);
    follower->has_stack =
        recorder->config.calls &&
        call_stack_init(&follower->stack, &recorder->log, &thread->call_nodes, thread->id) &&
        new_routes(thread, FIRST_ROUTE_BITS);
    if (follower->has_stack && parent && parent->has_stack)
        call_stack_inherit(&follower->stack, &parent->stack);
}

void rec_follower_restart(RecThread *thread)
{
    RecFollower *parent = thread->follower;
    if (!parent)
        return;
    rec_follower_start(thread, parent);
    thread->follower->locate = parent->locate;
    thread->follower->retired = parent->retired;
    thread->follower->interval_end += parent->retired;
    rec_follower_free(parent);
}

void rec_follower_free(RecFollower *follower)
{
    call_stack_clear(&follower->stack);
    g_ptr_array_unref(follower->pages);
    g_free(follower);
}

void rec_transfers_start(RecThread *thread, RecLocator *locate, uint64_t pc)
{
    CallStack *stack = stack_of(thread);
    if (!stack)
        return;
    thread->follower->locate = locate;
    Callee first = callee_at(thread->follower, pc);
    if (!call_node_holds(call_node(stack, stack->node), first))
        call_stack_jump(stack, first, 0);
}

void rec_transfers(RecThread *thread, const RecTransfer *transfers, size_t count, uint64_t retired)
{
    if (stack_of(thread))
        follow_calls(thread, transfers, count, retired);
    if (thread->recorder->config.bbv)
        follow_entries(thread, transfers, count, retired);
    thread->follower->retired = retired;
}
