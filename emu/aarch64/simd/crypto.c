/* AES, SHA, carry-less products and CRC. The ops cut the same algorithms into other steps, so each
 * instruction looks at how its operands were made, to join its step with the one before. */
#include "ir/crypto.h"

#include "emu/aarch64/simd/inline.h"

static IrRef whole(Neon *s, A64vOperand operand)
{
    return a64s_get(s, operand.number, A64_VECTOR_BYTES);
}

static IrRef carryless_bytes(Neon *s)
{
    IrRef a = a64s_read_wide(s, s->insn->n, false), b = a64s_read_wide(s, s->insn->m, false);
    IrRef sum = a64s_zero(s);
    for (unsigned bit = 1; bit <= UINT8_MAX; bit *= 2) {
        IrRef is_set = a64s_with(s, IR_VEQ, s->lane, a64s_with(s, IR_VAND, s->lane, b, bit), bit);
        sum = a64s_bitwise(s, IR_VXOR, sum, a64s_bitwise(s, IR_VAND, a, is_set));
        a = a64s_lanewise(s, IR_VADD, s->lane, a, a);
    }
    return sum;
}

IrRef a64s_carryless(Neon *s)
{
    const A64vInsn *insn = s->insn;
    if (insn->size != IR_U64)
        return carryless_bytes(s);
    IrRef a = a64s_read(s, insn->n), b = a64s_read(s, insn->m);
    return a64s_op(s, IR_VCLMUL, IR_U8, a, b, insn->n.first ? 3 : 0);
}

/* Barrett's reduction, with the bits reversed: the quotient by the polynomial, and what is left. */
IrRef a64s_crc32(A64Translator *t, unsigned size, IrRef sum, IrRef data)
{
    static const IrVector inverse_and_polynomial = {.words = {0xb4e5b025f7011641, 0x1db710641}};
    if (t->source->simd == IR_SIMD_NONE)
        return 0;
    Neon s = neon_for(t, NULL);
    unsigned bits = 8U << size;
    sum = emit_aux(t, IR_ZEXT, 32, sum, 0);
    IrRef word = emit_imm(t, IR_SHL, IR_I64, emit(t, IR_XOR, IR_I64, sum, data), 64 - bits);
    IrRef constants = a64s_table(&s, &inverse_and_polynomial);
    IrRef quotient = a64s_op(&s, IR_VCLMUL, IR_U8, a64s_from_integer(&s, word), constants, 0);
    IrRef product = a64s_op(&s, IR_VCLMUL, IR_U8, quotient, constants, 2);
    IrRef rest = a64s_op(&s, IR_VEXTRACT, IR_U32, product, 0, 2);
    return bits < 32 ? emit(t, IR_XOR, IR_I64, rest, emit_imm(t, IR_SHR, IR_I64, sum, bits)) : rest;
}

/* --- AES. The instructions add a key before a round, and the op after it. --- */

static IrRef round_without_key(Neon *s, IrRef state, IrAesRound kind)
{
    return a64s_op(s, IR_VAES, IR_U8, state, a64s_zero(s), kind);
}

/* Whether a fault since the op was emitted could see its value, so that it must stay. */
static bool may_be_seen(const Neon *s, IrRef ref)
{
    for (unsigned later = ref; later < s->func->op_count; later++)
        if (ir_op_info[op_at(s, later)->code].flags & IR_STOPS)
            return true;
    return false;
}

IrRef a64s_aes_round(Neon *s)
{
    IrRef state = whole(s, s->insn->d), key = whole(s, s->insn->n);
    IrOp before = *op_at(s, state);
    if (before.code == IR_VAES && !may_be_seen(s, state))
        state = a64s_op(s, IR_VAES, IR_U8, before.arg[0], key, before.imm);
    else
        state = a64s_bitwise(s, IR_VXOR, state, key);
    return round_without_key(s, state,
                             IR_AES_LAST | (s->insn->operation == A64V_AESD ? IR_AES_INVERSE : 0));
}

IrRef a64s_aes_mix(Neon *s)
{
    IrAesRound way = s->insn->operation == A64V_AESIMC ? IR_AES_INVERSE : 0;
    IrRef state = whole(s, s->insn->n);
    IrOp before = *op_at(s, state);
    if (before.code == IR_VAES && before.imm == (way | IR_AES_LAST))
        return round_without_key(s, before.arg[0], way);
    return round_without_key(s, round_without_key(s, state, (way ^ IR_AES_INVERSE) | IR_AES_LAST),
                             way);
}

/* --- SHA --- */

