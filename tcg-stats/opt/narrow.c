/* Makes 32-bit ops of those whose upper half nobody reads. They are shorter, they need no zero
 * extension, and the back end need not sign-extend their operands. */
#include "opt/passes.h"

static bool may_narrow(const IrOp *op)
{
    switch (op->code) {
    case IR_ADD:
    case IR_SUB:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_NEG:
    case IR_MUL:
        return true;
    case IR_SHL:
        return !op->arg[1] && (op->imm & 63) < 32;
    default:
        return false;
    }
}

/* A rotation needs no copy of its operand first. */
static bool may_rotate(const IrOp *op, unsigned needed)
{
    unsigned width = op->type == IR_I32 ? 32 : 64;
    return (op->code == IR_SHR || op->code == IR_SAR) && !op->arg[1] &&
           needed + ((unsigned)op->imm & (width - 1)) <= width;
}

void opt_narrow(Opt *opt, const IrBlock *block)
{
    IrOp *ops = opt->func->ops;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        IrOp *op = &ops[ref];
        look_through_copies(ops, op);
        const IrOp *source = &ops[op->arg[0]];
        if (may_narrow(op) && opt->needed[ref] <= 32)
            op->type = IR_I32;
        else if (may_rotate(op, opt->needed[ref]))
            op->code = IR_ROR;
        else if (op->code == IR_ZEXT && op->aux == 32 && source->type == IR_I32)
            become_copy(op, op->arg[0]);
    }
}
