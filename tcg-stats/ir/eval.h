/* What the ops without effects compute: for the interpreter, constant folding and stop maps. */
#ifndef IR_EVAL_H
#define IR_EVAL_H

#include "ir/ir.h"

/* For an op whose aux is an IrCond. */
bool ir_cond_holds(const IrOp *op, uint64_t a, uint64_t b);

/* For the family INTEGER. The caller puts `imm` in place of an absent operand. */
uint64_t ir_eval_int(const IrOp *op, uint64_t a, uint64_t b, uint64_t c);

/* For the families RAW and SIGN. */
uint64_t ir_eval_raw(const IrFloatPolicy *policy, const IrOp *op, const uint64_t args[3]);

/* What an atomic op stores; only so many low bytes count. */
uint64_t ir_eval_atomic(IrAtomic atomic, unsigned bytes, uint64_t old, uint64_t operand);

#endif
