/* One backward walk that removes unused values, and writes of globals that are written again before
 * anything can see them. On the way it counts each value's uses and the low bits that they read. */
#include "opt/passes.h"

#include <glib.h>
#include <string.h>

/* How many low bits of operand `index` decide the low `needed` bits of the result. */
static unsigned bits_read(const IrOp *op, int index, unsigned needed)
{
    unsigned width = op->type == IR_I32 ? 32 : 64;
    switch (op->code) {
    case IR_COPY:
    case IR_ADD:
    case IR_SUB:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_NEG:
    case IR_MUL:
    case IR_ADD_SCALED:
        return MIN(needed, width);
    case IR_SHL:
        if (!op->arg[1])
            return MIN(needed, width - ((unsigned)op->imm & (width - 1)));
        return index == 1 ? 8 : MIN(needed, width);
    case IR_SHR:
    case IR_SAR:
    case IR_ROL:
    case IR_ROR:
        return index == 1 ? 8 : width;
    case IR_SEXT:
    case IR_ZEXT:
        return MIN(needed, op->aux);
    case IR_STORE:
        return index == 1 ? 8 * ir_access_bytes(op->aux) : 64;
    case IR_ATOMIC:
    case IR_CAS:
        return index == 0 ? 64 : width;
    default:
        return width;
    }
}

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
        bool extends = op->code == IR_SEXT || op->code == IR_ZEXT;
        if (opt->passes.bits && extends && opt->needed[ref] <= op->aux) {
            bypass(opt, ref, block->end);
            continue;
        }
        for (int i = 0; i < 3; i++) {
            IrRef arg = op->arg[i];
            if (arg) {
                unsigned read = bits_read(op, i, opt->needed[ref]);
                opt->uses[arg]++;
                opt->needed[arg] = (uint8_t)MAX(opt->needed[arg], read);
            }
        }
    }
}
