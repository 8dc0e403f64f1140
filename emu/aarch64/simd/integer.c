/* Integer arithmetic, but for products and shifts. */
#include "emu/aarch64/simd/inline.h"

static bool is_signed(const Neon *s)
{
    return ir_access_signed(s->lane);
}

/* --- Saturating, narrowing and accumulating --- */

IrRef a64s_saturating(Neon *s, IrCode code, IrAccess lane, IrRef a, IrRef b)
{
    IrRef result = a64s_lanewise(s, code == IR_VADD ? IR_VADD_SAT : IR_VSUB_SAT, lane, a, b);
    a64s_note_saturation(s, a64s_bitwise(s, IR_VXOR, result, a64s_lanewise(s, code, lane, a, b)));
    return result;
}

/* A right shift by whole bytes is part of the same shuffle. */
static IrRef low_halves(Neon *s, IrRef value)
{
    unsigned size = s->insn->d.size, skipped = 0;
    const IrOp *op = op_at(s, value);
    if (op->code == IR_VSHR && ir_unsigned(op->aux) == size + 1) {
        uint64_t count = (uint64_t)op_at(s, op->arg[1])->imm;
        skipped = count % 8 == 0 && count <= 8U << size ? count / 8 : 0;
    }
    uint8_t from[HALF_BYTES];
    for (unsigned i = 0; i < HALF_BYTES; i++)
        from[i] = (i >> size << (size + 1)) + i % (1U << size) + skipped;
    return a64s_shuffle(s, IR_U8, skipped ? op->arg[0] : value, from, HALF_BYTES);
}

static IrRef narrow_saturating(Neon *s, IrRef value)
{
    IrAccess narrow = s->insn->d.size | (has_trait(s, A64V_SAT_S) ? IR_S8 : 0);
    uint64_t bias = ir_access_signed(narrow) ? ir_lane_sign(narrow) : 0,
             ones = ir_lane_ones(narrow);
    IrRef biased = bias ? a64s_with(s, IR_VADD, s->lane, value, bias) : value;
    a64s_note_saturation(s, a64s_with(s, IR_VAND, s->lane, biased, ~ones));
    if (is_signed(s) && s->lane != IR_S64)
        return a64s_op(s, IR_VPACK, narrow, value, a64s_zero(s), 0);
    value = a64s_with(s, IR_VMIN, s->lane, value, ones - bias);
    return low_halves(s, is_signed(s) ? a64s_with(s, IR_VMAX, s->lane, value, -bias) : value);
}

static IrRef accumulate(Neon *s, IrRef value)
{
    IrCode code = has_trait(s, A64V_ADDS) ? IR_VADD : IR_VSUB;
    IrRef old = a64s_read(s, s->insn->addend);
    if (!has_trait(s, A64V_SAT_S | A64V_SAT_U))
        return a64s_lanewise(s, code, s->lane, old, value);
    if (has_trait(s, A64V_SAT_S) == is_signed(s))
        return a64s_saturating(s, code, s->lane, old, value);
    /* Flipping its top bit gives the destination the range of the other operand. */
    old = a64s_with(s, IR_VXOR, s->lane, old, ir_lane_sign(s->lane));
    IrRef sum = a64s_saturating(s, code, s->lane, old, value);
    return a64s_with(s, IR_VXOR, s->lane, sum, ir_lane_sign(s->lane));
}

IrRef a64s_finish(Neon *s, IrRef value)
{
    if (s->insn->d.size < s->insn->n.size)
        return (has_trait(s, A64V_SAT_S | A64V_SAT_U) ? narrow_saturating : low_halves)(s, value);
    return has_trait(s, A64V_ADDS | A64V_SUBTRACTS) ? accumulate(s, value) : value;
}

/* --- Bits --- */

