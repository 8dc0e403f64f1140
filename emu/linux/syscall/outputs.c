#include "emu/linux/syscall/outputs.h"

#include "emu/linux/memory/access.h"
#include "emu/linux/observe/sites.h"
#include "emu/linux/syscall/syscall.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>

/* Sizes of the guest's structures. */
enum {
    INT = 4,
    LONG = 8,
    TIME = 16,
    TWO_TIMES = 32,
    STAT = 128,
    STATX = 256,
    STATFS = 120,
    RUSAGE = 144,
    SIGINFO = 128,
    WAIT_INFO = 28,
    RLIMIT = 16,
    TIMEX = 208,
    EPOLL_EVENT = 16,
    FLOCK = 32,
    IO_EVENT = 32,
};

static void wrote(const MadeCall *call, uint64_t address, uint64_t size)
{
    const Debugger *debugger = call->thread->process->debugger;
    if (address && call->is_traced)
        sites_trace_call(call->thread, call->name, address, size);
    if (address && debugger)
        debugger->wrote(call->thread, address, size);
}

static uint32_t int_at(uint64_t address)
{
    uint32_t value = 0;
    copy_in(&value, address, sizeof value);
    return value;
}

static void wrote_vector(const MadeCall *call, uint64_t vector, uint64_t count, uint64_t size)
{
    struct iovec part;
    for (uint64_t i = 0; i < count && size && copy_in(&part, vector + i * sizeof part, sizeof part);
         i++) {
        wrote(call, (uintptr_t)part.iov_base, MIN(size, part.iov_len));
        size -= MIN(size, part.iov_len);
    }
}

/* --- Calls whose outputs no row can describe. Each has succeeded. --- */

static void wrote_message(const MadeCall *call, uint64_t address, uint64_t size, uint32_t name_room)
{
    struct msghdr message;
    if (!copy_in(&message, address, sizeof message))
        return;
    wrote_vector(call, (uintptr_t)message.msg_iov, message.msg_iovlen, size);
    wrote(call, (uintptr_t)message.msg_name, MIN(message.msg_namelen, name_room));
    wrote(call, (uintptr_t)message.msg_control, message.msg_controllen);
    wrote(call, address + offsetof(struct msghdr, msg_namelen), message.msg_name ? INT : 0);
    wrote(call, address + offsetof(struct msghdr, msg_controllen), LONG + INT); /* and the flags */
}

static void of_recvmsg(const MadeCall *call)
{
    wrote_message(call, call->args[1], (uint64_t)call->result, call->address_room);
}

static void of_many_messages(const MadeCall *call)
{
    for (int64_t i = 0; i < call->result; i++) {
        uint64_t message = call->args[1] + i * sizeof(struct mmsghdr);
        uint64_t length = message + offsetof(struct mmsghdr, msg_len);
        if (call->number == NR_recvmmsg)
            wrote_message(call, message, int_at(length), call->address_room);
        wrote(call, length, INT);
    }
}

static void of_ppoll(const MadeCall *call)
{
    for (uint32_t i = 0; i < (uint32_t)call->args[1]; i++)
        wrote(call, call->args[0] + i * sizeof(struct pollfd) + offsetof(struct pollfd, revents),
              sizeof(short));
}

static void of_pselect6(const MadeCall *call)
{
    for (int set = 1; set <= 3; set++)
        wrote(call, call->args[set], ((uint64_t)(uint32_t)call->args[0] + 63) / 64 * LONG);
}

static void of_wait4(const MadeCall *call)
{
    wrote(call, call->args[1], call->result ? INT : 0);
    wrote(call, call->args[3], call->result ? RUSAGE : 0);
}

static void of_msgrcv(const MadeCall *call)
{
    wrote(call, call->args[1], LONG + (uint64_t)call->result);
}

static void of_mincore(const MadeCall *call)
{
    wrote(call, call->args[2], page_up(call->args[1]) / GUEST_PAGE);
}

static void of_name_to_handle_at(const MadeCall *call)
{
    wrote(call, call->args[2], LONG + (uint64_t)int_at(call->args[2]));
}

static void of_sched_getattr(const MadeCall *call)
{
    wrote(call, call->args[1], int_at(call->args[1]));
}

/* An asynchronous read counts as written when its event is taken. */
static void of_io_events(const MadeCall *call)
{
    for (int64_t i = 0; i < call->result; i++) {
        struct io_event event;
        struct iocb request;
        if (!copy_in(&event, call->args[3] + i * IO_EVENT, sizeof event) || event.res <= 0 ||
            !copy_in(&request, event.obj, sizeof request))
            continue;
        if (request.aio_lio_opcode == IOCB_CMD_PREAD)
            wrote(call, request.aio_buf, event.res);
        else if (request.aio_lio_opcode == IOCB_CMD_PREADV)
            wrote_vector(call, request.aio_buf, request.aio_nbytes, event.res);
    }
}

