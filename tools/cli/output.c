#include "tools/cli/output.h"

#include "pt/formats/image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool fail_errno(const char *path, GError **error)
{
    return fail(error, "%s: %s", path, g_strerror(errno));
}

static bool may_replace(const char *path, GError **error)
{
    static const char database[] = "SQLite format 3";
    Elf64_Ehdr start = {0};
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || fail_errno(path, error);
    bool empty = read(fd, &start, sizeof start) <= 0;
    close(fd);
    if (!empty && memcmp(start.e_ident, database, strlen(database)) == 0)
        return fail(error, "%s: that is a store or another database; it is left as it is", path);
    return memcmp(start.e_ident, ELFMAG, SELFMAG) != 0 || pt_image_is_ours(&start) ||
           fail(error, "%s: that is an ELF file; it is left as it is", path);
}

static char *temporary_in(const char *folder)
{
    g_autofree char *uuid = g_uuid_string_random();
    return g_strconcat(folder, "/.tbstats-", uuid, NULL);
}

static char *temporary_beside(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return temporary_in(folder);
}

bool output_flush(FILE *stream)
{
    /* A stream does not keep the cause of a failure, so meet it again. */
    if (ferror(stream))
        fputc('\n', stream);
    if (fflush(stream) != 0)
        return false;
    errno = EIO;
    return !ferror(stream);
}

/* --- Files --- */

/* A file with no name leaves nothing behind if we are killed, but not every file system has them,
 * and naming one takes /proc. */
static int open_temporary(Output *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    bool nameable = access("/proc/self/fd", X_OK) == 0;
    int fd = nameable ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    if (fd >= 0)
        return fd;
    output->temporary = temporary_beside(output->target);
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
    if (exists && S_ISREG(status.st_mode) && !may_replace(output->path, error))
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
    return output->stream || fail_errno(output->path, error);
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    bool standard = !path || g_str_equal(path, "-");
    output->path = g_strdup(standard ? "standard output" : path);
    output->stream = standard ? stdout : NULL;
    return standard || open_stream(output, error) ? g_steal_pointer(&output) : NULL;
}

bool output_check(Output *output, GError **error)
{
    if (output_flush(output->stream))
        return true;
    clearerr(output->stream); /* so that it is reported once */
    return fail_errno(output->path, error);
}

bool output_commit(Output *output, GError **error)
{
    if (!output_check(output, error))
        return false;
    if (!output->target)
        return true;
    if (!output->temporary) {
        g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", fileno(output->stream));
        output->temporary = temporary_beside(output->target);
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
            return fail_errno(output->path, error);
    }
    if (fclose(g_steal_pointer(&output->stream)) != 0 ||
        rename(output->temporary, output->target) != 0)
        return fail_errno(output->path, error);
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

/* --- Folders --- */

typedef bool FileStep(const char *written, const char *destination, GError **error);

static bool for_each_file(const OutputFolder *folder, FileStep *step, GError **error)
{
    g_autoptr(GDir) files = g_dir_open(folder->temporary, 0, error);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *written = g_build_filename(folder->temporary, name, NULL);
        g_autofree char *destination = g_build_filename(folder->path, name, NULL);
        if (!step(written, destination, error))
            return false;
    }
    return files != NULL;
}

static bool check_file(G_GNUC_UNUSED const char *written, const char *destination, GError **error)
{
    return may_replace(destination, error);
}

static bool move_file(const char *written, const char *destination, GError **error)
{
    return rename(written, destination) == 0 || fail_errno(destination, error);
}

static bool drop_file(const char *written, G_GNUC_UNUSED const char *destination, GError **error)
{
    return unlink(written) == 0 || fail_errno(written, error);
}

static void drop_temporary(const OutputFolder *folder)
{
    if (for_each_file(folder, drop_file, NULL))
        rmdir(folder->temporary);
}

/* A folder cannot be without a name, so a child waits to remove it in case we are killed. It has a
 * process group of its own, where ^C and `timeout` do not reach. */
static void start_sweeper(OutputFolder *folder)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    folder->sweeper = fork();
    if (folder->sweeper == 0) {
        close(ends[1]);
        (void)!TEMP_FAILURE_RETRY(read(ends[0], &(char){0}, 1));
        drop_temporary(folder);
        _exit(EXIT_SUCCESS);
    }
    close(ends[0]);
    folder->lifeline = ends[1];
    if (folder->sweeper > 0)
        setpgid(folder->sweeper, 0);
}

OutputFolder *output_folder_open(const char *path, GError **error)
{
    g_autoptr(OutputFolder) folder = g_new0(OutputFolder, 1);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    folder->path = g_strdup(path);
    folder->existed = g_file_test(path, G_FILE_TEST_EXISTS);
    folder->temporary = folder->existed ? temporary_in(path) : temporary_beside(absolute);
    start_sweeper(folder);
    if (g_mkdir_with_parents(folder->temporary, 0777) == 0)
        return g_steal_pointer(&folder);
    fail_errno(path, error);
    return NULL;
}

bool output_folder_commit(OutputFolder *folder, GError **error)
{
    if (!folder->existed)
        return move_file(folder->temporary, folder->path, error);
    return for_each_file(folder, check_file, error) && for_each_file(folder, move_file, error);
}

void output_folder_free(OutputFolder *folder)
{
    drop_temporary(folder);
    if (folder->sweeper)
        close(folder->lifeline);
    if (folder->sweeper > 0)
        waitpid(folder->sweeper, NULL, 0);
    g_free(folder->temporary);
    g_free(folder->path);
    g_free(folder);
}
