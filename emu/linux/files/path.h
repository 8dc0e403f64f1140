/* From the guest's paths to the host's: an absolute path is looked for in the sysroot first, and
 * /proc/self/exe is the guest program. */
#ifndef EMU_LINUX_FILES_PATH_H
#define EMU_LINUX_FILES_PATH_H

#include "emu/linux/task/image.h"

/* The files of /proc that would describe the emulator or the host's processor, and not the guest.
 */
typedef enum {
    PROC_NONE,
    PROC_EXE,
    PROC_MAPS,
    PROC_AUXV,
    PROC_CMDLINE,
    PROC_ENVIRON,
    PROC_CPUINFO,
    PROC_FILE_COUNT,
} ProcFile;

extern const char *const proc_file_names[PROC_FILE_COUNT];

typedef struct {
    const char *host; /* good while the Path is */
    ProcFile proc;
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
/* Whether `fd` is open on the folder that lists this process's descriptors. */
bool path_lists_descriptors(int fd);

#endif
