/* IR as text, for logs and tests:
 *
 *     b0:                                 # blocks are numbered in order
 *         insn 4, 0x1000
 *         v0 = get.i64 a0
 *         v1 = load.i64 s32, [v0 + 8]
 *         set.i64 a1, v1
 *         insn 2, 0x1004
 *         branch.i64 ltu, v1, 10, taken b0, next 0x1006
 *
 * An edge is a block of this IrFunc or an address outside it. Values belong to their block. When
 * parsing, a value may have any name that starts with a letter, and all marks but a block's first
 * may leave out the address. */
#ifndef IR_TEXT_H
#define IR_TEXT_H

#include "base/error.h"
#include "ir/ir.h"

/* Leaves out nops. An operand that is no value of its block prints as "?". The caller frees the
 * text. */
char *ir_print(const IrFunc *func);

/* Replaces *func with IR that passes ir_verify. The error names the line, or the bad op. */
bool ir_parse(IrFunc *func, const IrGuest *guest, const char *text, GError **error);

#endif
