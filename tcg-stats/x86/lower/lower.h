/* Lowering: the host instructions for each op, and for the ways between blocks. */
#ifndef X86_LOWER_LOWER_H
#define X86_LOWER_LOWER_H

#include "x86/core/backend.h"

/* Each lowers X86.op, which is of the families in its name. */
void lower_int(X86 *x86);
void lower_memory(X86 *x86); /* accesses, fences and conditional stops */
void lower_float(X86 *x86);  /* and helpers */
void lower_routine(X86 *x86);
void lower_holds(X86 *x86);
void lower_lanes(X86 *x86);
void lower_reals(X86 *x86);
void lower_crypto(X86 *x86);
void lower_spans(X86 *x86);
void lower_arm(X86 *x86); /* this one also ends the op */
/* Compares the op's first two operands, and returns when its condition holds. */
Cc lower_compare(X86 *x86);

/* status.c: the code that sets the host's flags when `how` is known only at run time. */
void emit_status_stubs(X86 *x86, Asm *as);

/* edges.c */
void emit_region_entry(X86 *x86, X86Code *code);
void emit_block_entry(X86 *x86, unsigned index);
void emit_block_exit(X86 *x86, unsigned index);
/* Jumps to or calls the checked entry for rax. Clobbers rcx. */
void emit_lookup(const X86 *x86, Asm *as, bool call);
/* Comes back to the dispatcher from the middle of a block. */
void emit_stop(X86 *x86, unsigned cause);

#endif
