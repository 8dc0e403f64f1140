/* Follows a thread's transfers: counts the indirect ones by target, moves its shadow stack, and
 * cuts its blocks into intervals. Every count is kept in place in the log. */
#include "record/call_stack.h"
#include "record/recorder.h"

enum { FIRST_ROUTE_BITS = 10, PAGE_EVENTS = 1024 };

/* A way from a translation to an address. */
typedef struct {
    uint64_t target;
    uint64_t function; /* these three are its Callee */
    uint8_t flags;
    bool at_start;
    uint32_t translation; /* 0 in an empty slot */
    uint64_t *count;
} Route;

struct RecFollower {
    RecLocator *locate;
    uint64_t retired; /* as far as it has been charged */

    bool has_stack;
    CallStack stack;
    Route *routes; /* a hash table */
    unsigned route_bits;
    size_t route_count;
    uint32_t mappings;  /* Recorder.mappings when the routes were found */
    uint64_t uncounted; /* takes the counts that are not wanted, or have no room */

    int32_t interval;
    uint64_t interval_end;
    uint64_t *block_count; /* of the block that is running */
    GPtrArray *pages;      /* by translation, its latest event; PAGE_EVENTS to a page */
};

/* --- Routes --- */

static void empty_routes(RecFollower *follower, unsigned bits)
{
    follower->routes = g_new0(Route, (size_t)1 << bits);
    follower->route_bits = bits;
    follower->route_count = 0;
}

/* Its slot, or the empty one where it belongs. */
static inline Route *find_route(const RecFollower *follower, uint32_t translation, uint64_t target)
{
    uint64_t hash = (target ^ (uint64_t)translation << 32) * UINT64_C(0x9e3779b97f4a7c15);
    size_t last = ((size_t)1 << follower->route_bits) - 1;
    for (size_t slot = hash >> (64 - follower->route_bits);; slot = (slot + 1) & last) {
        Route *route = &follower->routes[slot];
        if ((route->translation == translation && route->target == target) || !route->translation)
            return route;
    }
}

static void grow_routes(RecFollower *follower)
{
    g_autofree Route *old = follower->routes;
    size_t slots = (size_t)1 << follower->route_bits;
    empty_routes(follower, follower->route_bits + 1);
    for (const Route *route = old; route < old + slots; route++) {
        if (route->translation) {
            *find_route(follower, route->translation, route->target) = *route;
            follower->route_count++;
        }
    }
}

static Callee callee_of(RecTarget target)
{
    static const uint8_t stubs[] = {
        [REC_STUB] = REC_CALL_STUB, [REC_BINDER_STUB] = REC_CALL_STUB | REC_CALL_BINDER};
    uint64_t start = target.bounded ? target.function : target.origin.address;
    return (Callee){rec_place(target.origin.module, start),
                    (target.bounded ? 0 : REC_CALL_UNBOUNDED) | stubs[target.stub],
                    target.bounded && start == target.origin.address};
}

static Callee callee_at(const RecFollower *follower, uint64_t pc)
{
    return callee_of(follower->locate(pc));
}

static uint64_t *new_count(RecThread *thread, const RecTransfer *transfer, RecOrigin target)
{
    RecIndirect *indirect =
        transfer->kind >= REC_EDGE_INDIRECT_JUMP
            ? rec_stream_reserve(&thread->recorder->log, &thread->indirects, sizeof *indirect)
            : NULL;
    if (!indirect)
        return &thread->follower->uncounted;
    *indirect = (RecIndirect){0, rec_place(target.module, target.address), transfer->translation};
    rec_stream_commit(&thread->indirects, sizeof *indirect);
    return &indirect->count;
}

static G_GNUC_NO_INLINE Route *add_route(RecThread *thread, const RecTransfer *transfer)
{
    RecFollower *follower = thread->follower;
    if (follower->route_count >> (follower->route_bits - 1))
        grow_routes(follower);
    RecTarget target = follower->locate(transfer->target);
    Callee callee = callee_of(target);
    Route *route = find_route(follower, transfer->translation, transfer->target);
    *route = (Route){transfer->target, callee.function,       callee.flags,
                     callee.at_start,  transfer->translation, NULL};
    route->count = new_count(thread, transfer, target.origin);
    follower->route_count++;
    return route;
}

/* --- Calls --- */

static void follow_calls(RecThread *thread, const RecTransfer *transfers, size_t count,
                         uint64_t retired)
{
    RecFollower *follower = thread->follower;
    CallStack *stack = &follower->stack;
    uint32_t mappings = thread->recorder->mappings;
    if (follower->mappings != mappings) { /* an address may now be in another module */
        follower->mappings = mappings;
        g_free(follower->routes);
        empty_routes(follower, FIRST_ROUTE_BITS);
    }
    uint64_t charged = follower->retired;
    for (const RecTransfer *each = transfers; each < transfers + count; each++) {
        if (each->kind == REC_EDGE_ENTRY)
            continue;
        const Route *route = find_route(follower, each->translation, each->target);
        if (!route->translation)
            route = add_route(thread, each);
        ++*route->count;
        RecCallNode *node = call_node(stack, stack->node);
        node->retired += each->retired - charged;
        charged = each->retired;
        Callee callee = {route->function, route->flags, route->at_start};
        if (each->kind == REC_EDGE_RETURN)
            call_stack_return(stack, &callee, each->stack_pointer);
        else if (each->kind == REC_EDGE_CALL || each->kind == REC_EDGE_INDIRECT_CALL)
            call_stack_call(stack, &callee, each->stack_pointer);
        else if (!call_node_holds(node, &callee))
            call_stack_jump(stack, &callee, each->stack_pointer);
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
        call_stack_signal(stack_of(thread), &handler, frame);
    }
}

void rec_signal_leave(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (stack_of(thread)) {
        Callee interrupted = callee_at(thread->follower, pc);
        call_stack_return(stack_of(thread), &interrupted, frame);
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
    empty_routes(follower, FIRST_ROUTE_BITS);
    follower->has_stack =
        recorder->config.calls &&
        call_stack_init(&follower->stack, &recorder->log, &thread->call_nodes, thread->id);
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
    g_free(follower->routes);
    g_free(follower);
}

void rec_transfers_start(RecThread *thread, RecLocator *locate, uint64_t pc)
{
    CallStack *stack = stack_of(thread);
    if (!stack)
        return;
    thread->follower->locate = locate;
    Callee first = callee_at(thread->follower, pc);
    if (!call_node_holds(call_node(stack, stack->node), &first))
        call_stack_jump(stack, &first, 0);
}

void rec_transfers(RecThread *thread, const RecTransfer *transfers, size_t count, uint64_t retired)
{
    if (stack_of(thread))
        follow_calls(thread, transfers, count, retired);
    if (thread->recorder->config.bbv)
        follow_entries(thread, transfers, count, retired);
    thread->follower->retired = retired;
}
