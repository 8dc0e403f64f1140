// What /proc says of a process, to itself and to another, and how its files behave. With an
// argument it is the other's reader, and expects what one that may not read its memory can learn.
#include "cases/check.h"

#include <dirent.h>
#include <limits.h>
#include <linux/magic.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <time.h>

enum { MIB = 1 << 20 };

// What a process knows of itself without /proc.
typedef struct {
    u64 code, data, argv, first_argument, entry, heap, runnable, stack;
} Facts;

static char text[MIB], program[PATH_MAX];
static int datum = 1;
static bool sees_inside = true;

static const char *path_of(pid_t pid, const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return path;
}

// In small pieces, as stdio would.
static size_t slurp(pid_t pid, const char *name)
{
    int fd = open(path_of(pid, name), O_RDONLY);
    size_t size = 0;
    for (ssize_t more; (more = read(fd, text + size, 100)) > 0;)
        size += more;
    text[size] = '\0';
    close(fd);
    return size;
}

static u64 value_of(const char *key, int base)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, base) : UINT64_MAX;
}

static u64 stat_field(int number)
{
    char *rest = strrchr(text, ')') + 4;
    for (int i = 4; i < number; i++)
        rest = strchr(rest + 1, ' ');
    return strtoull(rest, NULL, 10);
}

static int count_entries(pid_t pid, const char *name)
{
    int count = -2;
    DIR *folder = opendir(path_of(pid, name));
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void on_nothing(int signal UNUSED, siginfo_t *info UNUSED, void *context UNUSED)
{
}

static Facts prepare(char **argv)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGSEGV);
    sigaddset(&set, SIGUSR2);
    sigprocmask(SIG_SETMASK, &set, NULL);
    for (int number = 1; number < 32; number++)
        signal(number, number == SIGILL ? SIG_IGN : SIG_DFL);
    on_signal(SIGUSR1, on_nothing, 0);
    raise(SIGSEGV);
    prctl(PR_SET_NAME, "a) b\nc");
    setrlimit(RLIMIT_AS, &(struct rlimit){1000L * MIB, 2000L * MIB});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 200});
    timer_create(CLOCK_MONOTONIC, NULL, &(timer_t){0});
    memset(pages(8 * MIB / PAGE, RW), 1, 8 * MIB);
    return (Facts){.code = (u64)prepare,
                   .data = (u64)&datum,
                   .argv = (u64)argv,
                   .first_argument = (u64)argv[0],
                   .entry = getauxval(AT_ENTRY),
                   .heap = (u64)sbrk(4 * PAGE) + 2 * PAGE,
                   .runnable = (u64)pages(1, RW | PROT_EXEC),
                   .stack = (u64)&set};
}

static void print_mapping(const char *what, u64 address)
{
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        char *rest = NULL;
        u64 start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        int length = (int)strcspn(line, "\n"), name = (int)strcspn(line, "/[\n");
        bool is_program = !strncmp(line + name, program, strlen(program));
        if (start <= address && address < end)
            printf("%s:%.5s %.*s at %d\n", what, rest, is_program ? 7 : length - name,
                   is_program ? "program" : line + name, name < length ? name : 0);
    }
}

static void check_memory(pid_t pid, const Facts *facts)
{
    slurp(pid, "maps");
    print_mapping("code", facts->code);
    print_mapping("runnable", facts->runnable);
    print_mapping("stack", facts->stack);
    if (sees_inside)
        print_mapping("heap", facts->heap);
    u64 size = 0;
    int areas = 0, files = 0;
    for (char *line = text, *rest = NULL; *line; line = strchr(line, '\n') + 1) {
        u64 start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
        size += (long)start > 0 ? end - start : 0;
        areas++;
        files += line[strcspn(line, "/\n")] == '/';
    }
    check("no library", strstr(text, ".so") == NULL, 1);
    check("map_files", count_entries(pid, "map_files") - files, 0);
    slurp(pid, "smaps");
    for (char *line = text; (line = strstr(line, "\nRss:")); line++)
        areas--;
    check("smaps", areas, 0);
    slurp(pid, "numa_maps");
    check("numa_maps", strstr(text, ".so") == NULL, 1);
    check("  names the stack", !*text || strstr(text, " stack anon="), 1);
    if (sees_inside)
        check("  and the heap", !*text || strstr(text, " heap anon="), 1);
    slurp(pid, "smaps_rollup");
    check("smaps_rollup", value_of("Anonymous:", 10) / 2048, 4);
    slurp(pid, "status");
    check("VmSize", value_of("VmSize:", 10) * 1024 == size, 1);
    check("RssAnon", value_of("RssAnon:", 10) - 7000 < 3000, 1);
    check("VmRSS", value_of("VmRSS:", 10) - 7000 < 4000, 1);
    check("VmHWM", value_of("VmHWM:", 10) >= value_of("VmRSS:", 10), 1);
    check("VmLib", value_of("VmLib:", 10) <= 16, 1);
    slurp(pid, "statm");
    check("statm", strtoull(text, NULL, 10) * PAGE == size, 1);
    slurp(pid, "stat");
    check("vsize", stat_field(23) == size, 1);
}

