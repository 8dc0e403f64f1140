/* Float ops, on SSE, AVX and FMA. MXCSR holds the current rounding mode and accrues the flags. */
#include "x86/lower/checks.h"

enum { OP_BLENDV = P_66 | MAP_0F38 | 0x14, OP_VBLENDV = P_66 | MAP_0F3A | 0x4a };

static bool is_double(const X86 *x86)
{
    return x86->op->type == IR_F64;
}

static Opcode scalar(const X86 *x86, Opcode opcode)
{
    return opcode | (is_double(x86) ? P_F2 : P_F3);
}

#define CONSTANT(x86, name) at_near((x86)->stubs.constants->name[is_double(x86)])

static void compare_quietly(X86 *x86, Reg a, Reg b)
{
    asm_sse(x86->as, OP_UCOMIS | (is_double(x86) ? P_66 : 0), a, in_reg(b));
}

/* result = a OP b, whichever registers they are. */
static void binary(Asm *as, Opcode opcode, Reg result, Reg a, Operand b)
{
    Reg work = !as->v3 && is_reg(b, result) && a != result ? XMM0 : result;
    asm_sse3(as, opcode, work, a, b);
    asm_move(as, result, in_reg(work));
}

static unsigned size_of_float(const X86 *x86)
{
    return is_double(x86) ? sizeof(double) : sizeof(float);
}

/* Cold code would box a single. */
static void note_zeros(X86 *x86)
{
    if (!x86->guest->floats.boxes_with_ones)
        define_zeros_after(x86, size_of_float(x86));
}

/* The result has the rest of its register from this operand. */
static void inherit_zeros(X86 *x86, int index)
{
    if (ends_in_zeros(x86, index, size_of_float(x86)))
        note_zeros(x86);
}

static void lower_arithmetic(X86 *x86, Opcode opcode)
{
    if (host_agrees(x86)) {
        Reg a = use_reg(x86, 0);
        Operand b = x86->op->arg[1] ? use_rm(x86, 1) : in_reg(a);
        binary(x86->as, scalar(x86, opcode), define(x86), a, b);
        return;
    }
    Checked op = begin_checked(x86);
    bool swaps =
        (opcode == OP_ADDS || opcode == OP_MULS) && !ends_in_zeros(x86, 0, size_of_float(x86));
    inherit_zeros(x86, swaps);
    Reg result = place_answer(x86, &op);
    asm_sse3(x86->as, scalar(x86, opcode), result, op.args[swaps],
             in_reg(op.kept[swaps ? 0 : op.count - 1]));
    end_arithmetic(x86, &op, result);
}

static void lower_fused(X86 *x86)
{
    Opcode opcode = (OP_FMADD231 + 2 * (Opcode)x86->op->imm) | (is_double(x86) ? WIDE : 0);
    Checked op = begin_checked(x86);
    if (!host_agrees(x86)) {
        Reg result = place_answer(x86, &op);
        inherit_zeros(x86, emit_fused(x86, &op, opcode, result));
        end_arithmetic(x86, &op, result);
        return;
    }
    Reg result = define(x86);
    Reg work = result == op.args[0] || result == op.args[1] ? XMM0 : result;
    asm_move(x86->as, work, in_reg(op.args[2]));
    asm_vex(x86->as, opcode, work, op.args[0], in_reg(op.args[1]));
    compare_quietly(x86, work, work);
    /* The host has missed only infinity times zero, which shows with any quiet NaN as addend. */
    op.kept[2] = work;
    doubt_if(x86, &op, CC_P);
    settle_doubts(x86, &op, work);
    asm_move(x86->as, result, in_reg(work));
}

