/* What a run recorded about its promoted regions, and about each translation beyond its executions:
 * what the dispatcher did for it, and where in its host code samples fell. Saving and reports share
 * these rows. A Regions owns its arrays. */
#ifndef STORE_PROFILE_REGIONS_H
#define STORE_PROFILE_REGIONS_H

#include "store/profile/profile.h"

/* docs/metrics.md defines these. They are the store's columns in this order. */
#define DISPATCH_COUNTS(X) X(table_misses) X(wrong_returns) X(failed_guards)

typedef struct {
#define X(name) uint64_t name;
    DISPATCH_COUNTS(X)
#undef X
} Dispatches;

static inline void dispatches_add(Dispatches *sum, const Dispatches *more)
{
#define X(name) sum->name += more->name;
    DISPATCH_COUNTS(X)
#undef X
}

/* Its translations have the ids from its own on. */
typedef struct {
    uint32_t id, blocks;
    RecLimit ended_by;
    uint64_t entries, side_exits; /* of all threads */
    const RecMember *members;
} ProfileRegion;

/* An edge from a promoted translation, which was taken. */
typedef struct {
    uint32_t translation;
    uint32_t target; /* a block's id, or 0 if that is not known */
    uint32_t member; /* the id of the translation that it leads to, or 0 if it leaves the region */
    RecEdgeKind kind;
    RecLimit limit;
    uint64_t count; /* of all threads */
} RegionEdge;

static inline bool region_edge_is_side_exit(const RegionEdge *edge)
{
    return !edge->member && edge->kind < REC_EDGE_CALL;
}

typedef struct {
    uint32_t translation;
    int32_t offset; /* as for rec_sample */
    uint64_t samples;
} HostSample;

typedef struct {
    bool recorded;          /* false for a run with no counts, or from format 1: all is empty */
    GArray *regions;        /* of ProfileRegion, by id */
    GArray *edges;          /* of RegionEdge, by translation */
    GArray *samples;        /* of HostSample, by translation */
    Dispatches *dispatches; /* by the index of a translation */
    GStringChunk *members;
} Regions;

/* Dispatches and samples are those of the threads to which the profile has been narrowed. */
Regions *regions_load(Store *store, const Profile *profile, GError **error);
void regions_free(Regions *regions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Regions, regions_free)

/* Or NULL. */
const ProfileRegion *regions_find(const Regions *regions, uint32_t id);

/* Each gives the first of a translation's rows, and their number. */
const RegionEdge *regions_edges_of(const Regions *regions, uint32_t translation, size_t *count);
const HostSample *regions_samples_of(const Regions *regions, uint32_t translation, size_t *count);

uint64_t regions_total_samples(const Regions *regions, uint32_t translation);

/* "size", "unlikely" and so on. */
const char *regions_limit_name(RecLimit limit);

#endif
