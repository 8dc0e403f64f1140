/* fmulx and the steps of Newton's method, for which infinity times zero is no error. They work on
 * vectors of singles or doubles, even for one element. */
#include "emu/aarch64/simd/inline.h"

static uint64_t infinity(unsigned size)
{
    return size == IR_U32 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
}

/* The lowest bit of the exponent. */
static uint64_t doubling(unsigned size)
{
    return infinity(size) & -infinity(size);
}

static uint64_t two(unsigned size)
{
    return ir_lane_sign(size) / 2;
}

/* Makes a zero of each infinity whose other factor counts as zero. Returns the bits that it has
 * cleared. */
static IrRef drop_infinities(Neon *s, IrRef factors[2])
{
    unsigned size = s->insn->size;
    uint64_t no_sign = ir_lane_sign(size) - 1;
    uint64_t not_zero = s->func->float_mode & IR_FLUSHES ? infinity(size) : no_sign;
    IrRef cleared[2];
    for (int i = 0; i < 2; i++) {
        IrRef own = a64s_with(s, IR_VAND, size, factors[i], no_sign);
        IrRef other = a64s_with(s, IR_VAND, size, factors[!i], not_zero);
        IrRef is_infinite = a64s_with(s, IR_VEQ, size, own, infinity(size));
        IrRef both = a64s_bitwise(s, IR_VAND, is_infinite, a64s_with(s, IR_VEQ, size, other, 0));
        cleared[i] = a64s_bitwise(s, IR_VAND, both, own);
    }
    for (int i = 0; i < 2; i++)
        factors[i] = a64s_bitwise(s, IR_VXOR, factors[i], cleared[i]);
    return a64s_bitwise(s, IR_VOR, cleared[0], cleared[1]);
}

/* Takes one from the exponent of either factor. If neither allows that, the product is infinite, a
 * NaN, or too small for its size to matter to a sum. */
static void halve_product(Neon *s, IrRef factors[2])
{
    unsigned size = s->insn->size;
    IrRef owed = a64s_repeat(s, size, doubling(size));
    for (int i = 0; i < 2; i++) {
        IrRef exponent = a64s_with(s, IR_VAND, size, factors[i], infinity(size));
        IrRef special = a64s_with(s, IR_VEQ, size, exponent, infinity(size));
        IrRef allows = a64s_with(s, IR_VGT, ir_signed(size), exponent, doubling(size));
        IrRef taken = a64s_bitwise(s, IR_VAND, a64s_bitwise(s, IR_VCLEAR, special, allows), owed);
        factors[i] = a64s_lanewise(s, IR_VSUB, size, factors[i], taken);
        owed = a64s_bitwise(s, IR_VXOR, owed, taken);
    }
}

IrRef a64s_extended_product(Neon *s, IrRef a, IrRef b)
{
    unsigned size = s->insn->size;
    IrRef factors[] = {a, b};
    IrRef twos = a64s_with(s, IR_VAND, size, drop_infinities(s, factors), two(size));
    return a64s_bitwise(s, IR_VOR, a64s_op(s, IR_VFMUL, size, factors[0], factors[1], 0), twos);
}

/* 2 - ab, or for a root 1.5 - ab/2. */
IrRef a64s_newton_step(Neon *s, IrRef a, IrRef b)
{
    unsigned size = s->insn->size;
    bool for_root = s->insn->operation == A64V_FRSQRTS;
    IrOp op = {IR_VFMA, IR_VECTOR, size, {a, b}, IR_NEGATE_PRODUCT};
    drop_infinities(s, op.arg);
    if (for_root)
        halve_product(s, op.arg);
    op.arg[2] = a64s_repeat(s, size, for_root ? two(size) - doubling(size) / 2 : two(size));
    return ir_emit(s->func, op);
}
