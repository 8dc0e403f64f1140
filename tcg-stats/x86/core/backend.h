/* What the back end's files share. */
#ifndef X86_CORE_BACKEND_H
#define X86_CORE_BACKEND_H

#include "x86/core/values.h"

#include <string.h>

/* 16-byte operands for SSE, by IrType less IR_F32 where there are two. */
typedef struct {
    uint64_t upper_half[2], lower_half[2];
    uint64_t nan[2][2], sign[2][2], not_sign[2][2];
} X86Constants;

typedef struct {
    const X86Constants *constants;
    X86Left (*enter)(X86Frame *frame, const uint8_t *entry);
    const uint8_t *cursor_loaded; /* from here on, r15 is the cursor */
    const uint8_t *link;          /* eax is a link's index */
    const uint8_t *miss;          /* rax is an indirect jump's target */
    const uint8_t *wrong_return;  /* the same, and the return stack is not to be trusted */
    const uint8_t *come_back;     /* with X86_LEFT_MISS; the target is in `value` */
    const uint8_t *stop;          /* called; rax is the value to report */
    const uint8_t *stopped;       /* the registers are already in the frame */
    const uint8_t *slow_op;       /* called; the result is in rax, and all else is kept */
    const uint8_t *routine;       /* likewise */
    const uint8_t *call_c;        /* the same, for the C function of the frame in rax */
    const uint8_t *status;    /* one for each form of `how`, which is in rcx; rdx is a, `value` b */
    const uint8_t *probes;    /* from here up to `wrong_return` are the stubs of probes */
    const void *value_packet; /* 16 bytes that start with the header of an 8-byte PTW */
    const uint8_t *watched[2]; /* as `miss`, for a jump and a return that an X86Watch caught */
    /* Called, with an address in rax: by log2 of the size for data, and for an instruction's line.
     */
    const uint8_t *model_access[5], *model_fetch;
    const uint8_t *model_range; /* an X86ModelRange */
    /* By RecEdgeKind; called. rax is the target, which is kept, and edx the translation. */
    const uint8_t *follow[REC_EDGE_RETURN + 1];
} X86Stubs;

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
    unsigned span_count, point_count[2];
    RecSpan spans[MAX_SPANS];
    X86Point points[2][MAX_POINTS];
    GArray *fixes;
} Ledger;

/* The arms that are being lowered. The later ones are cold code already, so their own cold code
 * lies among them, and is jumped over. */
typedef struct {
    bool is_later;
    uint8_t *failed, *over_cold; /* jumps' displacements */
    Places at_failure;
    RegMap meeting;
    const RegMap *goal;
    Fate fates_at_failure[IR_MAX_GLOBALS], fates_at_meeting[IR_MAX_GLOBALS];
} Arms;

typedef struct {
    uint8_t *base;
    size_t used, gap;  /* the gap comes before each new constant */
    GHashTable *known; /* of IrVector; NULL while it is empty */
} VectorPool;

struct X86 {
    const IrGuest *guest;
    X86Options options;
    X86Stubs stubs;
    RegMap pinned;
    unsigned vector_bytes; /* 0 if there can be no vector ops, not even basic ones */
    VectorPool pool;
    /* What the allocator may use. The pinned map leaves the first `temps` free, and a loop's the
     * first `loop_temps`. */
    struct {
        Reg regs[16];
        unsigned count, temps, loop_temps;
    } classes[IR_CLASS_COUNT];

    const IrFunc *func;
    const X86Plan *plan;
    const IrOp *op; /* the one being lowered */
    IrRef ref;
    Asm halves[2];
    Asm *as; /* the half being written */
    const uint8_t *labels[IR_MAX_BLOCKS];
    const uint8_t
        *resumes[IR_MAX_BLOCKS]; /* by inlined call: where its late calls return, or NULL */
    unsigned fixup_count, link_count, next_site, next_model_site;
    Fixup fixups[2 * IR_MAX_BLOCKS];
    X86Link links[4 * IR_MAX_BLOCKS + 1];
    Arms arms;
    Ledger ledger;
    Allocator alloc;
    Fields fields;
};

