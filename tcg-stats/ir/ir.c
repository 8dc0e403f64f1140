#include "ir/ir.h"

#include <assert.h>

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
    ir_emit(func, (IrOp){.code = IR_NOP});
}

void ir_begin_block(IrFunc *func, uint64_t pc)
{
    assert(func->block_count < IR_MAX_BLOCKS && func->op_count + IR_MAX_BLOCK_OPS <= IR_MAX_OPS);
    func->blocks[func->block_count++] = (IrBlock){.pc = pc, .first = (IrRef)func->op_count};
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
    for (IrRef ref = block->first; ref < block->end; ref++)
        count += !ir_is_mark(&func->ops[ref]);
    return count;
}

IrCond ir_swap_cond(IrCond cond)
{
    static const uint8_t swapped[IR_COND_COUNT] = {
        [IR_EQ] = IR_EQ, [IR_NE] = IR_NE,   [IR_LT] = IR_GT,   [IR_GT] = IR_LT,   [IR_GE] = IR_LE,
        [IR_LE] = IR_GE, [IR_LTU] = IR_GTU, [IR_GTU] = IR_LTU, [IR_GEU] = IR_LEU, [IR_LEU] = IR_GEU,
    };
    return swapped[cond];
}
