/* Vector ops on integers and bits. Most are one instruction, from a table. */
#include "x86/lower/vector.h"

/* clang-format off */
enum {
    OP_PBLENDD = V_3A | 0x02, OP_PERMQ = V_3A | 0x00 | WIDE, OP_PERM_ROWS = V_3A | 0x46,
    OP_INSERT_ROW = V_3A | 0x38, OP_PALIGNR = V_3A | 0x0f, OP_SHUFPS = MAP_0F | 0xc6,
    OP_PERMD = V_38 | 0x36, OP_PERMILPS = V_38 | 0x0c, OP_PINSRQ = V_3A | 0x22 | WIDE,
    OP_PACKSSWB = V_0F | 0x63, OP_PSHUFD = V_0F | 0x70, OP_PSHIFT_IMM = V_0F | 0x70,
    OP_PUNPCKHQDQ = V_0F | 0x6d, OP_PBLENDW = V_3A | 0x0e,
};

/* By IrAccess. An op without lanes has only the first. */
static const Opcode opcodes[IR_CODE_COUNT - IR_VCONST][IR_ACCESS_COUNT] = {
#define ROW(code) [IR_##code - IR_VCONST]
    /*                u8           u16          u32          u64, and then s8 to s64 */
    ROW(VAND)      = {OP_PAND},
    ROW(VOR)       = {OP_POR},
    ROW(VXOR)      = {V_0F | 0xef},
    ROW(VCLEAR)    = {V_0F | 0xdf},
    ROW(VSHUFFLE)  = {V_38 | 0x00},
    ROW(VSPLAT)    = {V_38 | 0x78, V_38 | 0x79, V_38 | 0x58, V_38 | 0x59},
    ROW(VFSPLAT)   = {0,           0,           V_38 | 0x58, V_38 | 0x59},
    ROW(VEQ)       = {V_0F | 0x74, V_0F | 0x75, OP_PCMPEQD,  V_38 | 0x29},
    ROW(VGT)       = {0,           0,           0,           0,
                      V_0F | 0x64, V_0F | 0x65, V_0F | 0x66, V_38 | 0x37},
    ROW(VADD)      = {V_0F | 0xfc, V_0F | 0xfd, V_0F | 0xfe, V_0F | 0xd4},
    ROW(VSUB)      = {V_0F | 0xf8, V_0F | 0xf9, V_0F | 0xfa, V_0F | 0xfb},
    ROW(VADD_SAT)  = {V_0F | 0xdc, V_0F | 0xdd, 0,           0,
                      V_0F | 0xec, V_0F | 0xed},
    ROW(VSUB_SAT)  = {V_0F | 0xd8, V_0F | 0xd9, 0,           0,
                      V_0F | 0xe8, V_0F | 0xe9},
    ROW(VMIN)      = {V_0F | 0xda, V_38 | 0x3a, V_38 | 0x3b, 0,
                      V_38 | 0x38, V_0F | 0xea, V_38 | 0x39},
    ROW(VMAX)      = {V_0F | 0xde, V_38 | 0x3e, V_38 | 0x3f, 0,
                      V_38 | 0x3c, V_0F | 0xee, V_38 | 0x3d},
    ROW(VABS)      = {0,           0,           0,           0,
                      V_38 | 0x1c, V_38 | 0x1d, V_38 | 0x1e},
    ROW(VDISTANCE) = {V_0F | 0xf6},
    ROW(VMEAN)     = {V_0F | 0xe0, V_0F | 0xe3},
    ROW(VMUL)      = {0,           V_0F | 0xd5, V_38 | 0x40},
    ROW(VMULH)     = {0,           V_0F | 0xe4, 0,           0,
                      0,           V_0F | 0xe5},
    ROW(VMULW)     = {0,           0,           0,           V_0F | 0xf4,
                      0,           0,           0,           V_38 | 0x28},
    ROW(VMULF)     = {[IR_S16] = V_38 | 0x0b},
    ROW(VDOT)      = {V_38 | 0x04, [IR_S16] = V_0F | 0xf5},
    ROW(VSHL)      = {0,           V_0F | 0xf1, V_0F | 0xf2, V_0F | 0xf3},
    ROW(VSHR)      = {0,           V_0F | 0xd1, V_0F | 0xd2, V_0F | 0xd3,
                      0,           V_0F | 0xe1, V_0F | 0xe2},
    ROW(VSHL_EACH) = {0,           0,           V_38 | 0x47, V_38 | 0x47 | WIDE},
    ROW(VSHR_EACH) = {0,           0,           V_38 | 0x45, V_38 | 0x45 | WIDE,
                      0,           0,           V_38 | 0x46},
    ROW(VWIDEN)    = {V_38 | 0x30, V_38 | 0x33, V_38 | 0x35, 0,
                      V_38 | 0x20, V_38 | 0x23, V_38 | 0x25},
    ROW(VPACK)     = {V_0F | 0x67, V_38 | 0x2b, 0,           0,
                      OP_PACKSSWB, V_0F | 0x6b},
    /* The low halves, and in place of the signed lanes the high halves. */
    ROW(VZIP)      = {V_0F | 0x60, V_0F | 0x61, V_0F | 0x62, V_0F | 0x6c,
                      V_0F | 0x68, V_0F | 0x69, V_0F | 0x6a, OP_PUNPCKHQDQ},
#undef ROW
};
/* clang-format on */

