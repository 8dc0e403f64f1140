/* Vector ops on floats. */
#include "x86/lower/checks.h"
#include "x86/lower/vector.h"

/* clang-format off */
enum {
    OP_FMADD231P = V_38 | 0xb8, OP_ROUNDP = V_3A | 0x08, OP_CVTDQ2PS = MAP_0F | 0x5b,
    OP_CVTPS2DQ = P_66 | OP_CVTDQ2PS, OP_CVTTPS2DQ = P_F3 | OP_CVTDQ2PS,
    OP_CVTTPD2DQ = V_0F | 0xe6, OP_CVTPD2DQ = P_F2 | MAP_0F | 0xe6, OP_CVTDQ2PD = P_F3 | MAP_0F | 0xe6,
    OP_CVTPH2PS = V_38 | 0x13, OP_CVTPS2PH = V_3A | 0x1d,
};
/* clang-format on */

static bool is_double(const X86 *x86)
{
    return x86->op->aux == IR_U64;
}

static Opcode packed(const X86 *x86, Opcode opcode)
{
    return opcode | (is_double(x86) ? P_66 : 0);
}

static Operand in_every_lane(X86 *x86, uint64_t as_single, uint64_t as_double)
{
    return vector_repeating(x86,
                            is_double(x86) ? as_double : (uint32_t)as_single | as_single << 32);
}

static void compare(X86 *x86, unsigned test, Reg to, Reg a, Operand b)
{
    vex_imm(x86, packed(x86, OP_CMPS), to, a, b, test);
}

static void lower_arithmetic(X86 *x86, Opcode opcode)
{
    bool is_binary = x86->op->arg[1];
    if (host_agrees(x86)) {
        Reg a = is_binary ? use_reg(x86, 0) : XMM0;
        Operand b = use_rm(x86, is_binary);
        vex(x86, opcode, define(x86), a, b);
        return;
    }
    Checked op = begin_checked(x86);
    Reg result = place_answer(x86, &op);
    vex(x86, opcode, result, is_binary ? op.args[0] : XMM0, in_reg(op.args[is_binary]));
    end_arithmetic(x86, &op, result);
}

static void lower_widen(X86 *x86)
{
    Opcode opcode = is_double(x86) ? OP_CVTS2S : OP_CVTPH2PS;
    bool high = x86->op->imm & IR_WIDEN_HIGH;
    if (host_agrees(x86) && !(x86->op->imm & IR_WIDEN_KEEPING_NANS)) {
        Operand from = use_half(x86, 0, high);
        vex(x86, opcode, define(x86), XMM0, from);
        return;
    }
    Checked op = begin_checked(x86);
    vex(x86, opcode, XMM0, XMM0, use_half(x86, 0, high));
    end_arithmetic(x86, &op, XMM0);
}

/* The answer is tested as singles, for a NaN or the least normal half. */
static void lower_to_halves(X86 *x86)
{
    enum { LEAST_NORMAL = (127 - 14) << 23 };
    Checked op = begin_checked(x86);
    vex_imm(x86, OP_CVTPS2PH, op.args[0], XMM0, in_reg(XMM0),
            rounding_control(IR_ROUND_CURRENT, true));
    vex(x86, OP_CVTPH2PS, op.spare, XMM0, in_reg(XMM0));
    vex(x86, OP_PAND, op.spare, op.spare, in_every_lane(x86, INT32_MAX, 0));
    compare(x86, IS_EQUAL_OR_UNORDERED, op.spare, op.spare, in_every_lane(x86, LEAST_NORMAL, 0));
    doubt_if_any(x86, &op, op.spare);
    end_checked(x86, &op, XMM0);
}

static void lower_narrow(X86 *x86)
{
    if (converts_halves(x86->op))
        lower_to_halves(x86);
    else
        lower_arithmetic(x86, OP_CVTS2S | P_66);
}

/* The host does not find infinity times zero invalid if the addend is a quiet NaN. */
static void lower_fused(X86 *x86)
{
    Opcode opcode = (OP_FMADD231P + 2 * (Opcode)x86->op->imm) | (is_double(x86) ? WIDE : 0);
    Checked op = begin_checked(x86);
    Reg result = place_answer(x86, &op);
    emit_fused(x86, &op, opcode, result);
    end_arithmetic(x86, &op, result);
}

