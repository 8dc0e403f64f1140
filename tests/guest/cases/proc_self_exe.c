// flags: -O2 -static
// Every way of reaching /proc/self/exe gives the program's own file. Run it by its path.
#include "check.h"
#include <limits.h>

static struct stat me;

static int is_me(int err, struct stat *s)
{
    return !err && s->st_ino == me.st_ino && s->st_dev == me.st_dev;
}

static int opens_me(int dir, const char *path)
{
    struct stat s;
    return is_me(fstat(openat(dir, path, O_RDONLY), &s), &s);
}

int main(UNUSED int argc, char **argv)
{
    char real[PATH_MAX], buf[PATH_MAX] = "", by_pid[64];
    struct stat s;
    check("own path", realpath(argv[0], real) && !stat(real, &me), 1);
    check("readlink", readlink("/proc/self/exe", buf, sizeof buf - 1) > 0 && !strcmp(buf, real), 1);
    memset(buf, '#', 8);
    check("short buffer", readlink("/proc/self/exe", buf, 3), 3);
    check("no terminator added", buf[3], '#');
    snprintf(by_pid, sizeof by_pid, "/proc/%d/exe", getpid());
    check("open", opens_me(AT_FDCWD, "/proc/self/exe"), 1);
    check("open by pid", opens_me(AT_FDCWD, by_pid), 1);
    check("open by thread-self", opens_me(AT_FDCWD, "/proc/thread-self/exe"), 1);
    check("open relative", opens_me(open("/proc/self", O_RDONLY), "exe"), 1);
    check("stat", is_me(stat("/proc/self/exe", &s), &s), 1);
    check("cmdline",
          read(open("/proc/self/cmdline", O_RDONLY), buf, sizeof buf) > 0 && !strcmp(buf, argv[0]),
          1);
    check("chdir", chdir("/"), 0);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    check("open after chdir and closing all", opens_me(AT_FDCWD, "/proc/self/exe"), 1);
    return done();
}
