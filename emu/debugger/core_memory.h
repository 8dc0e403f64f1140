/* Which of the guest's memory a core file holds: what Linux's default filter keeps, which is all
 * that a debugger cannot find in files. */
#ifndef EMU_DEBUGGER_CORE_MEMORY_H
#define EMU_DEBUGGER_CORE_MEMORY_H

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint64_t kept;   /* how many of its first bytes */
    uint32_t flags;  /* PF_R and so on */
    bool is_sparse;  /* a page that was never touched holds zeros */
    char *path;      /* of its file, or NULL */
    uint64_t offset; /* in that */
} CoreSegment;

typedef struct {
    GArray *segments; /* of CoreSegment, in order; it owns their paths */
    int pagemap;
} CoreMemory;

bool core_memory_open(CoreMemory *memory, GError **error);
void core_memory_close(CoreMemory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CoreMemory, core_memory_close)

/* Returns whether to go on. `offset` is from the segment's start. */
typedef bool CorePageVisitor(uint64_t offset, const void *page, void *context);

/* Visits the pages that are kept and are not all zeros. False if the visitor stopped it. */
bool core_memory_visit(const CoreMemory *memory, const CoreSegment *segment, CorePageVisitor *visit,
                       void *context);

#endif
