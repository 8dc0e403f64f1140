/* The calls on folders, which keep out of the guest's sight the emulator's entries in /proc, and
 * the recordings beside the store, each of which seems to have 64 GiB. */
#include "emu/linux/exec/root.h"
#include "emu/linux/memory/space.h"
#include "emu/linux/proc/listing.h"
#include "emu/linux/syscall/syscall.h"
#include "store/save/run.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

/* The end of the recording's path: STORE.rec/UUID. */
static const char *last_two_parts(const char *recording)
{
    const char *last = strrchr(recording, '/');
    return (const char *)memrchr(recording, '/', last - recording) + 1;
}

/* No other folder holds this run's UUID, whatever the guest's root is. */
static bool is_recordings(const char *recording, int folder, const char *name)
{
    const char *parts = last_two_parts(recording);
    return g_str_has_prefix(parts, name) && parts[strlen(name)] == '/' &&
           (faccessat(folder, parts, F_OK, AT_EACCESS) == 0 || errno == EACCES);
}

/* Takes them out of what getdents64 has just written, and returns the new size. */
static int64_t hide_entries(const Thread *thread, int folder, char *entries, int64_t size)
{
    const char *recording = thread->image->settings.recording;
    g_auto(ProcListing) listing = {thread->process, .fd = folder};
    for (int64_t at = 0; at < size;) {
        uint16_t length = 0;
        memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof length);
        const char *name = entries + at + offsetof(struct dirent64, d_name);
        if (proc_listing_hides(&listing, name) ||
            (*recording && is_recordings(recording, folder, name))) {
            memmove(entries + at, entries + at + length, (size_t)(size - at - length));
            size -= length;
        } else {
            at += length;
        }
    }
    return size;
}

int64_t sys_getdents64(Thread *thread, const uint64_t *args)
{
    int64_t size = syscall_forward(thread, SYS_getdents64, args);
    if (size <= 0)
        return size;
    size = hide_entries(thread, (int)args[0], guest_pointer(args[1]), size);
    return size ? size : sys_getdents64(thread, args);
}

/* A folder that looks empty to the guest must let itself be removed. */
int64_t sys_unlinkat(Thread *thread, const uint64_t *args)
{
    const char *recording = thread->image->settings.recording;
    int64_t result = syscall_forward(thread, SYS_unlinkat, args);
    if (result != -ENOTEMPTY || !*recording)
        return result;
    const char *path = (const char *)args[1]; /* as it was looked up */
    g_autofree char *inside = g_build_filename(path, last_two_parts(recording), NULL);
    if (faccessat((int)args[0], inside, F_OK, AT_EACCESS) != 0)
        return result;
    store_vacate_folder(recording);
    return syscall_forward(thread, SYS_unlinkat, args);
}

/* --- Changing the root --- */

int64_t sys_chroot(Thread *thread, const uint64_t *args)
{
    char inner[PATH_MAX];
    bool moves = args[0] && realpath((const char *)args[0], inner) && inner[1];
    if (moves)
        root_prepare_change(thread);
    int64_t result = syscall_forward(thread, SYS_chroot, args);
    if (moves && result == 0) {
        /* The old text is not freed: a parent that shares memory may still have it. */
        thread->process->root = g_strconcat(thread->process->root ?: "", inner, NULL);
    }
    return result;
}

/* Other mounts have no path from the run's first root. */
static int64_t change_mounts(Thread *thread, long number, const uint64_t *args)
{
    root_prepare_change(thread);
    int64_t result = syscall_forward(thread, number, args);
    if (result == 0)
        thread->process->root = NULL;
    return result;
}

int64_t sys_pivot_root(Thread *thread, const uint64_t *args)
{
    return change_mounts(thread, SYS_pivot_root, args);
}

int64_t sys_setns(Thread *thread, const uint64_t *args)
{
    hold_await_departures(thread);
    return !(int)args[1] || args[1] & CLONE_NEWNS ? change_mounts(thread, SYS_setns, args)
                                                  : syscall_forward(thread, SYS_setns, args);
}
