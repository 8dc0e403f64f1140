/* One thread's shadow stack, which follows the guest's calls and returns, and the tree of calling
 * contexts that it grows in the log. A CallStack owns its frames; the nodes are the log's. */
#ifndef RECORD_CALL_STACK_H
#define RECORD_CALL_STACK_H

#include "record/log.h"

/* Nodes are named by handles, as in RecCallNode. */
typedef struct {
    uint64_t stack_pointer; /* at the call, and so after the return */
    uint32_t caller, callee;
} CallFrame;

typedef struct {
    RecLog *log;
    RecStream *stream;
    uint32_t node;                 /* the one that is running */
    CallFrame *frames, *top, *end; /* the first is the root's, and stays */
} CallStack;

/* A function, as RecCallNode.function names it, and whether a transfer is to its start. */
typedef struct {
    uint64_t function;
    uint8_t flags; /* RecCallNode.flags */
    bool at_start;
} Callee;

/* Starts at the root of a new tree. False if the log is full. */
bool call_stack_init(CallStack *stack, RecLog *log, RecStream *stream, uint32_t thread);
void call_stack_clear(CallStack *stack);

/* Gives a new stack the frames and the context of another thread's, with nothing counted. */
void call_stack_inherit(CallStack *stack, const CallStack *from);

void call_stack_call(CallStack *stack, const Callee *callee, uint64_t stack_pointer);
/* As a call, with one more frame, which a second return ends. */
void call_stack_signal(CallStack *stack, const Callee *handler, uint64_t stack_pointer);
void call_stack_return(CallStack *stack, const Callee *callee, uint64_t stack_pointer);
/* Any other transfer to another function. */
void call_stack_jump(CallStack *stack, const Callee *callee, uint64_t stack_pointer);

static inline RecCallNode *call_node(const CallStack *stack, uint32_t handle)
{
    return rec_log_at(stack->log, (uint64_t)handle * REC_CALL_UNIT);
}

/* Code with no known bounds changes function only by a call. */
static inline bool call_node_holds(const RecCallNode *node, const Callee *callee)
{
    uint64_t difference = node->function ^ callee->function;
    return !difference ||
           (node->flags & callee->flags & REC_CALL_UNBOUNDED && !(difference >> REC_ADDRESS_BITS));
}

#endif
