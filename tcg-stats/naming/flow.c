/* Follows values through a function's graph until the state at each jump's target stops changing.
 */
#include "naming/analysis.h"

#include <string.h>

enum { MAX_ROUNDS = 6 };
enum { STATE_COST = ALLOWANCE / 40000 }; /* which keeps the states under 300 MB */

static unsigned register_count(const Analysis *analysis)
{
    return analysis->namer->abi->register_count;
}

static size_t state_size(const Analysis *analysis)
{
    return sizeof(State) + register_count(analysis) * sizeof(Value);
}

/* `old`, with an index that also reaches `new`. */
static Value widen(Value old, const Value *new)
{
    uint64_t strides = common_stride(magnitude(old.stride), magnitude(new->stride));
    uint64_t distance = magnitude(wrapping_subtract(old.offset, new->offset));
    old.is_choice = (old.is_choice || !old.stride) && (new->is_choice || !new->stride);
    if (new->stride && (!old.stride || (old.kind == VALUE_NUMBER && !new->offset))) {
        old.offset = new->offset;
        old.loss = new->loss;
        old.since = new->since;
    }
    old.stride = (int64_t)common_stride(strides, distance);
    old.id = 0;
    return old;
}

static bool merge_pointers(Analysis *analysis, Value *old, Value new)
{
    const Type *type = old->origin->type;
    if (old->origin != new.origin) {
        if (!type || !new.origin->type || !type_same(type, new.origin->type))
            return false;
        if (old->origin->kind != ORIGIN_MERGE) {
            const char *text = dwarf_file_printf(analysis->namer->file, "(%s *)", type->name);
            old->origin = origin_of(analysis, (Origin){ORIGIN_MERGE, type, .text = text});
            old->since = analysis->insn->extent.start;
        }
        new.origin = old->origin;
    }
    uint64_t distance = magnitude(wrapping_subtract(old->offset, new.offset));
    bool by_elements = type && type->size && !type->is_open && distance % type->size == 0;
    if (distance && !by_elements && !lookup_same_array(analysis, *old, new))
        return false;
    *old = widen(*old, &new);
    return true;
}

Value flow_merge(Analysis *analysis, Value old, Value new)
{
    if (old.kind == VALUE_UNSET || new.kind == VALUE_UNSET)
        return old.kind == VALUE_UNSET ? new : old;
    if (!(old.kind == VALUE_NUMBER && new.kind == VALUE_NUMBER &&old.offset == new.offset)) {
        old = value_as_address(analysis->namer->image, old);
        new = value_as_address(analysis->namer->image, new);
    }
    if (value_is_address(&old) && value_is_constant(&new) && !new.offset) /* a null pointer */
        return old;
    if (value_is_address(&new) && value_is_constant(&old) && !old.offset)
        return new;
    if (old.kind == new.kind) {
        if (old.kind == VALUE_POINTER) {
            if (merge_pointers(analysis, &old, new))
                return old;
        } else if (old.kind == VALUE_NUMBER ||
                   (value_is_address(&old) &&
                    (old.offset == new.offset || lookup_same_array(analysis, old, new)))) {
            return widen(old, &new);
        }
    }
    const Value *number = old.kind == VALUE_NUMBER ? &old : &new;
    if (number->kind == VALUE_NUMBER && number->stride)
        return value_unknown(number->loss, number->since);
    return value_unknown(LOST_MERGE, analysis->insn->extent.start);
}

static bool merge_all(Analysis *analysis, Value *old, const Value *new, unsigned count)
{
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        if (value_equal(&old[i], &new[i]))
            continue;
        Value merged = flow_merge(analysis, old[i], new[i]);
        changed |= !value_equal(&old[i], &merged);
        old[i] = merged;
    }
    analysis->allowance -= count / 8;
    return changed;
}

/* Carries the current state to `target`, which may be NULL. */
static void reach(Analysis *analysis, Insn *target)
{
    if (!target || analysis->is_final)
        return;
    analysis->has_learnt |= !target->is_target;
    target->is_target = true;
    const State *state = analysis->state;
    if (!target->state) {
        target->state = g_memdup2(state, state_size(analysis));
        target->is_stale = true;
        analysis->allowance -= STATE_COST;
        return;
    }
    State *old = target->state;
    target->is_stale |=
        merge_all(analysis, old->registers, state->registers, register_count(analysis));
    target->is_stale |= merge_all(analysis, old->slots, state->slots, analysis->slot_count);
}

/* A table ends at the next one, or at an entry that leads out of the function. */
static void reach_cases(Analysis *analysis, const Value *jump)
{
    analysis->has_learnt |= g_hash_table_add(analysis->tables, (void *)jump->offset);
    for (unsigned i = 0; i < MAX_CASES; i++) {
        Insn *target = body_case(analysis, jump->offset, jump->id, i);
        if (!target ||
            (i && g_hash_table_contains(analysis->tables, (void *)(jump->offset + i * jump->id))))
            break;
        reach(analysis, target);
    }
}

