#include "emu/aarch64/vector/float.h"

#include "emu/aarch64/isa/registers.h"

/* --- Formats --- */

static uint64_t least_normal(IrFloatFormat format)
{
    return UINT64_C(1) << a64v_fraction_bits(format);
}

static uint64_t infinity(IrFloatFormat format)
{
    return a64v_sign_bit(format) - least_normal(format);
}

static int bias(IrFloatFormat format)
{
    return (int)(infinity(format) >> a64v_fraction_bits(format)) / 2;
}

static uint64_t power_of_two(IrFloatFormat format, int exponent)
{
    return (bias(format) + exponent) * least_normal(format);
}

static uint64_t sign_of(IrFloatFormat format, uint64_t x)
{
    return x & a64v_sign_bit(format);
}

static uint64_t magnitude(IrFloatFormat format, uint64_t x)
{
    return x & (a64v_sign_bit(format) - 1);
}

static bool is_nan(IrFloatFormat format, uint64_t x)
{
    return magnitude(format, x) > infinity(format);
}

/* --- FPCR's modes --- */

static bool flushes(const A64vFloat *f, IrFloatFormat format)
{
    return f->fpcr & (format == IR_HALF ? A64_FPCR_FZ16 : A64_FPCR_FZ);
}

/* A half is flushed silently. */
static void raise_flags(A64vFloat *f, IrFloatFormat format, unsigned flags)
{
    f->flags |= format == IR_HALF ? flags & ~IR_FLUSHED : flags;
}

/* An operand as `compute` would take it. */
static uint64_t input(A64vFloat *f, IrFloatFormat format, uint64_t x)
{
    if (!flushes(f, format) || !magnitude(format, x) || x & infinity(format))
        return x;
    raise_flags(f, format, IR_FLUSHED);
    return sign_of(format, x);
}

/* The op has the instruction's rounding, and its format unless it names another. */
static inline __attribute__((always_inline)) uint64_t compute(A64vFloat *f, IrFloatOp op,
                                                              uint64_t a, uint64_t b, uint64_t c)
{
    op.format = op.format ?: f->format;
    op.round = f->round;
    f->policy.propagates_nans = !(f->fpcr & A64_FPCR_DN);
    f->policy.flushes = flushes(f, op.format);
    unsigned flags = 0;
    uint64_t result = ir_soft_float(&f->policy, op, (uint64_t[]){a, b, c}, &flags);
    raise_flags(f, op.format, flags);
    return result;
}

/* --- Arithmetic --- */

uint64_t a64v_arithmetic(A64vFloat *f, IrCode code, uint64_t a, uint64_t b)
{
    return compute(f, (IrFloatOp){.code = code}, a, b, 0);
}

uint64_t a64v_fused(A64vFloat *f, uint64_t a, uint64_t b, uint64_t addend)
{
    return compute(f, (IrFloatOp){.code = IR_FMA}, a, b, addend);
}

static bool is_infinity_times_zero(A64vFloat *f, uint64_t a, uint64_t b)
{
    a = magnitude(f->format, input(f, f->format, a));
    b = magnitude(f->format, input(f, f->format, b));
    return (!a || !b) && (a | b) == infinity(f->format);
}

uint64_t a64v_extended_product(A64vFloat *f, uint64_t a, uint64_t b)
{
    if (is_infinity_times_zero(f, a, b))
        return sign_of(f->format, a ^ b) | power_of_two(f->format, 1);
    return a64v_arithmetic(f, IR_FMUL, a, b);
}

uint64_t a64v_round(A64vFloat *f, uint64_t a, bool tells_inexact)
{
    return compute(f, (IrFloatOp){.code = IR_FROUND, .imm = tells_inexact}, a, 0, 0);
}

uint64_t a64v_extreme(A64vFloat *f, IrCode code, uint64_t a, uint64_t b)
{
    return compute(f, (IrFloatOp){.code = code, .imm = IR_NAN_WINS}, a, b, 0);
}

