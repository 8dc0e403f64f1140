/* Instructions that work element by element, and integer reductions. */
#include "emu/riscv/simd/inline.h"
#include "ir/vector_eval.h"

static IrAccess working_lane(const Simd *s)
{
    int width =
        MAX(s->groups[RVV_VD].width, s->groups[RVV_VS2].width) + has_flag(s, SIMD_WORKS_WIDE);
    return has_flag(s, SIMD_A_SIGNED) ? ir_signed(width) : (IrAccess)width;
}

/* Whether a narrowing instruction's results need no cutting. */
static bool results_fit(const Simd *s, IrAccess lane)
{
    uint64_t count;
    return rvv_has(&s->insn, RVV_CLIPS) ||
           (known_scalar(s, &count) && count % ir_lane_bits(lane) >= ir_lane_bits(lane) / 2);
}

static IrRef narrowed(Simd *s, IrAccess lane, unsigned i)
{
    IrRef low = s->row->kernel(s, lane, 2 * i);
    IrRef high =
        2 * i + 1 < body_pieces(s, ir_unsigned(lane)) ? s->row->kernel(s, lane, 2 * i + 1) : low;
    return ir_vnarrow(s->func, lane - 1, low, high, results_fit(s, lane));
}

/* The overlaps that are legal let each piece be written before the next is read. */
bool simd_each(Simd *s)
{
    RvvGroup vd = s->groups[RVV_VD];
    if (has_flag(s, SIMD_WORKS_WIDE) && vd.width == IR_U64)
        return false;
    IrAccess lane = working_lane(s);
    bool narrows = (int)ir_unsigned(lane) > vd.width;
    for (unsigned i = 0; i < body_pieces(s, vd.width); i++) {
        if (!has_room(s))
            return false;
        write_active(s, vd, i, narrows ? narrowed(s, lane, i) : s->row->kernel(s, lane, i));
    }
    return true;
}

/* --- Kernels --- */

IrRef simd_binary(Simd *s, IrAccess lane, unsigned i)
{
    IrCode code = s->row->code;
    IrRef a = operand(s, RVV_VS2, lane, i);
    IrRef b = operand(s, RVV_VS1, lane, i);
    bool swaps = has_flag(s, SIMD_SWAPS);
    bool of_words = s->type.sew == IR_U32 && ir_unsigned(lane) == IR_U64 &&
                    has_flag(s, SIMD_A_SIGNED) == has_flag(s, SIMD_B_SIGNED);
    IrRef result = ir_lanewise(s->func, code == IR_VMUL && of_words ? IR_VMULW : code, lane,
                               swaps ? b : a, swaps ? a : b);
    return has_flag(s, SIMD_INVERTS) ? ir_lanewise_imm(s->func, IR_VXOR, lane, result, UINT64_MAX)
                                     : result;
}

/* Of the one source that the instruction has. */
IrRef simd_copy(Simd *s, IrAccess lane, unsigned i)
{
    return operand(s, s->groups[RVV_VS2].registers ? RVV_VS2 : RVV_VS1, lane, i);
}

IrRef simd_merge(Simd *s, IrAccess lane, unsigned i)
{
    IrRef a = operand(s, RVV_VS2, lane, i);
    IrRef b = operand(s, RVV_VS1, lane, i);
    return ir_vselect(s->func, mask_lanes(s, 0, lane, i), b, a);
}

/* A lane of a mask is -1. */
IrRef simd_carry(Simd *s, IrAccess lane, unsigned i)
{
    IrRef result = simd_binary(s, lane, i);
    IrCode opposite = s->row->code == IR_VADD ? IR_VSUB : IR_VADD;
    return ir_lanewise(s->func, opposite, lane, result, mask_lanes(s, 0, lane, i));
}

