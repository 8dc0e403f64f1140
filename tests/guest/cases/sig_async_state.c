// flags: -O2 -static
// Timer signals reach a loop that makes no system call, and leave its registers, fcsr and stack
// intact.
#include "check.h"

static volatile int ticks;
#define XREGS "t1,t2,t3,t4,t5,t6,a2,a3,a4,a5,a6,a7"
#define FREGS "ft0,ft1,ft2,ft3,ft8,ft11,fa0,fa7"
#define CLOBBERS                                                                                \
    "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a2", "a3", "a4", "a5", "a6", "a7", "ft0", "ft1", \
        "ft2", "ft3", "ft8", "ft11", "fa0", "fa7", "memory"
static void tick(UNUSED int sig, UNUSED siginfo_t *si, UNUSED void *uc)
{
    __asm__ volatile(".irp r," XREGS "\n li \\r,-1\n .endr\n .irp r," FREGS
                     "\n fmv.d.x \\r,zero\n .endr\n"
                     "fsrmi 1; fdiv.d ft0,ft0,ft0"
                     :
                     :
                     : CLOBBERS);
    ticks++;
}

// Keeps every register in step with one counter until the next tick; returns any differing bits.
static u64 __attribute__((noinline)) hold(void)
{
    u64 bad = 0, n = 0;
    __asm__ volatile("li t0,0x61; fscsr t0\n .irp r," XREGS "\n li \\r,0\n .endr\n"
                     "1: addi %1,%1,1\n .irp r," XREGS "\n addi \\r,\\r,1\n .endr\n"
                     ".irp r," FREGS "\n fmv.d.x \\r,%1\n .endr\n j 2f\n 2:\n"
                     ".irp r," XREGS "\n xor t0,\\r,%1; or %0,%0,t0\n .endr\n"
                     ".irp r," FREGS "\n fmv.x.d t0,\\r; xor t0,t0,%1; or %0,%0,t0\n .endr\n"
                     "lw t0,0(%2); beq t0,%3,1b; frcsr t0; xori t0,t0,0x61; or %0,%0,t0; fscsr zero"
                     : "+&r"(bad), "+&r"(n)
                     : "r"(&ticks), "r"((long)ticks)
                     : CLOBBERS);
    return bad;
}

int main(void)
{
    u64 regs = 0, stack = 0;
    on_signal(SIGALRM, tick, 0);
    tick_every(1000);
    for (int i = 0; i < 200; i++) {
        int words = 1 + i % 5 * 700;
        volatile u64 live[words];
        for (int j = 0; j < words; j++)
            live[j] = ~(u64)j;
        regs |= hold();
        for (int j = 0; j < words; j++)
            stack |= live[j] ^ ~(u64)j;
    }
    tick_every(0);
    check("damaged register bits", regs, 0);
    check("damaged stack bits", stack, 0);
    return done();
}
