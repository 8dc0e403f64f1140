#include "emu/linux/files/path.h"
#include <fcntl.h>

#include "emu/linux/files/proc_exe.h"
#include "emu/linux/memory/access.h"

#include <unistd.h>

enum { MAX_LINKS = 40 };

/* A sysroot has empty folders of these names, and programs mean the host's. */
static bool is_always_the_hosts(const char *path)
{
    static const char *const trees[] = {"proc", "sys", "dev"};
    path += strspn(path, "/");
    size_t length = strcspn(path, "/");
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
        if (length == strlen(trees[i]) && strncmp(path, trees[i], length) == 0)
            return true;
    bool is_top = !path[length + strspn(path + length, "/")];
    return is_top && (!length || (length == strlen("tmp") && g_str_has_prefix(path, "tmp")));
}

/* The guest learns paths that start with the sysroot's own, from /proc/self/exe and getcwd. */
static const char *without_sysroot(const char *path, const char *sysroot)
{
    size_t length = strlen(sysroot);
    return strncmp(path, sysroot, length) == 0 && path[length] == '/' ? path + length : path;
}

/* An absolute link in the sysroot, such as those of Debian's alternatives, leads into it again. */
static void look_in_sysroot(Path *path, const char *sysroot, bool follow)
{
    char target[PATH_MAX], candidate[PATH_MAX];
    const char *name = without_sysroot(path->guest, sysroot);
    for (int links = 0; links < MAX_LINKS && name[0] == '/' && !is_always_the_hosts(name);
         links++) {
        if (g_snprintf(candidate, PATH_MAX, "%s%s", sysroot, name) >= PATH_MAX)
            return;
        ssize_t length = readlink(candidate, target, sizeof target - 1);
        if (length < 0 && errno != EINVAL)
            return;
        g_strlcpy(path->buffer, candidate, sizeof path->buffer);
        path->host = path->buffer;
        if (length < 0 || !follow)
            return;
        target[length] = '\0';
        name = target;
    }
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

static void resolve(Path *path, const ProcessImage *image, int folder, bool follow)
{
    path->host = path->guest;
    path->proc = identify_proc_file(folder, path->guest);
    if (path->proc == PROC_EXE && follow)
        path->host = proc_exe_file(image, path->buffer);
    else if (*image->settings.sysroot)
        look_in_sysroot(path, image->settings.sysroot, follow);
}

int64_t path_read(Path *path, const ProcessImage *image, int folder, uint64_t address, bool follow)
{
    int64_t length = copy_string_in(path->guest, address, sizeof path->guest);
    if (length < 0)
        return length;
    resolve(path, image, folder, follow);
    return 0;
}

void path_look_up(Path *path, const ProcessImage *image, int folder, const char *text, bool follow)
{
    g_strlcpy(path->guest, text, sizeof path->guest);
    resolve(path, image, folder, follow);
}

bool path_of_descriptor(int fd, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    return length > 0;
}

bool path_lists_descriptors(int fd)
{
    char path[PATH_MAX];
    const char *name = path_of_descriptor(fd, path) ? after_own_folder(path) : NULL;
    return name && (strcmp(name, "fd") == 0 || strcmp(name, "fdinfo") == 0);
}
