/* Choosing registers, and keeping what they held. */
#include "x86/core/alloc.h"

#include <assert.h>

static Operand slot_of(const Value *value)
{
    size_t index = value->slot - 1U;
    return in_frame((ptrdiff_t)(value->is_vector
                                    ? offsetof(X86Frame, vector_spills) + index * sizeof(IrVector)
                                    : offsetof(X86Frame, spills) + index * sizeof(uint64_t)));
}

static Operand memory_of(X86 *x86, IrRef name)
{
    const Value *value = value_of(x86, name);
    if (op_of(x86, name)->code == IR_VCONST) {
        IrVector constant = ir_constant_vector(x86->func, op_of(x86, name));
        return at_near(vector_constant(x86, &constant));
    }
    IrSet at_home = value->owners & ~x86->alloc.now.stale;
    assert(at_home || value->slot);
    return at_home ? any_home(x86, ir_first_bit(at_home)) : slot_of(value);
}

Operand place_of(X86 *x86, IrRef name)
{
    const Value *value = value_of(x86, name);
    if (op_of(x86, name)->code == IR_CONST)
        return immediate(op_of(x86, name)->imm);
    return holding(x86, value, value->regs ? in_reg(first_reg(value->regs)) : memory_of(x86, name));
}

Operand locate(X86 *x86, IrRef name)
{
    Operand place = place_of(x86, name);
    if (place.kind == OPERAND_REG) {
        assert(place.reg != NO_REG);
        x86->alloc.locked |= 1U << place.reg;
        x86->alloc.used_at[place.reg] = x86->ref;
    }
    metrics(x86)->fills += place.kind == OPERAND_MEM;
    return place;
}

bool is_needed(X86 *x86, const Value *value, IrSet ignored)
{
    const Places *now = &x86->alloc.now;
    if (value->uses || value->owners & now->stale & ~ignored)
        return true;
    IR_EACH (global, value->leaners & ~ignored)
        if (is_pending(x86, now->current[global]))
            return true;
    return false;
}

bool is_only_copy(X86 *x86, Reg reg, IrSet ignored)
{
    IrRef name = x86->alloc.now.holds[reg];
    const Value *value = value_of(x86, name);
    return name && value->regs == 1U << reg && !is_in_memory(x86, value) &&
           !is_constant(x86, name) && is_needed(x86, value, ignored);
}

/* A value may have to be stored, unless it would be anyway, and to be loaded again. */
unsigned cost_of_taking(X86 *x86, Reg reg, IrSet ignored)
{
    const Allocator *alloc = &x86->alloc;
    unsigned wanted_by = alloc->goal->global[reg];
    unsigned cost = wanted_by == NO_GLOBAL ? 0 : COST_BORROW;
    IrRef name = alloc->now.holds[reg];
    const Value *value = value_of(x86, name);
    if (!name)
        return cost;
    bool is_there = wanted_by != NO_GLOBAL && value->owners & ~ignored & ir_bit(wanted_by);
    if (value->regs != 1U << reg || is_constant(x86, name))
        return cost + (is_there ? alloc->fates[wanted_by].leaves : 0);

    unsigned store = CERTAIN, reload = value->uses ? CERTAIN + CERTAIN / 2 : 0;
    IR_EACH (global, value->owners & ~ignored) {
        Fate fate = alloc->fates[global];
        reload = MAX(reload, fate.read + fate.read / 4U);
        if (alloc->goal_of[global] != NO_REG)
            reload = MAX(reload, fate.leaves + fate.read / 4U);
        else
            store = MIN(store, (unsigned)CERTAIN - fate.leaves);
    }
    return cost + reload + (is_only_copy(x86, reg, ignored) ? COST_BORROW + 1 + store : 0);
}

/* Of equals, the least recently used. */
Reg cheapest(X86 *x86, bool is_float, uint32_t excluded, unsigned limit)
{
    const Allocator *alloc = &x86->alloc;
    Reg best = NO_REG;
    for (unsigned i = 0; i < x86->classes[is_float].count; i++) {
        Reg reg = x86->classes[is_float].regs[i];
        if (excluded & 1U << reg)
            continue;
        unsigned cost = cost_of_taking(x86, reg, 0);
        if (!cost)
            return reg;
        if (cost < limit ||
            (cost == limit && (best == NO_REG || alloc->used_at[reg] < alloc->used_at[best]))) {
            best = reg;
            limit = cost;
        }
    }
    return best;
}

