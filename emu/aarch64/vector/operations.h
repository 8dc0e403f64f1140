/* What one element of a result is, in the terms of element.h.
 *
 * a and b are from the two sources, d is what the destination held, or else the addend, and i is
 * the element's index. Integers are exact: a and b are extended as A64V_SIGNED says, and the result
 * is accumulated and saturated as the row's traits say before it is cut to its size. */
#ifndef EMU_AARCH64_VECTOR_OPERATIONS_H
#define EMU_AARCH64_VECTOR_OPERATIONS_H

/* clang-format off */
#define A64V_INTEGER_OPERATIONS(X) \
    X(MOVE,          a) \
    X(NOT,           ~a) \
    X(AND,           a & b) \
    X(BIC,           a & ~b) \
    X(ORR,           a | b) \
    X(ORN,           a | ~b) \
    X(EOR,           a ^ b) \
    X(BSL,           blend(d, a, b)) \
    X(BIT,           blend(b, a, d)) \
    X(BIF,           blend(b, d, a)) \
    X(ADD,           a + b) \
    X(SUB,           a - b) \
    X(NEG,           -a) \
    X(ABS,           ABS(a)) \
    X(ABD,           ABS(a - b)) \
    X(MAX,           MAX(a, b)) \
    X(MIN,           MIN(a, b)) \
    X(HALF_ADD,      right(e, a + b, 1)) \
    X(HALF_SUB,      right(e, a - b, 1)) \
    X(ADD_HIGH,      right(e, a + b, e->bits)) \
    X(SUB_HIGH,      right(e, a - b, e->bits)) \
    X(EQ,            -(a == b)) \
    X(GE,            -(a >= b)) \
    X(GT,            -(a > b)) \
    X(LE,            -(a <= b)) \
    X(LT,            -(a < b)) \
    X(TEST,          -((a & b) != 0)) \
    X(SHL,           left(a, b)) \
    X(SHR,           right(e, a, b)) \
    X(SHIFT,         (int8_t)b < 0 ? right(e, a, -(int8_t)b) : left(a, (int8_t)b)) \
    X(SLI,           blend(ones(e->bits) << b, a << b, d)) \
    X(SRI,           blend(ones(e->bits) >> b, a >> b, d)) \
    X(MUL,           a * b) \
    X(DMUL,          saturate(e, 2 * a * b, true)) \
    X(DMUL_HIGH,     right(e, 2 * a * b, e->bits)) \
    /* Unlike DMUL_HIGH, this always fits an element. So sqrdmlah subtracts it. */ \
    X(DMUL_HIGH_NEG, -right(e, 2 * a * b, e->bits)) \
    X(NEG_DMUL_HIGH, right(e, -2 * a * b, e->bits)) \
    X(PMUL,          a64v_carryless_product(a, b)) \
    X(DOT,           dot(e, a, b)) \
    X(CLS,           leading_zeros(e, a < 0 ? ~a : a) - 1) \
    X(CLZ,           leading_zeros(e, a)) \
    X(CNT,           __builtin_popcount(a)) \
    X(RBIT,          reverse_byte(a)) \
    X(URECPE,        a64v_unsigned_reciprocal(a)) \
    X(URSQRTE,       a64v_unsigned_reciprocal_root(a)) \
    /* Permutations. joined counts through the first source's lanes, and then the second's. */ \
    X(REV16,         joined(e, i ^ (16 / e->bits - 1))) \
    X(REV32,         joined(e, i ^ (32 / e->bits - 1))) \
    X(REV64,         joined(e, i ^ (64 / e->bits - 1))) \
    X(UZP1,          joined(e, 2 * i)) \
    X(UZP2,          joined(e, 2 * i + 1)) \
    X(TRN1,          joined(e, i % 2 * e->insn->count + (i & ~1))) \
    X(TRN2,          joined(e, i % 2 * e->insn->count + (i | 1))) \
    X(ZIP1,          joined(e, i % 2 * e->insn->count + i / 2)) \
    X(ZIP2,          joined(e, i % 2 * e->insn->count + (i + e->insn->count) / 2)) \
    X(EXT,           joined(e, i + e->insn->imm)) \
    X(TBL,           look_up(e, b, 0)) \
    X(TBX,           look_up(e, b, d))

