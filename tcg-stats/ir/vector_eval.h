/* What the vector ops compute, lane by lane: for the interpreter, and the slow path of generated
 * code. It does not touch the host's floating-point state. */
#ifndef IR_VECTOR_EVAL_H
#define IR_VECTOR_EVAL_H

#include "ir/ir.h"

/* A lane's value, extended as its type says. */
uint64_t ir_lane(const IrVector *vector, IrAccess lane, unsigned index);
void ir_set_lane(IrVector *vector, IrAccess lane, unsigned index, uint64_t value);

/* For the families LANES, REALS and CRYPTO, but for vread and vwrite. A scalar operand or result is
 * the first word of a vector, and the caller puts `imm` in place of an absent one. It ors the
 * IrFloatFlags that it raises into *flags. */
IrVector ir_eval_vector(const IrGuest *guest, const IrFloatPolicy *policy, const IrOp *op,
                        const IrVector args[3], IrRound current, unsigned *flags);

#endif
