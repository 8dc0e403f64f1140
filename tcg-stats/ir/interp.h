/* The reference interpreter: what IR means, for tests to compare generated code against. Guest
 * memory is host memory, so a bad address faults in the caller's process, with *cpu at the
 * instruction that made the access. */
#ifndef IR_INTERP_H
#define IR_INTERP_H

#include "ir/ir.h"

typedef struct {
    IrCode by;        /* the op that left: `trapif`, `leaveif` or a block's last */
    IrCause cause;    /* for `exit`, `trap` and `trapif` */
    uint64_t address; /* what `trapif` reports */
    uint64_t retired; /* guest instructions completed */
} IrOutcome;

/* Runs verified IR from block 0, following the edges that lead to its own blocks, until it leaves.
 * A call follows `taken`; `exit` and the indirect transfers always leave. cpu->pc is then where to
 * go on, or the instruction that trapped. */
IrOutcome ir_interpret(const IrFunc *func, IrCpu *cpu);

#endif
