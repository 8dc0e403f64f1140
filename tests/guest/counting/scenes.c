// flags: -O2 -g -static -pthread
/* Calls that end in every way, for -count. What each scene_* function retires is the same in every
 * run. */
#include "apart.h"
#include "pick.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* GCC builds this file. The linter's Clang lacks these two on RISC-V. */
#ifdef __clang__
#define builtin_setjmp(buffer) _setjmp((void *)(buffer))
#define builtin_longjmp(buffer, value) _longjmp((void *)(buffer), value)
#else
#define builtin_setjmp __builtin_setjmp
#define builtin_longjmp __builtin_longjmp
#endif

enum { ROUNDS = 40, THREADS = 3, STACK_BYTES = 1 << 16 };

static __thread volatile long sink;

APART void work(int turns)
{
    for (int i = 0; i < turns; i++)
        sink += i;
}

static void (*volatile indirect_work)(int) = work;

APART void scene_recursion(int depth);

APART void between(int depth)
{
    scene_recursion(depth);
    work(2);
}

APART void scene_recursion(int depth)
{
    if (depth)
        (depth % 2 ? between : scene_recursion)(depth - 1);
    work(depth);
}

APART void scene_tail_call(int turns)
{
    indirect_work(turns);
}

APART int scene_jump_table(int which)
{
    switch (which % 7) {
    case 0:
        return sink += 3;
    case 1:
        return sink *= 5;
    case 2:
        return sink -= 7;
    case 3:
        return sink ^= 9;
    case 4:
        return sink |= 11;
    case 5:
        return sink <<= 1;
    default:
        return 0;
    }
}

APART void jump(jmp_buf *to)
{
    work(3);
    _longjmp(*to, 1);
}

APART void scene_long_jump(jmp_buf *out)
{
    jmp_buf within;
    if (!_setjmp(within))
        jump(&within);
    work(4);
    jump(out);
}

APART void further(jmp_buf *out)
{
    scene_long_jump(out);
    work(100);
}

/* This one ends in an indirect jump, and not in a return. */
APART void scene_builtin_jump(void **out, int depth)
{
    void *within[5];
    if (depth && !builtin_setjmp(within))
        scene_builtin_jump(within, depth - 1);
    void throw_to(void **);
    throw_to(out);
}

APART void throw_to(void **out)
{
    builtin_longjmp(out, 1);
}

static sigjmp_buf *escape;

APART void scene_in_handler(void)
{
    work(5);
    if (escape)
        siglongjmp(*escape, 1);
}

APART void scene_handler(int number)
{
    scene_in_handler();
    work(number);
}

APART void scene_signal(void)
{
    syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGUSR1);
    work(6);
}

APART void scene_fault(volatile int *nowhere)
{
    sink++;
    *nowhere = 1;
    sink++;
}

APART void signals(void)
{
    sigjmp_buf out;
    escape = NULL;
    scene_signal();
    escape = &out;
    if (!sigsetjmp(out, 1))
        scene_signal();
    if (!sigsetjmp(out, 1))
        scene_fault(NULL);
    work(7);
}

APART void scene_thread(int turns)
{
    work(turns);
    work(1);
}

static void *run_thread(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        scene_thread(i);
        work(50);
    }
    return unused;
}

APART void scene_fork(void)
{
    if (!fork()) {
        work(8);
        _exit(0);
    }
    wait(NULL);
}

/* `runs_on` has no last jump, and scene_frameless calls with no frame. */
void runs_on(void), scene_frameless(void);
__asm__(".text\n"
        ".type runs_on, @function\n"
        "runs_on: nop; nop\n"
        ".size runs_on, . - runs_on\n"
        ".type scene_run_into, @function\n"
        "scene_run_into: nop; nop; nop; ret\n"
        ".size scene_run_into, . - scene_run_into\n"
        ".type scene_frameless, @function\n"
        "scene_frameless: " PICK(
            "mv t2, ra; call runs_on; mv ra, t2",
            "mov x9, x30; bl runs_on; mov x30, x9") "; nop; ret\n"
                                                    ".size scene_frameless, . - scene_frameless\n");

APART void jumps(void)
{
    jmp_buf out;
    void *builtin_out[5];
    if (!_setjmp(out))
        scene_long_jump(&out);
    if (!_setjmp(out))
        further(&out);
    if (!builtin_setjmp(builtin_out))
        scene_builtin_jump(builtin_out, 2);
    work(9);
}

int main(void)
{
    struct sigaction action = {.sa_handler = scene_handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    /* The handlers' stack is none, then one below the scenes, and then one above them. */
    char above[STACK_BYTES];
    const stack_t stacks[] = {
        {.ss_flags = SS_DISABLE}, {malloc(STACK_BYTES), 0, STACK_BYTES}, {above, 0, STACK_BYTES}};
    for (int i = 0; i < ROUNDS; i++) {
        sigaltstack(&stacks[i % 3], NULL);
        scene_recursion(i % 9);
        scene_tail_call(i);
        scene_jump_table(i);
        runs_on();
        scene_frameless();
        jumps();
        signals();
    }
    scene_fork();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
