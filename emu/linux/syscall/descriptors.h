/* Keeping the log's descriptor out of the guest's way. The guest cannot use, close or list it, and
 * the log moves on before the guest's own descriptors reach it. */
#ifndef EMU_LINUX_SYSCALL_DESCRIPTORS_H
#define EMU_LINUX_SYSCALL_DESCRIPTORS_H

#include "emu/linux/task/process.h"

/* Before each call, by its number. */
void descriptors_make_way(const Thread *thread, uint64_t number, const uint64_t *args);
/* After EMFILE: gives the guest the log's number, if that is within its limit. True if it did. */
bool descriptors_free_last(const Thread *thread);

#endif
