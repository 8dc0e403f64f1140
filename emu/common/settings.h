/* The options that hold for every process of a run. They are plain data, so that exec can hand
 * them on as they are. */
#ifndef EMU_COMMON_SETTINGS_H
#define EMU_COMMON_SETTINGS_H

#include "jit/options.h"

#include <limits.h>

#define SETTINGS_GUEST_MARK "%M"

enum { SETTINGS_MAX_RANGES = 64 };

typedef struct {
    uint64_t first, last;
} AddressRange;

typedef struct {
    char sysroot[PATH_MAX];  /* absolute with no final slash, or empty */
    char sysroots[PATH_MAX]; /* what gives each guest its own, with SETTINGS_GUEST_MARK; or empty */
    char recording[PATH_MAX]; /* empty without statistics */
    char folder[PATH_MAX];    /* where tbemu was started, for -jitdump */
    char emulator[PATH_MAX];  /* tbemu itself, for an exec where there is no /proc */
    char release[65];         /* empty for the host's */
    char cpu[2048];           /* empty for each guest's default */
    uint64_t stack_size;      /* 0 to follow RLIMIT_STACK */
    AddressRange filter[SETTINGS_MAX_RANGES];
    unsigned filter_count;
    unsigned hottest;
    bool one_insn, perfmap, jitdump, seeded;
    bool by_binfmt; /* the kernel started tbemu, and would for any other guest program */
    JitOptions jit;
} Settings;

/* If each guest has its own sysroot, sets that of the one with this name. */
void settings_choose_sysroot(Settings *settings, const char *guest);

/* The sysroot, or NULL. */
static inline const char *settings_sysroot(const Settings *settings)
{
    return *settings->sysroot ? settings->sysroot : NULL;
}

#endif
