/* Applying a thread's seccomp mode to its system calls. */
#ifndef EMU_LINUX_SYSCALL_SECCOMP_H
#define EMU_LINUX_SYSCALL_SECCOMP_H

#include "emu/linux/task/process.h"

/* Whether the call that the thread's registers ask for is to be made. If not, *result is what a
 * handler would return, and a signal may have been delivered. */
bool seccomp_allows(Thread *thread, int64_t *result);

/* PR_GET_SECCOMP and PR_SET_SECCOMP. */
int64_t seccomp_prctl(Thread *thread, const uint64_t *args);

#endif
