/* Which processes share their translations: those of one run and one user. They pass the JIT's
 * library on as a hidden descriptor, so it has no name, and goes with the last of them.
 *
 * A run has none until it forks or makes its second exec: one program has nobody to share with,
 * even if a wrapper starts it. */
#ifndef EMU_LINUX_EXEC_SHARING_H
#define EMU_LINUX_EXEC_SHARING_H

#include "emu/linux/task/process.h"

/* Before a clone that makes a process, and before an exec of a guest. */
void sharing_before_fork(const Thread *thread);
void sharing_before_exec(const Thread *thread);
/* In the new image. `fd` is what HIDDEN_LIBRARY was. */
void sharing_after_exec(Jit *jit, int fd);
/* After an open with the host's `flags`. Returns its `result`. */
int sharing_after_open(const Thread *thread, int result, uint64_t flags);
/* The process has become another user's. */
void sharing_end(const Thread *thread);

#endif
