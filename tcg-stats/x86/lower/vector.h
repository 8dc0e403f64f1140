/* What the lowering of vector ops shares. Its scratch is xmm0, and for all but the basic ops it
 * needs AVX2 and FMA. */
#ifndef X86_LOWER_VECTOR_H
#define X86_LOWER_VECTOR_H

#include "x86/lower/lower.h"

/* clang-format off */
enum {
    V_0F = P_66 | MAP_0F, V_38 = P_66 | MAP_0F38, V_3A = P_66 | MAP_0F3A,

    OP_PAND = V_0F | 0xdb, OP_POR = V_0F | 0xeb, OP_PCMPEQD = V_0F | 0x76,
    OP_PMOVMSKB = V_0F | 0xd7, OP_MOVMSKPS = MAP_0F | 0x50, OP_PBLENDVB = V_3A | 0x4c,
    OP_PEXTRB = V_3A | 0x14, OP_PEXTRW = V_3A | 0x15,
    OP_EXTRACT_ROW = V_3A | 0x39 | YMM,
};
/* clang-format on */

/* log2 of the bytes in one of the op's lanes. */
static inline unsigned lane_size(const X86 *x86)
{
    return x86->op->aux & 3;
}

static inline Opcode whole_vectors(const X86 *x86)
{
    return x86->vector_bytes > IR_ROW_BYTES ? YMM : 0;
}

/* An instruction on whole vectors. One that has no first source takes xmm0 for it. */
static inline void vex(X86 *x86, Opcode opcode, Reg to, Reg first, Operand second)
{
    asm_vex(x86->as, opcode | whole_vectors(x86), to, first, second);
}

static inline void vex_imm(X86 *x86, Opcode opcode, Reg to, Reg first, Operand second, unsigned imm)
{
    asm_vex_imm8(x86->as, opcode | whole_vectors(x86), to, first, second, imm);
}

/* to = mask ? if_set : otherwise */
static inline void vex_select(X86 *x86, Reg to, Reg mask, Operand if_set, Reg otherwise)
{
    vex_imm(x86, OP_PBLENDVB, to, otherwise, if_set, (unsigned)(mask - XMM0) << 4);
}

static inline Operand whole(const X86 *x86, Operand place)
{
    place.vector_bytes = (uint8_t)x86->vector_bytes;
    return place;
}

static inline void define_from_scratch(X86 *x86)
{
    asm_move(x86->as, define(x86), whole(x86, in_reg(XMM0)));
}

/* The low or the high half of an operand, at the bottom of a register or in memory. It may use
 * xmm0. */
Operand use_half(X86 *x86, int index, bool high);

#endif
