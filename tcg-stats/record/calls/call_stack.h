/* One thread's shadow stack, which follows the guest's calls and returns, and the tree of calling
 * contexts that it grows in the log. A CallStack owns its frames; the nodes are the log's. */
#ifndef RECORD_CALLS_CALL_STACK_H
#define RECORD_CALLS_CALL_STACK_H

#include "record/calls/transfer.h"
#include "record/log/log.h"

typedef struct {
    RecCalls *state; /* it keeps `node`, `top` and `last` there */
    RecLog *log;
    RecStream *stream;
    RecCallFrame *frames; /* the first is the root's, and stays */
    RecCallNode spare;    /* the root, if the log has no room for one; it takes counts of nothing */
} CallStack;

/* A function, as RecCallNode.function names it, and where in it a transfer leads. */
typedef struct {
    uint64_t function;
    uint32_t flags; /* RecCallNode.flags */
    uint32_t offset;
} Callee;

/* Starts at the root of a new tree. Once the log is full, the tree grows no more. */
void call_stack_init(CallStack *stack, RecCalls *state, RecLog *log, RecStream *stream,
                     uint32_t thread);
void call_stack_clear(CallStack *stack);

/* Gives a new stack the frames and the context of another thread's, with nothing counted. */
void call_stack_inherit(CallStack *stack, const CallStack *from);

/* Both return what they have counted in, as for RecStep.calls; or NULL if the same transfer from
 * the same context might do something else. A jump is any transfer but a call or a return. */
uint64_t *call_stack_call(CallStack *stack, Callee callee, uint64_t stack_pointer);
uint64_t *call_stack_jump(CallStack *stack, Callee callee, uint64_t stack_pointer);
void call_stack_return(CallStack *stack, Callee callee, uint64_t stack_pointer);
/* As a call, with one more frame, which a second return ends. */
void call_stack_signal(CallStack *stack, Callee handler, uint64_t stack_pointer);

/* Code with no known bounds changes function only by a call. */
static inline bool call_node_holds(const RecCallNode *node, Callee callee)
{
    uint64_t difference = node->function ^ callee.function;
    return !difference ||
           (node->flags & callee.flags & REC_CALL_UNBOUNDED && !(difference >> REC_ADDRESS_BITS));
}

#endif
