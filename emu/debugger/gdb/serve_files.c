/* The requests that read the guest's files, by which gdb finds its program and libraries with no
 * sysroot of its own. Nothing can be written. */
#include "emu/debugger/gdb/session.h"

#include "emu/linux/files/path.h"
#include "emu/linux/proc/texts.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The protocol's errors are Linux's up to EROFS. */
static void give_result(Session *session, int64_t result, int error)
{
    enum { UNKNOWN_ERROR = 9999 };
    if (result < 0)
        g_string_printf(session->reply, "F-1,%x", error <= EROFS ? error : UNKNOWN_ERROR);
    else
        g_string_printf(session->reply, "F%x", (unsigned)result);
}

static void give_bytes(Session *session, const void *bytes, int64_t size)
{
    give_result(session, size, errno);
    if (size >= 0)
        packet_put_binary(g_string_append_c(session->reply, ';'), bytes, (size_t)size);
}

/* -1 unless gdb opened it. */
static int descriptor_of(const Session *session, const Request *request)
{
    uint64_t number = request_number(request, 0);
    return g_hash_table_contains(session->files, GSIZE_TO_POINTER(number)) ? (int)number : -1;
}

void serve_file_system(Session *session, const Request *request G_GNUC_UNUSED)
{
    give_result(session, 0, 0);
}

/* A file of /proc must say what it says to the guest. */
static int open_as_guest(const Session *session, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    g_autoptr(GBytes) text = fd < 0 ? NULL : proc_text_apart(session->process, path, fd);
    if (!text)
        return fd;
    close(fd);
    size_t size = 0;
    const void *bytes = g_bytes_get_data(text, &size);
    fd = memfd_create("proc", MFD_CLOEXEC);
    if (fd < 0 || write(fd, bytes, size) == (ssize_t)size)
        return fd;
    close(fd);
    return -1;
}

void serve_file_open(Session *session, const Request *request)
{
    Path path;
    if (request_number(request, 0) != O_RDONLY) {
        give_result(session, -1, EROFS);
    } else if (request->data->len >= PATH_MAX ||
               path_look_up(&path, session->image, AT_FDCWD, request->data->str, true) < 0) {
        give_result(session, -1, ENOENT);
    } else {
        int fd = open_as_guest(session, path.host);
        give_result(session, fd, errno);
        if (fd >= 0)
            g_hash_table_add(session->files, GINT_TO_POINTER(fd));
    }
}

void serve_file_read(Session *session, const Request *request)
{
    size_t size = MIN(request_number(request, 1), SESSION_MAX_DATA);
    g_autofree void *bytes = g_malloc(size + 1);
    give_bytes(
        session, bytes,
        pread(descriptor_of(session, request), bytes, size, (off_t)request_number(request, 2)));
}

void serve_file_status(Session *session, const Request *request)
{
    struct stat status = {0};
    bool known = fstat(descriptor_of(session, request), &status) == 0;
    struct __attribute__((packed)) {
        uint32_t device, inode, mode, links, uid, gid, special;
        uint64_t size, block_size, blocks;
        uint32_t accessed, modified, changed;
    } out = {.mode = GUINT32_TO_BE(status.st_mode),
             .size = GUINT64_TO_BE(status.st_size),
             .modified = GUINT32_TO_BE(status.st_mtime)};
    give_bytes(session, &out, known ? (int64_t)sizeof out : -1);
}

void serve_file_close(Session *session, const Request *request)
{
    int fd = descriptor_of(session, request);
    g_hash_table_remove(session->files, GINT_TO_POINTER(fd));
    int result = close(fd);
    give_result(session, result, errno);
}
