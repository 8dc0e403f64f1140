/* The processor's registers, and its choices in floating point. It owns no memory. */
#ifndef EMU_RISCV_ISA_REGISTERS_H
#define EMU_RISCV_ISA_REGISTERS_H

#include "ir/ir.h"

/* Indexes into IrCpu.globals. x0's is always zero. */
enum {
    RV_X0 = 0,
    RV_RA = 1,
    RV_SP = 2,
    RV_TP = 4,
    RV_A0 = 10,
    RV_A7 = 17,
    RV_S11 = 27,
    RV_F0 = 32,
    RV_FRM = 64,
    RV_RESERVED_ADDRESS, /* of the last lr, or 0 for no reservation */
    RV_RESERVED_VALUE,
    RV_VL, /* see vector/state.h */
    RV_VTYPE,
    RV_VSTART,
    RV_VXRM,
    RV_MASKED_BITS, /* how many top bits of a data address are ignored */
    RV_GLOBAL_COUNT,
};

/* The globals, under their ABI names. */
extern const IrGlobal rv_globals[RV_GLOBAL_COUNT];

/* clang-format off */
/* The registers in order, under their ABI names. */
#define RV_INT_REGISTERS(X)                                       \
    X(zero) X(ra)  X(sp)   X(gp)   X(tp)  X(t0)  X(t1)   X(t2)    \
    X(s0)   X(s1)  X(a0)   X(a1)   X(a2)  X(a3)  X(a4)   X(a5)    \
    X(a6)   X(a7)  X(s2)   X(s3)   X(s4)  X(s5)  X(s6)   X(s7)    \
    X(s8)   X(s9)  X(s10)  X(s11)  X(t3)  X(t4)  X(t5)   X(t6)
#define RV_FLOAT_REGISTERS(X)                                     \
    X(ft0)  X(ft1) X(ft2)  X(ft3)  X(ft4) X(ft5) X(ft6)  X(ft7)   \
    X(fs0)  X(fs1) X(fa0)  X(fa1)  X(fa2) X(fa3) X(fa4)  X(fa5)   \
    X(fa6)  X(fa7) X(fs2)  X(fs3)  X(fs4) X(fs5) X(fs6)  X(fs7)   \
    X(fs8)  X(fs9) X(fs10) X(fs11) X(ft8) X(ft9) X(ft10) X(ft11)

#define RV_FLOAT_POLICY \
    {.default_nan = {UINT64_C(0xffffffff7fc00000), UINT64_C(0x7ff8000000000000)}, \
     .boxes_with_ones = true, \
     .flag_bits = {1, 2, 4, 8, 16}, \
     .rounds = {IR_ROUND_NEAREST, IR_ROUND_ZERO, IR_ROUND_DOWN, IR_ROUND_UP}}
/* clang-format on */

#endif
