// Structures that differ between processors, bad pointers and /proc. The host's kernel gives the
// same output.
#include "cases/check.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/timerfd.h>
#include <termios.h>

static void bad_pointers(char *bad)
{
    char *argv[] = {bad, NULL};
    int null = open("/dev/zero", O_RDONLY);
    const long calls[][5] = {
        {SYS_read, null, (long)bad, 1},
        {SYS_openat, AT_FDCWD, (long)bad},
        {SYS_mkdirat, AT_FDCWD, (long)bad},
        {SYS_fstat, null, (long)bad},
        {SYS_newfstatat, AT_FDCWD, (long)"/", (long)bad},
        {SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)bad, 9},
        {SYS_uname, (long)bad},
        {SYS_sysinfo, (long)bad},
        {SYS_clock_gettime, CLOCK_MONOTONIC, (long)bad},
        {SYS_gettimeofday, (long)bad},
        {SYS_nanosleep, (long)bad},
        {SYS_rt_sigaction, SIGUSR1, (long)bad, 0, 8},
        {SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)bad, 8},
        {SYS_rt_sigsuspend, (long)bad, 8},
        {SYS_sigaltstack, (long)bad},
        {SYS_prlimit64, 0, RLIMIT_STACK, 0, (long)bad},
        {SYS_epoll_ctl, epoll_create1(0), EPOLL_CTL_ADD, 0, (long)bad},
        {SYS_getrandom, (long)bad, 8},
        {SYS_pipe2, (long)bad},
        {SYS_execve, (long)"/proc/self/exe", (long)bad},
        {SYS_execve, (long)"/proc/self/exe", (long)argv},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        check("EFAULT",
              ERR(syscall(calls[i][0], calls[i][1], calls[i][2], calls[i][3], calls[i][4])),
              EFAULT);
}

static void files(void)
{
    struct stat status;
    int fd = open("file", O_CREAT | O_RDWR | O_TRUNC, 0600);
    check("pwrite", pwrite(fd, "x", 1, 5000000000), 1);
    futimens(fd, (struct timespec[]){{1, 2}, {3, 4}});
    check("stat", ERR(stat("file", &status)), 0);
    check("  size", status.st_size, 5000000001);
    check("  mode and links", status.st_mode << 4 | status.st_nlink, (S_IFREG | 0600) << 4 | 1);
    check("  times", status.st_atim.tv_nsec << 4 | status.st_mtim.tv_sec, 0x23);
    unlink("file");

    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    struct termios modes;
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    check("tcgetattr", ERR(tcgetattr(terminal, &modes)), 0);
    check("  end of file", modes.c_cc[VEOF], 4);
    check("window size", ERR(ioctl(terminal, TIOCSWINSZ, &size)), 0);
}

static void events(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t length = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server, (void *)&address, length) || listen(server, 1) ||
        getsockname(server, (void *)&address, &length))
        abort();
    check("connect", ERR(connect(client, (void *)&address, length)), 0);
    int peer = accept(server, NULL, NULL), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    int poller = epoll_create1(0);
    const u64 tags[] = {0x1111111122222222, 0x4444444488888888};
    epoll_ctl(poller, EPOLL_CTL_ADD, peer, &(struct epoll_event){EPOLLIN, {.u64 = tags[0]}});
    epoll_ctl(poller, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN, {.u64 = tags[1]}});
    check("send", send(client, "hi", 2, 0), 2);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL);
    struct epoll_event ready[3];
    while (epoll_wait(poller, ready, 3, -1) < 2)
        continue;
    check("epoll", ready[0].data.u64 + ready[1].data.u64, tags[0] + tags[1]);
    check("  events", ready[0].events & ready[1].events, EPOLLIN);
}

static void system_v(char *edge)
{
    struct semid_ds status = {0};
    int semaphores = semget(IPC_PRIVATE, 3, 0600), memory = shmget(IPC_PRIVATE, 2 * PAGE, 0600);
    semctl(semaphores, 0, IPC_STAT, &status);
    struct semid_ds *last = (void *)(edge + PAGE - sizeof *last);
    *last = status;
    last->sem_perm.mode = 0640;
    check("IPC_SET", ERR(semctl(semaphores, 0, IPC_SET, last)), 0);
    semctl(semaphores, 0, IPC_STAT, &status);
    check("  mode", status.sem_perm.mode, 0640);
    semctl(semaphores, 0, IPC_RMID);
    check("semaphores", status.sem_nsems, 3);
    char *first = shmat(memory, NULL, 0), *second = shmat(memory, NULL, SHM_RDONLY);
    shmctl(memory, IPC_RMID, NULL);
    first[PAGE] = 9;
    check("shared memory", ((volatile char *)second)[PAGE], 9);
    check("shmdt", ERR(shmdt(first)), 0);
    check("  unmaps it", ERR(mprotect(first, PAGE, RW)), ENOMEM);
}