Reg cheapest_for(X86 *x86, IrRef name, unsigned limit)
{
    const Allocator *alloc = &x86->alloc;
    const Value *value = value_of(x86, name);
    IR_EACH (global, value->owners) {
        Reg goal = alloc->goal_of[global];
        if (goal != NO_REG && !((alloc->locked | value->regs) & 1U << goal) &&
            cost_of_taking(x86, goal, 0) <= COST_SLIGHT)
            return goal;
    }
    return cheapest(x86, value->is_float, alloc->locked | value->regs, limit);
}

Operand through_scratch(X86 *x86, Operand from)
{
    Operand scratch = in_reg(from.vector_bytes ? XMM0 : RAX);
    scratch.vector_bytes = from.vector_bytes;
    asm_move(x86->as, scratch.reg, from);
    return scratch;
}

void spill(X86 *x86, IrRef name, Reg from)
{
    Allocator *alloc = &x86->alloc;
    uint32_t last = alloc->now.last_spill;
    Spill added = {name, last ? g_array_index(alloc->spills, Spill, last - 1).slot + 1 : 1, last};
    alloc->now.last_spill = g_array_append_val(alloc->spills, added)->len;
    Value *value = value_of(x86, name);
    value->slot = added.slot;
    asm_store(x86->as, slot_of(value), holding(x86, value, in_reg(from)));
    metrics(x86)->spills++;
}

/* The owner whose home is likeliest to need the value anyway, or NO_GLOBAL. */
static unsigned best_home(const Allocator *alloc, IrSet owners)
{
    unsigned best = NO_GLOBAL, most = 0;
    IR_EACH (global, owners) {
        unsigned worth = 1U + (alloc->goal_of[global] == NO_REG ? alloc->fates[global].leaves : 0);
        if (worth > most) {
            best = global;
            most = worth;
        }
    }
    return best;
}

void make_room(X86 *x86, Reg reg, IrSet ignored)
{
    Allocator *alloc = &x86->alloc;
    if (!is_only_copy(x86, reg, ignored))
        return;
    IrRef name = alloc->now.holds[reg];
    bool worth_a_move = cost_of_taking(x86, reg, ignored) >= CERTAIN;
    Reg spare = worth_a_move ? cheapest_for(x86, name, COST_BORROW) : NO_REG;
    unsigned global = best_home(alloc, value_of(x86, name)->owners & ~ignored);
    Operand from = holding(x86, value_of(x86, name), in_reg(reg));
    if (spare != NO_REG && !is_only_copy(x86, spare, 0)) {
        asm_move(x86->as, spare, from);
        release(x86, spare);
        hold(x86, spare, name);
    } else if (global != NO_GLOBAL) {
        asm_store(x86->as, any_home(x86, global), from);
        metrics(x86)->spills++;
        alloc->now.stale &= ~ir_bit(global);
    } else {
        spill(x86, name, reg);
    }
}

/* A pending value's operands are read from where they are, even from this register. */
Reg load(X86 *x86, IrRef name, Reg reg)
{
    const Value *value = value_of(x86, name);
    if (is_pending(x86, name)) {
        for (int i = 0; i < 2; i++)
            x86->alloc.locked |= value_of(x86, value->from[i])->regs;
        make_room(x86, reg, value->owners);
        const IrOp *op = op_of(x86, name);
        Operand a = locate(x86, value->from[0]);
        emit_simple(x86, op, reg, a,
                    value->from[1] ? locate(x86, value->from[1]) : immediate_of(op));
    } else {
        x86->alloc.locked |= value->regs;
        make_room(x86, reg, 0);
        asm_move(x86->as, reg, locate(x86, name));
    }
    release(x86, reg);
    hold(x86, reg, name);
    x86->alloc.locked |= 1U << reg;
    return reg;
}
