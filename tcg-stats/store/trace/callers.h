/* The calls that a thread is in, worked out from the blocks of its trace. Calls that were made
 * before the trace begins, or before a gap, are not known. */
#ifndef STORE_TRACE_CALLERS_H
#define STORE_TRACE_CALLERS_H

#include "store/profile/profile.h"

/* By block, the RecEdgeKind of its call, return or indirect jump, or 0. The caller frees it. Errors
 * are the store's. */
uint8_t *callers_load_exits(Store *store, const Profile *profile);

typedef enum { CALLER_CALLED, CALLER_JUMPED, CALLER_INTERRUPTED } CallerKind;

typedef struct {
    /* That ends in the call or the tail call, or that ran last before the signal; or NULL. */
    const ProfileBlock *block;
    CallerKind kind;
} Caller;

/* It starts as zeros, and owns its array. */
typedef struct {
    GArray *stack; /* of Caller, the outermost first; or NULL */
    const ProfileBlock *last;
} Callers;

void callers_clear(Callers *callers);

/* Takes the thread's next 4-byte payload: see pt/packets/marker.h. */
void callers_follow(Callers *callers, const Profile *profile, const uint8_t *exits,
                    uint32_t marker);

#endif
