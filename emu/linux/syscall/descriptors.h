/* Keeping the hidden descriptors out of the guest's way. It cannot use, close or list them, and
 * they move on before its own reach them. */
#ifndef EMU_LINUX_SYSCALL_DESCRIPTORS_H
#define EMU_LINUX_SYSCALL_DESCRIPTORS_H

#include "emu/linux/task/process.h"

/* Before each call, by its number. */
void descriptors_make_way(const Thread *thread, uint64_t number, const uint64_t *args);
/* After EMFILE: frees a hidden one's number, if the call lacks one. True if it did. */
bool descriptors_free_last(const Thread *thread, uint64_t number, const uint64_t *args);

#endif
