/* Loads and stores. They go in the order of the elements, so that after a fault the routine can do
 * the instruction again from its start, and stop at the very element. */
#include "emu/riscv/simd/inline.h"

enum { MAX_FIELDS = 8, OTHER_LENGTH = 1 << 20 /* makes a key of its own from vl's */ };

static bool loads(const Simd *s)
{
    return rvv_row(&s->insn)->kind == RVV_LOADS;
}

static RvvGroup field_of(const Simd *s, unsigned field)
{
    RvvGroup group = s->groups[RVV_VD];
    group.first += field * group.registers;
    return group;
}

/* --- Elements that lie side by side --- */

typedef struct {
    IrRef base;
    Length length;
    int width;
} Run;

static IrOp piece_op(const Simd *s, IrCode code, unsigned aux, Run run, unsigned i)
{
    return (IrOp){code, IR_VECTOR, aux, {run.base}, (int64_t)i * s->size};
}

/* The bytes of a piece that are in the run, if one plain access can move just those; else 0. */
static unsigned plain_bytes(const Simd *s, Run run, unsigned i)
{
    unsigned bytes = MIN((run.length.most << run.width) - i * s->size, s->size);
    return s->masked || run.length.ref || bytes & (bytes - 1) ? 0 : bytes;
}

static IrRef load_piece(Simd *s, Run run, unsigned i)
{
    unsigned bytes = plain_bytes(s, run, i);
    if (bytes)
        return ir_emit(s->func, piece_op(s, IR_VLOAD, bytes, run, i));
    IrOp op = piece_op(s, IR_VLOAD_IF, run.width, run, i);
    op.arg[1] = s->masked ? active_lanes(s, run.width, i) : prefix_of(s, run.length, run.width, i);
    return ir_emit(s->func, op);
}

static void store_piece(Simd *s, Run run, unsigned i, IrRef value)
{
    IrFunc *func = s->func;
    unsigned bytes = plain_bytes(s, run, i);
    IrCode code = bytes ? IR_VSTORE : s->masked ? IR_VSTORE_IF : IR_VSTORE_TO;
    IrOp op = piece_op(s, code, bytes ?: (unsigned)run.width, run, i);
    op.arg[1] = value;
    if (code == IR_VSTORE_IF) {
        op.arg[2] = active_lanes(s, run.width, i);
    } else if (code == IR_VSTORE_TO) {
        IrRef count = run.length.ref ?: ir_constant(func, run.length.most);
        op.arg[2] =
            ir_scalar_imm(func, IR_SUB, ir_scalar_imm(func, IR_SHL, count, run.width), op.imm);
    }
    ir_emit(s->func, op);
}

static bool access_side_by_side(Simd *s)
{
    RvvGroup data = s->groups[RVV_VD];
    Run run = {get_global(s->func, s->insn.vs1), s->vl, data.width};
    for (unsigned i = 0; i < body_pieces(s, data.width); i++) {
        if (!has_room(s))
            return false;
        if (loads(s))
            write_active(s, data, i, load_piece(s, run, i));
        else
            store_piece(s, run, i, read_body(s, data, i, false));
    }
    return true;
}

bool simd_access_whole(Simd *s)
{
    Run run = {.base = get_global(s->func, s->insn.vs1),
               .length.most = s->insn.count * rvv_vlenb()};
    for (unsigned i = 0; i < s->insn.count * register_pieces(s); i++) {
        if (loads(s))
            write_whole(s, s->insn.vd, i, load_piece(s, run, i));
        else
            store_piece(s, run, i, read_whole(s, s->insn.vd, i));
    }
    return true;
}

bool simd_access_mask(Simd *s)
{
    Length bits = s->vl;
    s->vl = (Length){(bits.most + 7) / 8, 0, bits.key | OTHER_LENGTH};
    if (bits.ref)
        s->vl.ref = ir_scalar_imm(s->func, IR_SHR, ir_scalar_imm(s->func, IR_ADD, bits.ref, 7), 3);
    s->groups[RVV_VD].width = 0;
    bool done = access_side_by_side(s);
    s->vl = bits;
    return done;
}

/* --- Segments that lie side by side ---
 *
 * One row of each field comes from as many rows of memory as there are fields. */

/* Where a byte of a field's row is among those rows of memory. */
static unsigned place_in_memory(const Simd *s, unsigned field, unsigned byte)
{
    unsigned size = 1U << s->groups[RVV_VD].width;
    return (byte / size * s->insn.count + field) * size + byte % size;
}

