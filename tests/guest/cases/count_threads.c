// flags: -O2 -static -pthread
// Counts from concurrent threads add up exactly, including a thread still alive at exit.
//
// count: shared_loop 20000000
// count: lingering_loop 7000
#include "spin.h"

SPIN(shared);
SPIN(lingering);
static pthread_barrier_t gate;

static void *work(UNUSED void *arg)
{
    pthread_barrier_wait(&gate);
    return (void *)shared(5000000);
}

static void *linger(void *arg)
{
    lingering(7000);
    pthread_barrier_wait(&gate);
    for (;;)
        pause();
    return arg;
}

int main(void)
{
    pthread_t t[5];
    u64 sum = 0;
    pthread_barrier_init(&gate, NULL, 5);
    for (int i = 0; i < 5; i++)
        pthread_create(&t[i], NULL, i < 4 ? work : linger, NULL);
    for (int i = 0; i < 4; i++) {
        void *r;
        pthread_join(t[i], &r);
        sum += (u64)r;
    }
    check("sum", sum, 60000000);
    return done();
}
