/* What the back end is told about a region, its plan, and what it tells of the code that it made.
 */
#ifndef X86_CORE_REGION_H
#define X86_CORE_REGION_H

#include "record/code/region.h"
#include "record/code/site.h"
#include "x86/core/frame.h"

typedef struct X86 X86;

enum {
    X86_STUB_BYTES = X86_PAGE,
    X86_MAX_REGION_BYTES = 256 * IR_MAX_OPS, /* of hot code, and of cold */
    NO_GLOBAL = UINT8_MAX,
};

typedef struct {
    bool pin, returns, lookup, hardfp, v3;
    unsigned regs;
    bool ptwrite;        /* markers are PTWRITE instructions, and not stores */
    bool calls, entries; /* what probes report: transfers, and entries to blocks */
} X86Options;

/* For each host register, the global whose only true copy it holds, or NO_GLOBAL. Every other
 * global is in its home. Between regions one map holds, the *pinned* one. */
typedef struct {
    uint8_t global[REG_COUNT];
} RegMap;

/* The places in a block where probes can stand. */
typedef enum {
    X86_AT_BODY,
    X86_AT_TAKEN, /* also an indirect jump, call or return */
    X86_AT_NEXT,  /* for a call, after the return */
    X86_PLACE_COUNT,
} X86Place;

static inline const IrEdge *x86_edge_at(const IrBlock *block, X86Place place)
{
    return place == X86_AT_TAKEN ? &block->taken : &block->next;
}

/* A place where a block runs on into another function. */
typedef struct {
    uint64_t pc;
    int untallied; /* instructions retired before it that the frame's total lacks at the block's end
                    */
} X86Fall;

typedef struct {
    uint32_t counter;  /* or REC_NO_COUNTER */
    uint32_t marker;   /* or 0 */
    uint32_t reports;  /* the translation's id if this is reported, or 0 */
    uint8_t kind;      /* of what is reported: a RecEdgeKind, or REC_EDGE_ENTRY for any entry */
    int16_t retires;   /* to add to the frame's totals of instructions */
    int16_t untallied; /* instructions retired at the report that those totals still lack */
    uint8_t
        fall_count; /* on an edge: those of the block that it leaves, which are reported first */
    const X86Fall *falls;
} X86Probes;

#define X86_NO_PROBES ((X86Probes){.counter = REC_NO_COUNTER})

typedef struct {
    RegMap map; /* at its start and its end */
    bool polls;
    X86Place aside; /* of a branch: the edge that the conditional jump takes */
    X86Probes probes[X86_PLACE_COUNT];
} X86BlockPlan;

/* A region's value sites, in the order of their ops: a block's first for its arguments, its last
 * for its result. Emitting fills in their `bytes`. */
typedef struct {
    unsigned count;
    IrRef ops[IR_MAX_OPS];
    RecSite items[IR_MAX_OPS];
    const RecWord *words[IR_MAX_OPS]; /* NULL for an access */
} X86Sites;

typedef struct {
    X86BlockPlan blocks[IR_MAX_BLOCKS];
    X86Probes entry;
    uint32_t heat;       /* the counter of its RecHeat, or REC_NO_COUNTER */
    bool indirect_entry; /* indirect jumps are expected, so their check is in line */
    uint32_t first_link;
    X86Sites *sites; /* or NULL */
} X86Plan;

typedef enum { X86_LINK_JUMP, X86_LINK_HOT, X86_LINK_EXIT } X86LinkKind;

/* A way out to a known address. It leads to `stub`, which comes back with X86_LEFT_LINK, until an
 * X86_LINK_JUMP is patched. */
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

/* A *point* says where the guest is. Host code from `offset` to the next point's belongs to one
 * guest instruction. */
typedef struct {
    uint32_t offset : 31; /* from the start of the region's hot or cold code */
    uint32_t probe : 1;   /* the code is a probe's */
    uint8_t block;
    int8_t insn;  /* its index in the block, or an X86_BEFORE value */
    uint16_t map; /* true wherever the code can stop: 0 is the pinned map, and n is maps[n - 1] */
} X86Point;

enum { X86_HOT, X86_COLD };

/* The arrays are the X86's, until the next x86_emit. */
typedef struct {
    const uint8_t *entry;   /* for direct jumps */
    const uint8_t *polled;  /* the same, past any poll */
    const uint8_t *checked; /* for indirect jumps, with the target in rax. NULL if none is expected
 before the block is compiled again */
    uint8_t *end[2];
    const X86Link *links;
    const X86Point *points[2];
    const RegMap *maps;
    unsigned link_count, point_count[2], map_count;
} X86Code;

#endif
