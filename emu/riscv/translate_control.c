/* Jumps, branches and traps. */
#include "emu/riscv/translator.h"

static void link_rd(Translator *t)
{
    if (t->insn.rd != RV_X0)
        set_rd(t, constant(t, next_pc(t)));
}

static void jump_directly(Translator *t, uint64_t target)
{
    bool calls = rv_class(&t->insn) == INSN_CALL;
    link_rd(t);
    end(t, (IrOp){.code = calls ? IR_CALL : IR_JUMP}, target, calls ? next_pc(t) : 0);
}

void rv_translate_jump(Translator *t)
{
    jump_directly(t, t->pc + t->insn.imm);
}

void rv_translate_jump_to(Translator *t)
{
    const RvInsn *insn = &t->insn;
    if (insn->rs1 != RV_X0 && insn->rs1 == t->auipc.rd && t->auipc.next_pc == t->pc) {
        jump_directly(t, (t->auipc.value + insn->imm) & ~UINT64_C(1));
        return;
    }
    IrRef target = get(t, insn->rs1);
    if (insn->imm)
        target = emit_imm(t, IR_ADD, target, insn->imm);
    link_rd(t);
    InsnClass class = rv_class(insn);
    IrCode code = class == INSN_CALL ? IR_CALL_TO : class == INSN_RETURN ? IR_RETURN : IR_JUMP_TO;
    end(t, (IrOp){.code = code, .type = IR_I64, .arg = {target}}, 0,
        code == IR_CALL_TO ? next_pc(t) : 0);
}

void rv_translate_branch(Translator *t)
{
    IrOp op = t->op;
    op.arg[0] = get(t, t->insn.rs1);
    op.arg[1] = get(t, t->insn.rs2);
    end(t, op, t->pc + t->insn.imm, next_pc(t));
}

void rv_translate_stop(Translator *t)
{
    end(t, t->op, 0, t->op.code == IR_EXIT ? next_pc(t) : 0);
}
