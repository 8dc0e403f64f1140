/* The shadow stacks of an address space that no thread is running on: those of its suspended
 * coroutines. A Stacks owns them, and any thread may call it. */
#ifndef RECORD_CALLS_STACKS_H
#define RECORD_CALLS_STACKS_H

#include "record/calls/contexts.h"
#include "record/calls/transfer.h"

/* The calls that have not returned on one of the guest's stacks. */
typedef struct {
    RecCallFrame *frames;    /* the first is no call, and stays */
    size_t depth, room;      /* frames[depth] is the top, and frames[room - 1] the last */
    const RecCallNode *root; /* of the tree that the frames point into */
    uint64_t goroutine;      /* or 0 */
    /* For the Stacks alone: */
    bool suspended;
    unsigned keys; /* that lead to it. They outlast a turn, since the next will need the same */
} ShadowStack;

typedef struct Stacks Stacks;

Stacks *stacks_new(void);
void stacks_free(Stacks *stacks);

/* Around a fork, in both processes. */
void stacks_lock(Stacks *stacks);
void stacks_unlock(Stacks *stacks);

/* Takes it over. It is freed once others lie where it did. */
void stacks_suspend(Stacks *stacks, ShadowStack *stack);
/* Frees one that is not suspended. */
void stacks_drop(Stacks *stacks, ShadowStack *stack);

/* Both give a stack back, or NULL: the one on which the callee made one of the last few calls at
 * this stack pointer; and a goroutine's, which Go may have moved. */
ShadowStack *stacks_take(Stacks *stacks, uint64_t stack_pointer, Callee callee);
ShadowStack *stacks_take_goroutine(Stacks *stacks, uint64_t goroutine);

/* A function *switches* if it has an instruction that sets the stack pointer from elsewhere. */
void stacks_note_switcher(Stacks *stacks, uint64_t function);
bool stacks_is_switcher(Stacks *stacks, uint64_t function);

#endif
