/* The link `exe` in a guest process's folder of /proc, which for the host leads to the emulator. */
#ifndef EMU_LINUX_FILES_PROC_EXE_H
#define EMU_LINUX_FILES_PROC_EXE_H

#include "emu/linux/task/image.h"

/* What the link says, and a host's path to the file, which may have been moved or have no name.
 * Each is in `buffer` or in the image. */
const char *proc_exe_name(const ProcessImage *image, char buffer[PATH_MAX]);
const char *proc_exe_file(const ProcessImage *image, char buffer[PATH_MAX]);

#endif
