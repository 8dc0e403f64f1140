/* Moves and permutations. */
#include "emu/aarch64/simd/inline.h"

static void move_to_general(Neon *s)
{
    bool is_signed = has_trait(s, A64V_SIGNED);
    IrRef value = a64s_read_integer(s, s->insn->n, is_signed);
    if (is_signed && s->insn->d.size == IR_U32)
        value = emit_aux(s->t, IR_ZEXT, 32, value, 0);
    set_x(s->t, s->insn->d.number, value);
}

/* A loose vector that starts with the source's one element. */
static IrRef read_element(Neon *s, A64vOperand n)
{
    if (n.place == A64V_GENERAL && n.number == A64_ZR)
        return a64s_zero(s);
    if (n.place == A64V_GENERAL)
        return a64s_from_integer(s, get_x(s->t, n.number));
    IrRef value = a64s_get(s, n.number, (n.first + 1U) << n.size);
    return a64s_rotate(s, value, (unsigned)n.first << n.size, 0);
}

void a64s_move(Neon *s)
{
    A64vOperand d = s->insn->d, n = s->insn->n;
    if (d.place == A64V_GENERAL) {
        move_to_general(s);
    } else if (d.place == A64V_LANES || n.place == A64V_IMMEDIATE) {
        a64s_write(s, d, a64s_read(s, n));
    } else if (d.place == A64V_LANE && n.place == A64V_LANE) {
        IrRef value = a64s_get(s, n.number, (n.first + 1U) << n.size);
        value = a64s_rotate(s, value, (unsigned)n.first << n.size, (unsigned)d.first << d.size);
        IrRef old = a64s_get(s, d.number, A64_VECTOR_BYTES);
        a64s_set(s, d.number, a64s_blend(s, d.size, 1U << d.first, value, old));
    } else {
        a64s_write(s, d, read_element(s, n));
    }
}

IrRef a64s_reverse(Neon *s)
{
    const A64vInsn *insn = s->insn;
    uint8_t from[A64_VECTOR_BYTES] = {0};
    unsigned group = (2U << (insn->operation - A64V_REV16)) >> insn->size;
    for (unsigned i = 0; i < insn->count; i++)
        from[i] = i ^ (group - 1);
    return a64s_shuffle(s, insn->size, a64s_read(s, insn->n), from, insn->count);
}

static bool is_half(const Neon *s)
{
    return bytes_of(s->insn->d) == HALF_BYTES;
}

/* The even or the odd lanes, through n's and then m's. Those of two halves are followed by zeros.
 */
static IrRef unzip(Neon *s, bool odd)
{
    const A64vInsn *insn = s->insn;
    IrRef a = a64s_read(s, insn->n), b = a64s_read(s, insn->m);
    if (!is_half(s))
        return a64s_unzip(s, insn->size, a, b, odd);
    return a64s_stride(s, insn->size, a64s_zip(s, IR_U64, a, b, false), odd, 2, insn->count);
}

void a64s_read_pairs(Neon *s, IrRef pair[2])
{
    for (int odd = 0; odd < 2; odd++)
        pair[odd] = unzip(s, odd);
}

static IrRef transpose(Neon *s, IrRef a, IrRef b, bool odd)
{
    enum { ODD_LANES = 0xaaaa };
    unsigned size = s->insn->size, bits = 8U << size;
    if (odd)
        a = a64s_shift(s, IR_VSHR, size + 1, a, bits);
    else
        b = a64s_shift(s, IR_VSHL, size + 1, b, bits);
    return a64s_blend(s, size, ODD_LANES, b, a);
}

IrRef a64s_permute(Neon *s)
{
    const A64vInsn *insn = s->insn;
    A64vOperation operation = insn->operation;
    bool is_second = operation == A64V_UZP2 || operation == A64V_TRN2 || operation == A64V_ZIP2;
    if (operation == A64V_UZP1 || operation == A64V_UZP2)
        return unzip(s, is_second);
    IrRef a = a64s_read(s, insn->n), b = a64s_read(s, insn->m);
    if ((operation == A64V_TRN1 || operation == A64V_TRN2) && insn->count > 2)
        return transpose(s, a, b, is_second);
    if (!is_half(s))
        return a64s_zip(s, insn->size, a, b, is_second);
    IrRef both = a64s_zip(s, insn->size, a, b, false);
    return is_second ? a64s_stride(s, IR_U64, both, 1, 0, 1) : both;
}

IrRef a64s_extract(Neon *s)
{
    const A64vInsn *insn = s->insn;
    IrRef a = a64s_read(s, insn->n), b = a64s_read(s, insn->m);
    if (is_half(s))
        return a64s_stride(s, IR_U8, a64s_zip(s, IR_U64, a, b, false), insn->imm, 1, HALF_BYTES);
    return insn->imm ? a64s_op(s, IR_VALIGN, IR_U8, a, b, (int64_t)insn->imm) : a;
}

/* A vshuffle gives zero for a negative index, which saturation makes of all that are too large. */
IrRef a64s_look_up(Neon *s)
{
    const A64vInsn *insn = s->insn;
    IrRef indexes = a64s_read(s, insn->m), result = 0;
    for (unsigned i = 0; i < insn->n.registers; i++) {
        IrRef own =
            i ? a64s_with(s, IR_VSUB, IR_U8, indexes, (uint64_t)i * A64_VECTOR_BYTES) : indexes;
        own = a64s_with(s, IR_VADD_SAT, IR_U8, own, INT8_MAX + 1 - A64_VECTOR_BYTES);
        IrRef found =
            a64s_bitwise(s, IR_VSHUFFLE, a64s_get(s, insn->n.number + i, A64_VECTOR_BYTES), own);
        result = i ? a64s_bitwise(s, IR_VOR, result, found) : found;
    }
    if (insn->operation == A64V_TBL)
        return result;
    IrRef clamped = a64s_with(s, IR_VMIN, IR_U8, indexes, insn->n.registers * A64_VECTOR_BYTES - 1);
    IrRef inside = a64s_lanewise(s, IR_VEQ, IR_U8, clamped, indexes);
    return ir_vselect(s->func, inside, result, a64s_read(s, insn->d));
}
