/* The globals' values: reading and writing them, bringing them to where a RegMap wants them, and
 * passing their places from block to block. */
#include "x86/core/alloc.h"

#include <assert.h>

void own(X86 *x86, unsigned global, IrRef name)
{
    Value *value = value_of(x86, name);
    x86->alloc.now.current[global] = name;
    value->owners |= ir_bit(global);
    for (int i = 0; i < 2 && value->from[i]; i++)
        value_of(x86, value->from[i])->leaners |= ir_bit(global);
}

void disown(X86 *x86, unsigned global)
{
    Value *value = value_of(x86, x86->alloc.now.current[global]);
    x86->alloc.now.current[global] = 0;
    value->owners &= ~ir_bit(global);
    if (x86->alloc.pinned_of[global] != NO_REG)
        x86->alloc.now.disturbed |= 1U << x86->alloc.pinned_of[global];
    for (int i = 0; i < 2 && value->from[i]; i++)
        value_of(x86, value->from[i])->leaners &= ~ir_bit(global);
}

IrRef current_name(X86 *x86, unsigned global)
{
    Allocator *alloc = &x86->alloc;
    if (!alloc->now.current[global]) {
        assert(alloc->name_count < G_N_ELEMENTS(alloc->values));
        alloc->values[alloc->name_count] = (Value){
            .owners = ir_bit(global),
            .is_float = ir_global_class(x86->guest, global) == IR_CLASS_FLOAT,
            .is_vector = ir_is_vector_global(x86->guest, global),
        };
        alloc->now.current[global] = (IrRef)alloc->name_count++;
    }
    return alloc->now.current[global];
}

/* Adds to the uses that are to come, also for the operands that stand in for a deferred op. */
static void add_uses(X86 *x86, IrRef ref, int count)
{
    Value *value = value_of(x86, name_of(x86, ref));
    value->uses += count;
    for (int i = 0; i < 2 && value_of(x86, ref)->deferred; i++)
        value_of(x86, value->from[i])->uses += count;
}

void use_up(X86 *x86, IrRef ref)
{
    add_uses(x86, ref, -1);
}

/* --- Putting values in their places --- */

static void store_home(X86 *x86, unsigned global)
{
    IrRef name = x86->alloc.now.current[global];
    const Value *value = value_of(x86, name);
    Operand from;
    if (is_pending(x86, name)) {
        for (int i = 0; i < 2 && value->from[i]; i++)
            metrics(x86)->fills += place_of(x86, value->from[i]).kind == OPERAND_MEM;
        from = alloc_peek_global(x86, global);
    } else {
        from = locate(x86, name);
    }
    if (from.kind != OPERAND_REG && (from.kind != OPERAND_IMM || !fits_int32(from.value)))
        from = through_scratch(x86, from);
    asm_store(x86->as, any_home(x86, global), from);
    metrics(x86)->syncs++;
    x86->alloc.now.stale &= ~ir_bit(global);
}

void alloc_put_home(X86 *x86, IrSet globals)
{
    uint32_t locked = x86->alloc.locked;
    IR_EACH (global, x86->alloc.now.stale & globals)
        store_home(x86, global);
    x86->alloc.locked = locked; /* what has been stored is no operand of the op */
}

static void invert(const RegMap *map, Reg reg_of[IR_MAX_GLOBALS])
{
    memset(reg_of, NO_REG, IR_MAX_GLOBALS * sizeof *reg_of);
    FOR_EACH_IN (reg, map->used)
        reg_of[map->global[reg]] = reg;
}

static void aim_at(X86 *x86, const RegMap *map)
{
    if (x86->alloc.goal != map)
        invert(x86->alloc.goal = map, x86->alloc.goal_of);
}

bool alloc_conforms(const X86 *x86, const RegMap *map)
{
    return !(x86->alloc.now.stale & ~map->stale) && !misplaced(x86, map);
}

/* One whose value no other of them is waiting for, if there is one. */
static Reg next_to_fill(X86 *x86, const RegMap *map, uint32_t waiting)
{
    FOR_EACH_IN (reg, waiting) {
        IrRef wanted = x86->alloc.now.current[map->global[reg]];
        IrSet served = is_pending(x86, wanted) ? value_of(x86, wanted)->owners : 0;
        if (!is_only_copy(x86, reg, served))
            return reg;
    }
    return first_reg(waiting);
}

