/* The decisions about a region that come before any code: which globals each loop keeps in
 * registers, which blocks poll, and which way each branch jumps. None depends on probes. */
#include "x86/core/backend.h"
#include "x86/x86.h"

/* A block's successors in the region. A call leads to the block that it returns to. */
static IrSet successors(const IrBlock *block)
{
    IrSet set = 0;
    if (block->taken.block != IR_OUTSIDE)
        set |= ir_bit((unsigned)block->taken.block);
    if (block->next.block != IR_OUTSIDE)
        set |= ir_bit((unsigned)block->next.block);
    return set;
}

static void find_reach(const IrFunc *func, IrSet reach[])
{
    for (unsigned i = 0; i < func->block_count; i++)
        reach[i] = successors(&func->blocks[i]);
    for (unsigned via = 0; via < func->block_count; via++)
        for (unsigned i = 0; i < func->block_count; i++)
            if (reach[i] & ir_bit(via))
                reach[i] |= reach[via];
}

/* Every cycle has an edge back to a block on the depth-first path, and that block polls. */
static void place_polls(const IrFunc *func, X86Plan *plan)
{
    unsigned path[IR_MAX_BLOCKS] = {0}, depth = 1;
    IrSet seen = ir_bit(0), on_path = ir_bit(0), polls = 0;
    while (depth) {
        unsigned top = path[depth - 1];
        IrSet next = successors(&func->blocks[top]);
        polls |= next & on_path;
        if (next & ~seen) {
            path[depth] = ir_first_bit(next & ~seen);
            seen |= ir_bit(path[depth]);
            on_path |= ir_bit(path[depth++]);
        } else {
            on_path &= ~ir_bit(top);
            depth--;
        }
    }
    for (; polls; polls &= polls - 1)
        plan->blocks[ir_first_bit(polls)].polls = true;
}

/* How often control enters or leaves a loop, which is when the pinned map must be restored. */
static float crossings(const IrFunc *func, IrSet loop)
{
    float leaving = 0;
    for (IrSet rest = loop; rest; rest &= rest - 1) {
        const IrBlock *block = &func->blocks[ir_first_bit(rest)];
        leaving += block->weight;
        if (ir_is_transfer(ir_last_op(func, block)->code))
            continue;
        for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
            const IrEdge *edge = x86_edge_at(block, place);
            if (edge->block != IR_OUTSIDE && loop & ir_bit((unsigned)edge->block))
                leaving -= edge->weight;
        }
    }
    return 2 * leaving;
}

/* For each global, the memory accesses that a register would save in the loop. */
static void weigh_globals(const IrFunc *func, IrSet loop, float worth[IR_MAX_GLOBALS])
{
    for (; loop; loop &= loop - 1) {
        const IrBlock *block = &func->blocks[ir_first_bit(loop)];
        for (IrRef ref = block->first; ref < block->end; ref++) {
            const IrOp *op = &func->ops[ref];
            if (op->code == IR_GET || op->code == IR_SET)
                worth[op->aux] += block->weight * (op->code == IR_SET ? 2.0F : 1.0F);
        }
    }
}

/* Swaps the least used global in a register for the most used one in memory, if that saves more
 * than `price`. */
static bool swap_one(const X86 *x86, IrClass class, const float *worth, float price, RegMap *map)
{
    Reg worst = NO_REG;
    IrSet mapped = 0;
    for (unsigned i = x86->classes[class].temps; i < x86->classes[class].count; i++) {
        Reg reg = x86->classes[class].regs[i];
        if (map->global[reg] == NO_GLOBAL)
            continue;
        mapped |= ir_bit(map->global[reg]);
        if (worst == NO_REG || worth[map->global[reg]] <= worth[map->global[worst]])
            worst = reg;
    }
    if (worst == NO_REG)
        return false;
    float best = worth[map->global[worst]] + price;
    bool swapped = false;
    for (unsigned global = 0; global < x86->guest->global_count; global++)
        if (worth[global] > best && x86->guest->globals[global].class == class &&
            !(mapped & ir_bit(global))) {
            best = worth[global];
            map->global[worst] = (uint8_t)global;
            swapped = true;
        }
    return swapped;
}

static void map_loop(const X86 *x86, const IrFunc *func, IrSet loop, X86Plan *plan)
{
    float worth[IR_MAX_GLOBALS] = {0};
    weigh_globals(func, loop, worth);
    /* Each crossing costs a store and a load, weighed as in weigh_globals. */
    float price = MAX(3 * crossings(func, loop), 0.0F);
    RegMap map = x86->pinned;
    FOR_EACH_CLASS (class)
        while (swap_one(x86, class, worth, price, &map))
            continue;
    for (; loop; loop &= loop - 1)
        plan->blocks[ir_first_bit(loop)].map = map;
}

static void map_loops(const X86 *x86, const IrFunc *func, X86Plan *plan)
{
    IrSet reach[IR_MAX_BLOCKS], done = 0;
    find_reach(func, reach);
    for (unsigned i = 0; i < func->block_count; i++) {
        if (!(reach[i] & ir_bit(i)) || done & ir_bit(i))
            continue;
        IrSet loop = 0;
        for (unsigned other = i; other < func->block_count; other++)
            if (reach[i] & ir_bit(other) && reach[other] & ir_bit(i))
                loop |= ir_bit(other);
        map_loop(x86, func, loop, plan);
        done |= loop;
    }
}

/* The edge to the next block goes straight. Failing that, the likelier edge takes the conditional
 * jump, so that it needs only one, unless it has registers to move. */
static X86Place choose_aside(const X86 *x86, const IrFunc *func, const X86Plan *plan,
                             unsigned index)
{
    const IrBlock *block = &func->blocks[index];
    if (block->next.block == (int)index + 1)
        return X86_AT_TAKEN;
    if (block->taken.block == (int)index + 1)
        return X86_AT_NEXT;
    bool taken_likelier = block->taken.weight >= block->next.weight;
    const IrEdge *likelier = taken_likelier ? &block->taken : &block->next;
    bool remaps = !same_map(&plan->blocks[index].map, map_after(x86, plan, likelier));
    return taken_likelier != remaps ? X86_AT_TAKEN : X86_AT_NEXT;
}

void x86_plan(const X86 *x86, const IrFunc *func, X86Plan *plan)
{
    for (unsigned i = 0; i < func->block_count; i++)
        plan->blocks[i] = (X86BlockPlan){.map = x86->pinned,
                                         .probes = {X86_NO_PROBES, X86_NO_PROBES, X86_NO_PROBES}};
    plan->entry = X86_NO_PROBES;
    if (successors(&func->blocks[0])) {
        place_polls(func, plan);
        map_loops(x86, func, plan);
    }
    for (unsigned i = 0; i < func->block_count; i++)
        plan->blocks[i].aside = choose_aside(x86, func, plan, i);
}
