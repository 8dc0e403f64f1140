/* NZCV. A block that sets the flags and then tests them compares the operands itself. */
#include "emu/aarch64/isa/translator.h"

static IrType type_of(const A64Status *status)
{
    return status->how & IR_HOW_NARROW ? IR_I32 : IR_I64;
}

static IrRef emit_how(A64Translator *t, const A64Status *status, int64_t how)
{
    if (status->chosen)
        return emit_imm(t, IR_ADD, IR_I64, status->chosen, how - IR_HOW_COMPUTED);
    IrRef fixed = constant(t, (uint64_t)how);
    return status->carry ? emit_aux(t, IR_ADD_SCALED, 1, status->carry, fixed) : fixed;
}

void a64_set_status(A64Translator *t, A64Status status, int64_t imm, bool keeps_result)
{
    status.known = true;
    status.how |= IR_HOW_COMPUTED;
    if (!status.b && imm >= INT32_MIN >> IR_HOW_SMALL_SHIFT &&
        imm <= INT32_MAX >> IR_HOW_SMALL_SHIFT)
        status.how |= IR_HOW_SMALL | imm * (1 << IR_HOW_SMALL_SHIFT);
    else if (!status.b)
        status.b = constant(t, (uint64_t)imm);
    t->status = status;

    set(t, A64_STATUS_HOW, emit_how(t, &status, status.how | (keeps_result ? IR_HOW_RESULT : 0)));
    set(t, A64_STATUS_A, keeps_result ? status.result : status.a);
    if (status.b)
        set(t, A64_STATUS_B, status.b);
}

void a64_give_status(A64Translator *t, IrRef how)
{
    t->status = (A64Status){0};
    set(t, A64_STATUS_HOW, how);
}

static IrOp is_set(IrRef value, bool wanted)
{
    return (IrOp){IR_CMP, IR_I64, wanted ? IR_NE : IR_EQ, {value}, 0};
}

static IrOp holds(A64Translator *t, IrTest test, IrRef how, IrRef a, IrRef b)
{
    return is_set(ir_emit(t->func, (IrOp){IR_HOLDS, IR_I64, test, {how, a, b}, 0}), true);
}

static IrRef result_of(A64Translator *t, const A64Status *status)
{
    int64_t operation = status->how & IR_HOW_OPERATION;
    IrCode code = operation == IR_HOW_SUB ? IR_SUB : operation == IR_HOW_ADD ? IR_ADD : IR_AND;
    int64_t imm = status->b ? 0 : status->how >> IR_HOW_SMALL_SHIFT;
    return status->result
               ?: ir_emit(t->func, (IrOp){code, type_of(status), 0, {status->a, status->b}, imm});
}

/* As if the flags had been computed. */
static IrOp test_operands(A64Translator *t, const A64Status *status, IrTest test)
{
    bool is_of_result = test <= IR_TEST_NE || test == IR_TEST_MI || test == IR_TEST_PL;
    IrOp compare = {IR_CMP, IR_I32, (test < IR_TEST_VS ? IR_EQ : IR_LT) ^ test % 2, {status->a}, 0};
    /* Of the orders of floats, less is 0 and none is negative. */
    if (t->func->ops[status->a].code == IR_FORDER && test >= IR_TEST_MI && test <= IR_TEST_VC)
        return compare;
    if (!(is_of_result && status->result) && !status->carry &&
        ir_test_as_compare(test, (uint64_t)status->how, status->a, status->b, &compare))
        return compare;
    if (is_of_result) {
        IrCond cond = (test <= IR_TEST_NE ? IR_EQ : IR_LT) ^ test % 2;
        return (IrOp){IR_CMP, type_of(status), cond, {result_of(t, status)}, 0};
    }
    IrRef how = emit_how(t, &(A64Status){.carry = status->carry}, status->how);
    return holds(t, test, how, status->a, status->b ?: status->a);
}

IrOp a64_condition(A64Translator *t, unsigned condition)
{
    const A64Status *status = &t->status;
    if (condition >= IR_TEST_COUNT)
        return is_set(constant(t, 1), true);
    if (!status->known) {
        IrRef how = get(t, A64_STATUS_HOW), a = get(t, A64_STATUS_A);
        return holds(t, condition, how, a, get(t, A64_STATUS_B));
    }
    IrOp compare = test_operands(t, status, condition);
    if (!status->chosen)
        return compare;
    /* After a ccmp, the answer differs from that of the given flags only if the comparison was
     * chosen, and says otherwise. */
    bool given = ir_test_holds(condition, status->how >> IR_HOW_GIVEN_SHIFT & 15);
    compare.aux ^= given;
    return is_set(emit(t, IR_AND, IR_I64, status->chosen, ir_emit(t->func, compare)), !given);
}