static void lower_extreme(X86 *x86, bool least)
{
    Checked op = begin_checked(x86);
    Reg a = op.args[0], b = op.args[1];
    compare_quietly(x86, a, b);
    doubt_if(x86, &op, CC_P);
    uint8_t *equal = asm_jump_if(x86->as, CC_E, NULL);
    asm_sse3(x86->as, scalar(x86, least ? OP_MINS : OP_MAXS), XMM0, a, in_reg(b));
    /* Equal values differ at most in the sign of zero. */
    begin_cold_from(x86, equal);
    asm_sse3(x86->as, least ? OP_ORPS : OP_ANDPS, XMM0, a, in_reg(b));
    end_cold(x86, true);
    end_checked(x86, &op, XMM0);
}

static void lower_float_compare(X86 *x86, unsigned predicate)
{
    Operand b;
    Checked op = begin_comparison(x86, &b);
    asm_sse3(x86->as, scalar(x86, OP_CMPS), XMM0, op.args[0], b);
    asm_imm8(x86->as, predicate);
    Reg result = place_answer(x86, &op);
    asm_sse(x86->as, OP_MOVD_OUT, XMM0, in_reg(result));
    asm_alu(x86->as, ALU_AND, 0, in_reg(result), immediate(1));
    end_checked(x86, &op, result);
}

static void lower_order(X86 *x86)
{
    Operand b;
    Checked op = begin_comparison(x86, &b);
    Reg result = place_answer(x86, &op);
    asm_alu(x86->as, ALU_XOR, 0, in_reg(result), in_reg(result));
    asm_sse(x86->as, (OP_UCOMIS + (Opcode)x86->op->imm) | (is_double(x86) ? P_66 : 0), op.args[0],
            b);
    uint8_t *unordered = asm_jump_if(x86->as, CC_P, NULL);
    asm_op(x86->as, OP_SETCC | CC_A, 0, in_reg(result));
    asm_alu(x86->as, ALU_SBB, 0, in_reg(result), immediate(-IR_ORDER_EQUAL));
    begin_cold_from(x86, unordered);
    asm_move(x86->as, result, immediate(IR_ORDER_NONE));
    end_cold(x86, true);
    end_checked(x86, &op, result);
}

static void lower_mask(X86 *x86)
{
    /* AVX's quiet predicates, by IrRelations. */
    static const uint8_t predicates[] = {0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07,
                                         0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f};
    Operand b;
    Checked op = begin_comparison(x86, &b);
    Reg result = place_answer(x86, &op);
    asm_vex(x86->as, scalar(x86, OP_CMPS), result, op.args[0], b);
    asm_imm8(x86->as, predicates[x86->op->imm]);
    end_checked(x86, &op, result);
}

/* Converts into xmm0, which is zeroed first to end the wait for its old value. */
static void convert(X86 *x86, Opcode opcode, Operand from)
{
    asm_sse3(x86->as, OP_XORPS, XMM0, XMM0, in_reg(XMM0));
    asm_sse3(x86->as, opcode, XMM0, XMM0, from);
    note_zeros(x86);
}

static void lower_convert(X86 *x86)
{
    Checked op = begin_checked(x86);
    Opcode opcode = OP_CVTS2S | (is_double(x86) ? P_F3 : P_F2);
    if (host_agrees(x86)) {
        binary(x86->as, opcode, define(x86), op.args[0], in_reg(op.args[0]));
        return;
    }
    convert(x86, opcode, in_reg(op.args[0]));
    end_arithmetic(x86, &op, XMM0);
}

static void lower_from_int(X86 *x86)
{
    IrAccess from = (IrAccess)x86->op->imm;
    Checked op = use_operands(x86);
    Reg source = op.args[0];
    if (from == IR_U32) {
        asm_op(x86->as, OP_LOAD, RAX, in_reg(source));
        source = RAX;
    } else if (from == IR_U64) {
        asm_op(x86->as, OP_TEST | WIDE, source, in_reg(source));
        doubt_if(x86, &op, CC_S);
    }
    convert(x86, scalar(x86, OP_CVTSI2S) | (from == IR_S32 ? 0 : WIDE), in_reg(source));
    end_checked(x86, &op, XMM0);
}

