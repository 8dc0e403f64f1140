/* Floating point, in single and double precision. An inactive element must raise no flag, so its
 * operands are made harmless first. */
#include "emu/riscv/simd/inline.h"

static IrType type_of(int width)
{
    return width == IR_U32 ? IR_F32 : IR_F64;
}

/* As `operand`, with zeros in the inactive lanes. */
static IrRef real_operand(Simd *s, int which, IrAccess lane, unsigned i)
{
    RvvGroup group = s->groups[which];
    if (group.width < (int)lane)
        return ir_vop(s->func, IR_VFWIDEN, lane, real_operand(s, which, lane - 1, i / 2), 0, i % 2);
    bool is_raw = !rvv_has(&s->insn, RVV_FROM_INT); /* an integer has no payload to ignore */
    IrRef value = group.registers ? read_body(s, group, i, is_raw) : operand(s, which, lane, i);
    return only_active(s, lane, i, value);
}

static IrRef harmless_divisor(Simd *s, IrAccess lane, unsigned i, IrRef divisor)
{
    uint64_t one = lane == IR_U32 ? UINT64_C(0x7f) << 23 : UINT64_C(0x3ff) << 52;
    IrRef active = active_lanes(s, lane, i);
    return active ? ir_vselect(s->func, active, divisor, ir_vrepeat(s->func, lane, one)) : divisor;
}

IrRef simd_real(Simd *s, IrAccess lane, unsigned i)
{
    IrCode code = s->row->code;
    bool swaps = has_flag(s, SIMD_SWAPS);
    IrRef a = real_operand(s, swaps ? RVV_VS1 : RVV_VS2, lane, i);
    IrRef b = code == IR_VFSQRT ? 0 : real_operand(s, swaps ? RVV_VS2 : RVV_VS1, lane, i);
    IrRef result =
        ir_vop(s->func, code, lane, a, code == IR_VFDIV ? harmless_divisor(s, lane, i, b) : b, 0);
    return has_flag(s, SIMD_INVERTS) ? ir_lanewise_imm(s->func, IR_VXOR, lane, result, UINT64_MAX)
                                     : result;
}

IrRef simd_fused(Simd *s, IrAccess lane, unsigned i)
{
    bool times_vd = has_flag(s, SIMD_TIMES_VD);
    IrOp op = {.code = IR_VFMA, .type = IR_VECTOR, .aux = lane};
    op.arg[0] = real_operand(s, RVV_VS1, lane, i);
    op.arg[1] = real_operand(s, times_vd ? RVV_VD : RVV_VS2, lane, i);
    op.arg[2] = real_operand(s, times_vd ? RVV_VS2 : RVV_VD, lane, i);
    op.imm = (has_flag(s, SIMD_NEGATES_ADDEND) ? IR_NEGATE_ADDEND : 0) |
             (has_flag(s, SIMD_NEGATES_PRODUCT) ? IR_NEGATE_PRODUCT : 0);
    return ir_emit(s->func, op);
}

/* vs2 with its sign turned where vs1's is set, or with no row's code, where the two differ. */
IrRef simd_sign(Simd *s, IrAccess lane, unsigned i)
{
    IrFunc *func = s->func;
    IrRef a = operand(s, RVV_VS2, lane, i);
    IrRef turns = operand(s, RVV_VS1, lane, i);
    if (!s->row->code)
        turns = turns == a ? ir_vrepeat(func, lane, 0) : ir_vbitwise(func, IR_VXOR, a, turns);
    IrRef sign = ir_vrepeat(func, lane, ir_lane_sign(lane));
    turns = ir_vbitwise(func, has_flag(s, SIMD_INVERTS) ? IR_VCLEAR : IR_VAND, turns, sign);
    return ir_vbitwise(func, IR_VXOR, a, turns);
}

/* --- Conversions --- */

IrRef simd_widen_float(Simd *s, IrAccess lane, unsigned i)
{
    return real_operand(s, RVV_VS2, lane, i);
}

