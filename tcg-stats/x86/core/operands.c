/* The places of the op that is being lowered: its operands', and then its result's. */
#include "x86/core/alloc.h"

#include <assert.h>

/* The value that an operand reads. Where the survey found that a pending op's own operand will do,
 * it is that. */
static IrRef operand_name(X86 *x86, int index)
{
    IrRef name = name_of(x86, x86->op->arg[index]);
    return is_pending(x86, name) ? value_of(x86, name)->from[0] : name;
}

static Reg take(X86 *x86, bool is_float)
{
    Reg reg = cheapest(x86, is_float, x86->alloc.locked, COST_ANY);
    assert(reg != NO_REG);
    return reg;
}

void clobber(X86 *x86, Reg reg)
{
    x86->alloc.locked |= 1U << reg;
    make_room(x86, reg, 0);
    release(x86, reg);
}

Reg clobber_any(X86 *x86, IrClass class)
{
    Reg reg = take(x86, class == IR_CLASS_FLOAT);
    clobber(x86, reg);
    return reg;
}

/* --- Operands --- */

static Reg name_in_reg(X86 *x86, IrRef name)
{
    Reg reg = first_reg(value_of(x86, name)->regs);
    if (reg == NO_REG)
        return load(x86, name, cheapest_for(x86, name, COST_ANY));
    x86->alloc.locked |= 1U << reg;
    x86->alloc.used_at[reg] = x86->ref;
    return reg;
}

/* Whether a value that is in memory will most likely be loaded again after this use. */
static bool is_reused(X86 *x86, const Value *value)
{
    IR_EACH (global, value->owners) {
        Fate fate = x86->alloc.fates[global];
        if (fate.read >= LIKELY || (x86->alloc.goal_of[global] != NO_REG && fate.leaves >= LIKELY))
            return true;
    }
    return value->uses > 1;
}

/* As locate, but it first loads a value that will be used again, if a register is free for it. */
static Operand name_anywhere(X86 *x86, IrRef name)
{
    const Value *value = value_of(x86, name);
    if (!value->regs && !is_constant(x86, name) && is_reused(x86, value)) {
        Reg reg = cheapest_for(x86, name, COST_BORROW);
        if (reg != NO_REG)
            load(x86, name, reg);
    }
    return locate(x86, name);
}

/* If rax is free it may serve, so that no other register need be. */
static Reg name_in_reg_or_rax(X86 *x86, IrRef name)
{
    Operand place = name_anywhere(x86, name);
    if (place.kind == OPERAND_REG)
        return place.reg;
    asm_move(x86->as, RAX, place);
    return RAX;
}

static Operand name_as_source(X86 *x86, IrRef name)
{
    Operand place = name_anywhere(x86, name);
    bool too_wide = place.kind == OPERAND_IMM && !fits_int32(place.value);
    return too_wide ? in_reg(name_in_reg(x86, name)) : place;
}

Reg use_reg(X86 *x86, int index)
{
    if (x86->op->arg[index])
        return name_in_reg(x86, operand_name(x86, index));
    Reg reg = clobber_any(x86, IR_CLASS_INT);
    asm_move(x86->as, reg, immediate_of(x86->op));
    return reg;
}

Operand use_any(X86 *x86, int index)
{
    if (x86->op->arg[index])
        return name_as_source(x86, operand_name(x86, index));
    Operand imm = immediate_of(x86->op);
    return fits_int32(imm.value) ? imm : in_reg(use_reg(x86, index));
}

Operand use_place(X86 *x86, int index)
{
    return locate(x86, operand_name(x86, index));
}

Operand use_rm(X86 *x86, int index)
{
    Operand operand = use_any(x86, index);
    return operand.kind == OPERAND_IMM ? in_reg(use_reg(x86, index)) : operand;
}

Operand use_reg_or_imm(X86 *x86, int index)
{
    return is_constant(x86, operand_name(x86, index)) ? use_any(x86, index)
                                                      : in_reg(use_reg(x86, index));
}

Reg use_reg_or_rax(X86 *x86, int index)
{
    return name_in_reg_or_rax(x86, operand_name(x86, index));
}

bool use_constant(X86 *x86, int index, uint64_t *constant)
{
    const IrOp *op = x86->op->arg[index] ? op_of(x86, name_of(x86, x86->op->arg[index])) : x86->op;
    *constant = (uint64_t)op->imm;
    return op == x86->op || op->code == IR_CONST;
}

const IrVector *use_vector_constant(X86 *x86, int index)
{
    const IrOp *op = op_of(x86, operand_name(x86, index));
    if (op->code != IR_VCONST)
        return NULL;
    IrVector constant = ir_constant_vector(x86->func, op);
    return vector_constant(x86, &constant);
}

