/* What the inline translations of floating point and Advanced SIMD share.
 *
 * A result of fewer than 16 bytes is worked out *loosely*, with anything above it, and is cleared
 * there only as it is written. The next instruction takes the loose value, so the clearing is
 * seldom needed before the register is written again. In the same way a scalar float passes from
 * one instruction to the next as a float, and never as a vector. */
#ifndef EMU_AARCH64_SIMD_INLINE_H
#define EMU_AARCH64_SIMD_INLINE_H

#include "emu/aarch64/simd/simd.h"
#include "ir/vector_build.h"

#include <glib.h>
#include <string.h>

enum { HALF_BYTES = A64_VECTOR_BYTES / 2 };

typedef struct {
    A64Translator *t;
    IrFunc *func;
    const A64vInsn *insn;
    IrAccess lane; /* of the work: the wider of its sizes, and as signed as its sources */
} Neon;

static inline Neon neon_for(A64Translator *t, const A64vInsn *insn)
{
    return (Neon){t, t->func, insn, IR_U8};
}

/* An instruction's result, or 0, perhaps after emitting ops, if the routine must do it. */
typedef IrRef Kernel(Neon *s);

static inline const IrOp *op_at(const Neon *s, IrRef ref)
{
    return &s->func->ops[ref];
}

static inline bool has_trait(const Neon *s, A64vTraits traits)
{
    return a64v_has(s->insn, traits);
}

static inline unsigned bytes_of(A64vOperand operand)
{
    return (unsigned)operand.lanes << operand.size;
}

/* Whether the block can take one more instruction of any length, and then plain ones to its end. */
static inline bool a64s_has_room(const Neon *s)
{
    enum { LONGEST = 256 };
    unsigned used = s->func->op_count - s->func->blocks[s->func->block_count - 1].first;
    return used + LONGEST + IR_MAX_INSNS * IR_MAX_INSN_OPS < IR_MAX_BLOCK_OPS;
}

/* Before a routine, which may change any register. */
static inline void a64s_forget(Neon *s)
{
    memset(s->t->vectors, 0, sizeof s->t->vectors);
    s->t->counted.result = 0;
}

/* --- build.c: as ir/vector_build.h, but what has just been computed is not computed again --- */

IrRef a64s_emit(Neon *s, IrOp op);
IrRef a64s_op(Neon *s, IrCode code, IrAccess lane, IrRef a, IrRef b, int64_t imm);
IrRef a64s_lanewise(Neon *s, IrCode code, IrAccess lane, IrRef a, IrRef b);
IrRef a64s_with(Neon *s, IrCode code, IrAccess lane, IrRef a, uint64_t b);
IrRef a64s_shift(Neon *s, IrCode code, IrAccess lane, IrRef a, unsigned count);
IrRef a64s_table(Neon *s, const IrVector *value);
IrRef a64s_repeat(Neon *s, IrAccess lane, uint64_t value);
IrRef a64s_is_negative(Neon *s, IrAccess lane, IrRef a);
/* The lanes of `value` that `from` numbers, and then zeros. */
IrRef a64s_shuffle(Neon *s, unsigned size, IrRef value, const uint8_t *from, unsigned count);
/* The same, from lane `first` on in steps of `step`. */
IrRef a64s_stride(Neon *s, unsigned size, IrRef value, unsigned first, unsigned step,
                  unsigned count);
/* Turns the vector so that its byte `from` comes to be at `to`. */
IrRef a64s_rotate(Neon *s, IrRef value, unsigned from, unsigned to);
/* The lanes that `lanes` has a bit for from `if_set`, and the rest from `otherwise`. */
IrRef a64s_blend(Neon *s, unsigned size, unsigned lanes, IrRef if_set, IrRef otherwise);
/* The even or the odd lanes of `a`, and then those of `b`. */
IrRef a64s_unzip(Neon *s, unsigned size, IrRef a, IrRef b, bool odd);
/* Whether a value is a constant, and which. */
bool a64s_is_constant(const Neon *s, IrRef ref, IrVector *value);

static inline IrRef a64s_bitwise(Neon *s, IrCode code, IrRef a, IrRef b)
{
    return a64s_op(s, code, IR_U8, a, b, 0);
}

