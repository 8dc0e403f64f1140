/* Looking for a path under the folder that -L names. Links there lead where they would in a chroot;
 * what it lacks is the host's. */
#ifndef EMU_LINUX_FILES_SYSROOT_H
#define EMU_LINUX_FILES_SYSROOT_H

#include <limits.h>
#include <stdbool.h>

/* `base` is the real path of the folder that a relative `name` starts from, and `follow` says
 * whether a link at the end is followed. Returns 1 and the host's path in `host`, 0 if the host is
 * to take the name as it is, or -errno. */
int sysroot_look_up(const char *sysroot, const char *base, const char *name, bool follow,
                    char host[PATH_MAX]);

#endif
