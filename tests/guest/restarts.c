// flags: -O2 -g -static
/* Comes back to a function's first instruction without a call, after a signal's handler, and on
 * AArch64 after its first tagged address. */
#include "apart.h"
#include "pick.h"

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

enum { PAGE = 4096 };
static char *page;

static void allow(int number)
{
    (void)number;
    mprotect(page, PAGE, PROT_READ);
}

APART char t_first(const char *pointer, int call)
{
    (void)call;
    return *pointer;
}

/* Its loop starts at its first instruction, which faults in the second turn. */
APART void t_loop(const char *pointer, int call)
{
    (void)call;
    __asm__ volatile(
        PICK("1: lb x5, 0(%0); addi %0, %0, 1; bnez x5, 1b", "1: ldrb w5, [%0], 1; cbnz w5, 1b")
        : "+r"(pointer)
        :
        : "x5", "memory");
}

int main(void)
{
    char *before =
        mmap(NULL, 2UL * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page = before + PAGE;
    page[-1] = 1;
    mprotect(page, PAGE, PROT_NONE);
    signal(SIGSEGV, allow);
    int sum = t_first(page, 1);
    sum += t_first(page, 2);
    sum += t_first(page + PICK(0, (5UL << 56)), 3);
    mprotect(page, PAGE, PROT_NONE);
    t_loop(page - 1, 4);
    return sum;
}