uint64_t a64v_extreme_number(A64vFloat *f, IrCode code, uint64_t a, uint64_t b)
{
    return compute(f, (IrFloatOp){.code = code, .imm = IR_SIGNALLING_WINS}, a, b, 0);
}

/* --- Comparisons --- */

bool a64v_holds(A64vFloat *f, IrCode code, uint64_t a, uint64_t b)
{
    return a64v_arithmetic(f, code, a, b);
}

unsigned a64v_compare(A64vFloat *f, IrCode code, uint64_t a, uint64_t b)
{
    enum { LESS = 8, EQUAL = 6, GREATER = 2, UNORDERED = 3 };
    uint64_t order = compute(f, (IrFloatOp){.code = IR_FORDER, .imm = code != IR_FEQ}, a, b, 0);
    return order == IR_ORDER_NONE    ? UNORDERED
           : order == IR_ORDER_LESS  ? LESS
           : order == IR_ORDER_EQUAL ? EQUAL
                                     : GREATER;
}

/* --- Conversions --- */

/* The alternative half precision has numbers in the place of infinities and NaNs. So its large
 * values are taken as twice an IEEE half. */
static uint64_t from_alternative(A64vFloat *f, IrFloatOp op, uint64_t a)
{
    op.scale = magnitude(IR_HALF, a) >= infinity(IR_HALF);
    return compute(f, op, a - op.scale * least_normal(IR_HALF), 0, 0);
}

static uint64_t to_alternative(A64vFloat *f, IrFloatOp op, uint64_t a)
{
    uint64_t sign = sign_of(op.from, a) ? a64v_sign_bit(IR_HALF) : 0;
    bool is_large = magnitude(op.from, a) >= power_of_two(op.from, 1);
    A64vFloat trial = {.policy = f->policy, .round = f->round};
    op.scale = -is_large;
    uint64_t result = compute(&trial, op, a, 0, 0);
    if (trial.flags & IR_OVERFLOW || magnitude(op.from, a) >= infinity(op.from)) {
        f->flags |= IR_INVALID;
        return is_nan(op.from, a) ? sign : sign | (a64v_sign_bit(IR_HALF) - 1);
    }
    f->flags |= trial.flags;
    return result + is_large * least_normal(IR_HALF);
}

/* No half is flushed, but an operand that is to become one may be. */
uint64_t a64v_convert(A64vFloat *f, uint64_t a, IrFloatFormat from, IrFloatFormat to)
{
    IrFloatOp op = {.code = IR_FCONVERT, .format = to, .from = from};
    f->fpcr &= ~(uint64_t)(A64_FPCR_FZ16 | (from == IR_HALF ? A64_FPCR_FZ : 0));
    a = input(f, from, a);
    if (f->fpcr & A64_FPCR_AHP && from == IR_HALF)
        return from_alternative(f, op, a);
    if (f->fpcr & A64_FPCR_AHP && to == IR_HALF)
        return to_alternative(f, op, a);
    return compute(f, op, a, 0, 0);
}

uint64_t a64v_to_integer(A64vFloat *f, uint64_t a, int fraction_bits, IrAccess kind)
{
    return compute(f, (IrFloatOp){.code = IR_FTOINT, .imm = kind, .scale = fraction_bits}, a, 0, 0);
}

uint64_t a64v_from_integer(A64vFloat *f, uint64_t a, int fraction_bits, IrAccess kind)
{
    IrFloatOp op = {.code = IR_FFROMINT, .imm = kind, .scale = -fraction_bits};
    return compute(f, op, a, 0, 0);
}

/* --- Estimates. They map 9 bits of fraction, in [0.5, 1) or [0.25, 1), to 9 bits in [1, 2). --- */

static unsigned estimate_reciprocal(unsigned x)
{
    return ((1U << 19) / (2 * x + 1) + 1) / 2;
}

static unsigned estimate_reciprocal_root(unsigned x)
{
    unsigned middle = x < 256 ? 2 * x + 1 : 2 * (x | 1), root = 0;
    for (unsigned bit = 1U << 9; bit; bit >>= 1)
        if (middle * (root | bit) * (root | bit) < 1U << 28)
            root |= bit;
    return (root + 1) / 2;
}

