/* Fixed-point arithmetic. vxrm is known wherever an instruction rounds. */
#include "emu/riscv/simd/inline.h"

enum { NEAREST_UP, NEAREST_EVEN, DOWN, TO_ODD };

/* vxsat is the register after the last, and is set if any of its first piece is. */
static void note_saturation(Simd *s, IrAccess lane, unsigned i, IrRef exact, IrRef result)
{
    IrRef changes =
        only_active(s, ir_unsigned(lane), i, ir_vbitwise(s->func, IR_VXOR, exact, result));
    IrRef before = read_whole(s, RVV_REGISTERS, 0);
    write_whole(s, RVV_REGISTERS, 0, ir_vbitwise(s->func, IR_VOR, before, changes));
}

IrRef simd_saturate(Simd *s, IrAccess lane, unsigned i)
{
    IrRef a = operand(s, RVV_VS2, lane, i);
    IrRef b = operand(s, RVV_VS1, lane, i);
    IrRef wrapped =
        ir_lanewise(s->func, s->row->code == IR_VADD_SAT ? IR_VADD : IR_VSUB, lane, a, b);
    IrRef result = ir_lanewise(s->func, s->row->code, lane, a, b);
    note_saturation(s, lane, i, wrapped, result);
    return result;
}

/* a + b is 2 (a & b) + (a ^ b), and a - b is (a ^ b) - 2 (~a & b). */
IrRef simd_average(Simd *s, IrAccess lane, unsigned i)
{
    IrFunc *func = s->func;
    uint64_t mode = s->known.values[RV_VXRM];
    bool adds = s->row->code == IR_VADD;
    IrRef a = operand(s, RVV_VS2, lane, i);
    IrRef b = operand(s, RVV_VS1, lane, i);
    if (adds && mode == NEAREST_UP && lane <= IR_U16)
        return ir_vop(func, IR_VMEAN, lane, a, b, 0);
    IrRef unlike = ir_vbitwise(func, IR_VXOR, a, b);
    IrRef half = ir_vshift_imm(func, IR_VSHR, lane, unlike, 1);
    IrRef down = ir_lanewise(func, s->row->code, lane, half,
                             ir_vbitwise(func, adds ? IR_VAND : IR_VCLEAR, a, b));
    if (mode == DOWN)
        return down;
    IrRef lost = ir_lanewise_imm(func, IR_VAND, lane, unlike, 1);
    if (mode == NEAREST_EVEN)
        lost = ir_vbitwise(func, IR_VAND, lost, down);
    return ir_lanewise(func, mode == TO_ODD ? IR_VOR : IR_VADD, lane, down, lost);
}

/* Adds to the bits that are shifted out what makes them carry if the result is to be rounded up. */
static IrRef round_off(Simd *s, IrAccess lane, IrRef value, IrRef count)
{
    IrFunc *func = s->func;
    uint64_t mode = s->known.values[RV_VXRM];
    IrRef down = ir_vshift(func, IR_VSHR, lane, value, count);
    if (mode == DOWN)
        return down;
    IrRef unit = ir_scalar(func, IR_SHL, ir_constant(func, 1), count),
          ones = ir_scalar_imm(func, IR_SUB, unit, 1);
    IrRef lost_bits = ir_vop(func, IR_VSPLAT, lane, ones, 0, 0), bias = lost_bits;
    if (mode != TO_ODD)
        bias = ir_vop(func, IR_VSPLAT, lane,
                      ir_scalar_imm(func, IR_SHR, mode == NEAREST_UP ? unit : ones, 1), 0, 0);
    if (mode == NEAREST_EVEN) {
        IrRef odd =
            ir_lanewise_imm(func, IR_VAND, lane, ir_vbitwise(func, IR_VAND, down, lost_bits), 1);
        bias = ir_lanewise(func, IR_VADD, lane, bias, odd);
    }
    IrRef sum =
        ir_lanewise(func, IR_VADD, lane, ir_vbitwise(func, IR_VAND, value, lost_bits), bias);
    IrRef carry = ir_vshift(func, IR_VSHR, ir_unsigned(lane), sum, count);
    return ir_lanewise(func, mode == TO_ODD ? IR_VOR : IR_VADD, lane, down, carry);
}

/* The usual case is quicker: what is left of a number when its half, rounded down, is taken away is
 * its half, rounded up. */
static IrRef round_off_known(Simd *s, IrAccess lane, IrRef value, unsigned count)
{
    if (s->known.values[RV_VXRM] != NEAREST_UP || !count)
        return count ? round_off(s, lane, value, ir_constant(s->func, count)) : value;
    IrRef twice = ir_vshift_imm(s->func, IR_VSHR, lane, value, count - 1);
    return ir_lanewise(s->func, IR_VSUB, lane, twice,
                       ir_vshift_imm(s->func, IR_VSHR, lane, value, count));
}

bool simd_each_by_scalar(Simd *s)
{
    return rvv_has_scalar(&s->insn) && simd_each(s);
}

IrRef simd_scale(Simd *s, IrAccess lane, unsigned i)
{
    uint64_t count;
    IrRef a = operand(s, RVV_VS2, lane, i);
    if (known_scalar(s, &count))
        return round_off_known(s, lane, a, count % ir_lane_bits(lane));
    return round_off(s, lane, a, shift_count(s, lane));
}

/* To the range of lanes of half the width. */
static IrRef clip(Simd *s, IrAccess lane, unsigned i, IrRef value)
{
    bool is_signed = ir_access_signed(lane);
    uint64_t most = ir_lane_ones(lane - 1) >> is_signed;
    IrRef result = ir_lanewise_imm(s->func, IR_VMIN, lane, value, most);
    if (is_signed)
        result = ir_lanewise_imm(s->func, IR_VMAX, lane, result, ~most);
    note_saturation(s, lane, i, value, result);
    return result;
}

IrRef simd_clip(Simd *s, IrAccess lane, unsigned i)
{
    return clip(s, lane, i, simd_scale(s, lane, i));
}

IrRef simd_multiply_fractions(Simd *s, IrAccess lane, unsigned i)
{
    IrRef product = simd_binary(s, lane, i);
    return clip(s, lane, i, round_off_known(s, lane, product, ir_lane_bits(lane) / 2 - 1));
}
