#include "store/db/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* It looks before SQLite does, since that would recover another program's journal. */
bool store_file_check(const char *path, StoreMode mode, GError **error)
{
    static const char magic[] = "SQLite format 3";
    struct {
        char magic[sizeof magic];
        uint32_t other[13];
        uint32_t application_id; /* big-endian */
    } header = {0};
    struct stat status;
    if (stat(path, &status) != 0)
        return (errno == ENOENT && mode == STORE_WRITABLE) ||
               fail(error, "%s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file, so it cannot be a store", path);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "%s: %s", path, g_strerror(errno));
    ssize_t size = read(fd, &header, sizeof header);
    int cause = errno;
    close(fd);
    if (size < 0)
        return fail(error, "%s: %s", path, g_strerror(cause));
    if (size == 0 || (memcmp(header.magic, magic, sizeof magic) == 0 &&
                      GUINT32_FROM_BE(header.application_id) == STORE_APPLICATION_ID))
        return true;
    return fail(error, "%s: not a tcg-stats store%s", path,
                mode == STORE_WRITABLE ? "; it is left as it is" : "");
}

/* The file itself may not exist yet, though a link to it does. NULL and errno on failure. */
static char *resolve(const char *path)
{
    char *whole = realpath(path, NULL);
    if (whole || errno != ENOENT)
        return whole;
    g_autofree char *given = g_path_get_dirname(path);
    g_autofree char *folder = realpath(given, NULL);
    if (!folder)
        return NULL;
    g_autofree char *name = g_file_read_link(path, NULL) ?: g_path_get_basename(path);
    g_autofree char *joined = g_build_filename(name[0] == '/' ? "/" : folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? resolve(joined) : g_steal_pointer(&joined);
}

static int keep_path(sqlite3_vfs *system G_GNUC_UNUSED, const char *path, int size, char *out)
{
    return g_strlcpy(out, path, size) < (size_t)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* SQLite's usual access to files, but that it takes a path as it is. */
static const sqlite3_vfs *file_system(void)
{
    static sqlite3_vfs system;
    if (!system.zName) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* they take a lock for each allocation */
        system = *sqlite3_vfs_find(NULL);
        system.zName = "tcg-stats";
        system.xFullPathname = keep_path;
        sqlite3_vfs_register(&system, false);
    }
    return &system;
}

bool store_file_open(StoreFile *file, const char *path, int flags, sqlite3 **connection)
{
    *connection = NULL;
    *file = (StoreFile){resolve(path), -1};
    if (!file->path)
        return false;
    const char *name = strrchr(file->path, '/') + 1;
    g_autofree char *folder = g_path_get_dirname(file->path);
    if (strlen(name) + strlen("-journal") > NAME_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    /* SQLite has room for 512 bytes, so a longer path goes by way of its folder's descriptor. */
    g_autofree char *shortened = NULL;
    if (strlen(file->path) + strlen("-journal") >= (size_t)file_system()->mxPathname) {
        file->folder = open(folder, O_PATH | O_CLOEXEC);
        shortened = g_strdup_printf("/proc/thread-self/fd/%d/%s", file->folder, name);
        if (file->folder < 0)
            return false;
        if (access("/proc/thread-self/fd", F_OK) != 0) {
            errno = ENAMETOOLONG;
            return false;
        }
    }
    return sqlite3_open_v2(shortened ?: file->path, connection, flags, file_system()->zName) ==
           SQLITE_OK;
}

void store_file_clear(StoreFile *file)
{
    g_free(file->path);
    if (file->folder >= 0)
        close(file->folder);
}
