/* Conversions between floats and integers, which may have bits of fraction. */
#include "emu/aarch64/simd/inline.h"

static IrType type_of(const Neon *s)
{
    return s->insn->size == IR_U32 ? IR_F32 : IR_F64;
}

static int fraction_bits(const Neon *s)
{
    return s->insn->m.place == A64V_IMMEDIATE ? (int)s->insn->imm : 0;
}

static uint64_t power_of_two(const Neon *s, int exponent)
{
    return type_of(s) == IR_F32 ? (uint64_t)(127 + exponent) << 23
                                : (uint64_t)(1023 + exponent) << 52;
}

static IrAccess kind_of(const Neon *s, A64vOperand integer)
{
    return has_trait(s, A64V_SIGNED) ? ir_signed(integer.size) : integer.size;
}

static IrRef multiply(Neon *s, IrRef value, IrRef bits)
{
    IrRef factor = emit(s->t, IR_FLOAT, IR_F64, bits, 0);
    return ir_emit(s->func, (IrOp){IR_FMUL, type_of(s), IR_ROUND_CURRENT, {value, factor}, 0});
}

/* --- To integers. Scaling is exact, since what is out of any integer's range is left alone. --- */

static IrRef scale_up(Neon *s, IrRef value)
{
    A64Translator *t = s->t;
    IrRef size = emit(t, IR_BITS, IR_I64, value, 0);
    size = emit(t, IR_AND, IR_I64, size, constant(t, ir_lane_sign(s->insn->size) - 1));
    IrRef fits = emit_aux(t, IR_CMP, IR_LTU, size, constant(t, power_of_two(s, 64)));
    IrRef one = constant(t, power_of_two(s, 0));
    return multiply(s, value, choose(t, fits, constant(t, power_of_two(s, fraction_bits(s))), one));
}

static IrRef to_integer(Neon *s, IrRef value)
{
    IrOp op = {IR_FTOINT, type_of(s), s->insn->round, {0}, kind_of(s, s->insn->d)};
    op.arg[0] = fraction_bits(s) ? scale_up(s, value) : value;
    return ir_emit(s->func, op);
}

static IrRef to_signed_words(Neon *s, IrRef value)
{
    if (fraction_bits(s)) {
        IrRef size = a64s_with(s, IR_VAND, IR_U32, value, INT32_MAX);
        IrRef too_large = a64s_with(s, IR_VGT, IR_S32, size, power_of_two(s, 64) - 1);
        IrRef one = a64s_repeat(s, IR_U32, power_of_two(s, 0));
        IrRef scale = a64s_repeat(s, IR_U32, power_of_two(s, fraction_bits(s)));
        value = a64s_op(s, IR_VFMUL, IR_U32, value, ir_vselect(s->func, too_large, one, scale), 0);
    }
    if (s->insn->round != IR_ROUND_ZERO)
        value = a64s_op(s, IR_VFROUND, IR_U32, value, 0, IR_WHOLE(s->insn->round, true));
    return a64s_op(s, IR_VFTOINT, IR_U32, value, 0, true);
}

/* --- To floats --- */

static IrRef to_float(Neon *s, IrRef integer)
{
    IrOp op = {IR_FFROMINT, type_of(s), IR_ROUND_CURRENT, {integer}, kind_of(s, s->insn->n)};
    IrRef value = ir_emit(s->func, op);
    return fraction_bits(s) ? multiply(s, value, constant(s->t, power_of_two(s, -fraction_bits(s))))
                            : value;
}

/* Each half of an unsigned word converts exactly, so their sum is rounded only once. */
static IrRef from_words(Neon *s, IrRef words)
{
    IrRef value =
        has_trait(s, A64V_SIGNED) ? words : a64s_with(s, IR_VAND, IR_U32, words, UINT16_MAX);
    value = a64s_op(s, IR_VFFROMINT, IR_U32, value, 0, 0);
    if (!has_trait(s, A64V_SIGNED)) {
        IrRef high =
            a64s_op(s, IR_VFFROMINT, IR_U32, a64s_shift(s, IR_VSHR, IR_U32, words, 16), 0, 0);
        IrRef weight = a64s_repeat(s, IR_U32, power_of_two(s, 16));
        value = ir_emit(s->func, (IrOp){IR_VFMA, IR_VECTOR, IR_U32, {high, weight, value}, 0});
    }
    if (!fraction_bits(s))
        return value;
    return a64s_op(s, IR_VFMUL, IR_U32, value,
                   a64s_repeat(s, IR_U32, power_of_two(s, -fraction_bits(s))), 0);
}

/* --- One instruction --- */

/* The bits of an element of the result, as a float. */
static IrRef convert_element(Neon *s, unsigned index)
{
    A64vOperand n = s->insn->n;
    n.first = index;
    if (s->insn->operation == A64V_FROM_INT)
        return to_float(s, a64s_read_integer(s, n, false));
    IrRef value = a64s_float_at(s, n.size, a64s_read(s, s->insn->n), index);
    return emit(s->t, IR_FLOAT, IR_F64, to_integer(s, value), 0);
}

static IrRef convert_lanes(Neon *s)
{
    const A64vInsn *insn = s->insn;
    bool to_floats = insn->operation == A64V_FROM_INT;
    if (insn->count > 1 && insn->size == IR_U32 &&
        (to_floats || (has_trait(s, A64V_SIGNED) && insn->round != IR_ROUND_AWAY))) {
        IrRef value = a64s_keep(s, a64s_read(s, insn->n), bytes_of(insn->n));
        return (to_floats ? from_words : to_signed_words)(s, value);
    }
    IrRef result = 0;
    for (unsigned i = 0; i < insn->count; i++)
        result = a64s_put_float(s, insn->size, result, i, convert_element(s, i));
    return result;
}

void a64s_convert(Neon *s)
{
    const A64vInsn *insn = s->insn;
    if (insn->d.place != A64V_GENERAL) {
        a64s_write(s, insn->d, convert_lanes(s));
        return;
    }
    IrRef value = to_integer(s, a64s_float_at(s, insn->size, a64s_read(s, insn->n), 0));
    set_x(s->t, insn->d.number,
          insn->d.size == IR_U32 ? emit_aux(s->t, IR_ZEXT, 32, value, 0) : value);
}
