/* usage: spin ROUNDS THREADS. Each thread runs the same small loop, which has a branch in it. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 64 };

static uint64_t rounds;

static void *spin(void *result)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < rounds; i++) {
        sum += i ^ sum >> 7;
        if (i % 4 == 0)
            __asm__ volatile("xori %0, %0, 1" : "+r"(sum));
    }
    *(uint64_t *)result = sum;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    uint64_t sums[MOST_THREADS];
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    rounds = strtoull(argv[1], NULL, 10);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, spin, &sums[i]))
            return 1;
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        printf("%lx\n", sums[i]);
    }
    return 0;
}