uint32_t a64v_unsigned_reciprocal(uint32_t a)
{
    return a >> 31 ? estimate_reciprocal(a >> 23) << 23 : UINT32_MAX;
}

uint32_t a64v_unsigned_reciprocal_root(uint32_t a)
{
    return a >> 30 ? estimate_reciprocal_root(a >> 23) << 23 : UINT32_MAX;
}

/* The leading 9 bits of a finite number that is not zero, and the biased exponent of the first. */
static unsigned leading_bits(IrFloatFormat format, uint64_t x, int *exponent)
{
    unsigned width = a64v_fraction_bits(format);
    x = magnitude(format, x);
    int missing = 0;
    for (; x < least_normal(format); missing++)
        x <<= 1;
    *exponent = (int)(x >> width) - missing;
    return 256 | (x >> (width - 8) & 255);
}

static uint64_t from_leading_bits(IrFloatFormat format, unsigned bits, int exponent)
{
    uint64_t significand = (uint64_t)bits << (a64v_fraction_bits(format) - 8);
    return exponent > 0 ? significand + (exponent - 1) * least_normal(format)
                        : significand >> (1 - exponent);
}

static bool is_finite_number(IrFloatFormat format, uint64_t x)
{
    return magnitude(format, x) && magnitude(format, x) < infinity(format);
}

static uint64_t exact_reciprocal(A64vFloat *f, uint64_t a)
{
    return a64v_arithmetic(f, IR_FDIV, power_of_two(f->format, 0), a);
}

uint64_t a64v_reciprocal(A64vFloat *f, uint64_t a)
{
    IrFloatFormat format = f->format;
    a = input(f, f->format, a);
    if (!is_finite_number(format, a) || magnitude(format, a) < least_normal(format) / 4)
        return exact_reciprocal(f, a);
    int exponent;
    unsigned bits = estimate_reciprocal(leading_bits(format, a, &exponent));
    exponent = 2 * bias(format) - 1 - exponent;
    if (exponent <= 0 && flushes(f, format)) {
        f->flags |= IR_UNDERFLOW;
        return sign_of(format, a);
    }
    return sign_of(format, a) | from_leading_bits(format, bits, exponent);
}

uint64_t a64v_reciprocal_root(A64vFloat *f, uint64_t a)
{
    IrFloatFormat format = f->format;
    a = input(f, f->format, a);
    if (!is_finite_number(format, a) || sign_of(format, a))
        return exact_reciprocal(f, a64v_arithmetic(f, IR_FSQRT, a, 0));
    int exponent;
    unsigned bits = leading_bits(format, a, &exponent);
    return from_leading_bits(format, estimate_reciprocal_root(bits >> (exponent & 1)),
                             (3 * bias(format) - 1 - exponent) / 2);
}

uint64_t a64v_reciprocal_exponent(A64vFloat *f, uint64_t a)
{
    IrFloatFormat format = f->format;
    if (is_nan(format, a))
        return a64v_arithmetic(f, IR_FADD, a, a);
    uint64_t exponent = input(f, f->format, a) & infinity(format);
    return sign_of(format, a) | (infinity(format) - (exponent ? exponent : least_normal(format)));
}

uint64_t a64v_reciprocal_step(A64vFloat *f, uint64_t a, uint64_t b)
{
    uint64_t two = power_of_two(f->format, 1);
    return is_infinity_times_zero(f, a, b) ? two : a64v_fused(f, a, b, two);
}

uint64_t a64v_reciprocal_root_step(A64vFloat *f, uint64_t a, uint64_t b)
{
    uint64_t three = power_of_two(f->format, 1) | least_normal(f->format) / 2;
    if (is_infinity_times_zero(f, a, b))
        a = b = 0;
    return compute(f, (IrFloatOp){.code = IR_FMA, .scale = -1}, a, b, three);
}
