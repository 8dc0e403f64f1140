// Programs that have no path, or no longer the one that they started from, and exec with no free
// descriptor.
#include "cases/check.h"

#include <limits.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

static int copy_self(int to)
{
    int from = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    while (sendfile(to, from, NULL, 1 << 20) > 0)
        continue;
    close(from);
    return to;
}

static void print_name(pid_t pid)
{
    char link[64], name[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    printf("%s\n", readlink(link, name, sizeof name - 1) > 0 ? strrchr(name, '/') : "none");
    fflush(stdout);
}

static int restart(const char *how)
{
    struct stat before, after;
    stat("/proc/self/exe", &before);
    if (strcmp(how, "move") == 0)
        rename("copy", "moved");
    if (strcmp(how, "replace") == 0 && unlink("copy") == 0)
        close(open("copy", O_CREAT | O_WRONLY, 0700));
    close_range(3, ~0U, 0);
    print_name(getpid());
    pid_t child = fork();
    if (!child) {
        print_name(getppid());
        _exit(0);
    }
    reap(child);
    check("the same file",
          fstat(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), &after) == 0 &&
              after.st_ino == before.st_ino,
          1);
    execl("/proc/self/exe", "copy", "restarted", NULL);
    return errno;
}

static int start(int fd, char *how)
{
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    fexecve(fd, (char *[]){"copy", how, NULL}, environ);
    _exit(100);
}

static int start_copy(char *how)
{
    unlink("copy");
    close(copy_self(open("copy", O_CREAT | O_WRONLY, 0700)));
    return start(open("copy", O_PATH | O_CLOEXEC), how);
}

static int fill_table(void)
{
    int last = -1;
    for (int fd; (fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC)) >= 0;)
        last = fd;
    return last;
}

static void *keep_using(void *fd)
{
    while (fcntl(*(int *)fd, F_GETFD) >= 0)
        continue;
    _exit(101);
}

static int start_when_full(const char *path)
{
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    int last = fill_table(), used = last - 1;
    pthread_create(&(pthread_t){0}, NULL, keep_using, &used);
    fcntl(last - 2, F_SETFD, 0);
    char number[16], *argv[] = {"copy", "restarted", number, NULL};
    snprintf(number, sizeof number, "%d", last - 2);
    if (path)
        execv(path, argv);
    else
        fexecve(last, argv, environ);
    int error = errno;
    _exit(fill_table() < 0 ? error : 102);
}

// Whether the last numbers can be had: one by asking for it, and the others in pairs.
static int use_up_by_pipes(int odd)
{
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    int last = getdtablesize() - 1, ends[2], left = 0;
    if (fcntl(1, F_DUPFD, last) != last || close(last) != 0 || (odd && dup(1) < 0))
        _exit(101);
    while (pipe(ends) == 0)
        continue;
    while (dup(1) >= 0)
        left++;
    _exit(left / 2);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "restarted") == 0)
        return argc > 2 && fcntl(atoi(argv[2]), F_GETFD) != 0 ? 103 : 42;
    if (argc > 1)
        return restart(argv[1]);
    check("a memory file", start(copy_self(memfd_create("copy", MFD_CLOEXEC)), "stay"), 42);
    check("a moved file", start_copy("move"), 42);
    check("a replaced file", start_copy("replace"), 42);

    check("pipes to the end", use_up_by_pipes(0) + use_up_by_pipes(1), 0);
    check("with a full table", start_when_full(argv[0]), 42);
    check("  by /proc", start_when_full("/proc/self/exe"), 42);
    unlink("link");
    check("  by a link to that", symlink("/proc/self/exe", "link") + start_when_full("./link"), 42);
    check("  by the last descriptor", start_when_full(NULL), 42);
    check("  of a host's program", start_when_full("/bin/true"), 0);
    check("  of an empty file", start_when_full("copy"), ENOEXEC);
    check("  of nothing", start_when_full("absent"), ENOENT);
    return done();
}
