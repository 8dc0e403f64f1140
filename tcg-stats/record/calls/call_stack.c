#include "record/calls/call_stack.h"

#include "base/hash.h"

#include <string.h>

enum {
    FIRST_FRAMES = 256,
    MOST_FRAMES = 1 << 22,
    /* How far below a frame of another stack, such as a signal's, a return looks for its own. */
    FOREIGN_FRAMES = 256,
};

/* --- The tree --- */

/* Handles are as in RecCallNode; 0 is NULL. */
static RecCallNode *node_at(const CallStack *stack, uint32_t handle)
{
    return handle ? rec_log_at(stack->log, (uint64_t)handle * REC_CALL_UNIT) : NULL;
}

static uint32_t handle_of(const CallStack *stack, const RecCallNode *node)
{
    return ((uintptr_t)node - (uintptr_t)stack->log->header) / REC_CALL_UNIT;
}

/* Its handle, or 0 if the log is full. */
static uint32_t add_node(CallStack *stack, RecCallNode node)
{
    RecCallNode *added = rec_stream_reserve(stack->log, stack->stream, sizeof node);
    if (!added)
        return 0;
    *added = node;
    rec_stream_commit(stack->stream, sizeof node);
    return handle_of(stack, added);
}

/* A call folds into the nearest node of the same function on its path, if no function has joined
 * the path since that one. So the tree stays finite, and each node has one set of functions. */
static uint32_t add_child(CallStack *stack, const RecCallNode *parent, Callee callee)
{
    RecCallNode node = {.function = callee.function,
                        .parent = handle_of(stack, parent),
                        .distinct = parent->distinct,
                        .flags = callee.flags};
    const RecCallNode *same = parent;
    while (same && same->function != callee.function)
        same = node_at(stack, same->parent);
    if (!same) {
        node.distinct++;
    } else if (same->distinct == node.distinct) {
        node.flags |= REC_CALL_FOLDED;
        node.child = handle_of(stack, same);
    }
    return add_node(stack, node);
}

/* Makes the context that a call from `parent` leads to the running one, and returns its count. */
static uint64_t *enter(CallStack *stack, RecCallNode *parent, Callee callee, unsigned calls)
{
    uint32_t *link = &parent->child;
    uint64_t turns = callee.function * HASH_FACTOR;
    for (; *link && node_at(stack, *link)->function != callee.function; turns <<= 1)
        link = &node_at(stack, *link)->siblings[turns >> 63];
    if (!*link && !(*link = add_child(stack, parent, callee))) {
        stack->state->node = parent;
        return &stack->spare.calls;
    }
    RecCallNode *child = node_at(stack, *link);
    stack->state->node = child->flags & REC_CALL_FOLDED ? node_at(stack, child->child) : child;
    child->calls += calls;
    return &child->calls;
}

/* --- Frames --- */

void call_stack_init(CallStack *stack, RecCalls *state, RecLog *log, RecStream *stream,
                     uint32_t thread)
{
    RecCallNode root = {.function = REC_CALL_ROOT | thread};
    *stack = (CallStack){state, log, stream, g_new(RecCallFrame, FIRST_FRAMES), root};
    RecCallNode *node = node_at(stack, add_node(stack, root));
    *state = (RecCalls){.node = node ? node : &stack->spare,
                        .top = stack->frames,
                        .last = stack->frames + FIRST_FRAMES - 1};
    *state->top = (RecCallFrame){UINT64_MAX, state->node, state->node};
}

void call_stack_clear(CallStack *stack)
{
    g_free(stack->frames);
}

/* Calls that never return must not take all memory, so in the end the oldest are forgotten. */
static void grow(CallStack *stack)
{
    RecCalls *state = stack->state;
    size_t count = state->last + 1 - stack->frames;
    if (count < MOST_FRAMES) {
        stack->frames = g_renew(RecCallFrame, stack->frames, 2 * count);
        state->top = stack->frames + count - 1;
        state->last = stack->frames + 2 * count - 1;
    } else {
        memmove(stack->frames + 1, stack->frames + count / 2, count / 2 * sizeof(RecCallFrame));
        state->top = stack->frames + count / 2;
    }
}

