/* IEEE arithmetic in integers alone: the reference for the float ops, and the slow path of
 * generated code. It touches neither memory nor the host's floating-point state. */
#ifndef IR_SOFTFLOAT_H
#define IR_SOFTFLOAT_H

#include "ir/ir.h"

/* Computes an op of the family IEEE on raw 64-bit values, and ors the IrFloatFlags that it
 * raises into *flags. `current` stands for IR_ROUND_CURRENT. op->arg is not read. */
uint64_t ir_eval_float(const IrFloatPolicy *policy, const IrOp *op, const uint64_t args[3],
                       IrRound current, unsigned *flags);

#endif
