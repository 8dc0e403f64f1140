// flags: -O2 -g -static -pthread -fno-optimize-sibling-calls
/* Writes the numbers 1 to 7 to `mark`, each by another path of calls. */
#include "apart.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

char mark;
static jmp_buf back;

APART static void put(char value)
{
    mark = value;
}

static inline __attribute__((always_inline)) void inner(void)
{
    put(1);
}

APART static void outer(void)
{
    inner();
    longjmp(back, 1);
}

APART static void on_signal(int signal)
{
    put(signal == SIGUSR1 ? 3 : 0);
}

APART static void signalled(void)
{
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    put(4);
}

APART static void *worker(void *argument)
{
    put(5);
    return argument;
}

APART static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth < 5)
        descend(depth + 1);
    if (depth == 3)
        put(6);
}

APART static int receive(void)
{
    return read(0, &mark, 1) < 0;
}

int main(void)
{
    pthread_t thread;
    if (!setjmp(back))
        outer();
    put(2);
    signalled();
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    descend(1);
    return receive();
}