static void wrote_ids(const MadeCall *call, uint64_t flags, uint64_t pidfd, uint64_t parent_tid,
                      uint64_t child_tid)
{
    bool sees_child = call->result == 0 || flags & CLONE_VM;
    wrote(call, pidfd, call->result && flags & CLONE_PIDFD ? INT : 0);
    wrote(call, parent_tid, call->result && flags & CLONE_PARENT_SETTID ? INT : 0);
    wrote(call, child_tid, sees_child && flags & CLONE_CHILD_SETTID ? INT : 0);
}

static void of_clone(const MadeCall *call)
{
    wrote_ids(call, call->args[0], call->args[2], call->args[2], call->args[4]);
}

static void of_clone3(const MadeCall *call)
{
    struct {
        uint64_t flags, pidfd, child_tid, parent_tid;
    } in;
    if (copy_in(&in, call->args[0], sizeof in))
        wrote_ids(call, in.flags, in.pidfd, in.parent_tid, in.child_tid);
}

static void of_rt_sigaction(const MadeCall *call)
{
    wrote(call, call->args[2], (call->thread->image->guest->has_restorer ? 4 : 3) * LONG);
}

/* All but the oldest requests say what they write. Those are in the table of commands. */
static void of_ioctl(const MadeCall *call)
{
    uint32_t request = (uint32_t)call->args[1];
    wrote(call, call->args[2], _IOC_DIR(request) & _IOC_READ ? _IOC_SIZE(request) : 0);
}

/* --- The tables --- */

typedef enum {
    OUTPUT_NONE,
    OUTPUT_FIXED,     /* `size` bytes */
    OUTPUT_TIME_LEFT, /* the same, also after EINTR */
    OUTPUT_IF_BROKEN, /* the same, only after EINTR */
    OUTPUT_ITEMS,     /* as many items of `size` as the result says, and at most args[limit] */
    OUTPUT_VECTOR,    /* as many bytes as the result says, over args[limit] iovecs */
    OUTPUT_ADDRESS,   /* as many bytes as the int at args[limit] says, and that int */
} OutputKind;

typedef struct {
    uint8_t kind, arg, limit; /* args[arg] points to it */
    uint16_t size;
} Output;

typedef struct {
    Output outputs[3];
    void (*more)(const MadeCall *call);
} CallOutputs;

/* clang-format off */
#define FIXED(arg, size)        {OUTPUT_FIXED, arg, 0, size}
#define TIME_LEFT(arg)          {OUTPUT_TIME_LEFT, arg, 0, TIME}
#define IF_BROKEN(arg)          {OUTPUT_IF_BROKEN, arg, 0, TIME}
#define ITEMS(arg, limit, size) {OUTPUT_ITEMS, arg, limit, size}
#define BYTES(arg)              ITEMS(arg, (arg) + 1, 1)
#define VECTOR(arg)             {OUTPUT_VECTOR, arg, (arg) + 1, 0}
#define ADDRESS(arg)            {OUTPUT_ADDRESS, arg, (arg) + 1, 0}
#define ROW(name, ...)          [NR_##name] = {.outputs = {__VA_ARGS__}},
#define OWN(name, function, ...) [NR_##name] = {.more = (function), .outputs = {__VA_ARGS__}},

