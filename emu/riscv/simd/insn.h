/* One instruction of a block that is being rewritten. */
#ifndef EMU_RISCV_SIMD_INSN_H
#define EMU_RISCV_SIMD_INSN_H

#include "emu/riscv/simd/inline.h"

/* An instruction's plain translation, less its mark. Its operands count from `first`. */
typedef struct {
    IrOp mark;
    const IrOp *ops;
    IrRef first;
    unsigned count;
    RvvInsn insn; /* RVV_ILLEGAL unless it is a vector instruction that may be inline */
} Plain;

/* What is not known, and would let an instruction be inline or be quicker. */
typedef enum {
    WANTS_TYPE = 1 << 0,
    WANTS_ROUNDING = 1 << 1,
    WANTS_LENGTH = 1 << 2, /* that vl is VLMAX, or for a vset that it will be */
    WANTS_PAGE = 1 << 3,   /* that a fault-only-first load lies in one page */
} Wants;

static inline bool is_setting(const RvvInsn *insn)
{
    return rvv_row(insn)->kind == RVV_SETS;
}

Wants simd_wants(const Simd *s, const RvvInsn *insn);

/* For a vset: the global that holds the length that it asks for, or RV_X0 if none does; and its
 * vtype, if that is known and not reserved. */
unsigned simd_requested_length(const RvvInsn *insn);
bool simd_requested_type(const Simd *s, const RvvInsn *insn, uint64_t *vtype);

/* Appends the instruction's ops, inline if it can and they start before Simd.last_op. With
 * `fills`, it is a vset that the arm has assumed to give VLMAX. */
void simd_translate_insn(Simd *s, const Plain *plain, bool fills);

#endif
