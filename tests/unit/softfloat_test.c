/* Software floating point against the host's, and against answers worked out by hand for the
 * rounding mode that the host lacks. */
#include "ir/softfloat.h"

#include "ir/syntax.h"
#include "tests/unit/edge_values.h"
#include "tests/unit/toy_guest.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>

enum { CASES = 40000 }; /* for each op, type and mode */

typedef union {
    uint64_t bits;
    float f32;
    double f64;
} Value;

typedef struct {
    uint64_t bits;
    unsigned flags;
} Result;

static uint64_t host_to_integer(double value, IrAccess access)
{
    unsigned width = 8 * ir_access_bytes(access);
    long double most = ldexpl(1, (int)width - ir_access_signed(access)) - 1;
    long double least = ir_access_signed(access) ? -most - 1 : 0;
    double (*volatile to_whole)(double) = rint; /* GCC's inline rint only rounds to nearest */
    volatile long double whole = to_whole(value);
    int raised = fetestexcept(FE_INEXACT);
    if (!(whole >= least && whole <= most)) {
        whole = whole < least ? least : most;
        raised = FE_INVALID;
    }
    volatile uint64_t bits = whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(raised);
    return bits;
}

static long double exactly(uint64_t bits, IrAccess access)
{
    if (ir_access_bytes(access) == 4)
        return access == IR_S32 ? (long double)(int32_t)bits : (long double)(uint32_t)bits;
    return access == IR_S64 ? (long double)(int64_t)bits : (long double)bits;
}

/* IEEE 754 leaves open whether infinity times zero plus a quiet NaN is invalid. */
static void check_product(int a_class, int b_class)
{
    if ((a_class == FP_INFINITE && b_class == FP_ZERO) ||
        (a_class == FP_ZERO && b_class == FP_INFINITE))
        feraiseexcept(FE_INVALID);
}

static IrRelations host_relation(double a, double b)
{
    return isunordered(a, b) ? IR_IS_UNORDERED
           : a == b          ? IR_IS_EQUAL
           : isless(a, b)    ? IR_IS_LESS
                             : IR_IS_GREATER;
}

static uint64_t host_order(double a, double b, bool signals)
{
    if (!isunordered(a, b))
        return a == b ? IR_ORDER_EQUAL : a < b ? IR_ORDER_LESS : IR_ORDER_GREATER;
    if (signals)
        feraiseexcept(FE_INVALID);
    return IR_ORDER_NONE;
}

#define DEFINE_HOST(name, Real, own, other, suffix, box, nan)                                      \
    static uint64_t name(const IrOp *op, const volatile Value *in)                                 \
    {                                                                                              \
        Real (*volatile whole)(Real) = op->imm ? rint##suffix : nearbyint##suffix;                 \
        volatile Value out = {box};                                                                \
        switch (op->code) {                                                                        \
        case IR_FADD:                                                                              \
            out.own = in[0].own + in[1].own;                                                       \
            break;                                                                                 \
        case IR_FSUB:                                                                              \
            out.own = in[0].own - in[1].own;                                                       \
            break;                                                                                 \
        case IR_FMUL:                                                                              \
            out.own = in[0].own * in[1].own;                                                       \
            break;                                                                                 \
        case IR_FDIV:                                                                              \
            out.own = in[0].own / in[1].own;                                                       \
            break;                                                                                 \
        case IR_FSQRT:                                                                             \
            out.own = sqrt##suffix(in[0].own);                                                     \
            break;                                                                                 \
        case IR_FROUND:                                                                            \
            out.own = whole(in[0].own);                                                            \
            break;                                                                                 \
        case IR_FMA:                                                                               \
            check_product(fpclassify(in[0].own), fpclassify(in[1].own));                           \
            out.own = fma##suffix(op->imm & IR_NEGATE_PRODUCT ? -in[0].own : in[0].own, in[1].own, \
                                  op->imm & IR_NEGATE_ADDEND ? -in[2].own : in[2].own);            \
            break;                                                                                 \
        case IR_FMIN:                                                                              \
            out.own = fminimum_num##suffix(in[0].own, in[1].own);                                  \
            break;                                                                                 \
        case IR_FMAX:                                                                              \
            out.own = fmaximum_num##suffix(in[0].own, in[1].own);                                  \
            break;                                                                                 \
        case IR_FEQ:                                                                               \
            return in[0].own == in[1].own;                                                         \
        case IR_FLT:                                                                               \
            return in[0].own < in[1].own;                                                          \
        case IR_FLE:                                                                               \
            return in[0].own <= in[1].own;                                                         \
        case IR_FORDER:                                                                            \
            return host_order(in[0].own, in[1].own, op->imm);                                      \
        case IR_FMASK:                                                                             \
            out.bits |= host_relation(in[0].own, in[1].own) & op->imm ? ~(uint64_t)(box) : 0;      \
            return out.bits;                                                                       \
        case IR_FTOINT:                                                                            \
            return host_to_integer(in[0].own, (IrAccess)op->imm);                                  \
        case IR_FCONVERT:                                                                          \
            out.own = (Real)in[0].other;                                                           \
            break;                                                                                 \
        default:                                                                                   \
            out.own = (Real)exactly(in[0].bits, (IrAccess)op->imm);                                \
        }                                                                                          \
        return isnan(out.own) ? (nan) : out.bits;                                                  \
    }

