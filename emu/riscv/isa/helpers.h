/* The meanings of instructions that generated code leaves to C. */
#ifndef EMU_RISCV_ISA_HELPERS_H
#define EMU_RISCV_ISA_HELPERS_H

#include "ir/softfloat.h"

/* What fclass gives. */
uint64_t rv_float_class(uint64_t bits, IrFloatFormat format);

/* As a float register holds it. */
static inline uint64_t rv_box(uint64_t bits, IrFloatFormat format)
{
    return format == IR_DOUBLE ? bits : bits | UINT64_MAX << (8 << format);
}

#endif
