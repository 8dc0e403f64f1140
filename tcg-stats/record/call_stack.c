#include "record/call_stack.h"

#include <string.h>

enum {
    FIRST_FRAMES = 256,
    MOST_FRAMES = 1 << 22,
    /* How far below a frame of another stack, such as a signal's, a return looks for its own. */
    FOREIGN_FRAMES = 256,
};

/* --- The tree --- */

/* Its handle, or 0 if the log is full. */
static uint32_t add_node(CallStack *stack, RecCallNode node)
{
    RecCallNode *added = rec_stream_reserve(stack->log, stack->stream, sizeof node);
    if (!added)
        return 0;
    *added = node;
    rec_stream_commit(stack->stream, sizeof node);
    return ((uint8_t *)added - (uint8_t *)stack->log->header) / REC_CALL_UNIT;
}

/* A call folds into the nearest node of the same function on its path, if no function has joined
 * the path since that one. So the tree stays finite, and each node has one set of functions. */
static uint32_t add_child(CallStack *stack, uint32_t parent, Callee callee)
{
    RecCallNode node = {.function = callee.function, .parent = parent, .flags = callee.flags};
    node.distinct = call_node(stack, parent)->distinct;
    uint32_t same = parent;
    while (same && call_node(stack, same)->function != callee.function)
        same = call_node(stack, same)->parent;
    if (!same) {
        node.distinct++;
    } else if (call_node(stack, same)->distinct == node.distinct) {
        node.flags |= REC_CALL_FOLDED;
        node.child = same;
    }
    return add_node(stack, node);
}

uint32_t call_stack_child(CallStack *stack, uint32_t parent, Callee callee)
{
    uint32_t *link = &call_node(stack, parent)->child;
    uint64_t turns = callee.function * UINT64_C(0x9e3779b97f4a7c15);
    for (; *link && call_node(stack, *link)->function != callee.function; turns <<= 1)
        link = &call_node(stack, *link)->siblings[turns >> 63];
    if (!*link)
        *link = add_child(stack, parent, callee);
    return *link;
}

/* --- Frames --- */

bool call_stack_init(CallStack *stack, RecLog *log, RecStream *stream, uint32_t thread)
{
    *stack = (CallStack){.base = rec_log_at(log, 0), .log = log, .stream = stream};
    stack->node = add_node(stack, (RecCallNode){.function = REC_CALL_ROOT | thread});
    if (!stack->node)
        return false;
    stack->recent = g_new0(uint32_t, 1 << CALL_RECENT_BITS);
    stack->top = stack->frames = g_new(CallFrame, FIRST_FRAMES);
    stack->end = stack->frames + FIRST_FRAMES;
    *stack->top = (CallFrame){UINT64_MAX, stack->node, stack->node};
    return true;
}

void call_stack_clear(CallStack *stack)
{
    g_free(stack->recent);
    g_free(stack->frames);
}

/* Calls that never return must not take all memory, so in the end the oldest are forgotten. */
void call_stack_grow(CallStack *stack)
{
    size_t count = stack->end - stack->frames;
    if (count < MOST_FRAMES) {
        stack->frames = g_renew(CallFrame, stack->frames, 2 * count);
        stack->top = stack->frames + count - 1;
        stack->end = stack->frames + 2 * count;
    } else {
        memmove(stack->frames + 1, stack->frames + count / 2, count / 2 * sizeof(CallFrame));
        stack->top = stack->frames + count / 2;
    }
}

/* The node of `stack` that has the same path as another thread's. `copies` has those made so far.
 */
static uint32_t copy_path(CallStack *stack, GHashTable *copies, uint32_t handle)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof handle);
    uint32_t copy;
    while (!(copy = GPOINTER_TO_UINT(g_hash_table_lookup(copies, GUINT_TO_POINTER(handle))))) {
        g_array_append_val(path, handle);
        handle = call_node(stack, handle)->parent;
    }
    for (unsigned i = path->len; i-- > 0;) {
        handle = g_array_index(path, uint32_t, i);
        const RecCallNode *node = call_node(stack, handle);
        copy = call_stack_enter(stack, copy, (Callee){node->function, node->flags, 0}, 0);
        g_hash_table_insert(copies, GUINT_TO_POINTER(handle), GUINT_TO_POINTER(copy));
    }
    return copy;
}

void call_stack_inherit(CallStack *stack, const CallStack *from)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(copies, GUINT_TO_POINTER(from->frames->callee),
                        GUINT_TO_POINTER(stack->node));
    for (const CallFrame *frame = from->frames + 1; frame <= from->top; frame++) {
        uint32_t caller = copy_path(stack, copies, frame->caller);
        call_stack_push(stack, (CallFrame){frame->stack_pointer, caller,
                                           copy_path(stack, copies, frame->callee)});
    }
    stack->node = copy_path(stack, copies, from->node);
}

/* --- Transfers --- */

void call_stack_signal(CallStack *stack, Callee handler, uint64_t stack_pointer)
{
    call_stack_push(stack, (CallFrame){stack_pointer, stack->node, stack->node});
    call_stack_call(stack, handler, stack_pointer);
}

/* Ends the frames that a return to this stack pointer leaves, and gives the context that it comes
 * back to. After longjmp or an exception those are many; on a stack not seen before, none. */
static uint32_t unwind(CallStack *stack, uint64_t stack_pointer)
{
    while (stack->top->stack_pointer < stack_pointer)
        stack->top--;
    const CallFrame *last = stack->top - MIN(stack->top - stack->frames, FOREIGN_FRAMES);
    for (CallFrame *frame = stack->top; frame > last; frame--) {
        if (frame->stack_pointer == stack_pointer) {
            stack->top = frame - 1;
            return frame->caller;
        }
    }
    return stack->top->callee;
}

void call_stack_unwind(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    uint32_t node = unwind(stack, stack_pointer);
    bool expected = call_node_holds(call_node(stack, node), callee);
    stack->node = expected ? node : call_stack_enter(stack, node, callee, 1);
}

/* A jump into the middle of the function that jumped here comes back from its cold part, or from a
 * routine that saves its registers. */
static uint32_t jumps_back_to(const CallStack *stack, Callee callee)
{
    const uint32_t nodes[] = {stack->top->callee, call_node(stack, stack->node)->parent};
    for (size_t i = 0;
         i < G_N_ELEMENTS(nodes) && (callee.offset || callee.flags & REC_CALL_UNBOUNDED); i++)
        if (nodes[i] && call_node_holds(call_node(stack, nodes[i]), callee))
            return nodes[i];
    return 0;
}

void call_stack_jump(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    if (stack_pointer > stack->top->stack_pointer) {
        call_stack_unwind(stack, callee, stack_pointer);
        return;
    }
    const RecCallNode *node = call_node(stack, stack->node);
    uint32_t caller = node->flags & REC_CALL_STUB ? node->parent : stack->node;
    uint32_t earlier = jumps_back_to(stack, callee);
    callee.flags |= node->flags & REC_CALL_BINDER ? REC_CALL_STUB : 0;
    stack->node = earlier ? earlier : call_stack_enter(stack, caller, callee, 1);
}
