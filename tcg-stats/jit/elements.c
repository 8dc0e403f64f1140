/* Decides how a region's `elements` ops are counted: see record/code/elements.h. */
#include "jit/internal.h"

/* Where the search has come to. */
typedef struct {
    Jit *jit;
    unsigned translation, insn;
    bool in_later_arm;
    /* The latest op that counts, while the next is sure to run as often; else 0. */
    IrRef counting;
} Search;

static bool is_constant(const IrFunc *func, IrRef ref)
{
    return !ref || func->ops[ref].code == IR_CONST;
}

static int64_t constant_of(const IrFunc *func, const IrOp *op, int operand)
{
    return op->arg[operand] ? func->ops[op->arg[operand]].imm : op->imm;
}

/* Known shapes may differ, since each tally has its own. */
static bool count_alike(const IrFunc *func, const IrOp *a, const IrOp *b)
{
    if (a->arg[0] != b->arg[0] && !(is_constant(func, a->arg[0]) && is_constant(func, b->arg[0])))
        return false;
    if (is_constant(func, a->arg[1]) && is_constant(func, b->arg[1]))
        return constant_of(func, a, 1) == constant_of(func, b, 1);
    return a->arg[1] == b->arg[1];
}

static void add_tally(Search *search, IrRef ref)
{
    Work *work = &search->jit->work;
    const IrFunc *func = &work->func;
    const IrOp *op = &func->ops[ref];
    RecTally *tally = &work->tallies[work->tally_count++];
    bool knows_shape = is_constant(func, op->arg[0]);
    *tally = (RecTally){
        .counter = REC_NO_COUNTER,
        .translation = search->translation,
        .insn = search->insn,
        .shape = knows_shape ? constant_of(func, op, 0) & (2 * REC_SHAPE_ALONE - 1) : REC_ANY_SHAPE,
        .register_log2 = op->aux,
    };
    work->element_counters[ref] = REC_NO_COUNTER;
    if (knows_shape && is_constant(func, op->arg[1]) && !search->in_later_arm) {
        tally->length = constant_of(func, op, 1);
        return;
    }
    if (!search->counting || !count_alike(func, op, &func->ops[search->counting])) {
        work->element_counters[ref] = counters_new(search->jit, rec_tally_counters(tally));
        search->counting = ref;
    }
    tally->counter = work->element_counters[search->counting];
}

static void search_block(Jit *jit, unsigned index)
{
    const IrBlock *block = &jit->work.func.blocks[index];
    Search search = {.jit = jit, .translation = index};
    unsigned marks = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        const IrOp *op = &jit->work.func.ops[ref];
        if (op->code == IR_INSN) {
            search.insn = marks++;
            search.in_later_arm = false;
        } else if (op->code == IR_AGAIN) {
            search.insn = op->aux;
            search.in_later_arm = true;
        } else if (op->code == IR_ELEMENTS) {
            add_tally(&search, ref);
        } else if (ir_op_info[op->code].flags & IR_STOPS) {
            search.counting = 0;
        }
    }
}

static bool has_elements(const IrFunc *func)
{
    for (unsigned ref = 1; ref < func->op_count; ref++)
        if (func->ops[ref].code == IR_ELEMENTS)
            return true;
    return false;
}

void plan_elements(Jit *jit)
{
    Work *work = &jit->work;
    bool counts = jit->recording.exec && has_elements(&work->func);
    work->tally_count = 0;
    work->plan.element_counters = counts ? work->element_counters : NULL;
    for (unsigned i = 0; counts && i < work->func.block_count; i++)
        search_block(jit, i);
}
