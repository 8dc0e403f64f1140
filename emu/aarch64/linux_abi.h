/* Linux on AArch64: register conventions, signal frames and what programs are told of the
 * processor. */
#ifndef EMU_AARCH64_LINUX_ABI_H
#define EMU_AARCH64_LINUX_ABI_H

#include "emu/common/guest.h"

extern const Guest aarch64_linux;

#endif
