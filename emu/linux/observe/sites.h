/* The emulator's part in -vartrace: choosing sites by their function and by what DWARF says. */
#ifndef EMU_LINUX_OBSERVE_SITES_H
#define EMU_LINUX_OBSERVE_SITES_H

#include "emu/linux/task/process.h"

/* For JitHooks.choose_site. What it reads of a module lasts as long as the process. */
bool sites_choose(const ProcessImage *image, uint64_t pc, RecSite *site, RecWord *words);

/* Whether what the thread's present system call writes is to be traced. */
bool sites_want_call(const Thread *thread);
/* Traces that the call `name` has written this memory. */
void sites_trace_call(const Thread *thread, const char *name, uint64_t address, uint64_t size);

#endif
