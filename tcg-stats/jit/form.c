/* Chooses the blocks that are compiled with a hot one, from what their first translations counted.
 * It follows the likeliest path for as long as it can, then the likeliest path left, and that order
 * is the order of the code. */
#include "jit/internal.h"

#include <string.h>

enum {
    MAX_BLOCKS = 64,
    /* The head of a region no larger than this is copied, not jumped to. Most are shared tails: an
     * epilogue, or an interpreter's dispatch. */
    MAX_COPIED = 12,
    INLINING_ROOM = 8, /* blocks */
    MAX_UNROLLED_INSNS = 40,
    WEIGHING_ROUNDS = 32,
};

/* A block joins if it runs at least this often for each execution of the head. */
static const float LEAST_WEIGHT = 0.01F;

/* A loop is unrolled if it goes round again with at least this chance. */
static const float LEAST_LOOP_CHANCE = 0.6F;

/* A call is inlined only if it is made this often, so that its callee's blocks all join. */
static const float LEAST_INLINED_WEIGHT = 0.1F;

/* A block has a node for each call that it is inlined at, and one for none. */
typedef struct {
    uint64_t pc, resume; /* as in IrBlock */
} Spot;

typedef struct {
    Block *block;
    uint64_t resume;
    float weight;
} Candidate;

typedef struct {
    Block *block;
    uint64_t resume;
    bool inlines;            /* it ends in a call that the region follows */
    int to[X86_PLACE_COUNT]; /* the node that each edge leads to, or IR_OUTSIDE */
} Node;

typedef struct {
    Jit *jit;
    const JitThread *thread;
    unsigned count, candidate_count;
    Node nodes[MAX_BLOCKS];
    Candidate candidates[2 * MAX_BLOCKS];
} Forming;

/* The chance that the block goes on by this edge, within a region. */
static float chance(const Forming *forming, const Node *node, X86Place place)
{
    switch (node->block->last_op) {
    case IR_JUMP:
        return place == X86_AT_TAKEN;
    case IR_NEXT:
        return place == X86_AT_NEXT;
    case IR_CALL:
    case IR_CALL_TO:
        if (node->inlines)
            return place == X86_AT_TAKEN;
        return place == X86_AT_NEXT && forming->jit->config.options.returns;
    case IR_JUMP_TO:
    case IR_RETURN:
        return place == X86_AT_NEXT && node->resume;
    case IR_BRANCH: {
        float next = heat_next_chance(forming->thread, node->block);
        next = CLAMP(next, 0.001F, 0.999F);
        return place == X86_AT_NEXT ? next : 1 - next;
    }
    default:
        return 0;
    }
}

static bool resumes_caller(const Node *node)
{
    return node->resume &&
           (node->block->last_op == IR_RETURN || node->block->last_op == IR_JUMP_TO);
}

static Spot target_of(const Node *node, X86Place place)
{
    const Block *block = node->block;
    if (place == X86_AT_TAKEN)
        return (Spot){block->taken, node->inlines ? block->next : node->resume};
    return resumes_caller(node) ? (Spot){node->resume, 0} : (Spot){block->next, node->resume};
}

static int index_of(const Forming *forming, Spot spot)
{
    for (unsigned i = 0; i < forming->count; i++)
        if (forming->nodes[i].block->pc == spot.pc && forming->nodes[i].resume == spot.resume)
            return (int)i;
    return IR_OUTSIDE;
}

static Block *eligible(Jit *jit, Spot spot, uint32_t mode)
{
    Block *block = block_to_join(jit, spot.pc, mode);
    if (!block)
        return NULL;
    if (spot.resume) /* the dispatcher could not make the call late */
        return block->last_op == IR_EXIT ? NULL : block;
    return is_live(block->region) && block->region->block_count > MAX_COPIED ? NULL : block;
}

static Candidate *propose(Forming *forming, const Node *from, X86Place place, float weight)
{
    Spot spot = target_of(from, place);
    weight *= chance(forming, from, place);
    if (weight <= 0 || index_of(forming, spot) != IR_OUTSIDE)
        return NULL;
    Block *block = eligible(forming->jit, spot, from->block->mode);
    if (!block)
        return NULL;
    Candidate *candidate = forming->candidates, *end = candidate + forming->candidate_count;
    while (candidate < end && (candidate->block != block || candidate->resume != spot.resume))
        candidate++;
    if (candidate == end)
        forming->candidates[forming->candidate_count++] = (Candidate){block, spot.resume, 0};
    candidate->weight += weight;
    return candidate;
}

static Candidate *heavier(Candidate *a, Candidate *b)
{
    return !a || (b && b->weight > a->weight) ? b : a;
}

static unsigned count_insns(const Forming *forming, unsigned first, unsigned end)
{
    unsigned insns = 0;
    for (unsigned i = first; i < end; i++)
        insns += forming->nodes[i].block->insn_count;
    return insns;
}

static bool has_room(const Forming *forming, unsigned blocks, unsigned insns)
{
    insns += count_insns(forming, 0, forming->count);
    return forming->count + blocks <= MAX_BLOCKS &&
           insns * IR_MAX_INSN_OPS + MAX_BLOCKS + IR_MAX_BLOCK_OPS < IR_MAX_OPS;
}