bool is_held(X86 *x86, int index)
{
    return value_of(x86, operand_name(x86, index))->regs;
}

bool ends_in_zeros(X86 *x86, int index, unsigned bytes)
{
    return is_filled_within(value_of(x86, operand_name(x86, index)), bytes);
}

void define_zeros_after(X86 *x86, unsigned bytes)
{
    value_of(x86, x86->ref)->filled = (uint8_t)bytes;
}

static Operand sum_address(X86 *x86, IrRef name, int64_t offset)
{
    const IrOp *sum = op_of(x86, name);
    const IrRef *from = value_of(x86, name)->from;
    unsigned scale = sum->code == IR_ADD_SCALED ? sum->aux : 0;
    const IrOp *addend = from[1] ? op_of(x86, from[1]) : sum;
    if ((addend == sum || addend->code == IR_CONST) && fits_int32(addend->imm + offset)) {
        Reg reg = name_in_reg_or_rax(x86, from[0]);
        offset += addend->imm;
        return scale ? at_index(NO_REG, reg, scale, offset) : at_base(reg, offset);
    }
    if (!from[1]) {
        Reg base = name_in_reg(x86, from[0]);
        asm_move(x86->as, RAX, immediate(sum->imm));
        return at_index(base, RAX, 0, offset);
    }
    bool first_is_held = value_of(x86, from[0])->regs;
    Reg held = name_in_reg(x86, from[!first_is_held]);
    Reg other = name_in_reg_or_rax(x86, from[first_is_held]);
    return at_index(first_is_held ? other : held, first_is_held ? held : other, scale, offset);
}

Operand use_address(X86 *x86)
{
    const IrOp *op = x86->op;
    IrRef name = name_of(x86, op->arg[0]);
    if (is_pending(x86, name))
        return sum_address(x86, name, op->imm);
    if (fits_int32(op->imm))
        return at_base(name ? name_in_reg_or_rax(x86, name) : NO_REG, op->imm);
    Reg base = name ? name_in_reg(x86, name) : NO_REG;
    asm_move(x86->as, RAX, immediate(op->imm));
    return at_index(RAX, base, 0, 0);
}

const IrOp *use_test(X86 *x86, Operand *a, Operand *b)
{
    IrRef name = name_of(x86, x86->op->arg[0]);
    const IrOp *op = op_of(x86, name);
    if ((op->code != IR_AND && op->code != IR_CMP) || !is_pending(x86, name))
        return NULL;
    const IrRef *from = value_of(x86, name)->from;
    *b = from[1] ? name_anywhere(x86, from[1]) : immediate_of(op);
    *a = b->kind == OPERAND_MEM ? in_reg(name_in_reg_or_rax(x86, from[0]))
                                : name_anywhere(x86, from[0]);
    return op;
}

/* --- Results --- */

static void consume(X86 *x86)
{
    for (int i = 0; i < 3; i++)
        if (x86->op->arg[i])
            use_up(x86, x86->op->arg[i]);
}

static void drop_unseen(X86 *x86)
{
    IR_EACH (global, x86->alloc.now.stale & x86->alloc.unseen[x86->ref])
        disown(x86, global);
}

/* The register of the global that the result will become, if that is free, or if it would soon
 * have to be freed anyway. Otherwise one that the op can work in without a move. */
static Reg choose_result(X86 *x86, IrRef first, IrSet ignored)
{
    const Allocator *alloc = &x86->alloc;
    const Value *value = value_of(x86, x86->ref);
    Reg goal = value->hinted ? alloc->goal_of[value->hint] : NO_REG;
    if (goal != NO_REG) {
        bool keeps_own = alloc->now.holds[goal] &&
                         alloc->now.holds[goal] == alloc->now.current[value->hint] &&
                         !(alloc->unseen[x86->ref] & ir_bit(value->hint));
        if (cost_of_taking(x86, goal, ignored) <= COST_SLIGHT ||
            (value->fate.leaves >= LIKELY && !keeps_own))
            return goal;
    }
    Reg reg = first_reg(value_of(x86, first)->regs);
    if (reg != NO_REG && (reg >= XMM0) == value->is_float &&
        cost_of_taking(x86, reg, ignored) <= (value->fate.leaves >= LIKELY ? 0 : COST_BORROW))
        return reg;
    return cheapest(x86, value->is_float, 0, COST_ANY);
}

Reg define(X86 *x86)
{
    IrRef first = x86->op->arg[0] ? operand_name(x86, 0) : 0;
    consume(x86);
    drop_unseen(x86);
    Reg reg = choose_result(x86, first, 0);
    make_room(x86, reg, 0);
    release(x86, reg);
    hold(x86, reg, x86->ref);
    return reg;
}