static const CallOutputs calls[SYSCALL_NUMBERS] = {
    /* Files */
    ROW(read, BYTES(1))                             ROW(pread64, BYTES(1))
    ROW(readv, VECTOR(1))                           ROW(preadv, VECTOR(1))
    ROW(preadv2, VECTOR(1))                         ROW(getdents64, BYTES(1))
    ROW(readlinkat, BYTES(2))                       ROW(getcwd, BYTES(0))
    ROW(newfstatat, FIXED(2, STAT))                 ROW(fstat, FIXED(1, STAT))
    ROW(statx, FIXED(4, STATX))                     ROW(statfs, FIXED(1, STATFS))
    ROW(fstatfs, FIXED(1, STATFS))                  ROW(getxattr, BYTES(2))
    ROW(lgetxattr, BYTES(2))                        ROW(fgetxattr, BYTES(2))
    ROW(listxattr, BYTES(1))                        ROW(llistxattr, BYTES(1))
    ROW(flistxattr, BYTES(1))                       ROW(pipe2, FIXED(0, 2 * INT))
    ROW(sendfile, FIXED(2, LONG))                   ROW(splice, FIXED(1, LONG), FIXED(3, LONG))
    ROW(copy_file_range, FIXED(1, LONG), FIXED(3, LONG))
    OWN(ioctl, of_ioctl)
    OWN(name_to_handle_at, of_name_to_handle_at, FIXED(3, INT))
    ROW(io_setup, FIXED(1, LONG))
    OWN(io_getevents, of_io_events, ITEMS(3, 2, IO_EVENT))
    OWN(io_pgetevents, of_io_events, ITEMS(3, 2, IO_EVENT))
    /* Events and sockets */
    OWN(ppoll, of_ppoll, TIME_LEFT(2))              OWN(pselect6, of_pselect6, TIME_LEFT(4))
    ROW(epoll_pwait, ITEMS(1, 2, EPOLL_EVENT))      ROW(epoll_pwait2, ITEMS(1, 2, EPOLL_EVENT))
    ROW(socketpair, FIXED(3, 2 * INT))              ROW(accept, ADDRESS(1))
    ROW(accept4, ADDRESS(1))                        ROW(getsockname, ADDRESS(1))
    ROW(getpeername, ADDRESS(1))                    ROW(getsockopt, ADDRESS(3))
    ROW(recvfrom, BYTES(1), ADDRESS(4))             OWN(recvmsg, of_recvmsg)
    OWN(recvmmsg, of_many_messages, FIXED(4, TIME)) OWN(sendmmsg, of_many_messages)
    /* Memory and IPC */
    OWN(mincore, of_mincore)                        ROW(get_mempolicy, FIXED(0, INT))
    ROW(process_vm_readv, VECTOR(1))                OWN(msgrcv, of_msgrcv)
    ROW(mq_timedreceive, BYTES(1), FIXED(3, INT))   ROW(mq_getsetattr, FIXED(2, 64))
    /* Processes and signals */
    OWN(clone, of_clone)                            OWN(clone3, of_clone3)
    OWN(wait4, of_wait4)
    ROW(waitid, FIXED(2, WAIT_INFO), FIXED(4, RUSAGE))
    ROW(prlimit64, FIXED(3, RLIMIT))                ROW(getrlimit, FIXED(1, RLIMIT))
    ROW(sched_getparam, FIXED(1, INT))              ROW(sched_getaffinity, ITEMS(2, 1, 1))
    OWN(sched_getattr, of_sched_getattr)            ROW(sched_rr_get_interval, FIXED(1, TIME))
    ROW(getcpu, FIXED(0, INT), FIXED(1, INT))       ROW(sigaltstack, FIXED(1, 24))
    OWN(rt_sigaction, of_rt_sigaction)              ROW(rt_sigprocmask, FIXED(2, LONG))
    ROW(rt_sigpending, FIXED(0, LONG))              ROW(rt_sigtimedwait, FIXED(1, SIGINFO))
    ROW(get_robust_list, FIXED(1, LONG), FIXED(2, LONG))
    /* Time */
    ROW(clock_gettime, FIXED(1, TIME))              ROW(clock_getres, FIXED(1, TIME))
    ROW(times, FIXED(0, 4 * LONG))                  ROW(getrusage, FIXED(1, RUSAGE))
    ROW(nanosleep, IF_BROKEN(1))                    ROW(clock_nanosleep, IF_BROKEN(3))
    ROW(getitimer, FIXED(1, TWO_TIMES))             ROW(setitimer, FIXED(2, TWO_TIMES))
    ROW(timer_gettime, FIXED(1, TWO_TIMES))         ROW(timer_settime, FIXED(3, TWO_TIMES))
    ROW(timerfd_gettime, FIXED(1, TWO_TIMES))       ROW(timerfd_settime, FIXED(3, TWO_TIMES))
    ROW(adjtimex, FIXED(0, TIMEX))                  ROW(clock_adjtime, FIXED(1, TIMEX))
    ROW(timer_create, FIXED(2, INT))
    ROW(gettimeofday, FIXED(0, TIME), FIXED(1, LONG))
    /* Credentials and the system */
    ROW(getresuid, FIXED(0, INT), FIXED(1, INT), FIXED(2, INT))
    ROW(getresgid, FIXED(0, INT), FIXED(1, INT), FIXED(2, INT))
    ROW(getgroups, ITEMS(1, 0, INT))                ROW(capget, FIXED(1, 6 * INT))
    ROW(uname, FIXED(0, 6 * 65))                    ROW(sysinfo, FIXED(0, 112))
    ROW(getrandom, BYTES(0))                        ROW(syslog, BYTES(1))
};

