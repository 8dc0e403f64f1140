#include "ir/status.h"

static int64_t small_operand(uint64_t how)
{
    return (int64_t)how >> IR_HOW_SMALL_SHIFT;
}

static unsigned sign_and_zero(uint64_t result)
{
    return (result >> 63 ? IR_STATUS_N : 0) | (result ? 0 : IR_STATUS_Z);
}

/* Narrow operands are moved to the top of the word, where they give the same flags. */
unsigned ir_status(uint64_t how, uint64_t a, uint64_t b)
{
    if (!(how & IR_HOW_COMPUTED))
        return how >> IR_HOW_GIVEN_SHIFT & 15;
    unsigned shift = how & IR_HOW_NARROW ? 32 : 0, operation = how & IR_HOW_OPERATION;
    a <<= shift;
    b = (how & IR_HOW_SMALL ? (uint64_t)small_operand(how) : b) << shift;
    if (operation >= IR_HOW_AND)
        return sign_and_zero(a & b);
    if (how & IR_HOW_RESULT)
        a = operation == IR_HOW_ADD ? a - b : a + b;

    bool carries = operation == IR_HOW_SUB || how & IR_HOW_CARRY;
    if (operation == IR_HOW_SUB)
        b ^= UINT64_MAX << shift;
    unsigned __int128 sum = (unsigned __int128)a + b + ((uint64_t)carries << shift);
    uint64_t result = (uint64_t)sum;
    return sign_and_zero(result) | (sum >> 64 ? IR_STATUS_C : 0) |
           (((result ^ a) & (result ^ b)) >> 63 ? IR_STATUS_V : 0);
}

bool ir_test_holds(IrTest test, unsigned status)
{
    bool n = status & IR_STATUS_N, z = status & IR_STATUS_Z;
    bool c = status & IR_STATUS_C, v = status & IR_STATUS_V;
    const bool even_tests[] = {z, c, n, v, c && !z, n == v, n == v && !z};
    return even_tests[test / 2] != test % 2;
}

bool ir_test_as_compare(IrTest test, uint64_t how, IrRef a, IrRef b, IrOp *compare)
{
    enum { NONE = IR_COND_COUNT };
    static const uint8_t of_operands[] = {IR_EQ, IR_GEU, NONE, NONE, IR_GTU, IR_GE, IR_GT};
    static const uint8_t of_result[] = {IR_EQ, NONE, IR_LT, NONE, NONE, NONE, NONE};
    static const uint8_t of_exact_result[] = {IR_EQ, NONE, IR_LT, NONE, NONE, IR_GE, IR_GT};
    unsigned operation = how & IR_HOW_OPERATION, cond = NONE;
    bool is_small = how & IR_HOW_SMALL;
    if (!(how & IR_HOW_COMPUTED) || how & IR_HOW_CARRY || operation >= IR_HOW_AND)
        return false;

    *compare = (IrOp){.code = IR_CMP, .type = how & IR_HOW_NARROW ? IR_I32 : IR_I64, .arg = {a}};
    if (is_small && !small_operand(how))
        cond = of_exact_result[test / 2];
    else if (how & IR_HOW_RESULT)
        cond = of_result[test / 2];
    if (cond == NONE && operation == IR_HOW_SUB && !(how & IR_HOW_RESULT)) {
        cond = of_operands[test / 2];
        compare->arg[1] = is_small ? 0 : b;
        compare->imm = is_small ? small_operand(how) : 0;
    }
    compare->aux = (uint8_t)(cond ^ test % 2);
    return cond != NONE;
}
