/* Float ops, on SSE, AVX and FMA. MXCSR holds the current rounding mode and accrues the flags.
 * Where the host's answer would differ from the IR's, it has raised no flag that the IR's does not,
 * and cold code puts the right answer in its place. */
#include "x86/lower/lower.h"

static bool is_double(const X86 *x86)
{
    return x86->op->type == IR_F64;
}

static Opcode scalar(const X86 *x86, Opcode opcode)
{
    return opcode | (is_double(x86) ? P_F2 : P_F3);
}

#define CONSTANT(x86, name) at_near((x86)->stubs.constants->name[is_double(x86)])

void emit_slow_call(X86 *x86)
{
    const IrOp *op = x86->op;
    uint32_t packed = op->code | op->type << 8 | op->aux << 16 | (uint32_t)op->imm << 24;
    asm_op_imm(x86->as, OP_STORE_IMM, 0, FRAME(slow_op), packed, 4);
    asm_call(x86->as, x86->stubs.slow_op);
}

static void emit_slow_op(X86 *x86, const Reg *args, int count)
{
    for (int i = 0; i < count; i++) {
        Operand arg = FRAME(slow_args);
        arg.value += i * (int64_t)sizeof(uint64_t);
        asm_store(x86->as, arg, in_reg(args[i]));
    }
    emit_slow_call(x86);
}

static int use_regs(X86 *x86, Reg args[3])
{
    int count = 0;
    for (; count < 3 && x86->op->arg[count]; count++)
        args[count] = use_reg(x86, count);
    return count;
}

/* The whole op in C. */
static void lower_slowly(X86 *x86)
{
    Reg args[3];
    emit_slow_op(x86, args, use_regs(x86, args));
    count_helper_call(x86);
    asm_move(x86->as, define(x86), in_reg(RAX));
}

/* Cold code that does the op in C, puts the answer in `result` and goes on from here. */
static void else_slowly(X86 *x86, uint8_t *jump, const Reg *args, int count, Reg result)
{
    begin_cold_from(x86, jump);
    emit_slow_op(x86, args, count);
    asm_move(x86->as, result, in_reg(RAX));
    end_cold(x86, true);
}

static void compare_quietly(X86 *x86, Reg a, Reg b)
{
    asm_sse(x86->as, OP_UCOMIS | (is_double(x86) ? P_66 : 0), a, in_reg(b));
}

bool host_agrees(const X86 *x86)
{
    return !x86->guest->floats.propagates_nans && !x86->guest->floats.tiny_before_rounding;
}

/* Ends an op that has its answer in xmm0. It does the op again in C if that is a NaN, or as small
 * as a normal number can be, and so may have been tiny before it was rounded. */
static void end_checked(X86 *x86, const Reg *args, int count)
{
    Opcode compare = OP_UCOMIS | (is_double(x86) ? P_66 : 0);
    asm_sse(x86->as, compare, XMM0, CONSTANT(x86, least_normal));
    uint8_t *equal_or_nan = asm_skip_if(x86->as, CC_E);
    asm_sse(x86->as, compare, XMM0, CONSTANT(x86, minus_least_normal));
    asm_land(x86->as, equal_or_nan);
    else_slowly(x86, asm_jump_if(x86->as, CC_E, NULL), args, count, XMM0);
    asm_move(x86->as, define(x86), in_reg(XMM0));
}

/* result = a OP b, whichever registers they are. */
static void binary(Asm *as, Opcode opcode, Reg result, Reg a, Operand b)
{
    Reg work = !as->v3 && is_reg(b, result) && a != result ? XMM0 : result;
    asm_sse3(as, opcode, work, a, b);
    asm_move(as, result, in_reg(work));
}

static void lower_arithmetic(X86 *x86, Opcode opcode)
{
    if (host_agrees(x86)) {
        Reg a = use_reg(x86, 0);
        Operand b = x86->op->arg[1] ? use_rm(x86, 1) : in_reg(a);
        binary(x86->as, scalar(x86, opcode), define(x86), a, b);
        return;
    }
    Reg args[3] = {0};
    int count = use_regs(x86, args);
    binary(x86->as, scalar(x86, opcode), XMM0, args[0], in_reg(args[count - 1]));
    end_checked(x86, args, count);
}

