/* The log: -d items and tbemu's own messages. When it has a descriptor of its own, that one is
 * hidden from the guest; otherwise it is whatever the guest has as standard error. Each entry is
 * one write, so the entries of threads and processes do not mix. */
#ifndef EMU_COMMON_LOG_H
#define EMU_COMMON_LOG_H

#include "emu/common/settings.h"

#include <stdio.h>

enum { LOG_NO_DESCRIPTOR = -1 };

static inline bool log_enabled(LogItem item)
{
    return settings.log_items >> item & 1;
}

/* Opens the file of that name, or with NULL takes a copy of standard error. */
bool log_open(const char *name, GError **error);
/* Takes over the descriptor of the image before an exec. */
void log_adopt(int fd);

int log_descriptor(void);
/* Moves the log to another number, since the guest wants this one. */
void log_step_aside(void);

/* In a new process. A log that only waits for the run's last line is dropped, so that a daemon
 * does not hold its starter's standard error open. A vfork child passes `slot`, where its own
 * descriptor is kept until its parent calls log_after_vfork. */
void log_new_process(int *slot);
void log_after_vfork(void);

void log_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* One line for the user, after "tbemu: ". It goes to standard error as well as to a log file. */
void log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* An entry that is written piece by piece to `out`. */
typedef struct {
    FILE *out;
    char *text;
    size_t size;
} LogEntry;

FILE *log_begin(LogEntry *entry);
void log_end(LogEntry *entry);

#endif
