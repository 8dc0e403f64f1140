/* What the 4-byte PTWRITE payloads of a run mean. These values are stored. */
#ifndef PT_PACKETS_MARKER_H
#define PT_PACKETS_MARKER_H

#include <stdbool.h>
#include <stdint.h>

/* A payload below MARKER_SITE is a translation's id. From there on, the top four bits give the
 * kind and the rest a number. */
#define MARKER_SITE 0x80000000U    /* a value site; its 8-byte values follow */
#define MARKER_NONCE 0xc0000000U   /* starts each thread's trace, and ties it to its run */
#define MARKER_PROCESS 0xd0000000U /* follows the nonce: the thread's process */
#define MARKER_OUTSIDE 0xe0000000U /* control leaves the functions that only= chose */
#define MARKER_SIGNAL 0xe0000001U  /* the next block starts a signal's handler */
#define MARKER_RESUME 0xe0000002U  /* the next block goes on from where a signal came */
#define MARKER_FATAL 0xe0000003U   /* the thread took the signal that ends its process */
#define MARKER_CALL 0xe1000000U    /* plus the number of the system call that comes next */
#define MARKER_PHASE 0xf0000000U   /* the thread enters a RecPhase */

#define MARKER_DISPATCH 0xf0000002U /* the two phases between which a system call is made */
#define MARKER_SYSTEM_CALL 0xf0000003U

enum { MARKER_CALL_NUMBERS = 512 }; /* the last stands for all that are higher */

static inline bool marker_is_call(uint32_t payload)
{
    return payload - MARKER_CALL < MARKER_CALL_NUMBERS;
}

static inline uint32_t marker_kind(uint32_t payload)
{
    return payload & 0xf0000000U;
}

static inline uint32_t marker_number(uint32_t payload)
{
    return payload & 0x0fffffffU;
}

#endif
