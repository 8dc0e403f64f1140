/* The options that hold for every process of a run. They are plain data, so that exec can hand
 * them on as they are. */
#ifndef EMU_COMMON_SETTINGS_H
#define EMU_COMMON_SETTINGS_H

#include "jit/options.h"

#include <limits.h>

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

enum { SETTINGS_MAX_RANGES = 64 };

typedef struct {
    uint64_t first, last;
} AddressRange;

typedef struct {
    char sysroot[PATH_MAX];   /* absolute with no final slash, or empty */
    char recording[PATH_MAX]; /* empty without statistics */
    char folder[PATH_MAX];    /* where tbemu was started, for -jitdump */
    char emulator[PATH_MAX];  /* tbemu itself, for an exec where there is no /proc */
    char release[65];         /* empty for the host's */
    char cpu[128];
    uint64_t stack_size; /* 0 to follow RLIMIT_STACK */
    uint32_t log_items;  /* a bit for each LogItem */
    bool log_file;       /* the log is not standard error */
    AddressRange filter[SETTINGS_MAX_RANGES];
    unsigned filter_count;
    unsigned hottest;
    bool one_insn, perfmap, jitdump, repeatable, seeded;
    JitOptions jit;
} Settings;

/* Written only before the guest starts. */
extern Settings settings;

/* The sysroot, or NULL. */
static inline const char *settings_sysroot(void)
{
    return *settings.sysroot ? settings.sysroot : NULL;
}

#endif
