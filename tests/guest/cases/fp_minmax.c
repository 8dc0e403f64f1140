// flags: -O2 -static
// fmin and fmax prefer a number to a NaN and order -0 below +0. They and feq raise NV for
// signalling NaNs only; flt and fle raise it for any NaN.
#include "fp.h"

static void one_round(void)
{
    const u64 snan = INF_D | 0x77, qnan = NEG_D | NAN_D | 0x77, five = BOX(0x40a00000);
    F("qNaN, 1", "fmin.d ft3,ft0,ft1", qnan, ONE_D, 0, ONE_D, 0);
    F("1, qNaN", "fmin.d ft3,ft0,ft1", ONE_D, qnan, 0, ONE_D, 0);
    F("sNaN, 1", "fmax.d ft3,ft0,ft1", snan, ONE_D, 0, ONE_D, NV);
    F("5, sNaN", "fmax.s ft3,ft0,ft1", five, BOX(0x7fa00000), 0, five, NV);
    F("qNaN, 5", "fmin.s ft3,ft0,ft1", BOX(0x7fc00123), five, 0, five, 0);
    F("qNaN, qNaN", "fmax.d ft3,ft0,ft1", qnan, qnan, 0, NAN_D, 0);
    F("qNaN, sNaN", "fmin.d ft3,ft0,ft1", qnan, snan, 0, NAN_D, NV);
    F("+0, -0", "fmin.d ft3,ft0,ft1", 0, NEG_D, 0, NEG_D, 0);
    F("-0, +0", "fmin.d ft3,ft0,ft1", NEG_D, 0, 0, NEG_D, 0);
    F("+0, -0", "fmax.d ft3,ft0,ft1", 0, NEG_D, 0, 0, 0);
    F("-0, +0", "fmax.d ft3,ft0,ft1", NEG_D, 0, 0, 0, 0);
    X("qNaN", "feq.d t0,ft0,ft0", qnan, 0, 0, 0, 0);
    X("sNaN", "feq.d t0,ft0,ft1", snan, ONE_D, 0, 0, NV);
    X("qNaN", "flt.d t0,ft0,ft1", qnan, ONE_D, 0, 0, NV);
    X("-0, +0", "flt.d t0,ft0,ft1", NEG_D, 0, 0, 0, 0);
    X("-0, +0", "feq.d t0,ft0,ft1", NEG_D, 0, 0, 1, 0);
    F("payload kept", "fneg.d ft3,ft0", snan, 0, 0, NEG_D | snan, 0);
}

int main(void)
{
    repeat(one_round);
    return done();
}
