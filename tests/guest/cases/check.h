/* One line per check; done() prints PASS or FAIL and gives the exit status. */
#ifndef CHECK_H
#define CHECK_H
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

typedef uint64_t u64;
#define UNUSED __attribute__((unused))
#define PAGE 4096L
#define RW (PROT_READ | PROT_WRITE)
static int failures, quiet;

static inline void check(const char *what, u64 got, u64 want)
{
    if (got != want) {
        printf("%s: %#lx, WANT %#lx\n", what, got, want);
        failures++;
    } else if (!quiet) {
        printf("%s: %#lx\n", what, got);
    }
    fflush(stdout);
}

static inline int done(void)
{
    puts(failures ? "FAIL" : "PASS");
    fflush(stdout);
    return failures != 0;
}

/* Runs the checks often enough to make them hot; only the last round, or a failing one, prints. */
static inline void repeat(void (*round)(void))
{
    for (int left = 500; left-- && !failures;) {
        quiet = left != 0;
        round();
    }
    quiet = 0;
}

static inline void on_signal(int sig, void (*fn)(int, siginfo_t *, void *), int flags)
{
    struct sigaction sa = {.sa_sigaction = fn, .sa_flags = SA_SIGINFO | flags};
    sigaction(sig, &sa, NULL);
}

static inline void tick_every(long usec)
{
    struct itimerval it = {{0, usec}, {0, usec}};
    setitimer(ITIMER_REAL, &it, NULL);
}

static inline char *pages(long n, int prot)
{
    char *p = mmap(NULL, n * PAGE, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (p == MAP_FAILED)
        abort();
    return p;
}

/* The child's exit code, or 0x100 + the signal that ended it. */
static inline int reap(pid_t pid)
{
    int st;
    if (waitpid(pid, &st, 0) != pid)
        return -1;
    return WIFSIGNALED(st) ? 0x100 + WTERMSIG(st) : WEXITSTATUS(st);
}

/* errno if the call returned -1, else 0. */
#define ERR(call) ((long)(call) == -1 ? errno : 0)
#endif