#define FOR_EACH_CLASS(name) for (IrClass name = 0; (name) < IR_CLASS_COUNT; (name)++)

static inline Reg reg_in_map(const RegMap *map, unsigned global)
{
    const uint8_t *found = memchr(map->global, (int)global, REG_COUNT);
    return found ? (Reg)(found - map->global) : NO_REG;
}

/* As home_of, for a vector too. */
static inline Operand any_home(const X86 *x86, unsigned global)
{
    if (!ir_is_vector_global(x86->guest, global))
        return home_of(global);
    size_t offset = (size_t)(global - x86->guest->global_count) * x86->vector_bytes;
    Operand home = in_frame((ptrdiff_t)(offsetof(X86Frame, cpu.vectors) + offset));
    home.vector_bytes = (uint8_t)x86->vector_bytes;
    return home;
}

static inline Opcode width_of(const IrOp *op)
{
    return op->type == IR_I32 ? 0 : WIDE;
}

/* For an atomic op. The instruction is one whose form for bytes has the opcode before it. */
static inline Opcode at_size_of(const IrOp *op, Opcode opcode)
{
    if (op->type == IR_I8)
        return (opcode - 1) | BYTE_REG | BYTE_RM;
    return opcode | (op->type == IR_I16 ? P_66 : width_of(op));
}

static inline Operand immediate_of(const IrOp *op)
{
    return immediate(op->type == IR_I32 ? (int32_t)op->imm : op->imm);
}

/* The map that must hold after an edge, or NULL if its target inherits. */
static inline const RegMap *map_after(const X86 *x86, const X86Plan *plan, const IrEdge *edge)
{
    if (edge->block == IR_OUTSIDE)
        return &x86->pinned;
    return plan->blocks[edge->block].parent == IR_OUTSIDE ? plan->blocks[edge->block].map : NULL;
}

static inline RecMetrics *metrics(const X86 *x86)
{
    return &x86->ledger.translation->metrics;
}

static inline bool in_later_arm(const X86 *x86)
{
    return x86->arms.is_later;
}

static inline void count_helper_call(const X86 *x86)
{
    metrics(x86)->helper_calls += !in_later_arm(x86);
}

/* constants.c. What these return lasts until the pool is cleared. */
const IrVector *vector_constant(X86 *x86, const IrVector *value);
Operand vector_repeating(X86 *x86, uint64_t word);
/* Where IR_MAX_PREFIX bytes of ones end, and a vector more than as many zeros start. */
const uint8_t *vector_end_of_ones(X86 *x86);
/* The constant in which a byte lies, or NULL. */
const IrVector *vector_constant_at(const VectorPool *pool, const uint8_t *address);
bool vector_pool_is_full(const VectorPool *pool); /* so that another region might not fit */
void vector_pool_clear(VectorPool *pool);
/* Between these, each constant gets a new place, beside no other. The first returns the pool as it
 * was, for the second. */
VectorPool vector_pool_begin_trial(VectorPool *pool);
void vector_pool_end_trial(VectorPool *pool, VectorPool before);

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
/* The next instruction emitted can stop, with this stop map. */
void ledger_can_stop(X86 *x86, const X86Fix *fixes, unsigned count);
/* Switches to cold code, which a jump with this condition leads to; and back, where `resume` first
 * emits a jump to the hot code that follows. */
void begin_cold_if(X86 *x86, Cc cc);
void begin_cold_from(X86 *x86, uint8_t *displacement);
void begin_cold(X86 *x86);
void end_cold(X86 *x86, bool resume);

/* simple.c: result = op(a, b), for an op that can be deferred or a shift by a constant. It may use
 * rax and the flags. `b` is no wide immediate. */
void emit_simple(X86 *x86, const IrOp *op, Reg result, Operand a, Operand b);
/* Compares as `op` would, and returns when its condition holds. It may use rax. */
Cc emit_compare(Asm *as, const IrOp *op, Operand a, Operand b);
Opcode extending_load(IrAccess access);

