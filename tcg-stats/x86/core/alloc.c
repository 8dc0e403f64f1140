/* The register allocator. It works through one block at a time, as the block is lowered, starting
 * and ending with the globals where the plan's map has them.
 *
 * A host register can *hold* a value, and can be *bound* to a global, whose home is then out of
 * date. A value can be in several registers, in a global's home and in a spill slot at once, and a
 * constant is nowhere until it is needed. */
#include "x86/core/backend.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

static Value *value_of(X86 *x86, IrRef ref)
{
    return &x86->alloc.values[ref];
}

static bool is_constant(const X86 *x86, IrRef ref)
{
    return x86->func->ops[ref].code == IR_CONST;
}

static IrClass class_of(const X86 *x86, IrRef ref)
{
    return ir_result_class(&x86->func->ops[ref]);
}

/* --- Looking ahead --- */

/* Counts uses, and finds which global each value is on its way to and when each global dies. */
static void survey(X86 *x86, const IrBlock *block)
{
    const IrOp *ops = x86->func->ops;
    for (IrRef ref = block->first; ref < block->end; ref++)
        *value_of(x86, ref) =
            (Value){.same = ref, .reg = NO_REG, .home = NO_GLOBAL, .slot = -1, .hint = NO_GLOBAL};
    IrSet unseen = 0, written = 0;
    for (IrRef ref = block->end - 1; ref > block->first; ref--) {
        const IrOp *op = &ops[ref];
        if (ir_is_mark(op))
            continue;
        Value *value = value_of(x86, ref), *first = value_of(x86, op->arg[0]);
        value->unseen = unseen;
        if (op->code == IR_SET) {
            value->last = !(written & ir_bit(op->aux));
            written |= ir_bit(op->aux);
            unseen |= ir_bit(op->aux);
            first->hint = op->aux;
        } else if (op->code == IR_GET) {
            unseen &= ~ir_bit(op->aux);
        } else if (ir_op_info[op->code].flags & IR_STOPS) {
            unseen = 0;
        } else if (op->arg[0] && !first->uses && class_of(x86, op->arg[0]) == class_of(x86, ref)) {
            first->hint = value->hint;
        }
        for (int i = 0; i < 3; i++)
            value_of(x86, op->arg[i])->uses += op->arg[i] != 0;
    }
}

static void bind(Allocator *alloc, Reg reg, unsigned global)
{
    alloc->now.global[reg] = (uint8_t)global;
    alloc->reg_of[global] = reg;
    alloc->bound |= ir_bit(global);
}

static void unbind(Allocator *alloc, unsigned global)
{
    alloc->now.global[alloc->reg_of[global]] = NO_GLOBAL;
    alloc->reg_of[global] = NO_REG;
    alloc->bound &= ~ir_bit(global);
}

void alloc_begin_block(X86 *x86, const IrBlock *block, const RegMap *map)
{
    Allocator *alloc = &x86->alloc;
    alloc->goal = map;
    alloc->now = *map;
    alloc->locked = 0;
    alloc->bound = 0;
    alloc->slots = 0;
    memset(alloc->holds, 0, sizeof alloc->holds);
    memset(alloc->in_home, 0, sizeof alloc->in_home);
    memset(alloc->reg_of, NO_REG, sizeof alloc->reg_of);
    FOR_EACH_REG (reg)
        if (map->global[reg] != NO_GLOBAL)
            bind(alloc, reg, map->global[reg]);
    memcpy(alloc->goal_of, alloc->reg_of, sizeof alloc->goal_of);
    survey(x86, block);
}

/* --- Making room --- */

static void hold(X86 *x86, Reg reg, IrRef ref)
{
    x86->alloc.holds[reg] = ref;
    x86->alloc.used_at[reg] = x86->ref;
    if (value_of(x86, ref)->reg == NO_REG)
        value_of(x86, ref)->reg = reg;
}

static bool is_wanted(X86 *x86, IrRef ref)
{
    return ref && value_of(x86, ref)->uses;
}

/* A register other than `reg` that holds the same value. */
static Reg twin_of(const X86 *x86, Reg reg)
{
    FOR_EACH_REG (other)
        if (other != reg && x86->alloc.holds[other] == x86->alloc.holds[reg])
            return other;
    return NO_REG;
}

static bool is_in_memory(X86 *x86, IrRef ref)
{
    return value_of(x86, ref)->home != NO_GLOBAL || value_of(x86, ref)->slot >= 0;
}