void alloc_conform(X86 *x86, const RegMap *map)
{
    Allocator *alloc = &x86->alloc;
    alloc_put_home(x86, ~map->stale);
    uint32_t waiting = misplaced(x86, map);
    const RegMap *goal = alloc->goal;
    while (waiting) {
        aim_at(x86, map);
        Reg reg = next_to_fill(x86, map, waiting);
        waiting &= ~(1U << reg);
        alloc->locked = map->used & ~waiting;
        load(x86, current_name(x86, map->global[reg]), reg);
        waiting &= misplaced(x86, map);
    }
    aim_at(x86, goal);
    if (map == &x86->pinned)
        alloc->now.disturbed = 0;
    alloc->locked = 0;
}

/* The integer registers are as in the goal. The others keep what they have. */
void alloc_map_here(X86 *x86, RegMap *map)
{
    const Allocator *alloc = &x86->alloc;
    IrSet mapped = 0;
    *map = (RegMap){0};
    memset(map->global, NO_GLOBAL, sizeof map->global);
    FOR_EACH_IN (reg, alloc->goal->used) {
        unsigned global = alloc->goal->global[reg];
        IrRef held = alloc->now.holds[reg];
        if (reg >= XMM0 && (!held || held != alloc->now.current[global]))
            continue;
        map_assign(map, reg, global, (alloc->goal->stale | alloc->now.stale) & ir_bit(global));
        mapped |= ir_bit(global);
    }
    FOR_EACH_IN (reg, ~map->used & UINT32_MAX << XMM0) {
        IrSet owners = alloc->now.holds[reg] ? value_of(x86, alloc->now.holds[reg])->owners : 0;
        if (!(owners & ~mapped))
            continue;
        unsigned global = ir_first_bit(owners & ~mapped);
        map_assign(map, reg, global, alloc->now.stale & ir_bit(global));
        mapped |= ir_bit(global);
    }
}

/* --- Ops that only move values --- */

void become_alias(X86 *x86, IrRef name)
{
    Value *alias = value_of(x86, x86->ref);
    if (is_pending(x86, name) && !(deferred_way(op_of(x86, name)) & ~alias->refused)) {
        Reg in_place = first_reg(value_of(x86, value_of(x86, name)->from[0])->regs);
        bool replaces = in_place != NO_REG &&
                        cost_of_taking(x86, in_place, value_of(x86, name)->owners) <= COST_BORROW;
        load(x86, name, replaces ? in_place : cheapest_for(x86, name, COST_ANY));
    }
    alias->same = name;
    alias->deferred = is_pending(x86, name);
    add_uses(x86, x86->ref, alias->uses);
}

/* A global is about to change, so no value may go on counting on its home. */
static void leave_home(X86 *x86, unsigned global)
{
    Places *now = &x86->alloc.now;
    IrRef name = now->current[global];
    const Value *value = value_of(x86, name);
    if (!name || now->stale & ir_bit(global) || value->regs || value->slot ||
        value->owners & ~now->stale & ~ir_bit(global) || is_constant(x86, name) ||
        !is_needed(x86, value, 0))
        return;
    Reg reg = cheapest_for(x86, name, CERTAIN);
    if (reg != NO_REG) {
        load(x86, name, reg);
    } else {
        spill(x86, name, through_scratch(x86, locate(x86, name)).reg);
    }
}

void alloc_forget_vectors(X86 *x86)
{
    IrSet vectors = ir_vector_globals(x86->guest);
    if (x86->alloc.global_count == x86->guest->global_count)
        return;
    alloc_put_home(x86, vectors);
    IR_EACH (global, vectors) {
        leave_home(x86, global);
        disown(x86, global);
        x86->alloc.locked = 0;
    }
}

/* A value that will most likely leave goes to its place at once, so that no side exit need put it
 * there. Any other waits. */
static void set_global(X86 *x86, unsigned global)
{
    Allocator *alloc = &x86->alloc;
    IrRef name = name_of(x86, x86->op->arg[0]);
    Fate fate = value_of(x86, x86->ref)->fate;
    if (alloc->now.current[global] != name) {
        leave_home(x86, global);
        disown(x86, global);
        own(x86, global, name);
        alloc->now.stale |= ir_bit(global);
    }
    alloc->fates[global] = fate;
    if (fate.leaves < LIKELY)
        return;
    Reg goal = alloc->goal_of[global];
    if (goal != NO_REG && alloc->now.holds[goal] != name)
        load(x86, name, goal);
    else if (goal == NO_REG && alloc->now.stale & ir_bit(global))
        store_home(x86, global);
}

void alloc_move_op(X86 *x86)
{
    const IrOp *op = x86->op;
    if (op->code == IR_GET) {
        x86->alloc.fates[op->aux] = value_of(x86, x86->ref)->fate;
        become_alias(x86, current_name(x86, op->aux));
    } else if (op->code == IR_SET) {
        set_global(x86, op->aux);
    } else if (op->code == IR_COPY) {
        become_alias(x86, name_of(x86, op->arg[0]));
        use_up(x86, op->arg[0]);
    }
}

