/* tbemu's command line and QEMU_* variables. Parsing fills a Launch. */
#ifndef EMU_OPTIONS_H
#define EMU_OPTIONS_H

#include "emu/common/settings.h"
#include "record/config.h"

/* How a run starts. Its memory lasts as long as the process. */
typedef struct {
    const char *program;
    char **argv, **environment; /* the guest's */
    const char *argv0, *log_path, *store, *label;
    const char *gdb; /* where to wait for it; NULL or empty for nowhere */
    Settings settings;
    uint32_t log_items; /* a bit for each LogItem */
    bool has_sysroot, repeatable;
    uint64_t seed;
    bool statistics;
    RecConfig record;
    const char *pt;      /* the text of -pt, or NULL */
    char *pt_note;       /* for the log, or NULL */
    uint64_t rate;       /* of -sample, or OPTIONS_DEFAULT_RATE */
    char *as_given;      /* the options, quoted for a shell, less the values of -E */
    bool nothing_to_run; /* help or the version was printed */
} Launch;

#define OPTIONS_DEFAULT_RATE UINT64_MAX

bool options_parse(char **argv, Launch *launch, GError **error);

/* The words as a shell would need them. The caller frees the text. */
char *options_quote(char *const *words, size_t count);

#endif