IrRef a64s_logic(Neon *s)
{
    const A64vInsn *insn = s->insn;
    if (insn->n.place == A64V_IMMEDIATE)
        return a64s_repeat(s, insn->size, ~insn->imm);
    IrRef a = a64s_read(s, insn->n), b = a64s_read(s, insn->m);
    switch (insn->operation) {
    case A64V_NOT:
        return a64s_not(s, a);
    case A64V_AND:
        return a64s_bitwise(s, IR_VAND, a, b);
    case A64V_BIC:
        return a64s_bitwise(s, IR_VCLEAR, b, a);
    case A64V_ORR:
        return a == b ? a : a64s_bitwise(s, IR_VOR, a, b);
    case A64V_ORN:
        return a64s_bitwise(s, IR_VOR, a, a64s_not(s, b));
    case A64V_EOR:
        return a == b ? a64s_zero(s) : a64s_bitwise(s, IR_VXOR, a, b);
    default:
        return a;
    }
}

static bool is_mask(const IrOp *op)
{
    return op->code == IR_VEQ || op->code == IR_VGT || (op->code >= IR_VFEQ && op->code <= IR_VFLE);
}

IrRef a64s_choose_bits(Neon *s)
{
    const A64vInsn *insn = s->insn;
    IrRef d = a64s_read(s, insn->d), n = a64s_read(s, insn->n), m = a64s_read(s, insn->m);
    IrRef mask = insn->operation == A64V_BSL ? d : m;
    IrRef if_set = insn->operation == A64V_BIF ? d : n;
    IrRef otherwise = insn->operation == A64V_BSL ? m : insn->operation == A64V_BIT ? d : n;
    if (is_mask(op_at(s, mask)))
        return ir_vselect(s->func, mask, if_set, otherwise);
    IrRef changes = a64s_bitwise(s, IR_VAND, a64s_bitwise(s, IR_VXOR, if_set, otherwise), mask);
    return a64s_bitwise(s, IR_VXOR, otherwise, changes);
}

/* Each nibble of each byte picks an entry, of four bits, of its table. */
static IrRef by_nibble(Neon *s, IrRef value, bool high, uint64_t table, unsigned shift)
{
    IrVector entries = {0};
    for (unsigned i = 0; i < A64_VECTOR_BYTES; i++)
        entries.bytes[i] = (table >> 4 * i & 15) << shift;
    if (high)
        value = a64s_shift(s, IR_VSHR, IR_U16, value, 4);
    value = a64s_with(s, IR_VAND, IR_U8, value, 15);
    return a64s_bitwise(s, IR_VSHUFFLE, a64s_table(s, &entries), value);
}

static IrRef leading_zeros(Neon *s, IrRef value)
{
    IrRef high = by_nibble(s, value, true, 0x11112238, 0);
    IrRef counts =
        a64s_lanewise(s, IR_VMIN, IR_U8, high, by_nibble(s, value, false, 0x4444444455556678, 0));
    for (IrAccess lane = IR_U16; lane <= s->insn->size; lane++) {
        unsigned half = ir_lane_bits(lane) / 2;
        high = a64s_shift(s, IR_VSHR, lane, counts, half);
        IrRef reaches_low = a64s_with(s, IR_VEQ, lane - 1, high, half);
        counts =
            a64s_lanewise(s, IR_VADD, lane, high, a64s_bitwise(s, IR_VAND, counts, reaches_low));
    }
    return counts;
}

IrRef a64s_count_bits(Neon *s)
{
    static const uint64_t ones = 0x4332322132212110, reversed = 0xf7b3d591e6a2c480;
    A64vOperation operation = s->insn->operation;
    IrRef a = a64s_read(s, s->insn->n);
    if (operation == A64V_CLZ)
        return leading_zeros(s, a);
    if (operation == A64V_CLS) {
        a = a64s_bitwise(s, IR_VXOR, a, a64s_is_negative(s, s->lane, a));
        return a64s_with(s, IR_VSUB, s->lane, leading_zeros(s, a), 1);
    }
    bool counts = operation == A64V_CNT;
    IrRef low = by_nibble(s, a, false, counts ? ones : reversed, counts ? 0 : 4);
    IrRef sum =
        a64s_lanewise(s, IR_VADD, IR_U8, low, by_nibble(s, a, true, counts ? ones : reversed, 0));
    if (counts) {
        s->t->counted.source = a;
        s->t->counted.result = sum;
    }
    return sum;
}

