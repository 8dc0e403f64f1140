#include "base/lock.h"

#include <errno.h>
#include <glib.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A lock's word has these flags, and above them its holder's number, or 0. */
enum { WAITERS = 1, ABANDONED = 2, HOLDER_STEP = 4 };
enum { MOST_NESTED = 8 };

static __thread unsigned own_number;
/* A lock is listed from before it is taken until after its waiter has been woken. */
static __thread Lock *volatile in_use[MOST_NESTED];

static void futex(Lock *lock, int operation, unsigned value)
{
    int saved_errno = errno;
    syscall(SYS_futex, &lock->word, operation, value, NULL);
    errno = saved_errno;
}

static Lock *volatile *find_slot(const Lock *lock)
{
    for (unsigned i = 0; i < MOST_NESTED; i++)
        if (in_use[i] == lock)
            return &in_use[i];
    return NULL;
}

bool lock_take(Lock *lock)
{
    static atomic_uint last_number;
    while (!own_number)
        own_number = atomic_fetch_add(&last_number, HOLDER_STEP);
    Lock *volatile *slot = find_slot(NULL);
    g_assert(slot);
    *slot = lock;
    /* One that has waited cannot tell whether others still do. */
    for (unsigned seen = 0, mine = own_number;;) {
        if (seen < HOLDER_STEP) {
            if (atomic_compare_exchange_strong(&lock->word, &seen, mine))
                return seen & ABANDONED;
        } else if (atomic_compare_exchange_strong(&lock->word, &seen, seen | WAITERS)) {
            futex(lock, FUTEX_WAIT_PRIVATE, seen | WAITERS);
            mine |= WAITERS;
            seen = 0;
        }
    }
}

void lock_release(Lock *lock)
{
    if (atomic_exchange(&lock->word, 0) & WAITERS)
        futex(lock, FUTEX_WAKE_PRIVATE, 1);
    Lock *volatile *slot = find_slot(lock);
    if (slot)
        *slot = NULL;
}

/* The child may also have taken a wake-up with it, so every waiter looks again. */
void lock_release_abandoned(void)
{
    for (unsigned i = 0; i < MOST_NESTED; i++) {
        Lock *lock = in_use[i];
        if (!lock)
            continue;
        if ((lock->word & ~WAITERS) == own_number)
            lock->word = ABANDONED;
        futex(lock, FUTEX_WAKE_PRIVATE, INT_MAX);
        in_use[i] = NULL;
    }
}