/* Where the stack pointer has been lost, the call frame information still finds the frame. */
static void find_frame(Analysis *analysis)
{
    Value *registers = analysis->state->registers;
    int global;
    int64_t offset;
    if (registers[analysis->namer->abi->stack_pointer].kind != VALUE_FRAME &&
        image_frame_rule(analysis->namer->image, analysis->insn->extent.start, &global, &offset))
        registers[global] = value_at(VALUE_FRAME, -offset);
}

/* From one target to the next. */
static void follow(Analysis *analysis, Insn *insn)
{
    memcpy(analysis->state, insn->state, state_size(analysis));
    insn->is_stale = false;
    analysis->insn = insn;
    analysis->bound = 0;
    find_frame(analysis);
    do {
        analysis->insn = insn;
        analysis->allowance--;
        insn->is_reached = true;
        Value jump = step(analysis);
        for (unsigned i = 0; insn->cases && i < insn->cases->len; i++)
            reach(analysis, insn->cases->pdata[i]);
        if (jump.kind == VALUE_CASE)
            reach_cases(analysis, &jump);
        else if (jump.kind == VALUE_STATIC && !jump.stride)
            reach(analysis, body_find(analysis, jump.offset));
        insn = body_next(analysis, insn);
    } while (insn && !insn->is_target);
    reach(analysis, insn);
}

static void follow_to_fixed_point(Analysis *analysis)
{
    for (bool again = true; again && analysis->allowance > 0;) {
        again = false;
        for (unsigned i = 0; i < analysis->insns->len && analysis->allowance > 0; i++) {
            Insn *insn = &g_array_index(analysis->insns, Insn, i);
            if (insn->is_stale) {
                follow(analysis, insn);
                again = true;
            }
        }
        analysis->allowance -= analysis->insns->len / 16;
    }
}

static void start_at(Analysis *analysis, Insn *insn)
{
    const Abi *abi = analysis->namer->abi;
    bool is_entry = insn->extent.start == analysis->entry;
    insn->state = g_malloc0(state_size(analysis));
    insn->is_stale = true;
    analysis->allowance -= STATE_COST;
    Value *registers = insn->state->registers;
    for (unsigned i = 0; i < register_count(analysis); i++)
        if (is_entry && (abi->preserved & ir_bit(i) || i == abi->return_address))
            registers[i] = (Value){.kind = VALUE_SAVED, .id = i};
        else
            registers[i] = value_unknown(LOST_UNDESCRIBED, 0);
    if (is_entry) {
        registers[abi->stack_pointer] = value_at(VALUE_FRAME, 0);
        pointer_bind_arguments(analysis, registers);
    }
    registers[abi->thread_pointer] = value_at(VALUE_THREAD, -analysis->namer->image->thread_offset);
    if (analysis->namer->image->global_pointer)
        registers[abi->global_pointer] =
            value_at(VALUE_STATIC, (int64_t)analysis->namer->image->global_pointer);
    follow_to_fixed_point(analysis);
}

/* Whether code that nothing leads to is more than padding, which must not spoil what follows it. */
static bool does_something(const Analysis *analysis, Insn *insn)
{
    do {
        const IrOp *ops = body_ops(analysis, insn);
        for (unsigned i = 0; i < insn->op_count; i++)
            if (ops[i].code == IR_SET || ops[i].code == IR_STORE || ops[i].code == IR_JUMP)
                return true;
        insn = body_next(analysis, insn);
    } while (insn && !insn->is_reached);
    return false;
}

/* Code that the entry does not lead to, such as a landing pad, starts with nothing known. */
static void run_round(Analysis *analysis)
{
    for (unsigned i = 0; i < analysis->insns->len; i++) {
        Insn *insn = &g_array_index(analysis->insns, Insn, i);
        g_clear_pointer(&insn->state, g_free);
        insn->is_stale = insn->is_reached = false;
        memset(insn->stored, 0, sizeof insn->stored);
    }
    analysis->has_learnt = false;
    Insn *entry = body_find(analysis, analysis->entry);
    if (entry)
        start_at(analysis, entry);
    for (unsigned i = 0; i < analysis->insns->len && analysis->allowance > 0; i++) {
        Insn *insn = &g_array_index(analysis->insns, Insn, i);
        if (!insn->is_reached && --analysis->allowance && does_something(analysis, insn))
            start_at(analysis, insn);
    }
}

bool flow_run(Analysis *analysis)
{
    g_autofree State *state = g_malloc(state_size(analysis));
    analysis->state = state;
    unsigned rounds = 0;
    do {
        run_round(analysis);
        stored_learn(analysis);
    } while (analysis->has_learnt && ++rounds < MAX_ROUNDS);

    analysis->is_final = analysis->allowance > 0;
    for (unsigned i = 0; analysis->is_final && i < analysis->insns->len; i++)
        if (g_array_index(analysis->insns, Insn, i).state)
            follow(analysis, &g_array_index(analysis->insns, Insn, i));
    analysis->state = NULL;
    return analysis->is_final;
}
