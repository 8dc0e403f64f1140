/* Half precision, by way of wider floats. A single has more than twice a half's digits, so a sum,
 * product, quotient or root that is rounded to one and then the other is as if it were rounded
 * once. A fused multiply-add needs doubles. */
#include "emu/aarch64/simd/inline.h"

enum { SINGLES = A64_VECTOR_BYTES / sizeof(float) };

/* One element is repeated, so that the other lanes raise no flag of their own. */
static IrRef read_lanes(Neon *s, A64vOperand operand)
{
    if (operand.place == A64V_SCALAR)
        operand.place = A64V_LANE;
    return a64s_read(s, operand);
}

/* Two vectors, each followed by zeros, as one. */
static IrRef join(Neon *s, IrRef low, IrRef high)
{
    return high ? a64s_zip(s, IR_U64, low, high, false) : low;
}

static IrRef narrow(Neon *s, unsigned size, IrRef value)
{
    return a64s_op(s, IR_VFNARROW, size, value, 0, 0);
}

/* Which NaN an operation gives depends on which of them signal. */
static void widen(Neon *s, unsigned size, bool high, const IrRef from[3], IrRef to[3])
{
    int64_t how = IR_WIDEN_KEEPING_NANS | (high ? IR_WIDEN_HIGH : 0);
    for (int i = 0; i < 3; i++)
        to[i] = from[i] ? a64s_op(s, IR_VFWIDEN, size, from[i], 0, how) : 0;
}

/* Cuts doubles to a single's digits, and sets the last of those if any was lost. */
static IrRef round_to_odd(Neon *s, IrRef doubles)
{
    const uint64_t extra = (UINT64_C(1) << (52 - 23)) - 1;
    IrRef lost = a64s_with(s, IR_VAND, IR_U64, doubles, extra);
    IrRef odd = a64s_bitwise(s, IR_VOR, doubles, a64s_with(s, IR_VADD, IR_U64, lost, extra));
    return a64s_with(s, IR_VAND, IR_U64, odd, ~extra);
}

static IrRef fused(Neon *s, const IrRef singles[3])
{
    IrRef results[2] = {0};
    for (unsigned high = 0; high < MIN(s->insn->count, 2U); high++) {
        IrRef doubles[3];
        widen(s, IR_U64, high, singles, doubles);
        results[high] = narrow(s, IR_U32, round_to_odd(s, a64s_compute_floats(s, IR_U64, doubles)));
    }
    return join(s, results[0], results[1]);
}

static IrRef arithmetic(Neon *s)
{
    const A64vInsn *insn = s->insn;
    bool fuses = insn->operation >= A64V_FMADD && insn->operation <= A64V_FNMSUB;
    bool compares = insn->operation >= A64V_FEQ && insn->operation <= A64V_FACGT;
    IrRef halves[3] = {0}, results[2] = {0};
    if (insn->walk == A64V_PAIRS) {
        a64s_read_pairs(s, halves);
    } else {
        halves[0] = read_lanes(s, insn->n);
        halves[1] = read_lanes(s, insn->m);
    }
    if (fuses)
        halves[2] = read_lanes(s, insn->addend);
    for (unsigned high = 0; high * SINGLES < insn->count; high++) {
        IrRef singles[3];
        widen(s, IR_U32, high, halves, singles);
        IrRef result = fuses ? fused(s, singles) : a64s_compute_floats(s, IR_U32, singles);
        results[high] = compares ? a64s_op(s, IR_VPACK, IR_S16, result, a64s_zero(s), 0)
                                 : narrow(s, IR_U16, result);
    }
    return join(s, results[0], results[1]);
}

static IrRef convert(Neon *s)
{
    A64vOperand n = s->insn->n;
    IrRef value = read_lanes(s, n);
    if (n.size == IR_U16) {
        value = a64s_op(s, IR_VFWIDEN, IR_U32, value, 0, n.first ? IR_WIDEN_HIGH : 0);
        return s->insn->d.size == IR_U64 ? a64s_op(s, IR_VFWIDEN, IR_U64, value, 0, 0) : value;
    }
    if (n.size == IR_U64)
        return 0;
    if (s->func->float_mode & IR_FLUSHES) { /* a product flushes its operand */
        enum { ONE = 127 << 23 };
        value = a64s_op(s, IR_VFMUL, IR_U32, value, a64s_repeat(s, IR_U32, ONE), 0);
    }
    return narrow(s, IR_U16, value);
}

static IrRef result_of(Neon *s)
{
    const A64vInsn *insn = s->insn;
    switch (insn->operation) {
    case A64V_FABS:
    case A64V_FNEG:
        return a64s_compute_floats(s, IR_U16, (IrRef[3]){a64s_read(s, insn->n)});
    case A64V_FCVT:
        return convert(s);
    case A64V_FADD ... A64V_FSQRT:
    case A64V_FMADD ... A64V_FACGT:
    case A64V_FRINT ... A64V_FRINTX:
        return insn->walk == A64V_EACH || (insn->walk == A64V_PAIRS && insn->count > 1)
                   ? arithmetic(s)
                   : 0;
    default:
        return 0;
    }
}

bool a64s_half(Neon *s)
{
    IrRef value = s->t->source->mode & (A64_MODE_FZ16 | A64_MODE_AHP) ? 0 : result_of(s);
    if (value)
        a64s_write(s, s->insn->d, value);
    return value;
}
