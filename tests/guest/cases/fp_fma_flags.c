// flags: -O2 -static
// Fused operations round once, after negation. NaN results are canonical, tininess is
// judged after rounding, and flags accumulate.
#include "fp.h"

static void one_round(void)
{
    const u64 minus1 = NEG_D | ONE_D, tiny = 0x3c30000000000000, norm = BOX(0x00800000);
    F("inf*0+qNaN", "fmadd.d ft3,ft0,ft1,ft2", INF_D, 0, NAN_D | 9, NAN_D, NV);
    F("1*0-qNaN", "fmsub.d ft3,ft0,ft1,ft2", ONE_D, 0, NAN_D | 9, NAN_D, 0);
    F("1*1+inf", "fmadd.d ft3,ft0,ft1,ft2", ONE_D, ONE_D, INF_D, INF_D, 0);
    F("inf*1-inf", "fmsub.d ft3,ft0,ft1,ft2", INF_D, ONE_D, INF_D, NAN_D, NV);
    F("one rounding", "fmsub.d ft3,ft0,ft1,ft2", ONE_D + 1, ONE_D - 2, ONE_D, 0xb970000000000000,
      0);
    F("-1-2^-60", "fnmadd.d ft3,ft0,ft1,ft2,rup", ONE_D, ONE_D, tiny, minus1, NX);
    F("-1-2^-60", "fnmadd.d ft3,ft0,ft1,ft2,rdn", ONE_D, ONE_D, tiny, minus1 + 1, NX);
    F("exact zero", "fnmadd.d ft3,ft0,ft1,ft2,rne", ONE_D, ONE_D, minus1, 0, 0);
    F("exact zero", "fnmsub.d ft3,ft0,ft1,ft2,rne", ONE_D, ONE_D, ONE_D, 0, 0);
    F("not tiny once rounded", "fmul.s ft3,ft0,ft1,rne", norm + 1, BOX(0x3f7ffffe), 0, norm, NX);
    F("tiny once rounded", "fmul.s ft3,ft0,ft1,rtz", norm + 1, BOX(0x3f7ffffe), 0, norm - 1,
      UF | NX);
    F("tiny, delivered normal", "fmul.s ft3,ft0,ft1,rne", norm, BOX(0x3f7fffff), 0, norm, UF | NX);
    F("exact subnormal", "fmul.s ft3,ft0,ft1", norm, BOX(0x3f000000), 0, BOX(0x00400000), 0);
    F("-0", "fsqrt.d ft3,ft0", NEG_D, 0, 0, NEG_D, 0);
    F("-1", "fsqrt.d ft3,ft0", minus1, 0, 0, NAN_D, NV);
    F("0/0", "fdiv.d ft3,ft0,ft0", 0, 0, 0, NAN_D, NV);
    F("flags add up", "fdiv.d ft3,ft0,ft1; fadd.d ft3,ft0,ft2", ONE_D, 0, tiny, ONE_D, DZ | NX);
    F("cleared flag stays clear", "fdiv.d ft3,ft0,ft1; csrci fflags,8; fadd.d ft3,ft0,ft1", ONE_D,
      0, 0, ONE_D, 0);
}

int main(void)
{
    repeat(one_round);
    return done();
}
