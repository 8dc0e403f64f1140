/* What a run recorded with -calls and -bbv, as reports read it. Functions and blocks are indexes
 * into the run's Profile. A CallTree owns its arrays. */
#ifndef STORE_PROFILE_CALLS_H
#define STORE_PROFILE_CALLS_H

#include "store/profile/profile.h"

#define CALL_NONE UINT32_MAX

/* A function, with the stack that led to it. Tail calls and signal handlers are children of the
 * function that they left. Recursion is folded: a call that would only repeat a part of the stack
 * goes back to that part's node, so the set of functions on a node's path is exact. */
typedef struct {
    uint32_t function;                          /* CALL_NONE for the root */
    uint32_t parent, first_child, next_sibling; /* or CALL_NONE */
    uint64_t calls;                             /* from its parent */
    uint64_t retired;                           /* in the function itself */
    uint64_t inclusive;                         /* with all the nodes below */
} CallNode;

/* All the calls from one function to another, tail calls and signals included. `inclusive` leaves
 * out those made while the callee was already on the stack, so a function's arcs add up to its own
 * inclusive cost. */
typedef struct {
    uint32_t caller; /* CALL_NONE where a thread starts */
    uint32_t callee;
    uint64_t calls, inclusive;
} CallArc;

typedef struct {
    uint64_t calls, retired;
    uint64_t inclusive; /* retired while it was on the stack */
} CallTotal;

typedef struct {
    CallNode *nodes; /* the first is the root, and each comes after its parent */
    CallArc *arcs;   /* by caller and then callee */
    size_t node_count, arc_count;
    CallTotal *functions; /* by index */
} CallTree;

/* Merges the threads for which chosen[index] is true, or all with NULL. The run must have
 * config.calls. In a complete run the root's `inclusive` is all that those threads retired. */
CallTree *call_tree_load(Store *store, const Profile *profile, const bool *chosen, GError **error);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

typedef struct {
    uint32_t block;
    uint64_t retired;
} IntervalBlock;

/* One thread's instructions from one multiple of config.bbv to the next, each rounded up to the end
 * of a block. Its last interval is shorter. */
typedef struct {
    uint32_t thread;             /* its id */
    uint32_t number;             /* from 0 in each thread */
    const IntervalBlock *blocks; /* in order; good only during the visit */
    size_t block_count;
} Interval;

typedef void IntervalVisitor(const Interval *interval, void *context);

/* Visits the intervals by thread and then in order. `chosen` is as above. */
bool intervals_visit(Store *store, const Profile *profile, const bool *chosen,
                     IntervalVisitor *visit, void *context, GError **error);

#endif
