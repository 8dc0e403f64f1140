/* The ops that can be deferred. Each is emitted from operands that are anywhere, with no help from
 * the allocator, so that a side exit or a probe can work one out too. */
#include "x86/core/backend.h"

static void emit_alu(Asm *as, const IrOp *op, Alu alu, Reg result, Operand a, Operand b)
{
    Opcode width = width_of(op);
    if (alu == ALU_ADD && a.kind == OPERAND_REG && b.kind != OPERAND_MEM && !is_reg(a, result) &&
        !is_reg(b, result)) {
        Operand sum =
            b.kind == OPERAND_IMM ? at_base(a.reg, b.value) : at_index(a.reg, b.reg, 0, 0);
        asm_op(as, OP_LEA | width, result, sum);
        return;
    }
    if (alu == ALU_AND && b.kind == OPERAND_IMM && b.value >= 0)
        width = 0;
    if (!is_reg(b, result) || is_reg(a, result)) {
        asm_move(as, result, a);
        asm_alu(as, alu, width, in_reg(result), b);
    } else if (alu != ALU_SUB) {
        asm_alu(as, alu, width, in_reg(result), a);
    } else {
        asm_op(as, OP_UNARY | width, UNARY_NEG, b);
        asm_alu(as, ALU_ADD, width, in_reg(result), a);
    }
}

static void emit_shift(Asm *as, const IrOp *op, Shift shift, Reg result, Operand a)
{
    Opcode width = width_of(op);
    unsigned count = (unsigned)op->imm & (width ? 63 : 31);
    if (shift == SHIFT_SHL && count <= 3 && a.kind == OPERAND_REG && a.reg != result) {
        Operand scaled =
            count == 1 ? at_index(a.reg, a.reg, 0, 0) : at_index(NO_REG, a.reg, count, 0);
        asm_op(as, OP_LEA | width, result, scaled);
        return;
    }
    if (shift == SHIFT_ROR && as->v3 && a.kind != OPERAND_IMM) {
        asm_vex(as, OP_RORX | width, result, XMM0, a);
        asm_imm8(as, count);
        return;
    }
    asm_move_sized(as, count ? WIDE : width, result, a);
    if (count)
        asm_shift(as, shift, width, result, count);
}

static void emit_add_scaled(Asm *as, unsigned scale, Reg result, Operand index, Operand base)
{
    Reg work = is_reg(index, result) || is_reg(base, result) ? RAX : result;
    if (index.kind != OPERAND_REG) {
        asm_move(as, work, index);
        index = in_reg(work);
    } else if (base.kind == OPERAND_MEM) {
        asm_move(as, work, base);
        base = in_reg(work);
    }
    Reg base_reg = base.kind == OPERAND_REG ? base.reg : NO_REG;
    int64_t offset = base.kind == OPERAND_IMM ? base.value : 0;
    asm_op(as, OP_LEA | WIDE, result, at_index(base_reg, index.reg, scale, offset));
    if (base.kind == OPERAND_MEM)
        asm_alu(as, ALU_ADD, WIDE, in_reg(result), base);
}

Opcode extending_load(IrAccess access)
{
    static const Opcode loads[IR_ACCESS_COUNT] = {
        OP_MOVZX8, OP_MOVZX16, OP_LOAD,    OP_LOAD | WIDE,
        OP_MOVSX8, OP_MOVSX16, OP_MOVSX32, OP_LOAD | WIDE,
    };
    return loads[access];
}

static void emit_extension(Asm *as, const IrOp *op, Reg result, Operand a)
{
    if (a.kind == OPERAND_IMM) {
        asm_move(as, result, a);
        a = in_reg(result);
    }
    asm_op(as, extending_load((op->code == IR_SEXT ? IR_S8 : IR_U8) + op->aux / 16), result, a);
}

Cc emit_compare(Asm *as, const IrOp *op, Operand a, Operand b)
{
    static const uint8_t codes[IR_COND_COUNT] = {
        [IR_EQ] = CC_E,  [IR_NE] = CC_NE, [IR_LT] = CC_L,   [IR_GE] = CC_GE, [IR_GT] = CC_G,
        [IR_LE] = CC_LE, [IR_LTU] = CC_B, [IR_GEU] = CC_AE, [IR_GTU] = CC_A, [IR_LEU] = CC_BE,
    };
    if (a.kind == OPERAND_IMM || (a.kind == OPERAND_MEM && b.kind == OPERAND_MEM)) {
        asm_move(as, RAX, a);
        a = in_reg(RAX);
    }
    if (a.kind == OPERAND_REG && b.kind == OPERAND_IMM && !b.value)
        asm_op(as, OP_TEST | width_of(op), a.reg, a);
    else
        asm_alu(as, ALU_CMP, width_of(op), a, b);
    return codes[op->aux];
}

