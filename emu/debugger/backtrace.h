/* The calls that a guest thread is in, from its registers and its stack. It trusts neither: a
 * ruined stack gives a short backtrace. A Backtrace owns its strings. */
#ifndef EMU_DEBUGGER_BACKTRACE_H
#define EMU_DEBUGGER_BACKTRACE_H

#include "emu/linux/task/image.h"
#include "record/crash.h"

/* In place of a function's name, where a handler returns to the kernel. It is gdb's. */
#define BACKTRACE_SIGNAL "<signal handler called>"

typedef struct {
    GArray *frames; /* of RecFrame, the innermost first */
    GStringChunk *strings;
    const char *cut_short; /* why it ends before the thread's first call, or NULL */
} Backtrace;

/* It opens the modules' files, and closes them again. */
Backtrace *backtrace_new(const ProcessImage *image, const IrCpu *cpu);
void backtrace_free(Backtrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backtrace, backtrace_free)

#endif
