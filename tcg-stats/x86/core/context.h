/* The host processor's state, as C code sees it. */
#ifndef X86_CORE_CONTEXT_H
#define X86_CORE_CONTEXT_H

#include <ucontext.h>
#include <xmmintrin.h>

enum { MXCSR_FLAGS = 63, MXCSR_DEFAULT = _MM_MASK_MASK };

/* Of a signal handler's ucontext_t. */
static inline greg_t *context_registers(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

#endif
