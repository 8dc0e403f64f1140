/* Runs one instruction on raw register images a, b, c (in ft0, ft1, ft2; a also in t1)
 * and checks the result and fflags. F reads the result from ft3, X from t0. */
#include "check.h"

enum { NX = 1, UF = 2, OF = 4, DZ = 8, NV = 16 };
#define BOX(x) (0xffffffff00000000ul | (x))
#define NAN_S BOX(0x7fc00000)
#define NAN_D 0x7ff8000000000000ul
#define ONE_D 0x3ff0000000000000ul
#define INF_D 0x7ff0000000000000ul
#define NEG_D 0x8000000000000000ul

static inline void check_fp(const char *insn, const char *why, u64 r, u64 want, u64 fl, u64 wantfl)
{
    int bad = r != want || fl != wantfl;
    failures += bad;
    if (bad || !quiet)
        printf("%s (%s): %016lx flags %02lx", insn, why, r, fl);
    if (bad)
        printf(", WANT %016lx flags %02lx", want, wantfl);
    if (bad || !quiet)
        putchar('\n');
}

#define FP_RUN(fetch, why, insn, a, b, c, want, wantfl)                              \
    do {                                                                             \
        u64 r_, f_;                                                                  \
        __asm__ volatile("mv t1,%2; fmv.d.x ft0,%2; fmv.d.x ft1,%3; fmv.d.x ft2,%4;" \
                         "fsflags zero;" insn "; frflags %1;" fetch                  \
                         : "=r"(r_), "=r"(f_)                                        \
                         : "r"((u64)(a)), "r"((u64)(b)), "r"((u64)(c))               \
                         : "t0", "t1", "ft0", "ft1", "ft2", "ft3", "memory");        \
        check_fp(insn, why, r_, want, f_, wantfl);                                   \
    } while (0)

#define F(...) FP_RUN("fmv.x.d %0,ft3", __VA_ARGS__)
#define X(...) FP_RUN("mv %0,t0", __VA_ARGS__)
