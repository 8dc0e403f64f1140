#include "pt/formats/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static GBytes *read_pipe(int fd)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    char buffer[1 << 16];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) != 0;) {
        if (size < 0)
            return NULL;
        g_string_append_len(contents, buffer, size);
    }
    return g_string_free_to_bytes(g_steal_pointer(&contents));
}

/* Sets errno on failure. */
static GBytes *read_file(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return read_pipe(fd);
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
        return NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

GBytes *pt_load_file(GPtrArray *buffers, const char *path, GError **error)
{
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    GBytes *bytes = fd < 0 ? NULL : read_file(fd);
    if (bytes)
        g_ptr_array_add(buffers, bytes);
    else
        (void)fail(error, "%s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return bytes;
}
