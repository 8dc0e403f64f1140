/* ELF core files of the guest, as Linux would write them. */
#ifndef EMU_DEBUGGER_CORE_H
#define EMU_DEBUGGER_CORE_H

#include "emu/linux/task/process.h"

/* Writes one in the current folder, and returns its name, which the caller frees. The other threads
 * must be frozen. Returns NULL with no error if the process is not to have one. */
char *core_write(const Thread *thread, const siginfo_t *info, GError **error);

#endif
