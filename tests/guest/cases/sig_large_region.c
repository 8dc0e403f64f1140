// flags: -O2 -static -mno-relax
// A fault is precise in the largest regions, whose 3,000 loads all have different stop maps.
#include "check.h"

#include <ucontext.h>

/* One loop. It gives most registers values that only a fault can see, loads the rest from sp in
 * turn, and then overwrites them all. Its last load is from s0, which counts down to its fault. */
#define INTEGERS "1,5,6,7,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define LOADED "6,7,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define FLOATS "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define EACH(list, insn) ".irp r," list "\n" insn "\n.endr\n"
/* clang-format off */
#define LOOP(name)                                              \
    void name(const char *first, u64 word);                     \
    __asm__(".text; .type " #name ",@function; " #name ":\n"    \
            "mv s0, a0\n addi sp, sp, -16\n sd a1, 0(sp)\n"     \
            "fmv.d.x f0, a1\n j 1f\n"                           \
            "1:\n"                                              \
            EACH(INTEGERS, "li x\\r, \\r")                      \
            EACH(FLOATS, "fmv.d f\\r, f0")                      \
            ".rept 200\n" EACH(LOADED, "ld x\\r, 0(sp)") ".endr\n" \
            "lb zero, 0(s0)\n"                                  \
            EACH(INTEGERS, "li x\\r, 0")                        \
            EACH(FLOATS, "fmv.d.x f\\r, zero")                  \
            "addi s0, s0, -1\n j 1b")
/* clang-format on */

LOOP(first_loop);
LOOP(second_loop);
LOOP(third_loop);

enum { WORD = 0x1234 };

static sigjmp_buf caught;
static mcontext_t seen;

static void catch_fault(UNUSED int sig, UNUSED siginfo_t *info, void *context)
{
    seen = ((ucontext_t *)context)->uc_mcontext;
    siglongjmp(caught, 1);
}

static void run(void (*loop)(const char *, u64), const char *start)
{
    if (!sigsetjmp(caught, 1))
        loop(start, WORD);
    int wrong = 0;
    for (u64 r = 9; r < 32; r++)
        wrong += seen.__gregs[r] != (r < 19 ? r : WORD) || seen.__fpregs.__d.__f[r] != WORD;
    check("wrong registers", wrong, 0);
}

int main(void)
{
    char *memory = pages(3, PROT_READ);
    mprotect(memory, PAGE, PROT_NONE);
    on_signal(SIGSEGV, catch_fault, 0);
    run(first_loop, memory + 2 * PAGE + 100);
    run(second_loop, memory + 2 * PAGE + 100);
    run(third_loop, memory + 2 * PAGE + 100);
    return done();
}
