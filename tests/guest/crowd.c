// flags: -O2 -static -pthread
/* crowd HOW COUNT: has COUNT threads or processes, one after another, each call `step` as often as
 * its number modulo 7, plus 1. It then says so, and waits for its input to end. */
#define _GNU_SOURCE
#include "apart.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAVE = 20 };

static char *program;

APART void step(void)
{
    __asm__ volatile("");
}

static void *work(void *number)
{
    for (long left = (long)number % 7 + 1; left > 0; left--)
        step();
    return NULL;
}

static void by_thread(long number)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, (void *)number) || pthread_join(thread, NULL))
        abort();
}

/* WAVE threads at once, in a process of their own. */
static void by_wave(long number)
{
    pthread_t threads[WAVE];
    if (fork())
        return;
    for (int i = 0; i < WAVE; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)number))
            abort();
    for (int i = 0; i < WAVE; i++)
        pthread_join(threads[i], NULL);
    _exit(0);
}

static void by_exec(long number)
{
    char text[] = {(char)('0' + number % 7), '\0'};
    if (fork())
        return;
    execl(program, program, "work", text, NULL);
    abort();
}

/* Every other one is killed. */
static void by_fork(long number)
{
    if (fork())
        return;
    work((void *)number);
    if (number % 2)
        kill(getpid(), SIGKILL);
    _exit(0);
}

/* ./broken is a program of the host in which only the kernel finds fault, at the last step. */
static void around_exec(long number)
{
    if (fork())
        return;
    step();
    execl("./broken", "broken", NULL);
    for (long left = number % 7; left > 0; left--)
        step();
    _exit(0);
}

static int lifeline[2];

static int outlive_lender(void *number)
{
    char byte;
    close(lifeline[1]);
    _exit(read(lifeline[0], &byte, 1) != 0 || work(number));
}

/* Two processes in one address space, of which the one that made it ends first. */
static void by_lender(long number)
{
    static _Alignas(16) char stack[1 << 16];
    if (fork())
        return;
    if (pipe(lifeline) ||
        clone(outlive_lender, stack + sizeof stack, CLONE_VM | SIGCHLD, (void *)number) < 0)
        abort();
    _exit(work((void *)number) != NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*start)(long number);
    } ways[] = {{"thread", by_thread}, {"wave", by_wave},     {"exec", by_exec},
                {"fork", by_fork},     {"fail", around_exec}, {"lend", by_lender}};
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    program = argv[0];
    if (argc != 3 || !strcmp(argv[1], "work"))
        return work((void *)count) != NULL;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        for (long number = 0; number < count && !strcmp(argv[1], ways[way].name); number++) {
            ways[way].start(number);
            while (wait(NULL) > 0)
                continue;
        }
    }
    char byte;
    return write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 0;
}
