/* Data processing with an immediate. */
#include "emu/aarch64/base/forms.h"

void a64_translate_address_of(A64Translator *t)
{
    set_result(t, constant(t, a64_address_of(t->word, t->pc)));
}

void a64_translate_add_immediate(A64Translator *t)
{
    a64_add(t, get(t, reg(t, A64_RN)), 0, field(t, 10, 12) << (bit(t, 22) ? 12 : 0));
}

void a64_translate_logic_immediate(A64Translator *t)
{
    int64_t mask = (int64_t)a64_mask(t->word);
    a64_logic(t, source(t, A64_RN), 0, bit(t, 31) ? mask : (int32_t)mask);
}

void a64_translate_move_wide(A64Translator *t)
{
    uint64_t moved = a64_moved(t->word);
    if (!bit(t, 29)) {
        set_result(t, constant(t, moved));
        return;
    }
    uint64_t replaced = (uint64_t)UINT16_MAX << 16 * field(t, 21, 2);
    IrRef kept = compute_imm(t, IR_AND, source(t, A64_RD), (int64_t)~replaced);
    set_result(t, compute_imm(t, IR_OR, kept, (int64_t)moved));
}

/* --- Bit fields --- */

static bool is_extension(unsigned length)
{
    return length == 8 || length == 16 || length == 32;
}

static IrRef low_bits(A64Translator *t, IrRef value, unsigned length)
{
    if (is_extension(length))
        return emit_aux(t, IR_ZEXT, length, value, 0);
    return compute_imm(t, IR_AND, value, (int64_t)a64_low_bits(length));
}

/* Two shifts move any field, and cost less than a mask that does not fit an immediate. */
static IrRef field_by_shifts(A64Translator *t, IrCode down, IrRef value, A64BitField bits)
{
    unsigned spare = a64_width(t->word) - bits.length;
    if (spare == 0)
        return cut_to_width(t, value);
    return shifted(t, down, shifted(t, IR_SHL, value, spare - bits.from), spare - bits.to);
}

static bool reaches_top(const A64Translator *t, A64BitField bits)
{
    return bits.from + bits.to + bits.length == a64_width(t->word);
}

static IrRef unsigned_field(A64Translator *t, IrRef value, A64BitField bits)
{
    if (reaches_top(t, bits) || bits.length > 32)
        return field_by_shifts(t, IR_SHR, value, bits);
    return shifted(t, IR_SHL, low_bits(t, shifted(t, IR_SHR, value, bits.from), bits.length),
                   bits.to);
}

static IrRef signed_field(A64Translator *t, IrRef value, A64BitField bits)
{
    if (reaches_top(t, bits) || bits.from || !is_extension(bits.length))
        return field_by_shifts(t, IR_SAR, value, bits);
    IrRef extended = emit_aux(t, IR_SEXT, bits.length, value, 0);
    return bits.to ? shifted(t, IR_SHL, extended, bits.to) : cut_to_width(t, extended);
}

void a64_translate_bit_field(A64Translator *t)
{
    enum { SIGNED, INSERTED };
    A64BitField bits = a64_bit_field(t->word);
    unsigned kind = field(t, 29, 2);
    IrRef value = (kind == SIGNED ? signed_field : unsigned_field)(t, source(t, A64_RN), bits);
    if (kind == INSERTED) {
        uint64_t kept = ~(a64_low_bits(bits.length) << bits.to);
        value = compute(t, IR_OR, compute_imm(t, IR_AND, source(t, A64_RD), (int64_t)kept), value);
    }
    set_result(t, value);
}

void a64_translate_extract(A64Translator *t)
{
    unsigned count = field(t, 10, 6);
    IrRef low = source(t, A64_RM);
    if (!count) {
        set_result(t, cut_to_width(t, low));
    } else if (reg(t, A64_RN) == reg(t, A64_RM)) {
        set_result(t, shifted(t, IR_ROR, low, count));
    } else {
        IrRef high = shifted(t, IR_SHL, source(t, A64_RN), a64_width(t->word) - count);
        set_result(t, compute(t, IR_OR, shifted(t, IR_SHR, low, count), high));
    }
}
