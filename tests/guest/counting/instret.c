// flags: -O2 -g -static -pthread
/* Prints what instret gains over some code whose length is known. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

/* The first rdinstret, and then two instructions for each turn. */
static long over_loop(long turns)
{
    long before, after;
    __asm__ volatile("rdinstret %0; 1: addi %2, %2, -1; bnez %2, 1b; rdinstret %1"
                     : "=&r"(before), "=r"(after), "+r"(turns));
    return after - before;
}

/* It goes on after the store in five instructions, and the return from it takes two more. */
void skip(int, siginfo_t *, void *);
_Static_assert(__builtin_offsetof(ucontext_t, uc_mcontext) == 176, "where the pc is saved");
__asm__(".text; skip: ld t0, 176(a2); addi t0, t0, 4; sd t0, 176(a2); nop; ret");

/* The first rdinstret, three nops and the handler; the store does not retire. */
static long over_fault(void)
{
    long before, after;
    __asm__ volatile(".option push; .option norvc\n"
                     "rdinstret %0; nop; sd zero, 0(zero); nop; nop; rdinstret %1\n"
                     ".option pop"
                     : "=&r"(before), "=r"(after));
    return after - before;
}

static void *in_thread(void *result)
{
    *(long *)result = over_loop(3000000);
    return NULL;
}

int main(void)
{
    long first = over_loop(10), other;
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, &other);
    long hot = over_loop(1000000);
    pthread_join(thread, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, NULL);
    printf("%ld %ld %ld %ld\n", first, hot, other, over_fault());
}
