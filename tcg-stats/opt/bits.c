/* Known bits: what each op's result must look like, and the ops that this makes needless. Most of
 * those are sign extensions of values that are already extended, and checks of boxed floats. */
#include "opt/passes.h"

#include <glib.h>

static unsigned leading_ones(uint64_t value)
{
    return value == UINT64_MAX ? 64 : (unsigned)__builtin_clzll(~value);
}

static Bits make(uint64_t zeros, uint64_t ones, int signs)
{
    int known = (int)MAX(leading_ones(zeros), leading_ones(ones));
    return (Bits){zeros, ones, (unsigned)CLAMP(MAX(signs, known), 1, 64)};
}

Bits bits_of_constant(uint64_t value)
{
    return make(~value, value, 1);
}

Bits bits_meet(Bits a, Bits b)
{
    return (Bits){a.zeros & b.zeros, a.ones & b.ones, MIN(a.signs, b.signs)};
}

static Bits zero_extended(Bits bits, unsigned width)
{
    return make(bits.zeros | ~low_mask(width), bits.ones & low_mask(width), 1);
}

static Bits shifted_left(Bits bits, unsigned count)
{
    return make(bits.zeros << count | low_mask(count), bits.ones << count,
                (int)bits.signs - (int)count);
}

static Bits shifted_signed(Bits bits, unsigned count)
{
    return make((uint64_t)((int64_t)bits.zeros >> count), (uint64_t)((int64_t)bits.ones >> count),
                (int)(bits.signs + count));
}

static Bits sign_extended(Bits bits, unsigned width)
{
    return shifted_signed(shifted_left(bits, 64 - width), 64 - width);
}

/* An unsigned number whose top `zeros` bits are zero. */
static Bits below(int zeros)
{
    return zeros > 0 ? zero_extended(BITS_UNKNOWN, 64 - (unsigned)MIN(zeros, 64)) : BITS_UNKNOWN;
}

static Bits shift_bits(const IrOp *op, Bits a)
{
    unsigned width = op->type == IR_I32 ? 32 : 64;
    if (op->arg[1] && op->code == IR_SHL)
        return BITS_UNKNOWN;
    if (op->arg[1] && op->code == IR_SHR)
        return below((int)leading_ones(zero_extended(a, width).zeros));
    if (op->arg[1])
        return make(0, 0, (int)sign_extended(a, width).signs);
    unsigned count = (unsigned)op->imm & (width - 1);
    if (op->code == IR_SHL)
        return shifted_left(a, count);
    if (op->code == IR_SAR)
        return shifted_signed(sign_extended(a, width), count);
    return zero_extended(shifted_signed(zero_extended(a, width), count), 64 - count);
}

/* For an i32 op, only the low half of the answer means anything. */
static Bits integer_bits(const Opt *opt, const IrOp *op)
{
    Bits a = opt->bits[op->arg[0]];
    Bits b = op->arg[1] ? opt->bits[op->arg[1]] : bits_of_constant((uint64_t)op->imm);
    int signs = (int)MIN(a.signs, b.signs);
    switch (op->code) {
    case IR_AND:
        return make(a.zeros | b.zeros, a.ones & b.ones, signs);
    case IR_OR:
        return make(a.zeros & b.zeros, a.ones | b.ones, signs);
    case IR_XOR:
        return make((a.zeros & b.zeros) | (a.ones & b.ones),
                    (a.zeros & b.ones) | (a.ones & b.zeros), signs);
    case IR_ADD:
        return make(below((int)leading_ones(a.zeros & b.zeros) - 1).zeros, 0, signs - 1);
    case IR_SUB:
        return make(0, 0, signs - 1);
    case IR_NEG:
        return make(0, 0, (int)a.signs - 1);
    case IR_MUL:
        return make(0, 0, (int)(a.signs + b.signs) - 65);
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
        return shift_bits(op, a);
    case IR_SEXT:
        return sign_extended(a, op->aux);
    case IR_ZEXT:
        return zero_extended(a, op->aux);
    case IR_CLZ:
    case IR_CTZ:
    case IR_POPCOUNT:
        return below(57);
    case IR_CMP:
    case IR_HOLDS:
        return below(63);
    case IR_PICK:
        return bits_meet(a, b);
    case IR_SELECT:
        return bits_meet(b, opt->bits[op->arg[2]]);
    default:
        return BITS_UNKNOWN;
    }
}

static Bits access_bits(IrAccess access)
{
    unsigned width = 8 * ir_access_bytes(access);
    return ir_access_signed(access) ? make(0, 0, 65 - (int)width) : below(64 - (int)width);
}

static Bits boxed(const Opt *opt)
{
    uint64_t ones = ir_box(&opt->func->guest->floats, 0);
    return make(IR_UPPER_HALF ^ ones, ones, 1);
}

Bits opt_result_bits(const Opt *opt, const IrOp *op)
{
    if (ir_op_info[op->code].result == '-')
        return BITS_UNKNOWN;
    if (ir_result_class(op) == IR_CLASS_FLOAT)
        return op->type == IR_F32 && ir_family(op) == IR_FAMILY_RAW ? boxed(opt) : BITS_UNKNOWN;
    switch (op->code) {
    case IR_LOAD:
    case IR_VEXTRACT:
        return access_bits(op->aux);
    case IR_STORE_IF:
    case IR_FEQ:
    case IR_FLT:
    case IR_FLE:
        return below(63);
    case IR_FTOINT:
        return access_bits((IrAccess)op->imm);
    case IR_GET_FLAGS:
        return below(59);
    default: {
        Bits bits = integer_bits(opt, op);
        return op->type == IR_I32 ? zero_extended(bits, 32) : bits;
    }
    }
}

static bool changes_nothing(const Opt *opt, const IrOp *op, Bits a)
{
    switch (op->code) {
    case IR_SEXT:
        return a.signs > 64U - op->aux;
    case IR_ZEXT:
        return (a.zeros | low_mask(op->aux)) == UINT64_MAX;
    case IR_AND:
        return is_with_imm(op, IR_AND) && (a.zeros | (uint64_t)op->imm) == UINT64_MAX;
    case IR_CMP:
        return op->aux == IR_NE && !op->arg[1] && !op->imm && (a.zeros | 1) == UINT64_MAX;
    case IR_BOX:
    case IR_UNBOX:
        return ((a.zeros & boxed(opt).zeros) | (a.ones & boxed(opt).ones)) == IR_UPPER_HALF;
    default:
        return false;
    }
}

/* Sign-extended words compare as their low halves do. */
static bool compares_words(const Opt *opt, const IrOp *op)
{
    Bits b = op->arg[1] ? opt->bits[op->arg[1]] : bits_of_constant((uint64_t)op->imm);
    return (op->code == IR_BRANCH || op->code == IR_CMP) && opt->bits[op->arg[0]].signs > 32 &&
           b.signs > 32;
}

void opt_use_bits(const Opt *opt, IrOp *op)
{
    if (changes_nothing(opt, op, opt->bits[op->arg[0]]))
        become_copy(op, op->arg[0]);
    else if (opt->passes.narrow && ir_op_info[op->code].aux == IR_AUX_COND &&
             compares_words(opt, op))
        op->type = IR_I32;
}
