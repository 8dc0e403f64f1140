/* The vector instructions: V 1.0, Zvbb, Zvfhmin and Zvfh. The decoder, the disassembler, the rules
 * of what is reserved and the plain meaning all derive from these tables.
 *
 * A row gives a name, the mnemonic, the encoding's bits 31 to 15, the values of funct3 that it has
 * (RvvForm), and its shape. In the mnemonic,
 *
 *     ?  is the form's letter: v, x, i or f     %  the width in the encoding, in bits
 *     #  a count of whole registers             *  "seg" and the number of fields, if that is not 1
 *
 * The shape has a letter for each of vd, vs2 and vs1. In a scalar form, the scalar is vs1.
 *
 *     v      a group of elements of SEW bits    w    of twice SEW
 *     2 4 8  of SEW divided by that             h e  of 16 bits, and of the width in the encoding
 *     s S    element 0, of SEW and twice SEW    m    a mask
 *     x f    an integer or a float register     r    whole registers           -  nothing */
#ifndef EMU_RISCV_VECTOR_INSNS_H
#define EMU_RISCV_VECTOR_INSNS_H

/* clang-format off */
/* These rows go on with their RvvTraits, the walk over the elements (compute.c), and what one
 * element becomes, in the terms of element.h: a is from vs2, b from vs1 and d from vd; sa and sb are
 * a and b as signed numbers, and i is the index. In a fold, b is the result so far.
 *
 *                                         funct6 vm vs2  vs1 */
