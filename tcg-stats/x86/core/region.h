/* What the back end is told about a region, its plan, and what it tells of the code that it made.
 */
#ifndef X86_CORE_REGION_H
#define X86_CORE_REGION_H

#include "record/code/model_site.h"
#include "record/code/region.h"
#include "record/code/site.h"
#include "x86/core/frame.h"

typedef struct X86 X86;

enum {
    X86_STUB_BYTES = 3 * X86_PAGE,
    X86_POOL_BYTES = 1 << 20,                /* of constant vectors, after the stubs */
    X86_MAX_REGION_BYTES = 256 * IR_MAX_OPS, /* of hot code, and of cold */
    NO_GLOBAL = UINT8_MAX,
};

typedef struct {
    bool pin, inherit, returns, lookup, guards, hardfp, v3;
    bool aes, sha; /* the host's instructions may be used; the first has those for vclmul */
    unsigned regs;
    bool ptwrite;        /* markers are PTWRITE instructions, and not stores */
    bool misses;         /* the stubs count each RecMiss */
    bool calls, entries; /* what probes report: transfers, and entries to blocks */
    Model model;
} X86Options;

/* Where the globals are wherever control can come from several places. Between regions one map
 * holds, the *pinned* one. */
typedef struct {
    uint8_t global[REG_COUNT]; /* the one that each host register holds, or NO_GLOBAL */
    uint32_t used;             /* a bit for each register that holds one */
    IrSet stale; /* the globals whose homes may be out of date: all are in registers */
} RegMap;

static inline void map_assign(RegMap *map, Reg reg, unsigned global, bool stale)
{
    if (map->used & 1U << reg)
        map->stale &= ~ir_bit(map->global[reg]);
    map->global[reg] = (uint8_t)global;
    map->used |= 1U << reg;
    map->stale |= stale ? ir_bit(global) : 0;
}

/* The places in a block where probes can stand. */
typedef enum {
    X86_AT_BODY,
    X86_AT_TAKEN,  /* also an indirect jump, call or return */
    X86_AT_NEXT,   /* for a call, after the return */
    X86_AT_MISSED, /* an indirect transfer that does not go where `taken` expects */
    X86_PLACE_COUNT,
} X86Place;

static inline const IrEdge *x86_edge_at(const IrBlock *block, X86Place place)
{
    return place == X86_AT_TAKEN ? &block->taken : &block->next;
}

static inline float x86_edge_chance(const IrBlock *block, const IrEdge *edge)
{
    return edge->weight < block->weight ? edge->weight / block->weight : 1;
}

/* Whether the edge goes on after a call that the host makes. A jump out of an inlined callee can be
 * one: it makes the call that was left out. */
static inline bool x86_is_return_point(const IrFunc *func, const IrBlock *block, X86Place place)
{
    return place == X86_AT_NEXT && block->next.pc && block->taken.block == IR_OUTSIDE &&
           ir_is_transfer(ir_last_op(func, block)->code);
}

/* A place where a block runs on into another function. */
typedef struct {
    uint64_t pc;
    int untallied; /* instructions retired before it that the frame's total lacks at the block's end
                    */
} X86Fall;

/* Which of a branch's edges the model is told of. */
typedef enum { X86_NO_OUTCOME, X86_NOT_TAKEN, X86_TAKEN } X86Outcome;

typedef struct {
    uint32_t counter;  /* or REC_NO_COUNTER */
    uint32_t marker;   /* or 0 */
    uint32_t reports;  /* the translation's id if this is reported, or 0 */
    uint8_t kind;      /* of what is reported: a RecEdgeKind, or REC_EDGE_ENTRY for any entry */
    int16_t retires;   /* to add to the frame's totals of instructions */
    int16_t untallied; /* instructions retired at the report that those totals still lack */
    uint8_t outcome;   /* X86Outcome */
    uint8_t tallies;   /* to add to IrCpu.retired */
    uint8_t
        fall_count; /* on an edge: those of the block that it leaves, which are reported first */
    const X86Fall *falls;
} X86Probes;

#define X86_NO_PROBES ((X86Probes){.counter = REC_NO_COUNTER})

/* When an indirect transfer may have ended the call that is being counted, by how the guest's stack
 * pointer compares with the one that the call began with. */
typedef enum { X86_WATCH_NEVER, X86_WATCH_ABOVE, X86_WATCH_NOT_BELOW } X86Watch;