/* Row by row: field number `to` from the memory in `from`, or for a store the other way. */
static IrRef transpose(Simd *s, const IrRef *from, unsigned to)
{
    IrRef result = 0;
    for (unsigned j = 0; j < s->insn.count; j++) {
        IrVector numbers;
        bool gives_any = false;
        memset(&numbers, UINT8_MAX, sizeof numbers);
        for (unsigned byte = 0; byte < IR_ROW_BYTES; byte++) {
            unsigned place = place_in_memory(s, loads(s) ? to : j, byte),
                     column = place % IR_ROW_BYTES;
            if (place / IR_ROW_BYTES != (loads(s) ? j : to))
                continue;
            numbers.bytes[loads(s) ? byte : column] = loads(s) ? column : byte;
            gives_any = true;
        }
        if (!gives_any)
            continue;
        memcpy(&numbers.bytes[IR_ROW_BYTES], &numbers, IR_ROW_BYTES);
        IrRef part = ir_vbitwise(s->func, IR_VSHUFFLE, from[j], ir_vtable(s->func, &numbers));
        result = result ? ir_vbitwise(s->func, IR_VOR, result, part) : part;
    }
    return result;
}

/* Rows `low` and `high` of the vectors, whose rows are numbered from the first on, or with
 * `by_halves` through all the low ones first. */
static IrRef pick_rows(Simd *s, const IrRef *vectors, unsigned low, unsigned high, bool by_halves)
{
    unsigned count = s->insn.count;
    if (by_halves)
        return ir_vop(s->func, IR_VROWS, 0, vectors[low % count], vectors[high % count],
                      IR_ROWS(low / count, 2 + high / count));
    return ir_vop(s->func, IR_VROWS, 0, vectors[low / 2], vectors[high / 2],
                  IR_ROWS(low % 2, 2 + high % 2));
}

static bool is_in_run(const Simd *s, Run run, unsigned i)
{
    return i * s->size < run.length.most << run.width;
}

static void load_segments(Simd *s, Run run, unsigned i)
{
    unsigned count = s->insn.count;
    IrRef memory[MAX_FIELDS] = {0}, rows[MAX_FIELDS];
    for (unsigned j = 0; j < count; j++)
        memory[j] =
            is_in_run(s, run, i * count + j) ? load_piece(s, run, i * count + j) : memory[0];
    for (unsigned j = 0; j < count; j++)
        rows[j] = s->size > IR_ROW_BYTES ? pick_rows(s, memory, j, count + j, false) : memory[j];
    for (unsigned field = 0; field < count; field++)
        write_active(s, field_of(s, field), i, transpose(s, rows, field));
}

static void store_segments(Simd *s, Run run, unsigned i)
{
    unsigned count = s->insn.count;
    IrRef fields[MAX_FIELDS], rows[MAX_FIELDS];
    for (unsigned field = 0; field < count; field++)
        fields[field] = read_body(s, field_of(s, field), i, false);
    for (unsigned j = 0; j < count; j++)
        rows[j] = transpose(s, fields, j);
    for (unsigned j = 0; j < count && is_in_run(s, run, i * count + j); j++)
        store_piece(s, run, i * count + j,
                    s->size > IR_ROW_BYTES ? pick_rows(s, rows, 2 * j, 2 * j + 1, true) : rows[j]);
}

static bool access_segments(Simd *s)
{
    unsigned count = s->insn.count;
    Run run = {get_global(s->func, s->insn.vs1),
               {s->vl.most * count, 0, s->vl.key + (1 + count) * OTHER_LENGTH},
               s->groups[RVV_VD].width};
    if (s->vl.ref)
        run.length.ref = ir_scalar_imm(s->func, IR_MUL, s->vl.ref, count);
    for (unsigned i = 0; i < body_pieces(s, run.width); i++) {
        if (!has_room(s))
            return false;
        (loads(s) ? load_segments : store_segments)(s, run, i);
    }
    return true;
}

/* --- Elements that each have an address --- */

typedef struct {
    IrRef base, stride; /* without a stride, it is indexed */
    IrRef three_strides;
    IrRef active; /* the word of the element in hand, or 0 */
} Scatter;

/* The host's addressing modes reach the three elements after the base. */
static IrRef next_strided(IrFunc *func, Scatter *scatter, unsigned element)
{
    switch (element % 4) {
    case 0:
        if (element)
            scatter->base = scalar_aux(func, IR_ADD_SCALED, 2, scatter->stride, scatter->base);
        return scatter->base;
    case 1:
        return ir_scalar(func, IR_ADD, scatter->base, scatter->stride);
    case 2:
        return scalar_aux(func, IR_ADD_SCALED, 1, scatter->stride, scatter->base);
    default:
        if (!scatter->three_strides)
            scatter->three_strides =
                scalar_aux(func, IR_ADD_SCALED, 1, scatter->stride, scatter->stride);
        return ir_scalar(func, IR_ADD, scatter->base, scatter->three_strides);
    }
}

