/* Transfers of control, one by one, as generated code reports them for -calls and -bbv, and what
 * the recorder makes of them. Only its own thread calls these for a RecThread. */
#ifndef RECORD_TRANSFER_H
#define RECORD_TRANSFER_H

#include "record/record.h"

typedef struct {
    uint64_t target;           /* the run-time address; an indirect one is not yet rounded down */
    uint64_t stack_pointer;    /* the guest's */
    uint64_t retired;          /* by this thread so far; for an entry, without the block entered */
    uint64_t kind : 3;         /* RecEdgeKind. REC_EDGE_ENTRY is an entry to any block */
    uint64_t translation : 61; /* the one that is left, or entered */
} RecTransfer;

/* The last two fields as one word, and where that lies. */
static inline uint64_t rec_transfer_source(RecEdgeKind kind, uint32_t translation)
{
    return kind | (uint64_t)translation << 3;
}

enum { REC_TRANSFER_SOURCE = sizeof(RecTransfer) - sizeof(uint64_t) };

typedef enum {
    REC_NO_STUB,
    REC_STUB,        /* it only passes a call on, as an entry of a PLT does */
    REC_BINDER_STUB, /* and so does the function that it passes the call to */
} RecStub;

/* Where a transfer leads. */
typedef struct {
    RecOrigin origin;
    uint64_t function; /* the ELF address of its function, if it is `bounded` */
    bool bounded;      /* a symbol or a frame entry covers it */
    RecStub stub;
} RecTarget;

typedef RecTarget RecLocator(uint64_t pc);

/* The thread is about to run its first instruction, at `pc`. A vfork child starts with its parent's
 * stack. */
void rec_transfers_start(RecThread *thread, RecLocator *locate, uint64_t pc);

/* JitHooks.transfers. */
void rec_transfers(RecThread *thread, const RecTransfer *transfers, size_t count, uint64_t retired);

/* A signal handler starts at `pc`; or has ended, and the thread goes on at `pc`. `frame` is the
 * stack pointer with which the handler starts. */
void rec_signal_enter(RecThread *thread, uint64_t pc, uint64_t frame);
void rec_signal_leave(RecThread *thread, uint64_t pc, uint64_t frame);

#endif