/* A global that only the fault can see stays where it is, even if that is the result's register. */
Reg define_after_fault(X86 *x86)
{
    IrSet unseen = x86->alloc.unseen[x86->ref];
    IrRef first = x86->op->arg[0] ? operand_name(x86, 0) : 0;
    consume(x86);
    Reg reg = choose_result(x86, first, unseen);
    make_room(x86, reg, unseen);
    alloc_can_stop(x86);
    drop_unseen(x86);
    release(x86, reg);
    hold(x86, reg, x86->ref);
    return reg;
}

void alloc_end_op(X86 *x86)
{
    if (ir_op_info[x86->op->code].result == '-')
        consume(x86);
    x86->alloc.locked = 0;
}

/* A stop map has room for one constant, and emit_simple for none that is wide. */
static bool suits_deferring(X86 *x86, const IrRef from[2])
{
    return !is_constant(x86, from[0]) &&
           (!is_constant(x86, from[1]) || fits_int32(op_of(x86, from[1])->imm));
}

/* A float that has zeros after it already is the vector that a vscalar would make, if it has only
 * been in registers and all its users can take it so. */
static bool passes_as_vector(X86 *x86)
{
    IrRef name = operand_name(x86, 0);
    Value *value = value_of(x86, name);
    bool is_fresh = name == x86->op->arg[0] && !value->slot && !(value->refused & AS_VECTOR);
    if (!is_filled_within(value, ir_access_bytes(x86->op->aux)) || !(value->is_vector || is_fresh))
        return false;
    value->is_vector = true;
    become_alias(x86, name);
    consume(x86);
    return true;
}

bool alloc_defer(X86 *x86)
{
    if (x86->op->code == IR_VSCALAR && passes_as_vector(x86))
        return true;
    Value *value = value_of(x86, x86->ref);
    if (!(deferred_way(x86->op) & ~value->refused))
        return false;
    IrRef from[2] = {operand_name(x86, 0), x86->op->arg[1] ? operand_name(x86, 1) : 0};
    if (!suits_deferring(x86, from))
        return false;
    value->deferred = true;
    for (int i = 0; i < 2; i++) {
        value->from[i] = from[i];
        value_of(x86, from[i])->uses += value->uses;
    }
    consume(x86);
    return true;
}

/* --- For probes --- */

static Operand peek(X86 *x86, IrRef name)
{
    if (!is_pending(x86, name))
        return place_of(x86, name);
    const Value *value = value_of(x86, name);
    const IrOp *op = op_of(x86, name);
    Reg scratch = value->is_float ? XMM0 : RAX;
    emit_simple(x86, op, scratch, place_of(x86, value->from[0]),
                value->from[1] ? place_of(x86, value->from[1]) : immediate_of(op));
    return holding(x86, value, in_reg(scratch));
}

Operand alloc_peek(X86 *x86, IrRef ref)
{
    return peek(x86, name_of(x86, ref));
}

/* Adds a value to an address, if it is a constant or in a register. The address has room for it. */
static bool add_term(X86 *x86, Operand *address, IrRef name, unsigned scale)
{
    Operand place = place_of(x86, name);
    if (place.kind == OPERAND_IMM)
        address->value = (int64_t)((uint64_t)address->value + ((uint64_t)place.value << scale));
    else if (place.kind == OPERAND_REG && !scale && address->reg == NO_REG)
        address->reg = place.reg;
    else if (place.kind == OPERAND_REG)
        *address = at_index(address->reg, place.reg, scale, address->value);
    return place.kind != OPERAND_MEM;
}

bool alloc_peek_address(X86 *x86, Operand *address)
{
    IrRef name = name_of(x86, x86->op->arg[0]);
    const IrOp *sum = op_of(x86, name);
    const IrRef *from = value_of(x86, name)->from;
    *address = at_base(NO_REG, x86->op->imm);
    bool is_direct = !name;
    if (name && !is_pending(x86, name)) {
        is_direct = add_term(x86, address, name, 0);
    } else if (name) {
        address->value += from[1] ? 0 : sum->imm;
        is_direct = add_term(x86, address, from[0], sum->code == IR_ADD_SCALED ? sum->aux : 0) &&
                    (!from[1] || add_term(x86, address, from[1], 0));
    }
    return is_direct && fits_int32(address->value);
}

Operand alloc_peek_global(X86 *x86, unsigned global)
{
    IrRef name = x86->alloc.now.current[global];
    return name ? peek(x86, name) : any_home(x86, global);
}

bool alloc_is_busy(X86 *x86, Reg reg)
{
    const Value *value = value_of(x86, x86->alloc.now.holds[reg]);
    return x86->alloc.now.holds[reg] && (value->owners || value->leaners);
}
