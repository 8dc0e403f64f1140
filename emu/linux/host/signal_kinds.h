/* Sets of signals, what each signal does by default, and words for it. */
#ifndef EMU_LINUX_HOST_SIGNAL_KINDS_H
#define EMU_LINUX_HOST_SIGNAL_KINDS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { SIGNAL_COUNT = 64 };

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

#define SIGNALS_UNSTOPPABLE (signal_bit(SIGKILL) | signal_bit(SIGSTOP))

/* These three are about the default action. */
bool signals_dump_core(int signal);
bool signals_stop(int signal);
bool signals_are_fatal(int signal);
/* Such as "SIGSEGV (nothing is mapped at 0x8)". The caller frees it. */
char *signals_describe(const siginfo_t *info);

#endif
