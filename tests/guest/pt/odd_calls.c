// flags: -O2 -g -static -pthread
/* Makes calls that are hard to follow in a trace, of the kind that its argument names. */
#include "apart.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { DOZE_US = 50000, BURNS = 100000, DEPTH = 10000, TAIL_CALLS = 20, ALARMS = 100 };

/* Keeps the call before it from being a tail call, and adds no code. */
#define THEN_RETURN __asm__ volatile("")

static volatile long sink, alarms;
static sem_t waiting;

APART void nothing(void)
{
    THEN_RETURN;
}

APART void doze(void)
{
    usleep(DOZE_US);
    THEN_RETURN;
}

APART void handle(void (*request)(void))
{
    request();
    THEN_RETURN;
}

/* --- Calls that the trace has only in part --- */

APART void report_slow(void)
{
    sink++;
}

static void wait_for_ever(void)
{
    sem_post(&waiting);
    pause();
}

static void *idle(void *unused)
{
    handle(wait_for_ever);
    return unused;
}

APART void slow_request(void)
{
    pthread_t thread;
    doze();
    pthread_create(&thread, NULL, idle, NULL);
    sem_wait(&waiting);
    report_slow();
    THEN_RETURN;
}

static void notices(void)
{
    for (int i = 0; i < 3; i++)
        handle(nothing);
    handle(slow_request);
    usleep(4 * DOZE_US);
}

static void hang(void)
{
    ualarm(4 * DOZE_US, 0);
    wait_for_ever();
}

static void hangs(void)
{
    handle(hang);
}

APART void burn(void)
{
    for (int i = 0; i < BURNS; i++)
        sink++;
}

static void burns(void)
{
    handle(burn);
}

/* --- Recursions and deep calls --- */

/* NOLINTBEGIN(misc-no-recursion) */
APART void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        doze();
    THEN_RETURN;
}

APART void descend_far(void)
{
    descend(DEPTH);
}

APART void pong(int left);

APART void ping(int left)
{
    if (left)
        pong(left - 1);
}

APART void pong(int left)
{
    ping(left);
}

/* The block after its call returns to itself. The outermost call sleeps after the others. */
APART void rebound(int depth, int again)
{
    if (again)
        rebound(depth - 1, 0);
    if (again)
        doze();
    else if (depth)
        rebound(depth - 1, 0);
    THEN_RETURN;
}
/* NOLINTEND(misc-no-recursion) */

typedef struct Link {
    void (*next)(const struct Link *);
} Link;

/* Its first block calls itself. */
APART void pass_on(const Link *link)
{
    link->next(link + 1);
    THEN_RETURN;
}

static void last_link(const Link *link)
{
    sink = !link;
}

static void recurs(void)
{
    handle(descend_far);
    ping(TAIL_CALLS);
    pass_on((const Link[]){{pass_on}, {pass_on}, {pass_on}, {pass_on}, {last_link}});
    THEN_RETURN;
}

static void rebounds(void)
{
    rebound(5, 1);
}

#define LAYER(name, below) \
    APART void name(void)  \
    {                      \
        below();           \
        THEN_RETURN;       \
    }
#define FIVE_LAYERS(name, below) \
    LAYER(name##1, below)        \
    LAYER(name##2, name##1) LAYER(name##3, name##2) LAYER(name##4, name##3) LAYER(name, name##4)
FIVE_LAYERS(disk, doze)
FIVE_LAYERS(file, disk)
FIVE_LAYERS(cache, file)
FIVE_LAYERS(query, cache)
FIVE_LAYERS(route, query)

static void layers(void)
{
    handle(route);
}

/* --- Signals --- */

APART void on_alarm(int signal)
{
    alarms += signal == SIGALRM;
}

static void interrupted(void)
{
    signal(SIGALRM, on_alarm);
    ualarm(100, 100);
    while (alarms < ALARMS)
        nothing();
    ualarm(0, 0);
}

int main(int argc, char **argv)
{
#define WAY(name) {#name, name},
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {WAY(notices) WAY(hangs) WAY(burns) WAY(recurs) WAY(rebounds) WAY(layers)
                    WAY(interrupted)};
    sem_init(&waiting, 0, 0);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[argc - 1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
