/* The probes of -count in=, which see a thread leave the call that is counted. The dispatcher has
 * the last word: see jit/window.c. */
#include "x86/probes/probes.h"

static uint8_t *emit_test(X86 *x86, X86Watch watch, Reg stack_pointer, const uint8_t *caught)
{
    asm_alu(x86->as, ALU_CMP, WIDE, in_reg(stack_pointer), PROBE(watched));
    return asm_jump_if(x86->as, watch == X86_WATCH_ABOVE ? CC_A : CC_AE, caught);
}

void emit_watch(X86 *x86, unsigned index)
{
    X86Watch watch = x86->plan->blocks[index].watch;
    if (watch == X86_WATCH_NEVER)
        return;
    RecRole role = ledger_role(x86, REC_ROLE_COUNTER);
    emit_test(x86, watch, probe_global(x86->as, &x86->pinned, x86->guest->stack_pointer),
              x86->stubs.watched[x86->op->code == IR_RETURN]);
    ledger_role(x86, role);
}

/* A guarded return ends a call that the region itself made. */
uint8_t *emit_guarded_watch(X86 *x86, unsigned index)
{
    X86Watch watch = x86->plan->blocks[index].watch;
    if (watch == X86_WATCH_NEVER || x86->op->code == IR_RETURN)
        return NULL;
    RecRole role = ledger_role(x86, REC_ROLE_COUNTER);
    Operand stack_pointer = alloc_peek_global(x86, x86->guest->stack_pointer);
    Reg reg = stack_pointer.kind == OPERAND_REG ? stack_pointer.reg : RAX;
    asm_move(x86->as, reg, stack_pointer);
    uint8_t *caught = emit_test(x86, watch, reg, NULL);
    ledger_role(x86, role);
    return caught;
}

void emit_watch_stubs(X86 *x86, Asm *as)
{
    static const RecEdgeKind kinds[] = {REC_EDGE_INDIRECT_JUMP, REC_EDGE_RETURN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        x86->stubs.watched[i] = as->at;
        asm_op_imm(as, OP_STORE_IMM, 0, PROBE(caught), kinds[i], 4);
        asm_alu(as, ALU_AND, WIDE, in_reg(RAX),
                immediate(~(int64_t)x86->guest->ignored_in_targets));
        asm_store(as, FRAME(value), in_reg(RAX));
        asm_jump(as, x86->stubs.come_back);
    }
}
