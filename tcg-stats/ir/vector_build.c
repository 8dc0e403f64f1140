#include "ir/vector_build.h"

#include "ir/vector_eval.h"

#include <glib.h>
#include <string.h>

static unsigned size_of(const IrFunc *func)
{
    return func->guest->vector_bytes();
}

static IrRef extend(IrFunc *func, IrAccess lane, IrRef value)
{
    IrOp op = {ir_access_signed(lane) ? IR_SEXT : IR_ZEXT, IR_I64, ir_lane_bits(lane), {value}, 0};
    return op.aux == 64 ? value : ir_emit(func, op);
}

static IrAccess lane_for(IrCode code, IrAccess lane)
{
    return !ir_lanes(code) ? IR_U8 : ir_lanes(code) & IR_L_SIGNED ? lane : ir_unsigned(lane);
}

static bool exists(IrCode code, IrAccess lane)
{
    return !ir_lanes(code) || ir_lanes(code) >> lane_for(code, lane) & 1;
}

bool ir_is_basic(IrCode code)
{
    return code <= IR_VSCALAR || code == IR_VWORDS || code == IR_VEXTRACT || code == IR_VLOAD ||
           code == IR_VSTORE;
}

IrRef ir_vop(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef b, int64_t imm)
{
    return ir_emit(func, (IrOp){code, IR_VECTOR, lane_for(code, lane), {a, b}, imm});
}

IrRef ir_vselect(IrFunc *func, IrRef mask, IrRef if_set, IrRef otherwise)
{
    return ir_emit(func, (IrOp){IR_VSELECT, IR_VECTOR, 0, {mask, if_set, otherwise}, 0});
}

/* --- Constants --- */

IrRef ir_vtable(IrFunc *func, const IrVector *value)
{
    size_t last = size_of(func) / sizeof(uint64_t) - 1;
    IrOp op = {.code = IR_VCONST, .type = IR_VECTOR, .imm = (int64_t)value->words[last]};
    for (size_t i = 0; i < last; i++)
        op.arg[i] = value->words[i] == value->words[last] ? 0 : ir_constant(func, value->words[i]);
    return ir_emit(func, op);
}

IrRef ir_vrepeat(IrFunc *func, IrAccess lane, uint64_t value)
{
    uint64_t word = (value & ir_lane_ones(lane)) * (UINT64_MAX / ir_lane_ones(lane));
    return ir_vop(func, IR_VCONST, lane, 0, 0, (int64_t)word);
}

IrRef ir_vprefix(IrFunc *func, int bytes)
{
    IrVector mask = {0};
    memset(&mask, UINT8_MAX, CLAMP(bytes, 0, (int)sizeof mask));
    return ir_vtable(func, &mask);
}

/* --- Lane by lane --- */

IrRef ir_lanewise_imm(IrFunc *func, IrCode code, IrAccess lane, IrRef a, uint64_t b)
{
    return ir_lanewise(func, code, lane, a, ir_vrepeat(func, lane, b));
}

static IrRef is_negative(IrFunc *func, IrAccess lane, IrRef a)
{
    return ir_vop(func, IR_VGT, ir_signed(lane), ir_vrepeat(func, lane, 0), a, 0);
}

static IrRef greater_unsigned(IrFunc *func, IrAccess lane, IrRef a, IrRef b)
{
    a = ir_lanewise_imm(func, IR_VXOR, lane, a, ir_lane_sign(lane));
    b = ir_lanewise_imm(func, IR_VXOR, lane, b, ir_lane_sign(lane));
    return ir_vop(func, IR_VGT, ir_signed(lane), a, b, 0);
}

static IrRef saturating(IrFunc *func, bool adds, IrAccess lane, IrRef a, IrRef b)
{
    IrRef wrapped = ir_vop(func, adds ? IR_VADD : IR_VSUB, lane, a, b, 0);
    if (!ir_access_signed(lane)) {
        IrRef carries = greater_unsigned(func, lane, adds ? a : b, adds ? wrapped : a);
        return ir_vbitwise(func, adds ? IR_VOR : IR_VCLEAR, carries, wrapped);
    }
    IrRef changed = ir_vbitwise(func, IR_VXOR, a, wrapped);
    IrRef unlike = ir_vbitwise(func, IR_VXOR, a, b);
    IrRef overflows =
        is_negative(func, lane, ir_vbitwise(func, adds ? IR_VCLEAR : IR_VAND, unlike, changed));
    IrRef limit =
        ir_lanewise_imm(func, IR_VXOR, lane, is_negative(func, lane, a), ir_lane_sign(lane) - 1);
    return ir_vselect(func, overflows, limit, wrapped);
}

