/* What generated code (x86/probes/follow.c) and a follower (follower.h) share, for -calls. Calls,
 * returns and jumps between functions come by the hundred million, so generated code does the usual
 * ones itself, from the caches in a RecCalls, and gives the follower the rest. */
#ifndef RECORD_CALLS_TRANSFER_H
#define RECORD_CALLS_TRANSFER_H

#include "record/log/format.h"

typedef struct {
    uint64_t stack_pointer; /* at the call, and so after the return */
    RecCallNode *caller;
} RecCallFrame;

/* What a call or a jump to `target` did when `from` was running, and so will do again. A jump does
 * so only if it leaves the stack pointer no higher than the top frame's. */
typedef struct {
    uint64_t target;
    RecCallNode *from, *to;
    uint64_t *calls; /* it adds one to this */
} RecStep;

/* A cache of RecSteps or RecRoutes. An item lies at rec_cache_offset, or at that ^ REC_CACHE_ITEM.
 */
typedef struct {
    uint8_t *items;
    uint32_t mask;
} RecCache;

enum { REC_CACHE_ITEM = 32, REC_CACHE_SHIFT = 11, REC_CACHE_FACTOR = 0x61c88647 };

_Static_assert(sizeof(RecStep) == REC_CACHE_ITEM && sizeof(RecRoute) == REC_CACHE_ITEM, "one size");

/* `from` is the node's address or the translation's id. */
static inline uint32_t rec_cache_offset(const RecCache *cache, uint32_t from, uint32_t target)
{
    return (from * REC_CACHE_FACTOR + target) * REC_CACHE_FACTOR >> REC_CACHE_SHIFT & cache->mask;
}

/* The size that a cache should have, when this many items have fallen out of it. */
static inline size_t rec_cache_size(const RecCache *cache, size_t evictions)
{
    size_t size = (size_t)cache->mask + REC_CACHE_ITEM;
    bool crowded = evictions * REC_CACHE_ITEM > size && size < 1 << (32 - REC_CACHE_SHIFT);
    return crowded ? 4 * size : size;
}

/* The JIT has the memory, and the follower owns all that it points to. */
typedef struct {
    uint64_t uncharged;       /* instructions that `node` has retired, and not yet counted */
    RecCallNode *node;        /* the context that is running */
    RecCallFrame *top, *last; /* of the shadow stack; `last` is the highest that `top` may be */
    RecCache calls, jumps, routes;
    uint64_t uncounted; /* takes the counts of jumps that are no calls */
} RecCalls;

typedef struct {
    uint64_t target;        /* the run-time address; an indirect one is not yet rounded down */
    uint64_t stack_pointer; /* the guest's */
    uint64_t goroutine;     /* of an indirect jump: the value of IrGuest.goroutine */
    uint32_t kind;          /* RecEdgeKind */
    uint32_t translation;   /* that it leaves, if its route is still to be counted; or 0 */
} RecTransfer;

/* Where a transfer leads. */
typedef struct {
    RecOrigin origin;
    uint64_t function; /* the ELF address of its function, if it is `bounded` */
    bool bounded;      /* a symbol or a frame entry covers it */
    uint32_t flags;    /* of RecCallNode */
} RecTarget;

typedef RecTarget RecLocator(uint64_t pc);

#endif
