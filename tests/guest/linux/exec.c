// exec of scripts, descriptors and bad files. The host's kernel gives the same output.
#include "cases/check.h"

#include <spawn.h>
#include <sys/auxv.h>
#include <sys/resource.h>

static char *environment[] = {"ONE=1", "QEMU_STRACE=1", NULL};

static const char *make_file(const char *name, const char *text, int mode)
{
    int fd = open(name, O_CREAT | O_WRONLY | O_TRUNC, mode);
    dprintf(fd, "%s", text);
    close(fd);
    return name;
}

static int spawn(const char *path, char *word)
{
    pid_t pid = 0;
    int error = posix_spawn(&pid, path, NULL, NULL, (char *[]){"zero", word, NULL}, environment);
    return error ? 0x1000 + error : reap(pid);
}

static int describe(char **argv)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("%s, %lu files, next %d:", (char *)getauxval(AT_EXECFN), limit.rlim_max, dup(0));
    for (; *argv; argv++)
        printf(" <%s>", *argv);
    for (char **variable = environ; *variable; variable++)
        printf(" %s", *variable);
    puts("");
    return 3;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return describe(argv);
    unlink("self");
    check("symlink", ERR(symlink(argv[0], "self")), 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){20, 30});
    check("program", spawn("./self", "a b"), 3);
    check("script", spawn(make_file("./script", "#! ./self  one two \nrest", 0700), "x"), 3);
    check("nested script", spawn(make_file("./outer", "#!./script", 0700), "y"), 3);
    check("host script", spawn(make_file("./host", "#!/bin/sh\necho $0 $1 $ONE", 0700), "z"), 0);
    check("endless script", spawn(make_file("./loop", "#!./loop", 0700), ""), 0x1000 + ELOOP);
    check("no interpreter", spawn(make_file("./lost", "#!/absent", 0700), ""), 0x1000 + ENOENT);
    check("plain text", spawn(make_file("./text", "echo", 0700), ""), 0x1000 + ENOEXEC);
    check("cut ELF", spawn(make_file("./cut", "\177ELF", 0700), ""), 0x1000 + ENOEXEC);
    check("no permission", spawn(make_file("./data", "#!./self", 0600), ""), 0x1000 + EACCES);
    check("folder", spawn(".", ""), 0x1000 + EACCES);
    check("long word", spawn("./self", memset(pages(64, RW), 'x', 63 * PAGE)), 0x1000 + E2BIG);
    pid_t pid = fork();
    if (!pid)
        _exit(
            fexecve(open("self", O_RDONLY | O_CLOEXEC), (char *[]){"by", "fd", NULL}, environment));
    check("fexecve", reap(pid), 3);
    return done();
}
