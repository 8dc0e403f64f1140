/* The host's kernel, without libc in between: libc keeps some signals for itself, and applies some
 * calls to every thread. Results are the kernel's, with -errno for a failure. */
#ifndef EMU_LINUX_HOST_HOST_H
#define EMU_LINUX_HOST_HOST_H

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

/* A result that no call gives: this one has had no effect, and is to be made again. */
enum { HOST_RESTART = -512 };

static inline bool host_failed(int64_t result)
{
    return result < 0 && result > -4096;
}

/* Makes the call unless *cancel is set. There is no moment at which a signal whose handler sets
 * *cancel and calls host_cancel_call can come unnoticed, and leave the call blocking. */
int64_t host_call_unless(const atomic_int *cancel, long number, const uint64_t *args);

int64_t host_call_args(long number, const uint64_t *args);
#define host_call(number, ...) host_call_args(number, (const uint64_t[6]){__VA_ARGS__})

/* Like memcpy, but stops at a fault, and returns the number of bytes that it left. */
size_t host_copy(void *to, const void *from, size_t size);

/* For signal handlers, which pass their context. */

/* Whether the signal interrupted a host_call_unless that the kernel is going to restart. */
bool host_call_will_restart(const void *context);
/* Turns such a call, or one that has not begun, into HOST_RESTART. */
void host_cancel_call(void *context);
/* Whether the signal came as a host_call_unless ended, so that it is no fault. */
bool host_call_just_ended(const void *context);
/* Ends a host_copy that faulted; false if the fault was elsewhere. */
bool host_recover_copy(void *context);

/* The handler gets a siginfo, runs on the alternate stack, and has every signal blocked but
 * SIGBUS, which a write to the recording can raise. It can also be SIG_DFL or SIG_IGN. */
void host_set_action(int signal, uintptr_t handler, uint64_t flags);
bool host_ignores(int signal);
/* Returns the mask before. */
uint64_t host_set_mask(int how, uint64_t mask);

#endif
