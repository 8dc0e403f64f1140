#include "emu/linux/files/path.h"

#include "emu/common/settings.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/process.h"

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
static const char *without_sysroot(const char *path)
{
    size_t length = strlen(settings.sysroot);
    return strncmp(path, settings.sysroot, length) == 0 && path[length] == '/' ? path + length
                                                                               : path;
}

/* An absolute link in the sysroot, such as those of Debian's alternatives, leads into it again. */
static void look_in_sysroot(Path *path, bool follow)
{
    char target[PATH_MAX], candidate[PATH_MAX];
    const char *name = without_sysroot(path->guest);
    for (int links = 0; links < MAX_LINKS && name[0] == '/' && !is_always_the_hosts(name);
         links++) {
        if (g_snprintf(candidate, PATH_MAX, "%s%s", settings.sysroot, name) >= PATH_MAX)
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

static void resolve(Path *path, int folder, bool follow)
{
    path->host = path->guest;
    path->proc = procfs_identify(folder, path->guest);
    if (path->proc == PROC_EXE && follow)
        path->host = emu.program;
    else if (*settings.sysroot)
        look_in_sysroot(path, follow);
}

int64_t path_read(Path *path, int folder, uint64_t address, bool follow)
{
    int64_t length = copy_string_in(path->guest, address, sizeof path->guest);
    if (length < 0)
        return length;
    resolve(path, folder, follow);
    return 0;
}

void path_look_up(Path *path, int folder, const char *text, bool follow)
{
    g_strlcpy(path->guest, text, sizeof path->guest);
    resolve(path, folder, follow);
}

bool path_of_descriptor(int fd, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    return length > 0;
}
