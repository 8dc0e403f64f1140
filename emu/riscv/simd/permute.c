/* Instructions that move elements to other places. */
#include "emu/riscv/simd/inline.h"
#include "ir/vector_eval.h"

/* The plain translation checks for vill in its routine. */
bool simd_move_whole(Simd *s)
{
    IrFunc *func = s->func;
    if (!is_known(&s->known, RV_VTYPE)) {
        IrRef vill = ir_scalar_imm(func, IR_SHR, get_global(func, RV_VTYPE), 63);
        scalar_aux(func, IR_TRAP_IF, IR_CAUSE_ILLEGAL, vill, ir_constant(func, 0));
    }
    Mask mask = s->cached.masks[s->insn.vs2];
    for (unsigned i = 0; i < s->insn.count * register_pieces(s); i++)
        write_whole(s, s->insn.vd, i, read_whole(s, s->insn.vs2, i));
    s->cached.masks[s->insn.vd] = mask;
    return true;
}

bool simd_extract(Simd *s)
{
    bool is_float = rvv_is_float(&s->insn);
    IrRef piece = read_whole(s, s->insn.vs2, 0);
    IrRef value = ir_vop(s->func, IR_VEXTRACT,
                         is_float ? (IrAccess)s->type.sew : ir_signed(s->type.sew), piece, 0, 0);
    if (!is_float) {
        set_global(s->func, s->insn.vd, value);
        return true;
    }
    value = as_float(s->func, value);
    if (s->type.sew == IR_U32)
        value = ir_emit(s->func, (IrOp){IR_BOX, IR_F32, 0, {value}, 0});
    ir_emit(s->func, (IrOp){IR_SET, IR_F64, RV_F0 + s->insn.vd, {value}, 0});
    return true;
}

bool simd_insert(Simd *s)
{
    write_first(s, operand(s, RVV_VS1, s->type.sew, 0));
    return true;
}

static unsigned source_bytes(const Simd *s)
{
    return s->type.vlmax << s->type.sew;
}

/* A piece of vs2, which has zeros before its first element and after VLMAX. */
static IrRef source_piece(Simd *s, int64_t i)
{
    if (i < 0 || i * s->size >= source_bytes(s))
        return ir_vrepeat(s->func, IR_U8, 0);
    IrRef piece = read_whole(s, s->insn.vs2, (unsigned)i);
    IrRef inside = prefix_of(s, (Length){.most = s->type.vlmax}, s->type.sew, (unsigned)i);
    return inside ? ir_vbitwise(s->func, IR_VAND, piece, inside) : piece;
}

/* Any greater index or distance does as VLMAX does. */
static IrRef scalar_within_vlmax(Simd *s)
{
    IrRef scalar = scalar_operand(s);
    return scalar_aux(s->func, IR_PICK, IR_LTU, scalar, ir_constant(s->func, s->type.vlmax));
}

/* --- Gathers. The host looks up within one vector of words, or within one row of bytes. --- */

static IrRef byte_numbers(Simd *s, IrAccess lane, IrRef indexes)
{
    IrFunc *func = s->func;
    IrVector lowest, offsets;
    for (unsigned j = 0; j < sizeof lowest; j++) {
        offsets.bytes[j] = j % ir_access_bytes(lane);
        lowest.bytes[j] = j - offsets.bytes[j];
    }
    IrRef numbers = ir_lanewise_imm(func, IR_VAND, lane, indexes, (IR_ROW_BYTES >> lane) - 1);
    if (lane == IR_U8)
        return numbers;
    numbers = ir_vshift_imm(func, IR_VSHL, lane, numbers, lane);
    numbers = ir_vbitwise(func, IR_VSHUFFLE, numbers, ir_vtable(func, &lowest));
    return ir_vbitwise(func, IR_VOR, numbers, ir_vtable(func, &offsets));
}

static IrRef source_row(Simd *s, unsigned row)
{
    if (s->size == IR_ROW_BYTES)
        return source_piece(s, row);
    IrRef piece = source_piece(s, row / 2);
    return ir_vop(s->func, IR_VROWS, 0, piece, piece, row % 2 ? IR_ROWS(1, 1) : IR_ROWS(0, 2));
}

/* Only the elements from `first`, where a piece starts, to `end` can be wanted. Returns 0 if there
 * is no room. */
static IrRef look_up_among(Simd *s, IrAccess lane, IrRef indexes, unsigned first, unsigned end)
{
    IrFunc *func = s->func;
    bool by_words = lane == IR_U32;
    unsigned part_bytes = by_words ? s->size : IR_ROW_BYTES, count = part_bytes >> lane;
    IrRef numbers = by_words ? indexes : byte_numbers(s, lane, indexes);
    IrRef starts = ir_lanewise_imm(func, IR_VAND, lane, indexes, -(uint64_t)count), result = 0;
    for (unsigned start = first; start < MIN(end, s->type.vlmax) && start <= ir_lane_ones(lane);
         start += count) {
        if (!has_room(s))
            return 0;
        IrRef part = by_words ? source_piece(s, start / count) : source_row(s, start / count);
        IrRef found = ir_vop(func, by_words ? IR_VPERMUTE : IR_VSHUFFLE, lane, part, numbers, 0);
        found =
            ir_vbitwise(func, IR_VAND, found, ir_lanewise_imm(func, IR_VEQ, lane, starts, start));
        result = result ? ir_vbitwise(func, IR_VOR, result, found) : found;
    }
    return result;
}

