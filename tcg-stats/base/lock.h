/* A mutex that survives the death of a vfork child that holds it. Such a child has its parent's
 * thread-local variables, so the parent can tell exactly which locks it left. A Lock starts as
 * zeros. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_uint word;
} Lock;

/* Returns true if its last holder died with it, and may have left its work half done. Both are safe
 * in a signal handler that has not interrupted the holder. */
bool lock_take(Lock *lock);
/* A fork child may also call this for a lock that it does not hold. */
void lock_release(Lock *lock);

/* For a thread that holds no lock, and whose vfork child has ended. */
void lock_release_abandoned(void);

#endif
