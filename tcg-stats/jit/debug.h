/* What a debugger needs of the JIT: breakpoints, watchpoints and single steps. Guest memory is not
 * changed for them, and an instruction that is stopped at counts only once it has retired. */
#ifndef JIT_DEBUG_H
#define JIT_DEBUG_H

#include "jit/jit.h"

typedef struct {
    uint64_t start, size;
    unsigned accesses; /* IR_READS, IR_WRITES or both */
} JitWatch;

enum { JIT_MAX_WATCHES = 16 };

static inline bool jit_is_same_watch(const JitWatch *a, const JitWatch *b)
{
    return a->start == b->start && a->size == b->size && a->accesses == b->accesses;
}

/* Each replaces the list before, and copies this one. Call them as jit_discard. */

/* jit_run gives JIT_EXIT_BREAKPOINT before any instruction at these addresses, also its first. */
void jit_set_breakpoints(Jit *jit, const uint64_t *addresses, size_t count);
/* jit_run gives IR_CAUSE_WATCHED before an access to one of these ranges, with that one's index as
 * the exit's address. A change throws all code away. */
void jit_set_watches(Jit *jit, const JitWatch *watches, size_t count);

static inline bool jit_is_debug_stop(const JitExit *exit)
{
    return exit->kind == JIT_EXIT_BREAKPOINT ||
           (exit->kind == JIT_EXIT_CAUSE && exit->cause == IR_CAUSE_WATCHED);
}

/* As jit_run, but gives JIT_EXIT_STEPPED once an instruction has retired. */
JitExit jit_step(JitThread *thread);
/* The same, whatever breakpoints and watches there are. */
JitExit jit_step_past(JitThread *thread);

#endif
