/* The bit of a wait status that says "core dumped". Only the host's kernel can set it, by dumping
 * the emulator, which is no use to anyone. So that dump is cut to a page, and goes to a folder of
 * its own, where the next one replaces it. */
#ifndef EMU_LINUX_HOST_CORE_STATUS_H
#define EMU_LINUX_HOST_CORE_STATUS_H

#include <stdbool.h>

/* For a thread that is about to die by a signal that dumps core. False if there must be no dump:
 * `ulimit -c` allows none, or the host's core_pattern would send it elsewhere. */
bool core_status_prepare(void);

#endif
