#include "emu/linux/exec/sharing.h"

#include "emu/common/hidden.h"
#include "emu/linux/proc/place.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool came_by_exec;

/* With the limits lifted. */
static void ensure_library(const Thread *thread)
{
    Jit *jit = thread->image->jit;
    int fd = hidden_get(HIDDEN_LIBRARY) < 0 ? jit_create_library(jit) : -1;
    if (fd < 0)
        return;
    lock_take(&thread->process->lock);
    bool is_first = hidden_get(HIDDEN_LIBRARY) < 0;
    if (is_first)
        hidden_copy(HIDDEN_LIBRARY, fd);
    lock_release(&thread->process->lock);
    if (is_first)
        jit_join_library(jit, fd);
    close(fd);
}

void sharing_before_fork(const Thread *thread)
{
    if (hidden_get(HIDDEN_LIBRARY) != HIDDEN_NONE || !thread->image->settings.jit.share)
        return;
    limits_lift();
    ensure_library(thread);
    limits_restore(&thread->process->limits);
}

void sharing_before_exec(const Thread *thread)
{
    if (came_by_exec)
        ensure_library(thread);
}

void sharing_after_exec(Jit *jit, int fd)
{
    came_by_exec = true;
    if (fd < 0)
        return;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    hidden_table()->fd[HIDDEN_LIBRARY] = fd;
    jit_join_library(jit, fd);
}

/* A write to /proc/self/mem can change read-only code, and needs no flush of the guest's. */
int sharing_after_open(const Thread *thread, int result, uint64_t flags)
{
    ProcPlace place;
    if (result >= 0 && (flags & O_ACCMODE) != O_RDONLY &&
        proc_place_of_descriptor(&place, result) && place.is_own && strcmp(place.name, "mem") == 0)
        jit_stop_borrowing_ahead(thread->image->jit);
    return result;
}

void sharing_end(const Thread *thread)
{
    jit_leave_library(thread->image->jit);
    lock_take(&thread->process->lock);
    hidden_close(HIDDEN_LIBRARY);
    lock_release(&thread->process->lock);
}
