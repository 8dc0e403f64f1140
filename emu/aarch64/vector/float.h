/* Arm's floating point on one element: IEEE's, with FPCR's modes and Arm's own operations. Values
 * are raw bits, zero-extended. It owns no memory. */
#ifndef EMU_AARCH64_VECTOR_FLOAT_H
#define EMU_AARCH64_VECTOR_FLOAT_H

#include "ir/softfloat.h"

typedef struct {
    IrFloatPolicy policy; /* starts as A64_FLOAT_POLICY */
    IrFloatFormat format;
    IrRound round;
    uint64_t fpcr;  /* for FZ, FZ16, DN and AHP */
    unsigned flags; /* the IrFloatFlags that have been raised */
} A64vFloat;

static inline uint64_t a64v_sign_bit(IrFloatFormat format)
{
    return UINT64_C(1) << ((8 << format) - 1);
}

static inline unsigned a64v_fraction_bits(IrFloatFormat format)
{
    return format == IR_HALF ? 10 : format == IR_SINGLE ? 23 : 52;
}

/* IR_FADD, IR_FSUB, IR_FMUL, IR_FDIV or IR_FSQRT. */
uint64_t a64v_arithmetic(A64vFloat *f, IrCode code, uint64_t a, uint64_t b);
uint64_t a64v_fused(A64vFloat *f, uint64_t a, uint64_t b, uint64_t addend);
/* Infinity times zero is 2. */
uint64_t a64v_extended_product(A64vFloat *f, uint64_t a, uint64_t b);
uint64_t a64v_round(A64vFloat *f, uint64_t a, bool tells_inexact);

/* IR_FMAX or IR_FMIN. The second prefers a number to a quiet NaN. */
uint64_t a64v_extreme(A64vFloat *f, IrCode code, uint64_t a, uint64_t b);
uint64_t a64v_extreme_number(A64vFloat *f, IrCode code, uint64_t a, uint64_t b);

/* IR_FEQ, IR_FLT or IR_FLE. The second raises what that op would, and gives NZCV in bits 3:0. */
bool a64v_holds(A64vFloat *f, IrCode code, uint64_t a, uint64_t b);
unsigned a64v_compare(A64vFloat *f, IrCode code, uint64_t a, uint64_t b);

uint64_t a64v_convert(A64vFloat *f, uint64_t a, IrFloatFormat from, IrFloatFormat to);
uint64_t a64v_to_integer(A64vFloat *f, uint64_t a, int fraction_bits, IrAccess kind);
uint64_t a64v_from_integer(A64vFloat *f, uint64_t a, int fraction_bits, IrAccess kind);

/* The estimates, of 8 bits, and the Newton steps 2 + a * b and (3 + a * b) / 2. */
uint64_t a64v_reciprocal(A64vFloat *f, uint64_t a);
uint64_t a64v_reciprocal_root(A64vFloat *f, uint64_t a);
uint64_t a64v_reciprocal_exponent(A64vFloat *f, uint64_t a);
uint64_t a64v_reciprocal_step(A64vFloat *f, uint64_t a, uint64_t b);
uint64_t a64v_reciprocal_root_step(A64vFloat *f, uint64_t a, uint64_t b);
uint32_t a64v_unsigned_reciprocal(uint32_t a);
uint32_t a64v_unsigned_reciprocal_root(uint32_t a);

#endif
