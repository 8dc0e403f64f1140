/* The code that all regions share: into generated code, out of it, and from it into C. */
#ifndef X86_STUBS_H
#define X86_STUBS_H

#include "x86/core/backend.h"

/* Writes it at `at`, and fills in X86.stubs. */
void x86_emit_stubs(X86 *x86, uint8_t *at);

/* runtime.c and routine.c: what the stubs call. */
uint64_t x86_run_slow_op(X86Frame *frame);
uint64_t x86_run_routine(X86Frame *frame); /* it sets X86Frame.cause */

#endif
