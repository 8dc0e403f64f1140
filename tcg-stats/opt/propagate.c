/* One forward walk that replaces each read of a global by the value that it holds, looks through
 * copies, and hands each op to the folding and known-bits rules. */
#include "opt/passes.h"

/* The globals during the walk of one block. */
typedef struct {
    GlobalBits *bits;
    IrRef value[IR_MAX_GLOBALS];
} Globals;

static void walk_get(Opt *opt, Globals *globals, IrRef ref)
{
    IrOp *op = &opt->func->ops[ref];
    unsigned global = op->aux;
    bool known = globals->bits->known & ir_bit(global);
    opt->bits[ref] = known ? globals->bits->of[global] : BITS_UNKNOWN;
    if (opt->passes.copy && globals->value[global]) {
        become_copy(op, globals->value[global]);
        return;
    }
    globals->value[global] = ref;
    if (opt->passes.fold && op->type == IR_I64 && bits_constant(opt->bits[ref]) &&
        fits_int32((int64_t)opt->bits[ref].ones))
        become_constant(op, opt->bits[ref].ones);
}

static void walk_set(Opt *opt, Globals *globals, IrOp *op)
{
    if (opt->passes.copy && globals->value[op->aux] == op->arg[0]) {
        become_nop(op);
        return;
    }
    globals->value[op->aux] = op->arg[0];
    globals->bits->of[op->aux] = opt->bits[op->arg[0]];
    globals->bits->known |= ir_bit(op->aux);
}

static void walk_op(Opt *opt, IrRef ref)
{
    IrOp *op = &opt->func->ops[ref];
    if (opt->passes.fold)
        opt_fold(opt, op);
    if (opt->passes.bits)
        opt_use_bits(opt, op);
    if (opt->passes.number)
        opt_number(opt, ref);
    if (op->code == IR_CONST)
        opt->bits[ref] = bits_of_constant((uint64_t)op->imm);
    else if (op->code == IR_COPY)
        opt->bits[ref] = opt->bits[op->arg[0]];
    else
        opt->bits[ref] = opt->passes.bits ? opt_result_bits(opt, op) : BITS_UNKNOWN;
}

/* After an op that may have changed these globals, or that other paths lead to. */
static void forget(Globals *globals, IrSet changed)
{
    globals->bits->known &= ~changed;
    IR_EACH (global, changed)
        globals->value[global] = 0;
}

static void walk_block(Opt *opt, const IrBlock *block, GlobalBits *bits)
{
    IrOp *ops = opt->func->ops;
    Globals globals = {.bits = bits};
    for (IrRef ref = block->first; ref < block->end; ref++) {
        IrOp *op = &ops[ref];
        if (ir_is_mark(op))
            continue;
        if (opt->passes.copy)
            look_through_copies(ops, op);
        if (op->code == IR_GET)
            walk_get(opt, &globals, ref);
        else if (op->code == IR_SET)
            walk_set(opt, &globals, op);
        else if (op->code == IR_OTHERWISE || op->code == IR_REJOIN)
            forget(&globals, ~(IrSet)0);
        else
            walk_op(opt, ref);
        if (op->code == IR_ROUTINE)
            forget(&globals, ir_vector_globals(opt->func->guest));
    }
}

/* The blocks that can be reached with nothing known: from outside, or from a later block. */
static IrSet open_blocks(const IrFunc *func)
{
    IrSet open = ir_bit(0);
    for (int i = 0; i < (int)func->block_count; i++) {
        const IrBlock *block = &func->blocks[i];
        int taken = block->taken.block, next = block->next.block;
        if (taken != IR_OUTSIDE && taken <= i)
            open |= ir_bit((unsigned)taken);
        if (next != IR_OUTSIDE && (next <= i || ir_is_transfer(ir_last_op(func, block)->code)))
            open |= ir_bit((unsigned)next);
    }
    return open;
}

/* Passes what is known at the end of a block along one of its edges. */
static void flow(Opt *opt, const GlobalBits *from, int to, IrSet open, IrSet *reached)
{
    if (to == IR_OUTSIDE || open & ir_bit((unsigned)to))
        return;
    GlobalBits *into = &opt->at_entry[to];
    bool first = !(*reached & ir_bit((unsigned)to));
    *reached |= ir_bit((unsigned)to);
    into->known = first ? from->known : into->known & from->known;
    IR_EACH (global, into->known)
        into->of[global] = first ? from->of[global] : bits_meet(into->of[global], from->of[global]);
}

void opt_propagate(Opt *opt)
{
    IrSet open = open_blocks(opt->func), reached = 0;
    for (unsigned i = 0; i < opt->func->block_count; i++) {
        const IrBlock *block = &opt->func->blocks[i];
        GlobalBits *bits = &opt->at_entry[i];
        if (!(reached & ir_bit(i)))
            bits->known = 0;
        walk_block(opt, block, bits);
        flow(opt, bits, block->taken.block, open, &reached);
        flow(opt, bits, block->next.block, open, &reached);
    }
}
