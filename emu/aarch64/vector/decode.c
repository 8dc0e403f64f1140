#include "emu/aarch64/vector/decode.h"

#include "emu/aarch64/isa/fields.h"
#include "emu/aarch64/vector/float.h"
#include "emu/aarch64/vector/rows.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

/* --- The table --- */

/* clang-format off */
#define G(name) GROUP_##name,
typedef enum { A64V_GROUPS(G) } Group;
#undef G

enum {
    SIGNED = A64V_SIGNED, ROUNDS = A64V_ROUNDS, ADDS = A64V_ADDS, SUBTRACTS = A64V_SUBTRACTS,
    SAT_S = A64V_SAT_S, SAT_U = A64V_SAT_U, TO_EVEN = A64V_TO_EVEN, TO_ZERO = A64V_TO_ZERO,
    TO_MINUS = A64V_TO_MINUS, TO_PLUS = A64V_TO_PLUS, TO_AWAY = A64V_TO_AWAY, TO_ODD = A64V_TO_ODD
};

#define X(group, mnemonic, encoding, sizes, shape, walk, operation, traits) \
    {mnemonic, encoding, sizes, shape, GROUP_##group, A64V_##walk, A64V_##operation, traits},
#define G(name) A64V_##name##_ROWS(X, name)
static const A64vRow rows[] = {A64V_GROUPS(G)};
#undef G
#undef X
/* clang-format on */

/* The rows that a word may fit, for each value of its bits 15:10, which are an opcode in most. */
enum { KEY = 10, KEY_BITS = 6, MOST_CANDIDATES = 63 };

typedef struct {
    uint32_t mask, bits;
} Pattern;

static Pattern patterns[G_N_ELEMENTS(rows)];
static struct {
    uint16_t count, rows[MOST_CANDIDATES];
} candidates[1 << KEY_BITS];

static Pattern read_pattern(const char *encoding)
{
    Pattern pattern = {0};
    for (uint32_t bit = 1U << 31; *encoding; encoding++) {
        pattern.mask |= g_ascii_isdigit(*encoding) ? bit : 0;
        pattern.bits |= *encoding == '1' ? bit : 0;
        bit >>= *encoding != ' ';
    }
    return pattern;
}

static void list_candidates(void)
{
    memset(candidates, 0, sizeof candidates); /* a fork may have cut an earlier call short */
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++) {
        patterns[row] = read_pattern(rows[row].encoding);
        unsigned open = a64_field(~patterns[row].mask, KEY, KEY_BITS), choice = 0;
        do {
            unsigned key = a64_field(patterns[row].bits, KEY, KEY_BITS) | choice;
            g_assert(candidates[key].count < MOST_CANDIDATES);
            candidates[key].rows[candidates[key].count++] = row;
            choice = (choice - open) & open;
        } while (choice);
    }
}

static const A64vRow *find_row(uint32_t word)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_candidates);
    unsigned key = a64_field(word, KEY, KEY_BITS);
    for (unsigned i = 0; i < candidates[key].count; i++) {
        unsigned row = candidates[key].rows[i];
        if ((word & patterns[row].mask) == patterns[row].bits)
            return &rows[row];
    }
    return NULL;
}

/* Half precision has two groups of its own, "three same" and "two-register miscellaneous". A word
 * of those becomes its twin in single precision. */
static uint32_t as_single(uint32_t word)
{
    if ((word & 0x8f60c400) == 0x0e400400 && (a64_bit(word, 30) || !a64_bit(word, 28)))
        return word ^ 0x0060c000;
    if ((word & 0x8f7e0c00) == 0x0e780800 && (a64_bit(word, 30) || !a64_bit(word, 28)))
        return word ^ 0x00580000;
    return word;
}

/* --- Sizes --- */

enum { BYTE, HALF, WORD, DOUBLE, NO_SIZE, Q = 30 };