/* What depends on a command, which is args[by]. */
static const struct {
    uint16_t number;
    uint8_t by;
    uint32_t command;
    Output output;
} commands[] = {
    {NR_fcntl, 1, F_GETLK, FIXED(2, FLOCK)},        {NR_fcntl, 1, F_OFD_GETLK, FIXED(2, FLOCK)},
    {NR_fcntl, 1, F_GETOWN_EX, FIXED(2, LONG)},     {NR_ioctl, 1, TCGETS, FIXED(2, 36)},
    {NR_ioctl, 1, TIOCGWINSZ, FIXED(2, 8)},         {NR_ioctl, 1, FIONREAD, FIXED(2, INT)},
    {NR_ioctl, 1, TIOCOUTQ, FIXED(2, INT)},         {NR_ioctl, 1, TIOCGPGRP, FIXED(2, INT)},
    {NR_ioctl, 1, TIOCGSID, FIXED(2, INT)},         {NR_ioctl, 1, TIOCMGET, FIXED(2, INT)},
    {NR_ioctl, 1, TIOCGETD, FIXED(2, INT)},         {NR_ioctl, 1, SIOCGIFNAME, FIXED(2, 40)},
    {NR_ioctl, 1, SIOCGIFFLAGS, FIXED(2, 40)},      {NR_ioctl, 1, SIOCGIFADDR, FIXED(2, 40)},
    {NR_ioctl, 1, SIOCGIFNETMASK, FIXED(2, 40)},    {NR_ioctl, 1, SIOCGIFMTU, FIXED(2, 40)},
    {NR_ioctl, 1, SIOCGIFHWADDR, FIXED(2, 40)},     {NR_ioctl, 1, SIOCGIFINDEX, FIXED(2, 40)},
    {NR_prctl, 0, PR_GET_NAME, FIXED(1, 16)},       {NR_prctl, 0, PR_GET_PDEATHSIG, FIXED(1, INT)},
    {NR_prctl, 0, PR_GET_CHILD_SUBREAPER, FIXED(1, INT)},
    {NR_prctl, 0, PR_GET_TID_ADDRESS, FIXED(1, LONG)},
    {NR_futex, 1, FUTEX_WAKE_OP, FIXED(4, INT)},    {NR_futex, 1, FUTEX_LOCK_PI, FIXED(0, INT)},
    {NR_futex, 1, FUTEX_LOCK_PI2, FIXED(0, INT)},   {NR_futex, 1, FUTEX_TRYLOCK_PI, FIXED(0, INT)},
    {NR_futex, 1, FUTEX_UNLOCK_PI, FIXED(0, INT)},  {NR_msgctl, 1, IPC_STAT, FIXED(2, 120)},
    {NR_shmctl, 1, IPC_STAT, FIXED(2, 112)},        {NR_semctl, 2, IPC_STAT, FIXED(3, 88)},
    {NR_keyctl, 0, KEYCTL_READ, BYTES(2)},          {NR_keyctl, 0, KEYCTL_DESCRIBE, BYTES(2)},
};
/* clang-format on */

static void trace_output(const MadeCall *call, Output output)
{
    uint64_t address = call->args[output.arg], limit = call->args[output.limit];
    bool broken = call->result == -EINTR, succeeded = call->result >= 0;
    if (output.kind == OUTPUT_TIME_LEFT || output.kind == OUTPUT_IF_BROKEN) {
        bool is_set = broken || (succeeded && output.kind == OUTPUT_TIME_LEFT);
        wrote(call, address, is_set ? output.size : 0);
    } else if (succeeded && output.kind == OUTPUT_FIXED) {
        wrote(call, address, output.size);
    } else if (succeeded && output.kind == OUTPUT_ITEMS) {
        wrote(call, address, MIN((uint64_t)call->result, limit) * output.size);
    } else if (succeeded && output.kind == OUTPUT_VECTOR) {
        wrote_vector(call, address, limit, (uint64_t)call->result);
    } else if (succeeded && output.kind == OUTPUT_ADDRESS && address) {
        wrote(call, address, MIN(int_at(limit), call->address_room));
        wrote(call, limit, INT);
    }
}

void outputs_prepare(MadeCall *call)
{
    if (call->number == NR_recvmsg || call->number == NR_recvmmsg)
        call->address_room = int_at(call->args[1] + offsetof(struct msghdr, msg_namelen));
    for (size_t i = 0; call->number < SYSCALL_NUMBERS && i < G_N_ELEMENTS(calls->outputs); i++) {
        Output output = calls[call->number].outputs[i];
        if (output.kind == OUTPUT_ADDRESS)
            call->address_room = int_at(call->args[output.limit]);
    }
}

static uint32_t command_of(const MadeCall *call, unsigned by)
{
    return (uint32_t)call->args[by] &
           (call->number == NR_futex ? (uint32_t)FUTEX_CMD_MASK : UINT32_MAX);
}

void outputs_trace(const MadeCall *call)
{
    if (call->number >= SYSCALL_NUMBERS)
        return;
    const CallOutputs *row = &calls[call->number];
    for (size_t i = 0; i < G_N_ELEMENTS(row->outputs); i++)
        trace_output(call, row->outputs[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].number == call->number &&
            commands[i].command == command_of(call, commands[i].by))
            trace_output(call, commands[i].output);
    if (row->more && call->result >= 0)
        row->more(call);
}
