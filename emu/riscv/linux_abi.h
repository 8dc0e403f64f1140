/* Linux on 64-bit RISC-V: register conventions, signal frames and what programs are told of the
 * processor. */
#ifndef EMU_RISCV_LINUX_ABI_H
#define EMU_RISCV_LINUX_ABI_H

#include "emu/common/guest.h"

extern const Guest riscv_linux;

#endif
