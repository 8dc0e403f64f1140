/* How long each call of one function took, by a run's trace. A CallTimes owns its array. */
#ifndef STORE_TRACE_CALL_TIMES_H
#define STORE_TRACE_CALL_TIMES_H

#include "store/profile/profile.h"
#include "store/trace/trace.h"

/* From the marker of a call's first block up to that of the first block after it; or as much of
 * that as the trace has. */
typedef struct {
    const ProfileFunction *function;
    unsigned thread;      /* an index into StoreTrace.threads */
    unsigned depth;       /* how many callers it has: see callers.h */
    uint64_t first, last; /* the numbers of those markers among the thread's events */
    uint64_t start, end;  /* their times */
    bool interpolated;
    bool lacks_start, lacks_end;
} TimedCall;

typedef struct {
    uint64_t ns, calls;
} CallLength;

typedef struct {
    uint64_t count;    /* of the calls that the trace has whole */
    GArray *lengths;   /* of those: CallLengths, the shortest first */
    uint64_t partial;  /* the other calls */
    TimedCall longest; /* of either kind */
} CallTimes;

/* `exits` is from callers_load_exits. Errors are the store's. */
CallTimes *call_times_find(const Profile *profile, const uint8_t *exits, StoreTrace *trace,
                           const ProfileFunction *function);
void call_times_free(CallTimes *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTimes, call_times_free)

/* The least length that this percentage of the whole calls do not exceed, or 0 if there is none. */
uint64_t call_times_percentile(const CallTimes *times, unsigned percent);

#endif