static unsigned exponent_bias(const X86 *x86)
{
    return is_double(x86) ? 1023 : 127;
}

/* Doubts the op unless its operand is below 2^bits in size and, for an unsigned result, has no
 * sign. */
static void doubt_unless_below(X86 *x86, Checked *op, unsigned bits, bool is_signed)
{
    unsigned bias = exponent_bias(x86);
    asm_sse(x86->as, OP_MOVD_OUT | (is_double(x86) ? WIDE : 0), op->args[0], in_reg(RAX));
    asm_shift(x86->as, SHIFT_SHR, WIDE, RAX, is_double(x86) ? 52 : 23);
    if (is_signed)
        asm_alu(x86->as, ALU_AND, 0, in_reg(RAX), immediate(2 * bias + 1));
    asm_alu(x86->as, ALU_CMP, 0, in_reg(RAX), immediate(bias + bits));
    doubt_if(x86, op, CC_AE);
}

static void round_to(X86 *x86, Reg to, Reg from, IrRound round, bool tells_inexact)
{
    asm_sse3(x86->as, OP_ROUNDS + is_double(x86), to, from, in_reg(from));
    asm_imm8(x86->as, rounding_control(round, tells_inexact));
}

/* xmm0 = a finite operand with ties rounded away, but a zero may have either sign. It is the whole
 * part plus that of twice the rest. Each step is exact, and so raises no flag. */
static void round_away(X86 *x86, const Checked *op)
{
    round_to(x86, XMM0, op->args[0], IR_ROUND_ZERO, false);
    asm_sse3(x86->as, scalar(x86, OP_SUBS), op->spare, op->args[0], in_reg(XMM0));
    asm_sse3(x86->as, scalar(x86, OP_ADDS), op->spare, op->spare, in_reg(op->spare));
    round_to(x86, op->spare, op->spare, IR_ROUND_ZERO, false);
    asm_sse3(x86->as, scalar(x86, OP_ADDS), XMM0, XMM0, in_reg(op->spare));
}

static void lower_round_away(X86 *x86)
{
    Checked op = begin_checked(x86);
    doubt_unless_below(x86, &op, exponent_bias(x86) + 1, true);
    round_away(x86, &op);
    asm_sse3(x86->as, OP_ANDPS, XMM0, XMM0, CONSTANT(x86, not_sign));
    asm_sse3(x86->as, OP_ANDPS, op.spare, op.args[0], CONSTANT(x86, sign));
    asm_sse3(x86->as, OP_ORPS, XMM0, XMM0, in_reg(op.spare));
    end_checked(x86, &op, XMM0);
}

/* The host's NaN is the operand made quiet. */
static void lower_round(X86 *x86)
{
    if (x86->op->aux == IR_ROUND_AWAY) {
        lower_round_away(x86);
    } else if (!x86->func->float_mode) {
        Reg source = use_reg(x86, 0);
        round_to(x86, define(x86), source, x86->op->aux, x86->op->imm);
    } else {
        Checked op = begin_checked(x86);
        round_to(x86, XMM0, op.args[0], x86->op->aux, x86->op->imm);
        end_arithmetic(x86, &op, XMM0);
    }
}

static void lower_to_int(X86 *x86)
{
    IrAccess to = (IrAccess)x86->op->imm;
    IrRound round = x86->op->aux;
    bool is_signed = ir_access_signed(to), narrow = ir_access_bytes(to) == 4;
    bool direct = round == IR_ROUND_CURRENT || round == IR_ROUND_ZERO;
    Opcode opcode = scalar(x86, round == IR_ROUND_CURRENT ? OP_CVTS2SI : OP_CVTTS2SI);
    Checked op = begin_checked(x86);
    Reg source = op.args[0];
    if (is_signed && direct) {
        /* The host answers every invalid case with the least integer. */
        asm_sse(x86->as, opcode | (narrow ? 0 : WIDE), RAX, in_reg(source));
        asm_alu(x86->as, ALU_CMP, narrow ? 0 : WIDE, in_reg(RAX), immediate(1));
        doubt_if(x86, &op, CC_O);
    } else {
        unsigned bits = narrow ? 32U - is_signed : 63;
        doubt_unless_below(x86, &op, bits - (round != IR_ROUND_ZERO), is_signed);
        if (round == IR_ROUND_AWAY) {
            asm_sse(x86->as, opcode | WIDE, RAX, in_reg(source)); /* only to raise inexact */
            round_away(x86, &op);
        } else if (!direct) {
            round_to(x86, XMM0, source, round, true);
        }
        asm_sse(x86->as, opcode | WIDE, RAX, in_reg(direct ? source : XMM0));
    }
    settle_doubts(x86, &op, RAX);
    asm_op(x86->as, extending_load(to), define(x86), in_reg(RAX));
}