static void check_start(pid_t pid, const Facts *facts, const char *argument)
{
    slurp(pid, "stat");
    check("threads", stat_field(20), 1);
    check("code", stat_field(26) <= facts->code && facts->code < stat_field(27), 1);
    check("data", stat_field(45) <= facts->data && facts->data < stat_field(46), 1);
    check("stack", stat_field(28) == facts->argv - 8, 1);
    check("arguments", stat_field(48) == facts->first_argument, 1);
    size_t size = slurp(pid, "cmdline");
    check("cmdline", strcmp(text + size - strlen(argument) - 1, argument), 0);
    check("  starts with the program", strstr(text, "proc_files") != NULL, 1);
    slurp(pid, "environ");
    check("environ", strcmp(text, environ[0]), 0);
    memset(text, 0, PATH_MAX);
    check("exe", readlink(path_of(pid, "exe"), text, PATH_MAX) > 0 && !strcmp(text, program), 1);
    int link = open(path_of(pid, "exe"), O_PATH | O_NOFOLLOW);
    memset(text, 0, PATH_MAX);
    check("  opened as a link", readlinkat(link, "", text, PATH_MAX) > 0 && !strcmp(text, program),
          1);
    close(link);
    struct stat through, direct;
    check("  leads to the program",
          !stat(path_of(pid, "exe"), &through) && !stat(program, &direct) &&
              through.st_ino == direct.st_ino,
          1);
}

static void check_state(pid_t pid, const Facts *facts)
{
    const u64 classic = INT32_MAX;
    slurp(pid, "status");
    check("SigPnd", value_of("SigPnd:", 16), 1 << (SIGSEGV - 1));
    check("SigBlk", value_of("SigBlk:", 16), 1 << (SIGSEGV - 1) | 1 << (SIGUSR2 - 1));
    check("SigIgn", value_of("SigIgn:", 16) & classic, 1 << (SIGILL - 1));
    check("SigCgt", value_of("SigCgt:", 16), 1 << (SIGUSR1 - 1));
    slurp(pid, "stat");
    check("sigcatch", stat_field(34), 1 << (SIGUSR1 - 1));
    check("heap", facts->heap - stat_field(47) < MIB, 1);
    slurp(pid, "limits");
    printf("%.75s\n%.75s\n", strstr(text, "Max open files"), strstr(text, "Max address space"));
    slurp(pid, "auxv");
    u64 pair[2] = {0};
    for (size_t at = 0; at < PAGE && pair[0] != AT_ENTRY; at += sizeof pair)
        memcpy(pair, text + at, sizeof pair);
    check("auxv", pair[1] == facts->entry, 1);
    slurp(pid, "timers");
    check("timers", !*text || !strstr(text + 1, "\nID:"), 1);
    check("descriptors", count_entries(pid, "fd") - (pid == getpid()), 3);
}

