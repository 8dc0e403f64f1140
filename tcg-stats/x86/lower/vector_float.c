/* Vector ops on floats. As in x86/lower/float.c, where the host's answer would differ from the
 * IR's it has raised no flag that the IR's does not, and cold code does the whole op again in C. */
#include "x86/lower/vector.h"

/* clang-format off */
enum {
    OP_FMADD231P = V_38 | 0xb8, OP_CVTDQ2PS = MAP_0F | 0x5b,
    OP_CVTPS2DQ = P_66 | OP_CVTDQ2PS, OP_CVTTPS2DQ = P_F3 | OP_CVTDQ2PS,
    OP_CVTTPD2DQ = V_0F | 0xe6, OP_CVTPD2DQ = P_F2 | MAP_0F | 0xe6, OP_CVTDQ2PD = P_F3 | MAP_0F | 0xe6,
};

/* What a comparison tests. Only the second and third are invalid on a quiet NaN. */
enum { IS_EQUAL, IS_LESS, IS_AT_MOST, IS_UNORDERED, IS_EQUAL_OR_UNORDERED = 8 };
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

/* An op's operands, in registers that stay as they are until its result is in xmm0. */
typedef struct {
    Reg regs[3];
    int count;
} Args;

static Args use_args(X86 *x86)
{
    Args args = {0};
    for (; args.count < 3 && x86->op->arg[args.count]; args.count++)
        args.regs[args.count] = use_reg(x86, args.count);
    return args;
}

static void compute_in_c(X86 *x86, Args args)
{
    for (int i = 0; i < args.count; i++) {
        Operand arg = FRAME(slow_vectors);
        arg.value += i * (int64_t)sizeof(IrVector);
        asm_store(x86->as, arg, whole(x86, in_reg(args.regs[i])));
    }
    emit_slow_call(x86);
    asm_move(x86->as, XMM0, whole(x86, FRAME(slow_vectors)));
}

/* Returns the displacement of a jump that is taken if any lane of the mask is set. */
static uint8_t *jump_if_any(X86 *x86, Reg mask)
{
    vex(x86, OP_MOVMSKPS, RAX, XMM0, in_reg(mask));
    asm_op(x86->as, OP_TEST, RAX, in_reg(RAX));
    return asm_jump_if(x86->as, CC_NE, NULL);
}

static void end_or_else_in_c(X86 *x86, uint8_t *jump, Args args)
{
    begin_cold_from(x86, jump);
    compute_in_c(x86, args);
    end_cold(x86, true);
    define_from_scratch(x86);
}

/* Ends an op that has its answer in xmm0, unless a lane is a NaN or may have been tiny before it
 * was rounded. */
static void end_checked(X86 *x86, Args args, Reg spare)
{
    if (x86->guest->floats.tiny_before_rounding) {
        vex(x86, OP_PAND, spare, XMM0, in_every_lane(x86, INT32_MAX, INT64_MAX));
        compare(x86, IS_EQUAL_OR_UNORDERED, spare, spare,
                in_every_lane(x86, UINT64_C(1) << 23, UINT64_C(1) << 52));
    } else {
        compare(x86, IS_UNORDERED, spare, XMM0, in_reg(XMM0));
    }
    end_or_else_in_c(x86, jump_if_any(x86, spare), args);
}

static void lower_arithmetic(X86 *x86, Opcode opcode)
{
    bool is_binary = x86->op->arg[1], widens = x86->op->code == IR_VFWIDEN;
    bool checks = !host_agrees(x86);
    Reg spare = checks ? clobber_any(x86, IR_CLASS_FLOAT) : NO_REG;
    Args args = checks ? use_args(x86) : (Args){0};
    Reg a = is_binary ? use_reg(x86, 0) : XMM0;
    Operand b = widens ? use_half(x86, 0, x86->op->imm) : use_rm(x86, is_binary);
    vex(x86, opcode, checks ? XMM0 : define(x86), a, b);
    if (checks)
        end_checked(x86, args, spare);
}

/* The host does not find infinity times zero invalid if the addend is a quiet NaN. */
static void lower_fused(X86 *x86)
{
    Args args = use_args(x86);
    Reg spare = clobber_any(x86, IR_CLASS_FLOAT);
    Opcode opcode = (OP_FMADD231P + 2 * (Opcode)x86->op->imm) | (is_double(x86) ? WIDE : 0);
    asm_move(x86->as, XMM0, whole(x86, in_reg(args.regs[2])));
    vex(x86, opcode, XMM0, args.regs[0], in_reg(args.regs[1]));
    end_checked(x86, args, spare);
}

/* Of two zeros the host gives the second, so it is asked both ways round. */
static void lower_extreme(X86 *x86, bool least)
{
    Args args = use_args(x86);
    Reg a = args.regs[0], b = args.regs[1], spare = clobber_any(x86, IR_CLASS_FLOAT);
    Opcode opcode = packed(x86, least ? OP_MINS : OP_MAXS);
    compare(x86, IS_UNORDERED, spare, a, in_reg(b));
    uint8_t *any_nan = jump_if_any(x86, spare);
    vex(x86, opcode, XMM0, a, in_reg(b));
    vex(x86, opcode, spare, b, in_reg(a));
    vex(x86, least ? OP_POR : OP_PAND, XMM0, XMM0, in_reg(spare));
    end_or_else_in_c(x86, any_nan, args);
}

static void lower_comparison(X86 *x86, unsigned test)
{
    Reg a = use_reg(x86, 0);
    Operand b = use_rm(x86, 1);
    compare(x86, test, define(x86), a, b);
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
    Args args = use_args(x86);
    Reg spare = clobber_any(x86, IR_CLASS_FLOAT);
    vex(x86, opcodes[is_double(x86)][x86->op->imm], XMM0, XMM0, in_reg(args.regs[0]));
    vex(x86, OP_PCMPEQD, spare, XMM0, vector_repeating(x86, UINT64_C(0x8000000080000000)));
    end_or_else_in_c(x86, jump_if_any(x86, spare), args);
}

static void lower_from_int(X86 *x86)
{
    Operand from = use_half(x86, 0, is_double(x86) && x86->op->imm);
    vex(x86, is_double(x86) ? OP_CVTDQ2PD : OP_CVTDQ2PS, define(x86), XMM0, from);
}

static void lower_in_c(X86 *x86)
{
    compute_in_c(x86, use_args(x86));
    count_helper_call(x86);
    define_from_scratch(x86);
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
    case IR_VFWIDEN:   lower_arithmetic(x86, OP_CVTS2S); break;
    case IR_VFNARROW:  lower_arithmetic(x86, OP_CVTS2S | P_66); break;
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