/* --- Sums and extremes --- */

/* The sums of neighbours, in lanes of twice their size. */
static IrRef add_pairs_wide(Neon *s, IrRef a)
{
    IrAccess lane = s->lane, narrow = lane - 1;
    if (narrow == IR_S8)
        return a64s_op(s, IR_VDOT, IR_U8, a64s_repeat(s, narrow, 1), a, 0);
    if (narrow == IR_U8 || narrow == IR_S16)
        return a64s_op(s, IR_VDOT, narrow, a, a64s_repeat(s, narrow, 1), 0);
    IrRef odd = a64s_shift(s, IR_VSHR, ir_unsigned(lane), a, ir_lane_bits(narrow));
    if (!is_signed(s))
        return a64s_lanewise(s, IR_VADD, lane, a64s_with(s, IR_VAND, lane, a, ir_lane_ones(narrow)),
                             odd);
    odd = a64s_with(s, IR_VMULW, lane, odd, 1);
    return a64s_lanewise(s, IR_VADD, lane, a64s_with(s, IR_VMULW, lane, a, 1), odd);
}

/* Compilers count a word's bits with cnt, and then add up the bytes. */
static IrRef count_ones(Neon *s)
{
    IrRef word = emit(s->t, IR_BITS, IR_I64, a64s_float_at(s, IR_U64, s->t->counted.source, 0), 0);
    return a64s_from_integer(s, emit(s->t, IR_POPCOUNT, IR_I64, word, 0));
}

static IrRef reduce(Neon *s, IrCode code)
{
    const A64vInsn *insn = s->insn;
    IrRef value = a64s_read(s, insn->n);
    unsigned bytes = bytes_of(insn->n), least = ir_access_bytes(s->lane);
    if (code == IR_VADD && insn->size == IR_U8 && !is_signed(s)) {
        if (value == s->t->counted.result && bytes == HALF_BYTES)
            return count_ones(s);
        value = a64s_bitwise(s, IR_VDISTANCE, value, a64s_zero(s));
        least = HALF_BYTES;
    } else if (insn->d.size > insn->size) {
        value = add_pairs_wide(s, value);
    }
    while ((bytes /= 2) >= least)
        value = a64s_lanewise(s, code, s->lane, value, a64s_rotate(s, value, bytes, 0));
    return value;
}

IrRef a64s_combine(Neon *s)
{
    static const IrCode codes[] = {
        [A64V_ADD] = IR_VADD, [A64V_SUB] = IR_VSUB, [A64V_MAX] = IR_VMAX, [A64V_MIN] = IR_VMIN};
    const A64vInsn *insn = s->insn;
    IrCode code = codes[insn->operation];
    IrRef pair[2];
    if (insn->walk == A64V_ACROSS)
        return reduce(s, code);
    if (insn->walk == A64V_PAIRS && insn->d.size > insn->size)
        return add_pairs_wide(s, a64s_read(s, insn->n));
    if (insn->walk == A64V_PAIRS) {
        a64s_read_pairs(s, pair);
    } else {
        pair[0] = a64s_read_wide(s, insn->n, is_signed(s));
        pair[1] = a64s_read_wide(s, insn->m, is_signed(s));
    }
    bool saturates = has_trait(s, A64V_SAT_S | A64V_SAT_U);
    return (saturates ? a64s_saturating : a64s_lanewise)(s, code, s->lane, pair[0], pair[1]);
}

IrRef a64s_negate(Neon *s)
{
    IrRef zero = a64s_zero(s), a = a64s_read(s, s->insn->n);
    return (has_trait(s, A64V_SAT_S) ? a64s_saturating : a64s_lanewise)(s, IR_VSUB, s->lane, zero,
                                                                        a);
}

