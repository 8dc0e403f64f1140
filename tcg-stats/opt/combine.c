/* Idioms of two or three ops. An op is merged into its user if it has no other, or if its operand
 * then lives only a little longer. */
#include "opt/passes.h"

/* How many ops longer a value may live, and so keep a register. */
enum { SHORT_REACH = 12 };

/* The op that makes `ref`, if it is `code` with an immediate and has one use. */
static IrOp *feeder(const Opt *opt, IrRef ref, IrCode code)
{
    IrOp *op = &opt->func->ops[ref];
    return is_with_imm(op, code) && opt->uses[ref] == 1 ? op : NULL;
}

/* Makes `op` use the first operand of its first operand. */
static void look_through(Opt *opt, IrOp *op)
{
    IrRef ref = op->arg[0];
    IrOp *through = &opt->func->ops[ref];
    op->arg[0] = through->arg[0];
    if (--opt->uses[ref])
        opt->uses[op->arg[0]]++;
    else
        become_nop(through);
}

/* For a right shift of a left shift that keeps 8, 16 or 32 bits: that width, or else 0. */
static unsigned field_width(const Opt *opt, const IrOp *op)
{
    const IrOp *left = &opt->func->ops[op->arg[0]];
    if (!(is_with_imm(op, IR_SHR) || is_with_imm(op, IR_SAR)) || !is_with_imm(left, IR_SHL) ||
        !is_extension_width(64 - left->imm))
        return 0;
    return opt->uses[op->arg[0]] == 1 || op - left <= SHORT_REACH ? (unsigned)(64 - left->imm) : 0;
}

static IrCode extension_for(const IrOp *right_shift)
{
    return right_shift->code == IR_SAR ? IR_SEXT : IR_ZEXT;
}

static void shifts_to_extension(Opt *opt, IrOp *op, unsigned width)
{
    look_through(opt, op);
    become_extension(op, extension_for(op), width, op->arg[0]);
}

/* (x << m) >> n is an extension of x, shifted by the difference. */
static void combine_shifts(Opt *opt, IrOp *op)
{
    unsigned width = field_width(opt, op);
    if (!width)
        return;
    int64_t up = 64 - width, down = op->imm & 63;
    IrOp *left = feeder(opt, op->arg[0], IR_SHL);
    if (up == down) {
        shifts_to_extension(opt, op, width);
    } else if (left) {
        become_extension(left, extension_for(op), width, left->arg[0]);
        op->imm = down > up ? down - up : up - down;
        if (down < up)
            op->code = IR_SHL;
    }
}

/* If only `ref`'s user needs it, and it is a value times 2, 4 or 8: leaves the value in `*ref` and
 * returns the shift. Otherwise 0. */
static unsigned take_scale(Opt *opt, IrRef *ref)
{
    IrOp *op = &opt->func->ops[*ref];
    if (opt->uses[*ref] != 1)
        return 0;
    unsigned width = field_width(opt, op);
    int64_t scale = width ? 64 - width - op->imm : is_with_imm(op, IR_SHL) ? op->imm : 0;
    if (scale < 1 || scale > 3)
        return 0;
    if (width) {
        shifts_to_extension(opt, op, width);
    } else {
        *ref = op->arg[0];
        become_nop(op);
    }
    return (unsigned)scale;
}

static void combine_scaled(Opt *opt, IrOp *op)
{
    for (int i = 0; i < 2; i++) {
        IrRef index = op->arg[i];
        unsigned scale = take_scale(opt, &index);
        if (scale) {
            *op = (IrOp){IR_ADD_SCALED, IR_I64, (uint8_t)scale, {index, op->arg[1 - i]}, 0};
            return;
        }
    }
}

/* Moves the immediate of an addition that makes op's first operand into op's own. */
static void absorb_addition(Opt *opt, IrOp *op, bool base_is_held)
{
    IrRef ref = op->arg[0];
    const IrOp *add = &opt->func->ops[ref];
    if (!is_with_imm(add, IR_ADD) || !(base_is_held || opt->uses[ref] == 1))
        return;
    int64_t sum = (int64_t)((uint64_t)add->imm + (uint64_t)op->imm);
    if (!fits_int32(sum))
        return;
    op->imm = sum;
    look_through(opt, op);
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
        } else if (op->code == IR_SHR || op->code == IR_SAR) {
            combine_shifts(opt, op);
        }
        if (op->code == IR_SEXT || op->code == IR_ZEXT)
            combine_load(opt, op);
    }
}
