/* Floating point in single and double precision. Each operation is written once, for a float or a
 * vector of them. The back end sees to NaNs, tininess and the modes FZ and DN. */
#include "emu/aarch64/simd/inline.h"

typedef struct {
    Neon *s;
    unsigned size;
    bool is_vector;
} Reals;

static IrType type_of(unsigned size)
{
    return size == IR_U32 ? IR_F32 : IR_F64;
}

static IrRef apply(Reals r, IrCode code, const IrRef args[3], int64_t imm)
{
    static const uint8_t vector_codes[IR_CODE_COUNT] = {
        [IR_FADD] = IR_VFADD, [IR_FSUB] = IR_VFSUB, [IR_FMUL] = IR_VFMUL,
        [IR_FDIV] = IR_VFDIV, [IR_FMA] = IR_VFMA,   [IR_FSQRT] = IR_VFSQRT,
        [IR_FMIN] = IR_VFMIN, [IR_FMAX] = IR_VFMAX, [IR_FEQ] = IR_VFEQ,
        [IR_FLT] = IR_VFLT,   [IR_FLE] = IR_VFLE,   [IR_FROUND] = IR_VFROUND};
    IrRound round = r.s->insn->round;
    IrOp op = {
        code, type_of(r.size), ir_op_info[code].aux ? round : 0, {args[0], args[1], args[2]}, imm};
    if (r.is_vector) {
        op.code = vector_codes[code];
        op.type = IR_VECTOR;
        op.aux = r.size;
        op.imm = code == IR_FROUND ? IR_WHOLE(round, imm) : imm;
    }
    return ir_emit(r.s->func, op);
}

/* fabs or fneg. */
static IrRef change_sign(Reals r, IrCode code, IrRef a)
{
    if (!r.is_vector)
        return emit(r.s->t, code, type_of(r.size), a, 0);
    uint64_t sign = ir_lane_sign(r.size);
    return a64s_with(r.s, code == IR_FABS ? IR_VAND : IR_VXOR, r.size, a,
                     code == IR_FABS ? ~sign : sign);
}

static IrRef mask_of_truth(A64Translator *t, IrRef truth)
{
    return emit(t, IR_FLOAT, IR_F64, emit(t, IR_NEG, IR_I64, truth, 0), 0);
}

static IrRef compare(Reals r, IrCode code, IrRef a, IrRef b)
{
    IrRef holds = apply(r, code, (IrRef[3]){a, b}, 0);
    return r.is_vector ? holds : mask_of_truth(r.s->t, holds);
}

static IrRef compare_sizes(Reals r, IrCode code, IrRef a, IrRef b)
{
    a = change_sign(r, IR_FABS, a);
    return compare(r, code, a, change_sign(r, IR_FABS, b));
}

static bool forgives_infinity(const A64vInsn *insn)
{
    return insn->operation == A64V_FMULX || insn->operation == A64V_FRECPS ||
           insn->operation == A64V_FRSQRTS;
}

/* `args` has the two sources and the addend, or as many of them as the operation takes. */
static IrRef compute(Reals r, const IrRef args[3])
{
    IrRef a = args[0], b = args[1];
    switch (r.s->insn->operation) {
    /* clang-format off */
    case A64V_FABS:   return change_sign(r, IR_FABS, a);
    case A64V_FNEG:   return change_sign(r, IR_FNEG, a);
    case A64V_FADD:   return apply(r, IR_FADD, args, 0);
    case A64V_FSUB:   return apply(r, IR_FSUB, args, 0);
    case A64V_FMUL:   return apply(r, IR_FMUL, args, 0);
    case A64V_FDIV:   return apply(r, IR_FDIV, args, 0);
    case A64V_FSQRT:  return apply(r, IR_FSQRT, args, 0);
    case A64V_FNMUL:  return change_sign(r, IR_FNEG, apply(r, IR_FMUL, args, 0));
    case A64V_FABD:   return change_sign(r, IR_FABS, apply(r, IR_FSUB, args, 0));
    case A64V_FMADD:  return apply(r, IR_FMA, args, 0);
    case A64V_FMSUB:  return apply(r, IR_FMA, args, IR_NEGATE_PRODUCT);
    case A64V_FNMADD: return apply(r, IR_FMA, args, IR_NEGATE_PRODUCT | IR_NEGATE_ADDEND);
    case A64V_FNMSUB: return apply(r, IR_FMA, args, IR_NEGATE_ADDEND);
    case A64V_FMAX:   return apply(r, IR_FMAX, args, IR_NAN_WINS);
    case A64V_FMIN:   return apply(r, IR_FMIN, args, IR_NAN_WINS);
    case A64V_FMAXNM: return apply(r, IR_FMAX, args, IR_SIGNALLING_WINS);
    case A64V_FMINNM: return apply(r, IR_FMIN, args, IR_SIGNALLING_WINS);
    case A64V_FEQ:    return compare(r, IR_FEQ, a, b);
    case A64V_FGE:    return compare(r, IR_FLE, b, a);
    case A64V_FGT:    return compare(r, IR_FLT, b, a);
    case A64V_FLE:    return compare(r, IR_FLE, a, b);
    case A64V_FLT:    return compare(r, IR_FLT, a, b);
    case A64V_FACGE:  return compare_sizes(r, IR_FLE, b, a);
    case A64V_FACGT:  return compare_sizes(r, IR_FLT, b, a);
    case A64V_FRINT:  return apply(r, IR_FROUND, args, false);
    case A64V_FRINTX: return apply(r, IR_FROUND, args, true);
    case A64V_FMULX:  return a64s_extended_product(r.s, a, b);
    case A64V_FRECPS:
    case A64V_FRSQRTS: return a64s_newton_step(r.s, a, b);
    default:          return 0;
        /* clang-format on */
    }
}

