/* What the handlers of insns.h share. They turn guest instructions to IR plainly: get the sources,
 * compute, set the destination. Whatever can stop comes before the first `set`. No call has two
 * arguments that emit ops, since C leaves their order open. */
#ifndef EMU_RISCV_TRANSLATOR_H
#define EMU_RISCV_TRANSLATOR_H

#include "emu/riscv/decode.h"
#include "emu/riscv/translate.h"

enum { RV_NEGATE_BOTH = IR_NEGATE_ADDEND | IR_NEGATE_PRODUCT };

typedef struct {
    IrFunc *func;
    RvMode mode;
    bool resuming;        /* see RV_MODE_RESUMING */
    unsigned masked_bits; /* RV_MASKED_BITS */
    RvInsn insn;
    uint64_t pc;
    IrOp op; /* the code, type and aux from the instruction's row */
    struct {
        uint64_t next_pc, value;
        unsigned rd;
    } auipc; /* the block's latest */
    bool has_vectors, ended;
} Translator;

#define X(name, mnemonic, encoding, operands, extension, class, handler, ...) \
    void rv_translate_##handler(Translator *t);
RV_INSNS(X)
#undef X

static inline IrRef emit(Translator *t, IrCode code, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .arg = {a, b}});
}

static inline IrRef emit_imm(Translator *t, IrCode code, IrRef a, int64_t imm)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .arg = {a}, .imm = imm});
}

static inline IrRef emit_aux(Translator *t, IrCode code, unsigned aux, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .aux = aux, .arg = {a, b}});
}

static inline IrRef emit_float(Translator *t, IrCode code, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = t->op.type, .arg = {a, b}});
}

/* The row's own op, with the instruction's immediate. */
static inline IrOp row_op(const Translator *t, IrRef a, IrRef b)
{
    return (IrOp){t->op.code, t->op.type, t->op.aux, {a, b}, t->insn.imm};
}

static inline IrRef emit_row(Translator *t, IrRef a, IrRef b)
{
    return ir_emit(t->func, row_op(t, a, b));
}

static inline IrRef constant(Translator *t, uint64_t value)
{
    return emit_imm(t, IR_CONST, 0, (int64_t)value);
}

static inline IrRef get(Translator *t, unsigned global)
{
    return emit_aux(t, global == RV_X0 ? IR_CONST : IR_GET, global, 0, 0);
}

static inline void set(Translator *t, unsigned global, IrRef value)
{
    if (global != RV_X0)
        emit_aux(t, IR_SET, global, value, 0);
}

static inline IrRef get_float_bits(Translator *t, unsigned number)
{
    return ir_emit(t->func, (IrOp){.code = IR_GET, .type = IR_F64, .aux = RV_F0 + number});
}

static inline IrRef get_float(Translator *t, unsigned number, IrType type)
{
    IrRef value = get_float_bits(t, number);
    if (type == IR_F64)
        return value;
    return ir_emit(t->func, (IrOp){.code = IR_UNBOX, .type = IR_F32, .arg = {value}});
}

static inline void set_float_bits(Translator *t, IrRef value)
{
    ir_emit(t->func, (IrOp){IR_SET, IR_F64, RV_F0 + t->insn.rd, {value}, 0});
}

/* Writes rd in the file that suits the value. The result of an i32 op is sign-extended, that of an
 * f32 op is boxed, and a NaN that arithmetic makes is the canonical one. */
static inline void set_rd(Translator *t, IrRef value)
{
    const IrOp *op = &t->func->ops[value];
    if (op->type == IR_I32)
        set(t, t->insn.rd, emit_aux(t, IR_SEXT, 32, value, 0));
    else if (ir_result_class(op) == IR_CLASS_INT)
        set(t, t->insn.rd, value);
    else if (ir_op_info[op->code].flags & IR_ANY_NAN)
        set_float_bits(t, emit_float(t, IR_FCANON, value, 0));
    else
        set_float_bits(t, t->op.type == IR_F32 ? emit_float(t, IR_BOX, value, 0) : value);
}

/* rs2, or absent where the immediate takes its place. */
static inline IrRef second(Translator *t)
{
    return t->insn.traits & RV_HAS_IMM ? 0 : get(t, t->insn.rs2);
}

static inline IrRef combine_with_second(Translator *t, IrRef first)
{
    return emit_row(t, first, second(t));
}

/* rs1 plus the immediate, as pointer masking leaves it. */
static inline IrRef data_address(Translator *t)
{
    IrRef address = get(t, t->insn.rs1);
    if (t->insn.imm)
        address = emit_imm(t, IR_ADD, address, t->insn.imm);
    if (t->masked_bits)
        address = emit_imm(t, IR_SAR, emit_imm(t, IR_SHL, address, t->masked_bits), t->masked_bits);
    return address;
}

/* The row's load or store, without the value to be stored. */
static inline IrOp access_op(Translator *t)
{
    if (!t->masked_bits)
        return row_op(t, get(t, t->insn.rs1), 0);
    return (IrOp){t->op.code, t->op.type, t->op.aux, {data_address(t)}, 0};
}

/* Has a routine do the whole instruction. */
static inline IrRef emit_routine(Translator *t, unsigned helper, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){IR_ROUTINE, IR_I64, helper, {a, b}, t->insn.bits});
}

static inline uint64_t next_pc(const Translator *t)
{
    return t->pc + t->insn.length;
}

static inline void end(Translator *t, IrOp op, uint64_t taken, uint64_t next)
{
    ir_end_block(t->func, op, taken, next);
    t->ended = true;
}

static inline void illegal(Translator *t)
{
    end(t, (IrOp){.code = IR_TRAP, .aux = IR_CAUSE_ILLEGAL}, 0, 0);
}

static inline IrRef choose(Translator *t, IrRef condition, IrRef if_set, IrRef if_zero)
{
    return ir_emit(t->func, (IrOp){IR_SELECT, IR_I64, 0, {condition, if_set, if_zero}, 0});
}

/* The last op of every vector instruction but a vset. `shape` is the low five bits of vtype. */
static inline void count_elements(Translator *t, IrRef shape, IrRef vl)
{
    emit_aux(t, IR_ELEMENTS, __builtin_ctz(rv_config.vlen), shape, vl);
}

/* The same, by the registers. vill, their top bit, becomes an LMUL that is reserved. */
static inline void count_current_elements(Translator *t)
{
    IrRef vtype = get(t, RV_VTYPE);
    IrRef shape = emit(t, IR_OR, vtype, emit_imm(t, IR_SHR, vtype, 61));
    count_elements(t, shape, get(t, RV_VL));
}

#endif
