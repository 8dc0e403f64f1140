/* Loads, stores, fences, cache blocks and atomic instructions. */
#include "emu/riscv/translator.h"

#include <glib.h>

void rv_translate_load(Translator *t)
{
    set_rd(t, ir_emit(t->func, access_op(t)));
}

void rv_translate_store(Translator *t)
{
    IrOp op = access_op(t);
    op.arg[1] = op.type == IR_I64 ? get(t, t->insn.rs2) : get_float_bits(t, t->insn.rs2);
    ir_emit(t->func, op);
}

/* Linux does not let a program discard what has been written. */
void rv_translate_forbidden(Translator *t)
{
    illegal(t);
}

/* There is no cache to clean, but the block must be there. */
void rv_translate_touch(Translator *t)
{
    emit_aux(t, IR_LOAD, IR_U8, data_address(t), 0);
}

/* The first store faults if any does. */
void rv_translate_zero_block(Translator *t)
{
    IrRef block = emit_imm(t, IR_AND, data_address(t), -RV_CACHE_BLOCK);
    IrRef zero = constant(t, 0);
    for (int offset = 0; offset < RV_CACHE_BLOCK; offset += sizeof(uint64_t))
        ir_emit(t->func, (IrOp){IR_STORE, IR_I64, IR_U64, {block, zero}, offset});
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
    IrRef address = data_address(t);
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

/* The wait may end at any time, and so ends at once. */
void rv_translate_wait(Translator *t)
{
    set(t, RV_RESERVED_ADDRESS, constant(t, 0));
}
