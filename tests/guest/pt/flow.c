// flags: -O1 -g -static -pthread
/* Control flow whose trace can be worked out by hand. Usage: flow SCENE ROUNDS */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;
static long rounds;

APART void step_often(void)
{
    sink += 1;
}

APART void step_seldom(void)
{
    sink += 2;
}

/* Three calls in four go to step_often. */
APART void dispatch(void)
{
    static void (*volatile steps[])(void) = {step_often, step_often, step_often, step_seldom};
    for (long i = 0; i < rounds; i++)
        steps[i % 4]();
}

APART void fall(volatile int *nowhere)
{
    *nowhere = 1; /* the crash */
}

/* Runs on each of the first two cpus that it may use, twice. */
static void *wander(void *unused)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int lap = 0; lap < 2; lap++) {
        for (int cpu = 0, visited = 0; cpu < CPU_SETSIZE && visited < 2; cpu++) {
            if (!CPU_ISSET(cpu, &allowed))
                continue;
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            sched_setaffinity(0, sizeof one, &one);
            dispatch();
            visited++;
        }
    }
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, wander, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void run_family(char **argv)
{
    if (fork() == 0) {
        dispatch();
        execl(argv[0], argv[0], "plain", argv[2], NULL);
    }
    wait(NULL);
}

static void run_spawned(char **argv)
{
    pid_t child;
    execv("/no/such/program", argv);
    posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "plain", argv[2], NULL}, environ);
    wait(NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    rounds = strtol(argv[2], NULL, 10);
    if (!strcmp(argv[1], "threads"))
        run_threads();
    if (!strcmp(argv[1], "family"))
        run_family(argv);
    if (!strcmp(argv[1], "spawn"))
        run_spawned(argv);
    if (!strcmp(argv[1], "daemon")) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        closefrom(0);
        sink = chdir("/");
    }
    dispatch();
    if (!strcmp(argv[1], "crash"))
        fall((int *)(long)argc);
    if (!strcmp(argv[1], "kill"))
        kill(getpid(), SIGKILL);
    return 0;
}
