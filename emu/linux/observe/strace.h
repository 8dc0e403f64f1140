/* -strace: a line for each system call and signal. */
#ifndef EMU_LINUX_OBSERVE_STRACE_H
#define EMU_LINUX_OBSERVE_STRACE_H

#include "emu/common/system_call.h"

#include <signal.h>

/* A call as it was made, kept until its result is known. */
typedef struct {
    char text[2048];
    size_t length;
} StraceLine;

/* `call` is NULL for an unknown number. One that need not return is logged at once. */
void strace_begin(StraceLine *line, const Syscall *call, uint64_t number, const uint64_t *args);
void strace_end(const StraceLine *line, const Syscall *call, int64_t result);

void strace_signal(const siginfo_t *info);

#endif