/* Whether `reg` has the only copy of a value that is still needed. */
static bool is_only_copy(X86 *x86, Reg reg)
{
    IrRef ref = x86->alloc.holds[reg];
    return is_wanted(x86, ref) && !is_constant(x86, ref) && !is_in_memory(x86, ref) &&
           twin_of(x86, reg) == NO_REG;
}

static Operand slot_of(const Value *value)
{
    return in_frame((ptrdiff_t)offsetof(X86Frame, spills) +
                    value->slot * (ptrdiff_t)sizeof(uint64_t));
}

static void spill_to_slot(X86 *x86, IrRef ref, Reg from)
{
    Value *value = value_of(x86, ref);
    value->slot = x86->alloc.slots++;
    asm_store(x86->as, slot_of(value), in_reg(from));
    metrics(x86)->spills++;
}

/* Notes that a global's home now has this value, if it is one. */
static void note_home(X86 *x86, unsigned global, IrRef ref)
{
    if (ref && value_of(x86, ref)->home == NO_GLOBAL) {
        value_of(x86, ref)->home = (uint8_t)global;
        x86->alloc.in_home[global] = ref;
    }
}

/* Leaves `reg` unbound and empty, storing what would otherwise be lost. Its bits stay. */
static void evict(X86 *x86, Reg reg)
{
    Allocator *alloc = &x86->alloc;
    IrRef ref = alloc->holds[reg];
    unsigned global = alloc->now.global[reg];
    if (global != NO_GLOBAL) {
        asm_store(x86->as, home_of(global), in_reg(reg));
        metrics(x86)->spills++;
        unbind(alloc, global);
        note_home(x86, global, ref);
    }
    if (!ref)
        return;
    if (is_only_copy(x86, reg))
        spill_to_slot(x86, ref, reg);
    Value *value = value_of(x86, ref);
    if (value->reg == reg)
        value->reg = value->uses ? twin_of(x86, reg) : NO_REG;
    alloc->holds[reg] = 0;
}

enum { COST_BORROW = 1, COST_REFILL = 2, COST_STORE = 4, COST_LEAVE_MAP = 8 };

static unsigned eviction_cost(X86 *x86, Reg reg)
{
    const Allocator *alloc = &x86->alloc;
    bool in_goal = alloc->goal->global[reg] != NO_GLOBAL;
    unsigned cost = in_goal ? COST_BORROW : 0;
    if (is_wanted(x86, alloc->holds[reg]))
        cost += COST_REFILL + (is_only_copy(x86, reg) ? COST_STORE : 0);
    if (alloc->now.global[reg] != NO_GLOBAL)
        cost = (cost | COST_STORE) + (in_goal ? COST_LEAVE_MAP : 0);
    return cost;
}

