/* Stores, fences and atomic instructions. */
#include "emu/riscv/translator.h"

#include <glib.h>

void rv_translate_store(Translator *t)
{
    IrRef base = get(t, t->insn.rs1);
    emit_row(t, base, t->op.type == IR_I64 ? get(t, t->insn.rs2) : get_float_bits(t, t->insn.rs2));
}

void rv_translate_nothing(G_GNUC_UNUSED Translator *t)
{
}

static void order_stores_before_loads(Translator *t)
{
    ir_emit(t->func, (IrOp){.code = IR_FENCE});
}

void rv_translate_fence(Translator *t)
{
    if (rv_fence_before(&t->insn) & (RV_WRITES | RV_OUTPUT) &&
        rv_fence_after(&t->insn) & (RV_READS | RV_INPUT))
        order_stores_before_loads(t);
}

static IrRef aligned_address(Translator *t)
{
    IrRef address = get(t, t->insn.rs1);
    IrRef excess = emit_imm(t, IR_AND, address, t->op.type == IR_I32 ? 3 : 7);
    emit_aux(t, IR_TRAP_IF, IR_CAUSE_MISALIGNED, excess, address);
    return address;
}

void rv_translate_atomic(Translator *t)
{
    set_rd(t, combine_with_second(t, aligned_address(t)));
}

void rv_translate_reserve(Translator *t)
{
    IrRef address = aligned_address(t);
    if (rv_ordering(&t->insn) == (RV_ACQUIRE | RV_RELEASE))
        order_stores_before_loads(t);
    IrRef value = emit_aux(t, IR_LOAD, t->op.aux, address, 0);
    set_rd(t, value);
    set(t, RV_RESERVED_VALUE, value);
    set(t, RV_RESERVED_ADDRESS, address);
}

/* sc succeeds if memory still holds what lr read. */
void rv_translate_commit(Translator *t)
{
    IrRef address = aligned_address(t);
    IrRef matches = emit_aux(t, IR_CMP, IR_EQ, address, get(t, RV_RESERVED_ADDRESS));
    IrRef zero = constant(t, 0);
    IrOp op = t->op;
    op.arg[0] = choose(t, matches, address, zero);
    op.arg[1] = get(t, RV_RESERVED_VALUE);
    op.arg[2] = get(t, t->insn.rs2);
    set_rd(t, emit_imm(t, IR_XOR, ir_emit(t->func, op), 1));
    set(t, RV_RESERVED_ADDRESS, zero);
}
