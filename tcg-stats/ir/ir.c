#include "ir/ir.h"

#include <assert.h>
#include <glib.h>

const IrOpInfo ir_op_info[IR_CODE_COUNT] = {
#define X(name, text, family, types, result, operands, aux, memory, flags) \
    {text, operands, result, IR_T_##types, IR_AUX_##aux, flags, IR_FAMILY_##family, IR_M_##memory},
    IR_OPS(X)
#undef X
};

void ir_reset(IrFunc *func, const IrGuest *guest)
{
    func->guest = guest;
    func->block_count = 0;
    func->op_count = 0;
    func->float_mode = 0;
    ir_emit(func, (IrOp){.code = IR_NOP});
}

void ir_begin_block(IrFunc *func, uint64_t pc)
{
    assert(func->block_count < IR_MAX_BLOCKS && func->op_count + IR_MAX_BLOCK_OPS <= IR_MAX_OPS);
    func->blocks[func->block_count++] =
        (IrBlock){.pc = pc, .first = (IrRef)func->op_count, .caller = IR_OUTSIDE};
}

void ir_end_block(IrFunc *func, IrOp op, uint64_t taken, uint64_t next)
{
    IrBlock *block = &func->blocks[func->block_count - 1];
    block->end = ir_emit(func, op) + 1;
    block->taken = (IrEdge){.pc = taken, .block = IR_OUTSIDE};
    block->next = (IrEdge){.pc = next, .block = IR_OUTSIDE};
    assert(block->end - block->first <= IR_MAX_BLOCK_OPS);
}

unsigned ir_count_ops(const IrFunc *func, const IrBlock *block)
{
    unsigned count = 0;
    for (const IrOp *op = &func->ops[block->first]; op < &func->ops[block->end]; op++) {
        if (op->code == IR_OTHERWISE)
            op = ir_skip_to(op, IR_REJOIN);
        else
            count += !ir_is_mark(op);
    }
    return count;
}

IrType ir_global_type(const IrGuest *guest, unsigned global)
{
    if (ir_is_vector_global(guest, global))
        return IR_VECTOR;
    return guest->globals[global].class == IR_CLASS_INT ? IR_I64 : IR_F64;
}

unsigned ir_lanes(IrCode code)
{
#define V(X, name, text, family, result, operands, aux, lanes, flags) [IR_##name] = IR_L_##lanes,
    static const uint8_t lanes[IR_CODE_COUNT] = {IR_VECTOR_TABLE(V, )};
#undef V
    return lanes[code];
}

IrVector ir_constant_vector(const IrFunc *func, const IrOp *op)
{
    IrVector vector = {0};
    for (unsigned i = 0; i < func->guest->vector_bytes() / sizeof(uint64_t); i++)
        vector.words[i] = (uint64_t)(i < 3 && op->arg[i] ? func->ops[op->arg[i]].imm : op->imm);
    return vector;
}

IrCond ir_swap_cond(IrCond cond)
{
    static const uint8_t swapped[IR_COND_COUNT] = {
        [IR_EQ] = IR_EQ, [IR_NE] = IR_NE,   [IR_LT] = IR_GT,   [IR_GT] = IR_LT,   [IR_GE] = IR_LE,
        [IR_LE] = IR_GE, [IR_LTU] = IR_GTU, [IR_GTU] = IR_LTU, [IR_GEU] = IR_LEU, [IR_LEU] = IR_GEU,
    };
    return swapped[cond];
}

unsigned ir_bits_read(const IrOp *op, int operand, unsigned needed)
{
    unsigned width = op->type == IR_I32 || op->type == IR_F32 ? 32 : 64;
    switch (op->code) {
    case IR_AND:
        if (!op->arg[1] && op->imm > 0)
            width = MIN(width, 64 - (unsigned)__builtin_clzll((uint64_t)op->imm));
        return MIN(needed, width);
    case IR_COPY:
    case IR_ADD:
    case IR_SUB:
    case IR_OR:
    case IR_XOR:
    case IR_NEG:
    case IR_MUL:
    case IR_ADD_SCALED:
        return MIN(needed, width);
    case IR_SHL:
        if (!op->arg[1])
            return MIN(needed, width - ((unsigned)op->imm & (width - 1)));
        return operand == 1 ? 8 : MIN(needed, width);
    case IR_SHR:
    case IR_SAR:
    case IR_ROL:
    case IR_ROR:
        return operand == 1 ? 8 : width;
    case IR_SEXT:
    case IR_ZEXT:
        return MIN(needed, op->aux);
    case IR_STORE:
        return operand == 1 ? 8 * ir_access_bytes(op->aux) : 64;
    case IR_ATOMIC:
    case IR_STORE_IF:
    case IR_CAS:
        return operand == 0 ? 64 : 8 * ir_memory_bytes(op);
    case IR_LOAD:
    case IR_UNBOX:
        return 64;
    case IR_FCONVERT:
        return op->type == IR_F32 ? 64 : 32;
    case IR_FFROMINT:
        return 8 * ir_access_bytes((IrAccess)op->imm);
    default:
        return width;
    }
}

uint8_t ir_guest_flags(const IrFloatPolicy *policy, unsigned flags)
{
    uint8_t bits = 0;
    for (unsigned i = 0; i < IR_FLAG_COUNT; i++)
        bits |= flags & 1U << i ? policy->flag_bits[i] : 0;
    return bits;
}
