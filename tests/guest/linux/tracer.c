// As a leak checker does, a helper that shares memory stops each thread and reads its registers.
#include "cases/check.h"

#include <elf.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define SECRET 0x123456789abcdef0

typedef struct {
    atomic_int tid;
    atomic_long steps;
    u64 stack;
} Worker;

static Worker busy, waiting;
static atomic_bool may_trace, is_over;
static int channel[2];

static void *work(void *data)
{
    Worker *worker = data;
    u64 secret = SECRET;
    char byte = 0;
    worker->stack = (u64)&byte;
    worker->tid = gettid();
    __asm__ volatile("" : "+r"(secret));
    while (!is_over) {
        if (worker == &waiting && syscall(SYS_read, channel[0], &byte, 1) != 1)
            abort();
        worker->steps++;
        __asm__ volatile("" : "+r"(secret));
    }
    return NULL;
}

static bool stop(const Worker *worker)
{
    int status = 0;
    return ptrace(PTRACE_ATTACH, worker->tid, NULL, NULL) == 0 &&
           waitpid(worker->tid, &status, __WALL) == worker->tid && WIFSTOPPED(status) &&
           WSTOPSIG(status) == SIGSTOP;
}

static void check_registers(const Worker *worker)
{
    u64 registers[64] = {0};
    struct iovec room = {registers, sizeof registers};
    check("registers", ERR(ptrace(PTRACE_GETREGSET, worker->tid, NT_PRSTATUS, &room)), 0);
    bool has_secret = false, has_stack = false;
    for (size_t i = 0; i < room.iov_len / sizeof *registers; i++) {
        has_secret |= registers[i] == SECRET;
        has_stack |= worker->stack - registers[i] < PAGE;
    }
    check("  fit", room.iov_len < sizeof registers, 1);
    check("  hold its value and its stack", has_secret && has_stack, 1);
}

static void wait_until_it_moves(Worker *worker)
{
    for (long steps = worker->steps; worker->steps == steps;)
        sched_yield();
}

static int trace(void *unused UNUSED)
{
    while (!may_trace)
        sched_yield();
    check("not yet traced", ERR(ptrace(PTRACE_DETACH, busy.tid, NULL, NULL)), ESRCH);
    check("no such thread", ERR(ptrace(PTRACE_ATTACH, INT32_MAX, NULL, NULL)), ESRCH);
    check("itself", ERR(ptrace(PTRACE_ATTACH, getpid(), NULL, NULL)), EPERM);
    check("stop", stop(&busy) && stop(&waiting), 1);
    check("twice", ERR(ptrace(PTRACE_ATTACH, busy.tid, NULL, NULL)), EPERM);
    check_registers(&busy);
    check_registers(&waiting);
    long steps = busy.steps;
    check("wake", write(channel[1], "", 1), 1);
    usleep(20000);
    check("neither moves", busy.steps - steps + waiting.steps, 0);
    check("detach", ERR(ptrace(PTRACE_DETACH, busy.tid, NULL, NULL)), 0);
    wait_until_it_moves(&busy);
    return 0; // which lets the other go
}

int main(void)
{
    pthread_t threads[2];
    check("pipe", ERR(pipe(channel)), 0);
    pthread_create(&threads[0], NULL, work, &busy);
    pthread_create(&threads[1], NULL, work, &waiting);
    while (busy.steps < 1000 || !waiting.tid)
        sched_yield();
    usleep(20000);
    pid_t pid = clone(trace, pages(64, RW) + 64 * PAGE, CLONE_VM | CLONE_FS | CLONE_FILES, NULL);
    prctl(PR_SET_PTRACER, pid);
    may_trace = true;
    int status = -1;
    waitpid(pid, &status, __WALL);
    check("the tracer", status, 0);
    while (!waiting.steps)
        sched_yield();
    is_over = true;
    check("wake", write(channel[1], "", 1), 1);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return done();
}
