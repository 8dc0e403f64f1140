/* The back end: plans an IrFunc's registers and layout, and emits it as x86-64 code. An X86 holds
 * the shared stubs' addresses and the scratch memory for one translation at a time. */
#ifndef X86_X86_H
#define X86_X86_H

#include "base/error.h"
#include "record/code/region.h"
#include "record/code/site.h"
#include "record/config.h"
#include "x86/frame.h"

enum {
    X86_STUB_BYTES = X86_PAGE,
    X86_MAX_REGION_BYTES = 256 * IR_MAX_OPS, /* of hot code, and of cold */
    NO_GLOBAL = UINT8_MAX,
};

typedef struct {
    bool pin, returns, lookup, hardfp, v3;
    unsigned regs;
    RecMarkers markers;
    bool calls, entries; /* what probes report: transfers, and entries to blocks */
} X86Options;

/* For each host register, the global whose only true copy it holds, or NO_GLOBAL. Every other
 * global is in its home. Between regions one map holds, the *pinned* one. */
typedef struct {
    uint8_t global[REG_COUNT];
} RegMap;

typedef struct X86 X86;

/* Writes the stubs at `stubs`, which all generated code must be within 2 GiB of. */
X86 *x86_new(const IrGuest *guest, X86Options options, uint8_t *stubs, GError **error);
void x86_free(X86 *x86);

/* --- Compiling --- */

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

typedef struct {
    uint32_t counter; /* or REC_NO_COUNTER */
    uint32_t marker;  /* or 0 */
    uint32_t reports; /* the translation's id if this is reported, or 0 */
    uint8_t kind;     /* of what is reported: a RecEdgeKind, or REC_EDGE_ENTRY for any entry */
    int16_t retires;  /* to add to the frame's totals of instructions */
    int16_t ahead;    /* the true total at the report, less the frame's after that */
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
    RecSite sites[IR_MAX_OPS];
    const RecWord *words[IR_MAX_OPS]; /* NULL for an access */
} X86Watches;

typedef struct {
    X86BlockPlan blocks[IR_MAX_BLOCKS];
    X86Probes entry;
    uint32_t heat;       /* the counter of its RecHeat, or REC_NO_COUNTER */
    bool indirect_entry; /* indirect jumps are expected, so their check is in line */
    uint32_t first_link;
    X86Watches *watches; /* or NULL */
} X86Plan;

/* Fills in a plan with no probes; the caller may then set them, and must
 * set the fields from `heat` on. */
void x86_plan(const X86 *x86, const IrFunc *func, X86Plan *plan);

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
    X86_BEFORE_ENTRY = REC_BEFORE_ENTRY,
    X86_BEFORE_REGION = -2, /* nothing has been counted yet */
};

/* Host code from `offset` to the next site's belongs to one guest instruction. */
typedef struct {
    uint32_t offset; /* from the start of the region's hot or cold code */
    uint8_t block;
    int8_t insn;  /* its index in the block, or an X86_BEFORE value */
    uint16_t map; /* true wherever the code can stop: 0 is the pinned map, and n is maps[n - 1] */
} X86Site;

enum { X86_HOT, X86_COLD };

/* The arrays are the X86's, until the next x86_emit. */
typedef struct {
    const uint8_t *entry;   /* for direct jumps */
    const uint8_t *polled;  /* the same, past any poll */
    const uint8_t *checked; /* for indirect jumps, with the target in rax. NULL if none is expected
 before the block is compiled again */
    uint8_t *end[2];
    const X86Link *links;
    const X86Site *sites[2];
    const RegMap *maps;
    unsigned link_count, site_count[2], map_count;
} X86Code;

/* Emits hot code at start[X86_HOT] and cold code at start[X86_COLD]. For each block, fills in the
 * translation's code, its spans and the metrics from host_bytes on. */
X86Code x86_emit(X86 *x86, const IrFunc *func, const X86Plan *plan, uint8_t *const start[2],
                 RecTranslation *translations);

/* --- Running --- */

void x86_init_frame(const X86 *x86, X86Frame *frame);
void x86_drop_returns(X86Frame *frame);
/* What an empty jump slot holds. */
const uint8_t *x86_no_entry(const X86 *x86);

X86Left x86_run(const X86 *x86, X86Frame *frame, const uint8_t *entry);

/* After X86_LEFT_STOP: moves the globals that `map` (NULL for the pinned one) places in host
 * registers to their homes. */
void x86_recover(const X86 *x86, X86Frame *frame, const RegMap *map);

/* The rest are for signal handlers, on a ucontext_t. */

const uint8_t *x86_context_pc(const void *context);
/* Whether r15 holds the cursor at `pc`, which lies in the stubs. It does in all other code. */
bool x86_stub_has_cursor(const X86 *x86, const uint8_t *pc);
uint8_t *x86_context_cursor(void *context);
void x86_context_set_cursor(void *context, const uint8_t *cursor);
/* Copies the host's registers to X86Frame.regs. */
void x86_context_save(X86Frame *frame, void *context);
/* Makes the thread come back with X86_LEFT_STOP and X86_CAUSE_SIGNAL. */
void x86_context_stop(const X86 *x86, X86Frame *frame, void *context);
void x86_context_drop_returns(const X86Frame *frame, void *context);
/* If the instruction is a probe's `ptwrite`, steps over it and returns its payload's size; or 0. */
unsigned x86_context_ptwrite(void *context, uint64_t *payload);
/* If it is a probe's load of an argument from the guest's stack, makes it give 0. */
bool x86_context_skip_peek(void *context);

#endif
