/* What the back end's files share. */
#ifndef X86_CORE_BACKEND_H
#define X86_CORE_BACKEND_H

#include "x86/core/region.h"

#include <string.h>

/* 16-byte operands for SSE, by IrType less IR_F32 where there are two. */
typedef struct {
    uint64_t box[2], nan[2][2], sign[2][2], not_sign[2][2];
} X86Constants;

typedef struct {
    const X86Constants *constants;
    X86Left (*enter)(X86Frame *frame, const uint8_t *entry);
    const uint8_t *cursor_loaded; /* from here on, r15 is the cursor */
    const uint8_t *link;          /* eax is a link's index */
    const uint8_t *miss;          /* rax is an indirect jump's target */
    const uint8_t *wrong_return;  /* the same, and the return stack is not to be trusted */
    const uint8_t *stop;          /* called; rax is the value to report */
    const uint8_t *stopped;       /* the registers are already in the frame */
    const uint8_t *slow_op;       /* called; the result is in rax, and all else is kept */
    const uint8_t *call_c;        /* the same, for the C function of the frame in rax */
    const uint8_t *probes;        /* from here up to `wrong_return` are the stubs of probes */
    const void *value_packet;     /* 16 bytes that start with the header of an 8-byte PTW */
    /* By RecEdgeKind; called. rax is the target, which is kept, and edx the translation. */
    const uint8_t *follow[REC_EDGE_RETURN + 1];
} X86Stubs;

/* Where one IR value is. */
typedef struct {
    IrRef same;    /* the value that this is another name for; itself if none */
    uint16_t uses; /* still to come */
    Reg reg;
    uint8_t home; /* a global whose home holds it, or NO_GLOBAL */
    int16_t slot; /* its spill slot, or -1 */
    uint8_t hint; /* the global that it will become, or NO_GLOBAL */
    bool last;    /* of a `set`: the block does not write that global again */
    IrSet unseen; /* the globals that are overwritten before anything after this op can see them */
} Value;

/* The register allocator's state, within one block. */
typedef struct {
    const RegMap *goal; /* the block's own map */
    RegMap now;
    IrRef holds[REG_COUNT];
    unsigned used_at[REG_COUNT];
    uint32_t locked; /* the current op's operands */
    IrSet bound;     /* the globals in `now` */
    Reg reg_of[IR_MAX_GLOBALS], goal_of[IR_MAX_GLOBALS];
    IrRef in_home[IR_MAX_GLOBALS];
    int16_t slots;
    Value values[IR_MAX_OPS];
} Allocator;

typedef struct {
    uint8_t *displacement;
    int block;
} Fixup;

enum { MAX_SPANS = 2 * IR_MAX_OPS + 32 * IR_MAX_BLOCKS, MAX_POINTS = 2 * MAX_SPANS };

/* The account of the code emitted so far: its spans, points and metrics. */
typedef struct {
    uint8_t *start[2];
    Asm accounted[2]; /* how far each half has been put into spans */
    RecTranslation *translation;
    RecRole role;
    uint16_t op;
    X86Point point; /* what the code being emitted belongs to */
    unsigned span_count, point_count[2], map_count;
    RecSpan spans[MAX_SPANS];
    X86Point points[2][MAX_POINTS];
    RegMap maps[IR_MAX_OPS];
} Ledger;

struct X86 {
    const IrGuest *guest;
    X86Options options;
    X86Stubs stubs;
    RegMap pinned;
    /* What the allocator may use. The first `temps` are in no map. */
    struct {
        Reg regs[16];
        unsigned count, temps;
    } classes[IR_CLASS_COUNT];

    const IrFunc *func;
    const X86Plan *plan;
    const IrOp *op; /* the one being lowered */
    IrRef ref;
    Asm halves[2];
    Asm *as; /* the half being written */
    const uint8_t *labels[IR_MAX_BLOCKS];
    unsigned fixup_count, link_count, next_site;
    Fixup fixups[2 * IR_MAX_BLOCKS];
    X86Link links[4 * IR_MAX_BLOCKS + 1];
    Ledger ledger;
    Allocator alloc;
};

#define FOR_EACH_CLASS(name) for (IrClass name = 0; (name) < IR_CLASS_COUNT; (name)++)

static inline IrClass reg_class(Reg reg)
{
    return reg >= XMM0 ? IR_CLASS_FLOAT : IR_CLASS_INT;
}

static inline bool same_map(const RegMap *a, const RegMap *b)
{
    return !memcmp(a, b, sizeof *a);
}

static inline Reg reg_in_map(const RegMap *map, unsigned global)
{
    const uint8_t *found = memchr(map->global, (int)global, REG_COUNT);
    return found ? (Reg)(found - map->global) : NO_REG;
}

static inline Opcode width_of(const IrOp *op)
{
    return op->type == IR_I32 ? 0 : WIDE;
}

static inline const RegMap *map_after(const X86 *x86, const X86Plan *plan, const IrEdge *edge)
{
    return edge->block == IR_OUTSIDE ? &x86->pinned : &plan->blocks[edge->block].map;
}

static inline RecMetrics *metrics(const X86 *x86)
{
    return &x86->ledger.translation->metrics;
}

/* ledger.c */
void ledger_begin_region(X86 *x86);
void ledger_begin_block(X86 *x86, unsigned block, RecTranslation *translation);
void ledger_end_block(X86 *x86);
/* The code from here on has this role, for the op with this index in the packed IR. */
void ledger_span(X86 *x86, RecRole role, unsigned op);
/* As ledger_span, for the same op. Returns the role before. */
RecRole ledger_role(X86 *x86, RecRole role);
/* The code from here on belongs to this instruction. */
void ledger_insn(X86 *x86, int insn);
/* The next instruction emitted can stop, with the globals as in `map`. */
void ledger_can_stop(X86 *x86, const RegMap *map);
/* Switches to cold code, which a jump with this condition leads to; and back, where `resume` first
 * emits a jump to the hot code that follows. */
void begin_cold_if(X86 *x86, Cc cc);
void begin_cold_from(X86 *x86, uint8_t *displacement);
void begin_cold(X86 *x86);
void end_cold(X86 *x86, bool resume);

/* alloc.c. To lower an op, ask for its operands, and then for its result's register, which can be
 * any of theirs. */
void alloc_begin_block(X86 *x86, const IrBlock *block, const RegMap *map);
/* Lowers an op of the family MOVE. */
void alloc_move_op(X86 *x86);
void alloc_end_op(X86 *x86);
/* A register, memory or a 32-bit immediate; no immediate; a register. An absent operand is imm. */
Operand use_any(X86 *x86, int index);
Operand use_rm(X86 *x86, int index);
Reg use_reg(X86 *x86, int index);
/* As use_reg, but it may load the value into rax. */
Reg use_reg_or_rax(X86 *x86, int index);
Operand use_reg_or_imm(X86 *x86, int index);
Reg define(X86 *x86);
/* As define, where the next instruction can fault instead of writing the result. */
Reg define_after_fault(X86 *x86);
/* Where a live value is just now. It changes nothing and counts nothing. */
Operand alloc_peek(X86 *x86, IrRef ref);
/* Empties a register, and keeps the operands out of it. Call it before asking for them. */
void clobber(X86 *x86, Reg reg);
Reg clobber_any(X86 *x86, IrClass class);

/* remap.c. Moves the globals from one map to another, keeping the flags and rax. */
void emit_remap(X86 *x86, const RegMap *from, const RegMap *to);

#endif