static void lower_round(X86 *x86)
{
    IrRound round = (IrRound)(x86->op->imm / 2);
    if (round == IR_ROUND_AWAY) {
        lower_in_c(x86);
        return;
    }
    Checked op = begin_checked(x86);
    vex_imm(x86, OP_ROUNDP + is_double(x86), XMM0, XMM0, in_reg(op.args[0]),
            rounding_control(round, x86->op->imm % 2));
    if (x86->func->float_mode)
        end_arithmetic(x86, &op, XMM0);
    else
        end_checked(x86, &op, XMM0);
}

/* Of two zeros the host gives the second, so it is asked both ways round. */
static void lower_extreme(X86 *x86, bool least)
{
    Checked op = begin_checked(x86);
    Reg a = op.args[0], b = op.args[1];
    Opcode opcode = packed(x86, least ? OP_MINS : OP_MAXS);
    compare(x86, IS_UNORDERED, op.spare, a, in_reg(b));
    doubt_if_any(x86, &op, op.spare);
    vex(x86, opcode, XMM0, a, in_reg(b));
    vex(x86, opcode, op.spare, b, in_reg(a));
    vex(x86, least ? OP_POR : OP_PAND, XMM0, XMM0, in_reg(op.spare));
    end_checked(x86, &op, XMM0);
}

static void lower_comparison(X86 *x86, unsigned test)
{
    Operand b;
    Checked op = begin_comparison(x86, &b);
    Reg result = place_answer(x86, &op);
    compare(x86, test, result, op.args[0], b);
    end_checked(x86, &op, result);
}

static void lower_canonical(X86 *x86)
{
    const uint64_t *nans = x86->guest->floats.default_nan;
    Reg a = use_reg(x86, 0);
    compare(x86, IS_UNORDERED, XMM0, a, in_reg(a));
    vex_select(x86, define(x86), XMM0, in_every_lane(x86, nans[0], nans[1]), a);
}

/* The host answers every invalid case with the least integer. */
static void lower_to_int(X86 *x86)
{
    static const Opcode opcodes[][2] = {{OP_CVTPS2DQ, OP_CVTTPS2DQ}, {OP_CVTPD2DQ, OP_CVTTPD2DQ}};
    Checked op = begin_checked(x86);
    vex(x86, opcodes[is_double(x86)][x86->op->imm], XMM0, XMM0, in_reg(op.args[0]));
    vex(x86, OP_PCMPEQD, op.spare, XMM0, vector_repeating(x86, UINT64_C(0x8000000080000000)));
    doubt_if_any(x86, &op, op.spare);
    end_checked(x86, &op, XMM0);
}

static void lower_from_int(X86 *x86)
{
    Operand from = use_half(x86, 0, is_double(x86) && x86->op->imm);
    vex(x86, is_double(x86) ? OP_CVTDQ2PD : OP_CVTDQ2PS, define(x86), XMM0, from);
}

void lower_reals(X86 *x86)
{
    switch (x86->options.hardfp || x86->op->code == IR_VFCANON ? x86->op->code : IR_HELPER) {
    /* clang-format off */
    case IR_VFADD:     lower_arithmetic(x86, packed(x86, OP_ADDS)); break;
    case IR_VFSUB:     lower_arithmetic(x86, packed(x86, OP_SUBS)); break;
    case IR_VFMUL:     lower_arithmetic(x86, packed(x86, OP_MULS)); break;
    case IR_VFDIV:     lower_arithmetic(x86, packed(x86, OP_DIVS)); break;
    case IR_VFSQRT:    lower_arithmetic(x86, packed(x86, OP_SQRTS)); break;
    case IR_VFWIDEN:   lower_widen(x86); break;
    case IR_VFNARROW:  lower_narrow(x86); break;
    case IR_VFROUND:   lower_round(x86); break;
    case IR_VFMA:      lower_fused(x86); break;
    case IR_VFMIN:     lower_extreme(x86, true); break;
    case IR_VFMAX:     lower_extreme(x86, false); break;
    case IR_VFEQ:      lower_comparison(x86, IS_EQUAL); break;
    case IR_VFLT:      lower_comparison(x86, IS_LESS); break;
    case IR_VFLE:      lower_comparison(x86, IS_AT_MOST); break;
    case IR_VFCANON:   lower_canonical(x86); break;
    case IR_VFTOINT:   lower_to_int(x86); break;
    case IR_VFFROMINT: lower_from_int(x86); break;
    default:           lower_in_c(x86); break;
        /* clang-format on */
    }
}
