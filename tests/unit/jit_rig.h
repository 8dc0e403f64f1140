/* The least that an operating-system layer must do to run the JIT on the calling thread. Every
 * region that it compiles is checked against Capstone. */
#ifndef TESTS_UNIT_JIT_RIG_H
#define TESTS_UNIT_JIT_RIG_H

#include "jit/jit.h"

#include <setjmp.h>

typedef struct {
    Jit *jit;
    JitThread *thread;
    bool interrupt_when_translated;
    RecMetrics totals; /* over all translations */
    unsigned translations, promotions, promoted_hot_bytes;

    /* While `catching`, a fault outside generated code jumps to `caught`. */
    bool catching;
    sigjmp_buf caught;
    siginfo_t fault;
} JitRig;

extern JitRig rig;

/* Installs the signal handlers and their stack. */
void rig_init(void);

typedef size_t RigFetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info);

/* `switches` is as for -jit, and may also be "nochain". `recorder` may be NULL. */
void rig_open(const IrGuest *guest, const char *switches, RigFetch *fetch, Recorder *recorder);
void rig_close(void);

#endif
