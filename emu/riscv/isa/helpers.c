#include "emu/riscv/isa/helpers.h"

/* The bits of fclass's result. Each positive class mirrors its negative one. */
enum { MINUS_INFINITY, MINUS_NORMAL, MINUS_SUBNORMAL, MINUS_ZERO };
enum { PLUS_INFINITY = 7, SIGNALLING_NAN, QUIET_NAN };

uint64_t rv_float_class(uint64_t bits, IrFloatFormat format)
{
    unsigned exponent_bits = format == IR_HALF ? 5 : format == IR_SINGLE ? 8 : 11;
    bits <<= 64 - (8 << format);
    uint64_t exponent = bits << 1 >> (64 - exponent_bits);
    uint64_t fraction = bits << (1 + exponent_bits);
    unsigned kind = exponent ? MINUS_NORMAL : fraction ? MINUS_SUBNORMAL : MINUS_ZERO;
    if (exponent == (1U << exponent_bits) - 1) {
        if (fraction)
            return 1U << (fraction >> 63 ? QUIET_NAN : SIGNALLING_NAN);
        kind = MINUS_INFINITY;
    }
    return 1U << (bits >> 63 ? kind : PLUS_INFINITY - kind);
}
