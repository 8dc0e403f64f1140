// flags: -O2 -g -static -pthread -march=rv64gcv -fno-tree-vectorize
// aarch64 flags: -O2 -g -static -pthread -fno-tree-vectorize
/* Sweeps whose misses can be worked out by hand, each over memory that nothing else touches. */
#include "apart.h"
#include "pick.h"

#include <pthread.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024, MIB = KIB * KIB, PASSES = 10 };

#define LOAD PICK("ld zero, 0(%0)", "ldr xzr, [%0]")
#define AREA(name, bytes) _Alignas(4096) static volatile char(name)[bytes]
#define SWEEP(name, bytes, start, step, type)                        \
    AREA(name##_area, bytes);                                        \
    APART void name(void)                                            \
    {                                                                \
        for (int pass = 0; pass < PASSES; pass++)                    \
            for (size_t at = start; at + 8 <= (bytes); at += (step)) \
                __asm__ volatile("" type : : "r"(name##_area + at)); \
    }

SWEEP(fits_l1, 32 * KIB, 0, 8, LOAD)
SWEEP(fits_ll, 64 * KIB, 0, 8, PICK("sd zero, 0(%0)", "str xzr, [%0]"))
SWEEP(fits_nowhere, 4 * MIB, 0, 64, PICK("lb zero, 0(%0)", "ldrb wzr, [%0]"))
SWEEP(eight_in_a_set, 8 * 4 * KIB, 0, 4 * KIB, LOAD)
SWEEP(nine_in_a_set, 9 * 4 * KIB, 0, 4 * KIB, LOAD)
SWEEP(straddles, 8 * KIB, 60, 128, LOAD)
SWEEP(in_threads, 16 * KIB, 0, 64, LOAD)

AREA(vector_area, 8 * KIB);

/* Loads that span 128 bytes, and then of four places that lie far apart. */
APART void vectors(void)
{
#ifdef __aarch64__
    __asm__ volatile(
        "ld4 {v0.16b-v3.16b}, [%0]; ldp q0, q1, [%0, 96]\n"
        "ldr b0, [%0, 1024]; ldr s0, [%0, 2048]; ldr q0, [%0, 3072]; ld1 {v0.b}[3], [%1]"
        :
        : "r"(vector_area), "r"(vector_area + 4 * KIB)
        : "v0", "v1", "v2", "v3");
#else
    __asm__ volatile("vsetvli zero, %1, e8, m8, ta, ma; vle8.v v8, (%0)\n"
                     "vsetivli zero, 4, e8, m1, ta, ma; vlse8.v v8, (%2), %3"
                     :
                     : "r"(vector_area), "r"(128), "r"(vector_area + KIB), "r"(KIB));
#endif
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
