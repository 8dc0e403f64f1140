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
    MAX_INLINING_DEPTH = 3,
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
    uint64_t pc;
    int caller; /* a node, as in IrBlock */
} Spot;

typedef struct {
    Block *block;
    int caller;
    float weight;
} Candidate;

/* Where one of a node's edges leads, and the chance that it goes on that way within a region. */
typedef struct {
    Spot spot;
    float chance;
    int node;       /* or IR_OUTSIDE */
    RecLimit limit; /* if its block could not join */
} Way;

typedef struct {
    Block *block;
    int caller;
    Way ways[X86_AT_NEXT + 1];
} Node;

typedef struct {
    Jit *jit;
    const JitThread *thread;
    unsigned count, candidate_count, op_count;
    bool is_full;
    Node nodes[MAX_BLOCKS];
    Candidate candidates[2 * MAX_BLOCKS];
} Forming;

static bool has_room(const Forming *forming, unsigned blocks, unsigned ops)
{
    return forming->count + blocks <= MAX_BLOCKS &&
           forming->op_count + ops + IR_MAX_BLOCK_OPS < IR_MAX_OPS;
}

/* --- The ways on from a block --- */

static unsigned depth_of(const Forming *forming, int caller)
{
    unsigned depth = 0;
    for (; caller != IR_OUTSIDE; caller = forming->nodes[caller].caller)
        depth++;
    return depth;
}

static bool should_inline(const Forming *forming, const Node *node, uint64_t callee, float weight)
{
    const JitOptions *options = &forming->jit->config.options;
    return options->inlining && options->returns && callee && weight >= LEAST_INLINED_WEIGHT &&
           depth_of(forming, node->caller) < MAX_INLINING_DEPTH &&
           has_room(forming, INLINING_ROOM, IR_MAX_BLOCK_OPS) &&
           is_worth_inlining(forming->thread, callee, node->block->mode);
}

/* Where the node's inlined call returns to. */
static Spot return_spot(const Forming *forming, const Node *node)
{
    const Node *call = &forming->nodes[node->caller];
    return (Spot){call->block->next, call->caller};
}

/* An indirect call or jump that nearly always went to one place is taken for a direct one. A jump
 * out of an inlined callee, as in a PLT stub, either goes on inlining or becomes the call. */
static void find_transfer_ways(const Forming *forming, Node *node, float weight)
{
    Block *block = node->block;
    Way *taken = &node->ways[X86_AT_TAKEN], *next = &node->ways[X86_AT_NEXT];
    bool is_inlined = node->caller != IR_OUTSIDE;
    if (block->last_op == IR_RETURN) {
        if (is_inlined)
            *taken = (Way){.spot = return_spot(forming, node), .chance = 1};
        return;
    }
    if (block->last_op != IR_CALL)
        taken->spot.pc = heat_target(forming->thread, block);
    bool jumps = block->last_op == IR_JUMP_TO;
    if ((jumps && !is_inlined) || should_inline(forming, node, taken->spot.pc, weight)) {
        taken->chance = taken->spot.pc != 0;
        taken->spot.caller = jumps ? node->caller : (int)(node - forming->nodes);
    } else {
        next->chance = forming->jit->config.options.returns;
        next->spot = jumps ? return_spot(forming, node) : next->spot;
    }
}

static void find_ways(const Forming *forming, Node *node, float weight)
{
    Block *block = node->block;
    Way *taken = &node->ways[X86_AT_TAKEN], *next = &node->ways[X86_AT_NEXT];
    *taken = (Way){.spot = {block->taken, node->caller}, .chance = block->last_op == IR_JUMP};
    *next = (Way){.spot = {block->next, node->caller}, .chance = block->last_op == IR_NEXT};
    if (ir_is_transfer(block->last_op)) {
        find_transfer_ways(forming, node, weight);
    } else if (block->last_op == IR_BRANCH) {
        float chance = heat_chance(forming->thread, block);
        next->chance = CLAMP(chance, 0.001F, 0.999F);
        taken->chance = 1 - next->chance;
    }
}

/* --- Choosing blocks --- */

static int index_of(const Forming *forming, Spot spot)
{
    for (unsigned i = 0; i < forming->count; i++)
        if (forming->nodes[i].block->pc == spot.pc && forming->nodes[i].caller == spot.caller)
            return (int)i;
    return IR_OUTSIDE;
}

static RecLimit obstacle(const Block *block, Spot spot)
{
    if (!block)
        return REC_LIMIT_UNTRANSLATED;
    if (spot.caller != IR_OUTSIDE) /* the dispatcher could not make the call late */
        return block->last_op == IR_EXIT ? REC_LIMIT_EXIT : REC_LIMIT_NONE;
    bool heads = is_live(block->region) && block->region->block_count > MAX_COPIED;
    return heads ? REC_LIMIT_REGION : REC_LIMIT_NONE;
}

static Candidate *propose(Forming *forming, Node *from, X86Place place, float weight)
{
    Spot spot = from->ways[place].spot;
    weight *= from->ways[place].chance;
    if (weight <= 0 || index_of(forming, spot) != IR_OUTSIDE)
        return NULL;
    Block *block = block_to_join(forming->jit, spot.pc, from->block->mode);
    from->ways[place].limit = obstacle(block, spot);
    if (from->ways[place].limit)
        return NULL;
    Candidate *candidate = forming->candidates, *end = candidate + forming->candidate_count;
    while (candidate < end && (candidate->block != block || candidate->caller != spot.caller))
        candidate++;
    if (candidate == end)
        forming->candidates[forming->candidate_count++] = (Candidate){block, spot.caller, 0};
    candidate->weight += weight;
    return candidate;
}

static Candidate *heavier(Candidate *a, Candidate *b)
{
    return !a || (b && b->weight > a->weight) ? b : a;
}