static bool is_fast(const X86 *x86)
{
    const IrOp *op = x86->op;
    if (!x86->options.hardfp || ((op->code == IR_FMA || op->code == IR_FMASK) && !x86->as->v3))
        return false;
    if (ir_op_info[op->code].aux != IR_AUX_ROUND)
        return true;
    if (op->code == IR_FROUND)
        return op->aux != IR_ROUND_AWAY || !op->imm;
    return op->code == IR_FTOINT || op->aux == IR_ROUND_CURRENT;
}

static void lower_ieee(X86 *x86)
{
    switch (is_fast(x86) ? x86->op->code : IR_HELPER) {
    /* clang-format off */
    case IR_FADD:     lower_arithmetic(x86, OP_ADDS); break;
    case IR_FSUB:     lower_arithmetic(x86, OP_SUBS); break;
    case IR_FMUL:     lower_arithmetic(x86, OP_MULS); break;
    case IR_FDIV:     lower_arithmetic(x86, OP_DIVS); break;
    case IR_FSQRT:    lower_arithmetic(x86, OP_SQRTS); break;
    case IR_FROUND:   lower_round(x86); break;
    case IR_FMA:      lower_fused(x86); break;
    case IR_FMIN:     lower_extreme(x86, true); break;
    case IR_FMAX:     lower_extreme(x86, false); break;
    case IR_FEQ:      lower_float_compare(x86, 0); break;
    case IR_FLT:      lower_float_compare(x86, 1); break;
    case IR_FLE:      lower_float_compare(x86, 2); break;
    case IR_FORDER:   lower_order(x86); break;
    case IR_FMASK:    lower_mask(x86); break;
    case IR_FCONVERT: lower_convert(x86); break;
    case IR_FTOINT:   lower_to_int(x86); break;
    case IR_FFROMINT: lower_from_int(x86); break;
    default:          lower_in_c(x86); break;
        /* clang-format on */
    }
}

/* Without AVX the mask must be in xmm0, and the result starts as the last operand. */
static void lower_select(X86 *x86)
{
    Reg work = x86->as->v3 ? NO_REG : clobber_any(x86, IR_CLASS_FLOAT);
    Reg mask = use_reg(x86, 0), if_set = use_reg(x86, 1), otherwise = use_reg(x86, 2);
    if (x86->as->v3) {
        asm_vex(x86->as, OP_VBLENDV + is_double(x86), define(x86), otherwise, in_reg(if_set));
        asm_imm8(x86->as, (unsigned)(mask - XMM0) << 4);
        return;
    }
    asm_move(x86->as, XMM0, in_reg(mask));
    asm_sse3(x86->as, OP_BLENDV + is_double(x86), work, otherwise, in_reg(if_set));
    asm_move(x86->as, define(x86), in_reg(work));
}

