#include "emu/linux/files/path.h"
#include <fcntl.h>

#include "emu/linux/files/opened.h"
#include "emu/linux/files/proc_exe.h"
#include "emu/linux/files/sysroot.h"
#include "emu/linux/memory/access.h"

#include <unistd.h>

static bool path_of_folder(int folder, char path[PATH_MAX])
{
    return folder == AT_FDCWD ? !host_failed(host_call(SYS_getcwd, (uintptr_t)path, PATH_MAX))
                              : path_of_descriptor(folder, path);
}

/* A relative path needs help only if it can meet a link. */
static int look_in_sysroot(Path *path, const char *sysroot, int folder, bool follow)
{
    const char *name = path->guest;
    char base[PATH_MAX];
    if (name[0] != '/' &&
        (!*name || !(follow || strchr(name, '/')) || !path_of_folder(folder, base)))
        return 0;
    int result = sysroot_look_up(sysroot, base, name, follow, path->buffer);
    if (result)
        path->host = result > 0 ? path->buffer : "";
    return MIN(result, 0);
}

const char *const proc_file_names[PROC_FILE_COUNT] = {
    [PROC_EXE] = "exe",         [PROC_MAPS] = "maps",       [PROC_AUXV] = "auxv",
    [PROC_CMDLINE] = "cmdline", [PROC_ENVIRON] = "environ", [PROC_CPUINFO] = "cpuinfo",
};

/* What follows this process's or one of its threads' folder in a real path, or NULL. */
static const char *after_own_folder(const char *path)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/%d/", getpid());
    if (!g_str_has_prefix(path, own))
        return NULL;
    path += strlen(own);
    if (!g_str_has_prefix(path, "task/"))
        return path;
    path = strchr(path + strlen("task/"), '/');
    return path ? path + 1 : NULL;
}

static bool find_real_path(int folder, const char *path, char real[PATH_MAX])
{
    int fd = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = path_of_descriptor(fd, real);
    close(fd);
    return found;
}

/* Which of them the path names, by whatever way. Others' paths cost no system call. */
static ProcFile identify_proc_file(int folder, const char *path)
{
    ProcFile file = PROC_FILE_COUNT - 1;
    while (file != PROC_NONE && strcmp(proc_file_names[file], basename(path)) != 0)
        file--;
    if (file == PROC_NONE)
        return file;
    /* The usual name works with no descriptor to spare, and with no /proc. */
    if (g_str_has_prefix(path, "/proc/self/") && basename(path) == path + strlen("/proc/self/"))
        return file == PROC_CPUINFO ? PROC_NONE : file;
    char real[PATH_MAX];
    if (!find_real_path(folder, path, real))
        return PROC_NONE;
    bool matches = file == PROC_CPUINFO
                       ? strcmp(real, "/proc/cpuinfo") == 0
                       : g_strcmp0(after_own_folder(real), proc_file_names[file]) == 0;
    return matches ? file : PROC_NONE;
}

static int resolve(Path *path, const ProcessImage *image, int folder, bool follow)
{
    path->host = path->guest;
    path->proc = identify_proc_file(folder, path->guest);
    if (path->proc == PROC_EXE && follow)
        path->host = proc_exe_file(image, path->buffer);
    else if (*image->settings.sysroot)
        return look_in_sysroot(path, image->settings.sysroot, folder, follow);
    return 0;
}

int64_t path_read(Path *path, const ProcessImage *image, int folder, uint64_t address, bool follow)
{
    int64_t length = copy_string_in(path->guest, address, sizeof path->guest);
    return length < 0 ? length : resolve(path, image, folder, follow);
}

int path_look_up(Path *path, const ProcessImage *image, int folder, const char *text, bool follow)
{
    g_strlcpy(path->guest, text, sizeof path->guest);
    return resolve(path, image, folder, follow);
}

bool path_of_descriptor(int fd, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    return length > 0 || (fd >= 0 && opened_path(fd, path));
}

bool path_lists_descriptors(int fd)
{
    char path[PATH_MAX];
    const char *name = path_of_descriptor(fd, path) ? after_own_folder(path) : NULL;
    return name && (strcmp(name, "fd") == 0 || strcmp(name, "fdinfo") == 0);
}
