// A signal ends a tree of 2^50 calls that has no loop and goes only forwards.
#include "check.h"
#include "pick.h"

/* Each level calls the next once for each of its arguments that is not zero. */
#define LEVEL                                         \
    PICK("1: addi sp, sp, -16\n sd ra, 0(sp)\n"       \
         "   beqz a0, 2f\n jal 1f\n"                  \
         "2: beqz a1, 2f\n jal 1f\n"                  \
         "2: ld ra, 0(sp)\n addi sp, sp, 16\n ret\n", \
         "1: str x30, [sp, -16]!\n"                   \
         "   cbz x0, 2f\n bl 1f\n"                    \
         "2: cbz x1, 2f\n bl 1f\n"                    \
         "2: ldr x30, [sp], 16\n ret\n")
void tree(long first, long second);
__asm__(".text; .type tree,@function; tree:\n"
        ".rept 50\n" LEVEL ".endr\n"
        "1: ret");

static void finish(int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    check("signal", sig, SIGALRM);
    _exit(done());
}

int main(void)
{
    /* Afterwards all its code is hot and linked, so that it has no need of the dispatcher. */
    for (int turn = 0; turn < 100000; turn++)
        tree(turn & 1, ~turn & 1);
    on_signal(SIGALRM, finish, 0);
    tick_every(50000);
    tree(1, 1);
    return 1;
}
