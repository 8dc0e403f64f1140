/* One thread's shadow stack, which follows the guest's calls and returns, and the tree of calling
 * contexts that it grows in the log. A CallStack owns its arrays; the nodes are the log's. */
#ifndef RECORD_CALL_STACK_H
#define RECORD_CALL_STACK_H

#include "record/log.h"

/* Nodes are named by handles, as in RecCallNode. */
typedef struct {
    uint64_t stack_pointer; /* at the call, and so after the return */
    uint32_t caller, callee;
} CallFrame;

enum { CALL_RECENT_BITS = 14 };

typedef struct {
    uint8_t *base;    /* of the log */
    uint32_t *recent; /* children that were entered, by a hash; or 0 */
    RecLog *log;
    RecStream *stream;
    uint32_t node;                 /* the one that is running */
    CallFrame *frames, *top, *end; /* the first is the root's, and stays */
} CallStack;

/* A function, as RecCallNode.function names it, and where in it a transfer leads. */
typedef struct {
    uint64_t function;
    uint32_t flags; /* RecCallNode.flags */
    uint32_t offset;
} Callee;

/* Starts at the root of a new tree. False if the log is full. */
bool call_stack_init(CallStack *stack, RecLog *log, RecStream *stream, uint32_t thread);
void call_stack_clear(CallStack *stack);

/* Gives a new stack the frames and the context of another thread's, with nothing counted. */
void call_stack_inherit(CallStack *stack, const CallStack *from);

/* As a call, with one more frame, which a second return ends. */
void call_stack_signal(CallStack *stack, Callee handler, uint64_t stack_pointer);
/* A transfer, neither a call nor a return, to another function. */
void call_stack_jump(CallStack *stack, Callee callee, uint64_t stack_pointer);

static inline RecCallNode *call_node(const CallStack *stack, uint32_t handle)
{
    return (RecCallNode *)(stack->base + (uint64_t)handle * REC_CALL_UNIT);
}

/* Code with no known bounds changes function only by a call. */
static inline bool call_node_holds(const RecCallNode *node, Callee callee)
{
    uint64_t difference = node->function ^ callee.function;
    return !difference ||
           (node->flags & callee.flags & REC_CALL_UNBOUNDED && !(difference >> REC_ADDRESS_BITS));
}

/* Calls and returns come by the hundred million, so their usual cases are in line. These three do
 * the rest. The first gives the handle of the child, which it may make, or 0 if the log is full. */
uint32_t call_stack_child(CallStack *stack, uint32_t parent, Callee callee);
void call_stack_unwind(CallStack *stack, Callee callee, uint64_t stack_pointer);
void call_stack_grow(CallStack *stack);

/* Counts `calls` from `parent`, and returns the node that they lead to. */
static inline uint32_t call_stack_enter(CallStack *stack, uint32_t parent, Callee callee,
                                        unsigned calls)
{
    uint64_t hash = (callee.function ^ (uint64_t)parent << 32) * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t *recent = &stack->recent[hash >> (64 - CALL_RECENT_BITS)];
    RecCallNode *node = call_node(stack, *recent);
    if (G_UNLIKELY(!*recent || node->parent != parent || node->function != callee.function)) {
        if (!(*recent = call_stack_child(stack, parent, callee)))
            return parent;
        node = call_node(stack, *recent);
    }
    node->calls += calls;
    return node->flags & REC_CALL_FOLDED ? node->child : *recent;
}

static inline void call_stack_push(CallStack *stack, CallFrame frame)
{
    if (G_UNLIKELY(stack->top + 1 == stack->end))
        call_stack_grow(stack);
    *++stack->top = frame;
}

static inline void call_stack_call(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    uint32_t caller = stack->node;
    stack->node = call_stack_enter(stack, caller, callee, 1);
    call_stack_push(stack, (CallFrame){stack_pointer, caller, stack->node});
}

static inline void call_stack_return(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    /* The first frame never matches, since its caller is no function. */
    if (G_LIKELY(stack->top->stack_pointer == stack_pointer &&
                 call_node(stack, stack->top->caller)->function == callee.function))
        stack->node = (stack->top--)->caller;
    else
        call_stack_unwind(stack, callee, stack_pointer);
}

#endif
