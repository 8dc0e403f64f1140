/* What a process tells its debugger. Each is called by the thread that it names, outside generated
 * code and with no lock held, and may keep that thread waiting. A child process has no debugger. */
#ifndef EMU_LINUX_TASK_DEBUGGER_H
#define EMU_LINUX_TASK_DEBUGGER_H

#include "emu/common/system_call.h"
#include "jit/jit.h"

typedef struct {
    void (*joins)(Thread *thread);
    void (*leaves)(Thread *thread);
    /* Before each run of guest code. True if the thread has waited, and so may have signals. */
    bool (*holds)(Thread *thread);
    /* In place of jit_run. It gives a breakpoint or a watch only if that is to be passed. */
    JitExit (*run)(Thread *thread);
    /* A system call begins. */
    void (*calls)(Thread *thread);
    /* It has written these bytes. */
    void (*wrote)(const Thread *thread, uint64_t address, uint64_t size);
    /* Whether a signal is to be delivered. */
    bool (*allows)(Thread *thread, const siginfo_t *info);
    /* As for process_stop. */
    void (*ends)(Thread *thread, RecEnd how, int code);
} Debugger;

#endif
