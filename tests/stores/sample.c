/* The program whose runs the kept stores hold: a little of everything, with no C library. With one
 * argument it only computes, and with two it then sends itself SIGKILL. */
#include <asm/unistd.h>
#include <linux/mman.h>
#include <linux/sched.h>
#include <stdint.h>

enum { SIGKILL = 9, SIGCHLD = 17, PAGE = 4096, LOAD_A0 = 0x00000513, RETURN = 0x00008067 };

static struct {
    long count;
    short last;
} tally;
static volatile int thread_alive = 1;
static int *volatile nowhere;
static _Alignas(16) char thread_stack[PAGE];

static inline __attribute__((always_inline)) long call(long number, long first, long second,
                                                       long third, long fourth, long fifth)
{
    register long a0 __asm__("a0") = first, a1 __asm__("a1") = second, a2 __asm__("a2") = third;
    register long a3 __asm__("a3") = fourth, a4 __asm__("a4") = fifth, a5 __asm__("a5") = 0;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall"
                     : "+r"(a0)
                     : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a7)
                     : "memory");
    return a0;
}

__attribute__((noinline)) long add(long amount)
{
    tally.last = (short)amount;
    return tally.count += amount;
}

static long (*volatile step)(long) = add;

__attribute__((noinline)) double spin(long turns)
{
    double sum = 0;
    for (long i = 0; i < turns; i++)
        sum += i % 3 ? 0.5 : (double)i;
    return sum;
}

__attribute__((noinline)) long compute(void)
{
    for (int i = 0; i < 5; i++)
        step(i);
    return add((long)spin(20));
}

static void rewrite_code(void)
{
    uint32_t *code = (uint32_t *)call(__NR_mmap, 0, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (uint32_t value = 1; value <= 2; value++) {
        code[0] = LOAD_A0 | value << 20;
        code[1] = RETURN;
        __asm__ volatile("fence.i" ::: "memory");
        add(((long (*)(void))code)());
    }
}

static void run_thread(void)
{
    long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                 CLONE_CHILD_CLEARTID;
    if (!call(__NR_clone, flags, (long)(thread_stack + PAGE), 0, 0, (long)&thread_alive))
        call(__NR_exit, compute(), 0, 0, 0, 0);
    while (thread_alive)
        call(__NR_futex, (long)&thread_alive, 0, 1, 0, 0);
}

static int in_child(void)
{
    return !call(__NR_clone, SIGCHLD, 0, 0, 0, 0) || call(__NR_wait4, -1, 0, 0, 0, 0) < 0;
}

void start(long *stack)
{
    compute();
    if (stack[0] == 3)
        call(__NR_kill, call(__NR_getpid, 0, 0, 0, 0, 0), SIGKILL, 0, 0, 0);
    if (stack[0] == 1) {
        add((long)spin(3000000));
        __asm__ volatile(".option push; .option arch, +v; vsetivli zero, 3, e32, m1, ta, ma;"
                         "vmv.v.i v1, 0; .option pop");
        rewrite_code();
        run_thread();
        if (in_child())
            *nowhere = (int)compute();
        if (in_child())
            call(__NR_execve, stack[1], (long)(long[]){stack[1], stack[1], 0}, 0, 0, 0);
    }
    call(__NR_exit_group, stack[0], 0, 0, 0, 0);
}

__asm__(".globl _start\n.type _start, @function\n_start: mv a0, sp\n call start\n"
        ".size _start, . - _start");
