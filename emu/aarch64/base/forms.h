/* The translation of each form of base/insns.h, and what several of them share. */
#ifndef EMU_AARCH64_BASE_FORMS_H
#define EMU_AARCH64_BASE_FORMS_H

#include "emu/aarch64/base/decode.h"
#include "emu/aarch64/isa/translator.h"

#define X(name) void a64_translate_##name(A64Translator *t);
A64_FORMS(X)
#undef X

/* As `sf` says. */
static inline IrType operand_type(const A64Translator *t)
{
    return bit(t, 31) ? IR_I64 : IR_I32;
}

/* An op of that type. A 32-bit one clears its result's upper half, as the instructions do. */
static inline IrRef compute(A64Translator *t, IrCode code, IrRef a, IrRef b)
{
    return emit(t, code, operand_type(t), a, b);
}

static inline IrRef compute_imm(A64Translator *t, IrCode code, IrRef a, int64_t imm)
{
    return emit_imm(t, code, operand_type(t), a, imm);
}

/* For a value that no such op has made. */
static inline IrRef cut_to_width(A64Translator *t, IrRef value)
{
    return bit(t, 31) ? value : emit_aux(t, IR_ZEXT, 32, value, 0);
}

static inline IrRef shifted(A64Translator *t, IrCode code, IrRef value, unsigned count)
{
    return count ? compute_imm(t, code, value, count) : value;
}

static inline IrRef source(A64Translator *t, unsigned low)
{
    return get_x(t, reg(t, low));
}

static inline void set_result(A64Translator *t, IrRef value)
{
    set_x(t, reg(t, A64_RD), value);
}

/* Rm, extended as the `option` field says. */
static inline IrRef extended_source(A64Translator *t)
{
    IrRef value = source(t, A64_RM);
    unsigned size = field(t, 13, 2);
    return size == 3 ? value : emit_aux(t, bit(t, 15) ? IR_SEXT : IR_ZEXT, 8 << size, value, 0);
}

/* An addition or subtraction, and a logical operation, as bits 30 and 29 choose. The second operand
 * is `imm` if `b` is absent; then one that sets no flags writes sp for register 31. */
void a64_add(A64Translator *t, IrRef a, IrRef b, int64_t imm);
void a64_logic(A64Translator *t, IrRef a, IrRef b, int64_t imm);

#endif
