/* The names that a program's own JIT compiler gave its code, in the files that it wrote for perf.
 * Addresses are those that the code ran at. A JitNames owns all that it points to. */
#ifndef DEBUG_JIT_NAMES_H
#define DEBUG_JIT_NAMES_H

#include "debug/symbols.h"

#include <stdio.h>

typedef struct JitNames JitNames;

JitNames *jit_names_new(void);
void jit_names_free(JitNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitNames, jit_names_free)

/* Each adds what is whole in a file, which may be cut short or damaged. A perf map has lines of
 * "START SIZE NAME", with both numbers in hex. */
void jit_names_read_map(JitNames *names, FILE *file);
void jit_names_read_dump(JitNames *names, FILE *file);

/* Once, after the last file. The files do not say when code ran, so addresses that had several
 * names get "NEWEST or OLDER", and then " or others" if there are more. */
Symbols jit_names_symbols(JitNames *names);

#endif