IrRef simd_multiply_add(Simd *s, IrAccess lane, unsigned i)
{
    IrRef d = operand(s, RVV_VD, lane, i), product, addend = d;
    if (has_flag(s, SIMD_TIMES_VD)) {
        product = ir_lanewise(s->func, IR_VMUL, lane, d, operand(s, RVV_VS1, lane, i));
        addend = operand(s, RVV_VS2, lane, i);
    } else {
        product = simd_binary(s, lane, i);
    }
    IrCode code = has_flag(s, SIMD_NEGATES_PRODUCT) ? IR_VSUB : IR_VADD;
    return ir_lanewise(s->func, code, lane, addend, product);
}

/* Read as unsigned, a negative vs2 is too large by as much as adds vs1 to the high half. */
IrRef simd_multiply_mixed(Simd *s, IrAccess lane, unsigned i)
{
    IrFunc *func = s->func;
    IrRef a = operand(s, RVV_VS2, lane, i);
    IrRef negative = ir_lanewise(func, IR_VGT, ir_signed(lane), ir_vrepeat(func, lane, 0), a);
    IrRef excess = ir_vbitwise(func, IR_VAND, negative, operand(s, RVV_VS1, lane, i));
    return ir_lanewise(func, IR_VSUB, lane, simd_binary(s, lane, i), excess);
}

IrRef shift_count(Simd *s, IrAccess lane)
{
    return ir_scalar_imm(s->func, IR_AND, scalar_operand(s), ir_lane_bits(lane) - 1);
}

/* Shifts vs2 by vs1, or by its negative. */
static IrRef shifted(Simd *s, IrCode code, bool negates, IrAccess lane, unsigned i)
{
    IrFunc *func = s->func;
    unsigned most = ir_lane_bits(lane) - 1;
    IrRef a = operand(s, RVV_VS2, lane, i);
    if (rvv_has_scalar(&s->insn)) {
        IrRef count = shift_count(s, lane);
        if (negates)
            count = ir_scalar_imm(s->func, IR_AND, ir_scalar(s->func, IR_NEG, count, 0), most);
        return ir_vshift(func, code, lane, a, count);
    }
    IrRef counts = operand(s, RVV_VS1, lane, i);
    if (negates)
        counts = ir_lanewise(func, IR_VSUB, lane, ir_vrepeat(func, lane, 0), counts);
    counts = ir_lanewise_imm(func, IR_VAND, lane, counts, most);
    return ir_lanewise(func, code == IR_VSHL ? IR_VSHL_EACH : IR_VSHR_EACH, lane, a, counts);
}

IrRef simd_shift(Simd *s, IrAccess lane, unsigned i)
{
    return shifted(s, s->row->code, false, lane, i);
}

IrRef simd_rotate(Simd *s, IrAccess lane, unsigned i)
{
    IrRef stays = simd_shift(s, lane, i);
    IrRef wraps = shifted(s, s->row->code == IR_VSHL ? IR_VSHR : IR_VSHL, true, lane, i);
    return ir_vbitwise(s->func, IR_VOR, stays, wraps);
}

IrRef simd_reverse_bytes(Simd *s, IrAccess lane, unsigned i)
{
    IrVector order;
    for (unsigned j = 0; j < sizeof order; j++)
        order.bytes[j] = j ^ (ir_access_bytes(lane) - 1);
    IrRef a = operand(s, RVV_VS2, lane, i);
    return ir_vbitwise(s->func, IR_VSHUFFLE, a, ir_vtable(s->func, &order));
}

