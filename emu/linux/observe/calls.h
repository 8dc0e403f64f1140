/* The emulator's part in -calls: it tells the JIT and the recorder which function an
 * address is in. */
#ifndef EMU_LINUX_OBSERVE_CALLS_H
#define EMU_LINUX_OBSERVE_CALLS_H

#include "record/calls/transfer.h"

/* JitHooks.same_function. */
bool calls_same_function(uint64_t a, uint64_t b);

/* For a RecLocator. `pc` is an instruction's address. */
RecTarget calls_locate(uint64_t pc);

/* JitHooks.starts_function. The name may be the linker's, or the demangled one. */
bool calls_starts_function(uint64_t pc, const char *glob);

#endif
