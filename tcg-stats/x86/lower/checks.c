#include "x86/lower/checks.h"

#include "x86/lower/vector.h"

#include <xmmintrin.h>

/* clang-format off */
enum {
    OP_PADDD = V_0F | 0xfe, OP_PADDQ = V_0F | 0xd4, OP_PMINSD = V_38 | 0x39, OP_PCMPGTD = V_0F | 0x66,
    FROM_231_TO_213 = 0x10,
};
/* clang-format on */

/* What may befall the result of an op whose operands are not subnormal. */
enum {
    MAY_BE_TINY = 1 << 0,
    MAY_ROUND_UP =
        1 << 1, /* from a tiny value to a normal number, so that the host finds no underflow */
};

static unsigned hazards(const IrOp *op)
{
    switch (op->code) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FDIV:
    case IR_VFADD:
    case IR_VFSUB:
    case IR_VFDIV:
        return MAY_BE_TINY;
    case IR_FCONVERT:
        return op->type == IR_F32 ? MAY_BE_TINY | MAY_ROUND_UP : 0;
    case IR_FMUL:
    case IR_FMA:
    case IR_VFMUL:
    case IR_VFMA:
    case IR_VFNARROW:
        return MAY_BE_TINY | MAY_ROUND_UP;
    default:
        return 0;
    }
}

static bool is_vector(const X86 *x86)
{
    return x86->op->type == IR_VECTOR;
}

static bool has_doubles(const IrOp *op)
{
    return op->type == IR_VECTOR ? op->aux == IR_U64 : op->type == IR_F64;
}

static bool is_flushing(const X86 *x86)
{
    return x86->func->float_mode & IR_FLUSHES && !converts_halves(x86->op);
}

/* A register, as the op's operands and result have it. */
static Operand sized_for_op(const X86 *x86, Reg reg)
{
    return is_vector(x86) ? whole(x86, in_reg(reg)) : in_reg(reg);
}

static void on_lanes(X86 *x86, Opcode opcode, Reg to, Reg first, Operand second)
{
    if (is_vector(x86))
        vex(x86, opcode, to, first, second);
    else
        asm_sse3(x86->as, opcode, to, first, second);
}

static Operand repeated(X86 *x86, bool doubles, uint64_t lane)
{
    return vector_repeating(x86, doubles ? lane : (uint32_t)lane | lane << 32);
}

static uint64_t power_of_two(bool doubles, int exponent)
{
    return doubles ? (uint64_t)(1023 + exponent) << 52 : (uint64_t)(127 + exponent) << 23;
}

static int least_exponent(bool doubles)
{
    return doubles ? -1022 : -126;
}

unsigned rounding_control(IrRound round, bool tells_inexact)
{
    enum { QUIETLY = 8 };
    static const uint8_t controls[] = {[IR_ROUND_NEAREST] = 0,
                                       [IR_ROUND_DOWN] = 1,
                                       [IR_ROUND_UP] = 2,
                                       [IR_ROUND_ZERO] = 3,
                                       [IR_ROUND_CURRENT] = 4};
    return controls[round] | (tells_inexact ? 0 : QUIETLY);
}

/* --- Doubts --- */

void doubt_if(X86 *x86, Checked *op, Cc cc)
{
    op->doubts[op->doubt_count++] = asm_jump_if(x86->as, cc, NULL);
}

void doubt_if_any(X86 *x86, Checked *op, Reg mask)
{
    vex(x86, OP_MOVMSKPS, RAX, XMM0, in_reg(mask));
    asm_op(x86->as, OP_TEST, RAX, in_reg(RAX));
    doubt_if(x86, op, CC_NE);
}

static void compute_in_c(X86 *x86, const Checked *checked, Reg answer)
{
    const IrOp *op = x86->op;
    for (int i = 0; i < checked->count; i++)
        asm_store(x86->as, is_vector(x86) ? FRAME(slow_vectors[i]) : FRAME(slow_args[i]),
                  sized_for_op(x86, checked->kept[i]));
    uint32_t packed = op->code | op->type << 8 | x86->func->float_mode << 12 | op->aux << 16 |
                      (uint32_t)op->imm << 24;
    asm_op_imm(x86->as, OP_STORE_IMM, 0, FRAME(slow_op), packed, 4);
    asm_call(x86->as, x86->stubs.slow_op);
    asm_move(x86->as, answer, is_vector(x86) ? whole(x86, FRAME(slow_vectors)) : in_reg(RAX));
}

void settle_doubts(X86 *x86, const Checked *op, Reg answer)
{
    if (!op->doubt_count)
        return;
    begin_cold(x86);
    for (int i = 0; i < op->doubt_count; i++)
        asm_patch(op->doubts[i], x86->as->at);
    compute_in_c(x86, op, answer);
    end_cold(x86, true);
}

