// flags: -O2 -g -static -pthread
/* Leaves and enters functions in every way that can confuse a shadow stack. Each scene calls an
 * after_ function once the trick is over, whose cost must not fall to anything that was left. */
#include "apart.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* After a call, keeps it from being a tail call. */
#define STAY() __asm__ volatile("")
#define WORKER(name)                  \
    APART void name(void)             \
    {                                 \
        for (int i = 0; i < 100; i++) \
            STAY();                   \
    }

enum { ROUNDS = 1500, STACK = 1 << 16 };

WORKER(tail_end)
WORKER(after_tail)
WORKER(bottom)
WORKER(after_jump)
WORKER(in_handler)
WORKER(after_signal)
WORKER(after_escape)
WORKER(in_thread)
WORKER(in_child)
WORKER(after_fork)
WORKER(in_coroutine)
WORKER(after_switch)

APART void tail_middle(void (*next)(void))
{
    next();
}

APART void tail_first(void)
{
    tail_middle(tail_end);
}

APART void tails(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        tail_first();
        after_tail();
    }
}

APART void odd(int depth);

APART void even(int depth)
{
    if (depth)
        odd(depth - 1);
    else
        bottom();
    STAY();
}

APART void odd(int depth)
{
    even(depth - 1);
    STAY();
}

APART void recursion(void)
{
    even(0);
    even(20000);
    STAY();
}

static sigjmp_buf landing;

APART void dive(int depth)
{
    if (depth > 0)
        dive(depth - 1);
    else if (depth == 0)
        siglongjmp(landing, 1);
    STAY();
}

APART void jumps(void)
{
    for (volatile int i = 0; i < ROUNDS; i++) {
        if (!sigsetjmp(landing, 0))
            dive(5);
        after_jump();
    }
}

APART void handler(int signal)
{
    in_handler();
    if (signal == SIGSEGV)
        siglongjmp(landing, 1);
}

APART void fault(volatile int *nowhere)
{
    *nowhere = 1;
}

APART void provoke(void)
{
    for (volatile int i = 0; i < 10; i++) {
        raise(SIGUSR1);
        after_signal();
        if (!sigsetjmp(landing, 1))
            fault(NULL);
        after_escape();
    }
}

/* Handlers run on the same stack, and then on one that lies above the code that they interrupt. */
APART void signals(void)
{
    char above[STACK];
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    provoke();
    sigaltstack(&(stack_t){.ss_sp = above, .ss_size = sizeof above}, NULL);
    provoke();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

APART void *thread_main(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        in_thread();
    return unused;
}

APART void threads(void)
{
    pthread_t ids[3];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++)
            pthread_create(&ids[i], NULL, thread_main, NULL);
        for (int i = 0; i < 3; i++)
            pthread_join(ids[i], NULL);
    }
}

APART void forks(char *self)
{
    if (!fork()) {
        in_child();
        execl(self, self, "again", NULL);
    }
    wait(NULL);
    if (!vfork())
        _exit(0);
    wait(NULL);
    after_fork();
    STAY();
}

static ucontext_t outer, inner;

APART void coroutine(void)
{
    do
        in_coroutine();
    while (swapcontext(&inner, &outer) == 0);
}

APART void switches(void)
{
    static char stack[STACK];
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inner, coroutine, 0);
    for (int i = 0; i < 10; i++) {
        swapcontext(&outer, &inner);
        after_switch();
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    tails();
    recursion();
    jumps();
    signals();
    threads();
    forks(argv[0]);
    switches();
    return 0;
}
