#include "emu/linux/exec/root.h"

#include "emu/common/hidden.h"
#include "emu/linux/exec/emulator.h"
#include "record/log/folder.h"

#include <fcntl.h>
#include <unistd.h>

static int recording_folder(void)
{
    return hidden_get(HIDDEN_RECORDING);
}

static void keep(Hidden which, int fd)
{
    if (fd < 0)
        return;
    hidden_copy(which, fd);
    close(fd);
}

void root_prepare_change(const Thread *thread)
{
    const Settings *settings = &thread->image->settings;
    lock_take(&thread->process->lock);
    limits_lift();
    if (hidden_get(HIDDEN_EMULATOR) < 0)
        keep(HIDDEN_EMULATOR, emulator_open_static(settings));
    if (recording_folder() < 0 && *settings->recording)
        keep(HIDDEN_RECORDING, open(settings->recording, O_PATH | O_CLOEXEC));
    rec_reach_folder_by(recording_folder);
    limits_restore(&thread->process->limits);
    lock_release(&thread->process->lock);
}

bool root_hides_recording(const Settings *settings)
{
    return recording_folder() >= 0 && access(settings->recording, F_OK) != 0;
}

static int hand_on(Hidden which)
{
    if (hidden_get(which) >= 0)
        fcntl(hidden_get(which), F_SETFD, 0);
    return hidden_get(which);
}

void root_save(const Process *process, RootState *state)
{
    state->emulator_fd = hand_on(HIDDEN_EMULATOR);
    state->recording_fd = hand_on(HIDDEN_RECORDING);
    g_strlcpy(state->path, process->root ?: "", sizeof state->path);
}

static void adopt(Hidden which, int fd)
{
    hidden_table()->fd[which] = fd;
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
}

void root_adopt(Process *process, const RootState *state)
{
    adopt(HIDDEN_EMULATOR, state->emulator_fd);
    adopt(HIDDEN_RECORDING, state->recording_fd);
    rec_reach_folder_by(recording_folder);
    if (process)
        process->root = state->path;
}
