/* The decisions about a region that come before any code: which blocks inherit their registers,
 * which globals each loop keeps in registers, which blocks poll, and which way each branch jumps.
 * None depends on probes. */
#include "x86/core/backend.h"
#include "x86/x86.h"

/* Beside a read's: what it costs to write a global that is in memory, and at each way into or out
 * of a loop to store one global and load another. */
static const float WRITE_WORTH = 1.5F;
static const float CROSSING_PRICE = 2;

typedef struct {
    const X86 *x86;
    const IrFunc *func;
    X86Plan *plan;
    /* A call leads to the block that it returns to. */
    IrSet successors[IR_MAX_BLOCKS], predecessors[IR_MAX_BLOCKS];
    unsigned map_count;
} Planner;

/* The blocks of `within` that one or more steps lead to from `start`. */
static IrSet reach(const IrSet *steps, unsigned start, IrSet within)
{
    IrSet reached = 0;
    for (IrSet fresh = steps[start] & within; fresh; fresh &= within & ~reached) {
        unsigned block = ir_first_bit(fresh);
        reached |= ir_bit(block);
        fresh |= steps[block];
    }
    return reached;
}

/* A block inherits from an earlier one that is the only way into it. */
static void connect(Planner *planner)
{
    const IrFunc *func = planner->func;
    X86BlockPlan *blocks = planner->plan->blocks;
    unsigned ways_in[IR_MAX_BLOCKS] = {1};
    for (unsigned i = 0; i < func->block_count; i++) {
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
            int to = x86_edge_at(&func->blocks[i], place)->block;
            if (to == IR_OUTSIDE)
                continue;
            planner->successors[i] |= ir_bit((unsigned)to);
            planner->predecessors[to] |= ir_bit(i);
            bool inherits = ++ways_in[to] == 1 && to > (int)i && planner->x86->options.inherit;
            blocks[to].parent = inherits ? (int)i : IR_OUTSIDE;
        }
    }
}

/* Every cycle must poll. From the hottest block down, each is spared unless that would leave a
 * cycle of spared blocks. */
static void place_polls(Planner *planner, IrSet loop)
{
    const IrBlock *blocks = planner->func->blocks;
    for (IrSet spared = 0; loop;) {
        unsigned hottest = ir_first_bit(loop);
        IR_EACH (block, loop)
            hottest = blocks[block].weight > blocks[hottest].weight ? block : hottest;
        IrSet self = ir_bit(hottest);
        loop &= ~self;
        if (reach(planner->successors, hottest, spared | self) & self)
            planner->plan->blocks[hottest].polls = true;
        else
            spared |= self;
    }
}

/* --- Maps --- */

/* How often control enters or leaves a loop, which is when another map must hold. */
static float crossings(const IrFunc *func, IrSet loop)
{
    float leaving = 0;
    IR_EACH (index, loop) {
        const IrBlock *block = &func->blocks[index];
        leaving += block->weight;
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
            const IrEdge *edge = x86_edge_at(block, place);
            if (edge->block != IR_OUTSIDE && loop & ir_bit((unsigned)edge->block) &&
                !x86_is_return_point(func, block, place))
                leaving -= edge->weight;
        }
    }
    return MAX(2 * leaving, 0.0F);
}

/* For each global, the memory accesses that a register would save in the loop. A constant, or a
 * value that some global has had before, takes one instruction to write in any case. Returns the
 * globals that the loop writes. */
static IrSet weigh_globals(const IrFunc *func, IrSet loop, float worth[IR_MAX_GLOBALS])
{
    IrSet written = 0;
    IR_EACH (index, loop) {
        const IrBlock *block = &func->blocks[index];
        IrRef newest = 0;
        for (const IrOp *op = &func->ops[block->first]; op < &func->ops[block->end]; op++) {
            if (op->code == IR_OTHERWISE)
                op = ir_skip_to(op, IR_REJOIN);
            if (op->code == IR_GET)
                worth[op->aux] += block->weight;
            if (op->code != IR_SET)
                continue;
            written |= ir_bit(op->aux);
            if (ir_family(&func->ops[op->arg[0]]) != IR_FAMILY_MOVE && op->arg[0] > newest) {
                worth[op->aux] += block->weight * WRITE_WORTH;
                newest = op->arg[0];
            }
        }
    }
    return written;
}

typedef struct {
    float worth[IR_MAX_GLOBALS];
    float price; /* of changing what a register holds */
    IrSet touched, written;
} LoopUse;

/* Gives the register of the least used global, or a free one, to the most used global in memory,
 * if that saves more than its price. */
