/* What vtype makes of an instruction: the registers and elements of each operand, and whether the
 * manual reserves the combination. It owns no memory. */
#ifndef EMU_RISCV_VECTOR_LAYOUT_H
#define EMU_RISCV_VECTOR_LAYOUT_H

#include "emu/riscv/vector/decode.h"

#define RVV_VILL (UINT64_C(1) << 63)

enum { RVV_REGISTERS = 32 };

/* A *width* is log2 of an element's size in bytes, and so for a mask's bits it is -3. */
enum { RVV_MASK_WIDTH = -3 };

static inline unsigned rvv_vlenb(void)
{
    return rv_config.vlen / 8;
}

typedef struct {
    unsigned vlmax; /* 0 if vtype is reserved, or has vill */
    int sew;        /* a width */
    int lmul;       /* its log2 */
    bool tail_agnostic, mask_agnostic;
} RvvType;

RvvType rvv_type(uint64_t vtype);

/* An operand in the vector registers. */
typedef struct {
    unsigned first,
        registers; /* no registers if it is a scalar or absent; of a segment, one field */
    int width;
    int emul; /* its log2 */
} RvvGroup;

/* Fills in vd, vs2 and vs1. False if the instruction is illegal with this type on this processor,
 * whatever vstart and frm hold. */
bool rvv_lay_out(const RvvInsn *insn, RvvType type, RvvGroup groups[RVV_OPERAND_COUNT]);

#endif
