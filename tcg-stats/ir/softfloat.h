/* IEEE arithmetic in integers alone: the reference for the float ops, and the slow path of
 * generated code. It touches neither memory nor the host's floating-point state. */
#ifndef IR_SOFTFLOAT_H
#define IR_SOFTFLOAT_H

#include "ir/ir.h"

/* Computes an op of the family IEEE on raw 64-bit values, and ors the IrFloatFlags that it
 * raises into *flags. `current` stands for IR_ROUND_CURRENT. op->arg is not read. */
uint64_t ir_eval_float(const IrFloatPolicy *policy, const IrOp *op, const uint64_t args[3],
                       IrRound current, unsigned *flags);

/* The same arithmetic for a front end's own use, in half precision too. */

typedef enum { IR_HALF = 1, IR_SINGLE, IR_DOUBLE } IrFloatFormat; /* log2 of the size in bytes */

/* Towards zero, with the lowest bit set if that was inexact. No op of the IR rounds so. */
#define IR_ROUND_ODD ((IrRound)IR_ROUND_COUNT)

typedef struct {
    IrCode code;          /* of the family IEEE */
    IrFloatFormat format; /* of the result, or else of the operands */
    IrFloatFormat from;   /* of IR_FCONVERT's operand */
    IrRound round;        /* not IR_ROUND_CURRENT */
    unsigned imm;         /* as in an IrOp, but an IrAccess may have any size */
    /* The exact result, or IR_FTOINT's operand, is multiplied by 2^scale before it is rounded. */
    int scale;
} IrFloatOp;

/* If `bits` is a NaN, it in a wider format, and no quieter. Otherwise 0. */
uint64_t ir_widen_nan(IrFloatFormat from, IrFloatFormat to, uint64_t bits);

/* Reads only an operand's own bits, and zero-extends a float result. */
uint64_t ir_soft_float(const IrFloatPolicy *policy, IrFloatOp op, const uint64_t args[3],
                       unsigned *flags);

#endif
