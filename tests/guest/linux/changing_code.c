// Code is rewritten, protected and unmapped while other threads run.
#include "cases/code.h"

#include <linux/membarrier.h>
#include <stdbool.h>

enum { THREADS = 3, ROUNDS = 60 };
static char *shared_code;
static volatile int published, stop;

// The value only grows, and none older than the last flush may be seen.
static void *watch(UNUSED void *argument)
{
    while (!stop) {
        int least = published;
        __sync_synchronize();
        if (((long (*)(void))shared_code)() < least)
            return "stale";
    }
    return NULL;
}

// These threads get each other's addresses as soon as they are unmapped.
static void *churn(void *number)
{
    for (int i = 0; i < ROUNDS; i++) {
        int value = (int)(long)number * ROUNDS + i;
        char *code = pages(1, RWX), text[32];
        emit(code, value);
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
        snprintf(text, sizeof text, "%g", value * 0.5); // enough code to fill a tiny cache
        if (call(code) != value || strtod(text, NULL) != value * 0.5)
            return "wrong";
        munmap(code, PAGE);
    }
    return NULL;
}

static void barrier_syncs_code(void)
{
    char *code = pages(1, RWX);
    bool offered = !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0);
    for (int value = 1; offered && value <= 2; value++) {
        emit(code, value);
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0);
        check("after membarrier", call(code), value);
    }
}

// Code that has lain unused through any number of flushes is still seen to change.
static void old_code_changes(void)
{
    char *code = pages(1, RWX);
    long sum = 0;
    for (int flushes = 0; flushes < 80; flushes++) {
        emit(code, flushes);
        sync_code(code, 8);
        sum += call(code);
        for (int i = 0; i < flushes; i++)
            sync_code(code + 64, 8);
        sum += flushes % 3 ? 0 : call(code) - flushes;
    }
    check("old code", sum, 79 * 80 / 2);
}

static void read_only_code_changes(void)
{
    int file = memfd_create("code", 0), memory = open("/proc/self/mem", O_RDWR);
    char *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0), bytes[8];
    for (int value = 1; value <= 3; value++) {
        emit(bytes, value);
        if (pwrite(value < 3 ? file : memory, bytes, 8, value < 3 ? 0 : (off_t)code) != 8)
            return;
        sync_code(code, 8);
        check("written through a descriptor", call(code), value);
    }
}

int main(void)
{
    pthread_t threads[THREADS];
    shared_code = pages(1, RWX);
    emit(shared_code, 0);
    sync_code(shared_code, 8);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, i ? churn : watch, (void *)i);
    for (int value = 1; value <= ROUNDS; value++) {
#ifdef __x86_64__
        shared_code[1] = (char)value;
#else
        *(volatile uint32_t *)shared_code = LI_A0(value);
#endif
        sync_code(shared_code, 8);
        __sync_synchronize();
        published = value;
        usleep(200);
    }
    stop = 1;
    for (int i = 0; i < THREADS; i++) {
        void *problem = NULL;
        pthread_join(threads[i], &problem);
        check("thread", (u64)problem, 0);
    }
    char *moved = mremap(shared_code, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages(1, RW));
    check("moved code", call(moved), ROUNDS);
    barrier_syncs_code();
    old_code_changes();
    read_only_code_changes();
    return done();
}
