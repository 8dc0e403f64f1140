/* Checking the host's answer to a float op, scalar or vector. Where that may differ from the IR's,
 * the host has raised no flag that the IR's does not, and a *doubt* leads to cold code that does
 * the op again in C. The allocator must not be asked for anything between a doubt and that code. */
#ifndef X86_LOWER_CHECKS_H
#define X86_LOWER_CHECKS_H

#include "x86/lower/lower.h"

/* What a comparison tests. Only the second and third are invalid on a quiet NaN. */
enum { IS_EQUAL, IS_LESS, IS_AT_MOST, IS_UNORDERED, IS_EQUAL_OR_UNORDERED = 8 };

typedef struct {
    int count;
    Reg args[3]; /* the operands, for the host's instruction */
    Reg kept[3]; /* where they still are after it */
    Reg spare;   /* a free SSE register, if the op's kind needs one */
    bool is_defined;
    int doubt_count;
    uint8_t *doubts[6]; /* jumps' displacements */
} Checked;

/* Whether the host's NaNs and its flags for underflow will always do. */
static inline bool host_agrees(const X86 *x86)
{
    return !x86->guest->floats.propagates_nans && !x86->guest->floats.tiny_before_rounding;
}

static inline bool converts_halves(const IrOp *op)
{
    return (op->code == IR_VFWIDEN && op->aux == IR_U32) ||
           (op->code == IR_VFNARROW && op->aux == IR_U16);
}

/* The immediate of roundss and its kin, for any rounding but AWAY. */
unsigned rounding_control(IrRound round, bool tells_inexact);

/* Each puts the operands in registers. The second also doubts those that may have to be flushed.
 * The third is the same for an op with no other doubt, whose second operand may stay in memory. */
Checked use_operands(X86 *x86);
Checked begin_checked(X86 *x86);
Checked begin_comparison(X86 *x86, Operand *second);
/* Where the host's instruction should put its answer: the result's register if that can be chosen
 * yet, and else the scratch one. After this xmm0 is not free. */
Reg place_answer(X86 *x86, Checked *op);
/* A fused multiply-add, given its form 231. Returns the operand that the answer started as. */
int emit_fused(X86 *x86, const Checked *op, Opcode opcode, Reg answer);

void doubt_if(X86 *x86, Checked *op, Cc cc);
void doubt_if_any(X86 *x86, Checked *op, Reg mask); /* of its lanes is set */
/* Emits the cold code, which puts the right answer in this register. */
void settle_doubts(X86 *x86, const Checked *op, Reg answer);
/* As settle_doubts, and makes that the op's result. The second first doubts an answer that is a
 * NaN, or that may have been tiny. */
void end_checked(X86 *x86, const Checked *op, Reg answer);
void end_arithmetic(X86 *x86, Checked *op, Reg answer);

/* The whole op in C, be it a float op, a helper or a vector op. */
void lower_in_c(X86 *x86);

#endif
