/* The processor's registers, and its choices in floating point. It owns no memory. */
#ifndef EMU_AARCH64_ISA_REGISTERS_H
#define EMU_AARCH64_ISA_REGISTERS_H

#include "ir/ir.h"

/* Indexes into IrCpu.globals. */
enum {
    A64_X0 = 0,
    A64_X8 = 8,
    A64_X28 = 28,
    A64_FP = 29,
    A64_LR = 30,
    A64_SP = 31,
    A64_STATUS_HOW, /* NZCV, as ir/status.h keeps it */
    A64_STATUS_A,
    A64_STATUS_B,
    A64_TPIDR,
    A64_FPCR,
    A64_SSBS,
    A64_EXCLUSIVE,                      /* the address of the last exclusive load, or 0 */
    A64_EXPECTED,                       /* two words: what that read, or what casp compares */
    A64_SECOND_HALF = A64_EXPECTED + 2, /* of the 16 bytes that stxp or casp is about to store */
    A64_STALE_START, /* the lines that `ic ivau` has named since the last `dsb` */
    A64_STALE_END,   /* 0 if there are none */
    A64_TAGGED,      /* 1 once the thread has used an address with a tag in its top byte */
    A64_GLOBAL_COUNT,

    A64_V0 = A64_GLOBAL_COUNT,   /* the vector globals */
    A64_SATURATED = A64_V0 + 32, /* FPSR.QC is set if any of its bits is */
};

extern const IrGlobal a64_globals[A64_GLOBAL_COUNT];

/* Offsets in IrCpu.vectors. The state that routines change lies after the vector globals. */
enum {
    A64_VECTOR_COUNT = 32,
    A64_VECTOR_BYTES = 16,
    A64_SATURATED_AT = 32 * A64_VECTOR_BYTES,
    A64_DENORMAL_AT = IR_VECTOR_GLOBALS * A64_VECTOR_BYTES, /* a byte: FPSR.IDC */
    A64_HIGH_WORD_AT = A64_DENORMAL_AT + 8, /* the second of the two words that casp read */
};

enum {
    A64_FPCR_FZ16 = 1 << 19,
    A64_FPCR_ROUND_SHIFT = 22, /* of two bits, which are also IrCpu.float_round */
    A64_FPCR_FZ = 1 << 24,
    A64_FPCR_DN = 1 << 25,
    A64_FPCR_AHP = 1 << 26,

    A64_FPSR_IEEE = 0x1f, /* IrCpu.float_flags */
    A64_FPSR_IDC = 1 << 7,
    A64_FPSR_QC = 1 << 27,

    A64_NZCV_SHIFT = 28,
    A64_SSBS_BIT = 1 << 12,
};

/* IrSource.mode. All but the first are FPCR's bits, moved down so that they keep their order. */
enum {
    A64_MODE_TAGGED = 1,
    A64_MODE_FPCR_SHIFT = 18,
    A64_MODE_FZ16 = A64_FPCR_FZ16 >> A64_MODE_FPCR_SHIFT,
    A64_MODE_FZ = A64_FPCR_FZ >> A64_MODE_FPCR_SHIFT,
    A64_MODE_DN = A64_FPCR_DN >> A64_MODE_FPCR_SHIFT,
    A64_MODE_AHP = A64_FPCR_AHP >> A64_MODE_FPCR_SHIFT,
    A64_MODE_OF_FPCR = A64_MODE_FZ16 | A64_MODE_FZ | A64_MODE_DN | A64_MODE_AHP,
};

/* clang-format off */
#define A64_FLOAT_POLICY \
    {.default_nan = {0x7fc00000, UINT64_C(0x7ff8000000000000)}, \
     .propagates_nans = true, \
     .tiny_before_rounding = true, \
     .nan_converts_to_zero = true, \
     .flag_bits = {16, 8, 4, 2, 1}, \
     .flushed_at = A64_DENORMAL_AT, \
     .rounds = {IR_ROUND_NEAREST, IR_ROUND_UP, IR_ROUND_DOWN, IR_ROUND_ZERO}}
/* clang-format on */

static inline uint8_t *a64_vector(IrCpu *cpu, unsigned number)
{
    return &cpu->vectors[(size_t)number * A64_VECTOR_BYTES];
}

/* The top byte of a data address is ignored. */
static inline uint64_t a64_untagged(uint64_t address)
{
    return (uint64_t)((int64_t)(address << 8) >> 8);
}

/* The bits of FPCR that this processor has. */
uint32_t a64_fpcr_mask(void);

/* These are as `mrs` and `msr` see them, and are for use outside generated code. */
uint32_t a64_nzcv(const IrCpu *cpu);
void a64_set_nzcv(IrCpu *cpu, uint32_t nzcv);
uint32_t a64_fpsr(const IrCpu *cpu);
void a64_set_fpsr(IrCpu *cpu, uint32_t fpsr);
void a64_set_fpcr(IrCpu *cpu, uint32_t fpcr);

#endif
