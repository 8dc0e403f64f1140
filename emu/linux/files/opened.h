/* The names by which files were opened lately. Where there is no /proc, as in a bare chroot, they
 * are the only way from a descriptor back to its file. Any thread may call these. */
#ifndef EMU_LINUX_FILES_OPENED_H
#define EMU_LINUX_FILES_OPENED_H

#include <limits.h>
#include <stdbool.h>

/* Notes that the host's path `name` gave `fd`, unless that is negative. Returns `fd`. */
int opened_as(int fd, const char *name);

/* The real path of an open file, if its name is still noted and still leads to it. */
bool opened_path(int fd, char path[PATH_MAX]);

#endif
