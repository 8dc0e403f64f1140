/* A run's edges from block to block. They borrow from the Profile, and the caller frees the arrays.
 */
#ifndef TOOLS_ANALYSIS_EDGES_H
#define TOOLS_ANALYSIS_EDGES_H

#include "store/profile/profile.h"

typedef struct {
    const ProfileBlock *source, *target;
    RecEdgeKind kind;
    uint64_t count;
} Edge;

/* An array of the edges that have a known target, with the counts of all threads. Joined runs
 * each have their own. */
GArray *edges_load(Store *store, const Profile *profile, GError **error);

/* By block index: whether it ends in a call. */
bool *edges_calling_blocks(const Profile *profile, const GArray *edges);

/* The instruction by which a block is left, with its counts in that block. */
ProfileInsn edge_origin(const Profile *profile, const ProfileBlock *source);

/* As in the view `edges`. */
const char *edge_kind_name(RecEdgeKind kind);

#endif