static IrRef look_up(Simd *s, IrAccess lane, IrRef indexes)
{
    return look_up_among(s, lane, indexes, 0, s->type.vlmax);
}

/* The same element in every lane. */
static IrRef look_up_one(Simd *s, IrAccess lane)
{
    uint64_t index;
    if (known_scalar(s, &index)) {
        unsigned count = s->size >> lane;
        IrRef piece = source_piece(s, (int64_t)(MIN(index, s->type.vlmax) / count));
        IrRef element = ir_vop(s->func, IR_VEXTRACT, lane, piece, 0,
                               (int64_t)(MIN(index, s->type.vlmax) % count));
        return ir_vop(s->func, IR_VSPLAT, lane, element, 0, 0);
    }
    if (s->type.vlmax > ir_lane_ones(lane))
        return 0;
    return look_up(s, lane, ir_vop(s->func, IR_VSPLAT, lane, scalar_within_vlmax(s), 0, 0));
}

bool simd_gather(Simd *s)
{
    int width = s->type.sew;
    bool is_one = rvv_has_scalar(&s->insn);
    if (s->groups[RVV_VS1].width > width)
        return false;
    IrRef value = is_one ? look_up_one(s, width) : 0;
    for (unsigned i = 0; i < body_pieces(s, width); i++) {
        if (!is_one)
            value = look_up(s, width, operand(s, RVV_VS1, width, i));
        if (!value || !has_room(s))
            return false;
        write_active(s, s->groups[RVV_VD], i, value);
    }
    return true;
}

/* --- Slides --- */

/* The bytes of vs2 from `offset` on. */
static IrRef source_at(Simd *s, int64_t offset)
{
    unsigned within = (uint64_t)offset % s->size;
    int64_t i = (offset - within) / s->size;
    IrRef first = source_piece(s, i);
    return within ? ir_vwindow(s->func, first, source_piece(s, i + 1), within) : first;
}

static IrRef slid_up(Simd *s, unsigned distance, unsigned i)
{
    int width = s->type.sew;
    IrRef moved = source_at(s, (int64_t)i * s->size - (distance << width));
    if (i * s->size >= distance << width)
        return moved;
    IrRef first =
        rvv_has(&s->insn, RVV_INDEX) ? read_whole(s, s->insn.vd, i) : operand(s, RVV_VS1, width, i);
    IrRef before = prefix_of(s, (Length){.most = distance}, width, i);
    return before ? ir_vselect(s->func, before, first, moved) : first;
}

static IrRef slid_down(Simd *s, unsigned distance, unsigned i)
{
    int width = s->type.sew;
    IrRef moved = source_at(s, (int64_t)i * s->size + (distance << width));
    if (rvv_has(&s->insn, RVV_INDEX))
        return moved;
    IrRef stay = prefix_of(s, (Length){.most = s->vl.most - 1}, width, i);
    if (s->vl.ref) {
        IrRef bytes = ir_scalar_imm(s->func, IR_SHL, s->vl.ref, width);
        stay = ir_vop(s->func, IR_VPREFIX, 0, bytes, 0, -(int64_t)i * s->size - (1 << width));
    }
    return stay ? ir_vselect(s->func, stay, moved, operand(s, RVV_VS1, width, i)) : moved;
}

/* A distance that is not known makes it a gather. Returns 0 if there is no room. */
static IrRef slid_by_register(Simd *s, bool goes_up, IrRef distance, unsigned i)
{
    IrFunc *func = s->func;
    IrAccess lane = s->type.sew;
    unsigned count = s->size >> lane;
    s->splat = s->splat ?: ir_vop(func, IR_VSPLAT, lane, distance, 0, 0);
    IrRef indexes =
        ir_lanewise(func, goes_up ? IR_VSUB : IR_VADD, lane, simd_index(s, lane, i), s->splat);
    if (!goes_up)
        return look_up_among(s, lane, indexes, i * count, s->type.vlmax);
    IrRef moved = look_up_among(s, lane, indexes, 0, (i + 1) * count);
    IrRef bytes = ir_scalar_imm(func, IR_SHL, distance, lane);
    IrRef before = ir_vop(func, IR_VPREFIX, 0, bytes, 0, -(int64_t)i * s->size);
    return moved ? ir_vselect(func, before, read_whole(s, s->insn.vd, i), moved) : 0;
}

/* vslide1up and vslide1down go by one, with their scalar to fill the gap. */
bool simd_slide(Simd *s)
{
    uint64_t distance = 1;
    IrRef unknown = 0;
    if (rvv_has(&s->insn, RVV_INDEX) && !known_scalar(s, &distance)) {
        if (2 * s->type.vlmax - 1 > ir_lane_ones(s->type.sew))
            return false;
        unknown = scalar_within_vlmax(s);
    }
    bool goes_up = rvv_has(&s->insn, RVV_APART);
    for (unsigned i = 0; i < body_pieces(s, s->type.sew); i++) {
        IrRef value = unknown ? slid_by_register(s, goes_up, unknown, i)
                              : (goes_up ? slid_up : slid_down)(s, MIN(distance, s->type.vlmax), i);
        if (!value || !has_room(s))
            return false;
        write_active(s, s->groups[RVV_VD], i, value);
    }
    return true;
}
