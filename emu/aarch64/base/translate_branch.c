/* Jumps, branches and exceptions. */
#include "emu/aarch64/base/forms.h"

static void branch(A64Translator *t, IrOp compare)
{
    compare.code = IR_BRANCH;
    end(t, compare, a64_target(t->word, t->pc), next_pc(t));
}

/* Returns the address to which a call comes back, and for a jump 0. */
static uint64_t link_if(A64Translator *t, bool calls)
{
    if (calls)
        set(t, A64_LR, constant(t, next_pc(t)));
    return calls ? next_pc(t) : 0;
}

void a64_translate_jump(A64Translator *t)
{
    uint64_t next = link_if(t, bit(t, 31));
    end(t, (IrOp){.code = bit(t, 31) ? IR_CALL : IR_JUMP}, a64_target(t->word, t->pc), next);
}

void a64_translate_branch_if(A64Translator *t)
{
    branch(t, a64_condition(t, field(t, 0, 4)));
}

static void branch_on(A64Translator *t, IrType type, IrRef value)
{
    branch(t, (IrOp){.type = type, .aux = bit(t, 24) ? IR_NE : IR_EQ, .arg = {value}});
}

void a64_translate_branch_on_zero(A64Translator *t)
{
    branch_on(t, operand_type(t), source(t, A64_RT));
}

void a64_translate_branch_on_bit(A64Translator *t)
{
    unsigned number = field(t, 19, 5);
    IrRef value = source(t, A64_RT);
    if (number == 31) { /* the sign */
        branch(t,
               (IrOp){.type = operand_type(t), .aux = bit(t, 24) ? IR_LT : IR_GE, .arg = {value}});
        return;
    }
    if (bit(t, 31))
        value = emit_imm(t, IR_SHR, IR_I64, value, 32);
    branch_on(t, IR_I32, emit_imm(t, IR_AND, IR_I32, value, 1 << number));
}

void a64_translate_jump_to(A64Translator *t)
{
    static const IrCode codes[] = {IR_JUMP_TO, IR_CALL_TO, IR_RETURN};
    IrOp op = {.code = codes[field(t, 21, 2)], .type = IR_I64, .arg = {source(t, A64_RN)}};
    uint64_t next = link_if(t, op.code == IR_CALL_TO);
    end(t, op, 0, next);
}

void a64_translate_system_call(A64Translator *t)
{
    a64_translate_clear_exclusive(t);
    end(t, (IrOp){.code = IR_EXIT, .aux = IR_CAUSE_SYSCALL}, 0, next_pc(t));
}

void a64_translate_breakpoint(A64Translator *t)
{
    end(t, (IrOp){.code = IR_TRAP, .aux = IR_CAUSE_BREAKPOINT}, 0, 0);
}

void a64_translate_undefined(A64Translator *t)
{
    undefined(t);
}
