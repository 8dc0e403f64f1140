/* What generated code costs, weighted by executions, and laid at the door of a block, a function, a
 * region, a guest opcode, an IR op or a helper. Only hot code has a cost, though cold code too can
 * have samples. Probes have neither. */
#ifndef TOOLS_ANALYSIS_BLAME_H
#define TOOLS_ANALYSIS_BLAME_H

#include "store/profile/regions.h"
#include "tools/analysis/block_code.h"
#include "tools/analysis/scope.h"

typedef enum {
    BLAME_BLOCK,
    BLAME_FUNCTION,
    BLAME_REGION,
    BLAME_OPCODE,
    BLAME_OP,
    BLAME_HELPER,
} Culprit;

/* Whether it is made of whole translations. */
static inline bool culprit_is_code(Culprit culprit)
{
    return culprit <= BLAME_REGION;
}

/* Each figure is a sum over translations, of what one holds times its executions. */
typedef struct {
    const char *name; /* interned; NULL for code */
    uint32_t block;   /* the index of that of its costliest translation */
    uint32_t region;  /* a region's id; 0 for the one row of all first translations */
    uint64_t block_cost;
    uint64_t executions;
    uint64_t cost; /* bytes */
    uint64_t host_insns, guest_insns, ops_opt;
    uint64_t samples; /* a plain sum */
    /* For code alone: */
    uint64_t exit_cost, spills, syncs, fills, helper_calls;
    uint64_t promoted_insns; /* the part of guest_insns */
    Dispatches dispatches;   /* plain sums */
} Blame;

/* An array of Blame, in no order of rank, for the scope's blocks that ran. Opcodes and ops have
 * rows such as "[entry]" and "[exit branch]" beside them, so their costs add up to the blocks'. */
GArray *blame_all(const Scope *scope, CodeReader *reader, const Regions *regions, Culprit culprit,
                  GError **error);

#endif
