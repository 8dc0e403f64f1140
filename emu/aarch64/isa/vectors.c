#include "emu/aarch64/isa/translator.h"

IrRef a64_get_word(A64Translator *t, unsigned number, unsigned half)
{
    if (t->source->simd == IR_SIMD_NONE) {
        IrRef offset = constant(t, number * A64_VECTOR_BYTES + half * 8);
        return emit_routine(t, A64_HELP_READ_WORD, offset, offset);
    }
    IrRef vector =
        ir_emit(t->func, (IrOp){.code = IR_GET, .type = IR_VECTOR, .aux = A64_V0 + number});
    return ir_emit(t->func, (IrOp){IR_VEXTRACT, IR_VECTOR, IR_U64, {vector}, half});
}

void a64_set_words(A64Translator *t, unsigned number, IrRef low, IrRef high)
{
    high = high ?: constant(t, 0);
    if (t->source->simd == IR_SIMD_NONE) {
        ir_emit(t->func, (IrOp){IR_ROUTINE, IR_I64, A64_HELP_WRITE_WORDS, {low, high}, number});
        return;
    }
    IrRef vector = emit(t, IR_VWORDS, IR_VECTOR, low, high);
    ir_emit(t->func, (IrOp){IR_SET, IR_VECTOR, A64_V0 + number, {vector}, 0});
}