static void choose_blocks(Forming *forming, Block *head)
{
    Candidate chosen = {head, IR_OUTSIDE, 1};
    for (;;) {
        Node *node = &forming->nodes[forming->count++];
        *node = (Node){.block = chosen.block, .caller = chosen.caller};
        forming->op_count += chosen.block->op_count;
        find_ways(forming, node, chosen.weight);
        forming->is_full = !has_room(forming, 1, IR_MAX_BLOCK_OPS);
        if (forming->is_full)
            return;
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

#define FOR_EACH_WAY(way, node) \
    for (Way * (way) = &(node)->ways[X86_AT_TAKEN]; (way) <= &(node)->ways[X86_AT_NEXT]; (way)++)

static void connect_blocks(Forming *forming)
{
    for (Node *node = forming->nodes; node < forming->nodes + forming->count; node++)
        FOR_EACH_WAY (way, node)
            way->node = way->chance > 0 ? index_of(forming, way->spot) : IR_OUTSIDE;
}

/* --- Unrolling --- */

/* The chance that one node leads straight to another, with no call between. */
static float step_chance(Node *from, int to)
{
    float sum = 0;
    FOR_EACH_WAY (way, from)
        sum += way->node == to ? way->chance : 0;
    return ir_is_transfer(from->block->last_op) ? 0 : sum;
}

static bool is_tight_loop(Forming *forming, int first, int last)
{
    if (first == IR_OUTSIDE || first > last)
        return false;
    float again = 1;
    unsigned insns = 0, ops = 0;
    for (int i = first; i <= last; i++) {
        again *= step_chance(&forming->nodes[i], i < last ? i + 1 : first);
        insns += forming->nodes[i].block->insn_count;
        ops += forming->nodes[i].block->op_count;
    }
    return again >= LEAST_LOOP_CHANCE && insns <= MAX_UNROLLED_INSNS &&
           has_room(forming, last + 1 - first, ops);
}

static void redirect(Node *node, int from, int to)
{
    FOR_EACH_WAY (way, node)
        if (way->node == from)
            way->node = to;
}

/* Puts a second turn of the loop after the first. */
static void unroll(Forming *forming, int first, int last)
{
    Node *nodes = forming->nodes;
    int length = last + 1 - first;
    for (Node *node = nodes; node < nodes + forming->count; node++) {
        node->caller += node->caller > last ? length : 0;
        FOR_EACH_WAY (way, node)
            way->node += way->node > last ? length : 0;
    }
    memmove(&nodes[first + length], &nodes[first], (forming->count - first) * sizeof(Node));
    forming->count += length;
    redirect(&nodes[last], first, first + length);
    for (int i = first; i <= last; i++) {
        forming->op_count += nodes[i].block->op_count;
        if (i < last)
            redirect(&nodes[i + length], i + 1, i + 1 + length);
    }
}

/* Two turns share one poll, one taken jump and one counter, whose addition in memory would
 * otherwise set the pace of a short loop. */
static void unroll_loops(Forming *forming)
{
    for (int last = 0; last < (int)forming->count; last++)
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
            int first = forming->nodes[last].ways[place].node;
            if (is_tight_loop(forming, first, last)) {
                unroll(forming, first, last);
                last += last + 1 - first;
                break;
            }
        }
}

/* --- The IR --- */

static IrEdge *edge_at(IrBlock *block, X86Place place)
{
    return place == X86_AT_TAKEN ? &block->taken : &block->next;
}

/* Sends one entry through the graph, again and again, so that loops gain weight. */
static void weigh(const Forming *forming, IrFunc *func)
{
    float arriving[MAX_BLOCKS] = {1};
    bool moving = true;
    for (int round = 0; moving && round < WEIGHING_ROUNDS; round++) {
        moving = false;
        for (unsigned i = 0; i < func->block_count; i++) {
            float weight = arriving[i];
            arriving[i] = 0;
            func->blocks[i].weight += weight;
            for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
                IrEdge *edge = edge_at(&func->blocks[i], place);
                float share = weight * forming->nodes[i].ways[place].chance;
                edge->weight += share;
                if (edge->block != IR_OUTSIDE && share > 1e-6F) {
                    arriving[edge->block] += share;
                    moving |= edge->block <= (int)i;
                }
            }
        }
    }
}

/* Says why each edge leaves. A region that is not full was ended by what ended the likeliest. */
static void explain(const Forming *forming, Work *work)
{
    RecLimit usual = forming->is_full ? REC_LIMIT_SIZE : REC_LIMIT_UNLIKELY;
    float heaviest = -1;
    work->ended_by = forming->is_full ? REC_LIMIT_SIZE : REC_LIMIT_NONE;
    for (unsigned i = 0; i < forming->count; i++) {
        const Node *node = &forming->nodes[i];
        work->members[i].depth = (uint8_t)depth_of(forming, node->caller);
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
            const Way *way = &node->ways[place];
            bool leaves = way->chance > 0 && way->node == IR_OUTSIDE;
            float weight = edge_at(&work->func.blocks[i], place)->weight;
            work->limits[i][place] = leaves ? way->limit ?: usual : REC_LIMIT_NONE;
            if (leaves && !forming->is_full && weight > heaviest) {
                heaviest = weight;
                work->ended_by = work->limits[i][place];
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
        const Node *node = &forming.nodes[i];
        jit->work.blocks[i] = node->block;
        block_translate(jit, node->block);
        func->blocks[i].caller = node->caller;
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++)
            *edge_at(&func->blocks[i], place) =
                (IrEdge){node->ways[place].spot.pc, node->ways[place].node, 0};
    }
    weigh(&forming, func);
    explain(&forming, &jit->work);
}
