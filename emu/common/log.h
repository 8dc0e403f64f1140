/* The log: -d items and tbemu's own messages. When it has a descriptor of its own, that one is
 * hidden from the guest; otherwise it is whatever the guest has as standard error. Each entry is
 * one write, so the entries of threads and processes do not mix. Like standard error, there is one
 * for the process, and any code may write to it. */
#ifndef EMU_COMMON_LOG_H
#define EMU_COMMON_LOG_H

#include "base/error.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

/* clang-format off */
#define LOG_ITEMS(X)                                                                               \
    X(IN_ASM,       "in_asm",       "guest code, as each block is translated")                     \
    X(OP,           "op",           "each block's IR")                                             \
    X(OP_OPT,       "op_opt",       "each block's IR after optimisation")                          \
    X(OUT_ASM,      "out_asm",      "each block's host code")                                      \
    X(EXEC,         "exec",         "each entry to host code from the dispatcher")                 \
    X(CPU,          "cpu",          "the guest's registers at each such entry")                    \
    X(FPU,          "fpu",          "with cpu, its floating-point registers too")                  \
    X(NOCHAIN,      "nochain",      "do not link blocks, so that exec and cpu show every one")     \
    X(UNIMP,        "unimp",        "system calls and flags that are not emulated")                \
    X(GUEST_ERRORS, "guest_errors", "faults and illegal instructions, also those that it handles") \
    X(PAGE,         "page",         "the guest's memory map, whenever it changes")                 \
    X(STRACE,       "strace",       "each system call and signal")

#define X(id, name, help) LOG_##id,
typedef enum { LOG_ITEMS(X) LOG_ITEM_COUNT } LogItem;
#undef X
/* clang-format on */

/* What exec hands on. */
typedef struct {
    uint32_t items;      /* a bit for each LogItem */
    int fd;              /* as hidden_get gives it */
    char path[PATH_MAX]; /* empty for standard error */
} LogState;

/* Starts to log `items`, in the file of that name, or with NULL on a copy of standard error. */
bool log_open(const char *name, uint32_t items, GError **error);
LogState log_save(void);
/* Takes over the log of the image before an exec. */
void log_adopt(const LogState *saved);

bool log_enabled(LogItem item);

/* False in a process that has dropped the log, or whose run has none. */
bool log_is_open(void);

/* In a new process. A log that only waits for the run's last line is dropped, so that a daemon
 * does not hold its starter's standard error open. */
void log_new_process(void);

void log_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* One line for the user, after "tbemu: ". It goes to standard error as well as to a log file. */
void log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Logs under -d unimp that this value of `what` is not emulated, and returns `result`. */
int64_t log_unsupported(int64_t result, const char *what, uint64_t value);

/* An entry that is written piece by piece to `out`. */
typedef struct {
    FILE *out;
    char *text;
    size_t size;
} LogEntry;

FILE *log_begin(LogEntry *entry);
void log_end(LogEntry *entry);

#endif
