/* Value numbering: an op with no effect that its block has already done becomes a copy. Each value
 * remembers only the last such op on it, which finds nearly all that compilers leave. */
#include "opt/passes.h"

void opt_number(Opt *opt, IrRef ref)
{
    IrOp *op = &opt->func->ops[ref];
    if (!op->arg[0] || op->code == IR_COPY || ir_op_info[op->code].flags & IR_EFFECT)
        return;
    IrRef *last = &opt->last_user[op->arg[0]];
    if (*last > op->arg[0] && *last < ref && ir_same_op(&opt->func->ops[*last], op))
        become_copy(op, *last);
    else
        *last = ref;
}
