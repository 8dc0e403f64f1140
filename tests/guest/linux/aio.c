// The kernel's asynchronous I/O.
#include "cases/check.h"

#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/eventfd.h>

static aio_context_t context;
static volatile int handled;

static long submit(struct iocb *request)
{
    return syscall(SYS_io_submit, context, 1, &request);
}

static void transfers(void)
{
    u64 written = 0x1234, got = 0, count = 0;
    struct io_event event = {0};
    int fd = memfd_create("data", 0), bell = eventfd(0, 0);
    struct iocb request = {.aio_data = 7,
                           .aio_fildes = fd,
                           .aio_lio_opcode = IOCB_CMD_PWRITE,
                           .aio_buf = (u64)&written,
                           .aio_nbytes = sizeof written,
                           .aio_offset = 5000000000,
                           .aio_flags = IOCB_FLAG_RESFD,
                           .aio_resfd = bell};
    check("write", submit(&request), 1);
    check("eventfd", read(bell, &count, sizeof count) + count, sizeof count + 1);
    // libaio looks here before it makes a call.
    const uint32_t *ring = (const uint32_t *)context;
    check("the ring's magic", ring[4], 0xa10a10a1);
    check("its events", ring[3] - ring[2], 1);
    check("a system call can read it", pwrite(fd, ring, 32, 0), 32);
    check("it is the guest's memory", ERR(mprotect((void *)context, PAGE, RW)), 0);
    check("io_getevents", syscall(SYS_io_getevents, context, 1, 1, &event, NULL), 1);
    check("event", event.data == 7 && event.obj == (u64)&request && event.res == 8, 1);
    request.aio_lio_opcode = IOCB_CMD_PREAD;
    request.aio_buf = (u64)&got;
    check("read", submit(&request) + syscall(SYS_io_getevents, context, 1, 1, &event, NULL), 2);
    check("data", got, written);
}

// The emulator has descriptors of its own among these.
static void closed_descriptors(void)
{
    struct io_event event;
    struct iocb good = {.aio_fildes = memfd_create("empty", 0)}, bad = {0};
    struct iocb *both[] = {&good, &bad};
    int accepted = 0;
    for (bad.aio_fildes = good.aio_fildes + 1;
         bad.aio_fildes < sysconf(_SC_OPEN_MAX) && bad.aio_fildes < 70000; bad.aio_fildes++) {
        if (ERR(fcntl(bad.aio_fildes, F_GETFD)) != EBADF)
            continue;
        accepted += ERR(submit(&bad)) != EBADF || syscall(SYS_io_submit, context, 2, both) != 1;
        syscall(SYS_io_getevents, context, 1, 1, &event, NULL);
    }
    check("closed descriptors", accepted, 0);
}

static void on_signal_count(int signal UNUSED, siginfo_t *info UNUSED, void *interrupted UNUSED)
{
    handled++;
}

static void waits(void)
{
    struct io_event event = {0};
    struct iocb request = {
        .aio_fildes = eventfd(0, 0), .aio_lio_opcode = IOCB_CMD_POLL, .aio_buf = POLLIN};
    check("poll", submit(&request), 1);
    check("timeout", syscall(SYS_io_getevents, context, 1, 1, &event, &(struct timespec){0, 1000}),
          0);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    on_signal(SIGUSR1, on_signal_count, 0);
    sigprocmask(SIG_BLOCK, &set, NULL);
    raise(SIGUSR1);
    u64 none = 0, mask[2] = {(u64)&none, sizeof none};
    check("a mask", ERR(syscall(SYS_io_pgetevents, context, 1, 1, &event, NULL, mask)), EINTR);
    check("  lets a signal in", handled, 1);
    raise(SIGUSR1);
    check("  only meanwhile", handled, 1);
    check("io_cancel", ERR(syscall(SYS_io_cancel, context, &request, &event)), EINPROGRESS);
    check("  ends it", syscall(SYS_io_pgetevents, context, 1, 1, &event, NULL, NULL), 1);
}

int main(void)
{
    check("no events", ERR(syscall(SYS_io_setup, 0, &context)), EINVAL);
    check("bad pointer", ERR(syscall(SYS_io_setup, 1, 8)), EFAULT);
    check("io_setup", ERR(syscall(SYS_io_setup, 200, &context)), 0);
    check("again", ERR(syscall(SYS_io_setup, 1, &context)), EINVAL);
    transfers();
    closed_descriptors();
    waits();
    check("io_destroy", ERR(syscall(SYS_io_destroy, context)), 0);
    check("  frees the ring", ERR(mprotect((void *)context, PAGE, RW)), ENOMEM);
    check("again", ERR(syscall(SYS_io_destroy, context)), EINVAL);
    return done();
}
