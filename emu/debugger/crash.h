/* What is said, recorded and written when a signal that dumps core ends a guest. */
#ifndef EMU_DEBUGGER_CRASH_H
#define EMU_DEBUGGER_CRASH_H

#include "emu/linux/task/process.h"

/* ProcessImage.explain_crash. */
void crash_explain(Thread *thread, const siginfo_t *info, const char *cause);

#endif