#define RVV_COMPUTATIONS(X) \
    /* Integers */ \
    X(ADD,          "vadd.v?",           "000000 . ..... .....", IV|IX|II, "vvv", 0,          each,    a + b) \
    X(SUB,          "vsub.v?",           "000010 . ..... .....", IV|IX,    "vvv", 0,          each,    a - b) \
    X(RSUB,         "vrsub.v?",          "000011 . ..... .....", IX|II,    "vvv", 0,          each,    b - a) \
    X(MINU,         "vminu.v?",          "000100 . ..... .....", IV|IX,    "vvv", 0,          each,    MIN(a, b)) \
    X(MIN,          "vmin.v?",           "000101 . ..... .....", IV|IX,    "vvv", 0,          each,    MIN(sa, sb)) \
    X(MAXU,         "vmaxu.v?",          "000110 . ..... .....", IV|IX,    "vvv", 0,          each,    MAX(a, b)) \
    X(MAX,          "vmax.v?",           "000111 . ..... .....", IV|IX,    "vvv", 0,          each,    MAX(sa, sb)) \
    X(AND,          "vand.v?",           "001001 . ..... .....", IV|IX|II, "vvv", 0,          each,    a & b) \
    X(OR,           "vor.v?",            "001010 . ..... .....", IV|IX|II, "vvv", 0,          each,    a | b) \
    X(XOR,          "vxor.v?",           "001011 . ..... .....", IV|IX|II, "vvv", 0,          each,    a ^ b) \
    X(SLL,          "vsll.v?",           "100101 . ..... .....", IV|IX|II, "vvv", UIMM,       each,    a << shift(e)) \
    X(SRL,          "vsrl.v?",           "101000 . ..... .....", IV|IX|II, "vvv", UIMM,       each,    a >> shift(e)) \
    X(SRA,          "vsra.v?",           "101001 . ..... .....", IV|IX|II, "vvv", UIMM,       each,    sa >> shift(e)) \
    X(NSRL,         "vnsrl.w?",          "101100 . ..... .....", IV|IX|II, "vwv", UIMM,       each,    a >> shift(e)) \
    X(NSRA,         "vnsra.w?",          "101101 . ..... .....", IV|IX|II, "vwv", UIMM,       each,    sa >> shift(e)) \
    X(ADC,          "vadc.v?m",          "010000 0 ..... .....", IV|IX|II, "vvv", CARRY,      each,    a + b + e->carry) \
    X(MADC,         "vmadc.v?m",         "010001 0 ..... .....", IV|IX|II, "mvv", CARRY,      each,    ((Wide)a + b + e->carry) >> e->bits) \
    X(MADC_PLAIN,   "vmadc.v?",          "010001 1 ..... .....", IV|IX|II, "mvv", 0,          each,    ((Wide)a + b) >> e->bits) \
    X(SBC,          "vsbc.v?m",          "010010 0 ..... .....", IV|IX,    "vvv", CARRY,      each,    a - b - e->carry) \
    X(MSBC,         "vmsbc.v?m",         "010011 0 ..... .....", IV|IX,    "mvv", CARRY,      each,    a < (Wide)b + e->carry) \
    X(MSBC_PLAIN,   "vmsbc.v?",          "010011 1 ..... .....", IV|IX,    "mvv", 0,          each,    a < b) \
    X(MERGE,        "vmerge.v?m",        "010111 0 ..... .....", IV|IX|II, "vvv", CARRY,      each,    e->carry ? b : a) \
    X(MOVE,         "vmv.v.?",           "010111 1 00000 .....", IV|IX|II, "v-v", 0,          each,    b) \
    X(MSEQ,         "vmseq.v?",          "011000 . ..... .....", IV|IX|II, "mvv", 0,          each,    a == b) \
    X(MSNE,         "vmsne.v?",          "011001 . ..... .....", IV|IX|II, "mvv", 0,          each,    a != b) \
    X(MSLTU,        "vmsltu.v?",         "011010 . ..... .....", IV|IX,    "mvv", 0,          each,    a < b) \
    X(MSLT,         "vmslt.v?",          "011011 . ..... .....", IV|IX,    "mvv", 0,          each,    sa < sb) \
    X(MSLEU,        "vmsleu.v?",         "011100 . ..... .....", IV|IX|II, "mvv", 0,          each,    a <= b) \
    X(MSLE,         "vmsle.v?",          "011101 . ..... .....", IV|IX|II, "mvv", 0,          each,    sa <= sb) \
    X(MSGTU,        "vmsgtu.v?",         "011110 . ..... .....", IX|II,    "mvv", 0,          each,    a > b) \
    X(MSGT,         "vmsgt.v?",          "011111 . ..... .....", IX|II,    "mvv", 0,          each,    sa > sb) \
    X(ZEXT8,        "vzext.vf8",         "010010 . ..... 00010", MV,       "v8-", 0,          each,    a) \
    X(SEXT8,        "vsext.vf8",         "010010 . ..... 00011", MV,       "v8-", 0,          each,    sa) \
    X(ZEXT4,        "vzext.vf4",         "010010 . ..... 00100", MV,       "v4-", 0,          each,    a) \
    X(SEXT4,        "vsext.vf4",         "010010 . ..... 00101", MV,       "v4-", 0,          each,    sa) \
    X(ZEXT2,        "vzext.vf2",         "010010 . ..... 00110", MV,       "v2-", 0,          each,    a) \
    X(SEXT2,        "vsext.vf2",         "010010 . ..... 00111", MV,       "v2-", 0,          each,    sa) \
    X(DIVU,         "vdivu.v?",          "100000 . ..... .....", MV|MX,    "vvv", 0,          each,    b ? a / b : UINT64_MAX) \
    X(DIV,          "vdiv.v?",           "100001 . ..... .....", MV|MX,    "vvv", 0,          each,    b ? (Wide)sa / sb : -1) \
    X(REMU,         "vremu.v?",          "100010 . ..... .....", MV|MX,    "vvv", 0,          each,    b ? a % b : a) \
    X(REM,          "vrem.v?",           "100011 . ..... .....", MV|MX,    "vvv", 0,          each,    b ? (Wide)sa % sb : sa) \
    X(MULHU,        "vmulhu.v?",         "100100 . ..... .....", MV|MX,    "vvv", HIGH,       each,    (unsigned __int128)a * b >> e->bits) \
    X(MUL,          "vmul.v?",           "100101 . ..... .....", MV|MX,    "vvv", 0,          each,    a * b) \
    X(MULHSU,       "vmulhsu.v?",        "100110 . ..... .....", MV|MX,    "vvv", HIGH,       each,    (Wide)sa * b >> e->bits) \
    X(MULH,         "vmulh.v?",          "100111 . ..... .....", MV|MX,    "vvv", HIGH,       each,    (Wide)sa * sb >> e->bits) \
    X(MADD,         "vmadd.v?",          "101001 . ..... .....", MV|MX,    "vvv", READS_VD,   each,    a + b * d) \
    X(NMSUB,        "vnmsub.v?",         "101011 . ..... .....", MV|MX,    "vvv", READS_VD,   each,    a - b * d) \
    X(MACC,         "vmacc.v?",          "101101 . ..... .....", MV|MX,    "vvv", READS_VD,   each,    d + a * b) \
    X(NMSAC,        "vnmsac.v?",         "101111 . ..... .....", MV|MX,    "vvv", READS_VD,   each,    d - a * b) \
    X(WADDU,        "vwaddu.v?",         "110000 . ..... .....", MV|MX,    "wvv", 0,          each,    a + b) \
    X(WADD,         "vwadd.v?",          "110001 . ..... .....", MV|MX,    "wvv", 0,          each,    sa + sb) \
    X(WSUBU,        "vwsubu.v?",         "110010 . ..... .....", MV|MX,    "wvv", 0,          each,    a - b) \
    X(WSUB,         "vwsub.v?",          "110011 . ..... .....", MV|MX,    "wvv", 0,          each,    sa - sb) \
    X(WADDU_W,      "vwaddu.w?",         "110100 . ..... .....", MV|MX,    "wwv", 0,          each,    a + b) \
    X(WADD_W,       "vwadd.w?",          "110101 . ..... .....", MV|MX,    "wwv", 0,          each,    a + sb) \
    X(WSUBU_W,      "vwsubu.w?",         "110110 . ..... .....", MV|MX,    "wwv", 0,          each,    a - b) \
    X(WSUB_W,       "vwsub.w?",          "110111 . ..... .....", MV|MX,    "wwv", 0,          each,    a - sb) \
    X(WMULU,        "vwmulu.v?",         "111000 . ..... .....", MV|MX,    "wvv", 0,          each,    a * b) \
    X(WMULSU,       "vwmulsu.v?",        "111010 . ..... .....", MV|MX,    "wvv", 0,          each,    sa * b) \
    X(WMUL,         "vwmul.v?",          "111011 . ..... .....", MV|MX,    "wvv", 0,          each,    sa * sb) \
    X(WMACCU,       "vwmaccu.v?",        "111100 . ..... .....", MV|MX,    "wvv", READS_VD,   each,    d + a * b) \
    X(WMACC,        "vwmacc.v?",         "111101 . ..... .....", MV|MX,    "wvv", READS_VD,   each,    d + sa * sb) \
    X(WMACCUS,      "vwmaccus.v?",       "111110 . ..... .....", MX,       "wvv", READS_VD,   each,    d + sa * b) \
    X(WMACCSU,      "vwmaccsu.v?",       "111111 . ..... .....", MV|MX,    "wvv", READS_VD,   each,    d + a * sb) \
    /* Fixed point */ \
    X(SADDU,        "vsaddu.v?",         "100000 . ..... .....", IV|IX|II, "vvv", CLIPS,      each,    clip_unsigned(e, (Wide)a + b)) \
    X(SADD,         "vsadd.v?",          "100001 . ..... .....", IV|IX|II, "vvv", CLIPS,      each,    clip(e, (Wide)sa + sb)) \
    X(SSUBU,        "vssubu.v?",         "100010 . ..... .....", IV|IX,    "vvv", CLIPS,      each,    clip_unsigned(e, (Wide)a - b)) \
    X(SSUB,         "vssub.v?",          "100011 . ..... .....", IV|IX,    "vvv", CLIPS,      each,    clip(e, (Wide)sa - sb)) \
    X(AADDU,        "vaaddu.v?",         "001000 . ..... .....", MV|MX,    "vvv", 0,          each,    round_off(e, (Wide)a + b, 1)) \
    X(AADD,         "vaadd.v?",          "001001 . ..... .....", MV|MX,    "vvv", 0,          each,    round_off(e, (Wide)sa + sb, 1)) \
    X(ASUBU,        "vasubu.v?",         "001010 . ..... .....", MV|MX,    "vvv", 0,          each,    round_off(e, (Wide)a - b, 1)) \
    X(ASUB,         "vasub.v?",          "001011 . ..... .....", MV|MX,    "vvv", 0,          each,    round_off(e, (Wide)sa - sb, 1)) \
    X(SMUL,         "vsmul.v?",          "100111 . ..... .....", IV|IX,    "vvv", CLIPS|HIGH, each,    clip(e, round_off(e, (Wide)sa * sb, e->bits - 1))) \
    X(SSRL,         "vssrl.v?",          "101010 . ..... .....", IV|IX|II, "vvv", UIMM,       each,    round_off(e, a, shift(e))) \
    X(SSRA,         "vssra.v?",          "101011 . ..... .....", IV|IX|II, "vvv", UIMM,       each,    round_off(e, sa, shift(e))) \
    X(NCLIPU,       "vnclipu.w?",        "101110 . ..... .....", IV|IX|II, "vwv", CLIPS|UIMM, each,    clip_unsigned(e, round_off(e, a, shift(e)))) \
    X(NCLIP,        "vnclip.w?",         "101111 . ..... .....", IV|IX|II, "vwv", CLIPS|UIMM, each,    clip(e, round_off(e, sa, shift(e)))) \
    /* Zvkb and Zvbb */ \
    X(ANDN,         "vandn.v?",          "000001 . ..... .....", IV|IX,    "vvv", ZVKB,       each,    a & ~b) \
    X(ROR,          "vror.v?",           "010100 . ..... .....", IV|IX,    "vvv", ZVKB,       each,    rotate_right(e, a, b)) \
    X(RORI,         "vror.v?",           "01010. . ..... .....", II,       "vvv", ZVKB|UIMM,  each,    rotate_right(e, a, b)) \
    X(ROL,          "vrol.v?",           "010101 . ..... .....", IV|IX,    "vvv", ZVKB,       each,    rotate_right(e, a, -b)) \
    X(BREV8,        "vbrev8.v",          "010010 . ..... 01000", MV,       "vv-", ZVKB,       each,    reverse_in_bytes(a)) \
    X(REV8,         "vrev8.v",           "010010 . ..... 01001", MV,       "vv-", ZVKB,       each,    reverse_bytes(e, a)) \
    X(BREV,         "vbrev.v",           "010010 . ..... 01010", MV,       "vv-", ZVBB,       each,    reverse_bytes(e, reverse_in_bytes(a))) \
    X(CLZ,          "vclz.v",            "010010 . ..... 01100", MV,       "vv-", ZVBB,       each,    a ? __builtin_clzll(a) + e->bits - 64 : e->bits) \
    X(CTZ,          "vctz.v",            "010010 . ..... 01101", MV,       "vv-", ZVBB,       each,    a ? (unsigned)__builtin_ctzll(a) : e->bits) \
    X(CPOP,         "vcpop.v",           "010010 . ..... 01110", MV,       "vv-", ZVBB,       each,    __builtin_popcountll(a)) \
    X(WSLL,         "vwsll.v?",          "110101 . ..... .....", IV|IX|II, "wvv", ZVBB|UIMM,  each,    a << shift(e)) \
    /* Floating point */ \
    X(FADD,         "vfadd.v?",          "000000 . ..... .....", FV|FF,    "vvv", 0,          each,    real(e, IR_FADD, a, b)) \
    X(FSUB,         "vfsub.v?",          "000010 . ..... .....", FV|FF,    "vvv", 0,          each,    real(e, IR_FSUB, a, b)) \
    X(FRSUB,        "vfrsub.v?",         "100111 . ..... .....", FF,       "vvv", 0,          each,    real(e, IR_FSUB, b, a)) \
    X(FMUL,         "vfmul.v?",          "100100 . ..... .....", FV|FF,    "vvv", 0,          each,    real(e, IR_FMUL, a, b)) \
    X(FDIV,         "vfdiv.v?",          "100000 . ..... .....", FV|FF,    "vvv", 0,          each,    real(e, IR_FDIV, a, b)) \
    X(FRDIV,        "vfrdiv.v?",         "100001 . ..... .....", FF,       "vvv", 0,          each,    real(e, IR_FDIV, b, a)) \
    X(FMIN,         "vfmin.v?",          "000100 . ..... .....", FV|FF,    "vvv", 0,          each,    real(e, IR_FMIN, a, b)) \
    X(FMAX,         "vfmax.v?",          "000110 . ..... .....", FV|FF,    "vvv", 0,          each,    real(e, IR_FMAX, a, b)) \
    X(FSGNJ,        "vfsgnj.v?",         "001000 . ..... .....", FV|FF,    "vvv", 0,          each,    with_sign(e, a, b)) \
    X(FSGNJN,       "vfsgnjn.v?",        "001001 . ..... .....", FV|FF,    "vvv", 0,          each,    with_sign(e, a, ~b)) \
    X(FSGNJX,       "vfsgnjx.v?",        "001010 . ..... .....", FV|FF,    "vvv", 0,          each,    with_sign(e, a, a ^ b)) \
    X(FMERGE,       "vfmerge.v?m",       "010111 0 ..... .....", FF,       "vvv", CARRY,      each,    e->carry ? b : a) \
    X(FMOVE,        "vfmv.v.?",          "010111 1 00000 .....", FF,       "v-v", 0,          each,    b) \
    X(MFEQ,         "vmfeq.v?",          "011000 . ..... .....", FV|FF,    "mvv", 0,          each,    real(e, IR_FEQ, a, b)) \
    X(MFLE,         "vmfle.v?",          "011001 . ..... .....", FV|FF,    "mvv", 0,          each,    real(e, IR_FLE, a, b)) \
    X(MFLT,         "vmflt.v?",          "011011 . ..... .....", FV|FF,    "mvv", 0,          each,    real(e, IR_FLT, a, b)) \
    X(MFNE,         "vmfne.v?",          "011100 . ..... .....", FV|FF,    "mvv", 0,          each,    !real(e, IR_FEQ, a, b)) \
    X(MFGT,         "vmfgt.v?",          "011101 . ..... .....", FF,       "mvv", 0,          each,    real(e, IR_FLT, b, a)) \
    X(MFGE,         "vmfge.v?",          "011111 . ..... .....", FF,       "mvv", 0,          each,    real(e, IR_FLE, b, a)) \
    X(FMADD,        "vfmadd.v?",         "101000 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, d, a, 0)) \
    X(FNMADD,       "vfnmadd.v?",        "101001 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, d, a, NEGATE_BOTH)) \
    X(FMSUB,        "vfmsub.v?",         "101010 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, d, a, IR_NEGATE_ADDEND)) \
    X(FNMSUB,       "vfnmsub.v?",        "101011 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, d, a, IR_NEGATE_PRODUCT)) \
    X(FMACC,        "vfmacc.v?",         "101100 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, a, d, 0)) \
    X(FNMACC,       "vfnmacc.v?",        "101101 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, a, d, NEGATE_BOTH)) \
    X(FMSAC,        "vfmsac.v?",         "101110 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, a, d, IR_NEGATE_ADDEND)) \
    X(FNMSAC,       "vfnmsac.v?",        "101111 . ..... .....", FV|FF,    "vvv", READS_VD,   each,    fused(e, b, a, d, IR_NEGATE_PRODUCT)) \
    X(FWADD,        "vfwadd.v?",         "110000 . ..... .....", FV|FF,    "wvv", 0,          each,    real(e, IR_FADD, widen(e, a), widen(e, b))) \
    X(FWSUB,        "vfwsub.v?",         "110010 . ..... .....", FV|FF,    "wvv", 0,          each,    real(e, IR_FSUB, widen(e, a), widen(e, b))) \
    X(FWADD_W,      "vfwadd.w?",         "110100 . ..... .....", FV|FF,    "wwv", 0,          each,    real(e, IR_FADD, a, widen(e, b))) \
    X(FWSUB_W,      "vfwsub.w?",         "110110 . ..... .....", FV|FF,    "wwv", 0,          each,    real(e, IR_FSUB, a, widen(e, b))) \
    X(FWMUL,        "vfwmul.v?",         "111000 . ..... .....", FV|FF,    "wvv", 0,          each,    real(e, IR_FMUL, widen(e, a), widen(e, b))) \
    X(FWMACC,       "vfwmacc.v?",        "111100 . ..... .....", FV|FF,    "wvv", READS_VD,   each,    fused(e, widen(e, b), widen(e, a), d, 0)) \
    X(FWNMACC,      "vfwnmacc.v?",       "111101 . ..... .....", FV|FF,    "wvv", READS_VD,   each,    fused(e, widen(e, b), widen(e, a), d, NEGATE_BOTH)) \
    X(FWMSAC,       "vfwmsac.v?",        "111110 . ..... .....", FV|FF,    "wvv", READS_VD,   each,    fused(e, widen(e, b), widen(e, a), d, IR_NEGATE_ADDEND)) \
    X(FWNMSAC,      "vfwnmsac.v?",       "111111 . ..... .....", FV|FF,    "wvv", READS_VD,   each,    fused(e, widen(e, b), widen(e, a), d, IR_NEGATE_PRODUCT)) \
    X(FSQRT,        "vfsqrt.v",          "010011 . ..... 00000", FV,       "vv-", 0,          each,    real(e, IR_FSQRT, a, 0)) \
    X(FRSQRT7,      "vfrsqrt7.v",        "010011 . ..... 00100", FV,       "vv-", 0,          each,    rvv_estimate_root(a, e->format, &e->flags)) \
    X(FREC7,        "vfrec7.v",          "010011 . ..... 00101", FV,       "vv-", 0,          each,    rvv_estimate_reciprocal(a, e->format, e->round, &e->flags)) \
    X(FCLASS,       "vfclass.v",         "010011 . ..... 10000", FV,       "vv-", TO_INT,     each,    rv_float_class(a, e->format)) \
    X(FCVT_XU,      "vfcvt.xu.f.v",      "010010 . ..... 00000", FV,       "vv-", TO_INT,     each,    to_integer(e, UNSIGNED, e->round)) \
    X(FCVT_X,       "vfcvt.x.f.v",       "010010 . ..... 00001", FV,       "vv-", TO_INT,     each,    to_integer(e, SIGNED, e->round)) \
    X(FCVT_F_XU,    "vfcvt.f.xu.v",      "010010 . ..... 00010", FV,       "vv-", FROM_INT,   each,    from_integer(e, a, IR_U64)) \
    X(FCVT_F_X,     "vfcvt.f.x.v",       "010010 . ..... 00011", FV,       "vv-", FROM_INT,   each,    from_integer(e, sa, IR_S64)) \
    X(FCVT_RTZ_XU,  "vfcvt.rtz.xu.f.v",  "010010 . ..... 00110", FV,       "vv-", TO_INT,     each,    to_integer(e, UNSIGNED, IR_ROUND_ZERO)) \
    X(FCVT_RTZ_X,   "vfcvt.rtz.x.f.v",   "010010 . ..... 00111", FV,       "vv-", TO_INT,     each,    to_integer(e, SIGNED, IR_ROUND_ZERO)) \
    X(FWCVT_XU,     "vfwcvt.xu.f.v",     "010010 . ..... 01000", FV,       "wv-", TO_INT,     each,    to_integer(e, UNSIGNED, e->round)) \
    X(FWCVT_X,      "vfwcvt.x.f.v",      "010010 . ..... 01001", FV,       "wv-", TO_INT,     each,    to_integer(e, SIGNED, e->round)) \
    X(FWCVT_F_XU,   "vfwcvt.f.xu.v",     "010010 . ..... 01010", FV,       "wv-", FROM_INT,   each,    from_integer(e, a, IR_U64)) \
    X(FWCVT_F_X,    "vfwcvt.f.x.v",      "010010 . ..... 01011", FV,       "wv-", FROM_INT,   each,    from_integer(e, sa, IR_S64)) \
    X(FWCVT_F,      "vfwcvt.f.f.v",      "010010 . ..... 01100", FV,       "wv-", ZVFHMIN,    each,    widen(e, a)) \
    X(FWCVT_RTZ_XU, "vfwcvt.rtz.xu.f.v", "010010 . ..... 01110", FV,       "wv-", TO_INT,     each,    to_integer(e, UNSIGNED, IR_ROUND_ZERO)) \
    X(FWCVT_RTZ_X,  "vfwcvt.rtz.x.f.v",  "010010 . ..... 01111", FV,       "wv-", TO_INT,     each,    to_integer(e, SIGNED, IR_ROUND_ZERO)) \
    X(FNCVT_XU,     "vfncvt.xu.f.w",     "010010 . ..... 10000", FV,       "vw-", TO_INT,     each,    to_integer(e, UNSIGNED, e->round)) \
    X(FNCVT_X,      "vfncvt.x.f.w",      "010010 . ..... 10001", FV,       "vw-", TO_INT,     each,    to_integer(e, SIGNED, e->round)) \
    X(FNCVT_F_XU,   "vfncvt.f.xu.w",     "010010 . ..... 10010", FV,       "vw-", FROM_INT,   each,    from_integer(e, a, IR_U64)) \
    X(FNCVT_F_X,    "vfncvt.f.x.w",      "010010 . ..... 10011", FV,       "vw-", FROM_INT,   each,    from_integer(e, sa, IR_S64)) \
    X(FNCVT_F,      "vfncvt.f.f.w",      "010010 . ..... 10100", FV,       "vw-", ZVFHMIN,    each,    narrow(e, a, e->round)) \
    X(FNCVT_ROD_F,  "vfncvt.rod.f.f.w",  "010010 . ..... 10101", FV,       "vw-", 0,          each,    narrow(e, a, IR_ROUND_ODD)) \
    X(FNCVT_RTZ_XU, "vfncvt.rtz.xu.f.w", "010010 . ..... 10110", FV,       "vw-", TO_INT,     each,    to_integer(e, UNSIGNED, IR_ROUND_ZERO)) \
    X(FNCVT_RTZ_X,  "vfncvt.rtz.x.f.w",  "010010 . ..... 10111", FV,       "vw-", TO_INT,     each,    to_integer(e, SIGNED, IR_ROUND_ZERO)) \
    /* Reductions */ \
    X(REDSUM,       "vredsum.vs",        "000000 . ..... .....", MV,       "svs", AT_0,       fold,    b + a) \
    X(REDAND,       "vredand.vs",        "000001 . ..... .....", MV,       "svs", AT_0,       fold,    b & a) \
    X(REDOR,        "vredor.vs",         "000010 . ..... .....", MV,       "svs", AT_0,       fold,    b | a) \
    X(REDXOR,       "vredxor.vs",        "000011 . ..... .....", MV,       "svs", AT_0,       fold,    b ^ a) \
    X(REDMINU,      "vredminu.vs",       "000100 . ..... .....", MV,       "svs", AT_0,       fold,    MIN(b, a)) \
    X(REDMIN,       "vredmin.vs",        "000101 . ..... .....", MV,       "svs", AT_0,       fold,    MIN(sb, sa)) \
    X(REDMAXU,      "vredmaxu.vs",       "000110 . ..... .....", MV,       "svs", AT_0,       fold,    MAX(b, a)) \
    X(REDMAX,       "vredmax.vs",        "000111 . ..... .....", MV,       "svs", AT_0,       fold,    MAX(sb, sa)) \
    X(WREDSUMU,     "vwredsumu.vs",      "110000 . ..... .....", IV,       "SvS", AT_0,       fold,    b + a) \
    X(WREDSUM,      "vwredsum.vs",       "110001 . ..... .....", IV,       "SvS", AT_0,       fold,    b + sa) \
    X(FREDUSUM,     "vfredusum.vs",      "000001 . ..... .....", FV,       "svs", AT_0,       fold,    real(e, IR_FADD, b, a)) \
    X(FREDOSUM,     "vfredosum.vs",      "000011 . ..... .....", FV,       "svs", AT_0,       fold,    real(e, IR_FADD, b, a)) \
    X(FREDMIN,      "vfredmin.vs",       "000101 . ..... .....", FV,       "svs", AT_0,       fold,    real(e, IR_FMIN, b, a)) \
    X(FREDMAX,      "vfredmax.vs",       "000111 . ..... .....", FV,       "svs", AT_0,       fold,    real(e, IR_FMAX, b, a)) \
    X(FWREDUSUM,    "vfwredusum.vs",     "110001 . ..... .....", FV,       "SvS", AT_0,       fold,    real(e, IR_FADD, b, widen(e, a))) \
    X(FWREDOSUM,    "vfwredosum.vs",     "110011 . ..... .....", FV,       "SvS", AT_0,       fold,    real(e, IR_FADD, b, widen(e, a))) \
    /* Masks */ \
    X(MANDN,        "vmandn.mm",         "011000 1 ..... .....", MV,       "mmm", 0,          each,    a & ~b) \
    X(MAND,         "vmand.mm",          "011001 1 ..... .....", MV,       "mmm", 0,          each,    a & b) \
    X(MOR,          "vmor.mm",           "011010 1 ..... .....", MV,       "mmm", 0,          each,    a | b) \
    X(MXOR,         "vmxor.mm",          "011011 1 ..... .....", MV,       "mmm", 0,          each,    a ^ b) \
    X(MORN,         "vmorn.mm",          "011100 1 ..... .....", MV,       "mmm", 0,          each,    a | ~b) \
    X(MNAND,        "vmnand.mm",         "011101 1 ..... .....", MV,       "mmm", 0,          each,    ~(a & b)) \
    X(MNOR,         "vmnor.mm",          "011110 1 ..... .....", MV,       "mmm", 0,          each,    ~(a | b)) \
    X(MXNOR,        "vmxnor.mm",         "011111 1 ..... .....", MV,       "mmm", 0,          each,    ~(a ^ b)) \
    X(CPOP_M,       "vcpop.m",           "010000 . ..... 10000", MV,       "xm-", AT_0,       fold,    b + a) \
    X(FIRST,        "vfirst.m",          "010000 . ..... 10001", MV,       "xm-", AT_0,       find,    a) \
    X(MSBF,         "vmsbf.m",           "010100 . ..... 00001", MV,       "mm-", AT_0|APART, each,    !ones_before(e) && !a) \
    X(MSOF,         "vmsof.m",           "010100 . ..... 00010", MV,       "mm-", AT_0|APART, each,    !ones_before(e) && a) \
    X(MSIF,         "vmsif.m",           "010100 . ..... 00011", MV,       "mm-", AT_0|APART, each,    !ones_before(e)) \
    X(IOTA,         "viota.m",           "010100 . ..... 10000", MV,       "vm-", AT_0|APART, each,    ones_before(e)) \
    X(ID,           "vid.v",             "010100 . 00000 10001", MV,       "v--", 0,          each,    i) \
    /* Permutations */ \
    X(MV_X_S,       "vmv.x.s",           "010000 1 ..... 00000", MV,       "xs-", 0,          extract, sa) \
    X(MV_S_X,       "vmv.s.x",           "010000 1 00000 .....", MX,       "s-v", 0,          insert,  b) \
    X(FMV_F_S,      "vfmv.f.s",          "010000 1 ..... 00000", FV,       "fs-", 0,          extract, a | ~low_ones(e->bits)) \
    X(FMV_S_F,      "vfmv.s.f",          "010000 1 00000 .....", FF,       "s-v", 0,          insert,  b) \
    X(SLIDEUP,      "vslideup.v?",       "001110 . ..... .....", IX|II,    "vvv", INDEX|APART, rise,    source(e, i - b)) \
    X(SLIDEDOWN,    "vslidedown.v?",     "001111 . ..... .....", IX|II,    "vvv", INDEX,      each,    i + b < b ? 0 : source(e, i + b)) \
    X(SLIDE1UP,     "vslide1up.v?",      "001110 . ..... .....", MX,       "vvv", APART,      each,    i ? source(e, i - 1) : b) \
    X(SLIDE1DOWN,   "vslide1down.v?",    "001111 . ..... .....", MX,       "vvv", 0,          each,    i + 1 < e->run->vl ? source(e, i + 1) : b) \
    X(FSLIDE1UP,    "vfslide1up.v?",     "001110 . ..... .....", FF,       "vvv", APART,      each,    i ? source(e, i - 1) : b) \
    X(FSLIDE1DOWN,  "vfslide1down.v?",   "001111 . ..... .....", FF,       "vvv", 0,          each,    i + 1 < e->run->vl ? source(e, i + 1) : b) \
    X(RGATHER,      "vrgather.v?",       "001100 . ..... .....", IV|IX|II, "vvv", INDEX|APART, each,    source(e, b)) \
    X(RGATHER16,    "vrgatherei16.v?",   "001110 . ..... .....", IV,       "vvh", APART,      each,    source(e, b)) \
    X(COMPRESS,     "vcompress.vm",      "010111 1 ..... .....", MV,       "vvm", AT_0|APART, pack,    a) \
    X(MV_WHOLE,     "vmv#r.v",           "100111 1 ..... 00...", II,       "rr-", 0,          whole,   a)

/* The address is in rs1.           nf mew mop vm rs2 rs1 */
#define RVV_LOADS(X) \
    X(LOAD,          "vl*e%.v",    "... 0 00 . 00000 .....", ANY_WIDTH, "e--") \
    X(LOAD_FIRST,    "vl*e%ff.v",  "... 0 00 . 10000 .....", ANY_WIDTH, "e--") \
    X(LOAD_WHOLE,    "vl#re%.v",   "... 0 00 1 01000 .....", ANY_WIDTH, "r--") \
    X(LOAD_MASK,     "vlm.v",      "000 0 00 1 01011 .....", E8,        "m--") \
    X(LOAD_STRIDED,  "vls*e%.v",   "... 0 10 . ..... .....", ANY_WIDTH, "ex-") \
    X(LOAD_INDEXED,  "vlux*ei%.v", "... 0 01 . ..... .....", ANY_WIDTH, "ve-") \
    X(LOAD_ORDERED,  "vlox*ei%.v", "... 0 11 . ..... .....", ANY_WIDTH, "ve-")

#define RVV_STORES(X) \
    X(STORE,         "vs*e%.v",    "... 0 00 . 00000 .....", ANY_WIDTH, "e--") \
    X(STORE_WHOLE,   "vs#r.v",     "... 0 00 1 01000 .....", E8,        "r--") \
    X(STORE_MASK,    "vsm.v",      "000 0 00 1 01011 .....", E8,        "m--") \
    X(STORE_STRIDED, "vss*e%.v",   "... 0 10 . ..... .....", ANY_WIDTH, "ex-") \
    X(STORE_INDEXED, "vsux*ei%.v", "... 0 01 . ..... .....", ANY_WIDTH, "ve-") \
    X(STORE_ORDERED, "vsox*ei%.v", "... 0 11 . ..... .....", ANY_WIDTH, "ve-")

#define RVV_SETTINGS(X) \
    X(SETVLI,        "vsetvli",    "0...... ..... .....",    CONFIG,    "x-x") \
    X(SETIVLI,       "vsetivli",   "11..... ..... .....",    CONFIG,    "x--") \
    X(SETVL,         "vsetvl",     "1000000 ..... .....",    CONFIG,    "xxx")
/* clang-format on */

#define RVV_INSNS(X) RVV_COMPUTATIONS(X) RVV_LOADS(X) RVV_STORES(X) RVV_SETTINGS(X)

#endif