IrRef a64s_compute_floats(Neon *s, unsigned size, const IrRef args[3])
{
    return compute((Reals){s, size, true}, args);
}

/* --- Operands --- */

static IrRef read_float(Neon *s, A64vOperand operand)
{
    if (operand.place == A64V_NOWHERE)
        return 0;
    IrRef vector = operand.place == A64V_IMMEDIATE
                       ? a64s_zero(s)
                       : a64s_get(s, operand.number, (operand.first + 1U) << operand.size);
    return a64s_float_at(s, operand.size, vector, operand.first);
}

/* What lies above half a vector must raise no flag of its own: zeros, or for a division the same
 * again. */
static IrRef read_floats(Neon *s, A64vOperand operand)
{
    const A64vInsn *insn = s->insn;
    unsigned bytes = bytes_of(insn->d);
    if (operand.place == A64V_LANE) {
        IrRef vector = a64s_get(s, operand.number, (operand.first + 1U) << operand.size);
        return a64s_stride(s, operand.size, vector, operand.first, 0, insn->count);
    }
    IrRef value = a64s_read(s, operand);
    if (!value || bytes == A64_VECTOR_BYTES || insn->operation <= A64V_FNEG)
        return value;
    return insn->operation == A64V_FDIV ? a64s_zip(s, IR_U64, value, value, false)
                                        : a64s_keep(s, value, bytes);
}

static IrRef each(Reals r)
{
    Neon *s = r.s;
    const A64vInsn *insn = s->insn;
    IrRef (*read)(Neon *, A64vOperand) = r.is_vector ? read_floats : read_float;
    IrRef args[3] = {0};
    if (insn->walk == A64V_PAIRS) {
        a64s_read_pairs(s, args);
    } else {
        args[0] = read(s, insn->n);
        args[1] = read(s, insn->m);
    }
    if (insn->operation >= A64V_FMADD && insn->operation <= A64V_FNMSUB)
        args[2] = read(s, insn->addend);
    return compute(r, args);
}

static IrRef across(Reals r)
{
    IrRef vector = a64s_read(r.s, r.s->insn->n), halves[3] = {0};
    unsigned count = r.s->insn->n.lanes;
    for (unsigned first = 0; first < count; first += 2) {
        IrRef pair[3] = {0};
        for (unsigned i = 0; i < 2; i++)
            pair[i] = a64s_float_at(r.s, r.size, vector, first + i);
        halves[first / 2] = compute(r, pair);
    }
    return count == 2 ? halves[0] : compute(r, halves);
}

/* No vector op rounds ties away, and that of a float is quicker than C. */
static IrRef round_each_away(Reals r)
{
    Neon *s = r.s;
    IrRef vector = a64s_read(s, s->insn->n), result = 0;
    r.is_vector = false;
    for (unsigned i = 0; i < s->insn->count; i++) {
        IrRef lane = compute(r, (IrRef[3]){a64s_float_at(s, r.size, vector, i)});
        result = a64s_put_float(s, r.size, result, i, lane);
    }
    return result;
}

static IrRef convert(Reals r)
{
    Neon *s = r.s;
    A64vOperand n = s->insn->n;
    if (!r.is_vector)
        return apply(r, IR_FCONVERT, (IrRef[3]){read_float(s, n)}, 0);
    return a64s_op(s, n.size == IR_U32 ? IR_VFWIDEN : IR_VFNARROW, r.size, a64s_read(s, n), 0,
                   n.first != 0);
}