static bool swap_one(const X86 *x86, IrClass class, const LoopUse *use, RegMap *map)
{
    Reg worst = NO_REG;
    float least = 0;
    IrSet mapped = 0;
    for (unsigned i = x86->classes[class].loop_temps; i < x86->classes[class].count; i++) {
        Reg reg = x86->classes[class].regs[i];
        bool used = map->global[reg] != NO_GLOBAL;
        float worth = used ? use->worth[map->global[reg]] : 0;
        mapped |= used ? ir_bit(map->global[reg]) : 0;
        if (worst == NO_REG || worth <= least) {
            worst = reg;
            least = worth;
        }
    }
    unsigned best = NO_GLOBAL;
    float most = least + use->price;
    IR_EACH (global, use->touched & ~mapped) {
        if (use->worth[global] > most && ir_global_class(x86->guest, global) == class) {
            best = global;
            most = use->worth[global];
        }
    }
    if (worst == NO_REG || best == NO_GLOBAL)
        return false;
    map_assign(map, worst, best, use->written & ir_bit(best));
    return true;
}

static const RegMap *map_loop(Planner *planner, IrSet loop, const RegMap *outer)
{
    LoopUse use = {.price = CROSSING_PRICE * crossings(planner->func, loop)};
    use.written = weigh_globals(planner->func, loop, use.worth);
    for (unsigned global = 0; global < IR_MAX_GLOBALS; global++)
        use.touched |= use.worth[global] > 0 ? ir_bit(global) : 0;
    RegMap *map = &planner->plan->maps[planner->map_count];
    *map = *outer;
    bool changed = false;
    FOR_EACH_CLASS (class)
        while (planner->x86->options.pin && swap_one(planner->x86, class, &use, map))
            changed = true;
    planner->map_count += changed;
    return changed ? map : outer;
}

/* The loop of `within` that the block is in, or none. */
static IrSet loop_of(const Planner *planner, unsigned block, IrSet within)
{
    return reach(planner->successors, block, within) & reach(planner->predecessors, block, within);
}

/* A loop's inner loops are those that are left without its first block. Blocks come in order, so
 * each loop is met, at its first block, after those around it. */
static void plan_loops(Planner *planner)
{
    X86BlockPlan *blocks = planner->plan->blocks;
    unsigned count = planner->func->block_count;
    IrSet polled = 0;
    for (unsigned first = 0; first < count; first++) {
        IrSet later = ~(ir_bit(first) - 1);
        IrSet loop = planner->predecessors[first] & later ? loop_of(planner, first, later) : 0;
        if (!loop)
            continue;
        if (!(loop & polled))
            place_polls(planner, loop);
        polled |= loop;
        const RegMap *map = map_loop(planner, loop, blocks[first].map);
        IR_EACH (block, loop)
            blocks[block].map = map;
    }
}

/* --- Ways on --- */

static X86Place likelier_place(const IrBlock *block)
{
    return block->taken.weight >= block->next.weight ? X86_AT_TAKEN : X86_AT_NEXT;
}

/* The map at the end of the likeliest path from the block, whose heirs have their goals. */
static const RegMap *find_goal(const X86 *x86, const IrFunc *func, const X86Plan *plan,
                               const IrBlock *block)
{
    X86Place place = likelier_place(block);
    const IrEdge *edge = x86_edge_at(block, place);
    if (x86_is_return_point(func, block, place))
        return &x86->pinned;
    return map_after(x86, plan, edge) ?: plan->blocks[edge->block].goal;
}

/* The edge to the next block goes straight. Failing that, the likelier edge takes the conditional
 * jump, so that it needs only one, unless it has a late call to make. */
static X86Place choose_aside(const IrBlock *block, unsigned index)
{
    if (block->next.block == (int)index + 1)
        return X86_AT_TAKEN;
    if (block->taken.block == (int)index + 1)
        return X86_AT_NEXT;
    X86Place likelier = likelier_place(block);
    bool calls = block->caller != IR_OUTSIDE && x86_edge_at(block, likelier)->block == IR_OUTSIDE;
    return calls ? X86_AT_TAKEN + X86_AT_NEXT - likelier : likelier;
}

void x86_plan(const X86 *x86, const IrFunc *func, X86Plan *plan)
{
    for (unsigned i = 0; i < func->block_count; i++)
        plan->blocks[i] = (X86BlockPlan){
            .parent = IR_OUTSIDE,
            .map = &x86->pinned,
            .probes = {X86_NO_PROBES, X86_NO_PROBES, X86_NO_PROBES, X86_NO_PROBES},
        };
    plan->entry = X86_NO_PROBES;
    if (func->blocks[0].taken.block != IR_OUTSIDE || func->blocks[0].next.block != IR_OUTSIDE) {
        Planner planner = {.x86 = x86, .func = func, .plan = plan};
        connect(&planner);
        plan_loops(&planner);
    }
    for (unsigned i = func->block_count; i--;) {
        plan->blocks[i].goal = find_goal(x86, func, plan, &func->blocks[i]);
        plan->blocks[i].aside = choose_aside(&func->blocks[i], i);
    }
}