static void lower_fused(X86 *x86)
{
    Reg args[3] = {0};
    use_regs(x86, args);
    Opcode opcode = (OP_FMADD231 + 2 * (Opcode)x86->op->imm) | (is_double(x86) ? WIDE : 0);
    if (!host_agrees(x86)) {
        asm_move(x86->as, XMM0, in_reg(args[2]));
        asm_vex(x86->as, opcode, XMM0, args[0], in_reg(args[1]));
        end_checked(x86, args, 3);
        return;
    }
    Reg result = define(x86);
    Reg work = result == args[0] || result == args[1] ? XMM0 : result;
    asm_move(x86->as, work, in_reg(args[2]));
    asm_vex(x86->as, opcode, work, args[0], in_reg(args[1]));
    compare_quietly(x86, work, work);
    /* The host has missed only infinity times zero, which shows with any quiet NaN as addend. */
    args[2] = work;
    else_slowly(x86, asm_jump_if(x86->as, CC_P, NULL), args, 3, work);
    asm_move(x86->as, result, in_reg(work));
}

static void lower_extreme(X86 *x86, bool least)
{
    Reg args[3] = {0};
    use_regs(x86, args);
    compare_quietly(x86, args[0], args[1]);
    uint8_t *equal_or_nan = asm_jump_if(x86->as, CC_E, NULL);
    asm_sse3(x86->as, scalar(x86, least ? OP_MINS : OP_MAXS), XMM0, args[0], in_reg(args[1]));
    begin_cold_from(x86, equal_or_nan);
    /* Equal values differ at most in the sign of zero. */
    asm_sse3(x86->as, least ? OP_ORPS : OP_ANDPS, XMM0, args[0], in_reg(args[1]));
    uint8_t *equal = asm_skip_if(x86->as, CC_NP);
    emit_slow_op(x86, args, 2);
    asm_move(x86->as, XMM0, in_reg(RAX));
    asm_land(x86->as, equal);
    end_cold(x86, true);
    asm_move(x86->as, define(x86), in_reg(XMM0));
}

static void lower_float_compare(X86 *x86, unsigned predicate)
{
    Reg a = use_reg(x86, 0);
    asm_sse3(x86->as, scalar(x86, OP_CMPS), XMM0, a, use_rm(x86, 1));
    asm_imm8(x86->as, predicate);
    Reg result = define(x86);
    asm_sse(x86->as, OP_MOVD_OUT, XMM0, in_reg(result));
    asm_alu(x86->as, ALU_AND, 0, in_reg(result), immediate(1));
}

/* Converts into xmm0, which is zeroed first to end the wait for its old value. */
static void convert(X86 *x86, Opcode opcode, Operand from)
{
    asm_sse3(x86->as, OP_XORPS, XMM0, XMM0, in_reg(XMM0));
    asm_sse3(x86->as, opcode, XMM0, XMM0, from);
}

static void lower_convert(X86 *x86)
{
    Reg source = use_reg(x86, 0);
    Opcode opcode = OP_CVTS2S | (is_double(x86) ? P_F3 : P_F2);
    if (host_agrees(x86)) {
        binary(x86->as, opcode, define(x86), source, in_reg(source));
        return;
    }
    convert(x86, opcode, in_reg(source));
    end_checked(x86, &source, 1);
}

static void lower_from_int(X86 *x86)
{
    IrAccess from = (IrAccess)x86->op->imm;
    Reg source = use_reg(x86, 0), converted = source;
    uint8_t *too_big = NULL;
    if (from == IR_U32) {
        asm_op(x86->as, OP_LOAD, RAX, in_reg(source));
        converted = RAX;
    } else if (from == IR_U64) {
        asm_op(x86->as, OP_TEST | WIDE, source, in_reg(source));
        too_big = asm_jump_if(x86->as, CC_S, NULL);
    }
    convert(x86, scalar(x86, OP_CVTSI2S) | (from == IR_S32 ? 0 : WIDE), in_reg(converted));
    if (too_big)
        else_slowly(x86, too_big, &source, 1, XMM0);
    asm_move(x86->as, define(x86), in_reg(XMM0));
}

