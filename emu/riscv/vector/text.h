/* Vector instructions as GNU objdump writes them. It links without the translator. */
#ifndef EMU_RISCV_VECTOR_TEXT_H
#define EMU_RISCV_VECTOR_TEXT_H

#include "emu/riscv/vector/decode.h"

#include <stddef.h>

/* Static, and never an alias. */
const char *rvv_mnemonic(const RvvInsn *insn);
void rvv_disassemble(const RvvInsn *insn, char *text, size_t room);

#endif
