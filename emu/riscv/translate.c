/* Guest blocks to IR, by the handler that each instruction's row names. */
#include "emu/riscv/simd/simd.h"
#include "emu/riscv/translator.h"

#define X(name, mnemonic, encoding, operands, extension, class, handler, code, type, aux) \
    {rv_translate_##handler, IR_##code, IR_##type, aux},
static const struct {
    void (*handler)(Translator *t);
    uint8_t code, type, aux;
} rows[RV_OPCODE_COUNT] = {{illegal, IR_NOP, IR_VOID, 0}, RV_INSNS(X)};
#undef X

IrOp rv_row_op(unsigned opcode)
{
    return (IrOp){.code = rows[opcode].code, .type = rows[opcode].type, .aux = rows[opcode].aux};
}

static void translate_insn(Translator *t)
{
    const RvInsn *insn = &t->insn;
    ir_emit(t->func, (IrOp){.code = IR_INSN, .aux = insn->length, .imm = (int64_t)t->pc});
    unsigned row = insn->opcode;
    if (t->mode == RV_MODE_BAD_ROUNDING && insn->traits & RV_HAS_ROUNDING &&
        insn->rounding == RV_ROUND_DYNAMIC)
        row = RV_ILLEGAL;
    if (rv_config.off && rv_config.off & rv_needs(insn))
        row = RV_ILLEGAL;
    t->op = rv_row_op(row);
    rows[row].handler(t);
}

size_t rv_translate(IrFunc *func, const IrSource *source)
{
    Translator t = {.func = func,
                    .mode = source->mode % RV_MODE_RESUMING,
                    .masked_bits = source->mode >> RV_MODE_MASKED_SHIFT,
                    .resuming = source->mode & RV_MODE_RESUMING,
                    .pc = source->pc};
    if (!rv_decode(source->bytes, source->size, &t.insn))
        return 0;
    ir_begin_block(func, source->pc);
    size_t length = 0;
    for (unsigned count = 1; !t.ended; count++) {
        translate_insn(&t);
        length += t.insn.length;
        t.pc += t.insn.length;
        if (!t.ended && (count == source->max_insns ||
                         !rv_decode(source->bytes + length, source->size - length, &t.insn)))
            end(&t, (IrOp){.code = IR_NEXT}, 0, t.pc);
    }
    if (t.has_vectors && source->mode == RV_MODE_USUAL)
        simd_rewrite(func, source);
    return length;
}
