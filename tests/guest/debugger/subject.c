// flags: -O1 -g -static -pthread
/* A program to be debugged. Its argument names what it does. */
#include "apart.h"
#include "pick.h"

#include <glob.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct {
    char name[16];
    long limit;
    long *table;
} conf;
long total, history[64];
volatile int go_on = 1, signals;
_Alignas(64) __thread long own = 5;
static sem_t started, released;

APART long twice(long value)
{
    return 2 * value;
}

APART double scale(double value, float factor)
{
    return value * factor;
}

APART void add(long amount)
{
    long doubled = twice(amount);
    total += doubled;
    history[amount % 64] = total;
}

APART void warm(void)
{
    conf.limit = 1;
}

static void sums(void)
{
    for (long i = 0; i < 20000; i++) {
        if (i == 15000)
            warm();
        add(i);
    }
    printf("%ld %g\n", total, scale(1.5, 3));
}

static void *waiter(void *number)
{
    sem_post(&started);
    sem_wait(&released);
    own = close(-1);
    add((long)number);
    return NULL;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, waiter, (void *)21);
    sem_wait(&started);
    warm();
    sem_post(&released);
    pthread_join(thread, NULL);
    printf("%ld\n", total);
}

static void *racer(void *number)
{
    for (int i = 0; i < 25; i++)
        __atomic_fetch_add(&total, twice((long)number), __ATOMIC_RELAXED);
    return NULL;
}

static void race(void)
{
    pthread_t all[4];
    for (long i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, racer, (void *)(i + 1));
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
    printf("%ld\n", total);
}

static void count_signal(int signal)
{
    signals += signal;
}

static void signalled(void)
{
    signal(SIGUSR1, count_signal);
    signal(SIGUSR2, count_signal);
    for (int i = 0; i < 3; i++)
        raise(SIGUSR1);
    printf("%d\n", signals);
    fflush(stdout);
    *conf.table = 1;
}

static void spin(void)
{
    puts("ready");
    fflush(stdout);
    while (go_on)
        total++;
    puts("left");
}

static void *take_signals(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    printf("signal %d\n", sigwaitinfo(&all, NULL));
    return unused;
}

static void blocked(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, take_signals, NULL);
    puts("ready");
    fflush(stdout);
    printf("%ld %s\n", (long)read(0, conf.name, sizeof conf.name), conf.name);
}

APART void rename_conf(const char *name)
{
    char *volatile to = conf.name;
    strcpy(to, name); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    go_on = 0;
}

APART void reload(void)
{
    char *volatile to = conf.name;
    go_on = (int)read(0, to, sizeof conf);
}

static void overrun(void)
{
    conf.table = history;
    rename_conf("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA");
    reload();
}

static int status_of_child(void)
{
    int status = 0;
    wait(&status);
    return status >> 8;
}

static void children(void)
{
    if (!fork())
        _exit((int)twice(1));
    printf("%d ", status_of_child());
    if (!vfork())             /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        _exit((int)twice(2)); /* NOLINT(clang-analyzer-unix.Vfork) */
    printf("%d %ld\n", status_of_child(), twice(3));
}

static void again(void)
{
    execl("/proc/self/exe", "subject", "sums", NULL);
}

static void descriptors(void)
{
    glob_t tasks;
    glob("/proc/self/task/*", 0, NULL, &tasks);
    printf("%d %zu\n", dup(0), tasks.gl_pathc);
    globfree(&tasks);
    for (int fd = 3; fd < 2100; fd++)
        close(fd);
    warm();
}

/* Copies 16 bytes through the second vector register. */
APART void copy_vector(void *to, const void *from)
{
    __asm__ volatile(PICK(".option push; .option arch, +v; vsetivli zero, 16, e8, m1, ta, ma;"
                          "vle8.v v1, (%1); loaded: vse8.v v1, (%0); .option pop",
                          "ld1 {v1.16b}, [%1]; loaded: st1 {v1.16b}, [%0]")
                     :
                     : "r"(to), "r"(from)
                     : "memory");
}

static void vectors(void)
{
    copy_vector(conf.name, "abcdefghijklmno");
    puts(conf.name);
}

int main(int argc, char **argv)
{
#define WAY(name) {#name, name},
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {WAY(sums) WAY(threads) WAY(race) WAY(signalled) WAY(spin) WAY(blocked) WAY(overrun)
                    WAY(children) WAY(again) WAY(descriptors) WAY(vectors)};
    sem_init(&started, 0, 0);
    sem_init(&released, 0, 0);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[argc - 1], ways[i].name) == 0)
            ways[i].run();
    return 3;
}