typedef struct {
    int parent;         /* the block whose places it inherits, or IR_OUTSIDE */
    const RegMap *map;  /* at its start, if it has no parent */
    const RegMap *goal; /* the one that must most likely hold next */
    bool polls;
    uint8_t watch;  /* X86Watch */
    X86Place aside; /* of a branch: the edge that the conditional jump takes */
    X86Probes probes[X86_PLACE_COUNT];
    uint32_t misses; /* as in RecTranslation */
} X86BlockPlan;

/* A region's value sites, in the order of their ops: a block's first for its arguments, its last
 * for its result. Emitting fills in their `bytes`. */
typedef struct {
    unsigned count;
    IrRef ops[IR_MAX_OPS];
    RecSite items[IR_MAX_OPS];
    const RecWord *words[IR_MAX_OPS]; /* NULL for an access */
} X86Sites;

/* The places where a region asks the model, in the order of their ops. */
typedef struct {
    unsigned count;
    IrRef ops[2 * IR_MAX_OPS];
    uint64_t
        addresses[2 * IR_MAX_OPS]; /* of the line that is fetched, or else of the instruction */
    ModelSite items[2 * IR_MAX_OPS];
} X86ModelSites;

typedef struct {
    X86BlockPlan blocks[IR_MAX_BLOCKS];
    RegMap maps[IR_MAX_BLOCKS]; /* of its loops */
    X86Probes entry;
    uint32_t heat;       /* the counter of its RecHeat, or REC_NO_COUNTER */
    bool indirect_entry; /* indirect jumps are expected, so their check is in line */
    bool defers;         /* ops may be left to stop maps and side exits */
    bool movable;        /* an X86Image may be made of it */
    uint32_t first_link;
    X86Sites *sites;                  /* or NULL */
    RecMember *members;               /* or NULL. Emitting fills in their `held` */
    const uint32_t *element_counters; /* by `elements` op: as in a RecTally; or NULL */
    const X86ModelSites *model;       /* or NULL */
} X86Plan;

typedef enum { X86_LINK_JUMP, X86_LINK_CALL, X86_LINK_HOT, X86_LINK_EXIT } X86LinkKind;

/* A way out to a known address. It leads to `stub`, which comes back with X86_LEFT_LINK, until a
 * jump or a call is patched. */
typedef struct {
    uint64_t pc;
    uint8_t *displacement, *stub;
    uint8_t kind;  /* X86LinkKind */
    uint8_t cause; /* of an X86_LINK_EXIT */
} X86Link;

enum {
    X86_BEFORE_ENTRY = -1,
    X86_BEFORE_REGION = -2, /* nothing has been counted yet */
};

enum { X86_FROM_IMM = UINT16_MAX };

/* A *stop map* is a list of these. Each gives a global's value as an op on words of the X86Frame,
 * whose `regs` are the host's. The other globals are as in the pinned map. A vector is `aux` bytes
 * from `imm`, and then zeros. That is an address if from[0] is X86_FROM_IMM, and else an offset in
 * the frame. */
typedef struct {
    uint8_t global;
    uint8_t code, aux; /* as in IrOp */
    uint8_t type : 7;
    uint8_t is_last : 1;
    uint16_t from[2]; /* each the index of a word, or X86_FROM_IMM */
    int64_t imm;
} X86Fix;

/* A *point* says where the guest is. Host code from `offset` to the next point's belongs to one
 * guest instruction. */
typedef struct {
    uint32_t offset : 23; /* from the start of the region's hot or cold code */
    uint32_t probe : 1;   /* the code is a probe's */
    uint32_t block : 8;
    int32_t insn : 8;    /* its index in the block, or an X86_BEFORE value */
    uint32_t fixes : 24; /* wherever the code can stop: 1 + the start of its stop map; 0 for none */
} X86Point;

enum { X86_HOT, X86_COLD };

/* The arrays are the X86's, until it next makes code, unless `in_image` says otherwise. */
typedef struct {
    const uint8_t *entry;  /* for direct jumps */
    const uint8_t *polled; /* the same, past any poll */
    /* For indirect jumps, with the target in rax. NULL if none is expected before the block is
     * compiled again. */
    const uint8_t *checked;
    uint8_t *end[2];
    const X86Link *links;
    const X86Point *points[2];
    const X86Fix *fixes;
    unsigned link_count, point_count[2], fix_count;
    bool in_image; /* the points and the stop maps last as long as the X86Image that it is from */
} X86Code;

#endif
