/* Shifts, by an immediate or by a signed count in each lane's low byte. */
#include "emu/aarch64/simd/inline.h"

static bool saturates(const Neon *s)
{
    return has_trait(s, A64V_SAT_S | A64V_SAT_U);
}

/* Shifts out the last bit, rounding up. */
static IrRef halve_upwards(Neon *s, IrRef value)
{
    if (s->lane <= IR_U16)
        return a64s_op(s, IR_VMEAN, s->lane, value, a64s_zero(s), 0);
    return a64s_lanewise(s, IR_VSUB, s->lane, value, a64s_shift(s, IR_VSHR, s->lane, value, 1));
}

IrRef a64s_right(Neon *s, IrRef value, unsigned count)
{
    IrAccess lane = s->lane;
    unsigned bits = ir_lane_bits(lane);
    if (!has_trait(s, A64V_ROUNDS))
        return count < bits || ir_access_signed(lane)
                   ? a64s_shift(s, IR_VSHR, lane, value, MIN(count, bits - 1))
                   : a64s_zero(s);
    if (s->insn->d.size < s->insn->n.size && !saturates(s)) { /* so a carry out is never seen */
        value = a64s_with(s, IR_VADD, lane, value, UINT64_C(1) << (count - 1));
        return a64s_shift(s, IR_VSHR, lane, value, count);
    }
    if (lane == IR_S16 && count < bits)
        return a64s_with(s, IR_VMULF, lane, value, 1U << (15 - count));
    return halve_upwards(s, a64s_shift(s, IR_VSHR, lane, value, count - 1));
}

IrRef a64s_shift_right(Neon *s)
{
    return a64s_right(s, a64s_read(s, s->insn->n), (unsigned)s->insn->imm);
}

/* `shifted` stands where it gives `value` again when it is shifted back. */
static IrRef saturate(Neon *s, IrAccess lane, IrRef value, IrRef shifted, IrRef back)
{
    a64s_note_saturation(s, a64s_bitwise(s, IR_VXOR, value, back));
    IrRef fits = a64s_lanewise(s, IR_VEQ, lane, value, back);
    if (!ir_access_signed(lane))
        return a64s_bitwise(s, IR_VOR, shifted, a64s_not(s, fits));
    IrRef limit =
        a64s_with(s, IR_VXOR, lane, a64s_is_negative(s, lane, value), ir_lane_sign(lane) - 1);
    return ir_vselect(s->func, fits, shifted, limit);
}

IrRef a64s_shift_left(Neon *s)
{
    IrAccess lane = s->lane;
    unsigned count = (unsigned)s->insn->imm;
    IrRef value = a64s_read_wide(s, s->insn->n, ir_access_signed(lane));
    if (has_trait(s, A64V_SAT_U) && ir_access_signed(lane)) {
        IrRef negative = a64s_is_negative(s, lane, value);
        a64s_note_saturation(s, negative);
        value = a64s_bitwise(s, IR_VCLEAR, negative, value);
        lane = ir_unsigned(lane);
    }
    IrRef shifted = a64s_shift(s, IR_VSHL, lane, value, count);
    if (!saturates(s))
        return shifted;
    return saturate(s, lane, value, shifted, a64s_shift(s, IR_VSHR, lane, shifted, count));
}

/* As where two shifts make a rotation. */
static bool is_shifted_by(const Neon *s, IrRef value, IrCode code, unsigned count)
{
    const IrOp *op = op_at(s, value);
    return op->code == code && op->aux == s->lane && op_at(s, op->arg[1])->imm == count;
}

IrRef a64s_shift_in(Neon *s)
{
    unsigned count = (unsigned)s->insn->imm;
    uint64_t ones = ir_lane_ones(s->lane);
    bool left = s->insn->operation == A64V_SLI;
    IrRef old = a64s_read(s, s->insn->d);
    if (count == ir_lane_bits(s->lane))
        return old;
    IrRef shifted =
        a64s_shift(s, left ? IR_VSHL : IR_VSHR, s->lane, a64s_read(s, s->insn->n), count);
    if (!is_shifted_by(s, old, left ? IR_VSHR : IR_VSHL, ir_lane_bits(s->lane) - count))
        old = a64s_with(s, IR_VAND, s->lane, old, ~(left ? ones << count : ones >> count));
    return a64s_bitwise(s, IR_VOR, old, shifted);
}

/* --- By each lane's count ---
 *
 * A narrow element is shifted left in a lane of twice its size, by its count plus its width, and
 * the upper half is the result. */

static IrRef raised_counts(Neon *s, IrRef counts)
{
    unsigned bits = ir_lane_bits(s->lane);
    if (ir_access_signed(s->lane))
        counts = a64s_with(s, IR_VMAX, IR_S8, counts, -(uint64_t)bits);
    return a64s_with(s, IR_VADD, IR_U8, counts, bits);
}

