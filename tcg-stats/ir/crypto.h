/* What the ops of the family CRYPTO compute: for the interpreter, and for hosts that lack their
 * instructions. The terms are those of FIPS 197 and FIPS 180. It owns no memory. */
#ifndef IR_CRYPTO_H
#define IR_CRYPTO_H

#include "ir/ir.h"

IrVector ir_eval_crypto(const IrOp *op, const IrVector args[3]);

/* The constant that SHA-1 adds in each round of a stage. */
uint32_t ir_sha1_constant(IrSha1Stage stage);

#endif
