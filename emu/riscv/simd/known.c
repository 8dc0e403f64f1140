#include "emu/riscv/simd/known.h"

#include "ir/eval.h"

/* The values of the last so many ops are remembered. */
enum { REACH = IR_MAX_INSN_OPS };

typedef struct {
    bool is_known;
    uint64_t value;
} Result;

static Result result_of(const Known *known, const IrOp *op, const Result args[3])
{
    if (op->code == IR_CONST)
        return (Result){true, (uint64_t)op->imm};
    if (op->code == IR_GET && is_known(known, op->aux))
        return (Result){true, known->values[op->aux]};
    if (ir_family(op) == IR_FAMILY_INTEGER && args[0].is_known && args[1].is_known &&
        args[2].is_known)
        return (Result){true, ir_eval_int(op, args[0].value, args[1].value, args[2].value)};
    return (Result){0};
}

IrSet known_follow(Known *known, const IrFunc *func, IrRef first)
{
    Result results[REACH] = {0};
    IrSet changed = 0;
    for (unsigned ref = first; ref < func->op_count; ref++) {
        const IrOp *op = &func->ops[ref];
        Result args[3];
        for (int i = 0; i < 3; i++)
            args[i] = !op->arg[i]                ? (Result){true, (uint64_t)op->imm}
                      : ref - op->arg[i] < REACH ? results[op->arg[i] % REACH]
                                                 : (Result){0};
        results[ref % REACH] = result_of(known, op, args);
        if (op->code != IR_SET)
            continue;
        changed |= ir_bit(op->aux);
        known->globals &= ~ir_bit(op->aux);
        if (args[0].is_known)
            know(known, op->aux, args[0].value);
    }
    return changed;
}

void known_meet(Known *known, const Known *other)
{
    IR_EACH (global, known->globals)
        if (!is_known(other, global) || other->values[global] != known->values[global])
            known->globals &= ~ir_bit(global);
}
