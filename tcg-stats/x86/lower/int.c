/* Integer ops. The result's register can be an operand's, so an op of several instructions either
 * reads its operands first or works in rax. */
#include "x86/lower/lower.h"

static void lower_simple(X86 *x86)
{
    bool is_binary = ir_op_info[x86->op->code].operands[1];
    Operand a = use_any(x86, 0), b = is_binary ? use_any(x86, 1) : a;
    emit_simple(x86, x86->op, define(x86), a, b);
}

static void lower_multiply(X86 *x86)
{
    Opcode width = width_of(x86->op);
    Operand a = use_rm(x86, 0), b = use_any(x86, 1);
    Reg result = define(x86);
    if (b.kind == OPERAND_IMM) {
        asm_op_imm(x86->as, OP_IMUL_IMM | width, result, a, b.value, 4);
        return;
    }
    if (!is_reg(b, result))
        asm_move(x86->as, result, a);
    asm_op(x86->as, OP_IMUL | width, result, is_reg(b, result) ? a : b);
}

static void lower_shift(X86 *x86, Shift shift, Opcode bmi)
{
    Opcode width = width_of(x86->op);
    if (!x86->op->arg[1]) {
        Operand a = use_any(x86, 0);
        emit_simple(x86, x86->op, define(x86), a, a);
    } else if (bmi && x86->as->v3) {
        Operand a = use_rm(x86, 0);
        Reg count = use_reg_or_rax(x86, 1);
        asm_vex(x86->as, bmi | width, define(x86), count, a);
    } else {
        clobber(x86, RCX);
        asm_move_sized(x86->as, width, RAX, use_any(x86, 0));
        asm_move(x86->as, RCX, use_any(x86, 1));
        asm_op(x86->as, OP_SHIFT_CL | width, (int)shift, in_reg(RAX));
        asm_move(x86->as, define(x86), in_reg(RAX));
    }
}

static void lower_multiply_high(X86 *x86, int how)
{
    clobber(x86, RDX);
    asm_move(x86->as, RAX, use_any(x86, 0));
    asm_op(x86->as, OP_UNARY | WIDE, how, use_rm(x86, 1));
    asm_move(x86->as, define(x86), in_reg(RDX));
}

/* With the dividend in rax, leaves in rax and rdx the answers for a divisor of 0, or if signed also
 * of -1, on which the host's instruction can trap. */
static void divide_specially(Asm *as, const IrOp *op, Reg divisor, bool is_signed)
{
    Opcode width = width_of(op);
    asm_move_sized(as, width, RDX, in_reg(RAX));
    asm_move_sized(as, width, RAX, immediate(op->imm));
    if (!is_signed)
        return;
    asm_op(as, OP_TEST | width, divisor, in_reg(divisor));
    uint8_t *by_zero = asm_skip_if(as, CC_E);
    asm_move(as, RAX, in_reg(RDX));
    asm_op(as, OP_UNARY | width, UNARY_NEG, in_reg(RAX));
    asm_move(as, RDX, immediate(0));
    asm_land(as, by_zero);
}

static void lower_divide(X86 *x86, bool is_signed, Reg answer)
{
    Opcode width = width_of(x86->op);
    clobber(x86, RDX);
    Reg divisor = use_reg(x86, 1);
    asm_move(x86->as, RAX, use_any(x86, 0));
    asm_op(x86->as, OP_LEA | width, RDX, at_base(divisor, is_signed));
    asm_alu(x86->as, ALU_CMP, width, in_reg(RDX), immediate(is_signed));
    uint8_t *special = asm_jump_if(x86->as, CC_BE, NULL);
    if (is_signed)
        asm_plain(x86->as, OP_CDQ | width, RAX);
    else
        asm_alu(x86->as, ALU_XOR, 0, in_reg(RDX), in_reg(RDX));
    asm_op(x86->as, OP_UNARY | width, is_signed ? UNARY_IDIV : UNARY_DIV, in_reg(divisor));
    begin_cold_from(x86, special);
    divide_specially(x86->as, x86->op, divisor, is_signed);
    end_cold(x86, true);
    asm_move(x86->as, define(x86), in_reg(answer));
}

static void lower_unary(X86 *x86, Opcode opcode)
{
    Operand a = use_rm(x86, 0);
    asm_op(x86->as, opcode, define(x86), a);
}

static void lower_count_zeros(X86 *x86, bool leading)
{
    Opcode width = width_of(x86->op);
    if (x86->as->v3) {
        lower_unary(x86, (leading ? OP_LZCNT : OP_TZCNT) | width);
        return;
    }
    int bits = width ? 64 : 32;
    asm_op(x86->as, (leading ? OP_BSR : OP_BSF) | width, RAX, use_rm(x86, 0));
    uint8_t *found = asm_skip_if(x86->as, CC_NE);
    asm_move(x86->as, RAX, immediate(leading ? 2 * bits - 1 : bits));
    asm_land(x86->as, found);
    if (leading)
        asm_alu(x86->as, ALU_XOR, 0, in_reg(RAX), immediate(bits - 1));
    asm_move(x86->as, define(x86), in_reg(RAX));
}

