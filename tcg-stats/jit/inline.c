/* Decides which calls a region follows into their callees: those whose likely paths are short. */
#include "jit/internal.h"

enum {
    MAX_INLINED_BLOCKS = 32,
    MAX_INLINED_INSNS = 60, /* along all its likely paths */
    CALL_INSNS = 20,        /* what a call among them counts as */
};

/* Paths less likely than the first are not followed. Together they may not pass the second. */
static const float LEAST_PATH = 0.02F, MOST_LOST = 0.1F;

typedef struct {
    uint64_t pc;
    float chance;
} Path;

bool is_worth_inlining(const JitThread *thread, uint64_t callee, uint32_t mode)
{
    Path paths[MAX_INLINED_BLOCKS + 1] = {{callee, 1}};
    const Block *seen[MAX_INLINED_BLOCKS];
    unsigned count = 1, seen_count = 0, insns = 0;
    float lost = 0;
    while (count) {
        Path path = paths[--count];
        Block *block = path.chance < LEAST_PATH ? NULL : block_to_join(thread->jit, path.pc, mode);
        if (!block || block->last_op == IR_EXIT || block->last_op == IR_TRAP) {
            lost += path.chance;
            continue;
        }
        unsigned place = 0;
        while (place < seen_count && seen[place] != block)
            place++;
        if (place < seen_count)
            continue;
        insns += block->insn_count;
        if (block->last_op == IR_CALL || block->last_op == IR_CALL_TO)
            insns += CALL_INSNS;
        if (insns > MAX_INLINED_INSNS || seen_count == MAX_INLINED_BLOCKS)
            return false;
        seen[seen_count++] = block;
        float next = block->last_op == IR_BRANCH ? heat_chance(thread, block) : block->next != 0;
        if (block->next)
            paths[count++] = (Path){block->next, path.chance * next};
        if (block->last_op == IR_BRANCH || block->last_op == IR_JUMP)
            paths[count++] = (Path){block->taken, path.chance * (1 - next)};
    }
    return lost <= MOST_LOST;
}
