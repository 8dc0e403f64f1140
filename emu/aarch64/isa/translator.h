/* What all that turns AArch64 instructions to IR shares. Translation is plain: get the sources,
 * compute, set the destination. An instruction that faults has changed no register that it needs
 * to run again. No call has two arguments that emit ops, since C leaves their order open. */
#ifndef EMU_AARCH64_ISA_TRANSLATOR_H
#define EMU_AARCH64_ISA_TRANSLATOR_H

#include "emu/aarch64/isa/fields.h"
#include "emu/aarch64/isa/helpers.h"
#include "emu/aarch64/isa/registers.h"
#include "ir/status.h"

/* The flags, if an instruction of this block has set them. */
typedef struct {
    bool known;
    int64_t how;
    IrRef a, b;   /* the operands; b is absent under IR_HOW_SMALL */
    IrRef result; /* or absent */
    IrRef carry;  /* absent, or 0 or 1 for IR_HOW_CARRY */
    IrRef chosen; /* absent, or 0 or 1 for IR_HOW_COMPUTED */
} A64Status;

typedef struct {
    IrFunc *func;
    const IrSource *source;
    uint64_t pc;
    uint32_t word;
    A64Status status;
    struct {
        uint64_t next_pc;
        uint32_t word;
        IrRef source;
    } rbit; /* the block's latest */
    /* For simd/: each vector register's value, if the block has touched it; and its latest cnt. */
    IrRef vectors[A64_VECTOR_COUNT];
    struct {
        IrRef source, result;
    } counted;
    bool ended;
} A64Translator;

static inline unsigned field(const A64Translator *t, unsigned low, unsigned width)
{
    return a64_field(t->word, low, width);
}

static inline bool bit(const A64Translator *t, unsigned number)
{
    return a64_bit(t->word, number);
}

/* The register that a field numbers. */
static inline unsigned reg(const A64Translator *t, unsigned low)
{
    return a64_register(t->word, low);
}

static inline IrRef emit(A64Translator *t, IrCode code, IrType type, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = type, .arg = {a, b}});
}

static inline IrRef emit_imm(A64Translator *t, IrCode code, IrType type, IrRef a, int64_t imm)
{
    return ir_emit(t->func, (IrOp){code, type, 0, {a}, type == IR_I32 ? (int32_t)imm : imm});
}

static inline IrRef emit_aux(A64Translator *t, IrCode code, unsigned aux, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .aux = aux, .arg = {a, b}});
}

static inline IrRef constant(A64Translator *t, uint64_t value)
{
    return emit_imm(t, IR_CONST, IR_I64, 0, (int64_t)value);
}

static inline IrRef choose(A64Translator *t, IrRef condition, IrRef if_set, IrRef if_zero)
{
    return ir_emit(t->func, (IrOp){IR_SELECT, IR_I64, 0, {condition, if_set, if_zero}, 0});
}

/* An integer global; so register 31 is sp. */
static inline IrRef get(A64Translator *t, unsigned global)
{
    return emit_aux(t, IR_GET, global, 0, 0);
}

static inline void set(A64Translator *t, unsigned global, IrRef value)
{
    emit_aux(t, IR_SET, global, value, 0);
}

/* Register 31 is the zero register. */
static inline IrRef get_x(A64Translator *t, unsigned number)
{
    return number == A64_ZR ? constant(t, 0) : get(t, number);
}

static inline void set_x(A64Translator *t, unsigned number, IrRef value)
{
    if (number != A64_ZR)
        set(t, number, value);
}

static inline IrRef without_tag(A64Translator *t, IrRef address)
{
    return emit_imm(t, IR_SAR, IR_I64, emit_imm(t, IR_SHL, IR_I64, address, 8), 8);
}

/* A data address, less its tag if the thread uses tags. Until it does, one makes an access fault.
 */
static inline IrRef untagged(A64Translator *t, IrRef address)
{
    return t->source->mode & A64_MODE_TAGGED ? without_tag(t, address) : address;
}

/* Has a routine do the instruction. */
static inline IrRef emit_routine(A64Translator *t, unsigned helper, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){IR_ROUTINE, IR_I64, helper, {a, b}, t->word});
}

static inline uint64_t next_pc(const A64Translator *t)
{
    return t->pc + A64_INSN_BYTES;
}

static inline void end(A64Translator *t, IrOp op, uint64_t taken, uint64_t next)
{
    ir_end_block(t->func, op, taken, next);
    t->ended = true;
}

static inline void undefined(A64Translator *t)
{
    end(t, (IrOp){.code = IR_TRAP, .aux = IR_CAUSE_ILLEGAL}, 0, 0);
}

/* status.c */

/* Sets the flags. `status.b` may be absent, and then the second operand is `imm`. If
 * `keeps_result`, the globals get the result in place of the first operand, which need not then be
 * kept. */
void a64_set_status(A64Translator *t, A64Status status, int64_t imm, bool keeps_result);
/* From a value with NZCV at IR_HOW_GIVEN_SHIFT, and no other bit set. */
void a64_give_status(A64Translator *t, IrRef how);
/* A `cmp`, not yet emitted, that says whether a condition of four bits holds. */
IrOp a64_condition(A64Translator *t, unsigned condition);

#endif
