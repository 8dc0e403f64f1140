/* Integer arithmetic. */
#include "emu/riscv/translator.h"

void rv_translate_upper(Translator *t)
{
    set_rd(t, constant(t, t->insn.imm));
}

void rv_translate_upper_pc(Translator *t)
{
    t->auipc.next_pc = next_pc(t);
    t->auipc.value = t->pc + t->insn.imm;
    t->auipc.rd = t->insn.rd;
    set_rd(t, constant(t, t->auipc.value));
}

void rv_translate_unary(Translator *t)
{
    set_rd(t, emit_row(t, get(t, t->insn.rs1), 0));
}

void rv_translate_binary(Translator *t)
{
    set_rd(t, combine_with_second(t, get(t, t->insn.rs1)));
}

void rv_translate_quotient(Translator *t)
{
    IrRef dividend = get(t, t->insn.rs1);
    IrOp op = row_op(t, dividend, get(t, t->insn.rs2));
    op.imm = -1; /* for a divisor of zero */
    set_rd(t, ir_emit(t->func, op));
}

/* For ops whose low word does not depend on the operands' high words. */
void rv_translate_low_word(Translator *t)
{
    set_rd(t, emit_aux(t, IR_SEXT, 32, combine_with_second(t, get(t, t->insn.rs1)), 0));
}

void rv_translate_from_word(Translator *t)
{
    set_rd(t, combine_with_second(t, emit_aux(t, IR_ZEXT, 32, get(t, t->insn.rs1), 0)));
}

void rv_translate_inverted(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    set_rd(t, emit_row(t, a, emit_imm(t, IR_XOR, get(t, t->insn.rs2), -1)));
}

/* Read as unsigned, a negative rs1 is 2^64 too large, which adds rs2 to the high half. */
void rv_translate_mulhsu(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    IrRef b = get(t, t->insn.rs2);
    IrRef excess = emit(t, IR_AND, emit_imm(t, IR_SAR, a, 63), b);
    set_rd(t, emit(t, IR_SUB, emit(t, IR_MULHU, a, b), excess));
}

void rv_translate_one_bit(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    IrRef index = second(t);
    bool clears = t->op.code == IR_AND;
    uint64_t mask = clears ? ~UINT64_C(1) : 1;
    if (index)
        set_rd(t, emit_row(t, a, emit(t, clears ? IR_ROL : IR_SHL, constant(t, mask), index)));
    else
        set_rd(t, emit_imm(t, t->op.code, a, (int64_t)(UINT64_C(1) << t->insn.imm) ^ -clears));
}

void rv_translate_test_bit(Translator *t)
{
    set_rd(t, emit_imm(t, IR_AND, combine_with_second(t, get(t, t->insn.rs1)), 1));
}

void rv_translate_zero_if(Translator *t)
{
    IrRef value = get(t, t->insn.rs1);
    IrRef condition = get(t, t->insn.rs2);
    IrRef zero = constant(t, 0);
    bool if_zero = t->op.aux == IR_EQ;
    set_rd(t, choose(t, condition, if_zero ? value : zero, if_zero ? zero : value));
}

void rv_translate_carryless(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    set_rd(t, emit_routine(t, RV_CARRYLESS, a, get(t, t->insn.rs2)));
}
