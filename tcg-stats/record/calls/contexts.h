/* One thread's tree of calling contexts. A *context* is a function with the stack that led to it.
 * The nodes are the log's; once that is full, the tree grows no more.
 *
 * A function that jumps to another stays on the stack. A called function and those that it has
 * jumped to, one after the other, are a *chain*. */
#ifndef RECORD_CALLS_CONTEXTS_H
#define RECORD_CALLS_CONTEXTS_H

#include "record/log/log.h"

typedef struct {
    RecLog *log;
    RecStream *stream;
    RecCallNode *root;
    GHashTable *adopted; /* other threads' nodes, and this one's for the same stacks */
    GHashTable *looping; /* the functions that have been in a chain that came round to itself */
} Contexts;

/* A function, as RecCallNode.function names it, and where in it a transfer leads. */
typedef struct {
    uint64_t function;
    uint32_t flags; /* RecCallNode.flags */
    uint32_t offset;
} Callee;

/* Where a transfer leads, and what counts it. */
typedef struct {
    RecCallNode *node;
    uint64_t *calls;
} Arrival;

void contexts_init(Contexts *tree, RecLog *log, RecStream *stream, uint32_t thread);
void contexts_clear(Contexts *tree);

/* Neither counts anything. A jump's answer holds until `looping` next grows. */
Arrival contexts_call(Contexts *tree, RecCallNode *from, Callee callee);
Arrival contexts_jump(Contexts *tree, RecCallNode *from, Callee callee);

RecCallNode *contexts_parent(const Contexts *tree, const RecCallNode *node);

/* The last context of the chain that ends in `node` that holds the callee, or NULL. */
RecCallNode *contexts_find_in_chain(const Contexts *tree, RecCallNode *node, Callee callee);

/* This tree's context for the same stack as a node of any thread. */
RecCallNode *contexts_adopt(Contexts *tree, RecCallNode *node);

/* Code with no known bounds changes function only by a call. */
static inline bool context_holds(const RecCallNode *node, Callee callee)
{
    uint64_t difference = node->function ^ callee.function;
    return !difference ||
           (node->flags & callee.flags & REC_CALL_UNBOUNDED && !(difference >> REC_ADDRESS_BITS));
}

/* Whether control may be coming back to the function, and not starting it. */
static inline bool callee_may_resume(Callee callee)
{
    return callee.offset || callee.flags & REC_CALL_UNBOUNDED;
}

#endif
