/* A progress bar on standard error. It appears only on a terminal, and only once the work has taken
 * a second. Declare it as `g_auto(Progress) progress = progress_start(...)`. */
#ifndef TOOLS_CLI_PROGRESS_H
#define TOOLS_CLI_PROGRESS_H

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *what; /* borrowed */
    uint64_t total;
    int64_t next_draw; /* monotonic microseconds */
    bool enabled;
    sqlite3 *connection; /* or NULL */
} Progress;

/* `what` is a few words, such as "reading source lines". With a `total` of 0 there is no bar, but a
 * sign of life. */
Progress progress_start(const char *what, uint64_t total);

/* Costs a read of the clock on a terminal, and nothing elsewhere. For one thread at a time. */
void progress_update(Progress *progress, uint64_t done);

/* Has the connection's statements give the sign of life, until the end. */
void progress_attach(Progress *progress, sqlite3 *connection);

void progress_end(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_end)

/* Wipes any bar off the terminal, for other output. The next update draws it again. */
void progress_wipe(void);

#endif
