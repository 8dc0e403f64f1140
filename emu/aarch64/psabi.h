/* The AArch64 ELF psABI: DWARF register numbers and AAPCS64, the calling convention. */
#ifndef EMU_AARCH64_PSABI_H
#define EMU_AARCH64_PSABI_H

#include "naming/abi.h"

extern const Abi aarch64_abi;

#endif
