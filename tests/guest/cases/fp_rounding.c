// flags: -O2 -static
// All five rounding modes, named in the instruction (while frm holds another) and taken from frm.
#include "fp.h"

#define MODE(K, n, rm, why, insn, a, b, want, fl)       \
    __asm__ volatile("fsrm %0" : : "r"(((n) + 2) % 5)); \
    K(why, insn "," rm, a, b, 0, want, fl);             \
    __asm__ volatile("fsrm %0" : : "r"(n));             \
    K(why ", frm=" rm, insn ",dyn", a, b, 0, want, fl);
// The five results are base plus the step given for each mode.
#define ALL(K, why, insn, a, b, fl, base, rne, rtz, rdn, rup, rmm) \
    MODE(K, 0, "rne", why, insn, a, b, (base) + (rne), fl)         \
    MODE(K, 1, "rtz", why, insn, a, b, (base) + (rtz), fl)         \
    MODE(K, 2, "rdn", why, insn, a, b, (base) + (rdn), fl)         \
    MODE(K, 3, "rup", why, insn, a, b, (base) + (rup), fl)         \
    MODE(K, 4, "rmm", why, insn, a, b, (base) + (rmm), fl)

static void one_round(void)
{
    const u64 one = BOX(0x3f800000), max = BOX(0x7f7fffff), minus1 = NEG_D | ONE_D;
    ALL(F, "tie", "fadd.s ft3,ft0,ft1", one, BOX(0x33800000), NX, one, 0, 0, 0, 1, 1)
    ALL(F, "below tie", "fadd.s ft3,ft0,ft1", one, BOX(0x32800000), NX, one, 0, 0, 0, 1, 0)
    ALL(F, "negative tie", "fadd.d ft3,ft0,ft1", minus1, 0xbca0000000000000, NX, minus1, 0, 0, 1, 0,
        1)
    ALL(F, "2^25+2", "fcvt.s.w ft3,t1", (1 << 25) + 2, 0, NX, BOX(0x4c000000), 0, 0, 0, 1, 1)
    ALL(X, "-6.5", "fcvt.w.d t0,ft0", 0xc01a000000000000, 0, NX, -6l, 0, 0, -1, 0, -1)
    ALL(F, "x-x", "fsub.d ft3,ft0,ft0", ONE_D, 0, 0, 0, 0, 0, NEG_D, 0, 0)
    ALL(F, "overflow", "fmul.s ft3,ft0,ft1", max, BOX(0x40000000), OF | NX, max, 1, 0, 0, 1, 1)
    __asm__ volatile("fsrm zero");
}

int main(void)
{
    repeat(one_round);
    return done();
}
