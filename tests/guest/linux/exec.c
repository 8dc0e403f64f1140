// exec of scripts, descriptors and bad files. The host's kernel gives the same output, and ./exec
// is this program built for the host.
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

// The emulator keeps the first four for itself, and the last two are ignored by default.
static const int kept[] = {SIGSEGV, SIGBUS, SIGILL, SIGSTKFLT, SIGUSR1, SIGCHLD, SIGWINCH};
enum { KEPT = sizeof kept / sizeof *kept };

static sigset_t kept_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < KEPT; i++)
        sigaddset(&set, kept[i]);
    return set;
}

static int count_pending(void)
{
    sigset_t set = kept_set();
    siginfo_t info;
    int count = 0;
    while (sigtimedwait(&set, &info, &(struct timespec){0}) > 0)
        count += info.si_value.sival_int == info.si_signo;
    return count;
}

static int exec_with_pending(char **argv)
{
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    sigset_t set = kept_set();
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (int i = 0; i < KEPT; i++)
        sigqueue(getpid(), kept[i], (union sigval){kept[i]});
    execv(argv[0], argv);
    _exit(0x40 + count_pending());
}

static int exec_descriptor(int fd)
{
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    fexecve(fd, (char *[]){"by", "fd", NULL}, environment);
    _exit(0x40 + errno);
}

static void long_lines(void)
{
    char line[400];
    snprintf(line, sizeof line, "#!./self %0300d", 1);
    check("cut option", spawn(make_file("./long", line, 0700), "x"), 3);
    snprintf(line, sizeof line, "#!./%0300d", 1);
    check("cut name", spawn(make_file("./long", line, 0700), "x"), 0x1000 + ENOEXEC);
    check("blank line", spawn(make_file("./blank", "#!  \n./self", 0700), ""), 0x1000 + ENOEXEC);
}

// 5 MB of them, which need four times that of stack.
static int exec_with_many_words(rlim_t stack)
{
    enum { WORDS = 50, WORD_SIZE = 100000 };
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    char *argv[WORDS + 3] = {"./self", "pending"}, *word = memset(pages(25, RW), 'x', WORD_SIZE);
    for (int i = 0; i < WORDS; i++)
        argv[2 + i] = word;
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = stack;
    if (setrlimit(RLIMIT_STACK, &limit) != 0)
        _exit(0); // the hard limit is too low to tell
    execv(argv[0], argv);
    _exit(0x40 + errno);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "pending") == 0)
        return count_pending();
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
    check("many words", exec_with_many_words(8 << 20), 0x40 + E2BIG);
    check("  with a larger stack", exec_with_many_words(32 << 20), 0);
    long_lines();
    check("fexecve", exec_descriptor(open("self", O_RDONLY | O_CLOEXEC)), 3);
    check("  of a script", exec_descriptor(open("script", O_RDONLY)), 3);
    check("  that loses its name", exec_descriptor(open("script", O_RDONLY | O_CLOEXEC)),
          0x40 + ENOENT);
    check("signals stay pending", exec_with_pending((char *[]){"./self", "pending", NULL}), KEPT);
    check("  for the host", exec_with_pending((char *[]){"./exec", "pending", NULL}), KEPT);
    check("  if it fails", exec_with_pending((char *[]){"./text", NULL}), 0x40 + KEPT);
    return done();
}