static void emit_truth(Asm *as, const IrOp *op, Reg result, Operand a, Operand b)
{
    asm_op(as, OP_SETCC | emit_compare(as, op, a, b), 0, in_reg(RAX));
    asm_op(as, OP_MOVZX8, result, in_reg(RAX));
}

static void emit_box(X86 *x86, Reg result, Operand a)
{
    if (a.kind != OPERAND_REG)
        asm_move(x86->as, result, a);
    const X86Constants *constants = x86->stubs.constants;
    bool ones = x86->guest->floats.boxes_with_ones;
    asm_sse3(x86->as, ones ? OP_ORPS : OP_ANDPS, result, a.kind == OPERAND_REG ? a.reg : result,
             at_near(ones ? constants->upper_half : constants->lower_half));
}

static void emit_canonical(X86 *x86, const IrOp *op, Reg result, Operand a)
{
    bool is_double = op->type == IR_F64;
    if (is_double)
        asm_move(x86->as, result, a);
    else
        emit_box(x86, result, a);
    Operand nan = at_near(x86->stubs.constants->nan[is_double]);
    asm_sse(x86->as, OP_UCOMIS | (is_double ? P_66 : 0), result, in_reg(result));
    if (x86->as == &x86->halves[X86_COLD]) {
        uint8_t *number = asm_skip_if(x86->as, CC_NP);
        asm_move(x86->as, result, nan);
        asm_land(x86->as, number);
    } else {
        begin_cold_if(x86, CC_P);
        asm_move(x86->as, result, nan);
        end_cold(x86, true);
    }
}

static void emit_scalar(X86 *x86, const IrOp *op, Reg result, Operand a)
{
    enum { ONLY_FIRST_LANE = 0x0e };
    if (op->aux == IR_U64) {
        asm_sse(x86->as, OP_MOVQ_LOAD, result, a);
    } else if (a.kind != OPERAND_REG) {
        asm_sse(x86->as, OP_MOVD_IN, result, a);
    } else {
        asm_sse3(x86->as, OP_INSERTPS, result, a.reg, a);
        asm_imm8(x86->as, ONLY_FIRST_LANE);
    }
}

void emit_simple(X86 *x86, const IrOp *op, Reg result, Operand a, Operand b)
{
    Asm *as = x86->as;
    switch (op->code) {
    /* clang-format off */
    case IR_ADD:        emit_alu(as, op, ALU_ADD, result, a, b); break;
    case IR_SUB:        emit_alu(as, op, ALU_SUB, result, a, b); break;
    case IR_AND:        emit_alu(as, op, ALU_AND, result, a, b); break;
    case IR_OR:         emit_alu(as, op, ALU_OR, result, a, b); break;
    case IR_XOR:        emit_alu(as, op, ALU_XOR, result, a, b); break;
    case IR_SHL:        emit_shift(as, op, SHIFT_SHL, result, a); break;
    case IR_SHR:        emit_shift(as, op, SHIFT_SHR, result, a); break;
    case IR_SAR:        emit_shift(as, op, SHIFT_SAR, result, a); break;
    case IR_ROL:        emit_shift(as, op, SHIFT_ROL, result, a); break;
    case IR_ROR:        emit_shift(as, op, SHIFT_ROR, result, a); break;
    case IR_ADD_SCALED: emit_add_scaled(as, op->aux, result, a, b); break;
    case IR_CMP:        emit_truth(as, op, result, a, b); break;
    case IR_SEXT:
    case IR_ZEXT:       emit_extension(as, op, result, a); break;
    case IR_BOX:        emit_box(x86, result, a); break;
    case IR_FCANON:     emit_canonical(x86, op, result, a); break;
    case IR_VLOW:       asm_move(as, result, a); break;
    case IR_VSCALAR:    emit_scalar(x86, op, result, a); break;
    default:            g_assert_not_reached();
        /* clang-format on */
    }
}