/* Floats or signed words from a piece of wider floats, in the low half. */
static IrRef narrow_half(Simd *s, unsigned i)
{
    IrAccess to = (IrAccess)s->groups[RVV_VD].width;
    IrRef wide = real_operand(s, RVV_VS2, to + 1, i);
    if (rvv_has(&s->insn, RVV_TO_INT))
        return ir_vop(s->func, IR_VFTOINT, IR_U64, wide, 0, has_flag(s, SIMD_TRUNCATES));
    IrRef narrow = ir_vop(s->func, IR_VFNARROW, to, wide, 0, 0);
    return ir_gives_any_nans(&s->func->ops[narrow]) ? ir_vop(s->func, IR_VFCANON, to, narrow, 0, 0)
                                                    : narrow;
}

static IrRef narrow_floats(Simd *s, unsigned i)
{
    IrRef low = narrow_half(s, 2 * i);
    if (2 * i + 1 >= body_pieces(s, s->groups[RVV_VS2].width))
        return low;
    IrRef high = narrow_half(s, 2 * i + 1);
    return s->size > IR_ROW_BYTES ? ir_vop(s->func, IR_VROWS, 0, low, high, IR_ROWS(0, 2))
                                  : ir_vop(s->func, IR_VZIP, IR_U64, low, high, 0);
}

/* Each half of an unsigned word converts exactly, and their sum is rounded once. */
static IrRef singles_from_unsigned(IrFunc *func, IrRef words)
{
    const uint64_t two_to_16 = (127 + 16) << 23;
    IrRef high =
        ir_vop(func, IR_VFFROMINT, IR_U32, ir_vshift_imm(func, IR_VSHR, IR_U32, words, 16), 0, 0);
    IrRef low = ir_vop(func, IR_VFFROMINT, IR_U32,
                       ir_lanewise_imm(func, IR_VAND, IR_U32, words, UINT16_MAX), 0, 0);
    high = ir_lanewise_imm(func, IR_VFMUL, IR_U32, high, two_to_16);
    return ir_vop(func, IR_VFADD, IR_U32, high, low, 0);
}

/* In a double near 2^52 the last bit is worth 1. A difference of zero may get a sign. */
static IrRef doubles_from_unsigned(IrFunc *func, IrRef longs)
{
    const uint64_t offset = (UINT64_C(1023) + 52) << 52;
    IrRef sums = ir_lanewise_imm(func, IR_VADD, IR_U64, longs, offset);
    IrRef doubles = ir_lanewise_imm(func, IR_VFSUB, IR_U64, sums, offset);
    return ir_vbitwise(func, IR_VCLEAR, ir_lanewise_imm(func, IR_VEQ, IR_U64, longs, 0), doubles);
}

static IrRef convert_element(Simd *s, IrRef piece, unsigned index)
{
    bool to_int = rvv_has(&s->insn, RVV_TO_INT);
    int from = s->groups[RVV_VS2].width, to = s->groups[RVV_VD].width;
    IrAccess integer = (to_int ? to : from) | (has_flag(s, SIMD_A_SIGNED) ? IR_S8 : 0);
    IrRound round = has_flag(s, SIMD_TRUNCATES) ? IR_ROUND_ZERO : IR_ROUND_CURRENT;
    IrRef bits = ir_take_lane(s->func, from, piece, index);
    if (!to_int)
        return ir_scalar(s->func, IR_BITS,
                         ir_emit(s->func, (IrOp){IR_FFROMINT, type_of(to), round, {bits}, integer}),
                         0);
    IrRef real = as_float(s->func, bits);
    return ir_emit(s->func, (IrOp){IR_FTOINT, type_of(from), round, {real}, integer});
}

static IrRef convert_by_elements(Simd *s, unsigned i)
{
    RvvGroup from = s->groups[RVV_VS2], to = s->groups[RVV_VD];
    unsigned count = s->size >> to.width, source_count = s->size >> from.width;
    IrAssembly result = {0};
    IrRef source = 0;
    for (unsigned j = 0, at = i * count; j < count && at < s->vl.most; j++, at++) {
        if (!source || at % source_count == 0)
            source = real_operand(s, RVV_VS2, from.width, at / source_count);
        ir_put_lane(s->func, &result, to.width, j, convert_element(s, source, at % source_count));
    }
    return ir_assemble(s->func, &result);
}

