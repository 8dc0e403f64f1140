/* What the register allocator's files share; x86/core/values.h has the terms. */
#ifndef X86_CORE_ALLOC_H
#define X86_CORE_ALLOC_H

#include "x86/core/backend.h"

/* What it costs to take a register, in parts of an instruction. */
enum { COST_BORROW = CERTAIN / 16, COST_SLIGHT = CERTAIN / 4, COST_ANY = 8 * CERTAIN };

static inline Value *value_of(X86 *x86, IrRef name)
{
    return &x86->alloc.values[name];
}

/* A nop, for a value that no op of this region made. */
static inline const IrOp *op_of(const X86 *x86, IrRef name)
{
    return &x86->func->ops[name < ENTRY_NAMES ? name : 0];
}

static inline IrRef name_of(X86 *x86, IrRef ref)
{
    return value_of(x86, ref)->same ?: ref;
}

static inline bool is_constant(const X86 *x86, IrRef name)
{
    return op_of(x86, name)->code == IR_CONST || op_of(x86, name)->code == IR_VCONST;
}

/* Gives a place the size of the value that it holds. */
static inline Operand holding(const X86 *x86, const Value *value, Operand place)
{
    place.vector_bytes = value->is_vector ? (uint8_t)x86->vector_bytes : 0;
    return place;
}

static inline bool is_filled_within(const Value *value, unsigned bytes)
{
    return value->filled && value->filled <= bytes;
}

static inline Reg first_reg(uint32_t regs)
{
    return regs ? (Reg)__builtin_ctz(regs) : NO_REG;
}

static inline bool is_in_memory(const X86 *x86, const Value *value)
{
    return value->owners & ~x86->alloc.now.stale || value->slot;
}

/* Whether it is a deferred op that has not been worked out on this path. */
static inline bool is_pending(X86 *x86, IrRef name)
{
    const Value *value = value_of(x86, name);
    return value->from[0] && !value->regs && !is_in_memory(x86, value);
}

static inline void hold(X86 *x86, Reg reg, IrRef name)
{
    x86->alloc.now.holds[reg] = name;
    x86->alloc.used_at[reg] = x86->ref;
    value_of(x86, name)->regs |= 1U << reg;
}

/* Forgets what a register holds. Its bits stay. */
static inline void release(X86 *x86, Reg reg)
{
    value_of(x86, x86->alloc.now.holds[reg])->regs &= ~(1U << reg);
    x86->alloc.now.holds[reg] = 0;
    x86->alloc.now.disturbed |= 1U << reg;
}

/* The registers that lack the global that the map gives them. */
static inline uint32_t misplaced(const X86 *x86, const RegMap *map)
{
    const Places *now = &x86->alloc.now;
    uint32_t regs = 0;
    FOR_EACH_IN (reg, map == &x86->pinned ? map->used & now->disturbed : map->used)
        if (!now->holds[reg] || now->holds[reg] != now->current[map->global[reg]])
            regs |= 1U << reg;
    return regs;
}

/* survey.c: the one AS_ way in which an op can be done without, or 0 if it cannot be deferred. */
unsigned deferred_way(const IrOp *op);

/* registers.c. The globals in `ignored` are about to be overwritten, and so need nothing kept. */
/* Where a value that is not pending is; for a constant, its immediate. */
Operand place_of(X86 *x86, IrRef name);
/* The same, for an instruction of this op to read: a register is locked until the op ends. */
Operand locate(X86 *x86, IrRef name);
bool is_needed(X86 *x86, const Value *value, IrSet ignored);
bool is_only_copy(X86 *x86, Reg reg, IrSet ignored);
unsigned cost_of_taking(X86 *x86, Reg reg, IrSet ignored);
/* The cheapest register at `limit` or less, or NO_REG. A value's own goal comes first. */
Reg cheapest(X86 *x86, bool is_float, uint32_t excluded, unsigned limit);
Reg cheapest_for(X86 *x86, IrRef name, unsigned limit);
/* Copies a value that is in no register to rax, or if it is a vector to xmm0. */
Operand through_scratch(X86 *x86, Operand from);
void spill(X86 *x86, IrRef name, Reg from);
/* Copies or stores what would be lost with the register. It still holds its value afterwards. */
void make_room(X86 *x86, Reg reg, IrSet ignored);
/* Puts any value, even a pending one, in this register, and locks it. */
Reg load(X86 *x86, IrRef name, Reg reg);

/* globals.c */
void own(X86 *x86, unsigned global, IrRef name);
void disown(X86 *x86, unsigned global);
/* The name of a global's current value, which gets one if it has none. */
IrRef current_name(X86 *x86, unsigned global);
/* Makes the op another name for a value, which stays pending if all the op's users can do without
 * it. */
void become_alias(X86 *x86, IrRef name);
/* Counts one use of an op's result as made. */
void use_up(X86 *x86, IrRef ref);

#endif
