/* Where one thread's wall time went during a call, as a tree of the functions that it was in. */
#ifndef STORE_TRACE_CALL_TREE_H
#define STORE_TRACE_CALL_TREE_H

#include "store/trace/call_times.h"

/* A function, or at a leaf what the emulator did for it. The root is neither, unless the call lacks
 * its start. A recursion is cut short: its deeper calls join the function's innermost node. */
typedef struct CallNode {
    struct CallNode *parent;
    const ProfileFunction *function; /* NULL if it is not known, or for a leaf */
    uint32_t marker;                 /* of a leaf: a system call's, or a phase's */
    uint64_t calls;                  /* that began in that time */
    uint64_t ns, asleep_ns;          /* with its children's */
    uint64_t own_ns;
    GPtrArray *children; /* the longest first */
} CallNode;

/* It owns its nodes. */
typedef struct {
    CallNode *root;
    CallNode *call;  /* for the thread that made the call, its node; else NULL */
    uint64_t cpu_ns; /* of the ticks in that time */
} CallTree;

/* `tick_ns` is the time between ticks. A thread was asleep in a system call for as long as its wall
 * time exceeds its ticks', if that is more than one tick. Errors are the store's. */
CallTree call_tree_build(const Profile *profile, const uint8_t *exits, StoreTrace *trace,
                         unsigned thread, const TimedCall *call, uint64_t tick_ns);
void call_tree_clear(CallTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallTree, call_tree_clear)

#endif