static unsigned encoded_size(Group group, uint32_t word)
{
    static const uint8_t types[] = {WORD, DOUBLE, NO_SIZE, HALF};
    static const uint8_t element_types[] = {HALF, NO_SIZE, WORD, DOUBLE};
    unsigned size = a64_field(word, 22, 2), immh = a64_field(word, 19, 4);
    switch (group) {
    case GROUP_SCALAR:
        return types[size];
    case GROUP_FLOAT:
        return WORD + size % 2;
    case GROUP_FLOAT_ELEMENT:
        return element_types[size];
    case GROUP_SHIFT:
        return immh ? g_bit_storage(immh) - 1 : NO_SIZE;
    case GROUP_COPY:
        return __builtin_ctz(a64_field(word, 16, 4) | 1 << NO_SIZE);
    case GROUP_STRUCTURE:
        return a64_field(word, 10, 2);
    case GROUP_LANE:
        size = a64_field(word, 14, 2);
        return size == DOUBLE ? NO_SIZE : size + (size == WORD && a64_bit(word, 10));
    default:
        return size;
    }
}

static bool find_size(A64vInsn *insn, bool is_twin)
{
    static const char letters[] = "bhsd-BHSD-";
    const A64vRow *row = insn->row;
    bool has_one = !row->sizes[1] || row->sizes[1] == g_ascii_toupper(row->sizes[0]);
    if (is_twin && (has_one || row->group != GROUP_FLOAT))
        return false;
    insn->size = is_twin   ? HALF
                 : has_one ? (unsigned)(strchr(letters, row->sizes[0]) - letters) % (NO_SIZE + 1)
                           : encoded_size(row->group, insn->bits);
    insn->scalar = a64_bit(insn->bits, 28) && row->group != GROUP_CRYPTO;
    if (insn->scalar && row->group != GROUP_SCALAR && !a64_bit(insn->bits, Q))
        return false;
    return strchr(row->sizes, letters[insn->size + insn->scalar * (NO_SIZE + 1)]);
}

/* --- Operands. One with no lanes is reserved. --- */

static const A64vOperand reserved = {A64V_LANES, .registers = 1};

static A64vOperand single(A64vPlace place, unsigned number, unsigned size, unsigned first)
{
    return (A64vOperand){place, number, size, first, .lanes = 1, .registers = 1};
}

static A64vOperand lanes(unsigned number, unsigned size, unsigned bytes)
{
    return (A64vOperand){A64V_LANES, number, size, .lanes = bytes >> size, .registers = 1};
}

static unsigned vector_bytes(const A64vInsn *insn)
{
    return 8U << a64_bit(insn->bits, Q);
}

static A64vOperand plain_vector(A64vInsn *insn, unsigned number)
{
    if (insn->scalar)
        return single(A64V_SCALAR, number, insn->size, 0);
    A64vOperand vector = lanes(number, insn->size, vector_bytes(insn));
    if (!strchr(insn->row->shape, 'w'))
        return vector.lanes < (insn->walk == A64V_ACROSS ? 4 : 2) ? reserved : vector;
    insn->upper = a64_bit(insn->bits, Q);
    vector.lanes = 8 >> insn->size;
    vector.first = insn->upper * vector.lanes;
    return vector;
}

static A64vOperand indexed_element(const A64vInsn *insn, unsigned number)
{
    unsigned index = a64_bit(insn->bits, 11) << 2 | a64_field(insn->bits, 20, 2);
    if (insn->size == DOUBLE && index & 2)
        return reserved;
    return single(A64V_LANE, insn->size == HALF ? number % 16 : number, insn->size,
                  index >> (insn->size - HALF));
}

static A64vOperand general(unsigned number, bool is_wide)
{
    return single(A64V_GENERAL, number, WORD + is_wide, 0);
}

static A64vOperand immediate(A64vInsn *insn, uint64_t value)
{
    insn->imm = value;
    return single(A64V_IMMEDIATE, 0, insn->size, 0);
}

/* A sign, an exponent from -3 to 4, and four bits of fraction. */
static uint64_t expand_float(unsigned imm8, IrFloatFormat format)
{
    g_assert(format <= IR_DOUBLE);
    unsigned place = a64v_fraction_bits(format) - 4;
    uint64_t sign = a64v_sign_bit(format), two = sign / 2;
    return (imm8 >> 7) * sign + two + ((uint64_t)a64_signed_field(imm8, 0, 7) << place);
}

