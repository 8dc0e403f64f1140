// flags: -O2 -static
// Has system calls write into `arena`, and prints for each its name and the bytes that changed.
// The arena is filled with one pattern and then its opposite, so that each written byte shows.
#include "../cases/check.h"
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

_Alignas(4096) unsigned char arena[3 * 4096];
static unsigned char before[sizeof arena];
static int pair[2], zero, epoll, queue, pattern;

#define AT(offset) ((void *)(arena + (offset)))
#define CALL(name, ...) \
    (memcpy(before, arena, sizeof arena), syscall(SYS_##name, __VA_ARGS__), report(#name))

static void report(const char *name)
{
    printf("%s", name);
    for (size_t i = 0; i < sizeof arena; i++)
        if (arena[i] != before[i])
            printf(" %zu=%u", i, arena[i]);
    putchar('\n');
    memset(arena, pattern, sizeof arena);
}

static void send_text(void)
{
    send(pair[1], "0123456789abcdefghij", 20, 0);
}

static void on_files(void)
{
    send_text();
    CALL(read, pair[0], AT(3), 100);
    send_text();
    CALL(readv, pair[0], (struct iovec[]){{AT(0), 5}, {AT(64), 50}}, 2);
    CALL(pread64, zero, AT(4000), 5000, 0);
    CALL(read, -1, AT(0), 100);
    CALL(fstat, zero, AT(8));
    CALL(statx, AT_FDCWD, "/", 0, STATX_BASIC_STATS, AT(0));
    CALL(fstatfs, zero, AT(0));
    CALL(getcwd, AT(1), 4000);
    CALL(readlinkat, AT_FDCWD, "/proc/self/exe", AT(0), 7);
    CALL(pipe2, AT(4), 0);
    CALL(ioctl, pair[0], FIONREAD, AT(0));
}

static void on_sockets(void)
{
    socklen_t room = 4;
    struct iovec part = {AT(16), 9};
    struct msghdr message = {AT(100), 100, &part, 1, NULL, 0, 0};
    send_text();
    CALL(recvfrom, pair[0], AT(0), 10, MSG_TRUNC, AT(32), &room);
    send_text();
    CALL(recvmsg, pair[0], &message, 0);
    room = 100;
    CALL(getsockname, pair[1], AT(0), &room);
    room = 100;
    CALL(getsockopt, pair[1], SOL_SOCKET, SO_TYPE, AT(0), &room);
    ((struct pollfd *)arena)->fd = zero, ((struct pollfd *)arena)->events = POLLIN;
    CALL(ppoll, AT(0), 1, NULL, NULL, 8);
    CALL(epoll_pwait, epoll, AT(0), 5, 0, NULL, 8);
    msgsnd(queue, &(long[]){1, 42}, 5, 0);
    CALL(msgrcv, queue, AT(0), 100, 0, 0);
    CALL(msgctl, queue, IPC_STAT, AT(0));
}

static void on_the_process(void)
{
    CALL(clock_gettime, CLOCK_REALTIME, AT(0));
    CALL(getrusage, RUSAGE_SELF, AT(0));
    CALL(times, AT(0));
    CALL(getitimer, ITIMER_REAL, AT(0));
    CALL(uname, AT(0));
    CALL(sysinfo, AT(0));
    CALL(getresuid, AT(0), AT(16), AT(32));
    CALL(prlimit64, 0, RLIMIT_STACK, NULL, AT(0));
    CALL(rt_sigaction, SIGINT, NULL, AT(0), 8);
    CALL(sched_getaffinity, 0, 512, AT(0));
    CALL(prctl, PR_GET_NAME, AT(0));
    CALL(nanosleep, &(struct timespec){0, 1}, AT(0));
    if (!fork())
        _exit(3);
    CALL(wait4, -1, AT(0), 0, AT(64));
}

int main(void)
{
    socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
    if (bind(pair[1], (void *)&(struct sockaddr_un){.sun_family = AF_UNIX}, sizeof(sa_family_t)))
        return 1;
    zero = open("/dev/zero", O_RDONLY);
    epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, pair[1], &(struct epoll_event){EPOLLOUT, {.u64 = 7}});
    queue = msgget(IPC_PRIVATE, 0600);
    for (pattern = 0x5a; pattern <= 0xa5; pattern += 0xa5 - 0x5a) {
        memset(arena, pattern, sizeof arena);
        on_files();
        on_sockets();
        on_the_process();
    }
    msgctl(queue, IPC_RMID, NULL);
}
