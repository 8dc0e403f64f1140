#include "emu/linux/files/path.h"
#include <fcntl.h>

#include "emu/linux/files/opened.h"
#include "emu/linux/files/sysroot.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/proc/exe.h"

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

static int resolve(Path *path, const ProcessImage *image, int folder, bool follow)
{
    path->host = path->guest;
    if (follow && proc_exe_follow(image, folder, path->guest, path->buffer))
        path->host = path->buffer;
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
