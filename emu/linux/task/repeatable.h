/* -repeatable: a made-up clock and fixed random bytes. The clock moves by a fixed step each time
 * that it is read, and by the length of each wait that runs to its end. Waits take their real
 * time. Without -repeatable the functions on waits do nothing. The state is kept here, for the
 * process, since the JIT's helper that reads the clock is given none. */
#ifndef EMU_LINUX_TASK_REPEATABLE_H
#define EMU_LINUX_TASK_REPEATABLE_H

#include "base/clock.h"

#include <stdbool.h>

/* What exec hands on. */
typedef struct {
    bool is_on;
    int64_t elapsed_ns;
    uint64_t random;
} RepeatableState;

RepeatableState repeatable_save(void);
void repeatable_load(RepeatableState state);

bool repeatable_is_on(void);

void repeatable_seed(uint64_t seed);
/* A seed for a child process, whose bytes must differ from its parent's. */
uint64_t repeatable_next_seed(void);
/* Replaces random bytes in guest memory. */
void repeatable_overwrite(uint64_t address, uint64_t size);

/* Nanoseconds since the run began. */
uint64_t repeatable_now(void);
struct timespec repeatable_read(clockid_t clock);

/* Each of these three returns when a wait would end, for repeatable_reach. */
int64_t repeatable_after(int64_t nanoseconds);
/* For the relative timespec at a guest address, which may be 0. */
int64_t repeatable_timeout(uint64_t address);
/* For an absolute one. It also points *address at `real`, the same moment on the host's clock. */
int64_t repeatable_deadline(clockid_t clock, uint64_t *address, struct timespec *real);
void repeatable_reach(int64_t deadline);

/* How long until an absolute time on any clock; never zero. */
struct timespec repeatable_time_left(struct timespec time);

#endif
