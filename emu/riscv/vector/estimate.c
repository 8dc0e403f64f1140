/* Each entry of the manual's two tables is the function's value in the middle of its interval,
 * rounded to nearest, and is worked out here in integers. */
#include "emu/riscv/vector/estimate.h"

enum { KEPT_BITS = 7, ONE = 1 << KEPT_BITS };

typedef struct {
    int fraction_bits, bias;
    uint64_t sign, magnitude, infinity, quiet;
    /* Unless it is zero, as if it were normal: a subnormal's exponent is 0 or less. */
    int exponent;
    unsigned leading; /* the fraction's first KEPT_BITS */
} Number;

static Number unpack(uint64_t bits, IrFloatFormat format)
{
    static const int fractions[] = {[IR_HALF] = 10, [IR_SINGLE] = 23, [IR_DOUBLE] = 52};
    int fraction_bits = fractions[format];
    uint64_t sign = UINT64_C(1) << ((8 << format) - 1), unit = UINT64_C(1) << fraction_bits;
    Number x = {.fraction_bits = fraction_bits,
                .bias = (int)(sign / unit / 2 - 1),
                .sign = bits & sign,
                .magnitude = bits & (sign - 1),
                .infinity = sign - unit,
                .quiet = unit / 2};
    uint64_t fraction = x.magnitude;
    x.exponent = (int)(fraction / unit);
    if (fraction && !x.exponent)
        for (fraction *= 2; fraction < unit; fraction *= 2)
            x.exponent--;
    x.leading = (fraction >> (fraction_bits - KEPT_BITS)) % ONE;
    return x;
}

/* `significand` is from ONE to twice that. */
static uint64_t pack(const Number *x, int exponent, uint64_t significand)
{
    significand <<= x->fraction_bits - KEPT_BITS;
    if (exponent < 1)
        return x->sign | significand >> (1 - exponent);
    return x->sign | (((uint64_t)(exponent - 1) << x->fraction_bits) + significand);
}

static uint64_t not_a_number(const Number *x, unsigned *flags)
{
    bool is_quiet_nan = x->magnitude >= (x->infinity | x->quiet);
    *flags |= is_quiet_nan ? 0 : IR_INVALID;
    return x->infinity | x->quiet;
}

/* For zeros and infinities, each of which gives the other. */
static uint64_t opposite(const Number *x, unsigned *flags)
{
    *flags |= x->magnitude ? 0 : IR_DIVIDE_BY_ZERO;
    return x->sign | (x->magnitude ^ x->infinity);
}

uint64_t rvv_estimate_reciprocal(uint64_t bits, IrFloatFormat format, IrRound round,
                                 unsigned *flags)
{
    Number x = unpack(bits, format);
    if (x.magnitude > x.infinity)
        return not_a_number(&x, flags);
    if (!x.magnitude || x.magnitude == x.infinity)
        return opposite(&x, flags);
    if (x.exponent < -1) {
        bool stays_finite =
            round == IR_ROUND_ZERO || round == (x.sign ? IR_ROUND_UP : IR_ROUND_DOWN);
        *flags |= IR_OVERFLOW | IR_INEXACT;
        return x.sign | (x.infinity - stays_finite);
    }
    unsigned middle = 2 * (ONE + x.leading) + 1; /* over 2 * ONE */
    return pack(&x, 2 * x.bias - 1 - x.exponent, (8 * ONE * ONE / middle + 1) / 2);
}

uint64_t rvv_estimate_root(uint64_t bits, IrFloatFormat format, unsigned *flags)
{
    Number x = unpack(bits, format);
    if (x.magnitude > x.infinity || (x.sign && x.magnitude))
        return not_a_number(&x, flags);
    if (!x.magnitude || x.magnitude == x.infinity)
        return opposite(&x, flags);
    unsigned middle = ((ONE + x.leading) | 1) << !(x.exponent & 1); /* over ONE */
    unsigned root = ONE;
    while ((2 * root + 1) * (2 * root + 1) * middle <= 16 * ONE * ONE * ONE)
        root++;
    return pack(&x, (3 * x.bias - 1 - x.exponent) / 2, root);
}
