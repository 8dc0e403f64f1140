/* What the JIT reports about a region that it has just compiled: to the recording, to the -d logs
 * and to perf. Every pointer is the JIT's, and good only during the call that passes it. */
#ifndef RECORD_CODE_REGION_H
#define RECORD_CODE_REGION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The figures that the translator counts for each translation; docs/metrics.md defines them. They
 * are the store's columns in this order: add at the end. */
#define REC_METRICS(X) \
    X(ops)             \
    X(ops_opt)         \
    X(host_bytes)      \
    X(host_insns)      \
    X(cold_bytes)      \
    X(probe_bytes)     \
    X(spills)          \
    X(syncs)           \
    X(fills)           \
    X(helper_calls)

typedef struct {
#define X(name) uint32_t name;
    REC_METRICS(X)
#undef X
} RecMetrics;

/* What a stretch of host code is for. These values are stored: add at the end. */
typedef enum {
    REC_ROLE_OP,      /* an IR op, with the fills and spills that it needed */
    REC_ROLE_ENTRY,   /* before the first instruction: target check, poll, heat, register loads */
    REC_ROLE_EXIT,    /* leaving the block: write-backs, jumps, link stubs, the return check */
    REC_ROLE_COUNTER, /* a probe: an execution counter, and any jump that it needs */
    REC_ROLE_MARKER,  /* a probe: a marker. One that ends in `ptwrite eax` (f3 0f ae e0) is not
                         decoded by Capstone 4 */
    REC_ROLE_VALUE,   /* a probe: the values of a site */
} RecRole;

static inline bool rec_role_is_probe(RecRole role)
{
    return role >= REC_ROLE_COUNTER;
}

/* In order, the hot spans tile a translation's hot code and the cold spans its cold code. Both
 * hold only instructions. */
typedef struct {
    uint16_t op; /* the index in the packed optimised IR, marks included; 0 for an entry */
    uint16_t bytes;
    uint16_t insns;
    uint8_t role; /* RecRole */
    bool cold;
} RecSpan;

typedef struct {
    const uint8_t *data;
    uint32_t size;
} RecBytes;

/* Where code comes from. */
typedef struct {
    uint32_t module;  /* from rec_module; REC_ANONYMOUS for code that is in no ELF file */
    uint64_t address; /* the ELF address, or the run-time one for anonymous code */
} RecOrigin;

enum { REC_ANONYMOUS = 0 };

/* Counter i is the uint64_t at index i of each thread's array. */
enum { REC_MAX_COUNTERS = 1 << 25 };

#define REC_NO_COUNTER UINT32_MAX

/* A counter that runs down, so that one instruction both counts an entry to a first translation and
 * tells when it is hot. The entry that finds none left is not made. If the block ends in a branch,
 * the next counter is an ordinary one, of the times that this was not taken. */
typedef struct {
    _Alignas(uint64_t) int32_t left;
    uint32_t granted; /* what `left` began as, with REC_GRANTED; 0 until the thread first comes */
} RecHeat;

/* No count has this bit in its upper half, so heats can be told from the other counters. */
#define REC_GRANTED (UINT32_C(1) << 31)

/* A counter as it is kept once its thread has ended: a heat that was granted becomes its entries.
 */
static inline uint64_t rec_settle_counter(uint64_t counter)
{
    int64_t left = (int32_t)counter;
    uint32_t granted = counter >> 32;
    return granted & REC_GRANTED ? (uint64_t)(granted - REC_GRANTED - (left > 0 ? left : 0))
                                 : counter;
}

/* The heat may have been settled. */
static inline uint64_t rec_heat_entries(uint64_t counter)
{
    int32_t entries = (int32_t)rec_settle_counter(counter);
    return entries > 0 ? entries : 0;
}

/* The counters of a translation that ends in an indirect transfer. Only a return has the second. */
typedef enum { REC_TABLE_MISSES, REC_WRONG_RETURNS, REC_MISS_COUNTERS } RecMiss;

