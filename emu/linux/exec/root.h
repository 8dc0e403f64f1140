/* A guest can change its root, after which no path leads to tbemu or to the recording. Both are
 * then kept as hidden descriptors, by this process and by all that descend from it. */
#ifndef EMU_LINUX_EXEC_ROOT_H
#define EMU_LINUX_EXEC_ROOT_H

#include "emu/linux/task/process.h"

/* Before a call that can change the root. */
void root_prepare_change(const Thread *thread);

/* Whether the recording, and so the store, is out of this process's reach by name. */
bool root_hides_recording(const Settings *settings);

/* What an exec hands on. */
typedef struct {
    int emulator_fd, recording_fd;
    char path[PATH_MAX]; /* Process.root */
} RootState;

/* Leaves the descriptors open across exec, until root_adopt: also if the exec fails. */
void root_save(const Process *process, RootState *state);
/* `state` must last as long as the process, unless `process` is NULL. */
void root_adopt(Process *process, const RootState *state);

#endif