/* Selectors of four lanes, two bits each. */
enum { EVEN_LANES = 0x88, SWAP_MIDDLE = 0xd8 };

static Opcode opcode_of(const IrOp *op)
{
    return opcodes[op->code - IR_VCONST][op->aux + (op->code == IR_VZIP && op->imm ? IR_S8 : 0)];
}

static bool has_two_rows(const X86 *x86)
{
    return x86->vector_bytes > IR_ROW_BYTES;
}

/* Returns the result's register. */
static Reg lower_binary(X86 *x86, Opcode opcode)
{
    bool swaps = ir_op_info[x86->op->code].flags & IR_COMMUTES && !is_held(x86, 0);
    Reg a = use_reg(x86, swaps);
    Operand b = use_rm(x86, !swaps);
    Reg result = define(x86);
    vex(x86, opcode, result, a, b);
    return result;
}

static Reg lower_binary_imm(X86 *x86, Opcode opcode, int first, unsigned imm)
{
    Reg a = use_reg(x86, first);
    Operand b = use_rm(x86, !first);
    Reg result = define(x86);
    vex_imm(x86, opcode, result, a, b, imm);
    return result;
}

static void lower_unary(X86 *x86)
{
    Operand a = use_rm(x86, 0);
    vex(x86, opcode_of(x86->op), define(x86), XMM0, a);
}

/* --- To and from scalars --- */

/* For vlow and vscalar. */
static void lower_view(X86 *x86)
{
    unsigned bytes = 1U << lane_size(x86);
    bool is_clear = ends_in_zeros(x86, 0, bytes);
    Operand from = use_place(x86, 0);
    if (is_clear)
        asm_move(x86->as, define(x86), from);
    else
        emit_simple(x86, x86->op, define(x86), from, from);
    if (is_clear || x86->op->code == IR_VSCALAR)
        define_zeros_after(x86, bytes);
}

static void lower_splat(X86 *x86)
{
    Operand from = use_place(x86, 0);
    if (from.kind == OPERAND_IMM) {
        asm_move(x86->as, RAX, from);
        from = in_reg(RAX);
    }
    if (from.kind == OPERAND_REG && from.reg < XMM0) {
        asm_move(x86->as, XMM0, from);
        from = in_reg(XMM0);
    }
    vex(x86, opcode_of(x86->op), define(x86), XMM0, from);
}

static void lower_words(X86 *x86)
{
    uint64_t high;
    bool is_zero = use_constant(x86, 1, &high) && !high;
    Operand low = use_rm(x86, 0), second = is_zero ? low : use_rm(x86, 1);
    Reg result = define(x86);
    asm_move(x86->as, result, low);
    if (!is_zero) {
        asm_sse3(x86->as, OP_PINSRQ, result, result, second);
        asm_imm8(x86->as, 1);
    }
}

