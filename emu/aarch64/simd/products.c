/* Products of integers. */
#include "emu/aarch64/simd/inline.h"

/* Each element of a half in the bottom of a lane of twice its size, with anything above it. */
static IrRef spread(Neon *s, A64vOperand operand)
{
    IrRef value = a64s_read(s, operand);
    return operand.place == A64V_LANE ? value
                                      : a64s_zip(s, operand.size, value, value, operand.first);
}

/* The same, with zero above it. */
static IrRef spread_over_zeros(Neon *s, A64vOperand operand)
{
    if (operand.place != A64V_LANE)
        return a64s_read_wide(s, operand, false);
    IrVector from = {0};
    for (unsigned i = 0; i < A64_VECTOR_BYTES; i++)
        from.bytes[i] = i & 2 ? UINT8_MAX : 2 * operand.first + i % 2;
    IrRef value = a64s_get(s, operand.number, 2 * operand.first + 2);
    return a64s_bitwise(s, IR_VSHUFFLE, value, a64s_table(s, &from));
}

static IrRef product(Neon *s)
{
    const A64vInsn *insn = s->insn;
    bool widens = insn->d.size > insn->size, is_signed = ir_access_signed(s->lane);
    if (widens && insn->size == IR_U32) {
        IrRef a = spread(s, insn->n);
        return a64s_lanewise(s, IR_VMULW, s->lane, a, spread(s, insn->m));
    }
    if (widens && insn->size == IR_U16) {
        IrRef a = (is_signed ? spread : spread_over_zeros)(s, insn->n);
        IrRef b = spread_over_zeros(s, insn->m);
        return a64s_op(s, is_signed ? IR_VDOT : IR_VMUL, is_signed ? IR_S16 : IR_U32, a, b, 0);
    }
    IrRef a = a64s_read_wide(s, insn->n, is_signed);
    return a64s_lanewise(s, IR_VMUL, s->lane, a, a64s_read_wide(s, insn->m, is_signed));
}

/* A doubled product is the least integer only where it has wrapped, from one above the greatest. */
static IrRef unwrap(Neon *s, IrRef doubled)
{
    IrRef wrapped = a64s_with(s, IR_VEQ, s->lane, doubled, ir_lane_sign(s->lane));
    a64s_note_saturation(s, wrapped);
    return a64s_bitwise(s, IR_VXOR, doubled, wrapped);
}

IrRef a64s_multiply(Neon *s)
{
    IrRef value = product(s);
    return s->insn->operation == A64V_DMUL ? unwrap(s, a64s_shift(s, IR_VSHL, s->lane, value, 1))
                                           : value;
}

static IrRef fractions_of_halves(Neon *s, IrRef a, IrRef b)
{
    if (has_trait(s, A64V_ROUNDS))
        return a64s_op(s, IR_VMULF, IR_S16, a, b, 0);
    IrRef high = a64s_shift(s, IR_VSHL, IR_U16, a64s_lanewise(s, IR_VMULH, IR_S16, a, b), 1);
    IrRef low = a64s_shift(s, IR_VSHR, IR_U16, a64s_lanewise(s, IR_VMUL, IR_U16, a, b), 15);
    return a64s_bitwise(s, IR_VOR, high, low);
}

static IrRef fractions_of_words(Neon *s, IrRef a, IrRef b)
{
    enum { ODD_LANES = 0xa };
    IrRef products[2];
    for (int odd = 0; odd < 2; odd++) {
        IrRef first = a64s_shift(s, IR_VSHR, IR_U64, a, 32 * odd);
        IrRef second =
            s->insn->m.place == A64V_LANE ? b : a64s_shift(s, IR_VSHR, IR_U64, b, 32 * odd);
        IrRef whole = a64s_lanewise(s, IR_VMULW, IR_S64, first, second);
        if (has_trait(s, A64V_ROUNDS))
            whole = a64s_with(s, IR_VADD, IR_U64, whole, 1 << 30);
        products[odd] = a64s_shift(s, odd ? IR_VSHL : IR_VSHR, IR_U64, whole, odd ? 1 : 31);
    }
    return a64s_blend(s, IR_U32, ODD_LANES, products[1], products[0]);
}

IrRef a64s_multiply_fractions(Neon *s)
{
    IrRef a = a64s_read(s, s->insn->n), b = a64s_read(s, s->insn->m);
    IrRef high = (s->lane == IR_S16 ? fractions_of_halves : fractions_of_words)(s, a, b);
    if (s->insn->operation == A64V_DMUL_HIGH)
        return unwrap(s, high);
    IrRef negated = a64s_lanewise(s, IR_VSUB, s->lane, a64s_zero(s), high);
    if (s->insn->operation == A64V_DMUL_HIGH_NEG)
        return negated;
    /* A tie goes up whatever its sign, so there the negated product is one more. */
    uint64_t one = ir_lane_sign(s->lane);
    IrRef lost = a64s_with(s, IR_VAND, s->lane, a64s_lanewise(s, IR_VMUL, s->lane, a, b), one - 1);
    return a64s_lanewise(s, IR_VSUB, s->lane, negated,
                         a64s_with(s, IR_VEQ, s->lane, lost, one / 2));
}

/* The even or the odd bytes, extended to 16 bits. */
static IrRef alternate_bytes(Neon *s, IrRef value, bool odd)
{
    bool is_signed = ir_access_signed(s->lane);
    if (odd)
        return a64s_shift(s, IR_VSHR, is_signed ? IR_S16 : IR_U16, value, 8);
    if (is_signed)
        return a64s_op(s, IR_VDOT, IR_U8, a64s_repeat(s, IR_U16, 1), value, 0);
    return a64s_with(s, IR_VAND, IR_U16, value, UINT8_MAX);
}

IrRef a64s_dot(Neon *s)
{
    IrRef a = a64s_read(s, s->insn->n), b = a64s_read(s, s->insn->m), sums[2];
    for (int odd = 0; odd < 2; odd++) {
        IrRef first = alternate_bytes(s, a, odd);
        sums[odd] = a64s_op(s, IR_VDOT, IR_S16, first, alternate_bytes(s, b, odd), 0);
    }
    return a64s_lanewise(s, IR_VADD, IR_U32, sums[0], sums[1]);
}
