/* Status flags (negative, zero, carry and overflow), for guests that have them. Few are ever read,
 * so they are not worked out when they are set. The guest keeps three globals: the operands `a` and
 * `b` of the last instruction that set them, and a word that says `how` they follow from those. A
 * `holds` op works out one test of them. Nothing here owns memory. */
#ifndef IR_STATUS_H
#define IR_STATUS_H

#include "ir/ir.h"

enum { IR_STATUS_V = 1, IR_STATUS_C = 2, IR_STATUS_Z = 4, IR_STATUS_N = 8 };

/* The fields of `how`. Each of the two that may be known only at run time is a low bit, so that one
 * addition puts it in. */
enum {
    IR_HOW_COMPUTED = 1 << 0, /* without this, the flags are those at IR_HOW_GIVEN_SHIFT */
    IR_HOW_CARRY = 1 << 1,    /* one more is added to a sum */
    IR_HOW_NARROW = 1 << 2,   /* the operands have 32 bits */
    IR_HOW_RESULT = 1 << 3,   /* `a` is the sum or difference, and not its first operand */
    IR_HOW_SMALL = 1 << 4, /* in place of `b` stands `how` >> IR_HOW_SMALL_SHIFT, with its sign */

    IR_HOW_SUB = 0 << 5, /* carry is set if nothing is borrowed */
    IR_HOW_ADD = 1 << 5,
    IR_HOW_AND = 2 << 5, /* clears carry and overflow */
    IR_HOW_OPERATION = 3 << 5,

    IR_HOW_FORMS = 1 << 7, /* the number of ways to choose all the above */
    IR_HOW_GIVEN_SHIFT = 8,
    IR_HOW_SMALL_SHIFT = 12,
};

unsigned ir_status(uint64_t how, uint64_t a, uint64_t b);
bool ir_test_holds(IrTest test, unsigned status);

/* If one comparison of `a`, with `b` or with a constant, decides a test, gives that as a `cmp`. */
bool ir_test_as_compare(IrTest test, uint64_t how, IrRef a, IrRef b, IrOp *compare);

#endif
