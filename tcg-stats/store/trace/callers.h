/* The calls that a thread is in, worked out from the blocks of its trace. Calls that were made
 * before the trace begins, or before a gap, are not known. */
#ifndef STORE_TRACE_CALLERS_H
#define STORE_TRACE_CALLERS_H

#include "pt/packets/event.h"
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

/* It starts as zeros, and owns its arrays. */
typedef struct {
    GArray *stack;       /* of Caller, the outermost first; or NULL */
    uint32_t *frames_in; /* by function, how many of those have a block of it */
    const ProfileBlock *last;
} Callers;

void callers_clear(Callers *callers);

/* From CALLERS_BLOCK on, `last` is a block that has just been entered. */
typedef enum {
    CALLERS_SAME,
    CALLERS_LOST, /* some calls were forgotten that may not have returned */
    CALLERS_BLOCK,
    CALLERS_CALLED,   /* by a call, a tail call or a signal */
    CALLERS_SURFACED, /* by a return to a function whose own call is not known */
} CallersChange;

/* Takes the thread's next 4-byte payload: see pt/packets/marker.h. */
CallersChange callers_follow(Callers *callers, const Profile *profile, const uint8_t *exits,
                             uint32_t marker);

/* The same for any event of the thread. */
CallersChange callers_take(Callers *callers, const Profile *profile, const uint8_t *exits,
                           const PtEvent *event);

static inline unsigned callers_depth(const Callers *callers)
{
    return callers->stack ? callers->stack->len : 0;
}

#endif