static void push(CallStack *stack, RecCallFrame frame)
{
    if (stack->state->top == stack->state->last)
        grow(stack);
    *++stack->state->top = frame;
}

/* The node of `stack` that has the same path as another thread's. `copies` has those made so far.
 */
static RecCallNode *copy_path(CallStack *stack, GHashTable *copies, RecCallNode *node)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    RecCallNode *copy;
    for (; !(copy = g_hash_table_lookup(copies, node)); node = node_at(stack, node->parent))
        g_ptr_array_add(path, node);
    for (unsigned i = path->len; i-- > 0;) {
        node = path->pdata[i];
        enter(stack, copy, (Callee){node->function, node->flags, 0}, 0);
        g_hash_table_insert(copies, node, copy = stack->state->node);
    }
    return copy;
}

void call_stack_inherit(CallStack *stack, const CallStack *from)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(copies, from->frames->callee, stack->frames->callee);
    for (const RecCallFrame *frame = from->frames + 1; frame <= from->state->top; frame++) {
        RecCallNode *caller = copy_path(stack, copies, frame->caller);
        push(stack,
             (RecCallFrame){frame->stack_pointer, caller, copy_path(stack, copies, frame->callee)});
    }
    stack->state->node = copy_path(stack, copies, from->state->node);
}

/* --- Transfers --- */

uint64_t *call_stack_call(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    RecCallNode *caller = stack->state->node;
    uint64_t *calls = enter(stack, caller, callee, 1);
    push(stack, (RecCallFrame){stack_pointer, caller, stack->state->node});
    return calls;
}

void call_stack_signal(CallStack *stack, Callee handler, uint64_t stack_pointer)
{
    push(stack, (RecCallFrame){stack_pointer, stack->state->node, stack->state->node});
    call_stack_call(stack, handler, stack_pointer);
}

/* Ends the frames that a return to this stack pointer leaves, and gives the context that it comes
 * back to. After longjmp or an exception those are many; on a stack not seen before, none. */
static RecCallNode *unwind(CallStack *stack, uint64_t stack_pointer)
{
    RecCalls *state = stack->state;
    while (state->top->stack_pointer < stack_pointer)
        state->top--;
    const RecCallFrame *last = state->top - MIN(state->top - stack->frames, FOREIGN_FRAMES);
    for (RecCallFrame *frame = state->top; frame > last; frame--) {
        if (frame->stack_pointer == stack_pointer) {
            state->top = frame - 1;
            return frame->caller;
        }
    }
    return state->top->callee;
}

void call_stack_return(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    RecCallNode *node = stack->state->node = unwind(stack, stack_pointer);
    if (!call_node_holds(node, callee))
        enter(stack, node, callee, 1);
}

/* A jump into the middle of the function that jumped here comes back from its cold part, or from a
 * routine that saves its registers. */
static bool jump_back(CallStack *stack, Callee callee)
{
    RecCalls *state = stack->state;
    RecCallNode *const nodes[] = {state->top->callee, node_at(stack, state->node->parent)};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        if (nodes[i] && call_node_holds(nodes[i], callee)) {
            state->node = nodes[i];
            return true;
        }
    }
    return false;
}

uint64_t *call_stack_jump(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    RecCallNode *node = stack->state->node;
    if (call_node_holds(node, callee))
        return &stack->spare.calls;
    if (stack_pointer > stack->state->top->stack_pointer) {
        call_stack_return(stack, callee, stack_pointer);
        return NULL;
    }
    bool may_go_back = callee.offset || callee.flags & REC_CALL_UNBOUNDED;
    if (may_go_back && jump_back(stack, callee))
        return NULL;
    callee.flags |= node->flags & REC_CALL_BINDER ? REC_CALL_STUB : 0;
    uint64_t *calls =
        enter(stack, node->flags & REC_CALL_STUB ? node_at(stack, node->parent) : node, callee, 1);
    return may_go_back ? NULL : calls;
}
