/* What arm64 Linux puts on the stack for a signal's handler. These are Guest's two hooks. */
#ifndef EMU_AARCH64_SIGNAL_FRAME_H
#define EMU_AARCH64_SIGNAL_FRAME_H

#include "emu/common/guest.h"

enum { A64_SIGNAL_FRAME_BYTES = 4704 };

void a64_enter_handler(void *memory, IrCpu *cpu, const SignalContext *context, SignalCall call);
bool a64_leave_handler(const void *memory, IrCpu *cpu, SignalContext *context);

#endif