DEFINE_HOST(host_single, float, f32, f64, f, IR_UPPER_HALF, toy_boxing_floats.default_nan[0])
DEFINE_HOST(host_double, double, f64, f32, , 0, toy_boxing_floats.default_nan[1])

static Result on_host(const IrOp *op, const uint64_t args[3], IrRound round)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    static const int flags[] = {FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
    volatile Value in[] = {{args[0]}, {args[1]}, {args[2]}};
    fesetround(modes[round]);
    if (fetestexcept(FE_ALL_EXCEPT))
        feclearexcept(FE_ALL_EXCEPT);
    volatile uint64_t bits = (op->type == IR_F32 ? host_single : host_double)(op, in);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);

    Result result = {bits, 0};
    for (unsigned i = 0; i < G_N_ELEMENTS(flags); i++)
        result.flags |= raised & flags[i] ? 1U << i : 0;
    return result;
}

static void check(const IrOp *op, const uint64_t args[3], IrRound current, Result wanted)
{
    Result got = {0};
    got.bits = ir_eval_float(&toy_boxing_floats, op, args, current, &got.flags);
    if (got.bits != wanted.bits || got.flags != wanted.flags)
        g_error("%s.%s round %d/%d imm %" PRId64 " of %" PRIx64 " %" PRIx64 " %" PRIx64
                " gave %" PRIx64 " flags %x, not %" PRIx64 " flags %x",
                ir_op_info[op->code].name, ir_form(op->code, op->type).type, op->aux, current,
                op->imm, args[0], args[1], args[2], got.bits, got.flags, wanted.bits, wanted.flags);
}

static void choose_operands(GRand *rand, IrOp *op, uint64_t args[3])
{
    static const IrAccess integers[] = {IR_S32, IR_U32, IR_S64, IR_U64};
    IrType other = op->type == IR_F32 ? IR_F64 : IR_F32;
    for (unsigned i = 0; i < 3; i++)
        args[i] = edge_float(rand, op->code == IR_FCONVERT ? other : op->type);
    if (op->code == IR_FFROMINT)
        args[0] = edge_integer(rand);
    op->imm = random_below(rand, op->code == IR_FROUND || op->code == IR_FORDER ? 2 : 4);
    if (op->code == IR_FMIN || op->code == IR_FMAX)
        op->imm = IR_NUMBER_WINS;
    if (op->code == IR_FMASK)
        op->imm = random_below(rand, 16);
    if (ir_imm_kind(op->code) == IR_AUX_ACCESS)
        op->imm = integers[op->imm];

    /* Nearly equal terms cancel. */
    if (random_below(rand, 8) == 0)
        args[1] = args[0] ^ random_below(rand, 4);
    if (op->code == IR_FMA && random_below(rand, 4) == 0)
        args[2] = on_host(&(IrOp){.code = IR_FMUL, .type = op->type}, args, IR_ROUND_ZERO).bits;
}

static void test_against_host(const void *data)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    IrOp op = {.code = GPOINTER_TO_UINT(data)};
    for (op.type = IR_F32; op.type <= IR_F64; op.type++) {
        for (IrRound round = IR_ROUND_NEAREST; round < IR_ROUND_AWAY; round++) {
            for (unsigned i = 0; i < CASES; i++) {
                uint64_t args[3];
                choose_operands(rand, &op, args);
                op.aux = i & 1 ? round : IR_ROUND_CURRENT;
                check(&op, args, i & 1 ? round ^ 1 : round, on_host(&op, args, round));
            }
        }
    }
}