static unsigned split_imm8(uint32_t word)
{
    return a64_field(word, 16, 3) << 5 | a64_field(word, 5, 5);
}

static uint64_t expand_integer(uint32_t word, unsigned size)
{
    uint64_t imm8 = split_imm8(word), mask = 0;
    if (size != DOUBLE && a64_field(word, 13, 3) == 6)
        return ((imm8 + 1) << (8 << a64_bit(word, 12))) - 1;
    if (size != DOUBLE)
        return imm8 << 8 * a64_field(word, 13, size);
    for (unsigned i = 0; i < 8; i++)
        mask |= (imm8 >> i & 1) * 0xff << 8 * i;
    return mask;
}

static A64vOperand immediate_for(A64vInsn *insn, char letter)
{
    uint32_t word = insn->bits;
    unsigned bits = 8U << insn->size, shift = a64_field(word, 16, 7);
    unsigned fraction_bits = 64 - a64_field(word, 10, 6);
    switch (letter) {
    case 'r':
        return immediate(insn, 2 * bits - shift);
    case 'l':
        return immediate(insn, shift - bits);
    case 'B':
        return immediate(insn, bits);
    case 'f':
        return fraction_bits > 32 && !a64_bit(word, 31) ? reserved : immediate(insn, fraction_bits);
    case 'i':
        return a64_bit(word, 14) > a64_bit(word, Q) ? reserved
                                                    : immediate(insn, a64_field(word, 11, 4));
    case 'm':
        return immediate(insn, expand_integer(word, insn->size));
    case 'M':
        return immediate(
            insn,
            expand_float(insn->scalar ? a64_field(word, 13, 8) : split_imm8(word), insn->size));
    default:
        return immediate(insn, 0);
    }
}

static A64vOperand operand_for(A64vInsn *insn, char letter, unsigned number)
{
    uint32_t word = insn->bits;
    unsigned size = insn->size;
    switch (letter) {
    case 'v':
    case 'b':
        return plain_vector(insn, number);
    case 'w':
        return insn->scalar ? single(A64V_SCALAR, number, size + 1, 0)
                            : lanes(number, size + 1, 16);
    case 'W':
        return lanes(number, size + 1, vector_bytes(insn));
    case 'p':
        return lanes(number, size, 2U << size);
    case 's':
    case 'S':
        return single(A64V_SCALAR, number, size + (letter == 'S'), 0);
    case 'q':
        return single(A64V_SCALAR, number, A64V_WHOLE_SIZE, 0);
    case 'T':
        return single(A64V_SCALAR, number, encoded_size(GROUP_SCALAR, word << (22 - 15)), 0);
    case 'e':
    case 'E':
        return indexed_element(insn, number);
    case 'k':
        return single(A64V_LANE, number, size, a64_field(word, 17, 4) >> size);
    case 'j':
        return single(A64V_LANE, number, size, a64_field(word, 11, 4) >> size);
    case 'u':
        return single(A64V_LANE, number, size, 1);
    case 't':
        return (A64vOperand){A64V_LANES, number, BYTE, 0, 16, a64_field(word, 13, 2) + 1};
    case 'x':
    case 'X':
        return general(number, a64_bit(word, letter == 'x' ? 31 : Q));
    case 'g':
        return general(number, size == DOUBLE);
    case '=':
        return insn->d;
    case '-':
        return single(A64V_NOWHERE, 0, size, 0);
    default:
        return immediate_for(insn, letter);
    }
}

static bool read_operands(A64vInsn *insn)
{
    const char *shape = insn->row->shape;
    uint32_t word = insn->bits;
    insn->d = operand_for(insn, shape[0], a64_register(word, A64_RD));
    insn->n = operand_for(insn, shape[1], a64_register(word, A64_RN));
    insn->m = operand_for(insn, shape[2] ?: '-', a64_register(word, A64_RM));
    insn->addend = shape[3] == 'a' ? plain_vector(insn, a64_register(word, A64_RA)) : insn->d;
    if (shape[3] == 'n' || shape[3] == 'c')
        insn->condition = a64_field(word, 12, 4);
    if (shape[3] == 'n')
        insn->nzcv = a64_field(word, 0, 4);
    insn->count = insn->d.lanes;
    return insn->d.lanes && insn->n.lanes && insn->m.lanes &&
           (shape[3] != 'i' || immediate_for(insn, 'i').lanes);
}

