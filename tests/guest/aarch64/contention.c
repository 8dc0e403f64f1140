// flags: -O2 -static -pthread -march=armv8.2-a
// Threads that share data by every kind of atomic access, and code that one of them rewrites.
#include "cases/check.h"

enum { THREADS = 4, ROUNDS = 20000, ALL = THREADS * ROUNDS };

/* Narrow neighbours, which a wider access must not disturb. */
static _Alignas(16) struct {
    uint8_t added, swapped_in, exclusive, compared;
    uint16_t added_half, exclusive_half;
    uint32_t compared_word, exclusive_word;
} small;
static _Alignas(16) u64 exclusive_pair[2], compared_pair[2], compared_words, torn;

#define ADD_EXCLUSIVELY(suffix, place)                                                        \
    asm volatile("1: ldaxr" suffix " w9, %0\n add w9, w9, #1\n stlxr" suffix " w10, w9, %0\n" \
                 "cbnz w10, 1b"                                                               \
                 : "+Q"(place)                                                                \
                 :                                                                            \
                 : "x9", "x10")

#define ADD_BY_COMPARING(suffix, place)                                                          \
    asm volatile("mov w9, #0\n 1: mov w11, w9\n add w10, w9, #1\n casal" suffix " w9, w10, %0\n" \
                 "cmp w9, w11\n b.ne 1b"                                                         \
                 : "+Q"(place)                                                                   \
                 :                                                                               \
                 : "x9", "x10", "x11", "cc")

/* Adds one to each half. `r` is x or w. */
#define ADD_TO_PAIR(r, place)                                                                      \
    asm volatile("mov x10, #0\n mov x11, #0\n"                                                     \
                 "1: mov x14, x10\n mov x15, x11\n add x12, x10, #1\n add x13, x11, #1\n"          \
                 "caspal " r "10, " r "11, " r "12, " r "13, %0\n"                                 \
                 "cmp x10, x11\n cinc %1, %1, ne\n cmp x10, x14\n ccmp x11, x15, #0, eq\n b.ne 1b" \
                 : "+Q"(place), "+r"(unequal)                                                      \
                 :                                                                                 \
                 : "x10", "x11", "x12", "x13", "x14", "x15", "cc")

static void *contend(UNUSED void *unused)
{
    u64 unequal = 0;
    for (int i = 0; i < ROUNDS; i++) {
        __atomic_fetch_add(&small.added, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&small.added_half, 1, __ATOMIC_RELAXED);
        __atomic_exchange_n(&small.swapped_in, 0xff, __ATOMIC_RELAXED);
        ADD_EXCLUSIVELY("b", small.exclusive);
        ADD_EXCLUSIVELY("h", small.exclusive_half);
        ADD_EXCLUSIVELY("", small.exclusive_word);
        ADD_BY_COMPARING("b", small.compared);
        ADD_BY_COMPARING("", small.compared_word);
        ADD_TO_PAIR("x", compared_pair);
        ADD_TO_PAIR("w", compared_words);
        asm volatile("1: ldxp x9, x10, %0\n add x9, x9, #1\n sub x10, x10, #1\n"
                     "stxp w11, x9, x10, %0\n cbnz w11, 1b"
                     : "+Q"(exclusive_pair)
                     :
                     : "x9", "x10", "x11");
    }
    __atomic_fetch_add(&torn, unequal, __ATOMIC_RELAXED);
    return NULL;
}

static void atomics(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, contend, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    check("ldaddb", small.added, ALL % 256);
    check("ldaddh", small.added_half, ALL % 65536);
    check("swpb", small.swapped_in, 0xff);
    check("stlxrb", small.exclusive, ALL % 256);
    check("stlxrh", small.exclusive_half, ALL % 65536);
    check("stlxr", small.exclusive_word, ALL);
    check("casalb", small.compared, ALL % 256);
    check("casal", small.compared_word, ALL);
    check("caspal of double words", compared_pair[0] << 32 | compared_pair[1], compared_words);
    check("caspal of words", compared_words, (u64)ALL << 32 | ALL);
    check("pairs that were read torn", torn, 0);
    check("stxp", exclusive_pair[0] << 32 | -exclusive_pair[1], (u64)ALL << 32 | ALL);
}

static u64 (*function)(void);
static u64 calls;

static void *call_until_changed(UNUSED void *unused)
{
    while (function() == 1)
        __atomic_fetch_add(&calls, 1, __ATOMIC_RELEASE);
    return NULL;
}

/* As a JIT does that may not map code writable: it writes through one view and runs another. */
static void code_changed_under_a_thread(void)
{
    int file = memfd_create("code", 0);
    check("a file for the code", ftruncate(file, PAGE), 0);
    uint32_t *code = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0);
    function = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    code[0] = 0xd2800020, code[1] = 0xd65f03c0; /* mov x0, #1; ret */
    __builtin___clear_cache((char *)code, (char *)(code + 2));
    pthread_t thread;
    pthread_create(&thread, NULL, call_until_changed, NULL);
    while (__atomic_load_n(&calls, __ATOMIC_ACQUIRE) < ROUNDS)
        sched_yield();
    code[0] = 0xd2800040; /* mov x0, #2 */
    __builtin___clear_cache((char *)code, (char *)(code + 2));
    pthread_join(thread, NULL);
    check("the new code", function(), 2);
    check("through a tag", ((u64(*)(void))((u64)function | 0x5aUL << 56))(), 2);
}

int main(void)
{
    atomics();
    code_changed_under_a_thread();
    return done();
}
