/* The tables' text becomes masks when the program starts. Rows are chained by major opcode and
 * funct3, so that decoding tries only a few. */
#include "emu/riscv/decode.h"

#include "emu/riscv/vector/decode.h"

#include <assert.h>
#include <glib.h>
#include <math.h>
#include <string.h>

typedef enum { X0, RA, SP, HIGH, LOW, HIGH3, LOW3 } RegisterSource;

/* clang-format off */
const double rv_float_constants[32] = {
    -1,  0,     0x1p-16, 0x1p-15, 0x1p-8, 0x1p-7, 0.0625, 0.125, 0.25,   0.3125, 0.375,    0.4375,
    0.5, 0.625, 0.75,    0.875,   1,      1.25,   1.5,    1.75,  2,      2.5,    3,        4,
    8,   16,    128,     256,     0x1p15, 0x1p16, INFINITY, NAN,
};

/* In both tables, row 0 stands for no match. */
#define X(name, mnemonic, encoding, operands, extension, class, ...) \
    {mnemonic, encoding, operands, RV_EXT_##extension, INSN_##class},
static const struct {
    const char *mnemonic, *encoding, *operands;
    uint8_t extension, class;
} full_rows[RV_OPCODE_COUNT] = {{"illegal", "", "", RV_EXT_I, INSN_SYSTEM}, RV_INSNS(X)};
#undef X

#define X(encoding, extension, name, rd, rs1, rs2, imm) \
    {encoding, imm, RV_##name, RV_EXT_##extension, rd, rs1, rs2},
static const struct {
    const char *encoding, *imm;
    uint16_t opcode;
    uint8_t extension, rd, rs1, rs2;
} short_rows[] = {{"", "", RV_ILLEGAL, RV_EXT_I, X0, X0, X0}, RV_COMPRESSED(X)};
#undef X
/* clang-format on */

enum { SHORT_ROW_COUNT = G_N_ELEMENTS(short_rows), SHORT_IMM_BITS = 11, GROUP_BITS = 4 };
enum { GROUP_COUNT = 3, GROUP_VALUES = 1 << GROUP_BITS };

typedef struct {
    uint32_t mask, match;
    uint16_t next[8]; /* by funct3: the next row to try, or 0 */
} Pattern;

static struct {
    uint16_t first[32][8]; /* by major opcode and funct3 */
    Pattern patterns[RV_OPCODE_COUNT];
    uint8_t traits[RV_OPCODE_COUNT];
    char imm_letters[RV_OPCODE_COUNT];
} full;

static struct {
    uint16_t first[4][8]; /* by quadrant and funct3 */
    Pattern patterns[SHORT_ROW_COUNT];
    int32_t imm_parts[SHORT_ROW_COUNT][GROUP_COUNT][GROUP_VALUES]; /* for bits 5:2, 9:6 and 12:10 */
} compressed;

const char *rv_mnemonic(RvOpcode opcode)
{
    return full_rows[opcode].mnemonic;
}

const char *rv_operands(RvOpcode opcode)
{
    return full_rows[opcode].operands;
}

RvExtension rv_extension(RvOpcode opcode)
{
    return full_rows[opcode].extension;
}

/* Only ra makes calls and returns: the manual lets t0 link too, but GCC also jumps through t0 for
 * sibling calls and switch tables. */
InsnClass rv_class(const RvInsn *insn)
{
    InsnClass class = full_rows[insn->opcode].class;
    if (class == INSN_JUMP && insn->rd == RV_RA)
        return INSN_CALL;
    return insn->opcode == RV_JALR && insn->rs1 == RV_RA ? INSN_RETURN : class;
}

static Pattern parse_encoding(const char *text)
{
    Pattern pattern = {0};
    for (; *text; text++) {
        if (*text == ' ')
            continue;
        pattern.mask = pattern.mask << 1 | (*text != '.');
        pattern.match = pattern.match << 1 | (*text == '1');
    }
    return pattern;
}

/* Puts the row at the head of the chain of each funct3 that it allows. */
static void chain(uint16_t first[8], Pattern *pattern, unsigned row, unsigned funct3_shift)
{
    for (unsigned funct3 = 0; funct3 < 8; funct3++) {
        if ((funct3 & pattern->mask >> funct3_shift) == (pattern->match >> funct3_shift & 7)) {
            pattern->next[funct3] = first[funct3];
            first[funct3] = (uint16_t)row;
        }
    }
}

static void add_full_row(unsigned row)
{
    Pattern *pattern = &full.patterns[row];
    *pattern = parse_encoding(full_rows[row].encoding);
    assert((pattern->mask & 0x7f) == 0x7f);
    chain(full.first[pattern->match >> 2 & 31], pattern, row, 12);

    const char *operands = full_rows[row].operands;
    full.imm_letters[row] = operands[strcspn(operands, "iouhbjcf")];
    full.traits[row] =
        (strpbrk(operands, "iouhz") ? RV_HAS_IMM : 0) | (*operands == 'V' ? RV_IS_VECTOR : 0) |
        (strpbrk(operands, "bj") ? RV_HAS_TARGET : 0) |
        (strpbrk(operands, "me") ? RV_HAS_ROUNDING : 0) | (strchr(operands, 'e') ? RV_IS_EXACT : 0);
}

static void add_short_row(unsigned row)
{
    Pattern *pattern = &compressed.patterns[row];
    *pattern = parse_encoding(short_rows[row].encoding);
    chain(compressed.first[pattern->match & 3], pattern, row, 13);

    const char *layout = short_rows[row].imm;
    if (*layout == '=') {
        for (unsigned value = 0; value < GROUP_VALUES; value++)
            compressed.imm_parts[row][0][value] = (int32_t)g_ascii_strtoll(layout + 1, NULL, 10);
        return;
    }
    for (unsigned bit = 0; *layout && bit < SHORT_IMM_BITS; bit++) {
        char digit = layout[SHORT_IMM_BITS - bit];
        if (digit == '.')
            continue;
        int32_t weight = 1 << (digit <= '9' ? digit - '0' : digit - 'a' + 10);
        if (bit == SHORT_IMM_BITS - 1 && *layout == '-')
            weight = -weight;
        for (unsigned value = 0; value < GROUP_VALUES; value++)
            if (value >> bit % GROUP_BITS & 1)
                compressed.imm_parts[row][bit / GROUP_BITS][value] += weight;
    }
}

__attribute__((constructor)) static void build_tables(void)
{
    for (unsigned row = RV_OPCODE_COUNT - 1; row > 0; row--)
        add_full_row(row);
    for (unsigned row = SHORT_ROW_COUNT - 1; row > 0; row--)
        add_short_row(row);
}

/* Row 0's empty pattern matches everything, and so ends each chain. */
static unsigned find_row(const Pattern *patterns, const uint16_t first[8], unsigned funct3,
                         uint32_t bits)
{
    unsigned row = first[funct3];
    while ((bits & patterns[row].mask) != patterns[row].match)
        row = patterns[row].next[funct3];
    return row;
}

static uint32_t field(uint32_t bits, unsigned high, unsigned low)
{
    return bits >> low & ((2U << (high - low)) - 1);
}

static uint32_t full_imm(uint32_t bits, char letter)
{
    uint32_t sign = -(bits >> 31);
    switch (letter) {
    case 'i':
        return sign << 12 | field(bits, 31, 20);
    case 'o':
        return sign << 12 | field(bits, 31, 25) << 5 | field(bits, 11, 7);
    case 'f':
        return sign << 12 | field(bits, 31, 25) << 5;
    case 'u':
        return field(bits, 31, 12) << 12;
    case 'h':
        return field(bits, 25, 20);
    case 'c':
        return field(bits, 31, 20);
    case 'b':
        return sign << 12 | field(bits, 7, 7) << 11 | field(bits, 30, 25) << 5 |
               field(bits, 11, 8) << 1;
    case 'j':
        return sign << 20 | field(bits, 19, 12) << 12 | field(bits, 20, 20) << 11 |
               field(bits, 30, 21) << 1;
    default:
        return 0;
    }
}

static void decode_full(uint32_t bits, RvInsn *insn)
{
    unsigned funct3 = field(bits, 14, 12);
    unsigned row = find_row(full.patterns, full.first[field(bits, 6, 2)], funct3, bits);
    if (full.traits[row] & RV_HAS_ROUNDING && funct3 > IR_ROUND_AWAY && funct3 != RV_ROUND_DYNAMIC)
        row = RV_ILLEGAL;
    RvvInsn vector;
    if (full.traits[row] & RV_IS_VECTOR && !rvv_decode(bits, &vector))
        row = RV_ILLEGAL;
    *insn = (RvInsn){
        .bits = bits,
        .imm = (int32_t)full_imm(bits, full.imm_letters[row]),
        .opcode = row,
        .length = 4,
        .traits = full.traits[row],
        .rd = field(bits, 11, 7),
        .rs1 = field(bits, 19, 15),
        .rs2 = field(bits, 24, 20),
        .rs3 = field(bits, 31, 27),
        .rounding = funct3,
    };
}

static unsigned find_short_row(uint32_t bits)
{
    return find_row(compressed.patterns, compressed.first[bits & 3], bits >> 13, bits);
}

static void decode_compressed(uint32_t bits, RvInsn *insn)
{
    unsigned row = find_short_row(bits);
    const uint8_t registers[] = {
        [X0] = RV_X0,
        [RA] = RV_RA,
        [SP] = RV_SP,
        [HIGH] = field(bits, 11, 7),
        [LOW] = field(bits, 6, 2),
        [HIGH3] = 8 + field(bits, 9, 7),
        [LOW3] = 8 + field(bits, 4, 2),
    };
    int32_t(*parts)[GROUP_VALUES] = compressed.imm_parts[row];
    *insn = (RvInsn){
        .bits = bits,
        .imm = parts[0][field(bits, 5, 2)] + parts[1][field(bits, 9, 6)] +
               parts[2][field(bits, 12, 10)],
        .opcode = short_rows[row].opcode,
        .length = 2,
        .traits = full.traits[short_rows[row].opcode],
        .rd = registers[short_rows[row].rd],
        .rs1 = registers[short_rows[row].rs1],
        .rs2 = registers[short_rows[row].rs2],
    };
}

bool rv_decode(const uint8_t *bytes, size_t size, RvInsn *insn)
{
    if (size < 2)
        return false;
    uint32_t bits = bytes[0] | bytes[1] << 8;
    if ((bits & 3) != 3)
        decode_compressed(bits, insn);
    else if (size >= 4)
        decode_full(bits | bytes[2] << 16 | (uint32_t)bytes[3] << 24, insn);
    else
        return false;
    return true;
}

/* Zfa and Zfhmin have each instruction only for the formats that other extensions bring. */
static RvExtensions format_needs(const RvInsn *insn)
{
    if (rv_class(insn) != INSN_FLOAT)
        return 0;
    if (rv_format(insn) == IR_DOUBLE || insn->opcode == RV_FCVT_H_D)
        return RV_WITH(D);
    return rv_format(insn) == IR_HALF && rv_extension(insn->opcode) == RV_EXT_ZFA ? RV_WITH(ZFH)
                                                                                  : 0;
}

static bool is_float_csr(const RvInsn *insn)
{
    return rv_extension(insn->opcode) == RV_EXT_ZICSR && insn->imm >= RV_CSR_FFLAGS &&
           insn->imm <= RV_CSR_FCSR;
}

RvExtensions rv_needs(const RvInsn *insn)
{
    RvvInsn vector;
    if (insn->traits & RV_IS_VECTOR && rvv_decode(insn->bits, &vector))
        return (RvExtensions)1 << rvv_extension(&vector);
    RvExtensions needs = (RvExtensions)1 << rv_extension(insn->opcode) | format_needs(insn);
    if (is_float_csr(insn))
        needs |= RV_WITH(F);
    if (insn->length == 2)
        needs |= (RvExtensions)1 << short_rows[find_short_row(insn->bits)].extension;
    return needs;
}
