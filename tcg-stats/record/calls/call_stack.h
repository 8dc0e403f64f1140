/* What each transfer does to a thread's shadow stack and to its running context. A CallStack owns
 * the shadow stack that the thread is on, and exchanges it when the guest changes stacks. */
#ifndef RECORD_CALLS_CALL_STACK_H
#define RECORD_CALLS_CALL_STACK_H

#include "record/calls/stacks.h"

typedef struct {
    RecCalls *state; /* it keeps `node`, `top` and `last` there */
    Stacks *stacks;
    Contexts tree;
    ShadowStack *shadow; /* its `depth` is stale */
} CallStack;

/* Starts at the root of a new tree. */
void call_stack_init(CallStack *stack, RecCalls *state, Stacks *stacks, RecLog *log,
                     RecStream *stream, uint32_t thread);
void call_stack_clear(CallStack *stack);
/* Drops every frame. */
void call_stack_forget(CallStack *stack);

/* Gives a new stack the frames and the context of another thread's, with nothing counted. */
void call_stack_inherit(CallStack *stack, const CallStack *from);

/* The thread's first instruction is in `callee`, unless it has inherited a stack. */
void call_stack_start(CallStack *stack, Callee callee);

/* Returns what it has counted in, as for RecStep.calls; or NULL if the same transfer from the same
 * context might do something else. */
uint64_t *call_stack_transfer(CallStack *stack, const RecTransfer *transfer, Callee callee);

/* A signal is a call with one more frame, which the handler's sigreturn ends. */
void call_stack_enter_signal(CallStack *stack, Callee handler, uint64_t stack_pointer);
void call_stack_leave_signal(CallStack *stack, Callee callee, uint64_t stack_pointer);

#endif
