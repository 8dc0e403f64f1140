/* Neighbouring instructions often need the same value, as smull and smull2 need one element in
 * every lane. So an op is looked for among the latest ones before it is added. */
#include "emu/aarch64/simd/inline.h"

/* How many ops back. Keeping a value for longer would cost more than working it out again. */
enum { REACH = 64 };

/* If `ref` is the last op, and repeats one that has no effect, drops it for that. */
static IrRef reuse(Neon *s, IrRef ref)
{
    IrFunc *func = s->func;
    const IrOp *op = &func->ops[ref];
    if (ref + 1U != func->op_count || ir_op_info[op->code].flags & IR_EFFECT)
        return ref;
    int oldest = MAX(func->blocks[func->block_count - 1].first, ref - REACH);
    oldest = MAX(oldest, MAX(op->arg[0], op->arg[1]));
    for (int earlier = ref - 1; earlier > oldest; earlier--) {
        if (ir_same_op(&func->ops[earlier], op)) {
            func->op_count--;
            return (IrRef)earlier;
        }
    }
    return ref;
}

IrRef a64s_emit(Neon *s, IrOp op)
{
    return reuse(s, ir_emit(s->func, op));
}

IrRef a64s_op(Neon *s, IrCode code, IrAccess lane, IrRef a, IrRef b, int64_t imm)
{
    return reuse(s, ir_vop(s->func, code, lane, a, b, imm));
}

IrRef a64s_lanewise(Neon *s, IrCode code, IrAccess lane, IrRef a, IrRef b)
{
    return reuse(s, ir_lanewise(s->func, code, lane, a, b));
}

IrRef a64s_with(Neon *s, IrCode code, IrAccess lane, IrRef a, uint64_t b)
{
    return a64s_lanewise(s, code, lane, a, a64s_repeat(s, lane, b));
}

IrRef a64s_shift(Neon *s, IrCode code, IrAccess lane, IrRef a, unsigned count)
{
    if (!count)
        return a;
    if (code == IR_VSHL && count == 1)
        return a64s_lanewise(s, IR_VADD, lane, a, a);
    if (code == IR_VSHR && ir_access_signed(lane) && count == ir_lane_bits(lane) - 1)
        return a64s_is_negative(s, lane, a);
    return reuse(s, ir_vshift(s->func, code, lane, a, reuse(s, ir_constant(s->func, count))));
}

IrRef a64s_table(Neon *s, const IrVector *value)
{
    const uint64_t *words = value->words;
    IrRef low = words[0] == words[1] ? 0 : reuse(s, ir_constant(s->func, words[0]));
    return a64s_op(s, IR_VCONST, IR_U8, low, 0, (int64_t)words[1]);
}

IrRef a64s_repeat(Neon *s, IrAccess lane, uint64_t value)
{
    return reuse(s, ir_vrepeat(s->func, lane, value));
}

bool a64s_is_constant(const Neon *s, IrRef ref, IrVector *value)
{
    if (op_at(s, ref)->code != IR_VCONST)
        return false;
    *value = ir_constant_vector(s->func, op_at(s, ref));
    return true;
}

IrRef a64s_is_negative(Neon *s, IrAccess lane, IrRef a)
{
    return a64s_op(s, IR_VGT, ir_signed(lane), a64s_zero(s), a, 0);
}

IrRef a64s_shuffle(Neon *s, unsigned size, IrRef value, const uint8_t *from, unsigned count)
{
    IrVector bytes = {0};
    for (unsigned i = 0; i < A64_VECTOR_BYTES; i++)
        bytes.bytes[i] =
            i >> size < count ? (from[i >> size] << size) + i % (1U << size) : UINT8_MAX;
    return a64s_bitwise(s, IR_VSHUFFLE, value, a64s_table(s, &bytes));
}

IrRef a64s_stride(Neon *s, unsigned size, IrRef value, unsigned first, unsigned step,
                  unsigned count)
{
    uint8_t from[A64_VECTOR_BYTES] = {0};
    for (unsigned i = 0; i < count; i++)
        from[i] = (first + i * step) % (A64_VECTOR_BYTES >> size);
    return a64s_shuffle(s, size, value, from, count);
}

IrRef a64s_rotate(Neon *s, IrRef value, unsigned from, unsigned to)
{
    return from == to ? value
                      : a64s_op(s, IR_VALIGN, IR_U8, value, value, (from - to) % A64_VECTOR_BYTES);
}

IrRef a64s_blend(Neon *s, unsigned size, unsigned lanes, IrRef if_set, IrRef otherwise)
{
    IrVector mask = {0};
    for (unsigned i = 0; i < A64_VECTOR_BYTES; i++)
        mask.bytes[i] = lanes >> (i >> size) & 1 ? UINT8_MAX : 0;
    return ir_vselect(s->func, a64s_table(s, &mask), if_set, otherwise);
}

static IrRef evens_then_odds(Neon *s, unsigned size, IrRef value)
{
    uint8_t from[A64_VECTOR_BYTES] = {0};
    unsigned count = A64_VECTOR_BYTES >> size;
    for (unsigned i = 0; i < count; i++)
        from[i] = 2 * i % count + 2 * i / count;
    return a64s_shuffle(s, size, value, from, count);
}

IrRef a64s_unzip(Neon *s, unsigned size, IrRef a, IrRef b, bool odd)
{
    if (size == IR_U64)
        return a64s_zip(s, size, a, b, odd);
    if (a == b)
        return a64s_stride(s, size, a, odd, 2, A64_VECTOR_BYTES >> size);
    if (size == IR_U32 && !odd)
        return a64s_op(s, IR_VCHOP, size, a, b, 0);
    a = evens_then_odds(s, size, a);
    return a64s_zip(s, IR_U64, a, evens_then_odds(s, size, b), odd);
}
