#include "emu/linux/host/core_status.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_DUMP = 4096 };

static bool dumps_into_current_folder(void)
{
    g_autofree char *pattern = NULL;
    return g_file_get_contents("/proc/sys/kernel/core_pattern", &pattern, NULL, NULL) &&
           !strpbrk(pattern, "/|@");
}

/* Another process's dump may have just begun, and fails if it loses its name then. */
static void remove_old_dumps(DIR *folder)
{
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_size > 0 && status.st_size <= SMALLEST_DUMP)
            unlinkat(dirfd(folder), entry->d_name, 0);
}

static bool enter_own_folder(void)
{
    g_autofree char *path = g_strdup_printf("%s/tbemu-dumps-%u", g_get_tmp_dir(), geteuid());
    mkdir(path, S_IRWXU);
    int fd = open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return false;
    struct stat status;
    bool entered = fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
                   !(status.st_mode & (S_IRWXG | S_IRWXO)) && fchdir(fd) == 0;
    if (entered)
        remove_old_dumps(folder);
    closedir(folder);
    return entered;
}

bool core_status_prepare(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_CORE, &limit);
    if (limit.rlim_cur < SMALLEST_DUMP || !dumps_into_current_folder())
        return false;
    unshare(CLONE_FS); /* another process may share the current folder */
    return enter_own_folder() &&
           setrlimit(RLIMIT_CORE, &(struct rlimit){SMALLEST_DUMP, SMALLEST_DUMP}) == 0;
}
