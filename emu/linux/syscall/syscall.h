/* System calls. syscall_table.h lists them; the handlers are in the files of their families. */
#ifndef EMU_LINUX_SYSCALL_SYSCALL_H
#define EMU_LINUX_SYSCALL_SYSCALL_H

#include "emu/linux/host/host.h"
#include "emu/linux/process.h"
#include "emu/linux/syscall/table.h"

enum { SYSCALL_MAX_ARGS = 6 };

/* What a handler can return beside the guest's result, a -errno and HOST_RESTART. */
enum {
    SYSCALL_NO_RESULT = HOST_RESTART - 1, /* it has set every register itself */
    SYSCALL_THREAD_ENDED = HOST_RESTART - 2,
};

typedef int64_t SyscallHandler(Thread *thread, const uint64_t *args);

typedef enum {
    SYSCALL_ADDRESS = 1, /* it returns one */
    SYSCALL_LEAVES = 2,  /* it need not return */
    SYSCALL_MISSING = 4,
} SyscallFlags;

struct Syscall {
    const char *name;
    const char *args;        /* a letter for each */
    SyscallHandler *handler; /* or NULL, to make the host's call */
    uint8_t flags;
    uint16_t host_number;
};

#define SKIP(...)
#define DECLARE(number, name, ...) SyscallHandler sys_##name;
SYSCALLS(SKIP, DECLARE, DECLARE)
#undef DECLARE
#undef SKIP

/* Makes the call that the thread's registers ask for. False if the thread has ended. */
bool syscall_run(Thread *thread);

/* If the thread is back at a call that was postponed, steps over its instruction and returns true:
 * syscall_run is then due. */
bool syscall_resume(Thread *thread);

/* A host call that a signal for the guest interrupts, or turns into HOST_RESTART. */
static inline int64_t syscall_forward(Thread *thread, long number, const uint64_t *args)
{
    return host_call_unless(&thread->signals.attention, number, args);
}

#define blocking_call(thread, number, ...) \
    syscall_forward(thread, number, (const uint64_t[SYSCALL_MAX_ARGS]){__VA_ARGS__})

/* The same, for a call that gives ETIMEDOUT at the absolute time to which args[time] points. */
int64_t syscall_wait_until(Thread *thread, long number, const uint64_t *args, unsigned time,
                           clockid_t clock);

/* Logs under -d unimp that this value of `what` is not emulated, and returns `result`. */
int64_t syscall_unsupported(int64_t result, const char *what, uint64_t value);

#endif