static IrRef multiply_bytes(IrFunc *func, IrRef a, IrRef b)
{
    IrRef even =
        ir_lanewise_imm(func, IR_VAND, IR_U16, ir_vop(func, IR_VMUL, IR_U16, a, b, 0), 0xff);
    a = ir_vshift_imm(func, IR_VSHR, IR_U16, a, 8);
    b = ir_lanewise_imm(func, IR_VAND, IR_U16, b, 0xff00);
    return ir_vbitwise(func, IR_VOR, even, ir_vop(func, IR_VMUL, IR_U16, a, b, 0));
}

static IrRef high_words(IrFunc *func, IrRef a)
{
    return ir_vshift_imm(func, IR_VSHR, IR_U64, a, 32);
}

static IrRef multiply_longs(IrFunc *func, IrRef a, IrRef b)
{
    IrRef one = ir_vop(func, IR_VMULW, IR_U64, high_words(func, a), b, 0);
    IrRef other = ir_vop(func, IR_VMULW, IR_U64, a, high_words(func, b), 0);
    IrRef high =
        ir_vshift_imm(func, IR_VSHL, IR_U64, ir_vop(func, IR_VADD, IR_U64, one, other, 0), 32);
    return ir_vop(func, IR_VADD, IR_U64, ir_vop(func, IR_VMULW, IR_U64, a, b, 0), high, 0);
}

static IrRef multiply_words_high(IrFunc *func, IrAccess lane, IrRef a, IrRef b)
{
    IrRef even = high_words(func, ir_vop(func, IR_VMULW, lane + 1, a, b, 0));
    a = high_words(func, a);
    IrRef odd = ir_vop(func, IR_VMULW, lane + 1, a, high_words(func, b), 0);
    return ir_vselect(func, ir_vrepeat(func, IR_U64, UINT32_MAX), even, odd);
}

static IrRef multiply_longs_high(IrFunc *func, IrAccess lane, IrRef a, IrRef b)
{
    IrAssembly result = {0};
    IrCode code = ir_access_signed(lane) ? IR_MULH : IR_MULHU;
    for (unsigned i = 0; i < size_of(func) / sizeof(uint64_t); i++) {
        IrRef first = ir_take_lane(func, lane, a, i);
        result.words[i] = ir_scalar(func, code, first, ir_take_lane(func, lane, b, i));
    }
    return ir_assemble(func, &result);
}

/* For a shift, or for vmulh. */
static IrRef in_wider_lanes(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef b)
{
    IrRef halves[2];
    for (int i = 0; i < 2; i++) {
        IrRef first = ir_vop(func, IR_VWIDEN, lane, a, 0, i);
        IrRef second = ir_vop(func, IR_VWIDEN, lane, b, 0, i);
        halves[i] = ir_lanewise(func, code == IR_VMULH ? IR_VMUL : code, lane + 1, first, second);
        if (code == IR_VMULH)
            halves[i] = ir_vshift_imm(func, IR_VSHR, lane + 1, halves[i], ir_lane_bits(lane));
    }
    return ir_vnarrow(func, lane, halves[0], halves[1], code != IR_VSHL_EACH);
}

/* Makes an arithmetic shift of a logical one, given where the sign bit has gone. */
static IrRef extend_sign(IrFunc *func, IrAccess lane, IrRef shifted, IrRef sign)
{
    return ir_vop(func, IR_VSUB, lane, ir_vbitwise(func, IR_VXOR, shifted, sign), sign, 0);
}

static IrRef shift_each(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef counts)
{
    if (lane != IR_S64)
        return in_wider_lanes(func, code, lane, a, counts);
    IrRef sign = ir_vop(func, code, IR_U64, ir_vrepeat(func, lane, ir_lane_sign(lane)), counts, 0);
    return extend_sign(func, lane, ir_vop(func, code, IR_U64, a, counts, 0), sign);
}

IrRef ir_lanewise(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef b)
{
    if (exists(code, lane))
        return ir_vop(func, code, lane, a, b, 0);
    switch (code) {
    case IR_VGT:
        return greater_unsigned(func, lane, a, b);
    case IR_VMIN:
        return ir_vselect(func, ir_lanewise(func, IR_VGT, lane, a, b), b, a);
    case IR_VMAX:
        return ir_vselect(func, ir_lanewise(func, IR_VGT, lane, a, b), a, b);
    case IR_VADD_SAT:
    case IR_VSUB_SAT:
        return saturating(func, code == IR_VADD_SAT, lane, a, b);
    case IR_VMUL:
        return (ir_unsigned(lane) == IR_U8 ? multiply_bytes : multiply_longs)(func, a, b);
    case IR_VMULH:
        if (ir_unsigned(lane) == IR_U8)
            return in_wider_lanes(func, code, lane, a, b);
        return (ir_unsigned(lane) == IR_U32 ? multiply_words_high : multiply_longs_high)(func, lane,
                                                                                         a, b);
    default:
        return shift_each(func, code, lane, a, b);
    }
}

