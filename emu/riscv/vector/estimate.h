/* vfrec7 and vfrsqrt7: estimates to 7 bits, which the manual fixes exactly. They or the
 * IrFloatFlags that they raise into *flags. */
#ifndef EMU_RISCV_VECTOR_ESTIMATE_H
#define EMU_RISCV_VECTOR_ESTIMATE_H

#include "ir/softfloat.h"

uint64_t rvv_estimate_reciprocal(uint64_t bits, IrFloatFormat format, IrRound round,
                                 unsigned *flags);
/* Of the square root's reciprocal. */
uint64_t rvv_estimate_root(uint64_t bits, IrFloatFormat format, unsigned *flags);

#endif
