// flags: -O2 -static
// NZCV borrowed from the host or worked out lazily: C as x86's borrow, a lost carry-in, the wrong
// width, flags that an instruction should clear or leave. Values follow the manual's AddWithCarry.
#include "cases/check.h"
enum { N = 8, Z = 4, C = 2, V = 1 };
#define TOP (1UL << 63)
/* NZCV after `code`, which starts with the flags `in` and has a in %2 and b in %3. */
#define FLAGS(code, in, a, b)                                             \
    ({                                                                    \
        u64 out;                                                          \
        asm volatile("msr nzcv, %1\n" code "\n mrs %0, nzcv"              \
                     : "=r"(out)                                          \
                     : "r"((u64)(in) << 28), "r"((u64)(a)), "r"((u64)(b)) \
                     : "x0", "x8", "v0", "cc");                           \
        out >> 28;                                                        \
    })

static void checks(void)
{
    check("subs, no borrow", FLAGS("subs x0, %2, %3", 0, 5, 5), Z | C);
    check("subs, borrow", FLAGS("subs x0, %2, %3", C, 0, 1), N);
    check("subs of the lowest number", FLAGS("subs x0, %2, %3", 0, 0, TOP), N | V);
    check("cmp with 0 sets C", FLAGS("cmp %2, #0", 0, 7, 0), C);
    check("cmn with 0 clears C", FLAGS("cmn %2, #0", C, 7, 0), 0);
    check("32-bit overflow", FLAGS("adds w0, %w2, %w3", 0, 0x17fffffff, 1), N | V);
    check("32-bit carry", FLAGS("adds w0, %w2, %w3", 0, 0xffffffff, 1), Z | C);
    check("adcs where b + C wraps", FLAGS("adcs x0, %2, %3", C, 5, -1), C);
    check("sbcs of equals, C set", FLAGS("sbcs x0, %2, %3", C, 9, 9), Z | C);
    check("sbcs of equals, C clear", FLAGS("sbcs x0, %2, %3", 0, 9, 9), N);
    check("adc leaves the flags", FLAGS("adc x0, %2, %3", V, -1, 1), V);
    check("ands clears C and V", FLAGS("ands x0, %2, %3", C | V, TOP, TOP), N);
    check("ccmp, condition false", FLAGS("ccmp %2, %3, #3, hi", 0, 1, 2), C | V);
    check("ccmp, condition true", FLAGS("ccmp %2, %3, #3, hi", C, 1, 2), N);
    check("fcmp, unordered", FLAGS("fmov d0, %2\n fcmp d0, d0", 0, -1, 0), C | V);
    check("N with Z, over a jump and getpid",
          FLAGS("adr x0, 1f\n br x0\n 1: mov x8, #172\n svc #0", N | Z, 0, 0), N | Z);
}

int main(void)
{
    repeat(checks);
    return done();
}
