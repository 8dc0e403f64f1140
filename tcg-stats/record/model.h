/* -model: the caches and the branch predictor that generated code simulates, and what they count.
 * docs/model.md defines them. All of it is plain data. */
#ifndef RECORD_MODEL_H
#define RECORD_MODEL_H

#include "base/error.h"

#include <stdint.h>

typedef enum { MODEL_L1I, MODEL_L1D, MODEL_LL, MODEL_CACHE_COUNT } ModelLevel;

/* `line` and the number of sets are powers of two. */
typedef struct {
    uint32_t size, ways, line;
} ModelCache;

enum { MODEL_LEAST_LINE = 16, MODEL_MOST_WAYS = 16 };

/* All zeros for a run without one. */
typedef struct {
    ModelCache caches[MODEL_CACHE_COUNT];
} Model;

static inline bool model_is_on(const Model *model)
{
    return model->caches[0].size;
}

/* Adds the value of -model. */
bool model_parse(const char *text, Model *model, GError **error);
/* In full, as -model takes it; NULL for none. The caller frees it. */
char *model_text(const Model *model);
bool model_equal(const Model *a, const Model *b);

/* The figures, in the order of their columns. The first three go with the ModelLevels. */
#define MISS_KINDS(X) X(l1i_misses) X(l1d_misses) X(ll_misses) X(mispredicts)

#define X(name) MISS_##name,
typedef enum { MISS_KINDS(X) MISS_KIND_COUNT } MissKind;
#undef X

extern const char *const miss_kind_names[MISS_KIND_COUNT];

typedef struct {
    uint64_t of[MISS_KIND_COUNT];
    uint64_t ll_fetches; /* the part of ll_misses that was for instructions */
} Misses;

static inline void misses_add(Misses *sum, const Misses *more)
{
    for (MissKind kind = 0; kind < MISS_KIND_COUNT; kind++)
        sum->of[kind] += more->of[kind];
    sum->ll_fetches += more->ll_fetches;
}

/* The last level is asked only after a first has missed. */
static inline bool misses_any(const Misses *misses)
{
    return misses->of[MISS_l1i_misses] | misses->of[MISS_l1d_misses] | misses->of[MISS_mispredicts];
}

#endif
