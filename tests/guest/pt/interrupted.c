/* Faults on a protected page: between an indirect call and its callee, and within a function. */
#include <signal.h>
#include <sys/mman.h>

enum { PAGE = 4096, ROUNDS = 5 };

static volatile int handled;

__attribute__((noinline, aligned(PAGE), section(".text.callee"))) static void callee(void)
{
    __asm__ volatile("ret\n.balign 4096");
}

static void (*volatile target)(void) = callee;

static void allow_callee(int number)
{
    mprotect((void *)callee, PAGE, PROT_READ | PROT_EXEC);
    handled += number != 0;
}

__attribute__((noinline)) static void caller(void)
{
    mprotect((void *)callee, PAGE, PROT_NONE);
    target();
    mprotect((void *)callee, PAGE, PROT_NONE);
    (void)*(volatile const char *)callee;
}

int main(void)
{
    (void)signal(SIGSEGV, allow_callee);
    for (int i = 0; i < ROUNDS; i++)
        caller();
    return handled != 2 * ROUNDS;
}