static A64vOperand list_of(const A64vInsn *insn)
{
    uint32_t word = insn->bits;
    unsigned number = a64_register(word, A64_RD), size = insn->size;
    if (insn->row->group == GROUP_STRUCTURE)
        return insn->walk == A64V_FIELDS && size == DOUBLE && !a64_bit(word, Q)
                   ? reserved
                   : lanes(number, size, vector_bytes(insn));
    unsigned byte = a64_bit(word, Q) << 3 | (a64_field(word, 10, 3) - (size == DOUBLE));
    return byte % (1U << size) ? reserved : single(A64V_LANE, number, size, byte >> size);
}

static bool read_access(A64vInsn *insn)
{
    unsigned step = a64_register(insn->bits, A64_RM);
    bool steps = a64_bit(insn->bits, 23);
    insn->d = list_of(insn);
    insn->d.registers = insn->row->shape[0] - '0';
    insn->count = insn->d.lanes;
    insn->n = general(a64_register(insn->bits, A64_RN), true);
    if (steps)
        insn->m = step == 31 ? immediate(insn, a64v_access_bytes(insn)) : general(step, true);
    return insn->d.lanes && (steps || !step);
}

bool a64v_decode(uint32_t bits, A64vInsn *insn)
{
    uint32_t twin = as_single(bits);
    const A64vRow *row = find_row(twin);
    if (!row)
        return false;
    unsigned round = row->traits >> A64V_ROUND_SHIFT;
    *insn = (A64vInsn){.bits = bits,
                       .row = row,
                       .operation = row->operation,
                       .walk = row->walk,
                       .round = round ? round - 1 : IR_ROUND_CURRENT,
                       .condition = A64V_ALWAYS};
    return find_size(insn, twin != bits) &&
           (a64v_is_access(insn) ? read_access(insn) : read_operands(insn));
}

/* --- For the statistics --- */

A64Extension a64v_extension(const A64vInsn *insn)
{
    A64vOperation operation = insn->operation;
    if (insn->walk == A64V_WHOLE)
        return operation < A64V_SHA1C     ? A64_EXT_AES
               : operation < A64V_SHA256H ? A64_EXT_SHA1
                                          : A64_EXT_SHA256;
    if (operation == A64V_PMUL && insn->size == DOUBLE)
        return A64_EXT_PMULL;
    if (operation == A64V_DOT)
        return A64_EXT_DOTPROD;
    if (operation == A64V_DMUL_HIGH_NEG || operation == A64V_NEG_DMUL_HIGH)
        return A64_EXT_RDM;
    if (a64v_is_float(insn) && insn->size == HALF && operation != A64V_FCVT)
        return A64_EXT_FP16;
    return insn->row->group == GROUP_SCALAR ? A64_EXT_FP : A64_EXT_ADVSIMD;
}

InsnClass a64v_class(const A64vInsn *insn)
{
    if (a64v_is_access(insn))
        return insn->operation == A64V_LOAD ? INSN_VECTOR_LOAD : INSN_VECTOR_STORE;
    if (!insn->scalar)
        return INSN_VECTOR;
    return a64v_is_float(insn) ? INSN_FLOAT : INSN_INTEGER;
}

unsigned a64v_elements(const A64vInsn *insn)
{
    if (insn->walk == A64V_WHOLE)
        return 16 >> insn->size;
    return insn->walk == A64V_ACROSS ? insn->n.lanes : insn->count;
}

/* Of two sizes, the wider says how much of a register is used. */
unsigned a64v_shape(const A64vInsn *insn)
{
    return MIN(insn->size + (strpbrk(insn->row->shape, "wW") != NULL), DOUBLE) << 3;
}
