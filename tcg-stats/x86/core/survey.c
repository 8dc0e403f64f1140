/* What the allocator knows of the future, from one walk backwards through a region: how often each
 * value is used and in what ways, which global it is on its way to, and each global's Fate. */
#include "x86/core/alloc.h"

unsigned deferred_way(const IrOp *op)
{
    bool fits = op->arg[1] || fits_int32(op->imm);
    switch (op->code) {
    case IR_ADD:
    case IR_ADD_SCALED:
        return !fits ? 0 : op->type == IR_I64 ? AS_ADDRESS : AS_GLOBAL;
    case IR_AND:
        return fits ? AS_TEST : 0;
    case IR_CMP:
        return fits ? AS_CHOICE : 0;
    case IR_SUB:
    case IR_OR:
    case IR_XOR:
        return fits ? AS_GLOBAL : 0;
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
    case IR_ROR:
        return op->arg[1] ? 0 : AS_GLOBAL;
    case IR_SEXT:
    case IR_ZEXT:
        return op->aux == 32 ? AS_LOW_HALF : AS_GLOBAL;
    case IR_BOX:
        return AS_LOW_HALF;
    case IR_FCANON:
        return op->type == IR_F32 ? AS_SINGLE : AS_DOUBLE;
    case IR_VSCALAR:
        return op->aux == IR_U32 ? AS_LOW_HALF : AS_LOW_WORD;
    case IR_VLOW:
        return AS_VECTOR;
    default:
        return 0;
    }
}

/* Whether the op takes its floats from the bottom of any register or memory. */
static bool takes_vectors(const IrOp *op)
{
    return ir_family(op) == IR_FAMILY_IEEE || ir_family(op) == IR_FAMILY_SIGN ||
           op->code == IR_BITS || op->code == IR_STORE || op->code == IR_VSCALAR ||
           op->code == IR_VFSPLAT;
}

static unsigned ways_taken(const X86 *x86, const IrOp *op, int index)
{
    if (op->code == IR_VLOW)
        return op->aux == IR_U32 ? AS_LOW_HALF | AS_LOW_WORD : AS_LOW_WORD;
    bool low_half = ir_bits_read(op, index, 64) <= 32;
    unsigned ways = (low_half ? AS_LOW_HALF : 0) | (takes_vectors(op) ? AS_VECTOR : 0);
    if (ir_family(op) == IR_FAMILY_IEEE && !x86->guest->floats.propagates_nans)
        return ways | (low_half ? AS_SINGLE : AS_DOUBLE);
    bool is_address = index == 0 && ir_op_info[op->code].operands[0] == 'a';
    if (is_address && fits_int32(op->imm) && fits_int32(2 * op->imm))
        return AS_ADDRESS;
    if (op->code == IR_SELECT && index == 0)
        return ways | AS_TEST | AS_CHOICE;
    bool tests = op->code == IR_BRANCH && op->aux <= IR_NE && !op->arg[1] && !op->imm;
    return ways | (tests ? AS_TEST : 0);
}

/* A value goes to the register of a global that it is set to, and of two to the one that is
 * likelier to be needed there. Failing that it goes where its last user's result does. */
static void hint(const X86BlockPlan *plan, Value *value, unsigned global, Fate fate)
{
    if (value->hinted == HINT_OWN && reg_in_map(plan->goal, value->hint) != NO_REG &&
        (value->fate.leaves > fate.leaves || reg_in_map(plan->goal, global) == NO_REG))
        return;
    value->hinted = HINT_OWN;
    value->hint = (uint8_t)global;
    value->fate = fate;
}

static void survey_set(X86 *x86, const X86BlockPlan *plan, IrRef ref)
{
    const IrOp *op = &x86->func->ops[ref];
    Value *source = value_of(x86, op->arg[0]);
    Fate fate = value_of(x86, ref)->fate = x86->alloc.fates[op->aux];
    x86->alloc.fates[op->aux] = (Fate){0, 0};
    hint(plan, source, op->aux, fate);
    source->uses++;
    source->refused |= AS_VECTOR;
    if (fate.leaves >= LIKELY)
        source->refused = UINT16_MAX;
    else if (fate.read >= LIKELY)
        source->refused |= (uint16_t)~AS_SAME;
}

