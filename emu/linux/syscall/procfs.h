/* The guest's versions of the files of /proc that a ProcFile names. */
#ifndef EMU_LINUX_SYSCALL_PROCFS_H
#define EMU_LINUX_SYSCALL_PROCFS_H

#include "emu/linux/files/path.h"
#include "emu/linux/task/process.h"

/* Opens a copy of what the file holds now. Not for PROC_EXE. Returns the descriptor or -errno. */
int64_t procfs_open(const Thread *thread, ProcFile file, int flags);

#endif
