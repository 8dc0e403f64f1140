/* What the ways of doing a clone share. clone.c has threads and fork, and borrower.c the processes
 * that share memory. */
#ifndef EMU_LINUX_SYSCALL_CLONE_H
#define EMU_LINUX_SYSCALL_CLONE_H

#include "emu/linux/thread.h"

#include <sched.h>

/* Its far end is the stack of the host's signal handlers, which saves a mapping for each thread. */
enum { HOST_STACK = (1 << 20) + THREAD_SIGNAL_STACK };

#define CLEAR_HANDLERS (UINT64_C(1) << 32)
/* Flags that we act on ourselves, or that mean nothing. */
#define OWN_FLAGS                                                                     \
    (CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | \
     CLONE_DETACHED | CLONE_UNTRACED | CLONE_PTRACE | CLEAR_HANDLERS)

typedef struct {
    uint64_t flags; /* with the exit signal */
    uint64_t stack, tls, parent_tid, child_tid, pidfd;
    Thread *parent;
} CloneRequest;

/* Turns a copy of the parent's Process into the child's. */
void clone_start_process(Process *process, const CloneRequest *request);
/* Sets up the child, whose registers are its parent's, on its own host thread. */
void clone_start_child(Thread *child, const CloneRequest *request);

/* Runs `main` on a new host thread, and returns whether it could. */
bool clone_host_thread(Process *process, void *(*main)(void *data), void *data, size_t stack_size);

int64_t clone_borrower(const CloneRequest *request);

#endif