void end_checked(X86 *x86, const Checked *op, Reg answer)
{
    settle_doubts(x86, op, answer);
    if (!op->is_defined)
        asm_move(x86->as, define(x86), sized_for_op(x86, answer));
}

void lower_in_c(X86 *x86)
{
    Checked op = use_operands(x86);
    Reg answer = is_vector(x86) ? XMM0 : RAX;
    compute_in_c(x86, &op, answer);
    count_helper_call(x86);
    end_checked(x86, &op, answer);
}

/* --- Flushing to zero ---
 *
 * The host's own way raises the wrong flags, so what must be flushed is left to C. A float's *rank*
 * is a signed integer that sorts as its size does, except that zero comes last. Only its top 32
 * bits matter. */

static void rank(X86 *x86, bool doubles, Reg to, Reg from)
{
    Opcode add = doubles ? OP_PADDQ : OP_PADDD;
    on_lanes(x86, add, to, from, in_reg(from));
    on_lanes(x86, add, to, to, repeated(x86, doubles, doubles ? INT64_MAX : INT32_MAX));
}

static Operand rank_of_power(X86 *x86, bool doubles, int exponent)
{
    return repeated(x86, doubles,
                    2 * power_of_two(doubles, exponent) + (doubles ? INT64_MAX : INT32_MAX));
}

/* Doubts the op if any of the ranks in its spare register is above the bound, or else if any is
 * not. */
static void doubt_by_rank(X86 *x86, Checked *op, bool doubles, int exponent, bool if_above)
{
    unsigned lanes = is_vector(x86) ? x86->vector_bytes / (doubles ? 8 : 4) : 1;
    on_lanes(x86, OP_PCMPGTD, op->spare, op->spare, rank_of_power(x86, doubles, exponent));
    asm_sse(x86->as,
            OP_MOVMSKPS | (doubles ? P_66 : 0) |
                (is_vector(x86) && x86->vector_bytes > IR_ROW_BYTES ? YMM : 0),
            RAX, in_reg(op->spare));
    if (!if_above)
        asm_op(x86->as, OP_UNARY, UNARY_NOT, in_reg(RAX));
    asm_op_imm(x86->as, OP_UNARY8, UNARY_TEST, in_reg(RAX), (1 << lanes) - 1, 1);
    doubt_if(x86, op, CC_NE);
}

/* Doubts the op if any of these floats is at most 2^exponent in size, and is not zero. */
static void doubt_small(X86 *x86, Checked *op, bool doubles, const Reg *floats, int count,
                        int exponent)
{
    for (int i = 0; i < count; i++) {
        rank(x86, doubles, i ? XMM0 : op->spare, floats[i]);
        if (i)
            on_lanes(x86, OP_PMINSD, op->spare, op->spare, in_reg(XMM0));
    }
    if (count)
        doubt_by_rank(x86, op, doubles, exponent, false);
}

/* The same for the least normal number. A scalar has a shorter way: the integer that is one less
 * than such a float has no bit in its exponent. */
static void doubt_tiny(X86 *x86, Checked *op, bool doubles, const Reg *floats, int count)
{
    if (is_vector(x86)) {
        doubt_small(x86, op, doubles, floats, count, least_exponent(doubles));
        return;
    }
    IrVector exponent = {.words = {power_of_two(doubles, 2 - least_exponent(doubles))}};
    for (int i = 0; i < count; i++) {
        on_lanes(x86, doubles ? OP_PADDQ : OP_PADDD, op->spare, floats[i],
                 repeated(x86, doubles, UINT64_MAX >> (doubles ? 0 : 32)));
        asm_sse(x86->as, OP_PTEST, op->spare, at_near(vector_constant(x86, &exponent)));
        doubt_if(x86, op, CC_E);
    }
}

/* The host finds a tiny product or quotient inexact, which cannot be undone. So until that flag is
 * known to be set, the operands must be such that they cannot give one. */
static void doubt_small_factors(X86 *x86, Checked *op, bool doubles, bool divides)
{
    asm_op_imm(x86->as, OP_UNARY8, UNARY_TEST, FRAME(mxcsr), _MM_EXCEPT_INEXACT, 1);
    begin_cold_if(x86, CC_E);
    doubt_small(x86, op, doubles, op->args, op->count, doubles ? -459 : -40);
    if (divides) {
        rank(x86, doubles, op->spare, op->args[1]);
        doubt_by_rank(x86, op, doubles, doubles ? 540 : 80, true);
    }
    end_cold(x86, true);
}

/* Whether a value is the result of arithmetic on such floats, perhaps with another sign. */
static bool is_flushed(const X86 *x86, IrRef value, bool doubles)
{
    const IrOp *source = &x86->func->ops[value];
    if (ir_family(source) == IR_FAMILY_SIGN && source->code != IR_FSELECT)
        return is_flushed(x86, source->arg[0], doubles);
    return (ir_family(source) == IR_FAMILY_IEEE || hazards(source) & MAY_BE_TINY) &&
           !converts_halves(source) && has_doubles(source) == doubles;
}