static bool should_inline(const Forming *forming, Candidate call)
{
    const JitOptions *options = &forming->jit->config.options;
    return options->inlining && options->returns && call.block->last_op == IR_CALL &&
           !call.resume && call.weight >= LEAST_INLINED_WEIGHT &&
           has_room(forming, INLINING_ROOM, IR_MAX_INSNS) &&
           is_worth_inlining(forming->thread, call.block);
}

static void choose_blocks(Forming *forming, Block *head)
{
    Candidate chosen = {head, 0, 1};
    for (;;) {
        Node *node = &forming->nodes[forming->count++];
        *node = (Node){.block = chosen.block, .resume = chosen.resume};
        if (!has_room(forming, 1, IR_MAX_INSNS))
            return;
        node->inlines = should_inline(forming, chosen);
        Candidate *next = propose(forming, node, X86_AT_NEXT, chosen.weight);
        Candidate *best = heavier(next, propose(forming, node, X86_AT_TAKEN, chosen.weight));
        if (!best || best->weight < LEAST_WEIGHT)
            for (unsigned i = 0; i < forming->candidate_count; i++)
                best = heavier(best, &forming->candidates[i]);
        if (!best || best->weight < LEAST_WEIGHT)
            return;
        chosen = *best;
        *best = forming->candidates[--forming->candidate_count];
    }
}

static void connect_blocks(Forming *forming)
{
    for (Node *node = forming->nodes; node < forming->nodes + forming->count; node++)
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            node->to[place] = chance(forming, node, place) > 0
                                  ? index_of(forming, target_of(node, place))
                                  : IR_OUTSIDE;
}

/* The chance that one node leads straight to another, with no call between. */
static float step_chance(const Forming *forming, int from, int to)
{
    const Node *node = &forming->nodes[from];
    float sum = 0;
    for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
        sum += node->to[place] == to ? chance(forming, node, place) : 0;
    return ir_is_transfer(node->block->last_op) ? 0 : sum;
}

static bool is_tight_loop(const Forming *forming, int first, int last)
{
    if (first == IR_OUTSIDE || first > last)
        return false;
    float again = step_chance(forming, last, first);
    for (int i = first; i < last; i++)
        again *= step_chance(forming, i, i + 1);
    unsigned insns = count_insns(forming, first, last + 1);
    return again >= LEAST_LOOP_CHANCE && insns <= MAX_UNROLLED_INSNS &&
           has_room(forming, last + 1 - first, insns);
}

static void redirect(Node *node, int from, int to)
{
    for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
        if (node->to[place] == from)
            node->to[place] = to;
}

/* Puts a second turn of the loop after the first. */
static void unroll(Forming *forming, int first, int last)
{
    Node *nodes = forming->nodes;
    int length = last + 1 - first;
    for (Node *node = nodes; node < nodes + forming->count; node++)
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            node->to[place] += node->to[place] > last ? length : 0;
    memmove(&nodes[first + length], &nodes[first], (forming->count - first) * sizeof(Node));
    forming->count += length;
    redirect(&nodes[last], first, first + length);
    for (int i = first; i < last; i++)
        redirect(&nodes[i + length], i + 1, i + 1 + length);
}

/* Two turns share one poll, one taken jump and one counter, whose addition in memory would
 * otherwise set the pace of a short loop. */
static void unroll_loops(Forming *forming)
{
    for (int last = 0; last < (int)forming->count; last++)
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
            int first = forming->nodes[last].to[place];
            if (is_tight_loop(forming, first, last)) {
                unroll(forming, first, last);
                last += last + 1 - first;
                break;
            }
        }
}

static IrEdge *edge_at(IrBlock *block, X86Place place)
{
    return place == X86_AT_TAKEN ? &block->taken : &block->next;
}

/* Sends one entry through the graph, again and again, so that loops gain weight. */
static void weigh(const Forming *forming, IrFunc *func)
{
    float arriving[MAX_BLOCKS] = {1}, chances[MAX_BLOCKS][X86_PLACE_COUNT];
    for (unsigned i = 0; i < func->block_count; i++)
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            chances[i][place] = chance(forming, &forming->nodes[i], place);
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

void form_region(JitThread *thread, Block *head)
{
    Jit *jit = thread->jit;
    Forming forming = {.jit = jit, .thread = thread};
    choose_blocks(&forming, head);
    connect_blocks(&forming);
    if (jit->config.options.unroll)
        unroll_loops(&forming);

    IrFunc *func = &jit->work.func;
    ir_reset(func, jit->config.guest);
    for (unsigned i = 0; i < forming.count; i++) {
        jit->work.blocks[i] = forming.nodes[i].block;
        block_translate(jit, forming.nodes[i].block);
        func->blocks[i].resume = forming.nodes[i].resume;
        if (resumes_caller(&forming.nodes[i]))
            func->blocks[i].next.pc = forming.nodes[i].resume;
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            edge_at(&func->blocks[i], place)->block = forming.nodes[i].to[place];
    }
    weigh(&forming, func);
}
