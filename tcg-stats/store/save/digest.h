/* Turning a recording into what the store keeps: its translations grouped into blocks and
 * functions, and its counters into counts. A Digest borrows from its Recording. It has only what
 * grows with the code: the rest goes to a DigestSink as it is made. */
#ifndef STORE_SAVE_DIGEST_H
#define STORE_SAVE_DIGEST_H

#include "debug/jit_names.h"
#include "record/read/reader.h"
#include "store/profile/counts.h"
#include "store/profile/regions.h"

typedef struct {
    uint64_t count;
    uint32_t target; /* a block's id, or 0 if what it led to was never translated */
    uint32_t next;   /* another edge from the same block, or 0 */
    RecEdgeKind kind;
} DigestEdge;

typedef struct {
    ProfileThread thread;
    const char *program;
    Dispatches dispatches;
    const GArray *counts; /* a tidy list, as in profile/counts.h; NULL for a run's only thread */
} DigestThread;

/* Each kind comes in order, and lasts only for the call. */
typedef struct {
    void (*thread)(void *context, const DigestThread *thread);
    void (*process)(void *context, const ProfileProcess *process);
    /* As call_rows and interval_rows have them. */
    void (*call_nodes)(void *context, const uint8_t *nodes, size_t size);
    void (*interval)(void *context, uint32_t thread, uint32_t number, const GString *counts);
    void *context;
} DigestSink;

typedef struct {
    Profile *profile; /* with no processes and no threads */
    size_t process_count;
    GArray *counts;                 /* as in COUNT_LIST_OF_RUN */
    GArray *edges;                  /* of DigestEdge; the first is not one */
    uint32_t *first_edge;           /* by block: an index in `edges`, or 0 */
    GArray *sites;                  /* of RecSite, by id */
    GArray *biases;                 /* of ModuleBias */
    GArray *regions, *region_edges; /* as in Regions */
    bool damaged;
} Digest;

/* `sink` may be NULL. */
Digest *digest_new(const Recording *recording, const DigestSink *sink, GError **error);
void digest_free(Digest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)

/* --- Between the files that make one --- */

typedef struct {
    const Recording *recording;
    const DigestSink *sink;
    Digest *digest;
    Profile *profile;
    GHashTable *modules;         /* from an id in the recording to an index plus one */
    GArray *symbols;             /* of Symbols, by module */
    size_t *first_translation;   /* by region */
    SortKey *by_place;           /* translations, by digest_place */
    SortKey *by_pc;              /* the same by run-time address; made when first needed */
    uint64_t *places;            /* by block */
    uint32_t *invalidated_at;    /* by translation: the newest id at the time, if it was */
    bool *called;                /* by block: it is known to be the target of a call */
    size_t *first_edge_count;    /* by region */
    uint64_t *edge_counts;       /* of the regions' edges, over all threads */
    GArray *counts[COUNT_KINDS]; /* of the thread in hand */
} DigestWork;

static inline void digest_count(DigestWork *work, CountKind kind, uint64_t subject, unsigned figure,
                                uint64_t count)
{
    counts_add(work->counts[kind], count_key(kind, subject, figure), count);
}

/* A module's index and an address in it, as one key. */
static inline uint64_t digest_place(uint64_t module, uint64_t address)
{
    return module << REC_ADDRESS_BITS | address;
}

/* The index of the module with this id in the recording; past the others for anonymous code. */
size_t digest_module(const DigestWork *work, uint32_t id);

/* The id of the block that translation `source` reached at `key`, or 0. Where code was rewritten,
 * it is the one that was there when `source` was made, or failing that the next. */
uint32_t digest_block_at(const DigestWork *work, const SortKey *keys, uint64_t key, size_t source);

/* The id of the block that a direct edge of the region at `place` leads to, or 0. */
uint32_t digest_edge_target(DigestWork *work, size_t place, const RecEdgePart *edge);

/* With one thread's counts, which it also adds to `total`; and then for a promoted region with all
 * threads'. */
void digest_dispatches(DigestWork *work, const RecRegionEntry *region, const uint64_t *edge_counts,
                       const uint64_t *counters, Dispatches *total);
void digest_region(DigestWork *work, size_t place, const uint64_t *edge_counts);

/* What the run's processes said of their own JIT's code. The caller frees it. */
JitNames *digest_read_jit_names(const Recording *recording);

/* In this order. Until digest_functions, a block's `function` holds its module. */
bool digest_blocks(DigestWork *work, GError **error);
void digest_prepare_edges(DigestWork *work);
void digest_threads(DigestWork *work);
void digest_edges(DigestWork *work);
void digest_indirect_edges(DigestWork *work);
void digest_functions(DigestWork *work);
void digest_call_trees(DigestWork *work);
void digest_intervals(DigestWork *work);
void digest_values(DigestWork *work);

/* Takes the array's items, and frees the rest of it. */
static inline void *digest_take(GArray *array, size_t *count)
{
    *count = array->len;
    return g_array_free(array, false);
}

#endif
