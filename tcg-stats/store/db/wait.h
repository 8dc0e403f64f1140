/* Waiting while another process has a store locked. */
#ifndef STORE_DB_WAIT_H
#define STORE_DB_WAIT_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { STORE_LONGEST_WAIT_MINUTES = 10, STORE_ENDING_SIGNALS = 4 };

/* Names the program's function for a line to the user, which tells of a long wait. */
void store_announce_waits(void (*say)(const char *format, ...));

/* It starts as zeros. */
typedef struct {
    int64_t since; /* monotonic microseconds */
    bool announced;
    sigset_t blocked; /* these two are as they were until then */
    struct sigaction actions[STORE_ENDING_SIGNALS];
} StoreWait;

/* Sleeps before another attempt, or returns false if it is time to give up. `attempts` is 0 at the
 * start of each wait. From a long wait until store_wait_clear, the signals that ask a process to
 * end do end it, even if it has blocked them. */
bool store_wait(StoreWait *wait, const char *path, int attempts);
void store_wait_clear(const StoreWait *wait);

#endif
