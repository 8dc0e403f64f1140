/* Reading and writing the vector registers. A64Translator.vectors has the value of each that the
 * block has touched, so that the op which made it can be looked through. */
#include "emu/aarch64/simd/inline.h"

static IrRef get_whole(Neon *s, unsigned number)
{
    IrRef *value = &s->t->vectors[number % A64_VECTOR_COUNT];
    if (!*value)
        *value =
            ir_emit(s->func, (IrOp){IR_GET, IR_VECTOR, A64_V0 + number % A64_VECTOR_COUNT, {0}, 0});
    return *value;
}

/* The float of which a vector was made, if that has at least so many bytes; or 0. */
static IrRef float_in(const Neon *s, IrRef vector, unsigned bytes)
{
    const IrOp *op = op_at(s, vector);
    return op->code == IR_VSCALAR && ir_access_bytes(op->aux) >= bytes ? op->arg[0] : 0;
}

IrRef a64s_get(Neon *s, unsigned number, unsigned bytes)
{
    IrRef value = get_whole(s, number);
    const IrOp *low = op_at(s, float_in(s, value, bytes));
    return low->code == IR_VLOW ? low->arg[0] : value;
}

void a64s_set(Neon *s, unsigned number, IrRef value)
{
    s->t->vectors[number % A64_VECTOR_COUNT] = value;
    ir_emit(s->func, (IrOp){IR_SET, IR_VECTOR, A64_V0 + number % A64_VECTOR_COUNT, {value}, 0});
}

/* Whether a value is a constant whose bytes from `first` on are all this one. */
static bool ends_with(const Neon *s, IrRef ref, unsigned first, uint8_t byte)
{
    IrVector value;
    bool does = a64s_is_constant(s, ref, &value);
    for (unsigned i = first; does && i < A64_VECTOR_BYTES; i++)
        does = value.bytes[i] == byte;
    return does;
}

static bool is_zero_after(const Neon *s, IrRef value, unsigned bytes)
{
    const IrOp *op = op_at(s, value);
    switch (op->code) {
    case IR_VLOAD:
        return op->aux <= bytes;
    case IR_VSCALAR:
        return ir_access_bytes(op->aux) <= bytes;
    case IR_VSHUFFLE:
        return ends_with(s, op->arg[1], bytes, UINT8_MAX);
    case IR_VPACK:
        return bytes >= HALF_BYTES && ends_with(s, op->arg[1], 0, 0);
    case IR_VFNARROW:
        return bytes >= HALF_BYTES;
    default:
        return bytes == A64_VECTOR_BYTES || ends_with(s, value, bytes, 0);
    }
}

IrRef a64s_keep(Neon *s, IrRef value, unsigned bytes)
{
    if (bytes == A64_VECTOR_BYTES || is_zero_after(s, value, bytes))
        return value;
    IrVector known;
    uint64_t kept = UINT64_MAX >> (64 - 8 * bytes);
    if (a64s_is_constant(s, value, &known))
        return a64s_table(s, &(IrVector){.words = {known.words[0] & kept}});
    if (bytes < sizeof(float))
        return a64s_bitwise(s, IR_VAND, value, a64s_table(s, &(IrVector){.words = {kept}}));
    unsigned size = __builtin_ctz(bytes);
    return a64s_op(s, IR_VSCALAR, size, a64s_float_at(s, size, value, 0), 0, 0);
}

IrRef a64s_read(Neon *s, A64vOperand operand)
{
    switch (operand.place) {
    case A64V_NOWHERE:
        return 0;
    case A64V_IMMEDIATE:
        return a64s_repeat(s, operand.size, s->insn->imm);
    case A64V_GENERAL:
        return a64s_op(s, IR_VSPLAT, s->insn->size, get_x(s->t, operand.number), 0, 0);
    default: {
        IrRef value = a64s_get(s, operand.number, (operand.first + operand.lanes) << operand.size);
        if (operand.place != A64V_LANE)
            return value;
        return a64s_stride(s, operand.size, value, operand.first, 0,
                           A64_VECTOR_BYTES >> operand.size);
    }
    }
}

