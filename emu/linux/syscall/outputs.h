/* Which of the guest's memory each system call writes, for -vartrace and for watchpoints. */
#ifndef EMU_LINUX_SYSCALL_OUTPUTS_H
#define EMU_LINUX_SYSCALL_OUTPUTS_H

#include "emu/linux/task/process.h"

/* A call as it was made. */
typedef struct {
    const Thread *thread;
    const char *name;
    bool is_traced; /* by -vartrace */
    uint64_t number, args[SYSCALL_MAX_ARGS];
    uint32_t address_room; /* for a socket's address or option; the call overwrites the guest's */
    int64_t result;
} MadeCall;

/* Before the call, once `call` has all but `address_room` and `result`. */
void outputs_prepare(MadeCall *call);
/* After it: traces what it wrote. */
void outputs_trace(const MadeCall *call);

#endif
