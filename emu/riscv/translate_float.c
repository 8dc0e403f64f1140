/* Floating point. */
#include "emu/riscv/isa/helpers.h"
#include "emu/riscv/translator.h"

#include <glib.h>
#include <string.h>

static IrRound rounding(const Translator *t)
{
    if (t->insn.traits & RV_IS_EXACT)
        return IR_ROUND_CURRENT;
    if (t->insn.rounding != RV_ROUND_DYNAMIC)
        return t->insn.rounding;
    return t->mode == RV_MODE_TIES_AWAY ? IR_ROUND_AWAY : IR_ROUND_CURRENT;
}

/* The rounding mode takes the aux field, so the row's aux is the op's imm. */
static IrOp float_op(const Translator *t)
{
    IrRound round = t->insn.traits & RV_HAS_ROUNDING ? rounding(t) : 0;
    return (IrOp){.code = t->op.code, .type = t->op.type, .aux = round, .imm = t->op.aux};
}

void rv_translate_real(Translator *t)
{
    const uint8_t sources[] = {t->insn.rs1, t->insn.rs2, t->insn.rs3};
    IrOp op = float_op(t);
    for (unsigned i = 0; i < G_N_ELEMENTS(sources) && ir_op_info[op.code].operands[i]; i++)
        op.arg[i] = get_float(t, sources[i], op.type);
    set_rd(t, ir_emit(t->func, op));
}

/* Even an unsigned word is sign-extended. */
void rv_translate_to_word(Translator *t)
{
    IrOp op = float_op(t);
    op.arg[0] = get_float(t, t->insn.rs1, op.type);
    set_rd(t, emit_aux(t, IR_SEXT, 32, ir_emit(t->func, op), 0));
}

void rv_translate_convert(Translator *t)
{
    IrOp op = float_op(t);
    IrType other = op.type == IR_F32 ? IR_F64 : IR_F32;
    op.arg[0] = op.code == IR_FFROMINT ? get(t, t->insn.rs1) : get_float(t, t->insn.rs1, other);
    set_rd(t, ir_emit(t->func, op));
}

/* The row's op is what the instruction does when both sources are the same. */
void rv_translate_sign(Translator *t)
{
    IrCode code = t->op.code;
    IrRef a = get_float(t, t->insn.rs1, t->op.type);
    if (t->insn.rs1 == t->insn.rs2) {
        set_rd(t, code == IR_COPY ? a : emit_float(t, code, a, 0));
        return;
    }
    IrRef b = get_float(t, t->insn.rs2, t->op.type);
    if (code == IR_FNEG)
        b = emit_float(t, IR_FNEG, b, 0);
    set_rd(t, emit_float(t, code == IR_FABS ? IR_FXORSIGN : IR_FSIGN, a, b));
}

void rv_translate_to_bits(Translator *t)
{
    IrRef bits = emit(t, IR_BITS, get_float_bits(t, t->insn.rs1), 0);
    set_rd(t, t->op.type == IR_F32 ? emit_aux(t, IR_SEXT, 32, bits, 0) : bits);
}

void rv_translate_from_bits(Translator *t)
{
    IrOp op = {.code = IR_FLOAT, .type = IR_F64, .arg = {get(t, t->insn.rs1)}};
    set_rd(t, ir_emit(t->func, op));
}

/* Instructions that work on a number's bits in an integer, as all do in half precision */

static IrRef raw_bits(Translator *t, unsigned number)
{
    return emit(t, IR_BITS, get_float_bits(t, number), 0);
}

/* Anything may be above the number's own bits. */
static IrRef unboxed_bits(Translator *t, unsigned number, IrFloatFormat format)
{
    enum { HALF_NAN = 0x7e00 };
    if (format != IR_HALF)
        return emit(t, IR_BITS, get_float(t, number, format == IR_SINGLE ? IR_F32 : IR_F64), 0);
    IrRef bits = raw_bits(t, number);
    IrRef is_boxed =
        ir_emit(t->func, (IrOp){IR_CMP, IR_I64, IR_GEU, {bits}, (int64_t)rv_box(0, IR_HALF)});
    return choose(t, is_boxed, bits, constant(t, HALF_NAN));
}

