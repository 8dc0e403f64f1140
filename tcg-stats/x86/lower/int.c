/* Integer ops. The result's register can be an operand's, so an op of several instructions either
 * reads its operands first or works in rax. */
#include "x86/lower/lower.h"

static void move_sized(Asm *as, Opcode width, Reg to, Operand from)
{
    if (width)
        asm_move(as, to, from);
    else if (from.kind == OPERAND_IMM)
        asm_move(as, to, immediate((uint32_t)from.value));
    else
        asm_op(as, OP_LOAD, to, from);
}

/* For a two-address instruction: a register that has the first operand, and is not the second. */
static Reg prepare(X86 *x86, Reg result, Operand *a, Operand *b)
{
    if (is_reg(*b, result) && !is_reg(*a, result)) {
        if (ir_op_info[x86->op->code].flags & IR_COMMUTES) {
            *b = *a;
            return result;
        }
        result = RAX;
    }
    asm_move(x86->as, result, *a);
    return result;
}

static void lower_alu(X86 *x86, Alu alu)
{
    Opcode width = width_of(x86->op);
    Operand a = use_any(x86, 0), b = use_any(x86, 1);
    Reg result = define(x86);
    if (alu == ALU_ADD && a.kind == OPERAND_REG && b.kind != OPERAND_MEM && !is_reg(a, result) &&
        !is_reg(b, result)) {
        Operand sum =
            b.kind == OPERAND_IMM ? at_base(a.reg, b.value) : at_index(a.reg, b.reg, 0, 0);
        asm_op(x86->as, OP_LEA | width, result, sum);
        return;
    }
    Reg work = prepare(x86, result, &a, &b);
    asm_alu(x86->as, alu, width, in_reg(work), b);
    asm_move(x86->as, result, in_reg(work));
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
    prepare(x86, result, &a, &b);
    asm_op(x86->as, OP_IMUL | width, result, b);
}

