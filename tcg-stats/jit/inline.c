/* Decides which calls a region follows into their callees: those that soon return, or that jump on
 * as a PLT stub does. */
#include "jit/internal.h"

enum { MAX_INLINED_INSNS = 40 }; /* along all its paths */

/* Paths less likely than the first are not followed. Those that end must add up to the second. */
static const float LEAST_PATH = 0.02F, LEAST_CHANCE = 0.9F;

typedef struct {
    uint64_t pc;
    float chance;
} Path;

bool is_worth_inlining(const JitThread *thread, const Block *call)
{
    Path paths[MAX_INLINED_INSNS + 1] = {{call->taken, 1}};
    unsigned count = 1, insns = 0;
    float ends = 0;
    while (count) {
        Path path = paths[--count];
        Block *block =
            path.chance < LEAST_PATH ? NULL : block_to_join(thread->jit, path.pc, call->mode);
        if (!block)
            continue;
        insns += block->insn_count;
        if (insns > MAX_INLINED_INSNS)
            return false;
        if (block->last_op == IR_RETURN || block->last_op == IR_JUMP_TO) {
            ends += path.chance;
        } else if (block->last_op == IR_BRANCH) {
            float next = heat_next_chance(thread, block);
            paths[count++] = (Path){block->next, path.chance * next};
            paths[count++] = (Path){block->taken, path.chance * (1 - next)};
        } else if (block->last_op == IR_JUMP) {
            paths[count++] = (Path){block->taken, path.chance};
        } else if (block->last_op == IR_NEXT) {
            paths[count++] = (Path){block->next, path.chance};
        }
    }
    return ends >= LEAST_CHANCE;
}
