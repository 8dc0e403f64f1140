/* Finds the caller of code that has no call frame information, as most of a stripped library for
 * RISC-V has not. It reads the function's prologue, as IR, and so serves any guest. */
#ifndef EMU_DEBUGGER_PROLOGUE_H
#define EMU_DEBUGGER_PROLOGUE_H

#include "debug/call_frames.h"
#include "naming/abi.h"

/* `start` is the function's first instruction, or 0 if that is not known. `has_called` says that
 * the callee's pc is a return address. It finds only a caller whose pc follows a call,
 * or is `handler_return`. */
bool prologue_unwind(const Abi *abi, uint64_t start, bool has_called, uint64_t handler_return,
                     const FrameRegisters *callee, FrameRegisters *caller);

#endif
