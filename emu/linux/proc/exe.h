/* The link `exe` in a guest process's folder of /proc, which for the host leads to the emulator. */
#ifndef EMU_LINUX_PROC_EXE_H
#define EMU_LINUX_PROC_EXE_H

#include "emu/linux/task/image.h"

/* If the path names such a link, these write what it says, or a host's path to the program, which
 * may have been moved or have no name. Other paths give false, and most cost no system call. */
bool proc_exe_read(const ProcessImage *image, int folder, const char *path, char text[PATH_MAX]);
bool proc_exe_follow(const ProcessImage *image, int folder, const char *path, char file[PATH_MAX]);

/* The same for a path that leads to the emulator, perhaps by way of other links to that one. */
bool proc_exe_follow_links(const ProcessImage *image, int folder, const char *path,
                           char file[PATH_MAX]);

#endif
