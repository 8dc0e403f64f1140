#include "record/log/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

/* Only root can give a file away. If it cannot have the model's group either, the one that it has
 * gets no more than anyone else. A file system without owners or modes refuses all of this. */
static void imitate(int fd, const struct stat *model, mode_t mode)
{
    if (fchown(fd, model->st_uid, model->st_gid) != 0 && fchown(fd, -1, model->st_gid) != 0)
        mode = (mode & ~S_IRWXG) | (mode & S_IRWXO) << 3;
    fchmod(fd, mode);
}

bool rec_make_folder(const char *path, const struct stat *store)
{
    mode_t readers = store->st_mode & (S_IRGRP | S_IROTH);
    int fd = mkdir(path, S_IRWXU) == 0 ? open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    imitate(fd, store, S_IRWXU | (store->st_mode & DEFFILEMODE) | readers >> 2);
    close(fd);
    return true;
}

static int (*folder_descriptor)(void);

void rec_reach_folder_by(int (*descriptor)(void))
{
    folder_descriptor = descriptor;
}

/* What the *at calls take. */
typedef struct {
    int folder;
    const char *name;
} Way;

static Way way_to(const char *path)
{
    int folder = folder_descriptor ? folder_descriptor() : -1;
    return folder < 0 ? (Way){AT_FDCWD, path} : (Way){folder, strrchr(path, '/') + 1};
}

int rec_open_existing(const char *path, int flags)
{
    Way way = way_to(path);
    return openat(way.folder, way.name, flags | O_CLOEXEC);
}

int rec_open_file(const char *path)
{
    int fd = rec_open_existing(path, O_RDWR | O_NOFOLLOW);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    Way way = way_to(path);
    char folder[PATH_MAX];
    struct stat model;
    g_strlcpy(folder, way.name, strrchr(path, '/') + 1 - way.name + 1);
    if (fstatat(way.folder, folder, &model, AT_EMPTY_PATH) != 0)
        return -1;
    fd = openat(way.folder, way.name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return -1;
    imitate(fd, &model, model.st_mode & DEFFILEMODE);
    return fd;
}

bool rec_file_path(char path[PATH_MAX], const char *folder, const char *name)
{
    if (strlen(folder) + strlen("/") + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
    return true;
}

bool rec_mark(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int fd = rec_file_path(path, folder, name) ? rec_open_file(path) : -1;
    return fd >= 0 && close(fd) == 0;
}

void rec_unmark(const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (!rec_file_path(path, folder, name))
        return;
    Way way = way_to(path);
    unlinkat(way.folder, way.name, 0);
}

bool rec_has_mark(const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (!rec_file_path(path, folder, name))
        return false;
    Way way = way_to(path);
    return faccessat(way.folder, way.name, F_OK, 0) == 0;
}
