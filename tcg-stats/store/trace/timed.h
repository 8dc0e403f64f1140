/* A run's trace, decoded and set beside its profile. A PtProfile owns its arrays and borrows the
 * Profile, whose indexes it uses. */
#ifndef STORE_TRACE_TIMED_H
#define STORE_TRACE_TIMED_H

#include "pt/analysis/tally.h"
#include "store/profile/profile.h"
#include "store/trace/trace.h"

/* With fewer ticks, a time per execution would be mostly noise. */
enum { PT_ENOUGH_TICKS = 30 };

typedef struct {
    uint64_t markers;
    PtTicks ticks;
} PtCount;

static inline void pt_count_add(PtCount *sum, PtCount more)
{
    sum->markers += more.markers;
    pt_ticks_add(&sum->ticks, more.ticks);
}

/* Blocks that were entered in a row. */
typedef struct {
    uint32_t blocks[3]; /* a jump has two, and then 0 */
    uint64_t count;
} PtPath;

typedef struct {
    const Profile *profile;
    int64_t edition;    /* of its StoreTrace */
    RecPtSource source; /* that truly wrote the packets */
    PtCount *blocks, *functions;
    PtCount code;                   /* the sum of the blocks */
    PtCount others[PT_OTHER_COUNT]; /* see pt/analysis/tally.h */
    PtTicks total;
    uint64_t values;
    PtCalls calls[MARKER_CALL_NUMBERS];
    bool is_window; /* it is of a part of the trace */
    /* PtPaths, the most taken first: */
    GArray *sequences;
    GArray *jumps;  /* from a block with an indirect exit */
    GArray *places; /* of PtPlace, by process, tid and cpu */
    GArray *gaps;   /* of PtEvent, by process, tid and time */
} PtProfile;

/* The highest translation id. */
uint32_t pt_last_id(const Profile *profile);

/* Of the events whose times lie in [from, to]. A whole trace is decoded on every processor. */
PtProfile *pt_profile_new(const Profile *profile, StoreTrace *trace, uint64_t from, uint64_t to);
void pt_profile_free(PtProfile *timed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtProfile, pt_profile_free)

/* NaN without enough ticks. */
double pt_ns_per_marker(const PtCount *count);

/* Fills the views pt_blocks and pt_gaps, unless that has been done, the store is read-only, or this
 * is a window. */
bool pt_profile_save(const PtProfile *timed, Store *store, GError **error);

#endif
