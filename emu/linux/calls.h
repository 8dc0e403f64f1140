/* The emulator's part in -calls: it tells the JIT and the recorder which function an
 * address is in. */
#ifndef EMU_LINUX_CALLS_H
#define EMU_LINUX_CALLS_H

#include "jit/jit.h"

/* Sets the hook that -calls needs. */
void calls_configure(JitConfig *config);

/* A RecLocator. */
RecTarget calls_locate(uint64_t pc);

#endif