/* A constant, shifted, in every lane. */
static IrRef shifted_splat(IrFunc *func, IrCode code, IrAccess lane, uint64_t value, IrRef count)
{
    IrRef shifted =
        ir_scalar(func, code == IR_VSHL ? IR_SHL : IR_SHR, ir_constant(func, value), count);
    return ir_vop(func, IR_VSPLAT, lane, shifted, 0, 0);
}

IrRef ir_vshift(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef count)
{
    if (exists(code, lane))
        return ir_vop(func, code, lane, a, count, 0);
    if (code == IR_VSHR && ir_access_signed(lane)) {
        IrRef sign = shifted_splat(func, code, lane, ir_lane_sign(lane), count);
        return extend_sign(func, lane, ir_vshift(func, code, ir_unsigned(lane), a, count), sign);
    }
    IrRef kept = shifted_splat(func, code, lane, UINT8_MAX, count);
    return ir_vbitwise(func, IR_VAND, ir_vop(func, code, IR_U16, a, count, 0), kept);
}

IrRef ir_vshift_imm(IrFunc *func, IrCode code, IrAccess lane, IrRef a, unsigned count)
{
    return count ? ir_vshift(func, code, lane, a, ir_constant(func, count)) : a;
}

/* --- Rearranging --- */

IrRef ir_vnarrow(IrFunc *func, IrAccess lane, IrRef a, IrRef b, bool fit)
{
    if (ir_unsigned(lane) == IR_U32)
        return ir_vop(func, IR_VCHOP, lane, a, b, 0);
    if (fit)
        return ir_vop(func, IR_VPACK, lane, a, b, 0);
    IrRef low = ir_vrepeat(func, lane + 1, ir_lane_ones(lane));
    IrRef first = ir_vbitwise(func, IR_VAND, a, low);
    IrRef second = a == b ? first : ir_vbitwise(func, IR_VAND, b, low);
    return ir_vop(func, IR_VPACK, ir_unsigned(lane), first, second, 0);
}

IrRef ir_vwindow(IrFunc *func, IrRef a, IrRef b, unsigned offset)
{
    if (offset && size_of(func) > IR_ROW_BYTES) {
        IrRef middle = ir_vop(func, IR_VROWS, IR_U8, a, b, IR_ROWS(1, 2));
        *(offset < IR_ROW_BYTES ? &b : &a) = middle;
        offset %= IR_ROW_BYTES;
    }
    return offset ? ir_vop(func, IR_VALIGN, IR_U8, a, b, offset) : a;
}

IrRef ir_vmask(IrFunc *func, IrAccess lane, IrRef bits)
{
    IrVector own_bit = {0}, own_byte = {0};
    for (unsigned i = 0; i < size_of(func) / ir_access_bytes(lane); i++) {
        ir_set_lane(&own_bit, lane, i, UINT64_C(1) << i % ir_lane_bits(lane));
        own_byte.bytes[i] = i / 8;
    }
    bool is_bytes = ir_unsigned(lane) == IR_U8;
    IrRef spread = ir_vop(func, IR_VSPLAT, is_bytes ? IR_U32 : lane, bits, 0, 0);
    if (is_bytes)
        spread = ir_vbitwise(func, IR_VSHUFFLE, spread, ir_vtable(func, &own_byte));
    IrRef wanted = ir_vtable(func, &own_bit);
    return ir_vop(func, IR_VEQ, lane, ir_vbitwise(func, IR_VAND, spread, wanted), wanted, 0);
}

IrRef ir_take_lane(IrFunc *func, IrAccess lane, IrRef vector, unsigned index)
{
    unsigned bit = index * ir_lane_bits(lane);
    IrRef word = ir_vop(func, IR_VEXTRACT, IR_U64, vector, 0, bit / 64);
    return extend(func, lane, bit % 64 ? ir_scalar_imm(func, IR_SHR, word, bit % 64) : word);
}

void ir_put_lane(IrFunc *func, IrAssembly *assembly, IrAccess lane, unsigned index, IrRef value)
{
    unsigned bit = index * ir_lane_bits(lane);
    IrRef *word = &assembly->words[bit / 64];
    value = extend(func, ir_unsigned(lane), value);
    if (bit % 64)
        value = ir_scalar_imm(func, IR_SHL, value, bit % 64);
    *word = *word ? ir_scalar(func, IR_OR, *word, value) : value;
}

static IrRef assemble_row(IrFunc *func, const IrRef words[2])
{
    IrRef low = words[0] ?: ir_constant(func, 0);
    return ir_vop(func, IR_VWORDS, IR_U8, low, words[1] ?: ir_constant(func, 0), 0);
}

IrRef ir_assemble(IrFunc *func, const IrAssembly *assembly)
{
    IrRef low = assemble_row(func, assembly->words);
    if (!assembly->words[2] && !assembly->words[3])
        return low;
    return ir_vop(func, IR_VROWS, IR_U8, low, assemble_row(func, &assembly->words[2]),
                  IR_ROWS(0, 2));
}
