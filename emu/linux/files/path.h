/* From the guest's paths to the host's: an absolute path is looked for in the sysroot first, and
 * /proc/PID/exe is the guest program. */
#ifndef EMU_LINUX_FILES_PATH_H
#define EMU_LINUX_FILES_PATH_H

#include "emu/linux/task/image.h"

typedef struct {
    const char *host; /* good while the Path is */
    char guest[PATH_MAX];
    char buffer[PATH_MAX];
} Path;

/* Reads the path at a guest address and looks it up. `follow` says whether the call follows a link
 * at its end. Returns 0 or -errno. */
int64_t path_read(Path *path, const ProcessImage *image, int folder, uint64_t address, bool follow);
/* The same for `text`. After a failure, `host` names no file. */
int path_look_up(Path *path, const ProcessImage *image, int folder, const char *text, bool follow);

/* The absolute path of an open file. */
bool path_of_descriptor(int fd, char path[PATH_MAX]);

#endif
