/* Floating point. */
#include "emu/riscv/translator.h"

#include <glib.h>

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

void rv_translate_classify(Translator *t)
{
    IrRef bits = emit(t, IR_BITS, get_float(t, t->insn.rs1, t->op.type), 0);
    set_rd(t, emit_aux(t, IR_HELPER, t->op.aux, bits, 0));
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