static void odd_arguments(void)
{
    char *three = pages(3, RW);
    munmap(three + PAGE, 2 * PAGE);
    char *hinted = mmap(three + PAGE + 1, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check("a hint is rounded down", hinted - three, PAGE);
    check("mremap's flags", ERR(syscall(SYS_mremap, three, PAGE, 2 * PAGE, 0x100)), EINVAL);
    check("  that cannot move", ERR(syscall(SYS_mremap, three, PAGE, PAGE, MREMAP_DONTUNMAP, 0)),
          EINVAL);
    int huge = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE;
    char *first = mmap(NULL, PAGE, RW, huge, -1, 0), *second = mmap(NULL, PAGE, RW, huge, -1, 0);
    printf("huge pages: %d %d\n", first == MAP_FAILED ? errno : 0, first != second);

    u64 request[32] = {[4] = SIGCHLD, [31] = 1};
    check("a later clone3", ERR(syscall(SYS_clone3, request, sizeof request)), E2BIG);
    int policy = prctl(PR_MCE_KILL_GET, 0, 0, 0, 0);
    check("prctl", policy == PR_MCE_KILL_DEFAULT && prctl(PR_GET_TIMING) == PR_TIMING_STATISTICAL,
          1);
}

static size_t slurp(const char *path, void *buffer, size_t room)
{
    FILE *file = fopen(path, "r");
    size_t size = fread(buffer, 1, room - 1, file);
    ((char *)buffer)[size] = '\0';
    fclose(file);
    return size;
}

static void print_mapping_of(const void *pointer)
{
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        u64 start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if ((u64)pointer >= start && (u64)pointer < end)
            printf("mapped%.5s %s", rest, strchr(rest, '[') ?: strchr(rest, '/') ? "file\n" : "\n");
    }
    fclose(maps);
}

static void proc_files(void)
{
    static u64 buffer[1 << 14];
    slurp("/proc/self/auxv", buffer, sizeof buffer);
    int at = 0;
    while (buffer[at] && buffer[at] != AT_ENTRY)
        at += 2;
    check("auxv", buffer[at + 1] == getauxval(AT_ENTRY), 1);
    u64 pair[2] = {0};
    enum { GET_AUXV = 0x41555856 }; // since Linux 6.4
    int error = ERR(prctl(GET_AUXV, pair, sizeof pair, 0, 0));
    check("  from prctl", error ? error == EINVAL : memcmp(pair, buffer, sizeof pair) == 0, 1);
    slurp("/proc/self/environ", buffer, sizeof buffer);
    check("environ", strcmp((char *)buffer, environ[0]), 0);
    slurp("/proc/self/comm", buffer, sizeof buffer);
    check("comm", strcmp((char *)buffer, "system_calls\n"), 0);
    print_mapping_of(proc_files);
    print_mapping_of(&at);
    print_mapping_of(malloc(1));
    print_mapping_of(pages(1, RW | PROT_EXEC));
    int count = 0;
    close_range(3, ~0U, 0);
    for (DIR *folder = opendir("/proc/self/fd"); readdir(folder);)
        count++;
    check("descriptors", count, 6);
    struct stat status;
    for (int fd = 4; fd < 1100; fd++)
        count += fstatat(fd, "", &status, AT_EMPTY_PATH) == 0;
    check("  and no other", count, 6);
}

static void odd_mappings(void)
{
    int fd = memfd_create("pages", 0);
    check("pwrite", pwrite(fd, "x", 1, PAGE), 1);
    char *window = mmap(NULL, 2 * PAGE, RW, MAP_SHARED, fd, 0);
    check("remap_file_pages", remap_file_pages(window, PAGE, 0, 1, 0) + window[0], 'x');
    close(fd);
    check("no file and no size", ERR(mmap(NULL, 0, RW, MAP_SHARED, fd, 0)), EBADF);
}

static void memory_and_limits(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = 64 << 20;
    if (setrlimit(RLIMIT_STACK, &limit) == 0) {
        volatile char large[limit.rlim_cur / 2];
        large[0] = 1;
        check("a raised limit grows the stack", large[0], 1);
    }
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
    check("/proc is no file of ours", ERR(open("/proc/self/maps", O_RDONLY)), 0);
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 29, 1 << 29});
    check("RLIMIT_AS", ERR(mmap(NULL, 1 << 29, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), ENOMEM);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    check("RLIMIT_NOFILE", ERR(dup(1)), EMFILE);
    getrlimit(RLIMIT_NOFILE, &limit);
    check("  hard", limit.rlim_max, 3);
}

int main(void)
{
    char *edge = pages(2, RW);
    mprotect(edge + PAGE, PAGE, PROT_NONE);
    edge[PAGE - 1] = 'x';
    bad_pointers(edge + PAGE);
    bad_pointers((char *)-PAGE);
    check("a path that runs off its page", ERR(open(edge + PAGE - 1, O_RDONLY)), EFAULT);
    check("unknown call", ERR(syscall(9999)), ENOSYS);
    files();
    events();
    system_v(edge);
    odd_arguments();
    proc_files();
    odd_mappings();
    memory_and_limits();
    return done();
}
