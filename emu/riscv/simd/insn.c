#include "emu/riscv/simd/insn.h"

unsigned simd_requested_length(const RvvInsn *insn)
{
    if (insn->op == RVV_SETIVLI)
        return RV_X0;
    return insn->vs1 == RV_X0 && insn->vd == RV_X0 ? RV_VL : insn->vs1;
}

bool simd_requested_type(const Simd *s, const RvvInsn *insn, uint64_t *vtype)
{
    bool in_register = insn->op == RVV_SETVL;
    *vtype = in_register ? s->known.values[insn->vs2] : (uint64_t)insn->imm;
    return (!in_register || is_known(&s->known, insn->vs2)) && rvv_type(*vtype).vlmax;
}

Wants simd_wants(const Simd *s, const RvvInsn *insn)
{
    const Known *known = &s->known;
    const SimdRow *row = &simd_rows[insn->op];
    uint64_t vtype;
    if (is_setting(insn))
        return simd_requested_type(s, insn, &vtype) && !is_known(known, simd_requested_length(insn))
                   ? WANTS_LENGTH
                   : 0;
    if (!row->walk || row->flags & SIMD_ANY_TYPE)
        return 0;
    return (is_known(known, RV_VTYPE) ? 0 : WANTS_TYPE) |
           (is_known(known, RV_VL) ? 0 : WANTS_LENGTH) |
           (row->flags & SIMD_ROUNDS && !is_known(known, RV_VXRM) ? WANTS_ROUNDING : 0) |
           (insn->op == RVV_LOAD_FIRST ? WANTS_PAGE : 0);
}

static void copy_plain(Simd *s, const Plain *plain)
{
    int shift = (int)s->func->op_count - plain->first;
    for (unsigned i = 0; i < plain->count; i++) {
        IrOp op = plain->ops[i];
        for (unsigned j = 0; j < G_N_ELEMENTS(op.arg); j++)
            op.arg[j] += op.arg[j] ? shift : 0;
        ir_emit(s->func, op);
        if (op.code == IR_ROUTINE)
            s->cached = (Cached){0};
    }
}

/* The plain translation does for any other: known_follow works out what it gives. */
static bool translate_setting(Simd *s, const RvvInsn *insn, bool fills)
{
    IrFunc *func = s->func;
    uint64_t vtype;
    if (!simd_requested_type(s, insn, &vtype))
        return false;
    unsigned vlmax = rvv_type(vtype).vlmax, requested = simd_requested_length(insn);
    bool keeps_length = requested == RV_VL && is_known(&s->known, RV_VTYPE) &&
                        rvv_type(s->known.values[RV_VTYPE]).vlmax <= vlmax;
    if (!keeps_length && !fills)
        return false;
    if (!keeps_length) {
        IrRef vl = ir_constant(func, vlmax);
        set_global(func, RV_VL, vl);
        set_global(func, insn->vd, vl);
    }
    set_global(func, RV_VTYPE, ir_constant(func, vtype));
    return true;
}

/* Half precision is left to the routine, but for conversions to and from singles. */
static bool has_host_floats(const Simd *s)
{
    if (rvv_has(&s->insn, RVV_ZVFHMIN))
        return true;
    int width = rvv_has(&s->insn, RVV_FROM_INT) ? s->groups[RVV_VD].width
                : rvv_has(&s->insn, RVV_TO_INT) ? s->groups[RVV_VS2].width
                                                : s->type.sew;
    return !rvv_is_float(&s->insn) || width >= IR_U32;
}

static Length current_length(Simd *s)
{
    if (!is_known(&s->known, RV_VL))
        return (Length){s->type.vlmax, get_global(s->func, RV_VL), RV_MAX_VLEN + 1 + s->vl_changes};
    unsigned vl = (unsigned)s->known.values[RV_VL];
    return (Length){vl, 0, vl};
}

static void count_elements(Simd *s)
{
    IrFunc *func = s->func;
    IrRef vtype = is_known(&s->known, RV_VTYPE) ? ir_constant(func, s->known.values[RV_VTYPE])
                                                : get_global(func, RV_VTYPE);
    IrRef shape = ir_scalar_imm(func, IR_AND, vtype, 31);
    IrRef vl = s->vl.ref ?: ir_constant(func, s->vl.most);
    scalar_aux(func, IR_ELEMENTS, __builtin_ctz(rv_config.vlen), shape, vl);
}

static bool translate_inline(Simd *s, const RvvInsn *insn)
{
    s->insn = *insn;
    s->row = &simd_rows[insn->op];
    if (!s->row->walk || !has_room(s) || simd_wants(s, insn) & (WANTS_TYPE | WANTS_ROUNDING))
        return false;
    s->type = rvv_type(is_known(&s->known, RV_VTYPE) ? s->known.values[RV_VTYPE] : 0);
    s->vl = current_length(s);
    s->masked = insn->masked && !rvv_has(insn, RVV_CARRY);
    s->splat = 0;
    if (!s->vl.most || !rvv_lay_out(insn, s->type, s->groups) || !has_host_floats(s))
        return false;
    /* A group of eight that is worked on in wider lanes can outgrow what is cached of a group. */
    int widest = MAX(s->groups[RVV_VD].width, s->groups[RVV_VS2].width);
    if (body_pieces(s, MAX(widest, 0) + has_flag(s, SIMD_WORKS_WIDE)) > GROUP_PIECES ||
        !s->row->walk(s))
        return false;
    count_elements(s);
    return true;
}

void simd_translate_insn(Simd *s, const Plain *plain, bool fills)
{
    const RvvInsn *insn = &plain->insn;
    IrRef first = (IrRef)s->func->op_count;
    if (!(is_setting(insn) ? translate_setting(s, insn, fills) : translate_inline(s, insn))) {
        s->func->op_count = first;
        copy_plain(s, plain);
    }
    s->vl_changes += (known_follow(&s->known, s->func, first) & ir_bit(RV_VL)) != 0;
    s->within_page = false;
}
