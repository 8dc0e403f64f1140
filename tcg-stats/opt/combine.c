/* Idioms of two ops. The earlier must have no other use, so that no value lives longer than it did;
 * the one exception is an address, whose base a global may still hold. */
#include "opt/passes.h"

/* The op that makes `ref`, if it is `code` with an immediate and has one use. */
static IrOp *feeder(const Opt *opt, IrRef ref, IrCode code)
{
    IrOp *op = &opt->func->ops[ref];
    return is_with_imm(op, code) && opt->uses[ref] == 1 ? op : NULL;
}

/* (x << m) >> n is an extension of x, shifted by the difference. */
static void combine_shifts(const Opt *opt, IrOp *op)
{
    IrOp *left = feeder(opt, op->arg[0], IR_SHL);
    if (!left || !is_extension_width(64 - (left->imm & 63)))
        return;
    int64_t up = left->imm & 63, down = op->imm & 63;
    IrCode extension = op->code == IR_SAR ? IR_SEXT : IR_ZEXT;
    if (up == down) {
        become_extension(op, extension, (unsigned)(64 - up), left->arg[0]);
        become_nop(left);
        return;
    }
    become_extension(left, extension, (unsigned)(64 - up), left->arg[0]);
    op->imm = down > up ? down - up : up - down;
    if (down < up)
        op->code = IR_SHL;
}

static void combine_scaled(const Opt *opt, IrOp *op)
{
    for (int i = 0; i < 2; i++) {
        IrOp *shift = feeder(opt, op->arg[i], IR_SHL);
        if (shift && shift->imm >= 1 && shift->imm <= 3) {
            *op = (IrOp){.code = IR_ADD_SCALED,
                         .type = IR_I64,
                         .aux = (uint8_t)shift->imm,
                         .arg = {shift->arg[0], op->arg[1 - i]}};
            become_nop(shift);
            return;
        }
    }
}

/* Moves the immediate of an addition that makes op's first operand into op's own. */
static void absorb_addition(Opt *opt, IrOp *op, bool base_is_held)
{
    IrRef ref = op->arg[0];
    IrOp *add = &opt->func->ops[ref];
    if (!is_with_imm(add, IR_ADD) || !(base_is_held || opt->uses[ref] == 1))
        return;
    int64_t sum = (int64_t)((uint64_t)add->imm + (uint64_t)op->imm);
    if (!fits_int32(sum))
        return;
    op->imm = sum;
    op->arg[0] = add->arg[0];
    if (--opt->uses[ref])
        opt->uses[op->arg[0]]++;
    else
        become_nop(add);
}

/* An extension of a load that nothing else uses is a narrower or differently signed load; only the
 * sign may change, since the size decides whether it faults. */
static void combine_load(Opt *opt, IrOp *op)
{
    IrOp *load = &opt->func->ops[op->arg[0]];
    if (load->code != IR_LOAD || opt->uses[op->arg[0]] != 1 ||
        8 * ir_access_bytes(load->aux) != op->aux)
        return;
    load->aux = (load->aux & 3) | (op->code == IR_SEXT ? IR_S8 : IR_U8);
    become_copy(op, op->arg[0]);
}

void opt_combine(Opt *opt, const IrBlock *block)
{
    IrOp *ops = opt->func->ops;
    IrSet written = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        IrOp *op = &ops[ref];
        if (op->code == IR_SET) {
            written |= ir_bit(op->aux);
        } else if (op->code == IR_LOAD || op->code == IR_STORE) {
            const IrOp *base = &ops[ops[op->arg[0]].arg[0]];
            absorb_addition(opt, op, base->code == IR_GET && !(written & ir_bit(base->aux)));
        } else if (is_with_imm(op, IR_ADD)) {
            absorb_addition(opt, op, false);
        } else if (op->code == IR_ADD && op->type == IR_I64) {
            combine_scaled(opt, op);
        } else if (is_with_imm(op, IR_SHR) || is_with_imm(op, IR_SAR)) {
            combine_shifts(opt, op);
        }
        if (op->code == IR_SEXT || op->code == IR_ZEXT)
            combine_load(opt, op);
    }
}
