/* Value numbering: an op with no effect that its block has already done becomes a copy. Each value
 * remembers only the last such op on it, which finds nearly all that compilers leave. */
#include "opt/passes.h"

static bool is_same(const IrOp *a, const IrOp *b)
{
    return a->code == b->code && a->type == b->type && a->aux == b->aux && a->arg[0] == b->arg[0] &&
           a->arg[1] == b->arg[1] && a->arg[2] == b->arg[2] && a->imm == b->imm;
}

void opt_number(Opt *opt, IrRef ref)
{
    IrOp *op = &opt->func->ops[ref];
    if (!op->arg[0] || op->code == IR_COPY || ir_op_info[op->code].flags & IR_EFFECT)
        return;
    IrRef *last = &opt->last_user[op->arg[0]];
    if (*last > op->arg[0] && *last < ref && is_same(&opt->func->ops[*last], op))
        become_copy(op, *last);
    else
        *last = ref;
}