/* Lane i of the result is word i ^ flips. */
static IrRef flip_words(Neon *s, IrRef value, unsigned flips)
{
    IrVector bytes = {0}, earlier;
    for (unsigned i = 0; i < A64_VECTOR_BYTES; i++)
        bytes.bytes[i] = i ^ flips * sizeof(uint32_t);
    const IrOp *op = op_at(s, value);
    if (op->code == IR_VSHUFFLE && a64s_is_constant(s, op->arg[1], &earlier) &&
        !memcmp(&earlier, &bytes, sizeof bytes))
        return op->arg[0];
    return a64s_bitwise(s, IR_VSHUFFLE, value, a64s_table(s, &bytes));
}

IrRef a64s_sha1_rounds(Neon *s)
{
    static const IrSha1Stage stages[] = {IR_SHA1_CHOOSE, IR_SHA1_PARITY, IR_SHA1_MAJORITY};
    const A64vInsn *insn = s->insn;
    IrSha1Stage stage = stages[insn->operation - A64V_SHA1C];
    IrRef words = a64s_with(s, IR_VSUB, IR_U32, whole(s, insn->m), ir_sha1_constant(stage));
    IrRef e = a64s_keep(s, a64s_read(s, insn->n), sizeof(uint32_t));
    words = flip_words(s, a64s_lanewise(s, IR_VADD, IR_U32, words, e), 3);
    IrRef state = flip_words(s, whole(s, insn->d), 3);
    return flip_words(s, a64s_op(s, IR_VSHA1, IR_U8, state, words, stage), 3);
}

static IrRef rotate_words_left(Neon *s, IrRef value, unsigned count)
{
    IrRef low = a64s_shift(s, IR_VSHR, IR_U32, value, 32 - count);
    return a64s_bitwise(s, IR_VOR, a64s_shift(s, IR_VSHL, IR_U32, value, count), low);
}

/* The words of `a` from this one on, followed by those of `b`. */
static IrRef window(Neon *s, IrRef a, IrRef b, unsigned first)
{
    return a64s_op(s, IR_VALIGN, IR_U8, a, b, (int64_t)(first * sizeof(uint32_t)));
}

IrRef a64s_sha1_words(Neon *s)
{
    const A64vInsn *insn = s->insn;
    IrRef n = whole(s, insn->n);
    if (insn->operation == A64V_SHA1H)
        return rotate_words_left(s, n, 30);
    IrRef d = whole(s, insn->d);
    if (insn->operation == A64V_SHA1SU0) {
        d = a64s_bitwise(s, IR_VXOR, d, window(s, d, n, 2));
        return a64s_bitwise(s, IR_VXOR, d, whole(s, insn->m));
    }
    IrRef zero = a64s_zero(s);
    IrRef words = rotate_words_left(s, a64s_bitwise(s, IR_VXOR, d, window(s, n, zero, 1)), 1);
    return a64s_bitwise(s, IR_VXOR, words, window(s, zero, rotate_words_left(s, words, 1), 1));
}

/* The low halves of two vectors, or the high ones. Done twice, it gives them back. */
static IrRef cross(Neon *s, IrRef a, IrRef b, bool high)
{
    IrOp low_of = *op_at(s, a), high_of = *op_at(s, b);
    high_of.imm--;
    if (low_of.code == IR_VZIP && low_of.aux == IR_U64 && ir_same_op(&low_of, &high_of))
        return low_of.arg[high];
    return a64s_zip(s, IR_U64, a, b, high);
}

/* The two instructions each give half of what the same ops compute. */
IrRef a64s_sha256_rounds(Neon *s)
{
    const A64vInsn *insn = s->insn;
    bool gives_abcd = insn->operation == A64V_SHA256H;
    IrRef badc = flip_words(s, whole(s, gives_abcd ? insn->d : insn->n), 1);
    IrRef fehg = flip_words(s, whole(s, gives_abcd ? insn->n : insn->d), 1);
    IrRef newer = cross(s, fehg, badc, false), older = cross(s, fehg, badc, true);
    for (unsigned i = 0; i < 2; i++) {
        IrRef words = a64s_rotate(s, whole(s, insn->m), i * HALF_BYTES, 0);
        IrRef next = a64s_emit(s, (IrOp){IR_VSHA2, IR_VECTOR, 0, {older, newer, words}, 0});
        older = newer;
        newer = next;
    }
    return flip_words(s, cross(s, newer, older, gives_abcd), 1);
}

IrRef a64s_sha256_words(Neon *s)
{
    const A64vInsn *insn = s->insn;
    IrRef d = whole(s, insn->d), n = whole(s, insn->n);
    if (insn->operation == A64V_SHA256SU0)
        return a64s_bitwise(s, IR_VSHA2_S0, d, n);
    IrRef m = whole(s, insn->m);
    return a64s_bitwise(s, IR_VSHA2_S1, a64s_lanewise(s, IR_VADD, IR_U32, d, window(s, n, m, 1)),
                        m);
}
