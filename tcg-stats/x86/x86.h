/* The back end: plans an IrFunc's registers and layout, and emits it as x86-64 code. An X86 holds
 * the shared stubs' addresses and the scratch memory for one translation at a time. */
#ifndef X86_X86_H
#define X86_X86_H

#include "base/error.h"
#include "x86/core/region.h"

/* Takes X86_STUB_BYTES and then X86_POOL_BYTES at `stubs`, which all generated code must be within
 * 2 GiB of. */
X86 *x86_new(const IrGuest *guest, X86Options options, uint8_t *stubs, GError **error);
void x86_free(X86 *x86);

/* --- Compiling --- */

/* Whether it can compile all vector ops, and not just the basic ones. */
bool x86_has_vectors(const X86 *x86);
/* Whether all code must be dropped before more is emitted; and what to call whenever it has been.
 */
bool x86_is_full(const X86 *x86);
void x86_flush(X86 *x86);

/* Fills in a plan with no probes; the caller may then set them, and must
 * set the fields from `heat` on. */
void x86_plan(const X86 *x86, const IrFunc *func, X86Plan *plan);

/* Emits hot code at start[X86_HOT] and cold code at start[X86_COLD]. For each block, fills in the
 * translation's code, its spans and the metrics from host_bytes on. */
X86Code x86_emit(X86 *x86, const IrFunc *func, const X86Plan *plan, uint8_t *const start[2],
                 RecTranslation *translations);

/* --- Running --- */

void x86_init_frame(const X86 *x86, X86Frame *frame);
void x86_drop_returns(X86Frame *frame);
/* What an empty jump slot holds. */
const uint8_t *x86_no_entry(const X86 *x86);

X86Left x86_run(const X86 *x86, X86Frame *frame, const uint8_t *entry);

/* After X86_LEFT_STOP: brings every global to its home, by a stop map or NULL for an empty one. */
void x86_recover(const X86 *x86, X86Frame *frame, const X86Fix *fixes);

/* After x86_context_stop at a guest access: its address. */
uint64_t x86_fault_address(const X86Frame *frame);
/* After a fault in the instruction at `bytes`: calls IrGuest.replay. */
void x86_replay(X86Frame *frame, const uint8_t *bytes);

/* The rest are for signal handlers, on a ucontext_t. */

const uint8_t *x86_context_pc(const void *context);
/* Whether r15 holds the cursor at `pc`, which lies in the stubs. It does in all other code. */
bool x86_stub_has_cursor(const X86 *x86, const uint8_t *pc);
bool x86_stub_is_probe(const X86 *x86, const uint8_t *pc);
uint8_t *x86_context_cursor(void *context);
void x86_context_set_cursor(void *context, const uint8_t *cursor);
/* Copies the host's registers to X86Frame.regs. */
void x86_context_save(X86Frame *frame, void *context);
/* Makes the thread come back with X86_LEFT_STOP and X86_CAUSE_SIGNAL. */
void x86_context_stop(const X86 *x86, X86Frame *frame, void *context);
/* If a routine's `copy` has faulted, makes it return false. Of its two addresses, one that
 * is not canonical is the higher. */
bool x86_context_fail_copy(void *context, uint64_t *higher);
void x86_context_drop_returns(const X86Frame *frame, void *context);

#endif