static IrRef shift_bytes(Neon *s, IrRef value, IrRef counts, bool rounds)
{
    static const uint64_t powers = 0x8040201008040201;
    counts =
        a64s_with(s, IR_VADD_SAT, IR_U8, raised_counts(s, counts), INT8_MAX + 1 - A64_VECTOR_BYTES);
    IrRef low =
        a64s_bitwise(s, IR_VSHUFFLE, a64s_table(s, &(IrVector){.words = {powers, 0}}), counts);
    IrRef high =
        a64s_bitwise(s, IR_VSHUFFLE, a64s_table(s, &(IrVector){.words = {0, powers}}), counts);
    IrRef halves[2];
    for (int i = 0; i < 2; i++) {
        IrRef wide = a64s_widen(s, s->lane, value, i);
        wide = a64s_lanewise(s, IR_VMUL, IR_U16, wide, a64s_zip(s, IR_U8, low, high, i));
        halves[i] = a64s_shift(s, IR_VSHR, IR_U16,
                               rounds ? a64s_with(s, IR_VADD, IR_U16, wide, 1 << 7) : wide, 8);
    }
    return a64s_op(s, IR_VPACK, IR_U8, halves[0], halves[1], 0);
}

static IrRef shift_halves(Neon *s, IrRef value, IrRef counts, bool rounds)
{
    enum { ODD_LANES = 0xaa };
    IrRef parts[2];
    counts = a64s_with(s, IR_VAND, IR_U16, raised_counts(s, counts), UINT8_MAX);
    for (int odd = 0; odd < 2; odd++) {
        IrRef wide = a64s_shift(s, IR_VSHL, IR_U32, value, odd ? 0 : 16);
        wide = a64s_shift(s, IR_VSHR, s->lane + 1, wide, 16);
        IrRef own = odd ? a64s_shift(s, IR_VSHR, IR_U32, counts, 16)
                        : a64s_with(s, IR_VAND, IR_U32, counts, UINT8_MAX);
        wide = a64s_op(s, IR_VSHL_EACH, IR_U32, wide, own, 0);
        parts[odd] = rounds ? a64s_with(s, IR_VADD, IR_U32, wide, 1 << 15) : wide;
    }
    return a64s_blend(s, IR_U16, ODD_LANES, parts[1], a64s_shift(s, IR_VSHR, IR_U32, parts[0], 16));
}

/* It shifts both ways. As a byte without a sign, the wrong way's count shifts everything out. */
static IrRef shift_wide(Neon *s, IrRef value, IrRef counts, bool rounds)
{
    IrAccess lane = s->lane, plain = ir_unsigned(lane);
    IrRef up = a64s_with(s, IR_VAND, lane, counts, UINT8_MAX);
    IrRef down = a64s_with(s, IR_VXOR, lane, up, UINT8_MAX); /* one less than the distance */
    IrRef left = a64s_op(s, IR_VSHL_EACH, lane, value, up, 0), right;
    if (lane == IR_S64) {
        IrRef sign = a64s_is_negative(s, lane, value);
        right = a64s_op(s, IR_VSHR_EACH, plain, a64s_bitwise(s, IR_VXOR, value, sign), down, 0);
        right = a64s_bitwise(s, IR_VXOR, right, sign);
    } else {
        right = a64s_op(s, IR_VSHR_EACH, lane, value, down, 0);
    }
    right = rounds ? halve_upwards(s, right) : a64s_shift(s, IR_VSHR, lane, right, 1);
    if (rounds || lane == plain)
        return a64s_bitwise(s, IR_VOR, left, right);
    return ir_vselect(s->func, a64s_with(s, IR_VGT, lane, up, INT8_MAX), right, left);
}

static IrRef shift_by(Neon *s, IrRef value, IrRef counts, bool rounds)
{
    unsigned size = s->insn->size;
    return (size == IR_U8    ? shift_bytes
            : size == IR_U16 ? shift_halves
                             : shift_wide)(s, value, counts, rounds);
}

IrRef a64s_shift_each(Neon *s)
{
    IrAccess lane = s->lane;
    IrRef value = a64s_read(s, s->insn->n), counts = a64s_read(s, s->insn->m);
    IrRef shifted = shift_by(s, value, counts, has_trait(s, A64V_ROUNDS));
    if (!saturates(s))
        return shifted;
    IrRef back =
        shift_by(s, shifted, a64s_lanewise(s, IR_VSUB, IR_U8, a64s_zero(s), counts), false);
    IrRef rightwards =
        a64s_is_negative(s, lane, a64s_shift(s, IR_VSHL, lane, counts, ir_lane_bits(lane) - 8));
    return saturate(s, lane, value, shifted, ir_vselect(s->func, rightwards, value, back));
}
