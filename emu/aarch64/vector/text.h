/* The instructions as GNU objdump writes them. It links without the translator. */
#ifndef EMU_AARCH64_VECTOR_TEXT_H
#define EMU_AARCH64_VECTOR_TEXT_H

#include "emu/aarch64/vector/decode.h"

/* "eq" and so on, for a field of four bits. */
extern const char a64_condition_names[16][3];

/* Its opcode is the row's mnemonic: never an alias, and with no 2. */
InsnDescription a64v_describe(const A64vInsn *insn);
void a64v_disassemble(const A64vInsn *insn, char *text, size_t room);

#endif
