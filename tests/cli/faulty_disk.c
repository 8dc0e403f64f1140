/* An LD_PRELOAD library that numbers the calls that change files, in all of a command's processes,
 * and spoils some. It is told by these variables:
 *     FAULT_LOG     a file that gets a line for each such call
 *     FAULT_FIRST   the number of the first to spoil, from 1
 *     FAULT_LAST    and of the last
 *     FAULT_ERRNO   what they fail with; 0 kills the process group, half-way through a write */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINE = 16 };

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool is_due(const char *call)
{
    char line[LINE + 1];
    snprintf(line, sizeof line, "%-*s\n", LINE - 1, call);
    int log = (int)syscall(SYS_openat, AT_FDCWD, getenv("FAULT_LOG"), O_WRONLY | O_APPEND);
    syscall(SYS_write, log, line, LINE);
    long number = lseek(log, 0, SEEK_CUR) / LINE;
    close(log);
    return number >= setting("FAULT_FIRST") && number <= setting("FAULT_LAST");
}

static int spoil(void)
{
    errno = (int)setting("FAULT_ERRNO");
    if (!errno)
        kill(0, SIGKILL);
    return -1;
}

#define CALL(name, ...) (is_due(#name) ? spoil() : (int)syscall(SYS_##name, __VA_ARGS__))

static ssize_t put(long call, int fd, const void *bytes, size_t size, off_t offset)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_nlink || !is_due("write"))
        return syscall(call, fd, bytes, size, offset);
    if (!setting("FAULT_ERRNO"))
        syscall(call, fd, bytes, size / 2, offset);
    return spoil();
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return put(SYS_write, fd, buf, n, 0);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return put(SYS_pwrite64, fd, buf, n, offset);
}

int open(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if ((oflag & O_TMPFILE) == O_TMPFILE || (oflag & O_CREAT && access(file, F_OK) != 0))
        return CALL(openat, AT_FDCWD, file, oflag, mode);
    return (int)syscall(SYS_openat, AT_FDCWD, file, oflag, mode);
}

int ftruncate(int fd, off_t length)
{
    return CALL(ftruncate, fd, length);
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    return CALL(fallocate, fd, 0, offset, len) ? errno : 0;
}

int madvise(void *addr, size_t len, int advice)
{
    if (advice == MADV_POPULATE_WRITE)
        return CALL(madvise, addr, len, advice);
    return (int)syscall(SYS_madvise, addr, len, advice);
}

int fsync(int fd)
{
    return is_due("sync") ? spoil() : fd < 0; /* a real one would only take time */
}

int mkdir(const char *path, mode_t mode)
{
    return CALL(mkdirat, AT_FDCWD, path, mode);
}

int unlink(const char *name)
{
    return CALL(unlinkat, AT_FDCWD, name, 0);
}

int rmdir(const char *path)
{
    return CALL(unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}

__typeof__(pwrite64) pwrite64 __attribute__((alias("pwrite")));
__typeof__(open64) open64 __attribute__((alias("open")));
__typeof__(ftruncate64) ftruncate64 __attribute__((alias("ftruncate")));
__typeof__(fdatasync) fdatasync __attribute__((alias("fsync")));
