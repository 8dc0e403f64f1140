// flags: -O2 -g -static -pthread -fno-optimize-sibling-calls -fno-stack-protector
/* Crashes in the way that its argument names. */
#include "apart.h"

#include <alloca.h>
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int sink;
static volatile double weight = 2.5;
static pthread_barrier_t ready;
char *sparse;

static inline __attribute__((always_inline)) void innermost(int value)
{
    *nowhere = value;
    sink++;
}

static inline __attribute__((always_inline)) void inner(int value)
{
    sink = value;
    innermost(value + 1);
    sink++;
}

APART static void inlined(void)
{
    inner(sink);
}

APART static void on_signal(int signal)
{
    sink = signal;
    inlined();
}

APART static void in_handler(void)
{
    signal(SIGILL, on_signal);
    __asm__ volatile(".word 0");
    sink++;
}

APART static int compare(const void *a, const void *b)
{
    assert(a == b);
    return 0;
}

APART static void in_library(void)
{
    int numbers[] = {3, 1, 4, 1, 5};
    qsort(numbers, 5, sizeof *numbers, compare);
}

APART static void bad_call(void)
{
    no_function();
}

APART static void use(char *bytes)
{
    inlined();
    sink = *bytes;
}

APART static void large_frame(void)
{
    char bytes[10000] = "";
    use(bytes);
}

APART static void odd_frames(void)
{
    char *bytes = alloca(sink + 100);
    *bytes = 1;
    large_frame();
    use(bytes);
}

/* Its frame pointer is below its arguments, and only some paths move its stack pointer. */
APART static void variadic(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    for (int i = 0; i < count; i++)
        *(volatile int *)alloca(sink + 16) = va_arg(arguments, int);
    va_end(arguments);
    inlined();
}

APART static void many_arguments(void)
{
    variadic(2, 1, 2);
}

APART static void recursion(void) /* NOLINT(misc-no-recursion) */
{
    if (!sink)
        recursion();
    sink++;
}

/* Fills its callers' frames with words that point at each other, or into this function. */
APART static void ruin(uintptr_t pattern)
{
    volatile uintptr_t *words = __builtin_frame_address(0);
    for (int i = 0; i < 40; i++)
        words[i] = pattern ?: i % 2 ? (uintptr_t)__builtin_return_address(0) : (uintptr_t)words;
    inlined();
}

APART static void ruined(void)
{
    ruin(0x4141414141414141);
}

APART static void circular(void)
{
    *(volatile char *)alloca(sink + 16) = 1;
    ruin(0);
}

APART static void *sleeper(void *argument)
{
    pthread_barrier_wait(&ready);
    pause();
    return argument;
}

APART static void *spinner(void *argument)
{
    double held = weight * 3;
    pthread_barrier_wait(&ready);
    for (;;)
        weight = held;
    return argument;
}

APART static void threads(void)
{
    pthread_t thread;
    sparse = mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    sparse[1 << 29] = 42;
    pthread_barrier_init(&ready, NULL, 3);
    pthread_create(&thread, NULL, sleeper, NULL);
    pthread_create(&thread, NULL, spinner, NULL);
    pthread_barrier_wait(&ready);
    while (weight < 7)
        continue;
    inlined();
}

APART static void secret(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    inlined();
}

int main(int argc, char **argv)
{
#define WAY(name) {#name, name},
    static const struct {
        const char *name;
        void (*crash)(void);
    } ways[] = {WAY(inlined) WAY(in_handler) WAY(in_library) WAY(bad_call) WAY(odd_frames) WAY(
        many_arguments) WAY(recursion) WAY(ruined) WAY(circular) WAY(threads) WAY(secret)};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[argc - 1], ways[i].name) == 0)
            ways[i].crash();
    return 0;
}