static void doubt_small_operands(X86 *x86, Checked *op)
{
    IrCode code = x86->op->code;
    bool converts = code == IR_FCONVERT || code == IR_VFWIDEN || code == IR_VFNARROW;
    bool divides = code == IR_FDIV || code == IR_VFDIV, doubles = has_doubles(x86->op) != converts;
    if (converts && doubles) { /* what would be a tiny single */
        doubt_small(x86, op, doubles, op->args, op->count, least_exponent(false));
        return;
    }
    Reg unknown[G_N_ELEMENTS(op->args)];
    int count = 0;
    for (int i = 0; i < op->count; i++)
        if (!is_flushed(x86, x86->op->arg[i], doubles) && !(i && op->args[i] == op->args[i - 1]))
            unknown[count++] = op->args[i];
    doubt_tiny(x86, op, doubles, unknown, count);
    if (divides || hazards(x86->op) & MAY_ROUND_UP)
        doubt_small_factors(x86, op, doubles, divides);
}

/* --- Around the host's instruction --- */

Checked use_operands(X86 *x86)
{
    Checked op = {.spare = NO_REG};
    for (; op.count < 3 && x86->op->arg[op.count]; op.count++)
        op.args[op.count] = op.kept[op.count] = use_reg(x86, op.count);
    return op;
}

static bool may_round_up(const X86 *x86)
{
    return x86->guest->floats.tiny_before_rounding && hazards(x86->op) & MAY_ROUND_UP;
}

Checked begin_checked(X86 *x86)
{
    Checked op = use_operands(x86);
    bool rounds_away =
        ir_op_info[x86->op->code].aux == IR_AUX_ROUND && x86->op->aux == IR_ROUND_AWAY;
    if (is_vector(x86) || is_flushing(x86) || may_round_up(x86) || rounds_away)
        op.spare = clobber_any(x86, IR_CLASS_FLOAT);
    if (is_flushing(x86))
        doubt_small_operands(x86, &op);
    return op;
}

Checked begin_comparison(X86 *x86, Operand *second)
{
    Checked op = is_flushing(x86) ? begin_checked(x86) : (Checked){.args = {use_reg(x86, 0)}};
    *second = op.count ? in_reg(op.args[1]) : use_rm(x86, 1);
    return op;
}

Reg place_answer(X86 *x86, Checked *op)
{
    if (op->doubt_count)
        return ir_result_class(x86->op) == IR_CLASS_FLOAT ? XMM0 : RAX;
    Reg result = define(x86);
    bool overwrites = false;
    op->is_defined = true;
    op->spare = op->spare == result ? XMM0 : op->spare;
    for (int i = 0; i < op->count; i++) {
        overwrites |= op->kept[i] == result;
        op->kept[i] = op->kept[i] == result ? XMM0 : op->kept[i];
    }
    if (overwrites)
        asm_move(x86->as, XMM0, sized_for_op(x86, result));
    return result;
}

int emit_fused(X86 *x86, const Checked *op, Opcode opcode, Reg answer)
{
    const Reg *args = op->args;
    if (answer != args[2] && (answer == args[0] || answer == args[1])) {
        int first = answer == args[1];
        on_lanes(x86, opcode - FROM_231_TO_213, answer, args[!first], in_reg(args[2]));
        return first;
    }
    asm_move(x86->as, answer, sized_for_op(x86, args[2]));
    on_lanes(x86, opcode, answer, args[0], in_reg(args[1]));
    return 2;
}

/* What was rounded up from a tiny value is as small as a normal number can be. */
void end_arithmetic(X86 *x86, Checked *op, Reg answer)
{
    bool doubles = has_doubles(x86->op), checks_size = may_round_up(x86) && !is_flushing(x86);
    Opcode prefix = doubles ? P_66 : 0;
    Operand other = in_reg(answer);
    Reg tested = answer;
    if (checks_size) {
        tested = op->spare;
        on_lanes(x86, OP_ANDPS, tested, answer,
                 repeated(x86, doubles, doubles ? INT64_MAX : INT32_MAX));
        other = repeated(x86, doubles, power_of_two(doubles, least_exponent(doubles)));
    }
    if (is_vector(x86)) {
        vex_imm(x86, OP_CMPS | prefix, op->spare, tested, other,
                checks_size ? IS_EQUAL_OR_UNORDERED : IS_UNORDERED);
        doubt_if_any(x86, op, op->spare);
    } else {
        asm_sse(x86->as, OP_UCOMIS | prefix, tested, other);
        doubt_if(x86, op, checks_size ? CC_E : CC_P);
    }
    if (is_flushing(x86) && hazards(x86->op) & MAY_BE_TINY)
        doubt_tiny(x86, op, doubles, &answer, 1);
    end_checked(x86, op, answer);
}
