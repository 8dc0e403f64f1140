// flags: -O2 -g -static -pthread -march=rv64gcv -fno-tree-vectorize
/* Sweeps whose misses can be worked out by hand, each over memory that nothing else touches. */
#include "apart.h"

#include <pthread.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024, MIB = KIB * KIB, PASSES = 10 };

#define AREA(name, bytes) _Alignas(4096) static volatile char(name)[bytes]
#define SWEEP(name, bytes, start, step, type)                                    \
    AREA(name##_area, bytes);                                                    \
    APART void name(void)                                                        \
    {                                                                            \
        for (int pass = 0; pass < PASSES; pass++)                                \
            for (size_t at = start; at + 8 <= (bytes); at += (step))             \
                __asm__ volatile(type " zero, 0(%0)" : : "r"(name##_area + at)); \
    }

SWEEP(fits_l1, 32 * KIB, 0, 8, "ld")
SWEEP(fits_ll, 64 * KIB, 0, 8, "sd")
SWEEP(fits_nowhere, 4 * MIB, 0, 64, "lb")
SWEEP(eight_in_a_set, 8 * 4 * KIB, 0, 4 * KIB, "ld")
SWEEP(nine_in_a_set, 9 * 4 * KIB, 0, 4 * KIB, "ld")
SWEEP(straddles, 8 * KIB, 60, 128, "ld")
SWEEP(in_threads, 16 * KIB, 0, 64, "ld")

AREA(vector_area, 8 * KIB);

/* One load of 128 bytes, and then one of four bytes that lie far apart. */
APART void vectors(void)
{
    __asm__ volatile("vsetvli zero, %1, e8, m8, ta, ma; vle8.v v8, (%0)\n"
                     "vsetivli zero, 4, e8, m1, ta, ma; vlse8.v v8, (%2), %3"
                     :
                     : "r"(vector_area), "r"(128), "r"(vector_area + KIB), "r"(KIB));
}

struct record {
    long key;
    char padding[56];
    long value, beside;
    char more_padding[48];
};

_Alignas(64) struct record records[4096];

APART void fields(void)
{
    for (volatile struct record *each = records; each < records + 4096; each++) {
        (void)each->value;
        (void)each->beside;
        (void)each->beside;
    }
}

static void *run_thread(void *unused)
{
    in_threads();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    fits_l1();
    fits_ll();
    fits_nowhere();
    eight_in_a_set();
    nine_in_a_set();
    for (int i = 1; i < argc; i++)
        nine_in_a_set();
    straddles();
    vectors();
    fields();
    in_threads();
    if (!fork())
        _exit((in_threads(), 0));
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    return 0;
}