/* Looks each half of a byte up, and adds the bytes of a lane together. */
IrRef simd_count_ones(Simd *s, IrAccess lane, unsigned i)
{
    IrFunc *func = s->func;
    IrVector counts;
    for (unsigned j = 0; j < sizeof counts; j++)
        counts.bytes[j] = __builtin_popcount(j % 16);
    IrRef a = operand(s, RVV_VS2, lane, i), table = ir_vtable(func, &counts);
    IrRef low = ir_vbitwise(func, IR_VSHUFFLE, table, ir_lanewise_imm(func, IR_VAND, IR_U8, a, 15));
    IrRef high = ir_vbitwise(func, IR_VSHUFFLE, table, ir_vshift_imm(func, IR_VSHR, IR_U8, a, 4));
    IrRef sum = ir_lanewise(func, IR_VADD, IR_U8, low, high);
    for (unsigned bits = 8; bits < ir_lane_bits(lane); bits *= 2)
        sum = ir_lanewise(func, IR_VADD, IR_U8, sum, ir_vshift_imm(func, IR_VSHL, lane, sum, bits));
    return ir_vshift_imm(func, IR_VSHR, lane, sum, ir_lane_bits(lane) - 8);
}

IrRef simd_index(Simd *s, IrAccess lane, unsigned i)
{
    IrVector indexes = {0};
    for (unsigned j = 0, count = s->size >> lane; j < count; j++)
        ir_set_lane(&indexes, lane, j, (uint64_t)i * count + j);
    return ir_vtable(s->func, &indexes);
}

/* --- Division, which hosts do one element at a time --- */

bool simd_divide(Simd *s)
{
    IrAccess lane = working_lane(s);
    RvvGroup vd = s->groups[RVV_VD];
    unsigned count = s->size >> vd.width;
    for (unsigned i = 0; i < body_pieces(s, vd.width); i++) {
        IrRef a = operand(s, RVV_VS2, lane, i);
        IrRef b = operand(s, RVV_VS1, lane, i);
        IrAssembly result = {0};
        for (unsigned j = 0; j < count && i * count + j < s->vl.most; j++) {
            if (!has_room(s))
                return false;
            IrOp op = {s->row->code, vd.width == IR_U64 ? IR_I64 : IR_I32, 0, {0}, 0};
            op.imm = ir_op_info[op.code].flags & IR_IMM ? -1 : 0; /* for a divisor of zero */
            op.arg[0] = ir_take_lane(s->func, lane, a, j);
            op.arg[1] = ir_take_lane(s->func, lane, b, j);
            ir_put_lane(s->func, &result, lane, j, ir_emit(s->func, op));
        }
        write_active(s, vd, i, ir_assemble(s->func, &result));
    }
    return true;
}

/* --- Reductions --- */

IrRef fold_lanes(Simd *s, IrCode code, IrAccess lane, IrRef value, unsigned bytes)
{
    for (unsigned step = s->size / 2; step >= ir_access_bytes(lane); step /= 2) {
        if (step >= bytes)
            continue;
        IrRef later = step == IR_ROW_BYTES ? ir_vwindow(s->func, value, value, step)
                                           : ir_vop(s->func, IR_VALIGN, 0, value, value, step);
        value = ir_lanewise(s->func, code, lane, value, later);
    }
    return value;
}

static uint64_t neutral_element(IrCode code, IrAccess lane)
{
    uint64_t least = ir_access_signed(lane) ? ir_lane_sign(lane) : 0;
    return code == IR_VAND || code == IR_VMIN ? ~least : code == IR_VMAX ? least : 0;
}

bool simd_reduce(Simd *s)
{
    IrCode code = s->row->code;
    IrAccess lane = working_lane(s);
    int width = ir_unsigned(lane);
    IrRef total = 0;
    for (unsigned i = 0; i < body_pieces(s, width); i++) {
        if (!has_room(s))
            return false;
        IrRef value = operand(s, RVV_VS2, lane, i);
        IrRef active = active_lanes(s, width, i);
        if (active)
            value = ir_vselect(s->func, active, value,
                               ir_vrepeat(s->func, lane, neutral_element(code, lane)));
        total = total ? ir_lanewise(s->func, code, lane, total, value) : value;
    }
    total = fold_lanes(s, code, lane, total, s->vl.most << width);
    write_first(s, ir_lanewise(s->func, code, lane, total, read_whole(s, s->insn.vs1, 0)));
    return true;
}
