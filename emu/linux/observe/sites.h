/* The emulator's part in -vartrace: choosing sites by their function and by what DWARF says. */
#ifndef EMU_LINUX_OBSERVE_SITES_H
#define EMU_LINUX_OBSERVE_SITES_H

#include "emu/linux/task/image.h"

/* For JitHooks.choose_site. What it reads of a module lasts as long as the process. */
bool sites_choose(const ProcessImage *image, uint64_t pc, RecSite *site, RecWord *words);

#endif
