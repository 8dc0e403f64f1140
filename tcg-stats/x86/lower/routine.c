/* The call of a routine: see ir/routine.h. */
#include "x86/lower/lower.h"

void lower_routine(X86 *x86)
{
    const IrOp *op = x86->op;
    alloc_forget_vectors(x86);
    alloc_put_home(x86, x86->guest->routine_reads);
    for (int i = 0; i < 2; i++)
        asm_store(x86->as, FRAME(slow_args[i]), use_reg_or_imm(x86, i));
    asm_op_imm(x86->as, OP_STORE_IMM, 0, FRAME(slow_args[2]), op->imm, 4);
    asm_op_imm(x86->as, OP_STORE8_IMM, 0, FRAME(slow_op.aux), op->aux, 1);
    asm_call(x86->as, x86->stubs.routine);
    count_helper_call(x86);

    asm_alu(x86->as, ALU_CMP, 0, FRAME(cause), immediate(X86_CAUSE_NONE));
    begin_cold_if(x86, CC_NE);
    alloc_can_stop(x86);
    asm_call(x86->as, x86->stubs.stop);
    end_cold(x86, false);
    asm_move(x86->as, define(x86), in_reg(RAX));
}