static void survey_operands(X86 *x86, IrRef ref)
{
    const IrOp *op = &x86->func->ops[ref];
    const Value *value = value_of(x86, ref);
    Value *first = value_of(x86, op->arg[0]);
    bool is_due = !first->uses || (op->code == IR_VSCALAR && first->hinted != HINT_OWN);
    if (value->hinted && op->arg[0] && is_due && !(ir_op_info[op->code].flags & IR_STOPS) &&
        ir_result_class(&x86->func->ops[op->arg[0]]) == value->is_float) {
        first->hinted = HINT_USERS;
        first->hint = value->hint;
        first->fate = value->fate;
    }
    for (int i = 0; i < 3; i++) {
        Value *operand = value_of(x86, op->arg[i]);
        operand->uses += op->arg[i] != 0;
        if (op->arg[i] && x86->plan->defers)
            operand->refused |= (uint16_t)~ways_taken(x86, op, i);
    }
}

/* Every arm ends with the same future. */
static void survey_arm(X86 *x86, const IrOp *op)
{
    Fate *at_meeting = x86->arms.fates_at_meeting;
    if (op->code == IR_REJOIN)
        memcpy(at_meeting, x86->alloc.fates, sizeof x86->alloc.fates);
    else if (op->code == IR_OTHERWISE)
        memcpy(x86->alloc.fates, at_meeting, sizeof x86->alloc.fates);
}

/* Takes Allocator.fates from the block's end to its start. */
static void survey_block(X86 *x86, unsigned index)
{
    const IrBlock *block = &x86->func->blocks[index];
    const X86BlockPlan *plan = &x86->plan->blocks[index];
    IrSet unseen = 0;
    for (IrRef ref = block->end - 1; ref > block->first; ref--) {
        const IrOp *op = &x86->func->ops[ref];
        if (ir_is_mark(op))
            continue;
        Value *value = value_of(x86, ref);
        x86->alloc.unseen[ref] = unseen;
        value->is_float = ir_result_class(op) == IR_CLASS_FLOAT;
        if (op->type == IR_VECTOR) {
            value->is_vector = ir_gives_vector(op);
            x86->alloc.global_count = x86->guest->global_count + IR_VECTOR_GLOBALS;
        }
        if (op->code == IR_SET) {
            survey_set(x86, plan, ref);
            unseen |= ir_bit(op->aux);
        } else if (op->code == IR_GET) {
            value->fate = x86->alloc.fates[op->aux];
            x86->alloc.fates[op->aux].read = CERTAIN;
            unseen &= ~ir_bit(op->aux);
        } else {
            survey_operands(x86, ref);
            if (ir_family(op) == IR_FAMILY_ARM)
                survey_arm(x86, op);
            unseen = ir_op_info[op->code].flags & IR_STOPS ? 0 : unseen;
        }
    }
}

/* Every value leaves, but along the edges to blocks that inherit from this one. */
static void find_fates_at_end(X86 *x86, unsigned index)
{
    Fate *fates = x86->alloc.fates;
    const IrBlock *block = &x86->func->blocks[index];
    for (unsigned global = 0; global < IR_MAX_GLOBALS; global++)
        fates[global] = (Fate){0, CERTAIN};
    for (X86Place place = X86_AT_TAKEN; place <= X86_AT_NEXT; place++) {
        const IrEdge *edge = x86_edge_at(block, place);
        if (map_after(x86, x86->plan, edge) || x86_is_return_point(x86->func, block, place))
            continue;
        const Fate *later = x86->alloc.fates_at_start[edge->block];
        unsigned share = (unsigned)(x86_edge_chance(block, edge) * (CERTAIN + 1));
        for (unsigned global = 0; global < IR_MAX_GLOBALS; global++) {
            fates[global].read += later[global].read * share >> 8;
            fates[global].leaves -= (CERTAIN - later[global].leaves) * share >> 8;
        }
    }
}

void alloc_survey(X86 *x86)
{
    Allocator *alloc = &x86->alloc;
    bool pins_vectors = x86->pinned.stale >> x86->guest->global_count;
    alloc->global_count = x86->guest->global_count + (pins_vectors ? IR_VECTOR_GLOBALS : 0);
    memset(alloc->values, 0, x86->func->op_count * sizeof(Value));
    for (unsigned index = x86->func->block_count; index--;) {
        find_fates_at_end(x86, index);
        survey_block(x86, index);
        memcpy(alloc->fates_at_start[index], alloc->fates, sizeof alloc->fates);
    }
}