static IrRef convert_piece(Simd *s, unsigned i)
{
    int from = s->groups[RVV_VS2].width, to = s->groups[RVV_VD].width;
    bool is_signed = has_flag(s, SIMD_A_SIGNED), to_int = rvv_has(&s->insn, RVV_TO_INT);
    if (s->insn.op == RVV_FNCVT_F || (to_int && is_signed && to < from))
        return narrow_floats(s, i);
    if (from == IR_U64 || (to_int && (to != IR_U32 || !is_signed)))
        return convert_by_elements(s, i);
    if (to_int)
        return ir_vop(s->func, IR_VFTOINT, to, real_operand(s, RVV_VS2, to, i), 0,
                      has_flag(s, SIMD_TRUNCATES));
    if (to == IR_U64 && is_signed) /* it is exact, so any lane is harmless */
        return ir_vop(s->func, IR_VFFROMINT, to, operand(s, RVV_VS2, from, i / 2), 0, i % 2);
    IrRef integers = only_active(s, to, i, operand(s, RVV_VS2, to, i));
    if (to == IR_U64)
        return doubles_from_unsigned(s->func, integers);
    if (from == IR_U32 && !is_signed)
        return singles_from_unsigned(s->func, integers);
    return ir_vop(s->func, IR_VFFROMINT, to, integers, 0, 0);
}

/* Between integers and floats, and to narrower floats. */
bool simd_convert(Simd *s)
{
    RvvGroup vd = s->groups[RVV_VD];
    for (unsigned i = 0; i < body_pieces(s, vd.width); i++) {
        if ((vd.width < IR_U32 && s->insn.op != RVV_FNCVT_F) || !has_room(s))
            return false;
        write_active(s, vd, i, convert_piece(s, i));
    }
    return true;
}

/* --- Reductions. One with no active element is not even a sum, so a masked one is not done. --- */

static IrRef first_of_vs1(Simd *s, int width)
{
    IrRef piece = only_active(s, width, 0, read_whole(s, s->insn.vs1, 0));
    return as_float(s->func, ir_take_lane(s->func, width, piece, 0));
}

static IrRef real_op(Simd *s, IrCode code, int width, IrRef a, IrRef b)
{
    IrRound round = ir_op_info[code].aux == IR_AUX_ROUND ? IR_ROUND_CURRENT : 0;
    return ir_emit(s->func, (IrOp){code, type_of(width), round, {a, b}, 0});
}

/* The zero that changes no sum: -0, but +0 when rounding down, and so the opposite of 0 - 0. */
static IrRef neutral_addend(Simd *s, int width)
{
    IrRef zero = as_float(s->func, ir_constant(s->func, 0));
    IrRef neutral = real_op(s, IR_FNEG, width, real_op(s, IR_FSUB, width, zero, zero), 0);
    return ir_vop(s->func, IR_VFSPLAT, width, neutral, 0, 0);
}

/* In order, even if the instruction does not ask for that. */
bool simd_sum_floats(Simd *s)
{
    int width = s->groups[RVV_VD].width;
    unsigned count = s->size >> width;
    IrRef sum = first_of_vs1(s, width), neutral = s->vl.ref ? neutral_addend(s, width) : 0;
    for (unsigned i = 0; i < body_pieces(s, width); i++) {
        if (s->masked || !has_room(s))
            return false;
        IrRef piece = real_operand(s, RVV_VS2, width, i);
        if (neutral)
            piece = ir_vselect(s->func, active_lanes(s, width, i), piece, neutral);
        for (unsigned j = 0; j < count && i * count + j < s->vl.most; j++) {
            IrRef element = as_float(s->func, ir_take_lane(s->func, width, piece, j));
            sum = real_op(s, IR_FADD, width, sum, element);
        }
    }
    write_first(s, ir_vop(s->func, IR_VFSPLAT, width, real_op(s, IR_FCANON, width, sum, 0), 0, 0));
    return true;
}

/* The least or the greatest, which no order changes. */
bool simd_reduce_floats(Simd *s)
{
    int width = s->type.sew;
    IrRef start = ir_vop(s->func, IR_VFSPLAT, width, first_of_vs1(s, width), 0, 0), total = start;
    for (unsigned i = 0; i < body_pieces(s, width); i++) {
        if (s->masked || !has_room(s))
            return false;
        IrRef piece = read_body(s, s->groups[RVV_VS2], i, true), active = active_lanes(s, width, i);
        piece = active ? ir_vselect(s->func, active, piece, start) : piece;
        total = ir_vop(s->func, s->row->code, width, total, piece, 0);
    }
    write_first(s, fold_lanes(s, s->row->code, width, total, s->vl.most << width));
    return true;
}
