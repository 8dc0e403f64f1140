/* Checks that IR obeys the rules of ir/ops.h and ir/ir.h. */
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "base/error.h"
#include "ir/ir.h"

/* The error names the first bad block and op. Nops may stand anywhere between a block's first mark
 * and its last op, and their other fields are not read. Within one guest instruction no op may
 * stop after a `set`, except `leaveif` and the block's last op. A global that routines read may
 * be set sooner, as one more operand of a routine. */
bool ir_verify(const IrFunc *func, GError **error);

#endif
