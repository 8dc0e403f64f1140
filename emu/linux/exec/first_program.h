/* Finding the program that the command line names. Unlike exec, this says why it cannot be run, and
 * does not ask for permission to execute it. */
#ifndef EMU_LINUX_EXEC_FIRST_PROGRAM_H
#define EMU_LINUX_EXEC_FIRST_PROGRAM_H

#include "emu/linux/exec/loader.h"

/* Opens start->name, in the sysroot only if -L named one, and chooses the image's sysroot. For a
 * script, *fd is its interpreter's and start->argv a new array, which lasts as long as the process.
 */
bool first_program_open(ProcessImage *image, ProgramStart *start, bool has_sysroot, int *fd,
                        GError **error);

#endif
