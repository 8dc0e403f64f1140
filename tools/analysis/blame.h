/* What generated code costs, weighted by executions, and laid at the door of a block, a guest
 * opcode, an IR op or a helper. Only hot code counts: not cold code, and not probes. */
#ifndef TOOLS_ANALYSIS_BLAME_H
#define TOOLS_ANALYSIS_BLAME_H

#include "tools/analysis/block_code.h"
#include "tools/analysis/scope.h"

typedef enum { BLAME_BLOCK, BLAME_OPCODE, BLAME_OP, BLAME_HELPER } Culprit;

/* Each figure is a sum over translations, of what one holds times its executions. */
typedef struct {
    const char *name; /* interned; NULL for a block */
    uint32_t block;   /* its index; for the other culprits, that of their costliest translation */
    uint64_t block_cost;
    uint64_t executions;
    uint64_t cost; /* bytes */
    uint64_t host_insns, guest_insns, ops_opt;
    /* For a block alone: */
    uint64_t exit_cost, spills, syncs, fills, helper_calls;
} Blame;

/* An array of Blame, in no order of rank, for the scope's blocks that ran. Opcodes and ops have
 * rows such as "[entry]" and "[exit branch]" beside them, so their costs add up to the blocks'. */
GArray *blame_all(const Scope *scope, CodeReader *reader, Culprit culprit, GError **error);

#endif
