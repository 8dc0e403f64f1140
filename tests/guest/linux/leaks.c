// flags: -O1 -fsanitize=address --param=asan-stack=0 --param=asan-instrument-reads=0
// aarch64 flags: -O1 -fsanitize=address
// Exits while a thread holds the only pointer to a block. With an argument it also loses one.
// For RISC-V, GCC 12's inline checks look for the shadow memory where its library does not put it.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int holding;

static void *hold(void *unused)
{
    void *block = malloc(100);
    holding++;
    for (;;) {
        pause();
        __asm__ volatile("" : "+r"(block));
    }
    return unused;
}

static void *lose(void *unused)
{
    void *block = malloc(123);
    __asm__ volatile("" : : "r"(block));
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, hold, argv);
    while (!holding)
        usleep(1000);
    if (argc > 1) {
        pthread_create(&thread, NULL, lose, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
