/* Finds the blocks that may change the guest's stack, for -calls: those that give the stack pointer
 * a value that does not come from the one that it had. */
#include "jit/internal.h"

bool sets_stack_pointer_afresh(const IrFunc *func, const IrBlock *block)
{
    unsigned stack_pointer = func->guest->stack_pointer;
    bool global_follows[IR_MAX_GLOBALS] = {false}, value_follows[IR_MAX_BLOCK_OPS];
    global_follows[stack_pointer] = true;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        const IrOp *op = &func->ops[ref];
        bool follows = op->code == IR_GET && global_follows[op->aux];
        for (size_t i = 0; !ir_memory(op) && i < G_N_ELEMENTS(op->arg); i++)
            follows |= op->arg[i] && value_follows[op->arg[i] - block->first];
        value_follows[ref - block->first] = follows;
        if (op->code == IR_SET && op->aux == stack_pointer && !follows)
            return true;
        if (op->code == IR_SET)
            global_follows[op->aux] = follows;
    }
    return false;
}

void report_switches(JitThread *thread, unsigned count)
{
    Block *const *blocks = thread->jit->work.blocks;
    for (unsigned i = 0; thread->jit->recording.calls && i < count; i++)
        if (blocks[i]->switches)
            rec_may_switch_stacks(thread->rec, blocks[i]->pc);
}
