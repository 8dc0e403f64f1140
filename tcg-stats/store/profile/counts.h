/* All that a thread counted, as one list (see base/counts.h), and the store's count_rows, which
 * keep such lists. A key is made of a kind, a *subject* and one of the subject's *figures*. Keys
 * are stored, so their numbers may not change. */
#ifndef STORE_PROFILE_COUNTS_H
#define STORE_PROFILE_COUNTS_H

#include "base/counts.h"
#include "store/profile/profile.h"

typedef enum {
    COUNT_EXECUTIONS, /* of a translation, by its id */
    COUNT_DISPATCHES, /* of the same; the figures are DISPATCH_COUNTS */
    COUNT_VECTORS,    /* of a count_vector; VectorFigure */
    COUNT_EVENTS,     /* of a count_insn; EventFigure */
    /* From here on they differ between threads that do the same. */
    COUNT_SAMPLES,      /* of a count_insn */
    COUNT_HOST_SAMPLES, /* of a count_host_insn */
    COUNT_KINDS,
} CountKind;

typedef enum { VECTOR_EXECUTIONS, VECTOR_ELEMENTS, VECTOR_CAPACITY } VectorFigure;
typedef enum { EVENT_STOPS, EVENT_LL_FETCHES, EVENT_MISSES /* plus a MissKind */ } EventFigure;

enum {
    COUNT_KIND_SHIFT = 60,
    COUNT_INSN_BITS = 6,
    COUNT_SHAPE_BITS = 8,
    COUNT_OFFSET_BITS = 28,
    COUNT_MOST_FIGURES = 8,
};

_Static_assert(IR_MAX_INSNS <= 1 << COUNT_INSN_BITS &&
                   EVENT_MISSES + MISS_KIND_COUNT <= COUNT_MOST_FIGURES,
               "every count has a key");

static inline unsigned count_figure_bits(CountKind kind)
{
    return kind == COUNT_EVENTS ? 3 : kind == COUNT_DISPATCHES || kind == COUNT_VECTORS ? 2 : 0;
}

static inline uint64_t count_key(CountKind kind, uint64_t subject, unsigned figure)
{
    return (uint64_t)kind << COUNT_KIND_SHIFT | subject << count_figure_bits(kind) | figure;
}

/* Both are indexes. */
static inline uint64_t count_insn(uint32_t block, unsigned insn)
{
    return (uint64_t)block << COUNT_INSN_BITS | insn;
}

/* `shape` is as in record/code/elements.h. */
static inline uint64_t count_vector(uint32_t block, unsigned insn, uint8_t shape)
{
    return count_insn(block, insn) << COUNT_SHAPE_BITS | shape;
}

/* `offset` is as for rec_sample. */
static inline uint64_t count_host_insn(uint32_t translation, int32_t offset)
{
    uint32_t biased = (uint32_t)offset + (1U << (COUNT_OFFSET_BITS - 1));
    return (uint64_t)translation << COUNT_OFFSET_BITS | biased % (1U << COUNT_OFFSET_BITS);
}

static inline int32_t count_host_offset(uint64_t subject)
{
    return (int32_t)(subject % (1U << COUNT_OFFSET_BITS)) - (1 << (COUNT_OFFSET_BITS - 1));
}

/* --- Reading a tidy list --- */

/* Goes through the subjects of one kind, in order. It borrows the list. */
typedef struct {
    const GArray *list;
    CountKind kind;
    size_t next, end;
    uint64_t subject, figures[COUNT_MOST_FIGURES];
} CountCursor;

CountCursor count_cursor(const GArray *list, CountKind kind);
bool count_next(CountCursor *cursor);

typedef struct {
    uint32_t block, insn;
    unsigned bits, eighths; /* of an element, and of an operand; 0 if it has none */
    uint64_t executions, elements, capacity;
} VectorCount;

/* For a cursor of COUNT_VECTORS. */
VectorCount count_as_vector(const CountCursor *cursor);

/* Gives the profile the list's events, in place of any that it had. Returns false if some were
 * left out, since it has no such instruction. */
bool profile_set_events(Profile *profile, const GArray *list);

/* --- The store's lists --- */

/* The list that has all the counts of a run, but for its executions. */
enum { COUNT_LIST_OF_RUN = 0 };

/* Adds up the run's lists. `numbers` is a tidy list of their numbers, and of how often each is
 * wanted. Returns a tidy list, even if the store has failed. */
GArray *counts_load(Store *store, int run, const GArray *numbers);

#endif