/* The element is a whole register. */
#define A64V_CRYPTO_OPERATIONS(X) \
    X(AESE,          a64v_aes_substitute(d ^ a, false)) \
    X(AESD,          a64v_aes_substitute(d ^ a, true)) \
    X(AESMC,         a64v_aes_mix(a, false)) \
    X(AESIMC,        a64v_aes_mix(a, true)) \
    X(SHA1C,         a64v_sha1_rounds(d, a, b, a64v_sha_choose)) \
    X(SHA1P,         a64v_sha1_rounds(d, a, b, a64v_sha_parity)) \
    X(SHA1M,         a64v_sha1_rounds(d, a, b, a64v_sha_majority)) \
    X(SHA1H,         (uint32_t)a << 30 | (uint32_t)a >> 2) \
    X(SHA1SU0,       ((A64vWhole)a << 64 | (A64vWhole)d >> 64) ^ d ^ b) \
    X(SHA1SU1,       a64v_sha1_schedule(d, a)) \
    X(SHA256H,       a64v_sha256_rounds(d, a, b, false)) \
    X(SHA256H2,      a64v_sha256_rounds(a, d, b, true)) \
    X(SHA256SU0,     a64v_sha256_schedule0(d, a)) \
    X(SHA256SU1,     a64v_sha256_schedule1(d, a, b))

/* f is the arithmetic of float.h. A conversion's b is its count of fraction bits. */
#define A64V_FLOAT_OPERATIONS(X) \
    X(FMOV,          a) \
    X(FCSEL,         e->holds ? a : b) \
    X(FABS,          absolute(e, a)) \
    X(FNEG,          negate(e, a)) \
    X(FADD,          a64v_arithmetic(f, IR_FADD, a, b)) \
    X(FSUB,          a64v_arithmetic(f, IR_FSUB, a, b)) \
    X(FMUL,          a64v_arithmetic(f, IR_FMUL, a, b)) \
    X(FDIV,          a64v_arithmetic(f, IR_FDIV, a, b)) \
    X(FSQRT,         a64v_arithmetic(f, IR_FSQRT, a, 0)) \
    X(FNMUL,         negate(e, a64v_arithmetic(f, IR_FMUL, a, b))) \
    X(FABD,          absolute(e, a64v_arithmetic(f, IR_FSUB, a, b))) \
    X(FMULX,         a64v_extended_product(f, a, b)) \
    X(FMADD,         a64v_fused(f, a, b, d)) \
    X(FMSUB,         a64v_fused(f, negate(e, a), b, d)) \
    X(FNMADD,        a64v_fused(f, negate(e, a), b, negate(e, d))) \
    X(FNMSUB,        a64v_fused(f, a, b, negate(e, d))) \
    X(FMAX,          a64v_extreme(f, IR_FMAX, a, b)) \
    X(FMIN,          a64v_extreme(f, IR_FMIN, a, b)) \
    X(FMAXNM,        a64v_extreme_number(f, IR_FMAX, a, b)) \
    X(FMINNM,        a64v_extreme_number(f, IR_FMIN, a, b)) \
    X(FEQ,           -a64v_holds(f, IR_FEQ, a, b)) \
    X(FGE,           -a64v_holds(f, IR_FLE, b, a)) \
    X(FGT,           -a64v_holds(f, IR_FLT, b, a)) \
    X(FLE,           -a64v_holds(f, IR_FLE, a, b)) \
    X(FLT,           -a64v_holds(f, IR_FLT, a, b)) \
    X(FACGE,         -a64v_holds(f, IR_FLE, absolute(e, b), absolute(e, a))) \
    X(FACGT,         -a64v_holds(f, IR_FLT, absolute(e, b), absolute(e, a))) \
    X(FCMP,          e->holds ? a64v_compare(f, IR_FEQ, a, b) : e->insn->nzcv) \
    X(FCMPE,         e->holds ? a64v_compare(f, IR_FLE, a, b) : e->insn->nzcv) \
    X(FRINT,         a64v_round(f, a, false)) \
    X(FRINTX,        a64v_round(f, a, true)) \
    X(FRECPE,        a64v_reciprocal(f, a)) \
    X(FRSQRTE,       a64v_reciprocal_root(f, a)) \
    X(FRECPX,        a64v_reciprocal_exponent(f, a)) \
    X(FRECPS,        a64v_reciprocal_step(f, negate(e, a), b)) \
    X(FRSQRTS,       a64v_reciprocal_root_step(f, negate(e, a), b)) \
    X(FCVT,          a64v_convert(f, a, e->insn->n.size, e->insn->d.size)) \
    X(TO_INT,        a64v_to_integer(f, a, b, integer_kind(e, e->insn->d))) \
    X(FROM_INT,      a64v_from_integer(f, a, b, integer_kind(e, e->insn->n)))
/* clang-format on */

#define A64V_OPERATIONS(X) \
    A64V_INTEGER_OPERATIONS(X) A64V_CRYPTO_OPERATIONS(X) A64V_FLOAT_OPERATIONS(X)

#endif
