/* Probes: all the host code that knows how the recorder lays its data out. The rest of the back
 * end only says where they stand. */
#ifndef X86_PROBES_PROBES_H
#define X86_PROBES_PROBES_H

#include "ir/routine.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "record/calls/intervals.h"
#include "record/calls/transfer.h"
#include "x86/core/backend.h"

enum { X86_ENTRIES = 512 };

/* Shows the model an access to the bytes from `first` to `last`, for the site in hand. */
typedef void X86ModelRange(X86Frame *frame, uint64_t first, uint64_t last);

typedef struct {
    uint32_t history; /* of branches */
    uint32_t counter; /* of the site in hand */
    uint64_t line, last, kept[3];
    X86ModelRange *range; /* NULL without -model */
} X86ModelState;

/* What one thread's probes keep, in X86Frame.probes. */
typedef struct {
    /* The JIT sets these, which are called to follow `transfer` and to empty a full `entries`. */
    void (*follow)(X86Frame *frame);
    void (*drain)(X86Frame *frame);
    /* And this, for an element that a routine has loaded or stored. */
    void (*trace)(X86Frame *frame, uint32_t site, uint64_t address, uint64_t value);

    RecCalls calls;
    RecTransfer transfer;
    uint64_t kept_target, kept_regs[XMM0], lent[2];
    uint64_t retired; /* for -bbv. It and calls.uncharged are exact between regions */
    uint64_t traced_address, traced_value; /* of an access, while it is made */
    uint64_t routine_site;                 /* the first of the routine about to run, or 0 */
    uint32_t exchange_sites[2][IR_EXCHANGED_WORDS]; /* its reads, then its writes; 0 for none */
    uint64_t watched; /* the stack pointer that an X86Watch compares with */
    uint32_t caught;  /* the RecEdgeKind of a transfer that one sent to the dispatcher, or 0 */
    X86ModelState model;
    RecBlockEntry *next_entry, *entries_end;
    RecBlockEntry entries[X86_ENTRIES];
} X86ProbeState;

_Static_assert(sizeof(X86ProbeState) <= X86_PROBE_BYTES, "it fits in the frame");

static inline X86ProbeState *x86_probe_state(X86Frame *frame)
{
    return (void *)frame->probes;
}

#define PROBE_OFFSET(field) (offsetof(X86Frame, probes) + offsetof(X86ProbeState, field))
#define PROBE(field) in_frame(PROBE_OFFSET(field))

/* --- Emitting --- */

/* follow.c. The stubs and constants that probes share. */
void emit_probe_stubs(X86 *x86, Asm *as);

/* probes.c. Probes stand between blocks, where the flags and rax are dead. `map` holds there, or is
 * NULL if none need. `target` is where control is going: an immediate; or with the pinned map rax,
 * which is then kept. */
void emit_probes(X86 *x86, const X86Probes *probes, const RegMap *map, Operand target);
bool has_probes(const X86Probes *probes);
/* Comes last before an indirect jump, call or return, and leaves the block's RecMiss counters in
 * rdx, which nothing changes on the way to the stubs that count. */
void emit_miss_probe(X86 *x86, unsigned index);
void emit_miss_count(const X86 *x86, Asm *as, RecMiss miss);
/* The register with a global: rcx, if it has to be loaded. */
Reg probe_global(Asm *as, const RegMap *map, unsigned global);

/* elements.c. All that an `elements` op makes. */
void emit_elements_probe(X86 *x86);

/* watch.c. Before an indirect jump or return, with the pinned map and the target in rax: goes to
 * the dispatcher if the block's X86Watch says so. */
void emit_watch(X86 *x86, unsigned index);
/* The same test before a guarded one. Returns the displacement of its jump, or NULL for none. */
uint8_t *emit_guarded_watch(X86 *x86, unsigned index);
void emit_watch_stubs(X86 *x86, Asm *as);

/* sites.c. Around each op, if the plan has sites. */
void sites_before_op(X86 *x86);
void sites_after_op(X86 *x86);
/* Puts the address that the op is about to access in `traced_address`. */
void set_address_aside(X86 *x86);

/* model.c. Before each op, if the plan has a model; and on an edge of the branch that came last. */
void model_before_op(X86 *x86);
void emit_outcome(X86 *x86, X86Outcome outcome);
void emit_model_stubs(X86 *x86, Asm *as);
/* The zeroed memory that a thread needs below its poll page: whole pages. */
size_t x86_model_bytes(const Model *model);

/* --- Running (runtime.c) --- */

void x86_init_probes(const X86 *x86, X86Frame *frame);

/* What the stubs call. */
uint64_t x86_run_follow(X86Frame *frame);
void x86_run_drain(X86Frame *frame);

/* These two are for signal handlers, on a ucontext_t. If the instruction is a probe's `ptwrite`,
 * steps over it and returns its payload's size; or 0. */
unsigned x86_context_ptwrite(void *context, uint64_t *payload);
/* If it is a probe's load of an argument from the guest's stack, makes it give 0. */
bool x86_context_skip_peek(void *context);

#endif
