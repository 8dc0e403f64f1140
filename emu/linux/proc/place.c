#include "emu/linux/proc/place.h"

#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

const char *proc_place_beside(const ProcPlace *place, const char *name, char path[PATH_MAX])
{
    if (g_snprintf(path, PATH_MAX, "%s/%s", place->folder, name) >= PATH_MAX)
        path[0] = '\0';
    return path;
}

/* The way from the folder of a process, ROOT/PID, or of a thread, ROOT/PID/task/TID. */
static const char *way_to_self(const ProcPlace *place)
{
    const char *last = basename(place->folder);
    size_t length = strlen("/task/");
    bool is_threads = last >= place->folder + length && g_str_has_prefix(last - length, "/task/");
    return is_threads ? "../../../self" : "../self";
}

static void find_owner(ProcPlace *place)
{
    char name[64], path[PATH_MAX];
    guint64 tid = 0;
    g_ascii_string_to_unsigned(basename(place->folder), 10, 1, INT_MAX, &tid, NULL);
    place->tid = (pid_t)tid;
    snprintf(name, sizeof name, "%s/task/%d", way_to_self(place), place->tid);
    place->is_own = tid && access(proc_place_beside(place, name, path), F_OK) == 0;
}

bool proc_place_has_own_ids(const ProcPlace *place)
{
    char pid[16] = "", path[PATH_MAX];
    return readlink(proc_place_beside(place, way_to_self(place), path), pid, sizeof pid - 1) > 0 &&
           strtol(pid, NULL, 10) == getpid();
}

bool proc_is_emulator(int folder, const char *path)
{
    struct stat its, own;
    return fstatat(folder, path, &its, 0) == 0 && stat("/proc/thread-self/exe", &own) == 0 &&
           its.st_dev == own.st_dev && its.st_ino == own.st_ino;
}

/* fstatfs may have to ask a server, so it comes last. */
static bool is_in_proc(int fd)
{
    enum { PROC_BLOCK_SIZE = 1024 };
    struct stat status;
    struct statfs files;
    return fstat(fd, &status) == 0 && major(status.st_dev) == 0 &&
           status.st_blksize == PROC_BLOCK_SIZE && fstatfs(fd, &files) == 0 &&
           files.f_type == PROC_SUPER_MAGIC;
}

bool proc_place_of_descriptor(ProcPlace *place, int fd)
{
    if (!is_in_proc(fd))
        return false;
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = readlink(link, place->folder, sizeof place->folder);
    char *slash = length > 0 && length < PATH_MAX ? memrchr(place->folder, '/', length) : NULL;
    if (!slash)
        return false;
    *slash = place->folder[length] = '\0';
    g_strlcpy(place->name, slash + 1, sizeof place->name);
    find_owner(place);
    return true;
}

bool proc_place_of_path(ProcPlace *place, int folder, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    g_autofree char *way = folder == AT_FDCWD || path[0] == '/'
                               ? g_strdup(above)
                               : g_strdup_printf("/proc/thread-self/fd/%d/%s", folder, above);
    struct statfs files;
    if (statfs(way, &files) != 0 || files.f_type != PROC_SUPER_MAGIC ||
        !realpath(way, place->folder))
        return false;
    g_strlcpy(place->name, basename(path), sizeof place->name);
    find_owner(place);
    return true;
}
