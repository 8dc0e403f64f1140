/* One backward walk that removes unused values, and writes of globals that are written again before
 * anything can see them. On the way it counts each value's uses and the low bits that they read. */
#include "opt/passes.h"

#include <glib.h>
#include <string.h>

/* Keeps `overwritten`, the globals whose value here nothing will see, and says if `op` is dead. */
static bool is_dead(const IrOp *op, unsigned uses, IrSet *overwritten)
{
    unsigned flags = ir_op_info[op->code].flags;
    if (op->code == IR_SET) {
        bool dead = *overwritten & ir_bit(op->aux);
        *overwritten |= ir_bit(op->aux);
        return dead;
    }
    if (!uses && !(flags & IR_EFFECT))
        return true;
    if (op->code == IR_GET)
        *overwritten &= ~ir_bit(op->aux);
    else if (flags & IR_STOPS)
        *overwritten = 0;
    return false;
}

/* How many low bits an extension or a box passes on unchanged; -1 for any other op. */
static int bits_kept(const IrOp *op)
{
    return op->code == IR_SEXT || op->code == IR_ZEXT ? op->aux : op->code == IR_BOX ? 32 : -1;
}

/* Makes the users of the copy at `ref` use its operand. */
static void bypass(Opt *opt, IrRef ref, IrRef end)
{
    IrOp *ops = opt->func->ops;
    IrRef source = ops[ref].arg[0];
    unsigned left = opt->uses[ref];
    for (IrRef user = ref + 1; left && user < end; user++)
        for (int i = 0; i < 3; i++)
            if (ops[user].arg[i] == ref) {
                ops[user].arg[i] = source;
                left--;
            }
    opt->uses[source] += opt->uses[ref];
    opt->needed[source] = MAX(opt->needed[source], opt->needed[ref]);
    become_nop(&ops[ref]);
}

void opt_remove_dead(Opt *opt, const IrBlock *block)
{
    size_t count = block->end - block->first;
    memset(&opt->uses[block->first], 0, count * sizeof opt->uses[0]);
    memset(&opt->needed[block->first], 0, count * sizeof opt->needed[0]);
    IrSet overwritten = 0;
    for (IrRef ref = block->end - 1; ref > block->first; ref--) {
        IrOp *op = &opt->func->ops[ref];
        if (ir_is_mark(op))
            continue;
        if (opt->passes.dead && is_dead(op, opt->uses[ref], &overwritten)) {
            become_nop(op);
            continue;
        }
        if (opt->passes.bits && opt->needed[ref] <= bits_kept(op)) {
            bypass(opt, ref, block->end);
            continue;
        }
        for (int i = 0; i < 3; i++) {
            IrRef arg = op->arg[i];
            if (arg) {
                unsigned read = ir_bits_read(op, i, opt->needed[ref]);
                opt->uses[arg]++;
                opt->needed[arg] = (uint8_t)MAX(opt->needed[arg], read);
            }
        }
    }
}
