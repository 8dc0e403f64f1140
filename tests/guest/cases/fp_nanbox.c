// flags: -O2 -static
// Single-precision results fill the upper register half with ones. An operand without
// those ones reads as the canonical NaN, except in moves and stores, which take raw bits.
#include "fp.h"

static void one_round(void)
{
    const u64 bare = 0x40400000, almost = 0xfffffffe40400000, p15 = BOX(0x3fc00000);
    u64 cell = 0;
    F("result boxed", "fadd.s ft3,ft0,ft1", p15, BOX(0x40100000), 0, BOX(0x40700000), 0);
    F("result boxed", "fcvt.s.d ft3,ft0", 0x3ff8000000000000, 0, 0, p15, 0);
    F("result boxed", "fmv.w.x ft3,t1", 0x123456783fc00000, 0, 0, p15, 0);
    F("raw store, boxed load", "fsw ft1,0(t1); flw ft3,0(t1)", &cell, bare, 0, BOX(bare), 0);
    X("raw move", "fmv.x.w t0,ft0", 0x12345678bfc00000, 0, 0, 0xffffffffbfc00000, 0);
    F("unboxed", "fmul.s ft3,ft0,ft1", bare, p15, 0, NAN_S, 0);
    F("one box bit clear", "fsqrt.s ft3,ft0", almost, 0, 0, NAN_S, 0);
    F("unboxed addend", "fmadd.s ft3,ft0,ft1,ft2", p15, p15, bare, NAN_S, 0);
    F("unboxed magnitude", "fsgnj.s ft3,ft0,ft1", bare, BOX(0xbfc00000), 0, BOX(0xffc00000), 0);
    F("unboxed sign", "fsgnj.s ft3,ft0,ft1", BOX(0xbfc00000), 0xbfc00000, 0, p15, 0);
    F("unboxed", "fmv.s ft3,ft0", bare, 0, 0, NAN_S, 0);
    F("unboxed", "fmax.s ft3,ft0,ft1", bare, p15, 0, p15, 0);
    F("unboxed", "fcvt.d.s ft3,ft0", bare, 0, 0, NAN_D, 0);
    X("unboxed", "fclass.s t0,ft0", bare, 0, 0, 0x200, 0);
    X("unboxed", "feq.s t0,ft0,ft0", bare, 0, 0, 0, 0);
    X("unboxed", "fle.s t0,ft0,ft0", bare, 0, 0, 0, NV);
    X("unboxed", "fcvt.w.s t0,ft0", bare, 0, 0, 0x7fffffff, NV);
    F("boxed single as double", "fadd.d ft3,ft0,ft1", p15, ONE_D, 0, NAN_D, 0);
}

int main(void)
{
    repeat(one_round);
    return done();
}
