/* Constant folding: evaluates what can be, moves constants into immediates, and applies the
 * identities that immediates allow. */
#include "ir/eval.h"
#include "ir/status.h"
#include "opt/passes.h"

static bool is_constant(const Opt *opt, IrRef ref)
{
    return ref && bits_constant(opt->bits[ref]);
}

static int64_t constant(const Opt *opt, IrRef ref)
{
    return (int64_t)opt->bits[ref].ones;
}

static bool evaluate(const Opt *opt, IrOp *op)
{
    uint64_t values[3];
    for (int i = 0; i < 3; i++) {
        if (op->arg[i] && !is_constant(opt, op->arg[i]))
            return false;
        values[i] = (uint64_t)(op->arg[i] ? constant(opt, op->arg[i]) : op->imm);
    }
    become_constant(op, ir_eval_int(op, values[0], values[1], values[2]));
    return true;
}

/* For an op whose second operand may be an immediate. Wide constants stay values, which a register
 * may already hold. */
static void use_immediate(const Opt *opt, IrOp *op)
{
    bool compares = ir_op_info[op->code].aux == IR_AUX_COND;
    bool swaps = compares || ir_op_info[op->code].flags & IR_COMMUTES;
    if (swaps && op->arg[1] && is_constant(opt, op->arg[0]) && !is_constant(opt, op->arg[1])) {
        IrRef first = op->arg[0];
        op->arg[0] = op->arg[1];
        op->arg[1] = first;
        if (compares)
            op->aux = (uint8_t)ir_swap_cond(op->aux);
    }
    if (!is_constant(opt, op->arg[1]))
        return;
    int64_t value = constant(opt, op->arg[1]);
    if (op->type == IR_I32)
        value = (int32_t)value;
    if (fits_int32(value) || (op->code == IR_AND && value == UINT32_MAX)) {
        op->imm = value;
        op->arg[1] = 0;
    }
}

static unsigned width_in_bits(const IrOp *op)
{
    return op->type == IR_I32 ? 32 : 64;
}

/* For an op that gives a value unchanged, but for its type's width. */
static void become_same(IrOp *op, IrRef value)
{
    if (op->type == IR_I32)
        become_extension(op, IR_ZEXT, 32, value);
    else
        become_copy(op, value);
}

static void fold_mask(IrOp *op)
{
    uint64_t mask = (uint64_t)op->imm;
    unsigned width = (unsigned)__builtin_popcountll(mask);
    if (mask == 0)
        become_constant(op, 0);
    else if (mask == UINT64_MAX)
        become_copy(op, op->arg[0]);
    else if (is_extension_width(width) && mask == low_mask(width))
        become_extension(op, IR_ZEXT, width, op->arg[0]);
}

static void fold_word_mask(IrOp *op)
{
    if (op->imm == UINT8_MAX || op->imm == UINT16_MAX)
        fold_mask(op);
}

/* For a 64-bit op with an immediate. */
static void fold_identity(IrOp *op)
{
    switch (op->code) {
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
    case IR_ROL:
    case IR_ROR:
        op->imm &= 63;
        /* fall through */
    case IR_ADD:
    case IR_SUB:
    case IR_OR:
    case IR_XOR:
        if (op->imm == 0)
            become_copy(op, op->arg[0]);
        break;
    case IR_AND:
        fold_mask(op);
        break;
    case IR_MUL:
        if (op->imm > 0 && !(op->imm & (op->imm - 1))) {
            op->code = IR_SHL;
            op->imm = __builtin_ctzll((uint64_t)op->imm);
        }
        break;
    default:
        break;
    }
}

static void fold_address(const Opt *opt, IrOp *op)
{
    if (!is_constant(opt, op->arg[0]))
        return;
    int64_t address = (int64_t)((uint64_t)constant(opt, op->arg[0]) + (uint64_t)op->imm);
    if (fits_int32(address)) {
        op->imm = address;
        op->arg[0] = 0;
    }
}

static void fold_splat(const Opt *opt, IrOp *op)
{
    uint64_t lane = low_mask(8 * ir_access_bytes(op->aux));
    uint64_t word = ((uint64_t)constant(opt, op->arg[0]) & lane) * (UINT64_MAX / lane);
    *op = (IrOp){.code = IR_VCONST, .type = IR_VECTOR, .imm = (int64_t)word};
}

/* The upper half of a single may be anything, so it is as good as a double's. */
static void fold_low(const Opt *opt, IrOp *op)
{
    const IrOp *vector = &opt->func->ops[op->arg[0]];
    if (vector->code == IR_VSCALAR && vector->aux >= op->aux)
        become_copy(op, vector->arg[0]);
}

static void fold_test(const Opt *opt, IrOp *op)
{
    uint64_t how = (uint64_t)constant(opt, op->arg[0]);
    IrOp compare;
    if (!(how & IR_HOW_COMPUTED))
        become_constant(op, ir_eval_int(op, how, 0, 0));
    else if (ir_test_as_compare(op->aux, how, op->arg[1], op->arg[2], &compare))
        *op = compare;
}

void opt_fold(Opt *opt, IrOp *op)
{
    if (ir_family(op) == IR_FAMILY_INTEGER && evaluate(opt, op))
        return;
    const char *operands = ir_op_info[op->code].operands;
    if (operands[0] == 'a') {
        fold_address(opt, op);
    } else if (op->type == IR_VECTOR) {
        if (op->code == IR_VSPLAT && is_constant(opt, op->arg[0]))
            fold_splat(opt, op);
        else if (op->code == IR_VLOW)
            fold_low(opt, op);
    } else if (op->code == IR_SELECT && is_constant(opt, op->arg[0])) {
        uint64_t condition = (uint64_t)constant(opt, op->arg[0]);
        become_same(op, op->arg[condition & low_mask(width_in_bits(op)) ? 1 : 2]);
    } else if (op->code == IR_HOLDS && is_constant(opt, op->arg[0])) {
        fold_test(opt, op);
    } else if (ir_family(op) == IR_FAMILY_GUARD) {
        if (is_constant(opt, op->arg[0]) && !constant(opt, op->arg[0]))
            become_nop(op);
    } else if (op->code == IR_SUB && op->arg[1] && is_constant(opt, op->arg[0]) &&
               !constant(opt, op->arg[0])) {
        *op = (IrOp){.code = IR_NEG, .type = op->type, .arg = {op->arg[1]}};
    } else if (operands[0] && operands[1] == 'k') {
        use_immediate(opt, op);
        if (!op->arg[1] && op->type == IR_I64)
            fold_identity(op);
        else if (!op->arg[1] && op->code == IR_AND)
            fold_word_mask(op);
    }
}