/* --- The flags --- */

/* The flags are those of comparing the operands' IrOrder with IR_ORDER_EQUAL. */
static void set_flags(Neon *s)
{
    const A64vInsn *insn = s->insn;
    A64Translator *t = s->t;
    A64Status status = {.how = IR_HOW_SUB | IR_HOW_NARROW};
    IrOp order = {IR_FORDER, type_of(insn->size), 0, {0}, insn->operation == A64V_FCMPE};
    order.arg[0] = read_float(s, insn->n);
    order.arg[1] = read_float(s, insn->m);
    if (insn->condition < A64V_ALWAYS) {
        status.chosen = ir_emit(s->func, a64_condition(t, insn->condition));
        status.how |= insn->nzcv << IR_HOW_GIVEN_SHIFT;
        IrRef mask = mask_of_truth(t, status.chosen);
        IrRef zero = a64s_float_at(s, insn->size, a64s_zero(s), 0);
        for (int i = 0; i < 2; i++) /* so that they raise no flag unless they are compared */
            order.arg[i] =
                ir_emit(s->func, (IrOp){IR_FSELECT, order.type, 0, {mask, order.arg[i], zero}, 0});
    }
    status.a = ir_emit(s->func, order);
    a64_set_status(t, status, IR_ORDER_EQUAL, false);
}

/* The forder that has set the flags, if comparing its operands again would raise no new flag. */
static const IrOp *last_comparison(const Neon *s)
{
    const A64Status *status = &s->t->status;
    if (!status->known || status->chosen || op_at(s, status->a)->code != IR_FORDER)
        return NULL;
    for (unsigned ref = status->a; ref < s->func->op_count; ref++)
        if (op_at(s, ref)->code == IR_SET_FLAGS)
            return NULL;
    return op_at(s, status->a);
}

/* Straight from the floats where it can be, which saves the way through an integer register. */
static IrRef condition_mask(Neon *s, IrType type)
{
    static const uint8_t flags[] = {IR_STATUS_N, IR_STATUS_Z | IR_STATUS_C, IR_STATUS_C,
                                    IR_STATUS_C | IR_STATUS_V};
    const IrOp *order = last_comparison(s);
    unsigned condition = s->insn->condition;
    if (!order || order->type != type || condition >= A64V_ALWAYS ||
        s->t->source->simd == IR_SIMD_NONE)
        return mask_of_truth(s->t, ir_emit(s->func, a64_condition(s->t, condition)));
    IrOp mask = {IR_FMASK, type, 0, {order->arg[0], order->arg[1]}, 0};
    for (unsigned i = 0; i < G_N_ELEMENTS(flags); i++)
        mask.imm |= ir_test_holds(condition, flags[i]) << i;
    return ir_emit(s->func, mask);
}

static IrRef select_float(Reals r)
{
    IrOp op = {IR_FSELECT, type_of(r.size), 0, {condition_mask(r.s, type_of(r.size))}, 0};
    op.arg[1] = read_float(r.s, r.s->insn->n);
    op.arg[2] = read_float(r.s, r.s->insn->m);
    return ir_emit(r.s->func, op);
}

/* --- One instruction --- */

static IrRef result_of(Reals r)
{
    const A64vInsn *insn = r.s->insn;
    if (insn->operation == A64V_FCSEL)
        return select_float(r);
    if (insn->operation == A64V_FCVT)
        return convert(r);
    if (insn->walk == A64V_ACROSS)
        return across(r);
    return r.is_vector && insn->round == IR_ROUND_AWAY ? round_each_away(r) : each(r);
}

bool a64s_float(Neon *s)
{
    const A64vInsn *insn = s->insn;
    A64vOperand d = insn->d;
    if (MIN(insn->size, d.size) < IR_U32)
        return a64s_half(s);
    if (insn->round == IR_ROUND_ODD)
        return false;
    if (d.place == A64V_NOWHERE) {
        set_flags(s);
    } else if (insn->operation == A64V_TO_INT || insn->operation == A64V_FROM_INT) {
        a64s_convert(s);
    } else {
        Reals r = {s, d.size, d.place == A64V_LANES || forgives_infinity(insn)};
        IrRef value = result_of(r);
        if (!value)
            return false;
        a64s_write(s, d, r.is_vector ? value : a64s_put_float(s, d.size, 0, 0, value));
    }
    return true;
}