static void lower_shift(X86 *x86, Shift shift, Opcode bmi)
{
    Opcode width = width_of(x86->op);
    if (!x86->op->arg[1]) {
        unsigned count = (unsigned)x86->op->imm & (width ? 63 : 31);
        Operand a = use_any(x86, 0);
        Reg result = define(x86);
        if (shift == SHIFT_SHL && count <= 3 && a.kind == OPERAND_REG && a.reg != result) {
            Operand scaled =
                count == 1 ? at_index(a.reg, a.reg, 0, 0) : at_index(NO_REG, a.reg, count, 0);
            asm_op(x86->as, OP_LEA | width, result, scaled);
            return;
        }
        move_sized(x86->as, count ? WIDE : width, result, a);
        if (count)
            asm_shift(x86->as, shift, width, result, count);
    } else if (bmi && x86->as->v3) {
        Operand a = use_rm(x86, 0);
        Reg count = use_reg_or_rax(x86, 1);
        asm_vex(x86->as, bmi | width, define(x86), count, a);
    } else {
        clobber(x86, RCX);
        move_sized(x86->as, width, RAX, use_any(x86, 0));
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
static void divide_specially(Asm *as, Opcode width, Reg divisor, bool is_signed)
{
    move_sized(as, width, RDX, in_reg(RAX));
    move_sized(as, width, RAX, immediate(-1));
    if (!is_signed)
        return;
    asm_op(as, OP_TEST | width, divisor, in_reg(divisor));
    uint8_t *by_zero = asm_skip_if(as, CC_E);
    asm_op(as, OP_IMUL | width, RAX, in_reg(RDX));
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
    divide_specially(x86->as, width, divisor, is_signed);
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

static Cc condition_code(IrCond cond)
{
    static const uint8_t codes[IR_COND_COUNT] = {
        [IR_EQ] = CC_E,  [IR_NE] = CC_NE, [IR_LT] = CC_L,   [IR_GE] = CC_GE, [IR_GT] = CC_G,
        [IR_LE] = CC_LE, [IR_LTU] = CC_B, [IR_GEU] = CC_AE, [IR_GTU] = CC_A, [IR_LEU] = CC_BE,
    };
    return codes[cond];
}

static void compare(Asm *as, Operand a, Operand b)
{
    if (a.kind == OPERAND_IMM || (a.kind == OPERAND_MEM && b.kind == OPERAND_MEM)) {
        asm_move(as, RAX, a);
        a = in_reg(RAX);
    }
    if (a.kind == OPERAND_REG && b.kind == OPERAND_IMM && !b.value)
        asm_op(as, OP_TEST | WIDE, a.reg, a);
    else
        asm_alu(as, ALU_CMP, WIDE, a, b);
}

Cc lower_compare(X86 *x86)
{
    Operand a = use_any(x86, 0), b = use_any(x86, 1);
    compare(x86->as, a, b);
    return condition_code(x86->op->aux);
}

static void lower_choice(X86 *x86)
{
    bool picks = x86->op->code == IR_PICK;
    Operand first = use_rm(x86, 0), second = use_rm(x86, 1);
    compare(x86->as, first, picks ? second : immediate(0));
    asm_move(x86->as, RAX, picks ? second : use_any(x86, 2));
    asm_op(x86->as, OP_CMOV | WIDE | (picks ? condition_code(x86->op->aux) : CC_NE), RAX,
           picks ? first : second);
    asm_move(x86->as, define(x86), in_reg(RAX));
}

/* The result's register, with the operand in it. */
static Reg in_place(X86 *x86)
{
    Operand a = use_any(x86, 0);
    Reg result = define(x86);
    asm_move(x86->as, result, a);
    return result;
}

static void lower_add_scaled(X86 *x86)
{
    Reg index = use_reg_or_rax(x86, 0);
    Operand base = use_any(x86, 1);
    if (base.kind == OPERAND_MEM && index != RAX) {
        asm_move(x86->as, RAX, base);
        base = in_reg(RAX);
    }
    Reg result = define(x86);
    Reg work = base.kind == OPERAND_MEM ? RAX : result;
    int64_t offset = base.kind == OPERAND_IMM ? base.value : 0;
    Reg base_reg = base.kind == OPERAND_REG ? base.reg : NO_REG;
    asm_op(x86->as, OP_LEA | WIDE, work, at_index(base_reg, index, x86->op->aux, offset));
    if (base.kind == OPERAND_MEM)
        asm_alu(x86->as, ALU_ADD, WIDE, in_reg(work), base);
    asm_move(x86->as, result, in_reg(work));
}

Opcode extending_load(IrAccess access)
{
    static const Opcode loads[IR_ACCESS_COUNT] = {
        OP_MOVZX8, OP_MOVZX16, OP_LOAD,    OP_LOAD | WIDE,
        OP_MOVSX8, OP_MOVSX16, OP_MOVSX32, OP_LOAD | WIDE,
    };
    return loads[access];
}

void lower_int(X86 *x86)
{
    const IrOp *op = x86->op;
    switch (op->code) {
    /* clang-format off */
    case IR_ADD:        lower_alu(x86, ALU_ADD); break;
    case IR_SUB:        lower_alu(x86, ALU_SUB); break;
    case IR_AND:        lower_alu(x86, ALU_AND); break;
    case IR_OR:         lower_alu(x86, ALU_OR); break;
    case IR_XOR:        lower_alu(x86, ALU_XOR); break;
    case IR_ADD_SCALED: lower_add_scaled(x86); break;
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
    case IR_PICK:
    case IR_SELECT:     lower_choice(x86); break;
    /* clang-format on */
    case IR_SEXT:
    case IR_ZEXT:
        lower_unary(x86, extending_load((op->code == IR_SEXT ? IR_S8 : IR_U8) + op->aux / 16));
        break;
    case IR_NEG:
        asm_op(x86->as, OP_UNARY | width_of(op), UNARY_NEG, in_reg(in_place(x86)));
        break;
    case IR_BSWAP:
        asm_plain(x86->as, OP_BSWAP | WIDE, in_place(x86));
        break;
    case IR_CMP:
        asm_op(x86->as, OP_SETCC | lower_compare(x86), 0, in_reg(RAX));
        asm_op(x86->as, OP_MOVZX8, define(x86), in_reg(RAX));
        break;
    default:
        g_assert_not_reached();
    }
}
