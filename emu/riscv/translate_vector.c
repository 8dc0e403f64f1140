#include "emu/riscv/translate_vector.h"

#include "emu/riscv/vector/state.h"

static IrRef call_routine(Translator *t, unsigned helper, IrRef a, IrRef b, uint32_t imm)
{
    return ir_emit(t->func, (IrOp){IR_ROUTINE, IR_I64, helper, {a, b}, imm});
}

/* --- Instructions --- */

static IrRef requested_length(Translator *t, const RvvInsn *insn)
{
    if (insn->op == RVV_SETIVLI)
        return constant(t, insn->vs1);
    if (insn->vs1 != RV_X0)
        return get(t, insn->vs1);
    return insn->vd != RV_X0 ? constant(t, UINT64_MAX) : get(t, RV_VL);
}

/* As rvv_type gives it. vtype has three bits of signed LMUL, three of SEW, and two of policy. */
static IrRef vlmax_of(Translator *t, IrRef vtype)
{
    uint64_t legal = 0;
    for (unsigned shape = 0; shape < 64; shape++)
        legal |= (uint64_t)(rvv_type(shape).vlmax != 0) << shape;
    IrRef fits = ir_emit(t->func, (IrOp){IR_CMP, IR_I64, IR_LTU, {vtype}, 256});
    IrRef is_legal = emit(t, IR_AND, emit(t, IR_SHR, constant(t, legal), vtype), fits);
    IrRef sixteenths = emit_imm(t, IR_AND, emit_imm(t, IR_XOR, vtype, 4), 7); /* LMUL's, as log2 */
    IrRef bytes = emit(t, IR_SHL, emit_imm(t, IR_MUL, is_legal, rvv_vlenb() / 16), sixteenths);
    return emit(t, IR_SHR, bytes, emit_imm(t, IR_AND, emit_imm(t, IR_SHR, vtype, 3), 7));
}

static void translate_setting(Translator *t, const RvvInsn *insn)
{
    IrRef vtype, vlmax;
    if (insn->op == RVV_SETVL) {
        IrRef wanted = get(t, insn->vs2);
        vlmax = vlmax_of(t, wanted);
        vtype = choose(t, vlmax, wanted, constant(t, RVV_VILL));
    } else {
        unsigned most = rvv_type(insn->imm).vlmax;
        vlmax = constant(t, most);
        vtype = constant(t, most ? (uint64_t)insn->imm : RVV_VILL);
    }
    IrRef vl = emit_aux(t, IR_PICK, IR_LTU, requested_length(t, insn), vlmax);
    set(t, RV_VTYPE, vtype);
    set(t, RV_VL, vl);
    set(t, insn->vd, vl);
}

static IrRef first_scalar(Translator *t, const RvvInsn *insn)
{
    if (rvv_row(insn)->kind != RVV_COMPUTES || insn->form == RVV_IX || insn->form == RVV_MX)
        return get(t, insn->vs1);
    return insn->form == RVV_FF ? emit(t, IR_BITS, get_float_bits(t, insn->vs1), 0)
                                : constant(t, 0);
}

/* They all run rvv_run, and differ in what they tell those who follow accesses. */
static unsigned routine_for(const RvvInsn *insn)
{
    const RvvRow *row = rvv_row(insn);
    if (row->kind == RVV_COMPUTES)
        return RV_VECTOR;
    return (row->kind == RVV_LOADS ? RV_VECTOR_LOADS : RV_VECTOR_STORES) +
           (row->shape[RVV_VD] == 'v' ? RV_ANY_WIDTH : insn->width);
}

static void translate_call(Translator *t, const RvvInsn *insn)
{
    const char *shape = rvv_row(insn)->shape;
    IrRef first = first_scalar(t, insn);
    IrRef stride = get(t, shape[RVV_VS2] == 'x' ? insn->vs2 : RV_X0);
    IrRef result = call_routine(t, routine_for(insn), first, stride, insn->bits);
    if (shape[RVV_VD] == 'x')
        set(t, insn->vd, result);
    else if (shape[RVV_VD] == 'f')
        set_float_bits(t, ir_emit(t->func, (IrOp){IR_FLOAT, IR_F64, 0, {result}, 0}));
    else if (insn->op == RVV_LOAD_FIRST)
        set(t, RV_VL, result);
    count_current_elements(t);
}

void rv_translate_vector(Translator *t)
{
    RvvInsn insn;
    rvv_decode(t->insn.bits, &insn);
    t->has_vectors = true;
    (rvv_row(&insn)->kind == RVV_SETS ? translate_setting : translate_call)(t, &insn);
    if (t->resuming) {
        set(t, RV_VSTART, constant(t, 0));
        emit(t, IR_LEAVE_IF, constant(t, 1), 0);
    }
}

/* --- CSRs --- */

bool rvv_has_csr(unsigned csr, bool writes)
{
    bool is_writable = (csr >= RV_CSR_VSTART && csr <= RV_CSR_VXRM) || csr == RV_CSR_VCSR;
    bool is_read_only = csr >= RV_CSR_VL && csr <= RV_CSR_VLENB;
    return (is_writable || (is_read_only && !writes)) && rv_runs(RV_EXT_ZVE32X);
}

static IrRef read_vxsat(Translator *t)
{
    IrRef zero = constant(t, 0);
    return call_routine(t, RV_READ_VXSAT, zero, zero, 0);
}

IrRef rvv_read_csr(Translator *t)
{
    switch (t->insn.imm) {
    case RV_CSR_VSTART:
        return get(t, RV_VSTART);
    case RV_CSR_VXSAT:
        return read_vxsat(t);
    case RV_CSR_VXRM:
        return get(t, RV_VXRM);
    case RV_CSR_VCSR: {
        IrRef vxsat = read_vxsat(t);
        return emit(t, IR_OR, vxsat, emit_imm(t, IR_SHL, get(t, RV_VXRM), RVV_VXRM_SHIFT));
    }
    case RV_CSR_VL:
        return get(t, RV_VL);
    case RV_CSR_VTYPE:
        return get(t, RV_VTYPE);
    default:
        return constant(t, rvv_vlenb());
    }
}

void rvv_write_csr(Translator *t, IrRef value, IrRef old)
{
    unsigned csr = t->insn.imm;
    if (csr == RV_CSR_VXSAT || csr == RV_CSR_VCSR)
        call_routine(t, RV_WRITE_VXSAT, value, value, 0);
    if (old)
        set_rd(t, old);
    if (csr == RV_CSR_VCSR)
        value = emit_imm(t, IR_SHR, value, RVV_VXRM_SHIFT);
    if (csr == RV_CSR_VXRM || csr == RV_CSR_VCSR)
        set(t, RV_VXRM, emit_imm(t, IR_AND, value, RVV_VXRM_MASK));
    if (csr == RV_CSR_VSTART) {
        IrRef vstart = emit_imm(t, IR_AND, value, rv_config.vlen - 1);
        set(t, RV_VSTART, vstart);
        emit(t, IR_LEAVE_IF, t->resuming ? emit_aux(t, IR_CMP, IR_EQ, vstart, 0) : vstart, 0);
    }
}