/* Jumps unless the value is below 2^bits in size and, for an unsigned result, has no sign. */
static uint8_t *jump_unless_below(X86 *x86, Reg source, unsigned bits, bool is_signed)
{
    unsigned bias = is_double(x86) ? 1023 : 127;
    asm_sse(x86->as, OP_MOVD_OUT | (is_double(x86) ? WIDE : 0), source, in_reg(RAX));
    asm_shift(x86->as, SHIFT_SHR, WIDE, RAX, is_double(x86) ? 52 : 23);
    if (is_signed)
        asm_alu(x86->as, ALU_AND, 0, in_reg(RAX), immediate(2 * bias + 1));
    asm_alu(x86->as, ALU_CMP, 0, in_reg(RAX), immediate(bias + bits));
    return asm_jump_if(x86->as, CC_AE, NULL);
}

/* The immediate of roundss and roundsd. */
enum { ROUND_QUIETLY = 8 };
static const uint8_t host_rounds[] = {[IR_ROUND_NEAREST] = 0,
                                      [IR_ROUND_DOWN] = 1,
                                      [IR_ROUND_UP] = 2,
                                      [IR_ROUND_ZERO] = 3,
                                      [IR_ROUND_CURRENT] = 4};

static void lower_round(X86 *x86)
{
    Reg source = use_reg(x86, 0);
    asm_sse3(x86->as, OP_ROUNDS + is_double(x86), define(x86), source, in_reg(source));
    asm_imm8(x86->as, host_rounds[x86->op->aux] | (x86->op->imm ? 0 : ROUND_QUIETLY));
}

static void lower_to_int(X86 *x86)
{
    IrAccess to = (IrAccess)x86->op->imm;
    IrRound round = x86->op->aux;
    bool is_signed = ir_access_signed(to), narrow = ir_access_bytes(to) == 4;
    bool direct = round == IR_ROUND_CURRENT || round == IR_ROUND_ZERO;
    Opcode opcode = scalar(x86, round == IR_ROUND_CURRENT ? OP_CVTS2SI : OP_CVTTS2SI);
    Reg source = use_reg(x86, 0);
    uint8_t *unusual;
    if (is_signed && direct) {
        /* The host answers every invalid case with the least integer. */
        asm_sse(x86->as, opcode | (narrow ? 0 : WIDE), RAX, in_reg(source));
        asm_alu(x86->as, ALU_CMP, narrow ? 0 : WIDE, in_reg(RAX), immediate(1));
        unusual = asm_jump_if(x86->as, CC_O, NULL);
    } else {
        unsigned bits = narrow ? 32U - is_signed : 63;
        unusual = jump_unless_below(x86, source, bits - (round != IR_ROUND_ZERO), is_signed);
        if (!direct) {
            asm_sse3(x86->as, OP_ROUNDS + is_double(x86), XMM0, source, in_reg(source));
            asm_imm8(x86->as, host_rounds[round]);
        }
        asm_sse(x86->as, opcode | WIDE, RAX, in_reg(direct ? source : XMM0));
    }
    else_slowly(x86, unusual, &source, 1, RAX);
    asm_op(x86->as, extending_load(to), define(x86), in_reg(RAX));
}

static bool is_fast(const X86 *x86)
{
    const IrOp *op = x86->op;
    if (!x86->options.hardfp || (op->code == IR_FMA && !x86->as->v3))
        return false;
    if (ir_op_info[op->code].aux != IR_AUX_ROUND)
        return true;
    bool takes_mode = op->code == IR_FTOINT || op->code == IR_FROUND;
    return takes_mode ? op->aux != IR_ROUND_AWAY : op->aux == IR_ROUND_CURRENT;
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
    case IR_FCONVERT: lower_convert(x86); break;
    case IR_FTOINT:   lower_to_int(x86); break;
    case IR_FFROMINT: lower_from_int(x86); break;
    default:          lower_slowly(x86); break;
        /* clang-format on */
    }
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
        lower_sign(x86);
    } else if (family == IR_FAMILY_IEEE) {
        lower_ieee(x86);
    } else if (code == IR_HELPER) {
        lower_slowly(x86);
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
