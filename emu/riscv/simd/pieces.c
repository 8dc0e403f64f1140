/* Reading and writing the registers, a piece at a time. */
#include "emu/riscv/simd/inline.h"

static unsigned piece_number(const Simd *s, unsigned reg, unsigned i)
{
    return reg * register_pieces(s) + i;
}

/* There are too few globals for registers of several pieces, so those stay in memory. */
static IrRef access_piece(Simd *s, unsigned number, IrRef value)
{
    if (register_pieces(s) > 1)
        return ir_vop(s->func, value ? IR_VWRITE : IR_VREAD, 0, value, 0,
                      (int64_t)number * s->size);
    IrOp op = {value ? IR_SET : IR_GET, IR_VECTOR, RV_GLOBAL_COUNT + number, {value}, 0};
    return ir_emit(s->func, op);
}

IrRef read_whole(Simd *s, unsigned reg, unsigned i)
{
    unsigned number = piece_number(s, reg, i);
    IrRef *whole = &s->cached.pieces[number].whole;
    return *whole = *whole ?: access_piece(s, number, 0);
}

void write_whole(Simd *s, unsigned reg, unsigned i, IrRef value)
{
    unsigned number = piece_number(s, reg, i);
    access_piece(s, number, value);
    s->cached.pieces[number] = (Piece){.whole = value};
    reg = number / register_pieces(s);
    if (reg < RVV_REGISTERS)
        s->cached.masks[reg].key = 0;
}

static unsigned extent_of(const Simd *s, RvvGroup group, unsigned i)
{
    return (s->vl.key * (IR_U64 + 1) + (unsigned)group.width) * GROUP_PIECES + i;
}

IrRef read_body(Simd *s, RvvGroup group, unsigned i, bool raw)
{
    const Piece *piece = &s->cached.pieces[piece_number(s, group.first, i)];
    if (piece->extent != extent_of(s, group, i))
        return read_whole(s, group.first, i);
    return raw ? piece->raw : piece->body;
}

/* The next instruction takes the body from before it is merged, and a float op from before its NaNs
 * are made canonical, so that these steps go if nothing else sees them. */
void write_active(Simd *s, RvvGroup group, unsigned i, IrRef value)
{
    Piece *piece = &s->cached.pieces[piece_number(s, group.first, i)];
    Piece made = {.whole = value, .extent = extent_of(s, group, i), .body = value, .raw = value};
    const IrOp *op = &s->func->ops[value];
    if (ir_gives_any_nans(op))
        made.whole = made.body = ir_vop(s->func, IR_VFCANON, op->aux, value, 0, 0);
    IrRef active = active_lanes(s, group.width, i);
    if (active) {
        bool is_same = piece->extent == made.extent && !s->masked;
        made.rest = is_same ? piece->rest : read_whole(s, group.first, i);
        made.whole = ir_vselect(s->func, active, made.body, made.rest);
    }
    write_whole(s, group.first, i, made.whole);
    if (!s->masked)
        *piece = made;
}

void write_first(Simd *s, IrRef value)
{
    RvvGroup vd = s->groups[RVV_VD];
    IrRef first = ir_vprefix(s->func, 1 << vd.width);
    if (s->vl.ref)
        first = ir_vbitwise(s->func, IR_VAND, first, prefix_of(s, s->vl, vd.width, 0));
    write_whole(s, vd.first, 0, ir_vselect(s->func, first, value, read_whole(s, vd.first, 0)));
}

/* --- Which elements are active --- */

static IrRef make_prefix(Simd *s, Length length, int width, unsigned i)
{
    IrRef bytes = ir_scalar_imm(s->func, IR_SHL, length.ref, width);
    return ir_vop(s->func, IR_VPREFIX, 0, bytes, 0, -(int64_t)i * s->size);
}

/* Only a few are kept, since each takes a register. */
IrRef prefix_of(Simd *s, Length length, int width, unsigned i)
{
    int bytes = (int)(length.most << width) - (int)(i * s->size);
    if (!length.ref)
        return bytes < (int)s->size ? ir_vprefix(s->func, bytes) : 0;
    if (i >= CACHED_PREFIXES)
        return make_prefix(s, length, width, i);
    typeof(**s->cached.prefixes) *cached = &s->cached.prefixes[width][i];
    if (cached->key != length.key)
        cached->ref = make_prefix(s, length, width, i);
    cached->key = length.key;
    return cached->ref;
}

IrRef active_lanes(Simd *s, int width, unsigned i)
{
    IrRef body = prefix_of(s, s->vl, width, i);
    IrRef enabled = s->masked ? mask_lanes(s, 0, width, i) : 0;
    return body && enabled ? ir_vbitwise(s->func, IR_VAND, body, enabled) : body ?: enabled;
}

IrRef only_active(Simd *s, int width, unsigned i, IrRef value)
{
    IrRef active = active_lanes(s, width, i);
    return active ? ir_vbitwise(s->func, IR_VAND, active, value) : value;
}

/* --- Operands --- */

bool known_scalar(const Simd *s, uint64_t *value)
{
    bool is_immediate = s->insn.form == RVV_II;
    *value = is_immediate ? (uint64_t)s->insn.imm : s->known.values[s->insn.vs1];
    return is_immediate ||
           (rvv_has_scalar(&s->insn) && s->insn.form != RVV_FF && is_known(&s->known, s->insn.vs1));
}

IrRef scalar_operand(Simd *s)
{
    uint64_t value;
    return known_scalar(s, &value) ? ir_constant(s->func, value) : get_global(s->func, s->insn.vs1);
}

static IrRef make_splat(Simd *s, IrAccess lane)
{
    IrAccess own = s->type.sew;
    if (s->insn.form == RVV_FF) {
        IrRef value = ir_emit(s->func, (IrOp){IR_GET, IR_F64, RV_F0 + s->insn.vs1, {0}, 0});
        if (own == IR_U32)
            value = ir_emit(s->func, (IrOp){IR_UNBOX, IR_F32, 0, {value}, 0});
        return ir_vop(s->func, IR_VFSPLAT, own, value, 0, 0);
    }
    IrRef value = scalar_operand(s);
    if (ir_unsigned(lane) > own)
        value = scalar_aux(s->func, ir_access_signed(lane) ? IR_SEXT : IR_ZEXT, ir_lane_bits(own),
                           value, 0);
    return ir_vop(s->func, IR_VSPLAT, lane, value, 0, 0);
}

static IrRef widened(Simd *s, RvvGroup group, IrAccess lane, unsigned i)
{
    if ((int)ir_unsigned(lane) == group.width)
        return read_body(s, group, i, false);
    return ir_vop(s->func, IR_VWIDEN, lane - 1, widened(s, group, lane - 1, i / 2), 0, i % 2);
}

IrRef operand(Simd *s, int which, IrAccess lane, unsigned i)
{
    bool is_signed = has_flag(s, which == RVV_VS1 ? SIMD_B_SIGNED : SIMD_A_SIGNED);
    lane = is_signed ? ir_signed(lane) : ir_unsigned(lane);
    if (which == RVV_VS1 && rvv_has_scalar(&s->insn))
        return s->splat = s->splat ?: make_splat(s, lane);
    return widened(s, s->groups[which], lane, i);
}