typedef struct {
    uint64_t pc;
    RecOrigin origin;
    RecBytes guest;
    RecBytes insn_sizes; /* one byte for each guest instruction */
    bool spanning;
    uint32_t counter; /* counts its executions, or REC_NO_COUNTER if they follow from others */
    uint32_t misses;  /* the first of its RecMiss counters; 0 for none, as they follow others */
    RecMetrics metrics;
    RecBytes hot, cold; /* in the code cache, so `data` is also the host address */
    /* Empty unless RecConfig.jit or JitHooks.translated asks for them: */
    RecBytes ir, ir_opt; /* see ir/pack.h */
    const RecSpan *spans;
    uint32_t span_count;
} RecTranslation;

/* These values are stored: add at the end. */
typedef enum {
    REC_EDGE_ENTRY, /* from outside the region, by any means, a return to it included */
    REC_EDGE_FALLTHROUGH,
    REC_EDGE_BRANCH,
    REC_EDGE_JUMP,
    REC_EDGE_CALL,
    REC_EDGE_INDIRECT_JUMP, /* the targets of these three are known only with RecConfig.calls */
    REC_EDGE_INDIRECT_CALL,
    REC_EDGE_RETURN,
} RecEdgeKind;

enum { REC_OUTSIDE = -1 };

/* Why a block was left out of a region; docs/metrics.md explains them. These numbers are stored. */
#define REC_LIMITS(X)                            \
    X(REC_LIMIT_NONE, 0, "no way on")            \
    X(REC_LIMIT_SIZE, 1, "size")                 \
    X(REC_LIMIT_UNLIKELY, 2, "unlikely")         \
    X(REC_LIMIT_UNTRANSLATED, 3, "untranslated") \
    X(REC_LIMIT_REGION, 4, "other region")       \
    X(REC_LIMIT_EXIT, 5, "system call")

#define X(name, number, text) name = (number),
typedef enum { REC_LIMITS(X) REC_LIMIT_COUNT } RecLimit;
#undef X

/* The position of a stop that comes after an edge to a translation, and before its entry. */
enum { REC_BEFORE_ENTRY = -1 };

/* Only some edges and translations have counters. The rest follow, one unknown at a time, from
 * two equations for each translation, where the stops are those of rec_stop:
 *     its edges in  = executions + stops before entry
 *     executions    = its edges out + the other stops
 * A promoted region's first edge is its entry. A guarded transfer has two edges in a row: to the
 * expected target, and then for the guard's failures. */
typedef struct {
    int16_t from, to; /* indexes of the region's translations, or REC_OUTSIDE */
    uint8_t kind;     /* RecEdgeKind */
    uint8_t limit;    /* the RecLimit that kept its target out of a promoted region */
    uint32_t counter; /* or REC_NO_COUNTER */
    uint64_t target;  /* the run-time address that a direct edge leads to */
} RecEdge;

enum { REC_HOST_REGS = 32, REC_NO_GLOBAL = UINT8_MAX };

/* How a block stands in a promoted region. The store keeps these bytes as they are. */
typedef struct {
    uint8_t depth;               /* the inlined calls that it is within */
    uint8_t held[REC_HOST_REGS]; /* at its start, by host register: a global, or REC_NO_GLOBAL */
} RecMember;

/* Every block is first translated alone, just before it first runs. A hot one is translated again,
 * with its neighbours, and its first translation then falls out of use. */
typedef struct {
    uint32_t first_id; /* translation i has the id first_id + i; also the region's id */
    bool promoted;     /* false for a first translation */
    const RecTranslation *translations;
    uint32_t translation_count;
    const RecEdge *edges; /* none unless RecConfig.exec */
    uint32_t edge_count;
    bool heated; /* its one translation's counter is a RecHeat, and it has no edge in */
    /* If it is promoted: */
    RecLimit ended_by;
    const RecMember *members;
} RecRegion;

#endif
