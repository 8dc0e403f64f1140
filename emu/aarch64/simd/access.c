/* Loads and stores. Structures move as whole *rows* of memory, 16 bytes each, which are shuffled to
 * or from their *fields*. A load sets no register before its last access. */
#include "emu/aarch64/simd/inline.h"

enum { MOST_REGISTERS = 4 };

static IrRef load(Neon *s, unsigned bytes, IrRef base, int64_t offset)
{
    return ir_emit(s->func, (IrOp){IR_VLOAD, IR_VECTOR, bytes, {base}, offset});
}

/* As a float if it can, since that needs nothing cleared. */
static void store(Neon *s, unsigned bytes, IrRef base, int64_t offset, IrRef value)
{
    IrOp op = {IR_VSTORE, IR_VECTOR, bytes, {base, value}, offset};
    if (bytes == sizeof(float) || bytes == sizeof(double)) {
        IrAccess size = __builtin_ctz(bytes);
        op = (IrOp){IR_STORE, size == IR_U32 ? IR_F32 : IR_F64, size, {base}, offset};
        op.arg[1] = a64s_float_at(s, size, value, 0);
    }
    ir_emit(s->func, op);
}

void a64s_load(A64Translator *t, unsigned number, unsigned size, IrRef base, int64_t offset)
{
    Neon s = neon_for(t, NULL);
    a64s_set(&s, number, load(&s, 1U << size, base, offset));
}

void a64s_store(A64Translator *t, unsigned number, unsigned size, IrRef base, int64_t offset)
{
    Neon s = neon_for(t, NULL);
    store(&s, 1U << size, base, offset, a64s_get(&s, number, 1U << size));
}

/* --- Three fields ---
 *
 * A row's lanes are no multiple of three, so a field is in other lanes of each row. Blending the
 * rows gathers it, and one shuffle puts it in order. */

static IrRef blend_by_field(Neon *s, const IrRef values[3], unsigned fixed, bool fixes_row)
{
    unsigned size = s->insn->size, count = A64_VECTOR_BYTES >> size;
    IrRef result = values[0];
    for (unsigned other = 1; other < 3; other++) {
        unsigned row = fixes_row ? fixed : other, field = fixes_row ? other : fixed, lanes = 0;
        for (unsigned i = 0; i < count; i++)
            lanes |= ((row * count + i) % 3 == field) << i;
        result =
            lanes && values[other] ? a64s_blend(s, size, lanes, values[other], result) : result;
    }
    return result;
}

static void split_three(Neon *s, const IrRef rows[3], IrRef fields[3])
{
    for (unsigned i = 0; i < 3; i++)
        fields[i] =
            a64s_stride(s, s->insn->size, blend_by_field(s, rows, i, false), i, 3, s->insn->count);
}

static void join_three(Neon *s, const IrRef fields[3], IrRef rows[3])
{
    unsigned size = s->insn->size, count = A64_VECTOR_BYTES >> size;
    IrRef placed[3];
    for (unsigned field = 0; field < 3; field++) {
        uint8_t from[A64_VECTOR_BYTES] = {0};
        for (unsigned i = 0; i < count; i++)
            from[(3 * i + field) % count] = i;
        placed[field] = a64s_shuffle(s, size, fields[field], from, count);
    }
    for (unsigned row = 0; row < 3; row++)
        rows[row] = blend_by_field(s, placed, row, true);
}

/* --- Two and four --- */

/* Four fields are two pairs, in lanes of twice the size. */
static void join_four(Neon *s, unsigned size, const IrRef fields[4], IrRef rows[4])
{
    for (size_t high = 0; high < 2; high++) {
        IrRef first = a64s_zip(s, size, fields[0], fields[1], high);
        IrRef second = a64s_zip(s, size, fields[2], fields[3], high);
        rows[2 * high] = size == IR_U64 ? first : a64s_zip(s, size + 1, first, second, false);
        rows[2 * high + 1] = size == IR_U64 ? second : a64s_zip(s, size + 1, first, second, true);
    }
}

