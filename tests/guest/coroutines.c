// flags: -O1 -static -pthread
/* Changes stacks in each of the usual ways. In every scene a coroutine runs inside_NAME ten times,
 * two calls deep, and the code that resumes it runs outside_NAME as often. */
#include "apart.h"
#include "pick.h"

#include <pthread.h>
#include <setjmp.h>
#include <ucontext.h>

enum { TURNS = 10, STACK = 1 << 15 };

#define WORKER(name)                          \
    APART void name(void)                     \
    {                                         \
        for (volatile int i = 0; i < 50; i++) \
            continue;                         \
    }

#define SCENE(name, YIELD)            \
    WORKER(inside_##name)             \
    WORKER(outside_##name)            \
    APART void step_##name(void)      \
    {                                 \
        inside_##name();              \
        YIELD;                        \
    }                                 \
    APART void coroutine_##name(void) \
    {                                 \
        for (;;)                      \
            step_##name();            \
    }

static char stacks[5][STACK] __attribute__((aligned(16)));

static void make(ucontext_t *context, char *stack, void (*function)(void))
{
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    makecontext(context, function, 0);
}

/* --- swapcontext, on one thread and from thread to thread --- */

static ucontext_t outer, inner;

SCENE(swapped, swapcontext(&inner, &outer))
SCENE(migrant, swapcontext(&inner, &outer))

APART void *resume(void *unused)
{
    swapcontext(&outer, &inner);
    return unused;
}

APART void swapped(void)
{
    make(&inner, stacks[0], coroutine_swapped);
    for (int i = 0; i < TURNS; i++)
        resume(NULL), outside_swapped();
}

APART void migrant(void)
{
    make(&inner, stacks[0], coroutine_migrant); /* over one that never ended */
    for (int i = 0; i < TURNS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, resume, NULL);
        pthread_join(thread, NULL);
        outside_migrant();
    }
}

/* --- A switch that ends in `ret`, round three stacks --- */

typedef struct {
    void (*pc)(void);
    char *stack_pointer;
} Saved;

/* Its callers keep nothing in registers. */
void change(Saved *from, const Saved *to);
__asm__(".globl change; .type change, @function\n" PICK(
    "change: sd ra, 0(a0); sd sp, 8(a0); ld ra, 0(a1); ld sp, 8(a1); ret\n",
    "change: mov x2, sp; stp x30, x2, [x0]; ldp x30, x2, [x1]; mov sp, x2; ret\n") ".size change, "
                                                                                   ". - change");

static Saved ring[3];

APART void pass_on(int self)
{
    change(&ring[self], &ring[(self + 1) % 3]);
    __asm__ volatile(""
                     :
                     :
                     : PICK("s0", "x23"), PICK("s1", "x24"), PICK("s2", "x22"), "x19", "x20",
                       "x21");
}

SCENE(above, pass_on(1))
SCENE(below, pass_on(2))

APART void home_made(void)
{
    char own[STACK] __attribute__((aligned(16)));
    ring[1] = (Saved){coroutine_above, own + STACK};
    ring[2] = (Saved){coroutine_below, stacks[1] + STACK};
    for (int i = 0; i < TURNS; i++)
        pass_on(0), outside_above(), outside_below();
}

/* --- Started by a call on another stack, and then switched by longjmp --- */

void call_on(void (*function)(void), char *stack_pointer);
__asm__(".globl call_on; .type call_on, @function\n" PICK(
    "call_on: mv sp, a1; jalr a0; ebreak\n",
    "call_on: mov sp, x1; blr x0; brk 0\n") ".size call_on, . - call_on");

static jmp_buf waiting, running;

APART void leap(jmp_buf to)
{
    longjmp(to, 1);
}

SCENE(leaping, if (!setjmp(running)) leap(waiting))

APART void wake(int turn)
{
    if (setjmp(waiting))
        return;
    if (turn)
        leap(running);
    call_on(coroutine_leaping, stacks[2] + STACK);
}

APART void leaping(void)
{
    for (int i = 0; i < TURNS; i++)
        wake(i), outside_leaping();
}

int main(void)
{
    swapped();
    migrant();
    home_made();
    leaping();
    return 0;
}