static void lower_extract(X86 *x86)
{
    static const Opcode extracts[] = {OP_PEXTRB, OP_PEXTRW, OP_PEXTRD, OP_PEXTRD | WIDE};
    const IrOp *op = x86->op;
    unsigned size = lane_size(x86), offset = (unsigned)op->imm << size;
    Operand from = use_place(x86, 0);
    if (from.kind != OPERAND_REG) {
        from.value += offset;
        asm_op(x86->as, extending_load(op->aux), define(x86), from);
        return;
    }
    Reg row = offset < IR_ROW_BYTES ? from.reg : use_half(x86, 0, true).reg;
    Operand result = in_reg(define(x86));
    if (offset % IR_ROW_BYTES == 0 && size >= IR_U32) {
        asm_sse(x86->as, OP_MOVD_OUT | (size == IR_U64 ? WIDE : 0), row, result);
    } else {
        asm_sse(x86->as, extracts[size], row, result);
        asm_imm8(x86->as, offset % IR_ROW_BYTES >> size);
    }
    if (ir_access_signed(op->aux) && size != IR_U64)
        asm_op(x86->as, extending_load(op->aux), result.reg, result);
}

static void lower_bits(X86 *x86)
{
    static const Opcode masks[] = {OP_PMOVMSKB, 0, OP_MOVMSKPS, OP_MOVMSKPS | P_66};
    Reg from = use_reg(x86, 0);
    if (lane_size(x86) != IR_U16) {
        vex(x86, masks[lane_size(x86)], define(x86), XMM0, in_reg(from));
        return;
    }
    Operand high = has_two_rows(x86) ? use_half(x86, 0, true) : vector_repeating(x86, 0);
    asm_vex(x86->as, OP_PACKSSWB, XMM0, from, high);
    asm_sse(x86->as, OP_PMOVMSKB, define(x86), in_reg(XMM0));
}

static void lower_prefix(X86 *x86)
{
    asm_op(x86->as, OP_LEA | WIDE, RAX, at_near(vector_end_of_ones(x86) - x86->op->imm));
    asm_alu(x86->as, ALU_SUB, WIDE, in_reg(RAX), use_any(x86, 0));
    asm_move(x86->as, define(x86), whole(x86, at_base(RAX, 0)));
}

/* --- Lanes --- */

/* A bit for each `step` bytes of a constant mask, or -1 if it is finer than that or not constant.
 */
static int coarse_mask(X86 *x86, size_t step)
{
    const IrVector *mask = use_vector_constant(x86, 0);
    int bits = mask ? 0 : -1;
    for (size_t i = 0; mask && i < x86->vector_bytes; i++) {
        if (mask->bytes[i] != mask->bytes[i / step * step])
            return -1;
        bits |= !!mask->bytes[i] << i / step;
    }
    return bits;
}

static void lower_select(X86 *x86)
{
    int bits = coarse_mask(x86, sizeof(uint32_t));
    Opcode opcode = bits >= 0 ? OP_PBLENDD : OP_PBLENDW;
    if (bits < 0 && !has_two_rows(x86))
        bits = coarse_mask(x86, sizeof(uint16_t));
    if (bits >= 0) {
        bool swaps = !is_held(x86, 2);
        Reg a = use_reg(x86, swaps ? 1 : 2);
        Operand b = use_rm(x86, swaps ? 2 : 1);
        vex_imm(x86, opcode, define(x86), a, b, (uint8_t)(swaps ? ~bits : bits));
        return;
    }
    Reg mask = use_reg(x86, 0), otherwise = use_reg(x86, 2);
    Operand if_set = use_rm(x86, 1);
    vex_select(x86, define(x86), mask, if_set, otherwise);
}

/* The form with an immediate count has the kind of shift in place of a register. */
static void lower_shift(X86 *x86)
{
    enum { RIGHT = 2, ARITHMETIC = 4, LEFT = 6 };
    const IrOp *op = x86->op;
    int64_t most = (8 << lane_size(x86)) - 1;
    uint64_t count;
    Reg a = use_reg(x86, 0);
    if (use_constant(x86, 1, &count)) {
        int kind = op->code == IR_VSHL ? LEFT : ir_access_signed(op->aux) ? ARITHMETIC : RIGHT;
        vex_imm(x86, OP_PSHIFT_IMM + lane_size(x86), XMM0 + kind, define(x86), in_reg(a),
                count & most);
        return;
    }
    asm_move(x86->as, RAX, use_any(x86, 1));
    asm_alu(x86->as, ALU_AND, 0, in_reg(RAX), immediate(most));
    asm_move(x86->as, XMM0, in_reg(RAX));
    vex(x86, opcode_of(op), define(x86), a, in_reg(XMM0));
}

