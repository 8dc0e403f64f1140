#include "tools/output.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_errno(const Output *output, GError **error)
{
    return fail(error, "%s: %s", output->path, g_strerror(errno));
}

static bool may_replace(const Output *output, GError **error)
{
    char start[16] = "";
    int fd = open(output->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(output, error);
    bool empty = read(fd, start, sizeof start - 1) <= 0;
    close(fd);
    if (!empty && g_str_has_prefix(start, "SQLite format 3"))
        return fail(error, "%s: that is a store or another database; it is left as it is",
                    output->path);
    return !g_str_has_prefix(start, ELFMAG) ||
           fail(error, "%s: that is an ELF file; it is left as it is", output->path);
}

static char *temporary_name(const Output *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    g_autofree char *uuid = g_uuid_string_random();
    return g_strconcat(folder, "/.tbstats-", uuid, NULL);
}

/* A file with no name leaves nothing behind if we are killed, but not every file system has them,
 * and naming one takes /proc. */
static int open_temporary(Output *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    bool nameable = access("/proc/self/fd", X_OK) == 0;
    int fd = nameable ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    if (fd >= 0)
        return fd;
    output->temporary = temporary_name(output);
    return open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static bool is_standard_output(const struct stat *file)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev &&
           out.st_ino == file->st_ino;
}

static bool open_stream(Output *output, GError **error)
{
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && !may_replace(output, error))
        return false;
    if (exists && is_standard_output(&status)) {
        output->stream = stdout;
    } else if (exists && !S_ISREG(status.st_mode)) {
        output->stream = fopen(output->path, "we");
    } else {
        output->target = exists ? realpath(output->path, NULL) : g_strdup(output->path);
        int fd = output->target ? open_temporary(output) : -1;
        if (fd >= 0 && exists)
            fchmod(fd, status.st_mode & ACCESSPERMS);
        output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    }
    return output->stream || fail_errno(output, error);
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    bool standard = !path || g_str_equal(path, "-");
    output->path = g_strdup(standard ? "standard output" : path);
    output->stream = standard ? stdout : NULL;
    return standard || open_stream(output, error) ? g_steal_pointer(&output) : NULL;
}

bool output_commit(Output *output, GError **error)
{
    if (fflush(output->stream) != 0 || ferror(output->stream)) {
        clearerr(output->stream); /* so that it is reported once */
        return fail_errno(output, error);
    }
    if (!output->target)
        return true;
    if (!output->temporary) {
        g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", fileno(output->stream));
        output->temporary = temporary_name(output);
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
            return fail_errno(output, error);
    }
    if (fclose(g_steal_pointer(&output->stream)) != 0 ||
        rename(output->temporary, output->target) != 0)
        return fail_errno(output, error);
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

void output_free(Output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->target);
    g_free(output->path);
    g_free(output);
}
