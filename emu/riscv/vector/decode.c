/* The table's text becomes masks when the first vector instruction is met, so that other programs
 * pay nothing. Rows are chained by kind, funct3 and funct6. */
#include "emu/riscv/vector/decode.h"

#include <glib.h>
#include <pthread.h>

/* clang-format off */
/* The words of insns.h. */
enum {
    IV = 1 << RVV_IV, IX = 1 << RVV_IX, II = 1 << RVV_II, MV = 1 << RVV_MV, MX = 1 << RVV_MX,
    FV = 1 << RVV_FV, FF = 1 << RVV_FF, CONFIG = 1 << RVV_CONFIG,
    E8 = 1 << 0, ANY_WIDTH = E8 | 1 << 5 | 1 << 6 | 1 << 7,

    UIMM = RVV_UIMM, INDEX = RVV_INDEX | RVV_UIMM, CARRY = RVV_CARRY, READS_VD = RVV_READS_VD,
    CLIPS = RVV_CLIPS, AT_0 = RVV_AT_0, APART = RVV_APART, TO_INT = RVV_TO_INT,
    FROM_INT = RVV_FROM_INT, HIGH = RVV_HIGH, ZVFHMIN = RVV_ZVFHMIN, ZVKB = RVV_ZVKB,
    ZVBB = RVV_ZVBB,
};

#define COMPUTES(name, mnemonic, encoding, forms, shape, traits, ...) \
    {mnemonic, encoding, shape, RVV_COMPUTES, forms, traits},
#define LOADS(name, mnemonic, encoding, forms, shape) {mnemonic, encoding, shape, RVV_LOADS, forms, 0},
#define STORES(name, mnemonic, encoding, forms, shape) {mnemonic, encoding, shape, RVV_STORES, forms, 0},
#define SETS(name, mnemonic, encoding, forms, shape) {mnemonic, encoding, shape, RVV_SETS, forms, 0},
const RvvRow rvv_rows[RVV_OP_COUNT] = {
    {"illegal", "", "---", RVV_COMPUTES, 0, 0},
    RVV_COMPUTATIONS(COMPUTES) RVV_LOADS(LOADS) RVV_STORES(STORES) RVV_SETTINGS(SETS)
};
/* clang-format on */

enum { OPCODE_LOAD = 0x07, OPCODE_STORE = 0x27, OPCODE_OP = 0x57, FUNCT6_COUNT = 64 };
enum { ENCODING_SHIFT = 15, FUNCT6_SHIFT = 26 };

G_STATIC_ASSERT(RVV_OP_COUNT <= UINT8_MAX);

static struct {
    uint32_t mask, match;
} patterns[RVV_OP_COUNT];

/* The first row that can match; the others follow it in the table. Settings count as computations.
 */
static uint8_t first_rows[RVV_SETS][8][FUNCT6_COUNT];

static RvvKind kind_by_opcode(const RvvRow *row)
{
    return row->kind == RVV_SETS ? RVV_COMPUTES : row->kind;
}

static void build_tables(void)
{
    for (unsigned op = RVV_OP_COUNT - 1; op > 0; op--) {
        const RvvRow *row = &rvv_rows[op];
        uint32_t mask = 0, match = 0;
        for (const char *bit = row->encoding; *bit; bit++) {
            if (*bit == ' ')
                continue;
            mask = mask << 1 | (*bit != '.');
            match = match << 1 | (*bit == '1');
        }
        patterns[op].mask = mask <<= ENCODING_SHIFT;
        patterns[op].match = match <<= ENCODING_SHIFT;
        for (unsigned funct6 = 0; funct6 < FUNCT6_COUNT; funct6++)
            if ((funct6 & mask >> FUNCT6_SHIFT) == match >> FUNCT6_SHIFT)
                for (unsigned funct3 = 0; funct3 < 8; funct3++)
                    if (row->forms >> funct3 & 1)
                        first_rows[kind_by_opcode(row)][funct3][funct6] = (uint8_t)op;
    }
}

static RvvOp find_row(uint32_t bits)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    unsigned opcode = bits & 0x7f, funct3 = bits >> 12 & 7;
    if (opcode != OPCODE_LOAD && opcode != OPCODE_STORE && opcode != OPCODE_OP)
        return RVV_ILLEGAL;
    RvvKind kind = opcode == OPCODE_OP     ? RVV_COMPUTES
                   : opcode == OPCODE_LOAD ? RVV_LOADS
                                           : RVV_STORES;
    for (RvvOp op = first_rows[kind][funct3][bits >> FUNCT6_SHIFT]; op && op < RVV_OP_COUNT; op++)
        if ((bits & patterns[op].mask) == patterns[op].match && rvv_rows[op].forms >> funct3 & 1 &&
            kind_by_opcode(&rvv_rows[op]) == kind)
            return op;
    return RVV_ILLEGAL;
}

static int32_t immediate_of(const RvvInsn *insn)
{
    if (insn->op == RVV_SETVLI || insn->op == RVV_SETIVLI)
        return (int32_t)(insn->bits >> 20 & (insn->op == RVV_SETVLI ? 0x7ff : 0x3ff));
    if (insn->op == RVV_RORI)
        return insn->vs1 | (int32_t)(insn->bits >> FUNCT6_SHIFT & 1) << 5;
    return rvv_has(insn, RVV_UIMM) ? insn->vs1 : (insn->vs1 ^ 16) - 16;
}

bool rvv_decode(uint32_t bits, RvvInsn *insn)
{
    *insn = (RvvInsn){.bits = bits,
                      .op = find_row(bits),
                      .form = bits >> 12 & 7,
                      .vd = bits >> 7 & 31,
                      .vs2 = bits >> 20 & 31,
                      .vs1 = bits >> 15 & 31,
                      .count = 1,
                      .width = bits >> 12 & 3};
    const RvvRow *row = rvv_row(insn);
    insn->masked = row->kind != RVV_SETS && !(bits >> 25 & 1);
    insn->imm = immediate_of(insn);
    if (row->kind == RVV_LOADS || row->kind == RVV_STORES)
        insn->count = (bits >> 29) + 1;
    else if (insn->op == RVV_MV_WHOLE)
        insn->count = insn->vs1 + 1;
    if (row->shape[RVV_VD] == 'r' && insn->count & (insn->count - 1))
        insn->op = RVV_ILLEGAL;
    return insn->op != RVV_ILLEGAL;
}

RvExtension rvv_extension(const RvvInsn *insn)
{
    if (rvv_has(insn, RVV_ZVKB | RVV_ZVBB))
        return rvv_has(insn, RVV_ZVKB) ? RV_EXT_ZVKB : RV_EXT_ZVBB;
    return rvv_is_float(insn) ? RV_EXT_ZVE32F : RV_EXT_ZVE32X;
}