/* --- Rearranging --- */

Operand use_half(X86 *x86, int index, bool high)
{
    Operand from = use_place(x86, index);
    if (!high || from.kind != OPERAND_REG) {
        from.value += high ? x86->vector_bytes / 2 : 0;
        return from;
    }
    if (has_two_rows(x86))
        vex_imm(x86, OP_EXTRACT_ROW, from.reg, XMM0, in_reg(XMM0), 1);
    else
        vex(x86, OP_PUNPCKHQDQ, XMM0, from.reg, from);
    return in_reg(XMM0);
}

static void lower_widen(X86 *x86)
{
    Operand half = use_half(x86, 0, x86->op->imm);
    vex(x86, opcode_of(x86->op), define(x86), XMM0, half);
}

/* The host narrows row by row. */
static void lower_narrow(X86 *x86)
{
    Reg result = x86->op->code == IR_VPACK ? lower_binary(x86, opcode_of(x86->op))
                                           : lower_binary_imm(x86, OP_SHUFPS, 0, EVEN_LANES);
    if (has_two_rows(x86))
        vex_imm(x86, OP_PERMQ, result, XMM0, in_reg(result), SWAP_MIDDLE);
}

static void lower_permute(X86 *x86)
{
    if (!has_two_rows(x86)) {
        lower_binary(x86, OP_PERMILPS);
        return;
    }
    Reg numbers = use_reg(x86, 1);
    Operand table = use_rm(x86, 0);
    vex(x86, OP_PERMD, define(x86), numbers, table);
}

static void lower_rows(X86 *x86)
{
    enum { HIGH_ROW = 0xf0 };
    unsigned low = x86->op->imm % 4, high = x86->op->imm / 4;
    if (low == 0 && high == 2)
        lower_binary_imm(x86, OP_INSERT_ROW, 0, 1);
    else if (low == 0 && high == 3)
        lower_binary_imm(x86, OP_PBLENDD, 0, HIGH_ROW);
    else
        lower_binary_imm(x86, OP_PERM_ROWS, 0, low | high << 4);
}

static Operand in_vectors(const X86 *x86)
{
    return whole(x86, in_frame((ptrdiff_t)offsetof(X86Frame, cpu.vectors) + x86->op->imm));
}

void lower_lanes(X86 *x86)
{
    const IrOp *op = x86->op;
    switch (op->code) {
    /* clang-format off */
    case IR_VREAD:    asm_move(x86->as, define(x86), in_vectors(x86)); break;
    case IR_VWRITE:   asm_store(x86->as, in_vectors(x86), whole(x86, in_reg(use_reg(x86, 0)))); break;
    case IR_VLOW:
    case IR_VSCALAR:  lower_view(x86); break;
    case IR_VABS:     lower_unary(x86); break;
    case IR_VSPLAT:
    case IR_VFSPLAT:  lower_splat(x86); break;
    case IR_VWORDS:   lower_words(x86); break;
    case IR_VEXTRACT: lower_extract(x86); break;
    case IR_VBITS:    lower_bits(x86); break;
    case IR_VPREFIX:  lower_prefix(x86); break;
    case IR_VSELECT:  lower_select(x86); break;
    case IR_VSHL:
    case IR_VSHR:     lower_shift(x86); break;
    case IR_VWIDEN:   lower_widen(x86); break;
    case IR_VPACK:
    case IR_VCHOP:    lower_narrow(x86); break;
    case IR_VPERMUTE: lower_permute(x86); break;
    case IR_VALIGN:   lower_binary_imm(x86, OP_PALIGNR, 1, (unsigned)op->imm); break;
    case IR_VROWS:    lower_rows(x86); break;
    default:          lower_binary(x86, opcode_of(op)); break;
        /* clang-format on */
    }
}
