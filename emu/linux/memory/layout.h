/* Where things go in the guest's address space: the same places on every run. From the bottom: the
 * program and its heap; files and code, downwards from 2 GiB; other memory, downwards from under
 * the stack; the stack; and what has found no room below it.
 *
 * Sanitizers work out where their shadow memory goes from the stack's address, and want all else
 * where Linux would put it: near the bottom, or close under the stack. */
#ifndef EMU_LINUX_MEMORY_LAYOUT_H
#define EMU_LINUX_MEMORY_LAYOUT_H

#include "base/error.h"
#include "emu/linux/memory/mappings.h"

typedef struct {
    uint64_t limit;      /* the host puts nothing below this, and the guest nothing above */
    uint64_t stack_end;  /* of the first thread's */
    uint64_t stack_room; /* nothing is placed from here to there, so that the stack can grow */
} Layout;

/* The stack ends at `stack_end`, or lower if the host has put something there. */
bool layout_init(Layout *layout, uint64_t stack_end, GError **error);

/* Settles stack_room, for a stack that starts with `size` bytes. */
void layout_fit_stack(Layout *layout, uint64_t size);

/* Where a stack of `size` bytes starts, or the largest that there is room for. */
uint64_t layout_stack_start(const Layout *layout, uint64_t size);

/* An address for `size` bytes, or 0. `hint` is a page's, and code should be `low`. */
uint64_t layout_place(const Layout *layout, const Mappings *table, uint64_t hint, uint64_t size,
                      bool low);

#endif
