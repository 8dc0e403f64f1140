/* Chooses the blocks that are compiled with a hot one, from what their first translations counted.
 * It follows the likeliest path for as long as it can, then the likeliest path left, and that order
 * is the order of the code. */
#include "jit/internal.h"

enum {
    MAX_BLOCKS = 64,
    /* The head of a region no larger than this is copied, not jumped to. Most are shared tails: an
     * epilogue, or an interpreter's dispatch. */
    MAX_COPIED = 4,
    WEIGHING_ROUNDS = 32,
};

/* A block joins if it runs at least this often for each execution of the head. */
static const float LEAST_WEIGHT = 0.03F;

typedef struct {
    Block *block;
    float weight;
} Candidate;

typedef struct {
    Jit *jit;
    unsigned count, candidate_count;
    Candidate candidates[2 * MAX_BLOCKS];
} Forming;

/* The chance that the block goes on by this edge, within a region. */
static float chance(const Jit *jit, const Block *block, X86Place place)
{
    switch (block->last_op) {
    case IR_JUMP:
        return place == X86_AT_TAKEN;
    case IR_NEXT:
        return place == X86_AT_NEXT;
    case IR_CALL:
    case IR_CALL_TO:
        return place == X86_AT_NEXT && jit->config.options.returns;
    case IR_BRANCH: {
        const X86Heat *heat = block->heat;
        int64_t entries = heat ? (int64_t)jit->config.options.hot - MAX(heat->left, 0) : 0;
        float next = entries ? MIN((float)heat->nexts / (float)entries, 1.0F) : 0.5F;
        next = CLAMP(next, 0.001F, 0.999F);
        return place == X86_AT_NEXT ? next : 1 - next;
    }
    default:
        return 0;
    }
}

static uint64_t target_of(const Block *block, X86Place place)
{
    return place == X86_AT_TAKEN ? block->taken : block->next;
}

static int index_of(const Forming *forming, uint64_t pc)
{
    for (unsigned i = 0; i < forming->count; i++)
        if (forming->jit->work.blocks[i]->pc == pc)
            return (int)i;
    return IR_OUTSIDE;
}

/* The block at `pc`, if it may join. When every block is hot at once, none has run yet, so they are
 * fetched here. */
static Block *eligible(Jit *jit, uint64_t pc, uint32_t mode)
{
    Block *block = block_find(&jit->cache, pc, mode);
    uint64_t missing;
    if (!block && !jit->config.options.hot)
        block = block_fetch(jit, pc, mode, &missing);
    if (!block || block->suspect)
        return NULL;
    return is_live(block->region) && block->region->block_count > MAX_COPIED ? NULL : block;
}

static Candidate *propose(Forming *forming, const Block *from, X86Place place, float weight)
{
    uint64_t pc = target_of(from, place);
    weight *= chance(forming->jit, from, place);
    if (weight <= 0 || index_of(forming, pc) != IR_OUTSIDE)
        return NULL;
    Block *block = eligible(forming->jit, pc, from->mode);
    if (!block)
        return NULL;
    Candidate *candidate = forming->candidates, *end = candidate + forming->candidate_count;
    while (candidate < end && candidate->block != block)
        candidate++;
    if (candidate == end)
        forming->candidates[forming->candidate_count++] = (Candidate){block, 0};
    candidate->weight += weight;
    return candidate;
}

static Candidate *heavier(Candidate *a, Candidate *b)
{
    return !a || (b && b->weight > a->weight) ? b : a;
}

static void choose_blocks(Forming *forming, Block *head)
{
    Candidate chosen = {head, 1};
    unsigned ops = 1;
    for (;;) {
        forming->jit->work.blocks[forming->count++] = chosen.block;
        ops += chosen.block->insn_count * IR_MAX_INSN_OPS + 1U;
        if (forming->count == MAX_BLOCKS || ops + IR_MAX_BLOCK_OPS > IR_MAX_OPS)
            return;
        Candidate *next = propose(forming, chosen.block, X86_AT_NEXT, chosen.weight);
        Candidate *best =
            heavier(next, propose(forming, chosen.block, X86_AT_TAKEN, chosen.weight));
        if (!best || best->weight < LEAST_WEIGHT)
            for (unsigned i = 0; i < forming->candidate_count; i++)
                best = heavier(best, &forming->candidates[i]);
        if (!best || best->weight < LEAST_WEIGHT)
            return;
        chosen = *best;
        *best = forming->candidates[--forming->candidate_count];
    }
}

static IrEdge *edge_at(IrBlock *block, X86Place place)
{
    return place == X86_AT_TAKEN ? &block->taken : &block->next;
}

/* Sends one entry through the graph, again and again, so that loops gain weight. */
static void weigh(const Jit *jit, IrFunc *func)
{
    float arriving[MAX_BLOCKS] = {1}, chances[MAX_BLOCKS][X86_PLACE_COUNT];
    for (unsigned i = 0; i < func->block_count; i++)
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            chances[i][place] = chance(jit, jit->work.blocks[i], place);
    bool moving = true;
    for (int round = 0; moving && round < WEIGHING_ROUNDS; round++) {
        moving = false;
        for (unsigned i = 0; i < func->block_count; i++) {
            float weight = arriving[i];
            arriving[i] = 0;
            func->blocks[i].weight += weight;
            for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
                IrEdge *edge = edge_at(&func->blocks[i], place);
                float share = weight * chances[i][place];
                edge->weight += share;
                if (edge->block != IR_OUTSIDE && share > 1e-6F) {
                    arriving[edge->block] += share;
                    moving |= edge->block <= (int)i;
                }
            }
        }
    }
}

void form_region(Jit *jit, Block *head)
{
    Forming forming = {.jit = jit};
    choose_blocks(&forming, head);
    IrFunc *func = &jit->work.func;
    ir_reset(func, jit->config.guest);
    for (unsigned i = 0; i < forming.count; i++) {
        const Block *block = jit->work.blocks[i];
        block_translate(jit, block);
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            if (chance(jit, block, place) > 0)
                edge_at(&func->blocks[i], place)->block =
                    index_of(&forming, target_of(block, place));
    }
    weigh(jit, func);
}
