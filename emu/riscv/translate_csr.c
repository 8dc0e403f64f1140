/* Control and status registers. */
#include "emu/riscv/translate_vector.h"

static IrRef read_csr(Translator *t)
{
    switch (t->insn.imm) {
    case RV_CSR_FFLAGS:
        return emit(t, IR_GET_FLAGS, 0, 0);
    case RV_CSR_FRM:
        return get(t, RV_FRM);
    case RV_CSR_FCSR: {
        IrRef frm = emit_imm(t, IR_SHL, get(t, RV_FRM), RV_FRM_SHIFT);
        return emit(t, IR_OR, frm, emit(t, IR_GET_FLAGS, 0, 0));
    }
    case RV_CSR_CYCLE:
    case RV_CSR_TIME:
    case RV_CSR_INSTRET:
        return emit_aux(t, IR_HELPER, RV_CLOCK, constant(t, 0), 0);
    default:
        return rvv_read_csr(t);
    }
}

/* Only the first read gives 0, and the code after it must tally. */
static void read_instret(Translator *t)
{
    IrRef zero = constant(t, 0);
    IrRef count = ir_emit(t->func, (IrOp){IR_ROUTINE, IR_I64, RV_INSTRET, {zero, zero}, 0});
    set_rd(t, count);
    emit(t, IR_LEAVE_IF, emit_aux(t, IR_CMP, IR_EQ, count, 0), 0);
    end(t, (IrOp){.code = IR_NEXT}, 0, t->pc + t->insn.length);
}

static void write_frm(Translator *t, IrRef value)
{
    /* How frm compares with ties-away when it means another mode. */
    static const IrCond changed[] = {
        [RV_MODE_USUAL] = IR_GEU, [RV_MODE_TIES_AWAY] = IR_NE, [RV_MODE_BAD_ROUNDING] = IR_LEU};
    IrRef frm = emit_imm(t, IR_AND, value, RV_FRM_MASK);
    set(t, RV_FRM, frm);
    emit(t, IR_SET_ROUND, frm, 0);
    IrOp compare = {IR_CMP, IR_I64, changed[t->mode], {frm}, IR_ROUND_AWAY};
    emit(t, IR_LEAVE_IF, ir_emit(t->func, compare), 0);
}

static void write_float_csr(Translator *t, IrRef value, IrRef old)
{
    if (old)
        set_rd(t, old);
    if (t->insn.imm != RV_CSR_FRM)
        emit(t, IR_SET_FLAGS, value, 0);
    if (t->insn.imm != RV_CSR_FFLAGS)
        write_frm(t, t->insn.imm == RV_CSR_FCSR ? emit_imm(t, IR_SHR, value, RV_FRM_SHIFT) : value);
}

/* The row's op is COPY to replace the register, OR to set bits and AND to clear them. */
void rv_translate_csr(Translator *t)
{
    const RvInsn *insn = &t->insn;
    bool replaces = t->op.code == IR_COPY;
    bool writes = replaces || insn->rs1 != 0;
    bool is_float = insn->imm >= RV_CSR_FFLAGS && insn->imm <= RV_CSR_FCSR;
    bool is_counter = insn->imm >= RV_CSR_CYCLE && insn->imm <= RV_CSR_INSTRET;
    if (!is_float && (!is_counter || writes) && !rvv_has_csr(insn->imm, writes)) {
        illegal(t);
        return;
    }
    if (insn->imm == RV_CSR_INSTRET) {
        read_instret(t);
        return;
    }
    if (!writes) {
        set_rd(t, read_csr(t));
        return;
    }

    IrRef value = insn->traits & RV_HAS_IMM ? constant(t, insn->rs1) : get(t, insn->rs1);
    if (t->op.code == IR_AND)
        value = emit_imm(t, IR_XOR, value, -1);
    IrRef old = !replaces || insn->rd != RV_X0 ? read_csr(t) : 0;
    value = replaces ? value : emit(t, t->op.code, old, value);
    (is_float ? write_float_csr : rvv_write_csr)(t, value, old);
}
