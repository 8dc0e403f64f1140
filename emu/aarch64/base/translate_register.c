/* Data processing on registers. */
#include "emu/aarch64/base/forms.h"
#include "emu/aarch64/simd/simd.h"

static const IrCode shifts[] = {IR_SHL, IR_SHR, IR_SAR, IR_ROR};

/* --- Arithmetic and logic --- */

static int64_t how_for(const A64Translator *t, int operation)
{
    return operation | (bit(t, 31) ? 0 : IR_HOW_NARROW);
}

static IrRef combine(A64Translator *t, IrCode code, IrRef a, IrRef b, int64_t imm)
{
    return b ? compute(t, code, a, b) : compute_imm(t, code, a, imm);
}

/* Adding a constant other than 0 gives the flags of subtracting its opposite, and those of a
 * subtraction are a comparison's. */
static void set_sum_status(A64Translator *t, A64Status status, int64_t imm)
{
    bool subtracts = bit(t, 30), negates = !subtracts && !status.b && imm;
    status.how |= how_for(t, subtracts || negates ? IR_HOW_SUB : IR_HOW_ADD);
    a64_set_status(t, status, negates ? -imm : imm, status.result);
}

void a64_add(A64Translator *t, IrRef a, IrRef b, int64_t imm)
{
    IrCode code = bit(t, 30) ? IR_SUB : IR_ADD;
    bool is_extended = bit(t, 21);
    if (bit(t, 29)) {
        IrRef result = reg(t, A64_RD) == A64_ZR ? 0 : combine(t, code, a, b, imm);
        set_result(t, result);
        set_sum_status(t, (A64Status){.a = a, .b = b, .result = result}, imm);
    } else if (b) {
        (is_extended ? set : set_x)(t, reg(t, A64_RD), compute(t, code, a, b));
    } else { /* always a sum, which can become an address */
        set(t, reg(t, A64_RD), compute_imm(t, IR_ADD, a, code == IR_SUB ? -imm : imm));
    }
}

void a64_logic(A64Translator *t, IrRef a, IrRef b, int64_t imm)
{
    enum { SETS_FLAGS = 3 };
    static const IrCode codes[] = {IR_AND, IR_OR, IR_XOR, IR_AND};
    unsigned kind = field(t, 29, 2);
    if (kind == SETS_FLAGS && reg(t, A64_RD) == A64_ZR) {
        a64_set_status(t, (A64Status){.how = how_for(t, IR_HOW_AND), .a = a, .b = b}, imm, false);
        return;
    }
    IrRef result = combine(t, codes[kind], a, b, imm);
    (b ? set_x : set)(t, reg(t, A64_RD), result);
    if (kind == SETS_FLAGS) /* as by adding 0 to the result */
        a64_set_status(t, (A64Status){.how = how_for(t, IR_HOW_ADD), .a = result}, 0, false);
}

static IrRef shifted_source(A64Translator *t)
{
    return shifted(t, shifts[field(t, 22, 2)], source(t, A64_RM), field(t, 10, 6));
}

void a64_translate_logic(A64Translator *t)
{
    IrRef b = shifted_source(t);
    if (bit(t, 21))
        b = compute_imm(t, IR_XOR, b, -1);
    a64_logic(t, source(t, A64_RN), b, 0);
}

void a64_translate_move(A64Translator *t)
{
    set_result(t, cut_to_width(t, source(t, A64_RM)));
}

void a64_translate_add_shifted(A64Translator *t)
{
    IrRef b = shifted_source(t);
    a64_add(t, source(t, A64_RN), b, 0);
}

void a64_translate_add_extended(A64Translator *t)
{
    IrRef b = shifted(t, IR_SHL, extended_source(t), field(t, 10, 3));
    a64_add(t, get(t, reg(t, A64_RN)), b, 0);
}

/* --- Reading the flags --- */

static IrRef condition_value(A64Translator *t, unsigned condition)
{
    return ir_emit(t->func, a64_condition(t, condition));
}

void a64_translate_add_with_carry(A64Translator *t)
{
    IrRef carry = condition_value(t, IR_TEST_CS), a = source(t, A64_RN), b = source(t, A64_RM);
    if (bit(t, 30))
        b = compute_imm(t, IR_XOR, b, -1);
    IrRef result = compute(t, IR_ADD, compute(t, IR_ADD, a, b), carry);
    set_result(t, result);
    A64Status status = {.how = how_for(t, IR_HOW_ADD), a, b, result, carry};
    if (bit(t, 29))
        a64_set_status(t, status, 0, false);
}

void a64_translate_compare_if(A64Translator *t)
{
    A64Status status = {.how = field(t, 0, 4) << IR_HOW_GIVEN_SHIFT};
    status.chosen = condition_value(t, field(t, 12, 4));
    status.a = source(t, A64_RN);
    status.b = bit(t, 11) ? 0 : source(t, A64_RM);
    set_sum_status(t, status, bit(t, 11) ? reg(t, A64_RM) : 0);
}