/* The register that is cheapest to take, at `limit` or less; of equals, the least recently used. */
static Reg cheapest(X86 *x86, IrClass class, uint32_t excluded, unsigned limit)
{
    const Allocator *alloc = &x86->alloc;
    Reg best = NO_REG;
    for (unsigned i = 0; i < x86->classes[class].count; i++) {
        Reg reg = x86->classes[class].regs[i];
        if (excluded & 1U << reg)
            continue;
        unsigned cost = eviction_cost(x86, reg);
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

static Reg take(X86 *x86, IrClass class, uint32_t excluded)
{
    Reg reg = cheapest(x86, class, excluded, UINT_MAX);
    assert(reg != NO_REG);
    evict(x86, reg);
    return reg;
}

/* As evict, but moves what is still needed to a free register if there is one. */
static void vacate(X86 *x86, Reg reg)
{
    Allocator *alloc = &x86->alloc;
    unsigned global = alloc->now.global[reg];
    if (global != NO_GLOBAL || is_only_copy(x86, reg)) {
        Reg spare = cheapest(x86, reg_class(reg), alloc->locked | 1U << reg, COST_BORROW);
        if (spare != NO_REG) {
            evict(x86, spare);
            asm_move(x86->as, spare, in_reg(reg));
            alloc->holds[spare] = alloc->holds[reg];
            if (global != NO_GLOBAL) {
                unbind(alloc, global);
                bind(alloc, spare, global);
            }
        }
    }
    evict(x86, reg);
}

void clobber(X86 *x86, Reg reg)
{
    vacate(x86, reg);
    x86->alloc.locked |= 1U << reg;
}

Reg clobber_any(X86 *x86, IrClass class)
{
    Reg reg = take(x86, class, x86->alloc.locked);
    x86->alloc.locked |= 1U << reg;
    return reg;
}

/* --- Operands and results --- */

static IrRef operand_ref(X86 *x86, int index)
{
    return x86->op->arg[index] ? value_of(x86, x86->op->arg[index])->same : 0;
}

Operand alloc_peek(X86 *x86, IrRef ref)
{
    ref = value_of(x86, ref)->same;
    const Value *value = value_of(x86, ref);
    if (value->reg != NO_REG)
        return in_reg(value->reg);
    if (is_constant(x86, ref))
        return immediate(x86->func->ops[ref].imm);
    assert(is_in_memory(x86, ref));
    return value->home != NO_GLOBAL ? home_of(value->home) : slot_of(value);
}

/* Where a value is, for one instruction to read. The immediate can be of any size. */
static Operand locate(X86 *x86, IrRef ref)
{
    if (!ref)
        return immediate(x86->op->type == IR_I32 ? (int32_t)x86->op->imm : x86->op->imm);
    Operand place = alloc_peek(x86, ref);
    if (place.kind == OPERAND_REG) {
        x86->alloc.locked |= 1U << place.reg;
        x86->alloc.used_at[place.reg] = x86->ref;
    }
    metrics(x86)->fills += place.kind == OPERAND_MEM;
    return place;
}

static bool is_in_reg(X86 *x86, IrRef ref)
{
    return ref && value_of(x86, ref)->reg != NO_REG;
}

static Reg load(X86 *x86, IrRef ref, Reg reg)
{
    evict(x86, reg);
    asm_move(x86->as, reg, locate(x86, ref));
    x86->alloc.locked |= 1U << reg;
    if (ref)
        hold(x86, reg, ref);
    return reg;
}

Reg use_reg(X86 *x86, int index)
{
    IrRef ref = operand_ref(x86, index);
    if (is_in_reg(x86, ref))
        return locate(x86, ref).reg;
    return load(x86, ref, take(x86, ref ? class_of(x86, ref) : IR_CLASS_INT, x86->alloc.locked));
}

/* Loads a value that is in memory and will be used again, if a register is free for it. */
static void keep_if_reused(X86 *x86, IrRef ref)
{
    if (!ref || is_in_reg(x86, ref) || is_constant(x86, ref) || value_of(x86, ref)->uses < 2)
        return;
    Reg reg = cheapest(x86, class_of(x86, ref), x86->alloc.locked, 0);
    if (reg != NO_REG)
        load(x86, ref, reg);
}

Operand use_any(X86 *x86, int index)
{
    IrRef ref = operand_ref(x86, index);
    keep_if_reused(x86, ref);
    Operand operand = locate(x86, ref);
    bool too_wide = operand.kind == OPERAND_IMM && !fits_int32(operand.value);
    return too_wide ? in_reg(use_reg(x86, index)) : operand;
}

Operand use_rm(X86 *x86, int index)
{
    Operand operand = use_any(x86, index);
    return operand.kind == OPERAND_IMM ? in_reg(use_reg(x86, index)) : operand;
}

Operand use_reg_or_imm(X86 *x86, int index)
{
    return is_constant(x86, operand_ref(x86, index)) ? use_any(x86, index)
                                                     : in_reg(use_reg(x86, index));
}

Reg use_reg_or_rax(X86 *x86, int index)
{
    IrRef ref = operand_ref(x86, index);
    keep_if_reused(x86, ref);
    Operand operand = locate(x86, ref);
    if (operand.kind == OPERAND_REG)
        return operand.reg;
    asm_move(x86->as, RAX, operand);
    return RAX;
}

/* Counts the current op's operands as used, once. */
static void consume(X86 *x86)
{
    for (int i = 0; i < 3; i++) {
        IrRef ref = operand_ref(x86, i);
        value_of(x86, ref)->uses -= ref != 0;
    }
}

static void unbind_unseen(X86 *x86)
{
    for (IrSet dead = x86->alloc.bound & value_of(x86, x86->ref)->unseen; dead; dead &= dead - 1)
        unbind(&x86->alloc, ir_first_bit(dead));
}

static Reg choose_result(X86 *x86)
{
    const Allocator *alloc = &x86->alloc;
    unsigned hint = value_of(x86, x86->ref)->hint;
    Reg reg = hint == NO_GLOBAL ? NO_REG : alloc->goal_of[hint];
    if (reg != NO_REG && alloc->now.global[reg] == NO_GLOBAL) {
        vacate(x86, reg);
        return reg;
    }
    IrClass class = class_of(x86, x86->ref);
    IrRef first = operand_ref(x86, 0);
    reg = first ? value_of(x86, first)->reg : NO_REG;
    if (reg != NO_REG && reg_class(reg) == class && !eviction_cost(x86, reg)) {
        evict(x86, reg);
        return reg;
    }
    return take(x86, class, 0);
}

Reg define(X86 *x86)
{
    consume(x86);
    unbind_unseen(x86);
    Reg reg = choose_result(x86);
    hold(x86, reg, x86->ref);
    return reg;
}

/* Making room may move other values about, but must not overwrite a global that only the fault
 * could see. So only the result's own global is let go first. */
Reg define_after_fault(X86 *x86)
{
    Allocator *alloc = &x86->alloc;
    const Value *value = value_of(x86, x86->ref);
    Reg own = value->hint == NO_GLOBAL ? NO_REG : alloc->reg_of[value->hint];
    bool replaces = own != NO_REG && value->unseen & ir_bit(value->hint);
    consume(x86);
    Reg reg = own;
    if (replaces) {
        unbind(alloc, value->hint);
        vacate(x86, own);
    } else {
        reg = choose_result(x86);
    }
    RegMap at_fault = alloc->now;
    if (replaces)
        at_fault.global[own] = value->hint;
    ledger_can_stop(x86, &at_fault);
    hold(x86, reg, x86->ref);
    return reg;
}

void alloc_end_op(X86 *x86)
{
    if (ir_op_info[x86->op->code].result == '-')
        consume(x86);
    x86->alloc.locked = 0;
}

/* --- Ops that only move values --- */

static void become_alias(X86 *x86, IrRef of)
{
    value_of(x86, x86->ref)->same = of;
    value_of(x86, of)->uses += value_of(x86, x86->ref)->uses;
}

static void alloc_get(X86 *x86, unsigned global)
{
    Allocator *alloc = &x86->alloc;
    Reg reg = alloc->reg_of[global];
    IrRef known = reg != NO_REG ? alloc->holds[reg] : alloc->in_home[global];
    if (known)
        become_alias(x86, known);
    else
        known = x86->ref;
    if (reg != NO_REG)
        hold(x86, reg, known);
    else
        note_home(x86, global, known);
}

/* A global is about to change, so no value may go on counting on its home. */
static void leave_home(X86 *x86, unsigned global)
{
    IrRef ref = x86->alloc.in_home[global];
    if (!ref)
        return;
    Value *value = value_of(x86, ref);
    if (value->uses && value->reg == NO_REG && value->slot < 0 && !is_constant(x86, ref)) {
        Reg reg = cheapest(x86, class_of(x86, ref), x86->alloc.locked, COST_BORROW);
        if (reg != NO_REG) {
            load(x86, ref, reg);
        } else {
            asm_move(x86->as, RAX, locate(x86, ref));
            spill_to_slot(x86, ref, RAX);
        }
    }
    value->home = NO_GLOBAL;
    x86->alloc.in_home[global] = 0;
}

static void store_home(X86 *x86, unsigned global, IrRef ref)
{
    Operand from = locate(x86, ref);
    if (from.kind == OPERAND_MEM || (from.kind == OPERAND_IMM && !fits_int32(from.value))) {
        asm_move(x86->as, RAX, from);
        from = in_reg(RAX);
    }
    asm_store(x86->as, home_of(global), from);
    metrics(x86)->syncs++;
    note_home(x86, global, ref);
}

static void alloc_set(X86 *x86, unsigned global)
{
    Allocator *alloc = &x86->alloc;
    IrRef ref = operand_ref(x86, 0);
    leave_home(x86, global);
    if (alloc->reg_of[global] != NO_REG)
        unbind(alloc, global);
    Reg goal = alloc->goal_of[global], reg = value_of(x86, ref)->reg;
    if (goal != NO_REG) {
        if (alloc->holds[goal] != ref || alloc->now.global[goal] != NO_GLOBAL) {
            alloc->locked |= reg != NO_REG ? 1U << reg : 0;
            vacate(x86, goal);
            load(x86, ref, goal);
        }
        bind(alloc, goal, global);
    } else if (!value_of(x86, x86->ref)->last && reg != NO_REG &&
               alloc->now.global[reg] == NO_GLOBAL && alloc->goal->global[reg] == NO_GLOBAL) {
        bind(alloc, reg, global);
    } else {
        store_home(x86, global, ref);
    }
}

void alloc_move_op(X86 *x86)
{
    switch (x86->op->code) {
    case IR_CONST:
        break;
    case IR_COPY:
        become_alias(x86, operand_ref(x86, 0));
        consume(x86);
        break;
    case IR_GET:
        alloc_get(x86, x86->op->aux);
        break;
    case IR_SET:
        alloc_set(x86, x86->op->aux);
        break;
    default:
        g_assert_not_reached();
    }
}