IrRef a64s_absolute(Neon *s)
{
    IrRef a = a64s_read(s, s->insn->n);
    if (s->lane == IR_S64) {
        IrRef sign = a64s_is_negative(s, s->lane, a);
        a = a64s_lanewise(s, IR_VSUB, s->lane, a64s_bitwise(s, IR_VXOR, a, sign), sign);
    } else {
        a = a64s_op(s, IR_VABS, s->lane, a, 0, 0);
    }
    if (!has_trait(s, A64V_SAT_S))
        return a;
    IrRef overflows = a64s_is_negative(s, s->lane, a);
    a64s_note_saturation(s, overflows);
    return a64s_bitwise(s, IR_VXOR, a, overflows);
}

IrRef a64s_distance(Neon *s)
{
    const A64vInsn *insn = s->insn;
    IrAccess lane = is_signed(s) ? ir_signed(insn->size) : insn->size;
    IrRef a = a64s_read(s, insn->n), b = a64s_read(s, insn->m);
    IrRef most = a64s_lanewise(s, IR_VMAX, lane, a, b),
          least = a64s_lanewise(s, IR_VMIN, lane, a, b);
    IrRef distance = a64s_lanewise(s, IR_VSUB, lane, most, least);
    return insn->d.size > insn->size ? a64s_widen(s, insn->size, distance, insn->n.first)
                                     : distance;
}

/* A sum is twice the bits that its operands share, plus those in which they differ. */
IrRef a64s_halve(Neon *s)
{
    IrRef a = a64s_read(s, s->insn->n), b = a64s_read(s, s->insn->m);
    bool rounds = has_trait(s, A64V_ROUNDS);
    if (rounds && s->lane <= IR_U16)
        return a64s_op(s, IR_VMEAN, s->lane, a, b, 0);
    IrRef half = a64s_shift(s, IR_VSHR, s->lane, a64s_bitwise(s, IR_VXOR, a, b), 1);
    if (s->insn->operation == A64V_HALF_SUB)
        return a64s_lanewise(s, IR_VSUB, s->lane, half, a64s_bitwise(s, IR_VCLEAR, a, b));
    IrRef common = a64s_bitwise(s, rounds ? IR_VOR : IR_VAND, a, b);
    return a64s_lanewise(s, rounds ? IR_VSUB : IR_VADD, s->lane, common, half);
}

IrRef a64s_high_half(Neon *s)
{
    IrRef a = a64s_read(s, s->insn->n), b = a64s_read(s, s->insn->m);
    IrCode code = s->insn->operation == A64V_ADD_HIGH ? IR_VADD : IR_VSUB;
    return a64s_right(s, a64s_lanewise(s, code, s->lane, a, b), ir_lane_bits(s->lane) / 2);
}

/* --- Comparisons --- */

static IrRef at_least(Neon *s, IrRef a, IrRef b)
{
    if (ir_unsigned(s->lane) == IR_U64)
        return a64s_not(s, a64s_lanewise(s, IR_VGT, s->lane, b, a));
    return a64s_lanewise(s, IR_VEQ, s->lane, a64s_lanewise(s, IR_VMAX, s->lane, a, b), a);
}

IrRef a64s_compare(Neon *s)
{
    IrRef a = a64s_read(s, s->insn->n), b = a64s_read(s, s->insn->m);
    switch (s->insn->operation) {
    case A64V_EQ:
        return a64s_lanewise(s, IR_VEQ, s->lane, a, b);
    case A64V_GE:
        return at_least(s, a, b);
    case A64V_GT:
        return a64s_lanewise(s, IR_VGT, s->lane, a, b);
    case A64V_LE:
        return at_least(s, b, a);
    case A64V_LT:
        return a64s_lanewise(s, IR_VGT, s->lane, b, a);
    default:
        a = a == b ? a : a64s_bitwise(s, IR_VAND, a, b);
        return a64s_with(s, IR_VEQ, s->lane, a64s_with(s, IR_VEQ, s->lane, a, 0), 0);
    }
}
