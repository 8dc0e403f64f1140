// flags: -O2 -static
// Division never traps. Word forms read only the low halves and sign-extend their result.
#include "check.h"

// Each case runs with unknown operands and again with constants loaded in the same block.
#define T(op, a, b, want)                                            \
    do {                                                             \
        volatile u64 x = (a), y = (b);                               \
        u64 r, k;                                                    \
        __asm__ volatile(op " %0,%1,%2" : "=r"(r) : "r"(x), "r"(y)); \
        __asm__ volatile("li t0,%1; li %0,%2;" op " %0,t0,%0"        \
                         : "=r"(k)                                   \
                         : "i"((long)(a)), "i"((long)(b))            \
                         : "t0");                                    \
        check(op " " #a " " #b, r, want);                            \
        check("  constant operands", k, want);                       \
    } while (0)

static void one_round(void)
{
    T("div", INT64_MIN, -1, INT64_MIN);
    T("rem", INT64_MIN, -1, 0);
    T("div", -1, INT64_MIN, 0);
    T("div", 91, -1, -91);
    T("divu", INT64_MIN, -1, 0);
    T("div", -91, 0, -1);
    T("divu", 91, 0, -1);
    T("rem", -91, 0, -91);
    T("remu", 91, 0, 91);
    T("rem", -91, 8, -3);
    T("divw", 0x580000000, 0xffffffff, INT32_MIN);
    T("remw", 0x580000000, 0xffffffff, 0);
    T("divw", 91, 0x100000000, -1);
    T("divuw", 91, 0x100000000, -1);
    T("remw", 0x1fffffffb, 0, -5);
    T("remuw", 0x1fffffffb, 0x100000000, -5);
    T("divuw", 0xfffffffb, 1, -5);
    T("mulhsu", -1, -1, -1);
    T("mulhu", -1, -1, -2);
    T("mulh", INT64_MIN, INT64_MIN, 1ul << 62);
}

int main(void)
{
    repeat(one_round);
    return done();
}
