// flags: -O2 -static -march=armv8.2-a
// A signal between any two blocks of a hot loop changes nothing that the loop can see: flags that
// are read a block later, floats that are not yet vectors, FPCR's modes, FPSR and a reservation.
#include "cases/check.h"

enum { SIGNALS = 200, TURNS = 5000, FZ_DN_AND_UP = 0x3400000 };

typedef struct {
    u64 vectors[8], sum, status, counter;
} Result;

static volatile int signals;

static void handler(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    static u64 other;
    asm volatile("msr fpcr, %1; msr fpsr, %1; msr nzcv, %1; ldxr x9, %0;"
                 "movi v0.16b, 1; movi v1.16b, 2; movi v2.16b, 3; movi v3.16b, 4"
                 :
                 : "Q"(other), "r"(signals++ % 2 ? -1L : 0)
                 : "x9", "v0", "v1", "v2", "v3", "cc");
}

static Result work(u64 mode)
{
    Result result = {0};
    asm volatile("msr fpcr, %3; msr fpsr, xzr; mov x9, %4; movi v3.4s, 1;"
                 "fmov v0.4s, 1.5; fmov v1.4s, 0.875; fmov v2.2d, 3.0; cmp x9, 0;"
                 "1: adc %0, %0, x9; fmul s0, s0, s1; fadd d2, d2, d0; ccmp x9, 7, 5, hi;"
                 "   tbz x9, 1, 2f; fcmp s0, s1; sqadd v3.4s, v3.4s, v3.4s; b 3f;"
                 "2: ldxr x10, %2; add x10, x10, 1; b 4f;"
                 "4: stxr w11, x10, %2; cbnz w11, 2b; adds %0, %0, %0;"
                 "3: cinc %0, %0, vs; fcsel s0, s0, s1, ne; sub x9, x9, 1; cbnz x9, 1b;"
                 "st1 {v0.2d-v3.2d}, [%5]; mrs %1, fpsr; mrs x9, fpcr; orr %1, %1, x9, lsl 32;"
                 "msr fpcr, xzr"
                 : "+&r"(result.sum), "=&r"(result.status), "+Q"(result.counter)
                 : "r"(mode), "i"(TURNS), "r"(result.vectors)
                 : "x9", "x10", "x11", "v0", "v1", "v2", "v3", "cc", "memory");
    return result;
}

static void try_mode(const char *name, u64 mode)
{
    Result calm = work(mode), disturbed = calm;
    signals = 0;
    tick_every(200);
    while (signals < SIGNALS && !memcmp(&calm, &disturbed, sizeof calm))
        disturbed = work(mode);
    tick_every(0);
    check(name, !memcmp(&calm, &disturbed, sizeof calm), 1);
    check("  increments", disturbed.counter, TURNS / 2);
}

int main(void)
{
    on_signal(SIGALRM, handler, 0);
    try_mode("usual", 0);
    try_mode("flushing", FZ_DN_AND_UP);
    return done();
}