#define S(value) (IR_UPPER_HALF | (uint32_t)(Value){.f32 = (value)}.bits)
#define D(value) ((Value){.f64 = (value)}.bits)

static void test_ties_away(void)
{
    enum { TINY = IR_UNDERFLOW | IR_INEXACT, TOO_LARGE = IR_OVERFLOW | IR_INEXACT };
    const struct {
        IrCode code;
        IrType type;
        int imm;
        uint64_t args[3];
        Result result;
    } cases[] = {
        {IR_FADD, IR_F32, 0, {S(1), S(0x1p-24)}, {S(0x1.000002p0), IR_INEXACT}},
        {IR_FADD, IR_F32, 0, {S(1), S(0x1.fffffep-25)}, {S(1), IR_INEXACT}},
        {IR_FSUB, IR_F64, 0, {D(-1), D(0x1p-53)}, {D(-0x1.0000000000001p0), IR_INEXACT}},
        {IR_FSUB, IR_F64, 0, {D(1), D(1)}, {D(0), 0}},
        {IR_FADD, IR_F32, 0, {S(0x1.fffffep127), S(0x1p103)}, {S(INFINITY), TOO_LARGE}},
        {IR_FMUL, IR_F64, 0, {D(-0x1p1023), D(2)}, {D(-INFINITY), TOO_LARGE}},
        {IR_FMUL, IR_F32, 0, {S(0x1.001p0), S(0x1.001p0)}, {S(0x1.002002p0), IR_INEXACT}},
        {IR_FMUL, IR_F64, 0, {D(0x1p-1074), D(0.5)}, {D(0x1p-1074), TINY}},
        {IR_FMUL, IR_F64, 0, {D(0x1p-1074), D(0.25)}, {D(0), TINY}},
        {IR_FDIV, IR_F32, 0, {S(-0x5p-149), S(2)}, {S(-0x3p-149), TINY}},
        {IR_FDIV, IR_F64, 0, {D(1), D(3)}, {D(0x1.5555555555555p-2), IR_INEXACT}},
        {IR_FSQRT, IR_F64, 0, {D(2)}, {D(0x1.6a09e667f3bcdp0), IR_INEXACT}},
        {IR_FMA, IR_F64, 0, {D(0x1p26), D(0x1p27), D(1)}, {D(0x1p53 + 2), IR_INEXACT}},
        {IR_FCONVERT, IR_F32, 0, {D(0x1.000001p0)}, {S(0x1.000002p0), IR_INEXACT}},
        /* Tininess is judged after rounding to 24 bits. */
        {IR_FCONVERT, IR_F32, 0, {D(0x1.ffffffp-127)}, {S(0x1p-126), IR_INEXACT}},
        {IR_FCONVERT, IR_F32, 0, {D(0x1.fffffep-127)}, {S(0x1p-126), TINY}},
        {IR_FTOINT, IR_F64, IR_S64, {D(2.5)}, {3, IR_INEXACT}},
        {IR_FTOINT, IR_F32, IR_S32, {S(-0.5)}, {UINT64_MAX, IR_INEXACT}},
        {IR_FTOINT, IR_F32, IR_U32, {S(-0.5)}, {0, IR_INVALID}},
        {IR_FTOINT, IR_F32, IR_U32, {S(-0.25)}, {0, IR_INEXACT}},
        {IR_FTOINT, IR_F64, IR_S32, {D(2147483647.5)}, {INT32_MAX, IR_INVALID}},
        {IR_FFROMINT, IR_F32, IR_S32, {0x1000001}, {S(0x1000002), IR_INEXACT}},
        {IR_FFROMINT, IR_F64, IR_U64, {0x8000000000000400}, {D(0x1p63 + 2048), IR_INEXACT}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        IrOp op = {cases[i].code, cases[i].type, IR_ROUND_AWAY, {0}, cases[i].imm};
        check(&op, cases[i].args, IR_ROUND_NEAREST, cases[i].result);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (IrCode code = 0; code < IR_CODE_COUNT; code++) {
        if (ir_op_info[code].family != IR_FAMILY_IEEE)
            continue;
        g_autofree char *path = g_strconcat("/softfloat/host/", ir_op_info[code].name, NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(code), test_against_host);
    }
    g_test_add_func("/softfloat/ties-away", test_ties_away);
    return g_test_run();
}
