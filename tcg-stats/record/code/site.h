/* A *site* is a guest instruction whose data or values -vartrace writes into the trace. Its probe
 * writes the marker MARKER_SITE + its id, and then its 8-byte words. */
#ifndef RECORD_CODE_SITE_H
#define RECORD_CODE_SITE_H

#include "record/config.h"

/* These are stored. */
enum {
    REC_SITE_LOCATED = 1,     /* DWARF has its function's signature, or its variable's location */
    REC_SITE_LOCAL = 2,       /* an access to its function's own frame */
    REC_SITE_CONDITIONAL = 4, /* a third word is 0 if nothing was written */
    REC_SITE_ATOMIC = 8,      /* a third word is the old contents, which `operation` combines */
    REC_SITE_HIGH = 16,       /* the second word of an access by a vector */
};

/* The words of an access are its address and its value. Those of arguments and results are their
 * pieces, in the order of the function's signature. This is stored as it lies in memory. */
typedef struct {
    uint32_t id; /* from 1, and unique in the run */
    uint32_t translation;
    uint16_t bytes; /* of host code */
    uint8_t kind;   /* RecValueKind */
    uint8_t insn;   /* its index in the block */
    uint8_t words;
    uint8_t size;      /* of an access */
    uint8_t operation; /* IrAtomic; for any other access, see rec_site_ordinal */
    uint8_t flags;
} RecSite;

enum { REC_MAX_ORDINAL = 8 };

/* How many of its instruction's accesses come before a site's. */
static inline unsigned rec_site_ordinal(const RecSite *site)
{
    return site->flags & (REC_SITE_ATOMIC | REC_SITE_CONDITIONAL) ? 0 : site->operation;
}

enum {
    REC_MAX_WORDS = 32,
    REC_REGS_SITE =
        0, /* its words are a translation's id, and the registers at the entry to that */
};

/* What a system call wrote has no probe, and its record no fixed length. After the marker of
 * REC_SYSCALL_SITE come this header's words, and then a word for each piece of the memory. */
enum { REC_SYSCALL_SITE = 0x3fffffff, REC_SYSCALL_NAME = 24 };

typedef struct {
    uint64_t translation; /* that ends in the call */
    uint64_t address, size;
    char name[REC_SYSCALL_NAME]; /* the call's; zeros follow it, if there is room */
} RecSyscallWrite;

/* The size of the first piece. Pieces end at multiples of 8, so an aligned field lies in one. */
static inline unsigned rec_piece_size(const RecSyscallWrite *write)
{
    return (unsigned)MIN(write->size, sizeof(uint64_t) - write->address % sizeof(uint64_t));
}

/* Where a word of an argument or a result is. */
typedef struct {
    bool on_stack;
    bool is_high; /* the second word of a vector global */
    uint8_t global;
    int32_t stack_offset;
} RecWord;

#endif