static void check_own_files(void)
{
    char first[64] = "", second[64] = "", link[64] = "";
    struct stat status;
    struct statfs files;
    int fd = open("/proc/self/maps", O_RDONLY), ends[2];
    check("access mode", fcntl(fd, F_GETFL) & O_ACCMODE, O_RDONLY);
    check("write", ERR(write(fd, "x", 1)), EBADF);
    check("mmap", ERR(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0)), ENODEV);
    check("size", fstat(fd, &status) + status.st_size, 0);
    check("file system", fstatfs(fd, &files) + files.f_type, PROC_SUPER_MAGIC);
    check("name",
          readlink("/proc/self/fd/3", link, 63) > 0 && !strcmp(link, path_of(getpid(), "maps")), 1);
    check("bad buffer", ERR(syscall(SYS_read, fd, 8, 8)), EFAULT);
    check("pipe", ERR(pipe(ends)), 0);
    check("splice into it", ERR(splice(ends[0], NULL, fd, NULL, 1, SPLICE_F_NONBLOCK)), EBADF);
    check("splice to no pipe", ERR(splice(fd, NULL, memfd_create("", 0), NULL, 1, 0)), EINVAL);
    slurp(getpid(), "maps");
    check("readv", readv(fd, (struct iovec[]){{first, 10}, {first + 10, 20}}, 2), 30);
    check("a copy goes on", read(dup(fd), first + 30, 30), 30);
    check("  with the same text", memcmp(first, text, 60), 0);
    check("position", lseek(fd, 0, SEEK_CUR), 60);
    check("pread", pread(fd, second, 40, 5) == 40 && !memcmp(second, text + 5, 40), 1);

    fd = open("/proc/thread-self/statm", O_RDONLY);
    check("statm", read(fd, first, 63) > 0 && read(fd, second, 63) == 0, 1);
    pages(1000, PROT_NONE);
    check("again", lseek(fd, 0, SEEK_SET) == 0 && read(fd, second, 63) > 0, 1);
    check("  has grown by", atol(second) - atol(first), 1000);
    check("  from the middle", pread(fd, first, 63, 1) > 0, 1);
    char *more = pages(1, PROT_NONE);
    check("  it is new too", pread(fd, link, 63, 1) > 0 && atol(link) != atol(first), 1);
    munmap(more, PAGE);
    check("another file with its number",
          dup2(fd, ends[0]) >= 0 && pread(ends[0], first, 63, 0) > 0, 1);
    check("  says the same", atol(first) - atol(second), 0);

    fd = open("/proc/cpuinfo", O_RDONLY);
    int copy = memfd_create("copy", 0);
    if (sendfile(copy, fd, NULL, 40) < 0) // as in Linux 5.10
        check("write", write(copy, first, read(fd, first, 40)), 40);
    check("sendfile", pread(copy, first, 63, 0) == 40 && pread(fd, second, 40, 0) == 40, 1);
    check("  gives what read does", memcmp(first, second, 40), 0);
    close_range(3, ~0U, 0);
}

// It reads its standard input, which is a file of its parent's, before all else.
static int be_other(char **argv)
{
    struct {
        Facts facts;
        long parents_size;
    } out = {.parents_size = read(0, text, 100) > 0 ? atol(text) : 0};
    out.facts = prepare(argv);
    if (write(1, &out, sizeof out) != sizeof out)
        return 1;
    syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0x1234);
    return 0;
}

static pid_t start_other(Facts *facts)
{
    pid_t pid = 0;
    int ends[2];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    check("pipe", ERR(pipe2(ends, O_CLOEXEC)), 0);
    posix_spawn_file_actions_addopen(&actions, 0, path_of(getpid(), "statm"), O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
    posix_spawn(&pid, program, &actions, NULL, (char *[]){program, "other", NULL}, environ);
    memset(text, 0, PATH_MAX);
    check("exe, at once",
          readlink(path_of(pid, "exe"), text, PATH_MAX) > 0 && !strcmp(text, program), 1);
    long size = 0;
    check("facts", read(ends[0], facts, sizeof *facts) > 0 && read(ends[0], &size, sizeof size) > 0,
          1);
    check("a descriptor that was inherited", size > 0 && size < 64L * MIB / PAGE, 1);
    close(ends[0]);
    close(ends[1]);
    return pid;
}

static void check_call(pid_t pid)
{
    char *rest = text;
    while (slurp(pid, "syscall") && strtol(text, &rest, 10) != SYS_ppoll && !strstr(text, "0x1234"))
        usleep(1000);
    check("syscall", !*text || strncmp(rest, " 0x0 0x0 0x0 0x0 0x1234 ", 24) == 0, 1);
    check("  has the guest's number", !*text || atol(text) == SYS_ppoll, 1);
}

static void check_mask_of_wait(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    pid_t pid = fork();
    if (!pid)
        _exit(sigsuspend(&set));
    const u64 mask = 1 << (SIGWINCH - 1);
    for (int left = 5000; left-- && slurp(pid, "status") && value_of("SigBlk:", 16) != mask;)
        usleep(1000);
    check("SigBlk in a wait", value_of("SigBlk:", 16), mask);
    kill(pid, SIGTERM);
    reap(pid);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "other") == 0)
        return be_other(argv);
    sees_inside = argc == 1;
    check("program", realpath(argv[0], program) != NULL, 1);
    close_range(3, ~0U, 0);
    check_own_files();
    if (sees_inside)
        check_mask_of_wait();
    Facts facts;
    pid_t other = start_other(&facts);
    int fd = open(path_of(other, "stat"), O_RDONLY);
    check_memory(other, &facts);
    check_start(other, &facts, "other");
    if (sees_inside) {
        check_state(other, &facts);
        check_call(other);
    }
    kill(other, SIGTERM);
    check("killed", reap(other), 0x100 + SIGTERM);
    check("a dead process's file", ERR(read(fd, text, 1)), ESRCH);
    close(fd);

    facts = prepare(argv);
    check_memory(getpid(), &facts);
    argv[argc - 1][strlen(argv[argc - 1]) - 1] ^= argc > 1;
    check_start(getpid(), &facts, argv[argc - 1]);
    check_state(getpid(), &facts);
    return done();
}
