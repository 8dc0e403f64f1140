/* The files of /proc that would describe the emulator or the host's processor, and not the guest.
 */
#ifndef EMU_LINUX_SYSCALL_PROCFS_H
#define EMU_LINUX_SYSCALL_PROCFS_H

#include <stdbool.h>
#include <stdint.h>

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

/* Which of them the path names, by whatever way. Others' paths cost no system call. */
ProcFile procfs_identify(int folder, const char *path);

/* Opens a copy of what the file holds now. Not for PROC_EXE. Returns the descriptor or -errno. */
int64_t procfs_open(ProcFile file, int flags);

/* Whether `fd` is open on the folder that lists this process's descriptors. */
bool procfs_lists_descriptors(int fd);

#endif
