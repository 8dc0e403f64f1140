/* A guest program is exec'd by executing tbemu again, with the guest's argv and tbemu's own
 * environment. Everything else goes through a memory file that is closed before the guest starts,
 * so the guest sees nothing of it and the host's dynamic loader sees nothing of the guest's. */
#ifndef EMU_LINUX_EXEC_HANDOFF_H
#define EMU_LINUX_EXEC_HANDOFF_H

#include "emu/common/log.h"
#include "emu/common/settings.h"
#include "emu/linux/exec/root.h"
#include "emu/linux/task/repeatable.h"
#include "emu/linux/task/rlimits.h"

/* The variable that gives the file's descriptor. */
#define HANDOFF_VARIABLE "TBEMU_HANDOFF"

/* How a process starts. A run's first makes its own from the command line. */
typedef struct {
    int program_fd;
    int hold_fd;     /* from rec_hold, or -1 */
    int library_fd;  /* for sharing_after_exec */
    int filters_fd;  /* from filters_save, or -1 */
    uint32_t parent; /* for rec_open */
    bool is_first;
    bool changes_guest;  /* so the recording and the sysroot in `settings` are not for it */
    bool has_perf_files; /* an earlier image with this pid has begun them */
    uint64_t signal_mask;
    Settings settings;
    LogState log;
    Limits limits;
    RepeatableState repeatable;
    RootState root;
    unsigned argc;
    char name[PATH_MAX]; /* the program's, as it was given */
    char file[PATH_MAX]; /* the host's path by which program_fd was opened */
} Handoff;

/* Writes the file. Returns its descriptor, or -errno. */
int handoff_write(const Handoff *handoff, char *const *environment);

bool handoff_is_waiting(void);
/* Reads it and closes it. *environment lasts as long as the process. */
bool handoff_read(Handoff *handoff, char ***environment, GError **error);

#endif