static void set_raw_bits(Translator *t, IrRef bits)
{
    set_float_bits(t, ir_emit(t->func, (IrOp){.code = IR_FLOAT, .type = IR_F64, .arg = {bits}}));
}

static void set_half(Translator *t, IrRef bits)
{
    set_raw_bits(t, emit_imm(t, IR_OR, bits, (int64_t)rv_box(0, IR_HALF)));
}

void rv_translate_classify(Translator *t)
{
    IrRef bits = unboxed_bits(t, t->insn.rs1, rv_format(&t->insn));
    set_rd(t, emit_aux(t, IR_HELPER, t->op.aux, bits, 0));
}

void rv_translate_constant(Translator *t)
{
    static const uint8_t fraction_bits[] = {[IR_HALF] = 10, [IR_SINGLE] = 23, [IR_DOUBLE] = 52};
    IrFloatOp op = {.code = IR_FCONVERT, .format = rv_format(&t->insn), .from = IR_DOUBLE};
    uint64_t args[3] = {0};
    unsigned unraised = 0;
    memcpy(args, &rv_float_constants[t->insn.rs1], sizeof(double));
    uint64_t bits = t->insn.rs1 == RV_LEAST_NORMAL
                        ? UINT64_C(1) << fraction_bits[op.format]
                        : ir_soft_float(&riscv_guest.floats, op, args, &unraised);
    set_raw_bits(t, constant(t, rv_box(bits, op.format)));
}

void rv_translate_load_half(Translator *t)
{
    set_half(t, ir_emit(t->func, access_op(t)));
}

void rv_translate_store_half(Translator *t)
{
    IrOp op = access_op(t);
    op.arg[1] = raw_bits(t, t->insn.rs2);
    ir_emit(t->func, op);
}

void rv_translate_half_bits(Translator *t)
{
    set_rd(t, emit_aux(t, IR_SEXT, 16, raw_bits(t, t->insn.rs1), 0));
}

void rv_translate_to_half(Translator *t)
{
    set_half(t, get(t, t->insn.rs1));
}

/* The row's op is as for rv_translate_sign. */
void rv_translate_half_sign(Translator *t)
{
    enum { SIGN = 0x8000 };
    IrRef a = unboxed_bits(t, t->insn.rs1, IR_HALF);
    IrRef flips = unboxed_bits(t, t->insn.rs2, IR_HALF);
    if (t->op.code != IR_FABS)
        flips = emit(t, IR_XOR, flips, a);
    if (t->op.code == IR_FNEG)
        flips = emit_imm(t, IR_XOR, flips, SIGN);
    set_half(t, emit(t, IR_XOR, a, emit_imm(t, IR_AND, flips, SIGN)));
}

void rv_translate_soft(Translator *t)
{
    const RvInsn *insn = &t->insn;
    const IrOpInfo *info = &ir_op_info[t->op.code];
    IrFloatFormat format = t->op.code == IR_FCONVERT ? rv_converted_format(insn) : rv_format(insn);
    size_t floats = strspn(info->operands, "f");
    IrRef a = floats ? unboxed_bits(t, insn->rs1, format) : get(t, insn->rs1);
    IrRef b = floats > 1 ? unboxed_bits(t, insn->rs2, format) : a;
    if (floats > 2) {
        IrRef above = emit_imm(t, IR_SHL, unboxed_bits(t, insn->rs3, format), 16);
        b = emit(t, IR_OR, above, emit_aux(t, IR_ZEXT, 16, b, 0));
    }
    IrRef result = emit_routine(t, RV_SOFT_FLOAT, a, b);
    (info->result == 'f' ? set_raw_bits : set_rd)(t, result);
}
