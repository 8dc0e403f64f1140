/* System calls. table.h lists them; the handlers are in the files of their families. */
#ifndef EMU_LINUX_SYSCALL_SYSCALL_H
#define EMU_LINUX_SYSCALL_SYSCALL_H

#include "emu/linux/host/host.h"
#include "emu/linux/syscall/table.h"
#include "emu/linux/task/hold.h"

/* What a handler can return beside the guest's result, a -errno and HOST_RESTART. */
enum {
    SYSCALL_NO_RESULT = HOST_RESTART - 1, /* it has set every register itself */
    SYSCALL_THREAD_ENDED = HOST_RESTART - 2,
};

#define SKIP(...)
#define DECLARE(number, name, ...) SyscallHandler sys_##name;
SYSCALLS(SKIP, DECLARE, DECLARE)
#undef DECLARE

#define NUMBER(number, name, ...) NR_##name = (number),
enum { SYSCALLS(NUMBER, NUMBER, NUMBER) SYSCALL_NUMBERS = 512 };
#undef NUMBER
#undef SKIP

/* Runs the guest and makes its calls, until the thread exits and leaves others running. */
void syscall_serve(Thread *thread);

/* The host's flags of open for the guest's. */
uint64_t syscall_open_flags(const Guest *guest, uint64_t flags);

/* A host call that a signal for the guest interrupts, or turns into HOST_RESTART. */
static inline int64_t syscall_forward(Thread *thread, long number, const uint64_t *args)
{
    hold_rest(thread);
    int64_t result = host_call_unless(&thread->signals.attention, number, args);
    hold_wake(thread);
    return result;
}

#define blocking_call(thread, number, ...) \
    syscall_forward(thread, number, (const uint64_t[SYSCALL_MAX_ARGS]){__VA_ARGS__})

/* The same, for a call that gives ETIMEDOUT at the absolute time to which args[time] points. */
int64_t syscall_wait_until(Thread *thread, long number, const uint64_t *args, unsigned time,
                           clockid_t clock);

/* The same, for a call that waits with the guest's signal mask at `mask`, or with none if that is
 * 0. The host's mask is written to *host_mask, to which the caller has pointed `args`. */
int64_t syscall_wait_masked(Thread *thread, long number, const uint64_t *args, uint64_t mask,
                            uint64_t mask_size, uint64_t *host_mask);

#endif
