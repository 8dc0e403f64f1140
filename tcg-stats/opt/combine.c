/* Idioms of two or three ops. An op is merged into its user if it has no other, or if its operand
 * then lives only a little longer. */
#include "opt/passes.h"

#include <glib.h>

/* How many ops longer a value may live, and so keep a register. */
enum { SHORT_REACH = 12 };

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

/* (x << m) >> n is an extension of x, shifted by the difference. The extension takes the place of
 * the left shift, or if that has other uses, of a nop. */
static void combine_shifts(Opt *opt, IrOp *op)
{
    unsigned width = field_width(opt, op);
    if (!width)
        return;
    int64_t up = 64 - width, down = op->imm & 63;
    if (up == down) {
        shifts_to_extension(opt, op, width);
        return;
    }
    IrRef shifted = op->arg[0], source = opt->func->ops[shifted].arg[0];
    IrRef spare = opt->uses[shifted] == 1 ? shifted : (IrRef)(op - 1 - opt->func->ops);
    if (spare != shifted) {
        if (op[-1].code != IR_NOP)
            return;
        opt->uses[shifted]--;
        opt->uses[source]++;
    }
    become_extension(&opt->func->ops[spare], extension_for(op), width, source);
    opt->uses[spare] = 1;
    opt->needed[spare] = 64;
    *op = (IrOp){
        down < up ? IR_SHL : op->code, IR_I64, 0, {spare}, down < up ? up - down : down - up};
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

/* A branch on whether a comparison held, or on whether a difference is zero, compares by itself. */
static void combine_branch(Opt *opt, IrOp *op)
{
    IrRef ref = op->arg[0];
    IrOp *test = &opt->func->ops[ref];
    bool differs = test->code == IR_XOR || test->code == IR_SUB;
    if (op->aux > IR_NE || op->arg[1] || op->imm || !(differs || test->code == IR_CMP) ||
        op - test > SHORT_REACH || (differs && opt->uses[ref] > 1))
        return;
    IrCond cond = differs ? op->aux : test->aux ^ (op->aux == IR_EQ);
    IrType type = differs ? MIN(test->type, op->type) : test->type;
    *op = (IrOp){IR_BRANCH, type, cond, {ref, test->arg[1]}, test->imm};
    opt->uses[op->arg[1]] += opt->uses[ref] > 1;
    look_through(opt, op);
}

/* A select on whether a value is zero tests that itself. */
static void combine_select(Opt *opt, IrOp *op)
{
    const IrOp *test = &opt->func->ops[op->arg[0]];
    if (test->code != IR_CMP || test->aux > IR_NE || test->arg[1] || test->imm ||
        opt->uses[op->arg[0]] > 1)
        return;
    if (test->type != op->type && ~opt->bits[test->arg[0]].zeros & IR_UPPER_HALF)
        return;
    if (test->aux == IR_EQ)
        *op = (IrOp){IR_SELECT, op->type, 0, {op->arg[0], op->arg[2], op->arg[1]}, 0};
    opt->needed[test->arg[0]] = 64;
    look_through(opt, op);
}

void opt_combine(Opt *opt, const IrBlock *block)
{
    IrOp *ops = opt->func->ops;
    IrSet written = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        IrOp *op = &ops[ref];
        if (op->code == IR_SET) {
            written |= ir_bit(op->aux);
        } else if (*ir_op_info[op->code].operands == 'a') {
            const IrOp *base = &ops[ops[op->arg[0]].arg[0]];
            absorb_addition(opt, op, base->code == IR_GET && !(written & ir_bit(base->aux)));
        } else if (is_with_imm(op, IR_ADD)) {
            absorb_addition(opt, op, false);
        } else if (op->code == IR_ADD && op->type == IR_I64) {
            combine_scaled(opt, op);
        } else if (op->code == IR_SHR || op->code == IR_SAR) {
            combine_shifts(opt, op);
        } else if (op->code == IR_BRANCH) {
            combine_branch(opt, op);
        } else if (op->code == IR_SELECT) {
            combine_select(opt, op);
        }
        if (op->code == IR_SEXT || op->code == IR_ZEXT)
            combine_load(opt, op);
    }
}