static void test_mask(Asm *as, Opcode width, Operand a, Operand mask)
{
    if (mask.kind != OPERAND_IMM)
        asm_op(as, OP_TEST | width, (a.kind == OPERAND_REG ? a : mask).reg,
               a.kind == OPERAND_REG ? mask : a);
    else if (mask.value == (uint8_t)mask.value)
        asm_op_imm(as, OP_UNARY8, UNARY_TEST, a, mask.value, 1);
    else
        asm_op_imm(as, OP_UNARY | width, UNARY_TEST, a, mask.value, 4);
}

Cc lower_compare(X86 *x86)
{
    Operand a, b;
    const IrOp *mask = use_test(x86, &a, &b);
    if (mask) {
        test_mask(x86->as, width_of(mask) & width_of(x86->op), a, b);
        return x86->op->aux == IR_EQ ? CC_E : CC_NE;
    }
    a = use_any(x86, 0);
    return emit_compare(x86->as, x86->op, a, use_any(x86, 1));
}

/* Tests a select's first operand, and returns when that is not zero. */
static Cc lower_condition(X86 *x86)
{
    Operand a, b;
    const IrOp *test = use_test(x86, &a, &b);
    if (!test)
        return emit_compare(x86->as, &(IrOp){.type = x86->op->type, .aux = IR_NE}, use_any(x86, 0),
                            immediate(0));
    if (test->code == IR_CMP)
        return emit_compare(x86->as, test, a, b);
    test_mask(x86->as, width_of(test) & width_of(x86->op), a, b);
    return CC_NE;
}

/* The result is `chosen` if the condition holds. Moves keep the flags. */
static void choose(X86 *x86, Cc cc, Operand chosen, Operand other)
{
    Reg result = define(x86);
    if (is_reg(chosen, result) || (chosen.kind == OPERAND_IMM && !is_reg(other, result))) {
        Operand kept = chosen;
        chosen = other;
        other = kept;
        cc ^= 1;
    }
    if (chosen.kind == OPERAND_IMM) {
        asm_move(x86->as, RAX, chosen);
        chosen = in_reg(RAX);
    }
    asm_move(x86->as, result, other);
    asm_op(x86->as, OP_CMOV | width_of(x86->op) | cc, result, chosen);
}

static void lower_pick(X86 *x86)
{
    Operand a = use_any(x86, 0), b = use_any(x86, 1);
    choose(x86, emit_compare(x86->as, x86->op, a, b), a, b);
}

static void lower_select(X86 *x86)
{
    Cc cc = lower_condition(x86);
    Operand chosen = use_place(x86, 1);
    choose(x86, cc, chosen, use_place(x86, 2));
}

/* The result's register, with the operand in it. */
static Reg in_place(X86 *x86)
{
    Operand a = use_any(x86, 0);
    Reg result = define(x86);
    asm_move(x86->as, result, a);
    return result;
}

static void lower_crc(X86 *x86)
{
    Operand data = use_rm(x86, 1);
    unsigned size = x86->op->aux & 3;
    asm_move(x86->as, RAX, use_any(x86, 0));
    if (size == IR_U16)
        asm_imm8(x86->as, 0x66); /* a prefix beside the opcode's own */
    Opcode opcode = size == IR_U8 ? (OP_CRC32 - 1) | BYTE_RM : OP_CRC32;
    asm_op(x86->as, opcode | (size == IR_U64 ? WIDE : 0), RAX, data);
    asm_move(x86->as, define(x86), in_reg(RAX));
}

void lower_int(X86 *x86)
{
    const IrOp *op = x86->op;
    switch (op->code) {
    /* clang-format off */
    case IR_ADD:
    case IR_SUB:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_ADD_SCALED:
    case IR_CMP:
    case IR_SEXT:
    case IR_ZEXT:       lower_simple(x86); break;
    case IR_SHL:        lower_shift(x86, SHIFT_SHL, OP_SHLX); break;
    case IR_SHR:        lower_shift(x86, SHIFT_SHR, OP_SHRX); break;
    case IR_SAR:        lower_shift(x86, SHIFT_SAR, OP_SARX); break;
    case IR_ROL:        lower_shift(x86, SHIFT_ROL, 0); break;
    case IR_ROR:        lower_shift(x86, SHIFT_ROR, 0); break;
    case IR_MUL:        lower_multiply(x86); break;
    case IR_MULH:       lower_multiply_high(x86, UNARY_IMUL); break;
    case IR_MULHU:      lower_multiply_high(x86, UNARY_MUL); break;
    case IR_DIV:        lower_divide(x86, true, RAX); break;
    case IR_DIVU:       lower_divide(x86, false, RAX); break;
    case IR_REM:        lower_divide(x86, true, RDX); break;
    case IR_REMU:       lower_divide(x86, false, RDX); break;
    case IR_CLZ:        lower_count_zeros(x86, true); break;
    case IR_CTZ:        lower_count_zeros(x86, false); break;
    case IR_POPCOUNT:   lower_unary(x86, OP_POPCNT | width_of(op)); break;
    case IR_CRC32C:     lower_crc(x86); break;
    case IR_PICK:       lower_pick(x86); break;
    case IR_SELECT:     lower_select(x86); break;
    case IR_HOLDS:      lower_holds(x86); break;
    /* clang-format on */
    case IR_NEG:
        asm_op(x86->as, OP_UNARY | width_of(op), UNARY_NEG, in_reg(in_place(x86)));
        break;
    case IR_BSWAP:
        asm_plain(x86->as, OP_BSWAP | width_of(op), in_place(x86));
        break;
    default:
        g_assert_not_reached();
    }
}