static void lower_sign(X86 *x86)
{
    IrCode code = x86->op->code;
    Reg a = use_reg(x86, 0);
    Operand mask = code == IR_FABS ? CONSTANT(x86, not_sign) : CONSTANT(x86, sign);
    if (x86->op->arg[1]) {
        Reg b = use_reg(x86, 1);
        if (code == IR_FSIGN)
            asm_sse3(x86->as, OP_XORPS, XMM0, a, in_reg(b));
        asm_sse3(x86->as, OP_ANDPS, XMM0, code == IR_FSIGN ? XMM0 : b, mask);
        mask = in_reg(XMM0);
    }
    if (code == IR_FABS)
        note_zeros(x86);
    else
        inherit_zeros(x86, 0);
    asm_sse3(x86->as, code == IR_FABS ? OP_ANDPS : OP_XORPS, define(x86), a, mask);
}

static void lower_unbox(X86 *x86, Reg result)
{
    bool ones = x86->guest->floats.boxes_with_ones;
    asm_sse(x86->as, OP_PTEST, result, at_near(x86->stubs.constants->upper_half));
    begin_cold_if(x86, ones ? CC_AE : CC_NE);
    asm_move(x86->as, result, CONSTANT(x86, nan));
    end_cold(x86, true);
}

static void lower_raw(X86 *x86)
{
    const IrOp *op = x86->op;
    Operand from = use_place(x86, 0);
    Reg result = define(x86);
    if (op->code == IR_BOX || op->code == IR_FCANON) {
        emit_simple(x86, op, result, from, from);
        return;
    }
    if (from.kind == OPERAND_IMM) {
        asm_move(x86->as, RAX, from);
        from = in_reg(RAX);
    }
    asm_move(x86->as, result, from);
    if (op->code == IR_UNBOX)
        lower_unbox(x86, result);
    else if (op->code == IR_FLOAT)
        define_zeros_after(x86, sizeof(double));
}

/* eax = the operand's low bits, as an index into one of the frame's tables. */
static void use_index(X86 *x86, int64_t mask)
{
    asm_move(x86->as, RAX, use_any(x86, 0));
    asm_alu(x86->as, ALU_AND, 0, in_reg(RAX), immediate(mask));
}

static void read_host_flags(Asm *as)
{
    asm_op(as, OP_STATE, STATE_STMXCSR, FRAME(mxcsr));
    asm_op(as, OP_LOAD, RAX, FRAME(mxcsr));
    asm_alu(as, ALU_AND, 0, in_reg(RAX), immediate(63));
}

static void write_host_flags(Asm *as)
{
    asm_alu(as, ALU_OR, 0, in_reg(RAX), FRAME(control));
    asm_op(as, OP_STORE, RAX, FRAME(mxcsr));
    asm_op(as, OP_STATE, STATE_LDMXCSR, FRAME(mxcsr));
}

void lower_float(X86 *x86)
{
    IrCode code = x86->op->code;
    IrFamily family = ir_family(x86->op);
    if (family == IR_FAMILY_RAW) {
        lower_raw(x86);
    } else if (family == IR_FAMILY_SIGN) {
        (code == IR_FSELECT ? lower_select : lower_sign)(x86);
    } else if (family == IR_FAMILY_IEEE) {
        lower_ieee(x86);
    } else if (code == IR_HELPER) {
        lower_in_c(x86);
    } else if (code == IR_ROUTINE) {
        lower_routine(x86);
    } else if (code == IR_GET_FLAGS) {
        read_host_flags(x86->as);
        asm_op(x86->as, OP_MOVZX8, define(x86), FRAME_INDEXED(flags_to_guest, RAX, 0));
    } else if (code == IR_SET_FLAGS) {
        use_index(x86, 31);
        asm_op(x86->as, OP_MOVZX8, RAX, FRAME_INDEXED(flags_to_host, RAX, 0));
        write_host_flags(x86->as);
    } else if (code == IR_SET_ROUND) {
        use_index(x86, 3);
        asm_op(x86->as, OP_LOAD, RAX, FRAME_INDEXED(controls, RAX, 2));
        asm_op(x86->as, OP_STORE, RAX, FRAME(control));
        read_host_flags(x86->as);
        write_host_flags(x86->as);
    } else {
        g_assert_not_reached();
    }
}
