/* Executing tbemu again, which is how a guest's exec of a guest program is done. It may have no
 * /proc, and the guest may have changed to a root that does not hold it. */
#ifndef EMU_LINUX_EXEC_EMULATOR_H
#define EMU_LINUX_EXEC_EMULATOR_H

#include "emu/common/settings.h"

/* In a run's first process, whose words these are: notes how tbemu was started. */
void emulator_find(Settings *settings, char **argv);

/* Opens a tbemu that can run in any root, or returns -1. That is this one if it is static, and else
 * the tbemu-static beside it. */
int emulator_open_static(const Settings *settings);

/* Executes the one in HIDDEN_EMULATOR, or else this one, for the guest program at `program_fd`. The
 * kernel may put words in front of `argv`. Returns -errno. */
int emulator_exec(const Settings *settings, int program_fd, char **argv, char **environment);

#endif
