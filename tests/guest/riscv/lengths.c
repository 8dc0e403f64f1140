// flags: -O2 -g -fno-ipa-cp -static -pthread -march=rv64gcv -Wl,--no-relax
/* Runs vector instructions under many lengths and types, and prints what it counted itself: for
 * each label, SEW, LMUL in eighths, executions, and the sums of vl and of VLMAX. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STRIP_LOAD,
    STRIP_ADD,
    ANY_TYPE,
    HALF_EMPTY,
    GATHER,
    BEFORE_FAULT,
    AFTER_FAULT,
    FIRST,
    LABELS
};
enum { PAGE = 4096, SHAPES = 32 };

static const char *const names[LABELS] = {"strip_load", "strip_add",    "any_type",    "half_empty",
                                          "gather",     "before_fault", "after_fault", "first"};
static struct {
    _Atomic uint64_t executions, elements, capacity;
} (*sums)[SHAPES]; /* shared with the child */

static uint32_t numbers[1024];
static sigjmp_buf escape;

static unsigned eighths_of(unsigned vtype)
{
    return 1U << ((vtype + 3) & 7);
}

__attribute__((noinline)) void note(int label)
{
    uint64_t vl, vtype, bytes;
    __asm__ volatile("csrr %0, vl; csrr %1, vtype; csrr %2, vlenb"
                     : "=r"(vl), "=r"(vtype), "=r"(bytes));
    unsigned shape = vtype % SHAPES;
    sums[label][shape].executions++;
    sums[label][shape].elements += vl;
    sums[label][shape].capacity += bytes * eighths_of(shape) / (8U << (shape >> 3));
}

__attribute__((noinline)) void strip_mine(uint32_t *at, uint64_t left)
{
    for (uint64_t vl; left; left -= vl, at += vl) {
        __asm__ volatile("vsetvli %0, %1, e32, m2, ta, ma; strip_load: vle32.v v2, (%2);"
                         "strip_add: vadd.vv v4, v2, v2"
                         : "=&r"(vl)
                         : "r"(left), "r"(at));
        note(STRIP_LOAD);
        note(STRIP_ADD);
    }
}

/* The type is set by the caller, so no translation can know it. */
__attribute__((noinline)) void under_any_type(void)
{
    __asm__ volatile("any_type: vxor.vv v8, v8, v16");
    note(ANY_TYPE);
}

static void *work(void *unused)
{
    static const uint64_t types[] = {0x00, 0x05, 0x0f, 0x09, 0x12, 0x1b};
    for (uint64_t i = 0; i < 3000; i++) {
        strip_mine(numbers, i % 100);
        __asm__ volatile("vsetvl zero, %0, %1" : : "r"(i % 37), "r"(types[i % 6]));
        under_any_type();
    }
    return unused;
}

__attribute__((noinline)) void run_half_empty(int times)
{
    while (times--) {
        __asm__ volatile("vsetivli zero, 2, e32, m1, ta, ma; half_empty: vmv.v.i v3, 0;"
                         "vlse32.v v1, (%0), zero; gather: vluxei32.v v2, (%0), v3, v0.t"
                         :
                         : "r"(numbers));
        note(HALF_EMPTY);
        note(GATHER);
    }
}

__attribute__((noinline)) uint32_t stay_scalar(int times)
{
    uint32_t sum = 1;
    while (times--)
        sum = sum * 5 + numbers[sum % 1024];
    return sum;
}

static void on_fault(int signal)
{
    siglongjmp(escape, signal);
}

__attribute__((noinline)) void try_to_load(const char *at)
{
    __asm__ volatile("vsetivli zero, 8, e8, m1, ta, ma");
    note(BEFORE_FAULT);
    __asm__ volatile("vsetivli zero, 8, e8, m1, ta, ma; before_fault: vmv.v.i v1, 0;"
                     "after_fault: vle8.v v1, (%0)"
                     :
                     : "r"(at));
    note(AFTER_FAULT);
}

__attribute__((noinline)) void load_what_is_there(const char *at)
{
    __asm__ volatile("vsetivli zero, 16, e8, m1, ta, ma; first: vle8ff.v v1, (%0)" : : "r"(at));
    note(FIRST);
}

static void meet_the_end_of_memory(void)
{
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    signal(SIGSEGV, on_fault);
    for (volatile int i = 0; i < 600; i++) {
        load_what_is_there(pages + PAGE - 1 - i % 30);
        if (!sigsetjmp(escape, 1))
            try_to_load(pages + PAGE - 1 - i % 30);
    }
}

int main(void)
{
    sums = mmap(NULL, LABELS * sizeof *sums, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
                0);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(work(NULL) != NULL);
    wait(NULL);
    run_half_empty(5000);
    numbers[0] = stay_scalar(100000);
    meet_the_end_of_memory();
    for (int label = 0; label < LABELS; label++)
        for (unsigned shape = 0; shape < SHAPES; shape++)
            if (sums[label][shape].executions)
                printf("%s %u %u %lu %lu %lu\n", names[label], 8U << (shape >> 3),
                       eighths_of(shape), sums[label][shape].executions,
                       sums[label][shape].elements, sums[label][shape].capacity);
    return 0;
}