/* --- From block to block --- */

static void clear_place(X86 *x86, IrRef name)
{
    Value *value = value_of(x86, name);
    value->owners = value->leaners = 0;
    value->regs = value->slot = 0;
}

/* Makes every value that Allocator.now mentions be nowhere. */
static void clear_places(X86 *x86)
{
    const Allocator *alloc = &x86->alloc;
    FOR_EACH_REG (reg)
        if (alloc->now.holds[reg])
            clear_place(x86, alloc->now.holds[reg]);
    for (unsigned global = 0; global < alloc->global_count; global++) {
        IrRef name = alloc->now.current[global];
        if (!name)
            continue;
        clear_place(x86, name);
        for (int i = 0; i < 2; i++)
            clear_place(x86, value_of(x86, name)->from[i]);
    }
    for (uint32_t at = alloc->now.last_spill; at;) {
        const Spill *spill = &g_array_index(alloc->spills, Spill, at - 1);
        clear_place(x86, spill->name);
        at = spill->previous;
    }
}

void alloc_restore(X86 *x86, const Places *places)
{
    Allocator *alloc = &x86->alloc;
    clear_places(x86);
    alloc->now = *places;
    clear_places(x86);
    FOR_EACH_REG (reg)
        if (places->holds[reg])
            value_of(x86, places->holds[reg])->regs |= 1U << reg;
    for (unsigned global = 0; global < alloc->global_count; global++)
        if (places->current[global])
            own(x86, global, places->current[global]);
    for (uint32_t at = places->last_spill; at;) {
        const Spill *spill = &g_array_index(alloc->spills, Spill, at - 1);
        value_of(x86, spill->name)->slot = spill->slot;
        at = spill->previous;
    }
}

void alloc_start_from(X86 *x86, const RegMap *map)
{
    x86->alloc.now =
        (Places){.stale = map->stale, .disturbed = map == &x86->pinned ? 0 : UINT32_MAX};
    x86->alloc.locked = 0;
    FOR_EACH_IN (reg, map->used)
        hold(x86, reg, current_name(x86, map->global[reg]));
}

void alloc_expect(X86 *x86, const RegMap *goal, const Fate fates[IR_MAX_GLOBALS])
{
    aim_at(x86, goal);
    memcpy(x86->alloc.fates, fates, sizeof x86->alloc.fates);
}

void alloc_init(X86 *x86)
{
    Allocator *alloc = &x86->alloc;
    alloc->spills = g_array_new(false, false, sizeof(Spill));
    invert(&x86->pinned, alloc->pinned_of);
    alloc->name_count = ENTRY_NAMES;
    alloc_start_from(x86, &x86->pinned);
    alloc->entry_places = alloc->now;
    alloc->entry_count = alloc->name_count - ENTRY_NAMES;
    memcpy(alloc->entry_values, &alloc->values[ENTRY_NAMES], sizeof alloc->entry_values);
}

void alloc_begin_region(X86 *x86)
{
    Allocator *alloc = &x86->alloc;
    alloc->spills->len = 0;
    alloc->now = alloc->entry_places;
    memcpy(&alloc->values[ENTRY_NAMES], alloc->entry_values, alloc->entry_count * sizeof(Value));
    memset(alloc->used_at, 0, sizeof alloc->used_at);
    alloc->name_count = ENTRY_NAMES + alloc->entry_count;
    aim_at(x86, &x86->pinned);
}

void alloc_begin_block(X86 *x86, unsigned index)
{
    Allocator *alloc = &x86->alloc;
    const X86BlockPlan *plan = &x86->plan->blocks[index];
    if (plan->parent == IR_OUTSIDE && (index || plan->map != &x86->pinned))
        alloc_start_from(x86, plan->map);
    else if (plan->parent != (int)index - 1)
        alloc_restore(x86, &alloc->inherited[index]);
    alloc_expect(x86, plan->goal, alloc->fates_at_start[index]);
}

void alloc_list_held(X86 *x86, uint8_t held[REC_HOST_REGS])
{
    _Static_assert((int)REG_COUNT == REC_HOST_REGS, "a RecMember has room for each register");
    FOR_EACH_REG (reg) {
        IrRef name = x86->alloc.now.holds[reg];
        IrSet owners = name ? value_of(x86, name)->owners : 0;
        unsigned pinned = x86->pinned.global[reg];
        if (pinned != NO_GLOBAL && owners & ir_bit(pinned))
            owners = ir_bit(pinned);
        held[reg] = owners ? (uint8_t)ir_first_bit(owners) : REC_NO_GLOBAL;
    }
}
