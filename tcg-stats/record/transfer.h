/* Transfers of control, one by one, as generated code reports them for -calls and -bbv. */
#ifndef RECORD_TRANSFER_H
#define RECORD_TRANSFER_H

#include <stdint.h>

typedef struct {
    uint64_t target;        /* the run-time address; an indirect one is not yet rounded down */
    uint64_t stack_pointer; /* the guest's */
    uint64_t retired;       /* by this thread so far; for an entry, without the block entered */
    uint32_t translation;   /* the one that is left, or entered */
    uint32_t kind;          /* RecEdgeKind. REC_EDGE_ENTRY is an entry to any block */
} RecTransfer;

#endif
