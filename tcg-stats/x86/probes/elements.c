/* The probe of an `elements` op. Like those of sites.c, it changes no value's place. */
#include "record/code/elements.h"
#include "x86/probes/probes.h"

static Operand tally_counter(uint32_t counter, bool by_shape)
{
    Operand place = counter_at(counter);
    return by_shape ? at_index(place.reg, RAX, 3, place.value) : place;
}

/* rax is taken where the counters are by shape, so a length that is in memory borrows rcx. */
static void add_length(X86 *x86, Operand total, bool by_shape)
{
    Asm *as = x86->as;
    const IrOp *op = x86->op;
    Operand length = op->arg[1] ? alloc_peek(x86, op->arg[1]) : immediate(op->imm);
    if (length.kind == OPERAND_REG ? length.reg < XMM0
                                   : length.kind == OPERAND_IMM && fits_int32(length.value)) {
        asm_alu(as, ALU_ADD, WIDE, total, length);
        return;
    }
    Reg spare = by_shape ? RCX : RAX;
    if (by_shape)
        asm_store(as, PROBE(kept_target), in_reg(RCX));
    asm_move(as, spare, length);
    asm_alu(as, ALU_ADD, WIDE, total, in_reg(spare));
    if (by_shape)
        asm_move(as, RCX, PROBE(kept_target));
}

void emit_elements_probe(X86 *x86)
{
    const uint32_t *counters = x86->plan->element_counters;
    if (!counters || counters[x86->ref] == REC_NO_COUNTER)
        return;
    Asm *as = x86->as;
    uint32_t first = counters[x86->ref];
    RecRole role = ledger_role(x86, REC_ROLE_COUNTER);
    bool by_shape = x86->func->ops[x86->op->arg[0]].code != IR_CONST;
    if (by_shape) {
        asm_move(as, RAX, alloc_peek(x86, x86->op->arg[0]));
        asm_alu(as, ALU_AND, 0, in_reg(RAX), immediate(REC_SHAPE_COUNT - 1));
        asm_alu(as, ALU_ADD, 0, in_reg(RAX), in_reg(RAX));
    }
    asm_op(as, OP_GROUP5 | WIDE, GROUP5_INC, tally_counter(first + REC_TALLY_EXECUTIONS, by_shape));
    add_length(x86, tally_counter(first + REC_TALLY_ELEMENTS, by_shape), by_shape);
    ledger_role(x86, role);
}
