// Processes that share memory and run beside each other. With the argument "leave" it only starts
// one, which goes on alone, and with "kill" it kills one.
#include "apart.h"
#include "cases/check.h"
#include "linux/entries.h"

#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/prctl.h>

static atomic_int turn, word;
static int channel[2];

static pid_t start(int (*work)(void *), int flags)
{
    return clone(work, pages(16, RW) + 16 * PAGE, CLONE_VM | flags, NULL, &word, NULL, &word);
}

APART static void take_turn(int own)
{
    while (turn % 2 != own)
        sched_yield();
    __asm__ volatile(".globl counted\ncounted: nop");
    turn++;
}

static void take_turns(int own)
{
    for (int i = 0; i < 100; i++)
        take_turn(own);
}

static int alternate(void *unused UNUSED)
{
    take_turns(1);
    return 7;
}

static int spin(void *unused UNUSED)
{
    for (;;)
        turn += turn < 100000;
    return 0;
}

static void on_nothing(int signal UNUSED)
{
}

static int change_things(void *unused UNUSED)
{
    signal(SIGUSR1, on_nothing);
    umask(0123);
    return dup2(1, 50) < 0;
}

static int execute(void *unused UNUSED)
{
    return execl("/proc/self/exe", "borrowers", "again", NULL);
}

static int execute_with_death_signal(void *unused UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return execute(NULL);
}

static int start_another(void *unused UNUSED)
{
    return reap(start(execute, SIGCHLD)) + 1;
}

// What the child's changes did to this process, as bits.
static int changes(int flags)
{
    umask(022);
    int status = reap(start(change_things, flags | SIGCHLD));
    return (status != 0) << 3 | (signal(SIGUSR1, SIG_DFL) == on_nothing) << 2 |
           (umask(022) == 0123) << 1 | (close(50) == 0);
}

static void together(void)
{
    pid_t pid = start(alternate, SIGCHLD | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID);
    check("its id", word == pid && pid != getpid(), 1);
    check("threads", count_entries("/proc/self/task"), 1);
    take_turns(0);
    while (word)
        syscall(SYS_futex, &word, FUTEX_WAIT, pid, NULL);
    check("turns", turn, 200);
    check("exit code", reap(pid), 7);

    check("nothing else shared", changes(0), 0);
    check("descriptors", changes(CLONE_FILES), 1);
    check("umask", changes(CLONE_FS), 2);
    check("handlers", changes(CLONE_SIGHAND), 4);
    int before = count_entries("/proc/self/fd");
    check("exec", reap(start(execute, CLONE_FILES | SIGCHLD)), 42);
    check("  leaves no descriptor", count_entries("/proc/self/fd") - before, 0);
    check("  is not its parent's death", reap(start(execute_with_death_signal, SIGCHLD)), 42);
    check("a borrower's borrower", reap(start(start_another, SIGCHLD)), 43);

    int status = 0;
    pid = start(change_things, 0);
    check("no exit signal", ERR(waitpid(pid, &status, 0)), ECHILD);
    check("  so a special wait", waitpid(pid, &status, __WCLONE) == pid, 1);
}

static int helper(void *unused UNUSED)
{
    return 0;
}

// Code that is replaced has every thread that runs generated code stop.
static void change_code(void)
{
    char *page = pages(1, RW | PROT_EXEC);
    memcpy(page, helper, 32);
    __builtin___clear_cache(page, page + 32);
    ((int (*)(void *))page)(NULL);
    munmap(page, PAGE);
}

static void killed(int signal)
{
    turn = 0;
    pid_t pid = start(spin, SIGCHLD);
    while (turn < 100000) // so it is in generated code, and not in malloc
        sched_yield();
    kill(pid, signal);
    check("killed", reap(pid), 0x100 + signal);
    change_code();
}

// The emulator hardly ever blocks SIGILL, and the child may not have run yet.
static void signalled_at_once(void)
{
    int missed = 0;
    signal(SIGILL, _exit);
    for (int i = 0; i < 20 && !missed; i++) {
        pid_t pid = fork();
        if (!pid)
            _exit(sleep(5));
        kill(pid, SIGILL);
        missed += reap(pid) != SIGILL;
    }
    check("signals that a new child missed", missed, 0);
}

static void *keep_mapping(void *unused UNUSED)
{
    for (;;)
        change_code();
    return NULL;
}

static int outlive(void *unused UNUSED)
{
    char byte = 0;
    if (read(channel[0], &byte, 1) != 1)
        return 1;
    change_code();
    return turn;
}

static int wait_for_death_signal(void *unused UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    word = 0;
    return pause();
}

// A process with a busy thread starts a borrower, and goes.
static int orphan(int (*work)(void *), int by_exec)
{
    pid_t parent = fork();
    if (!parent) {
        word = work == wait_for_death_signal;
        pthread_create(&(pthread_t){0}, NULL, keep_mapping, NULL);
        start(work, SIGCHLD);
        while (word)
            sched_yield();
        turn = 9;
        _exit(by_exec ? execute(NULL) : 42);
    }
    int status = 0;
    if (reap(parent) != 42 || write(channel[1], "", 1) != 1 || wait(&status) < 0)
        return -1;
    return status;
}

static int finish_alone(void *unused UNUSED)
{
    while (getppid() == word)
        usleep(1000);
    for (int i = 0; i < 3; i++)
        take_turn(i % 2);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "leave") == 0) {
        word = getpid();
        return start(finish_alone, SIGCHLD) < 0;
    }
    if (argc > 1 && strcmp(argv[1], "kill") == 0) {
        killed(SIGKILL);
        return done();
    }
    if (argc > 1)
        return 42;
    together();
    killed(SIGTERM);
    signalled_at_once();
    check("pipe", ERR(pipe(channel)) + prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    check("it outlives its parent", orphan(outlive, 0), 9 << 8);
    check("  and its parent's program", orphan(outlive, 1), 9 << 8);
    check("  unless it asks not to", orphan(wait_for_death_signal, 0), SIGTERM);
    check("handlers without memory", ERR(syscall(SYS_clone, CLONE_SIGHAND, 0, 0, 0, 0)), EINVAL);
    return done();
}