/* --- The allocator; x86/core/values.h has its terms --- */

/* survey.c */
void alloc_survey(X86 *x86);

/* globals.c */
void alloc_init(X86 *x86);
void alloc_begin_region(X86 *x86);
void alloc_begin_block(X86 *x86, unsigned index);
/* Notes which global's value each register holds now. */
void alloc_list_held(X86 *x86, uint8_t held[REC_HOST_REGS]);
/* Lowers an op of the family MOVE. */
void alloc_move_op(X86 *x86);
/* Puts the globals where `map` has them. It may use rax and the flags. */
void alloc_conform(X86 *x86, const RegMap *map);
/* Makes the homes of these globals hold their values. It may use rax and the flags. */
void alloc_put_home(X86 *x86, IrSet globals);
/* Before C code that may change the vector globals: leaves them only at home. */
void alloc_forget_vectors(X86 *x86);
/* A map that takes little to conform to from here, and little to go on from. */
void alloc_map_here(X86 *x86, RegMap *map);
bool alloc_conforms(const X86 *x86, const RegMap *map);
/* These emit nothing: they say where everything is from here on. */
void alloc_start_from(X86 *x86, const RegMap *map);
void alloc_restore(X86 *x86, const Places *places);
/* Says which map must most likely hold next, and what will become of the globals. */
void alloc_expect(X86 *x86, const RegMap *goal, const Fate fates[IR_MAX_GLOBALS]);

/* operands.c. To lower an op, ask for its operands, and then for its result's register, which can
 * be any of theirs. */
bool alloc_defer(X86 *x86); /* true if the op need not be lowered */
void alloc_end_op(X86 *x86);
/* A register, memory or a 32-bit immediate; no immediate; a register. An absent operand is imm. */
Operand use_any(X86 *x86, int index);
Operand use_rm(X86 *x86, int index);
Reg use_reg(X86 *x86, int index);
/* As use_reg, but it may load the value into rax. */
Reg use_reg_or_rax(X86 *x86, int index);
Operand use_reg_or_imm(X86 *x86, int index);
/* Wherever it is: this emits nothing, and an immediate can be of any size. */
Operand use_place(X86 *x86, int index);
/* Whether the operand is a constant, and which. */
bool use_constant(X86 *x86, int index, uint64_t *constant);
/* The same for a vector, or NULL. */
const IrVector *use_vector_constant(X86 *x86, int index);
bool is_held(X86 *x86, int index); /* in a register */
/* Whether a register that holds a float or a vector has zeros after so many bytes; and to say so of
 * the result. */
bool ends_in_zeros(X86 *x86, int index, unsigned bytes);
void define_zeros_after(X86 *x86, unsigned bytes);
/* Of a load or a store. It may use rax. */
Operand use_address(X86 *x86);
/* If the first operand is a deferred `and` or `cmp`, returns that and gives its operands; else
 * NULL. */
const IrOp *use_test(X86 *x86, Operand *a, Operand *b);
Reg define(X86 *x86);
/* As define, where the next instruction can fault instead of writing the result. */
Reg define_after_fault(X86 *x86);
/* Empties a register, and keeps the operands out of it. Call it before asking for them. */
void clobber(X86 *x86, Reg reg);
Reg clobber_any(X86 *x86, IrClass class);
/* For probes, as these change nothing and count nothing: where a value is, which for a deferred one
 * is rax or xmm0, with the flags lost; and whether a register holds anything of use. */
Operand alloc_peek(X86 *x86, IrRef ref);
/* Of an access, if it is made of registers and a small constant. This emits nothing. */
bool alloc_peek_address(X86 *x86, Operand *address);
Operand alloc_peek_global(X86 *x86, unsigned global);
bool alloc_is_busy(X86 *x86, Reg reg);

/* stop_maps.c. The next instruction emitted can stop. */
void alloc_can_stop(X86 *x86);
/* After it has: brings every global to its home. */
void recover_globals(const X86 *x86, X86Frame *frame, const X86Fix *fixes);

#endif
