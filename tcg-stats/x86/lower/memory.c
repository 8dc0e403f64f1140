/* Ops that can stop in the middle of a block: guest memory accesses and conditional traps. None
 * writes its result's register before the last instruction that can fault. */
#include "x86/lower/lower.h"

static void lower_load(X86 *x86)
{
    const IrOp *op = x86->op;
    Operand address = use_address(x86);
    Reg result = define_after_fault(x86);
    if (op->type == IR_I64) {
        asm_op(x86->as, extending_load(op->aux), result, address);
    } else if (op->type == IR_F64) {
        asm_move(x86->as, result, address);
    } else {
        asm_sse(x86->as, OP_MOVD_IN, result, address);
    }
}

static void lower_store(X86 *x86)
{
    static const Opcode from_reg[] = {OP_STORE8, P_66 | OP_STORE, OP_STORE, WIDE | OP_STORE};
    static const Opcode from_imm[] = {OP_STORE8_IMM, P_66 | OP_STORE_IMM, OP_STORE_IMM,
                                      WIDE | OP_STORE_IMM};
    unsigned size = x86->op->aux & 3;
    Operand value = use_reg_or_imm(x86, 1);
    Operand address = use_address(x86);
    alloc_can_stop(x86);
    if (value.kind == OPERAND_IMM)
        asm_op_imm(x86->as, from_imm[size], 0, address, value.value, MIN(1U << size, 4));
    else if (value.reg < XMM0)
        asm_op(x86->as, from_reg[size], value.reg, address);
    else
        asm_sse(x86->as, x86->op->type == IR_F32 ? OP_MOVD_OUT : OP_MOVQ_STORE, value.reg, address);
}

/* work = what an atomic op stores, from the old contents in rax and its operand. */
static void combine(Asm *as, const IrOp *op, Reg work, Reg operand)
{
    static const uint8_t alus[IR_ATOMIC_COUNT] = {
        [IR_ATOMIC_AND] = ALU_AND, [IR_ATOMIC_OR] = ALU_OR, [IR_ATOMIC_XOR] = ALU_XOR};
    static const uint8_t keeps_old[IR_ATOMIC_COUNT] = {[IR_ATOMIC_MIN] = CC_G,
                                                       [IR_ATOMIC_MAX] = CC_L,
                                                       [IR_ATOMIC_MINU] = CC_A,
                                                       [IR_ATOMIC_MAXU] = CC_B};
    asm_move(as, work, in_reg(operand));
    if (op->aux < IR_ATOMIC_MIN) {
        asm_alu(as, alus[op->aux], width_of(op), in_reg(work), in_reg(RAX));
        return;
    }
    asm_op(as, at_size_of(op, OP_CMP), work, in_reg(RAX));
    asm_op(as, OP_CMOV | keeps_old[op->aux] | width_of(op), work, in_reg(RAX));
}

/* Loads as many bytes as an atomic op has. */
static void take_contents(X86 *x86, Reg to, Operand from)
{
    asm_op(x86->as, extending_load((IrAccess)(x86->op->type - IR_I8)), to, from);
}

static void lower_atomic(X86 *x86)
{
    const IrOp *op = x86->op;
    Operand address = at_base(use_reg(x86, 0), 0);
    Reg operand = use_reg(x86, 1);
    if (op->aux == IR_ATOMIC_SWAP || op->aux == IR_ATOMIC_ADD) {
        asm_move(x86->as, RAX, in_reg(operand));
        alloc_can_stop(x86);
        asm_op(x86->as, at_size_of(op, op->aux == IR_ATOMIC_ADD ? OP_XADD : OP_XCHG), RAX, address);
    } else {
        Reg work = clobber_any(x86, IR_CLASS_INT);
        alloc_can_stop(x86);
        take_contents(x86, RAX, address);
        const uint8_t *again = x86->as->at;
        combine(x86->as, op, work, operand);
        asm_op(x86->as, at_size_of(op, OP_CMPXCHG), work, address);
        asm_jump_if(x86->as, CC_NE, again);
    }
    take_contents(x86, define(x86), in_reg(RAX));
}

static void lower_store_if(X86 *x86)
{
    Reg address = use_reg(x86, 0), replacement = use_reg(x86, 2);
    asm_move(x86->as, RAX, use_any(x86, 1));
    /* Borrows, and so leaves the zero flag clear, only for address 0. */
    asm_alu(x86->as, ALU_CMP, WIDE, in_reg(address), immediate(1));
    uint8_t *no_address = asm_skip_if(x86->as, CC_B);
    alloc_can_stop(x86);
    asm_op(x86->as, at_size_of(x86->op, OP_CMPXCHG), replacement, at_base(address, 0));
    asm_land(x86->as, no_address);
    asm_op(x86->as, OP_SETCC | CC_E, 0, in_reg(RAX));
    asm_op(x86->as, OP_MOVZX8, define(x86), in_reg(RAX));
}

static void lower_cas(X86 *x86)
{
    Reg address = use_reg(x86, 0), replacement = use_reg(x86, 2);
    asm_move(x86->as, RAX, use_any(x86, 1));
    alloc_can_stop(x86);
    asm_op(x86->as, at_size_of(x86->op, OP_CMPXCHG), replacement, at_base(address, 0));
    take_contents(x86, define(x86), in_reg(RAX));
}

static void lower_stop_if(X86 *x86)
{
    bool traps = x86->op->code == IR_TRAP_IF;
    Operand reported = traps ? use_any(x86, 1) : in_reg(RAX);
    Reg condition = use_reg_or_rax(x86, 0);
    asm_op(x86->as, OP_TEST | WIDE, condition, in_reg(condition));
    begin_cold_if(x86, CC_NE);
    asm_move(x86->as, RAX, reported);
    emit_stop(x86, traps ? x86->op->aux : X86_CAUSE_LEAVE);
    end_cold(x86, false);
}

void lower_memory(X86 *x86)
{
    switch (x86->op->code) {
    /* clang-format off */
    case IR_LOAD:     lower_load(x86); break;
    case IR_STORE:    lower_store(x86); break;
    case IR_ATOMIC:   lower_atomic(x86); break;
    case IR_STORE_IF: lower_store_if(x86); break;
    case IR_CAS:      lower_cas(x86); break;
    case IR_TRAP_IF:
    case IR_LEAVE_IF: lower_stop_if(x86); break;
    /* clang-format on */
    case IR_FENCE: /* a locked instruction orders as mfence does, and costs less */
        asm_alu(x86->as, ALU_OR, LOCK, FRAME(cause), immediate(0));
        break;
    default:
        g_assert_not_reached();
    }
}
