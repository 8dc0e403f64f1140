/* What /proc says of a guest process's state. Each makes the guest's file from the lines of the
 * host's, of which it changes only what would describe the emulator. */
#ifndef EMU_LINUX_PROC_STATE_H
#define EMU_LINUX_PROC_STATE_H

#include "emu/linux/proc/subject.h"

void proc_print_stat(GString *out, const Subject *subject, char **lines);
void proc_print_statm(GString *out, const Subject *subject, char **lines);
void proc_print_status(GString *out, const Subject *subject, char **lines);
void proc_print_limits(GString *out, const Subject *subject, char **lines);
void proc_print_syscall(GString *out, const Subject *subject, char **lines);
void proc_print_timers(GString *out, const Subject *subject, char **lines);

#endif