IrRef a64s_widen(Neon *s, IrAccess lane, IrRef value, bool high)
{
    if (high && !ir_access_signed(lane))
        return a64s_zip(s, lane, value, a64s_zero(s), true);
    return a64s_op(s, IR_VWIDEN, lane, value, 0, high);
}

IrRef a64s_read_wide(Neon *s, A64vOperand operand, bool is_signed)
{
    IrRef value = a64s_read(s, operand);
    if (operand.size >= s->insn->d.size)
        return value;
    return a64s_widen(s, is_signed ? ir_signed(operand.size) : operand.size, value,
                      operand.place == A64V_LANES && operand.first);
}

void a64s_write(Neon *s, A64vOperand d, IrRef value)
{
    unsigned offset = (unsigned)d.first << d.size;
    if (offset == HALF_BYTES && bytes_of(d) == HALF_BYTES) {
        value = a64s_zip(s, IR_U64, a64s_get(s, d.number, HALF_BYTES), value, false);
    } else if (d.place == A64V_LANE) {
        value = a64s_rotate(s, value, 0, offset);
        value = a64s_blend(s, d.size, 1U << d.first, value, get_whole(s, d.number));
    } else {
        value = a64s_keep(s, value, bytes_of(d));
    }
    a64s_set(s, d.number, value);
}

IrRef a64s_float_at(Neon *s, unsigned size, IrRef vector, unsigned index)
{
    vector = a64s_rotate(s, vector, index << size, 0);
    return float_in(s, vector, 1U << size) ?: ir_vop(s->func, IR_VLOW, size, vector, 0, 0);
}

IrRef a64s_read_integer(Neon *s, A64vOperand operand, bool is_signed)
{
    if (operand.place == A64V_GENERAL)
        return get_x(s->t, operand.number);
    IrAccess lane = is_signed ? ir_signed(operand.size) : operand.size;
    IrRef vector = a64s_get(s, operand.number, (operand.first + 1U) << operand.size);
    const IrOp *moved = op_at(s, float_in(s, vector, 1U << operand.size));
    if (!operand.first && moved->code == IR_FLOAT)
        return operand.size == IR_U64 ? moved->arg[0]
                                      : emit_aux(s->t, is_signed ? IR_SEXT : IR_ZEXT,
                                                 ir_lane_bits(lane), moved->arg[0], 0);
    if (!operand.first && operand.size == IR_U64)
        return emit(s->t, IR_BITS, IR_I64, a64s_float_at(s, IR_U64, vector, 0), 0);
    return ir_vop(s->func, IR_VEXTRACT, lane, vector, 0, operand.first);
}

IrRef a64s_put_float(Neon *s, unsigned size, IrRef vector, unsigned index, IrRef value)
{
    value = ir_vop(s->func, IR_VSCALAR, size, value, 0, 0);
    if (index == 1)
        return a64s_zip(s, size, vector, value, false);
    return index ? a64s_bitwise(s, IR_VOR, vector, a64s_rotate(s, value, 0, index << size)) : value;
}

IrRef a64s_from_integer(Neon *s, IrRef value)
{
    return a64s_put_float(s, IR_U64, 0, 0, emit(s->t, IR_FLOAT, IR_F64, value, 0));
}

void a64s_note_saturation(Neon *s, IrRef bits)
{
    bits = a64s_keep(s, bits, (unsigned)s->insn->count << ir_unsigned(s->lane));
    IrRef before = ir_emit(s->func, (IrOp){IR_GET, IR_VECTOR, A64_SATURATED, {0}, 0});
    IrRef after = ir_vbitwise(s->func, IR_VOR, before, bits);
    ir_emit(s->func, (IrOp){IR_SET, IR_VECTOR, A64_SATURATED, {after}, 0});
}
