/* The files of /proc that would describe the emulator or the host's processor. The guest opens the
 * host's own, so that it behaves as it should in every other way, and only what is read differs. */
#ifndef EMU_LINUX_PROC_TEXTS_H
#define EMU_LINUX_PROC_TEXTS_H

#include "emu/linux/task/process.h"

/* What the file holds for the guest, or NULL if that is what it holds for the host. The text is
 * kept for reads that go on from the last, and made afresh for one that goes back. `position` is
 * -1 for the descriptor's own. Most other files cost one system call, the first time. */
GBytes *proc_text(const Thread *thread, int fd, int64_t position);

/* The same for a file of a process that is open at `fd` outside the guest's table. */
GBytes *proc_text_apart(Process *reader, const char *path, int fd);

/* Before these descriptors are closed or replaced. */
void proc_forget(Process *process, uint32_t first, uint32_t last);

/* From now on, and in its children, a descriptor's number does not tell which file it is: another
 * process can replace it, or the threads have different tables. */
void proc_distrust_numbers(Process *process);

/* Has the host's kernel describe the program that has just been loaded, as far as it can be told.
 * This is all that host programs see, and those that may not read the process's memory. */
void proc_publish(ProcessImage *image);

#endif