static inline IrRef a64s_zero(Neon *s)
{
    return a64s_repeat(s, IR_U8, 0);
}

static inline IrRef a64s_not(Neon *s, IrRef a)
{
    return a64s_with(s, IR_VXOR, IR_U8, a, UINT8_MAX);
}

static inline IrRef a64s_zip(Neon *s, unsigned size, IrRef a, IrRef b, bool high)
{
    return a64s_op(s, IR_VZIP, size, a, b, high);
}

/* --- operands.c --- */

/* A register, of which only so many bytes need be right. */
IrRef a64s_get(Neon *s, unsigned number, unsigned bytes);
void a64s_set(Neon *s, unsigned number, IrRef value);
/* So many bytes of a value, and then zeros. */
IrRef a64s_keep(Neon *s, IrRef value, unsigned bytes);
/* An operand as a loose vector. One element is repeated, and an upper half stays where it is. */
IrRef a64s_read(Neon *s, A64vOperand operand);
/* The same, with its elements extended to the size of the destination's. */
IrRef a64s_read_wide(Neon *s, A64vOperand operand, bool is_signed);
IrRef a64s_widen(Neon *s, IrAccess lane, IrRef value, bool high);
/* Writes a vector destination, from the bottom of a loose value. */
void a64s_write(Neon *s, A64vOperand d, IrRef value);
/* Lane `index` of a vector, as a float; and an operand's only element, as an integer. */
IrRef a64s_float_at(Neon *s, unsigned size, IrRef vector, unsigned index);
IrRef a64s_read_integer(Neon *s, A64vOperand operand, bool is_signed);
/* Adds lane `index` to a vector that has zeros from there on, or for the first lane is absent. */
IrRef a64s_put_float(Neon *s, unsigned size, IrRef vector, unsigned index, IrRef value);
/* An integer, and then zeros. */
IrRef a64s_from_integer(Neon *s, IrRef value);
/* Sets FPSR.QC if any bit is set in the lanes that the instruction works on. */
void a64s_note_saturation(Neon *s, IrRef bits);

/* --- The kernels --- */

/* integer.c */
Kernel a64s_logic, a64s_choose_bits, a64s_combine, a64s_negate, a64s_absolute, a64s_distance,
    a64s_halve, a64s_high_half, a64s_compare, a64s_count_bits;
/* vadd or vsub, saturating in these lanes. */
IrRef a64s_saturating(Neon *s, IrCode code, IrAccess lane, IrRef a, IrRef b);
/* Accumulates, saturates and narrows a kernel's result as the row says. */
IrRef a64s_finish(Neon *s, IrRef value);

/* products.c */
Kernel a64s_multiply, a64s_multiply_fractions, a64s_dot;

/* shifts.c */
Kernel a64s_shift_left, a64s_shift_right, a64s_shift_each, a64s_shift_in;
/* By 1 to all of the lanes' bits, rounding as the row says. */
IrRef a64s_right(Neon *s, IrRef value, unsigned count);

/* moves.c. The first writes its own result. */
void a64s_move(Neon *s);
Kernel a64s_reverse, a64s_permute, a64s_extract, a64s_look_up;
/* The two operands of each pair, through n's lanes and then m's. */
void a64s_read_pairs(Neon *s, IrRef pair[2]);

/* float.c: false as for a Kernel. It writes its own result. */
bool a64s_float(Neon *s);
/* The instruction's operation on vectors of singles or doubles: two sources and an addend. Or 0. */
IrRef a64s_compute_floats(Neon *s, unsigned size, const IrRef args[3]);

/* steps.c */
IrRef a64s_extended_product(Neon *s, IrRef a, IrRef b);
IrRef a64s_newton_step(Neon *s, IrRef a, IrRef b);

/* half.c: as a64s_float, for an instruction with halves. */
bool a64s_half(Neon *s);

/* convert.c. It writes its own result. */
void a64s_convert(Neon *s);

/* crypto.c */
Kernel a64s_carryless, a64s_aes_round, a64s_aes_mix, a64s_sha1_rounds, a64s_sha1_words,
    a64s_sha256_rounds, a64s_sha256_words;

#endif
