/* Jump tables whose entries are scaled distances from some instruction, perhaps of one byte. No
 * form is assumed: each entry is tried on the few instructions between its load and the jump. */
#include "ir/eval.h"
#include "ir/status.h"
#include "naming/analysis.h"

enum { LOOK_AHEAD = 4 };

/* What is certain while an entry is tried. */
typedef struct {
    bool is_known;
    uint64_t bits;
} Number;

static Number number_of(const Value *value)
{
    bool is_static = value->kind == VALUE_STATIC && !value->stride;
    return (Number){is_static || value_is_constant(value),
                    (uint64_t)value->offset + (is_static ? CODE_BIAS : 0)};
}

static Number evaluate(const IrOp *op, const Number *values)
{
    uint64_t operands[G_N_ELEMENTS(op->arg)];
    bool is_known = ir_family(op) == IR_FAMILY_INTEGER;
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        is_known &= !op->arg[i] || values[op->arg[i]].is_known;
        operands[i] = op->arg[i] ? values[op->arg[i]].bits : (uint64_t)op->imm;
    }
    return (Number){is_known,
                    is_known ? ir_eval_int(op, operands[0], operands[1], operands[2]) : 0};
}

/* Returns the first operand of the instruction's last op. */
static Number try_insn(const Analysis *analysis, const Insn *insn, Number *registers,
                       uint64_t entry)
{
    const IrOp *ops = body_ops(analysis, insn);
    Number *values = g_newa0(Number, insn->op_count + 1);
    for (unsigned i = 0; i < insn->op_count; i++) {
        const IrOp *op = &ops[i];
        if (op == analysis->access || op->code == IR_CONST)
            values[i + 1] = (Number){true, op->code == IR_CONST ? (uint64_t)op->imm : entry};
        else if (op->code == IR_GET)
            values[i + 1] = registers[op->aux];
        else if (op->code == IR_SET)
            registers[op->aux] = values[op->arg[0]];
        else
            values[i + 1] = evaluate(op, values);
    }
    return values[body_last_op(analysis, insn)->arg[0]];
}

/* Where the jump leads if the current instruction loads `entry`, or 0. */
static uint64_t try_entry(const Analysis *analysis, const Insn *jump, uint64_t entry)
{
    Number registers[IR_MAX_GLOBALS] = {0}, target = {0};
    for (unsigned i = 0; i < analysis->namer->abi->register_count; i++)
        registers[i] = number_of(&analysis->state->registers[i]);
    for (const Insn *insn = analysis->insn; insn <= jump; insn++)
        target = try_insn(analysis, insn, registers, entry);
    return target.is_known ? target.bits - CODE_BIAS : 0;
}

static Insn *find_jump(const Analysis *analysis)
{
    Insn *insn = analysis->insn;
    for (int i = 0; i < LOOK_AHEAD && insn && body_last_op(analysis, insn)->code == IR_NEXT; i++)
        insn = body_next(analysis, insn);
    return insn && body_last_op(analysis, insn)->code == IR_JUMP_TO ? insn : NULL;
}

static Insn *case_at(const Analysis *analysis, const Insn *jump, uint64_t address)
{
    IrAccess access = analysis->access->aux;
    unsigned size = ir_access_bytes(access), unused = 64 - 8 * size;
    int64_t entry;
    if (!image_read(analysis->namer->image, address, size, &entry))
        return NULL;
    uint64_t bits = (uint64_t)entry << unused;
    bits = ir_access_signed(access) ? (uint64_t)((int64_t)bits >> unused) : bits >> unused;
    return body_find(analysis, try_entry(analysis, jump, bits));
}

bool cases_find(Analysis *analysis, uint64_t table)
{
    unsigned size = ir_memory_bytes(analysis->access);
    Insn *jump = find_jump(analysis);
    if (!jump || !case_at(analysis, jump, table) ||
        try_entry(analysis, jump, 0) == try_entry(analysis, jump, 1))
        return false;
    analysis->has_learnt |= g_hash_table_add(analysis->tables, (void *)table);
    g_clear_pointer(&jump->cases, g_ptr_array_unref);
    jump->cases = g_ptr_array_new();
    for (uint64_t i = 0, at = table; i < (analysis->bound ?: MAX_CASES); i++, at += size) {
        Insn *target = case_at(analysis, jump, at);
        if (!target || (i && g_hash_table_contains(analysis->tables, (void *)at)))
            break;
        g_ptr_array_add(jump->cases, target);
        analysis->allowance -= LOOK_AHEAD;
    }
    return true;
}

void cases_note_bound(Analysis *analysis, const Value *values)
{
    Insn *insn = analysis->insn;
    const IrOp *branch = body_last_op(analysis, insn);
    const IrOp *test = &body_ops(analysis, insn)[branch->arg[0] - 1];
    IrOp compare;
    if (test->code != IR_HOLDS || !value_is_constant(&values[test->arg[0]]) ||
        !ir_test_as_compare(test->aux, (uint64_t)values[test->arg[0]].offset, test->arg[1],
                            test->arg[2], &compare) ||
        compare.arg[1] || compare.aux < IR_LTU || (uint64_t)compare.imm >= MAX_CASES)
        return;
    IrCond taken = compare.aux ^ (branch->aux == IR_EQ);
    Insn *within = taken == IR_LTU || taken == IR_LEU ? body_find(analysis, insn->taken)
                                                      : body_next(analysis, insn);
    if (within)
        within->bound = (unsigned)compare.imm + (taken == IR_LEU || taken == IR_GTU);
}
