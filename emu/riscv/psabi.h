/* The RISC-V ELF psABI, for LP64D: DWARF register numbers and the calling convention. */
#ifndef EMU_RISCV_PSABI_H
#define EMU_RISCV_PSABI_H

#include "naming/abi.h"

extern const Abi riscv_abi;

#endif
