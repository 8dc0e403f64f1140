// flags: -O2 -g -static -pthread
/* One request sleeps while it holds a lock that another wants. Then enough runs to fill any ring,
 * here and in a child that was forked before. */
#include "apart.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUESTS = 100, STALL_US = 1000000, AFTERWARDS = 2000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t held;
static volatile long sink;

APART void flush_log(void)
{
    usleep(STALL_US);
    sink++;
}

APART long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) + sink * 0;
}

APART void handle(int id)
{
    pthread_mutex_lock(&lock);
    if (id == REQUESTS / 2) {
        sem_post(&held);
        flush_log();
    }
    pthread_mutex_unlock(&lock);
    sink++;
}

APART void *want_lock(void *unused)
{
    sem_wait(&held);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

APART void report_slow(void)
{
    sink++;
}

APART void afterwards(void)
{
    for (int i = 0; i < AFTERWARDS; i++)
        sink++;
}

int main(void)
{
    int ends[2];
    char byte = 0;
    if (pipe(ends))
        return 1;
    if (!fork()) {
        sink = read(ends[0], &byte, 1);
        afterwards();
        return 0;
    }
    pthread_t waiter;
    sem_init(&held, 0, 0);
    pthread_create(&waiter, NULL, want_lock, NULL);
    sink = fibonacci(10);
    for (int id = 0; id < REQUESTS; id++)
        handle(id);
    pthread_join(waiter, NULL);
    report_slow();
    sink = write(ends[1], &byte, 1);
    afterwards();
    return wait(NULL) < 0;
}