void a64_translate_select(A64Translator *t)
{
    IrRef first = source(t, A64_RN), second = source(t, A64_RM);
    if (bit(t, 30))
        second = bit(t, 10) ? compute(t, IR_NEG, second, 0) : compute_imm(t, IR_XOR, second, -1);
    else if (bit(t, 10))
        second = compute_imm(t, IR_ADD, second, 1);
    IrRef holds = condition_value(t, field(t, 12, 4));
    set_result(t,
               ir_emit(t->func, (IrOp){IR_SELECT, operand_type(t), 0, {holds, first, second}, 0}));
}

void a64_translate_set_if(A64Translator *t)
{
    IrRef holds = condition_value(t, field(t, 12, 4) ^ 1);
    set_result(t, bit(t, 30) ? compute(t, IR_NEG, holds, 0) : holds);
}

void a64_translate_increment_if(A64Translator *t)
{
    IrRef holds = condition_value(t, field(t, 12, 4) ^ 1);
    set_result(t, compute(t, IR_ADD, source(t, A64_RN), holds));
}

/* --- Two sources --- */

static void combine_sources(A64Translator *t, IrCode code)
{
    IrRef a = source(t, A64_RN);
    set_result(t, compute(t, code, a, source(t, A64_RM)));
}

void a64_translate_divide(A64Translator *t)
{
    combine_sources(t, bit(t, 10) ? IR_DIV : IR_DIVU);
}

void a64_translate_shift(A64Translator *t)
{
    combine_sources(t, shifts[field(t, 10, 2)]);
}

void a64_translate_crc(A64Translator *t)
{
    IrRef sum = source(t, A64_RN), data = source(t, A64_RM);
    unsigned size = field(t, 10, 2);
    IrRef result =
        bit(t, 12) ? emit_aux(t, IR_CRC32C, size, sum, data) : a64s_crc32(t, size, sum, data);
    set_result(t, result ?: emit_routine(t, A64_HELP_CRC, sum, data));
}

void a64_translate_multiply_high(A64Translator *t)
{
    combine_sources(t, bit(t, 23) ? IR_MULHU : IR_MULH);
}

static IrRef factor(A64Translator *t, unsigned low)
{
    IrRef value = source(t, low);
    return bit(t, 21) ? emit_aux(t, bit(t, 23) ? IR_ZEXT : IR_SEXT, 32, value, 0) : value;
}

void a64_translate_multiply(A64Translator *t)
{
    IrRef a = factor(t, A64_RN);
    IrRef value = compute(t, IR_MUL, a, factor(t, A64_RM));
    if (bit(t, 15) || reg(t, A64_RA) != A64_ZR)
        value = compute(t, bit(t, 15) ? IR_SUB : IR_ADD, source(t, A64_RA), value);
    set_result(t, value);
}

/* --- One source --- */

/* Each group of `bits` bits changes places with its neighbour. */
static IrRef swap_neighbours(A64Translator *t, IrRef value, unsigned bits)
{
    IrRef mask = constant(t, UINT64_MAX / ((1U << bits) + 1));
    IrRef up = shifted(t, IR_SHL, compute(t, IR_AND, value, mask), bits);
    return compute(t, IR_OR, compute(t, IR_AND, shifted(t, IR_SHR, value, bits), mask), up);
}

void a64_translate_reverse_bits(A64Translator *t)
{
    IrRef value = source(t, A64_RN);
    t->rbit = (typeof(t->rbit)){next_pc(t), t->word, value};
    value = compute(t, IR_BSWAP, value, 0);
    for (unsigned bits = 4; bits; bits /= 2)
        value = swap_neighbours(t, value, bits);
    set_result(t, value);
}

void a64_translate_reverse_bytes(A64Translator *t)
{
    IrRef value = source(t, A64_RN);
    unsigned container = 8U << field(t, 10, 2);
    if (container == 16 && bit(t, 31))
        set_result(t, swap_neighbours(t, value, 8));
    else
        set_result(
            t, shifted(t, IR_ROR, compute(t, IR_BSWAP, value, 0), a64_width(t->word) - container));
}

/* rbit and then clz is how trailing zeros are counted. */
void a64_translate_count_zeros(A64Translator *t)
{
    bool is_reversed = t->rbit.next_pc == t->pc && a64_width(t->rbit.word) == a64_width(t->word) &&
                       a64_register(t->rbit.word, A64_RD) == reg(t, A64_RN) &&
                       reg(t, A64_RN) != A64_ZR;
    set_result(t, is_reversed ? compute(t, IR_CTZ, t->rbit.source, 0)
                              : compute(t, IR_CLZ, source(t, A64_RN), 0));
}

void a64_translate_count_signs(A64Translator *t)
{
    IrRef value = source(t, A64_RN);
    IrRef changes = compute(t, IR_XOR, value, shifted(t, IR_SAR, value, 1));
    set_result(t, compute_imm(t, IR_ADD, compute(t, IR_CLZ, changes, 0), -1));
}