/* An inactive element's is a spare one. */
static IrRef next_address(Simd *s, Scatter *scatter, unsigned element)
{
    IrFunc *func = s->func;
    IrRef address = scatter->base;
    if (scatter->stride) {
        address = next_strided(func, scatter, element);
    } else {
        RvvGroup group = s->groups[RVV_VS2];
        unsigned count = s->size >> group.width;
        IrRef indexes = read_body(s, group, element / count, false);
        address = ir_scalar(func, IR_ADD, address,
                            ir_take_lane(s->func, group.width, indexes, element % count));
    }
    if (element % 64 == 0)
        scatter->active = active_word(s, element / 64);
    if (!scatter->active)
        return address;
    IrRef is_active =
        ir_scalar_imm(func, IR_AND, scatter->active, (int64_t)(UINT64_C(1) << element % 64));
    return scalar_select(func, is_active, address, ir_vop(s->func, IR_VSPARE, 0, 0, 0, 0));
}

/* For a load, gives piece `i` of each field. False if there is no room. */
static bool access_elements(Simd *s, Scatter *scatter, unsigned i, IrRef *loaded)
{
    int width = s->groups[RVV_VD].width;
    unsigned count = s->size >> width;
    IrAssembly fields[MAX_FIELDS] = {0};
    for (unsigned j = 0; j < count && i * count + j < s->vl.most; j++) {
        if (!has_room(s))
            return false;
        IrRef address = next_address(s, scatter, i * count + j);
        for (unsigned field = 0; field < s->insn.count; field++) {
            IrOp op = {loads(s) ? IR_LOAD : IR_STORE, IR_I64, width, {address}, field << width};
            if (!loads(s))
                op.arg[1] =
                    ir_take_lane(s->func, width, read_body(s, field_of(s, field), i, false), j);
            IrRef value = ir_emit(s->func, op);
            if (loads(s))
                ir_put_lane(s->func, &fields[field], width, j, value);
        }
    }
    for (unsigned field = 0; field < s->insn.count && loads(s); field++)
        loaded[field] = ir_assemble(s->func, &fields[field]);
    return true;
}

/* An indexed load may overwrite its indexes, so it writes nothing until it can no longer fault. */
static bool access_scattered(Simd *s, IrRef stride)
{
    Scatter scatter = {.base = get_global(s->func, s->insn.vs1), .stride = stride};
    IrRef loaded[GROUP_PIECES][MAX_FIELDS] = {0};
    unsigned pieces = body_pieces(s, s->groups[RVV_VD].width);
    for (unsigned i = 0, written = 0; i < pieces; i++) {
        if (!access_elements(s, &scatter, i, loaded[i]))
            return false;
        for (; loads(s) && written <= i && (stride || i + 1 == pieces); written++) {
            if (!has_room(s))
                return false;
            for (unsigned field = 0; field < s->insn.count; field++)
                write_active(s, field_of(s, field), written, loaded[written][field]);
        }
    }
    return true;
}

/* A stride of x0 lets the one element be read once. */
static bool load_repeated(Simd *s)
{
    RvvGroup data = s->groups[RVV_VD];
    Scatter scatter = {.base = get_global(s->func, s->insn.vs1)};
    scatter.stride = ir_constant(s->func, 0);
    IrRef element = scalar_aux(s->func, IR_LOAD, data.width, next_address(s, &scatter, 0), 0);
    IrRef value = ir_vop(s->func, IR_VSPLAT, data.width, element, 0, 0);
    for (unsigned i = 0; i < body_pieces(s, data.width); i++)
        write_active(s, data, i, value);
    return true;
}

bool simd_access(Simd *s)
{
    char second = rvv_row(&s->insn)->shape[RVV_VS2];
    unsigned count = s->insn.count;
    /* Within one page, only the first element can be the one to fault, if it is active. */
    if (s->insn.op == RVV_LOAD_FIRST && (!s->within_page || s->masked))
        return false;
    if (second == 'e')
        return access_scattered(s, 0);
    if (second == 'x' && s->insn.vs2 == RV_X0 && loads(s) && count == 1 && !s->masked)
        return load_repeated(s);
    if (second == 'x')
        return access_scattered(s, get_global(s->func, s->insn.vs2));
    if (count == 1)
        return access_side_by_side(s);
    return s->masked ? access_scattered(s, ir_constant(s->func, count << s->insn.width))
                     : access_segments(s);
}
