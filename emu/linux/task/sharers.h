/* The processes of this address space: the one that made it, and its *borrowers*, which clone made
 * with CLONE_VM, as vfork does. The list runs through the Processes themselves. A borrower is in it
 * until its keeper has done with it, and for good if its lender goes first. */
#ifndef EMU_LINUX_TASK_SHARERS_H
#define EMU_LINUX_TASK_SHARERS_H

#include "emu/linux/task/process.h"

/* Makes it the only one: a new image's, or a fork child. */
void sharers_start(Process *process);
void sharers_join(Process *borrower);
/* For one that has execed or ended, before its Thread is released. */
void sharers_retire(Process *borrower);
void sharers_leave(const Process *borrower);

/* Returns the first. The lock also guards Process.lender, and comes before any Process.lock. */
Process *sharers_lock(void);
void sharers_unlock(void);

/* Where the first is noted, for another process that reads this one's memory. */
Process *const *sharers_anchor(void);

#endif
