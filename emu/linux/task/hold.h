/* Keeping a thread still, with its registers in order and none of the emulator's locks. A thread
 * *rests* while it waits in the host's kernel, and one that is held does not stop resting. So a
 * hold never cuts a system call short. */
#ifndef EMU_LINUX_TASK_HOLD_H
#define EMU_LINUX_TASK_HOLD_H

#include "emu/linux/task/process.h"

typedef enum { HELD_BY_TRACER = 1, HELD_BY_SIBLING = 2, HELD_BY_FORK = 4 } Holder;

/* How long to wait for a thread or a borrower that does not answer. */
enum { HOLD_PATIENCE_MS = 5000 };

/* --- For the thread itself --- */

static inline void hold_rest(Thread *thread)
{
    atomic_store_explicit(&thread->rests, true, memory_order_release);
}

/* Ends a rest, once nobody holds the thread. */
void hold_wake(Thread *thread);

/* Outside generated code. True if it was held. */
static inline bool hold_obey(Thread *thread)
{
    bool is_held = thread->holders != 0;
    if (is_held)
        hold_wake(thread);
    return is_held;
}

/* Rests for that long. The thread that it waits for may be waiting for this, to fork. */
void hold_sleep(Thread *thread, unsigned microseconds);

/* Locks Process.ending, and rests meanwhile. */
void hold_lock_ending(Thread *thread);

/* --- For others, under Process.lock. The thread is still once it rests. --- */

void hold_ask(Thread *thread, Holder holder);
void hold_release(Thread *thread, Holder holder);

/* --- For the thread that has Process.ending: all the others --- */

void hold_siblings(const Thread *thread);
void hold_release_siblings(const Thread *thread);

/* --- For a thread that holds no lock --- */

/* Holds every other thread of the address space. A fork child then inherits no lock of malloc's or
 * GLib's, and no descriptor that the emulator had open for a moment. */
void hold_for_fork(Thread *thread);
void hold_end_fork(const Thread *thread, bool is_child);

/* Waits for the host threads that are gone as far as the guest can tell: those that it has joined,
 * and the keepers of children that have ended. Some calls are only for a process with one thread.
 */
void hold_await_departures(const Thread *thread);

/* --- For a borrower's keeper, under Process.reaping --- */

/* No hold stops a keeper, so these keep forks out while it clears up. */
void hold_begin_clearing(const Thread *borrower);
void hold_end_clearing(void);

#endif
