/* The x86-64 encoder. An Asm writes instructions into memory that its caller owns and has checked
 * for room, and counts them. */
#ifndef X86_CORE_ASM_H
#define X86_CORE_ASM_H

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
typedef enum __attribute__((packed)) {
    NO_REG = -1,
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM15 = XMM0 + 15,
    REG_COUNT,
} Reg;

#define FOR_EACH_REG(reg) for (Reg reg = 0; (reg) < (Reg)REG_COUNT; (reg)++)
/* `set` has a bit for each. */
#define FOR_EACH_IN(reg, set)                                            \
    for (uint32_t reg##_rest = (set); reg##_rest; reg##_rest &= reg##_rest - 1) \
        for (Reg reg = __builtin_ctz(reg##_rest); (reg) != NO_REG; (reg) = NO_REG)

/* Each is its neighbour's opposite: cc ^ 1. */
typedef enum {
    CC_O, CC_NO, CC_B, CC_AE, CC_E, CC_NE, CC_BE, CC_A,
    CC_S, CC_NS, CC_P, CC_NP, CC_L, CC_GE, CC_LE, CC_G,
} Cc;

/* An opcode is its last byte, or-ed with its map, its prefix and these flags. */
typedef uint32_t Opcode;

enum {
    MAP_0F = 1 << 8, MAP_0F38 = 2 << 8, MAP_0F3A = 3 << 8,
    P_66 = 1 << 10, P_F3 = 2 << 10, P_F2 = 3 << 10,
    WIDE = 1 << 12,      /* REX.W or VEX.W */
    BYTE_REG = 1 << 13,  /* the reg operand is a byte register */
    BYTE_RM = 1 << 14,   /* and the r/m operand */
    LOCK = 1 << 15,
    YMM = 1 << 16,       /* VEX.L */

    OP_STORE8 = 0x88 | BYTE_REG, OP_STORE = 0x89, OP_LOAD = 0x8b, OP_LEA = 0x8d,
    OP_STORE8_IMM = 0xc6, OP_STORE_IMM = 0xc7, OP_XCHG = 0x87, OP_TEST = 0x85,
    OP_MOVZX8 = MAP_0F | 0xb6 | BYTE_RM, OP_MOVZX16 = MAP_0F | 0xb7,
    OP_MOVSX8 = MAP_0F | 0xbe | WIDE, OP_MOVSX16 = MAP_0F | 0xbf | WIDE, OP_MOVSX32 = 0x63 | WIDE,
    OP_IMUL = MAP_0F | 0xaf, OP_IMUL_IMM = 0x69, OP_SHIFT_IMM = 0xc1, OP_SHIFT_CL = 0xd3,
    OP_UNARY8 = 0xf6 | BYTE_RM,
    OP_UNARY = 0xf7, OP_GROUP5 = 0xff, OP_POP = 0x8f, OP_STATE = MAP_0F | 0xae,
    OP_CMOV = MAP_0F | 0x40, OP_SETCC = MAP_0F | 0x90 | BYTE_RM,
    OP_BSF = MAP_0F | 0xbc, OP_BSR = MAP_0F | 0xbd, OP_POPCNT = P_F3 | MAP_0F | 0xb8,
    OP_TZCNT = P_F3 | OP_BSF, OP_LZCNT = P_F3 | OP_BSR,
    OP_CMP = 0x3b, OP_XADD = LOCK | MAP_0F | 0xc1, OP_CMPXCHG = LOCK | MAP_0F | 0xb1,
    OP_SHLX = P_66 | MAP_0F38 | 0xf7, OP_SARX = P_F3 | MAP_0F38 | 0xf7,
    OP_SHRX = P_F2 | MAP_0F38 | 0xf7, OP_RORX = P_F2 | MAP_0F3A | 0xf0,
    OP_CRC32 = P_F2 | MAP_0F38 | 0xf1, OP_PTWRITE = P_F3 | OP_STATE,

    OP_MOVAPS = MAP_0F | 0x28, OP_MOVQ_LOAD = P_F3 | MAP_0F | 0x7e,
    OP_MOVQ_STORE = P_66 | MAP_0F | 0xd6, OP_MOVUPS = MAP_0F | 0x10, OP_MOVUPS_STORE = MAP_0F | 0x11,
    OP_SHIFT_XMM = P_66 | MAP_0F | 0x73,
    OP_MOVD_IN = P_66 | MAP_0F | 0x6e, OP_MOVD_OUT = P_66 | MAP_0F | 0x7e,
    OP_INSERTPS = P_66 | MAP_0F3A | 0x21, OP_PEXTRD = P_66 | MAP_0F3A | 0x16,
    OP_ANDPS = MAP_0F | 0x54, OP_ORPS = MAP_0F | 0x56, OP_XORPS = MAP_0F | 0x57,
    OP_PTEST = P_66 | MAP_0F38 | 0x17, OP_UCOMIS = MAP_0F | 0x2e, OP_ROUNDS = P_66 | MAP_0F3A | 0x0a,
    OP_FMADD231 = P_66 | MAP_0F38 | 0xb9,
    /* These take P_F3 for single precision and P_F2 for double. */
    OP_SQRTS = MAP_0F | 0x51, OP_ADDS = MAP_0F | 0x58, OP_MULS = MAP_0F | 0x59,
    OP_CVTS2S = MAP_0F | 0x5a, OP_SUBS = MAP_0F | 0x5c, OP_MINS = MAP_0F | 0x5d,
    OP_DIVS = MAP_0F | 0x5e, OP_MAXS = MAP_0F | 0x5f, OP_CMPS = MAP_0F | 0xc2,
    OP_CVTSI2S = MAP_0F | 0x2a, OP_CVTTS2SI = MAP_0F | 0x2c, OP_CVTS2SI = MAP_0F | 0x2d,

    /* With no operand, or a register in the opcode's low bits. */
    OP_PUSH_REG = 0x50, OP_POP_REG = 0x58, OP_CDQ = 0x99, OP_RET = 0xc3, OP_BSWAP = MAP_0F | 0xc8,
};

/* What the reg field selects in the opcodes that are groups. */
typedef enum { ALU_ADD, ALU_OR, ALU_ADC, ALU_SBB, ALU_AND, ALU_SUB, ALU_XOR, ALU_CMP } Alu;
typedef enum { SHIFT_ROL, SHIFT_ROR, SHIFT_SHL = 4, SHIFT_SHR, SHIFT_SAR = 7 } Shift;
enum { UNARY_TEST, UNARY_NOT = 2, UNARY_NEG, UNARY_MUL, UNARY_IMUL, UNARY_DIV, UNARY_IDIV };
enum { GROUP5_INC, GROUP5_DEC, GROUP5_CALL, GROUP5_JMP = 4 };
enum { STATE_LDMXCSR = 2, STATE_STMXCSR, STATE_PTWRITE };
/* clang-format on */

typedef enum { OPERAND_REG, OPERAND_MEM, OPERAND_NEAR, OPERAND_IMM } OperandKind;

typedef struct {
    uint8_t kind; /* OperandKind */
    Reg reg;      /* the register, or a memory operand's base or NO_REG */
    Reg index;
    uint8_t scale;        /* log2 */
    uint8_t vector_bytes; /* for asm_move and asm_store: 16 or 32, or 0 for 64 bits */
    int64_t value;        /* the displacement, the address or the immediate */
} Operand;

static inline Operand in_reg(Reg reg)
{
    return (Operand){.kind = OPERAND_REG, .reg = reg};
}

static inline Operand at_index(Reg base, Reg index, unsigned scale, int64_t offset)
{
    return (Operand){OPERAND_MEM, base, index, (uint8_t)scale, 0, offset};
}

static inline Operand at_base(Reg base, int64_t offset)
{
    return at_index(base, NO_REG, 0, offset);
}

/* Memory within 2 GiB of the code. */
static inline Operand at_near(const void *address)
{
    return (Operand){.kind = OPERAND_NEAR, .reg = NO_REG, .value = (intptr_t)address};
}

static inline Operand immediate(int64_t value)
{
    return (Operand){.kind = OPERAND_IMM, .reg = NO_REG, .value = value};
}

static inline bool is_reg(Operand operand, Reg reg)
{
    return operand.kind == OPERAND_REG && operand.reg == reg;
}

/* The 32-bit fields that may have to change if code is moved to another process. */
typedef enum {
    FIELD_RELATIVE, /* the distance from the end of its instruction to an address */
    FIELD_FRAME,    /* a displacement from rbp */
    FIELD_COUNTER,  /* the number of a counter */
    FIELD_LINK,     /* the index of a link */
} FieldKind;

typedef struct {
    uint8_t *at;
    uint8_t kind; /* FieldKind */
    uint8_t tail; /* the bytes of its instruction that follow it */
} Field;

enum { ASM_MAX_FIELDS = 1 << 14 };

typedef struct {
    unsigned count; /* it can pass the most that are listed */
    Field items[ASM_MAX_FIELDS];
} Fields;

typedef struct {
    uint8_t *at;
    unsigned insns;
    bool v3;        /* AVX, FMA and BMI may be used */
    Fields *fields; /* where to list them, or NULL */
} Asm;

/* Says that the last four bytes are a field. The encoder finds those of the first two kinds. */
static inline void asm_field(Asm *as, FieldKind kind, unsigned tail)
{
    if (as->fields && as->fields->count++ < ASM_MAX_FIELDS)
        as->fields->items[as->fields->count - 1] = (Field){as->at - sizeof(int32_t), kind, tail};
}

void asm_plain(Asm *as, Opcode opcode, Reg reg_in_opcode);
void asm_op(Asm *as, Opcode opcode, int reg, Operand rm);
void asm_op_imm(Asm *as, Opcode opcode, int reg, Operand rm, int64_t imm, unsigned imm_bytes);
void asm_vex(Asm *as, Opcode opcode, Reg reg, Reg second, Operand rm);
void asm_vex_imm8(Asm *as, Opcode opcode, Reg reg, Reg second, Operand rm, unsigned imm);
/* An 8-bit immediate for the instruction just written, which must have no OPERAND_NEAR. */
void asm_imm8(Asm *as, unsigned imm);

/* to = to OP from, for any mix of operands with one in memory at most. `width` is WIDE or 0, and
 * may add LOCK. */
void asm_alu(Asm *as, Alu alu, Opcode width, Operand to, Operand from);
void asm_shift(Asm *as, Shift shift, Opcode width, Reg reg, unsigned count);

/* Moves of 64 bits, or of the vector that `from` is if `to` can hold it, which keep the flags and
 * handle both classes of register. A store of an immediate needs one that fits in 32 bits. */
void asm_move(Asm *as, Reg to, Operand from);
void asm_store(Asm *as, Operand to, Operand from);
/* To an integer register; without WIDE, the low half alone. */
void asm_move_sized(Asm *as, Opcode width, Reg to, Operand from);

void asm_vzeroupper(Asm *as);

/* An SSE instruction of two operands, and one of three, in AVX's encoding where that may be used.
 * Without AVX, asm_sse3 needs `rm` not to be `to`, unless `first` is too. */
void asm_sse(Asm *as, Opcode opcode, Reg reg, Operand rm);
void asm_sse3(Asm *as, Opcode opcode, Reg to, Reg first, Operand rm);

/* Each returns the address of its 32-bit displacement. `target` may be NULL, to be patched. */
uint8_t *asm_jump(Asm *as, const void *target);
uint8_t *asm_jump_if(Asm *as, Cc cc, const void *target);
uint8_t *asm_call(Asm *as, const void *target);
void asm_patch(uint8_t *displacement, const void *target);
/* The same for code that may be running, at a place where the flags are dead. A plain jump to the
 * very next instruction is switched off, and switched on again when it is aimed elsewhere. */
void asm_relink(uint8_t *displacement, const void *target);

/* A short jump forwards, to the matching asm_land. */
uint8_t *asm_skip_if(Asm *as, Cc cc);
void asm_land(const Asm *as, uint8_t *skip);

#endif