/* Once each row has a word for each field, the rest is a transposition. */
static void split_four(Neon *s, const IrRef rows[4], IrRef fields[4])
{
    unsigned size = s->insn->size, count = A64_VECTOR_BYTES >> size;
    if (size == IR_U64) {
        for (unsigned i = 0; i < 4; i++)
            fields[i] = a64s_zip(s, size, rows[i / 2], rows[i / 2 + 2], i % 2);
        return;
    }
    uint8_t from[A64_VECTOR_BYTES] = {0};
    for (unsigned i = 0; i < count; i++)
        from[i] = 4 * i % count + 4 * i / count;
    IrRef words[4];
    for (unsigned i = 0; i < 4; i++)
        words[i] = !rows[i]         ? a64s_zero(s)
                   : size == IR_U32 ? rows[i]
                                    : a64s_shuffle(s, size, rows[i], from, count);
    join_four(s, IR_U32, words, fields);
}

/* Half as many bytes leave some rows absent. */
static void split(Neon *s, const IrRef *rows, IrRef *fields)
{
    const A64vInsn *insn = s->insn;
    if (insn->d.registers == 4) {
        split_four(s, rows, fields);
    } else if (insn->d.registers == 3) {
        split_three(s, rows, fields);
    } else {
        for (unsigned i = 0; i < 2; i++)
            fields[i] = rows[1] ? a64s_unzip(s, insn->size, rows[0], rows[1], i)
                                : a64s_stride(s, insn->size, rows[0], i, 2, insn->count);
    }
}

static void join(Neon *s, const IrRef *fields, IrRef *rows)
{
    const A64vInsn *insn = s->insn;
    if (insn->d.registers == 4) {
        join_four(s, insn->size, fields, rows);
    } else if (insn->d.registers == 3) {
        join_three(s, fields, rows);
    } else {
        for (unsigned i = 0; i < 2; i++)
            rows[i] = a64s_zip(s, insn->size, fields[0], fields[1], i);
    }
}

/* --- One instruction --- */

static bool interleaves(const A64vInsn *insn)
{
    return insn->walk == A64V_FIELDS && insn->d.place == A64V_LANES;
}

/* The bytes of each access. The last of interleaved fields may have half as many. */
static unsigned step_of(const A64vInsn *insn)
{
    return interleaves(insn) ? A64_VECTOR_BYTES : a64v_access_bytes(insn) / insn->d.registers;
}

static void load_structures(Neon *s, IrRef address)
{
    const A64vInsn *insn = s->insn;
    unsigned step = step_of(insn), total = a64v_access_bytes(insn);
    IrRef parts[MOST_REGISTERS] = {0}, fields[MOST_REGISTERS] = {0};
    for (unsigned offset = 0; offset < total; offset += step)
        parts[offset / step] = load(s, MIN(step, total - offset), address, offset);
    if (interleaves(insn))
        split(s, parts, fields);
    A64vOperand d = insn->d;
    for (unsigned i = 0; i < d.registers; i++, d.number++) {
        IrRef value = fields[i] ?: parts[i];
        if (insn->walk == A64V_REPEAT && insn->count > 1)
            value = a64s_stride(s, insn->size, value, 0, 0, insn->count);
        a64s_write(s, d, value);
    }
}

static void store_structures(Neon *s, IrRef address)
{
    const A64vInsn *insn = s->insn;
    A64vOperand d = insn->d;
    unsigned step = step_of(insn), total = a64v_access_bytes(insn),
             first = (unsigned)d.first << d.size;
    IrRef fields[MOST_REGISTERS] = {0}, rows[MOST_REGISTERS] = {0};
    for (unsigned i = 0; i < d.registers; i++)
        fields[i] = a64s_rotate(s, a64s_get(s, d.number + i, first + bytes_of(d)), first, 0);
    if (interleaves(insn))
        join(s, fields, rows);
    for (unsigned offset = 0; offset < total; offset += step)
        store(s, MIN(step, total - offset), address, offset,
              rows[offset / step] ?: fields[offset / step]);
}

bool a64s_access(A64Translator *t, const A64vInsn *insn, IrRef address)
{
    Neon s = neon_for(t, insn);
    if (t->source->simd == IR_SIMD_NONE || !a64s_has_room(&s)) {
        a64s_forget(&s);
        return false;
    }
    (insn->operation == A64V_LOAD ? load_structures : store_structures)(&s, address);
    return true;
}
