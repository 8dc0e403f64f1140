/* The op table: every IR op, its operands and its effects. The enum, printer, parser, verifier and
 * packed form all derive from it.
 *
 * A value is 64 bits, of the integer class (i32, i64) or the float class (f32, f64), or else it is
 * a vector (see ir/vector_ops.h), which counts as of the float class.
 *  - An i32 op reads the low halves of its operands and zero-extends its result. Atomic ops can
 *    also be i8 and i16, in the same way.
 *  - An f32 op reads the low halves of its operands, and leaves anything in its result's upper
 *    half. `box` or `fcanon` makes such a result fit for a global.
 *  - Float ops follow IEEE 754 and accrue its flags. Where that leaves a choice, the guest's
 *    IrFloatPolicy makes it.
 *
 * The operand string has one letter for each of arg[0], arg[1], arg[2]:
 *     i  an integer value       f  a float value       v  a value of the op's own class
 *     w  a vector               k  an integer value, or absent (0), when the operand is `imm`
 *     a  an integer value or absent; the address is this plus `imm`, modulo 2^64
 * The result is i, f, v or w as above, or - for none. */
#ifndef IR_OPS_H
#define IR_OPS_H

#include "ir/vector_ops.h"

/* Ops that are treated alike. Each family is evaluated in one place, and lowered in one. */
typedef enum {
    IR_FAMILY_MARK,     /* no op at all */
    IR_FAMILY_MOVE,     /* only names or places a value */
    IR_FAMILY_INTEGER,  /* a function of its operands alone: see ir/eval.h */
    IR_FAMILY_MEMORY,   /* accesses guest memory, or orders accesses */
    IR_FAMILY_RAW,      /* moves or tidies a float's bits: see ir/eval.h */
    IR_FAMILY_SIGN,     /* changes a float's sign, or chooses by it */
    IR_FAMILY_IEEE,     /* floating-point arithmetic: see ir/softfloat.h */
    IR_FAMILY_STATE,    /* reaches what is neither a global nor guest memory */
    IR_FAMILY_GUARD,    /* may leave its block */
    IR_FAMILY_ARM,      /* chooses between translations of the same instructions */
    IR_FAMILY_LANES,    /* on vectors of integers or bits: see ir/vector_eval.h */
    IR_FAMILY_REALS,    /* on vectors of floats */
    IR_FAMILY_CRYPTO,   /* steps of ciphers and hashes: see ir/crypto.h */
    IR_FAMILY_SPANS,    /* between vectors and guest memory */
    IR_FAMILY_LOCAL,    /* ends its block, and is no transfer */
    IR_FAMILY_TRANSFER, /* ends its block with a call, a return or an indirect jump */
} IrFamily;

/* What an op does to guest memory, at the address in arg[0]. */
enum {
    IR_READS = 1 << 0,    /* its result is what memory held */
    IR_WRITES = 1 << 1,   /* its last operand, or what it makes of that */
    IR_LOCKS = 1 << 2,    /* no other thread's access comes between its read and its write */
    IR_MAY_FAIL = 1 << 3, /* it writes only if memory held arg[1] */
    IR_M_NONE = 0,
    IR_M_READ = IR_READS,
    IR_M_WRITE = IR_WRITES,
    IR_M_UPDATE = IR_READS | IR_WRITES | IR_LOCKS,
    IR_M_EXCHANGE = IR_M_UPDATE | IR_MAY_FAIL,
    IR_M_TRY = IR_WRITES | IR_LOCKS | IR_MAY_FAIL,
};

/* What an op's `aux` field holds. */
typedef enum {
    IR_AUX_NONE,
    IR_AUX_NUMBER,
    IR_AUX_GLOBAL, /* an index into IrGuest.globals */
    IR_AUX_HELPER, /* an index into IrGuest.helpers */
    IR_AUX_COND,   /* IrCond */
    IR_AUX_ACCESS, /* IrAccess */
    IR_AUX_ATOMIC, /* IrAtomic */
    IR_AUX_ROUND,  /* IrRound */
    IR_AUX_CAUSE,  /* IrCause */
    IR_AUX_TEST,   /* IrTest */
} IrAux;

enum {
    IR_IMM = 1 << 0,      /* `imm` is always an operand */
    IR_COMMUTES = 1 << 1, /* arg[0] and arg[1] may be swapped */
    IR_EFFECT = 1 << 2,   /* stays even when its result is unused */
    IR_STOPS = 1 << 3,    /* can leave the block here, so every global must be up to date */
    IR_ENDS = 1 << 4,     /* is a block's last op */
    IR_ANY_NAN = 1 << 5,  /* unless NaNs propagate, a NaN that it gives may be any quiet one */
    IR_MAY_NAN = IR_EFFECT | IR_ANY_NAN,
    IR_FAULTS = IR_EFFECT | IR_STOPS,
    IR_EXITS = IR_EFFECT | IR_STOPS | IR_ENDS,
};

/* The types that an op may have, as masks of 1 << IrType. */
enum {
    IR_T_NONE = 1 << 0,
    IR_T_LONG = 1 << 4,
    IR_T_INT = 1 << 3 | IR_T_LONG,
    IR_T_SIZED = 1 << 1 | 1 << 2 | IR_T_INT,
    IR_T_SINGLE = 1 << 5,
    IR_T_DOUBLE = 1 << 6,
    IR_T_FLOAT = IR_T_SINGLE | IR_T_DOUBLE,
    IR_T_VECTOR = 1 << 7,
    IR_T_WHOLE = IR_T_LONG | IR_T_DOUBLE | IR_T_VECTOR,
    IR_T_DATA = IR_T_LONG | IR_T_FLOAT,
};

/* clang-format off */
#define IR_OPS(X) IR_SCALAR_OPS(X) IR_VECTOR_OPS(X)
#define IR_SCALAR_OPS(X)                                                                           \
    /* name       text         family    types   result, operands, aux  memory  flags */           \
    /* Neither counts as an op. `insn` starts the guest instruction of aux bytes at imm. */        \
    X(NOP,        "nop",       MARK,     NONE,   '-', "",    NONE,   NONE,   0)                    \
    X(INSN,       "insn",      MARK,     NONE,   '-', "",    NUMBER, NONE,   IR_IMM | IR_EFFECT)   \
                                                                                                   \
    X(CONST,      "const",     MOVE,     LONG,   'i', "",    NONE,   NONE,   IR_IMM)               \
    X(COPY,       "copy",      MOVE,     WHOLE,  'v', "v",   NONE,   NONE,   0)                    \
    X(GET,        "get",       MOVE,     WHOLE,  'v', "",    GLOBAL, NONE,   0)                    \
    X(SET,        "set",       MOVE,     WHOLE,  '-', "v",   GLOBAL, NONE,   IR_EFFECT)            \
                                                                                                   \
    X(ADD,        "add",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   IR_COMMUTES)          \
    X(SUB,        "sub",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   0)                    \
    X(AND,        "and",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   IR_COMMUTES)          \
    X(OR,         "or",        INTEGER,  INT,    'i', "ik",  NONE,   NONE,   IR_COMMUTES)          \
    X(XOR,        "xor",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   IR_COMMUTES)          \
    X(NEG,        "neg",       INTEGER,  INT,    'i', "i",   NONE,   NONE,   0)                    \
    /* (arg[0] << aux) + arg[1], for aux from 1 to 3. */                                           \
    X(ADD_SCALED, "addscaled", INTEGER,  LONG,   'i', "ii",  NUMBER, NONE,   0)                    \
    /* Counts are taken modulo the type's width. */                                                \
    X(SHL,        "shl",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   0)                    \
    X(SHR,        "shr",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   0)                    \
    X(SAR,        "sar",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   0)                    \
    X(ROL,        "rol",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   0)                    \
    X(ROR,        "ror",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   0)                    \
    X(MUL,        "mul",       INTEGER,  INT,    'i', "ik",  NONE,   NONE,   IR_COMMUTES)          \
    X(MULH,       "mulh",      INTEGER,  LONG,   'i', "ii",  NONE,   NONE,   IR_COMMUTES)          \
    X(MULHU,      "mulhu",     INTEGER,  LONG,   'i', "ii",  NONE,   NONE,   IR_COMMUTES)          \
    /* Never trap: x / 0 is imm, x % 0 is x, and the one overflow wraps. */                        \
    X(DIV,        "div",       INTEGER,  INT,    'i', "ii",  NONE,   NONE,   IR_IMM)               \
    X(DIVU,       "divu",      INTEGER,  INT,    'i', "ii",  NONE,   NONE,   IR_IMM)               \
    X(REM,        "rem",       INTEGER,  INT,    'i', "ii",  NONE,   NONE,   0)                    \
    X(REMU,       "remu",      INTEGER,  INT,    'i', "ii",  NONE,   NONE,   0)                    \
    /* Extend the low aux bits: 8, 16 or 32. */                                                    \
    X(SEXT,       "sext",      INTEGER,  LONG,   'i', "i",   NUMBER, NONE,   0)                    \
    X(ZEXT,       "zext",      INTEGER,  LONG,   'i', "i",   NUMBER, NONE,   0)                    \
    /* clz and ctz of zero give the type's width. */                                               \
    X(CLZ,        "clz",       INTEGER,  INT,    'i', "i",   NONE,   NONE,   0)                    \
    X(CTZ,        "ctz",       INTEGER,  INT,    'i', "i",   NONE,   NONE,   0)                    \
    X(POPCOUNT,   "popcount",  INTEGER,  INT,    'i', "i",   NONE,   NONE,   0)                    \
    X(BSWAP,      "bswap",     INTEGER,  INT,    'i', "i",   NONE,   NONE,   0)                    \
    /* The CRC-32C in arg[0]'s low half, continued over as many bytes of arg[1] as aux has. */     \
    X(CRC32C,     "crc32c",    INTEGER,  LONG,   'i', "ii",  ACCESS, NONE,   0)                    \
    /* cmp gives 0 or 1; pick gives arg[0] if the condition holds, else arg[1]; select gives       \
     * arg[1] if arg[0] is not zero, else arg[2]. */                                               \
    X(CMP,        "cmp",       INTEGER,  INT,    'i', "ik",  COND,   NONE,   0)                    \
    X(PICK,       "pick",      INTEGER,  LONG,   'i', "ii",  COND,   NONE,   0)                    \
    X(SELECT,     "select",    INTEGER,  INT,    'i', "iii", NONE,   NONE,   0)                    \
    /* 1 if a test holds of the status flags (how, a, b), else 0: see ir/status.h. */              \
    X(HOLDS,      "holds",     INTEGER,  LONG,   'i', "iii", TEST,   NONE,   0)                    \
                                                                                                   \
    /* Any alignment. An f32 access is IR_U32 and an f64 access IR_U64. */                         \
    X(LOAD,       "load",      MEMORY,   DATA,   'v', "a",   ACCESS, READ,   IR_IMM | IR_FAULTS)   \
    X(STORE,      "store",     MEMORY,   DATA,   '-', "av",  ACCESS, WRITE,  IR_IMM | IR_FAULTS)   \
    /* Sequentially consistent, on an aligned address. atomic gives the old contents. storeif is   \
     * a conditional store: if memory holds arg[1] it stores arg[2] and gives 1, else 0. Address 0 \
     * stands for no reservation, and gives 0 with no access. */                                   \
    X(ATOMIC,     "atomic",    MEMORY,   SIZED,  'i', "ii",  ATOMIC, UPDATE, IR_FAULTS)            \
    X(STORE_IF,   "storeif",   MEMORY,   SIZED,  'i', "iii", NONE,   TRY,    IR_FAULTS)            \
    /* As storeif, but it gives the old contents, and address 0 is like any other. */              \
    X(CAS,        "cas",       MEMORY,   SIZED,  'i', "iii", NONE,   EXCHANGE, IR_FAULTS)          \
    /* Orders earlier stores before later loads. Every other pair of accesses is always ordered. */\
    X(FENCE,      "fence",     MEMORY,   NONE,   '-', "",    NONE,   NONE,   IR_EFFECT)            \
                                                                                                   \
    /* Moves of all 64 bits between the classes. */                                                \
    X(BITS,       "bits",      RAW,      LONG,   'i', "f",   NONE,   NONE,   0)                    \
    X(FLOAT,      "float",     RAW,      DOUBLE, 'f', "i",   NONE,   NONE,   0)                    \
    /* box gives the low half under the policy's upper half. unbox gives an operand that is so,    \
     * and for any other the default NaN. fcanon follows an op with IR_ANY_NAN: it turns every     \
     * NaN into the default one, and boxes an f32. */                                              \
    X(BOX,        "box",       RAW,      SINGLE, 'f', "f",   NONE,   NONE,   0)                    \
    X(UNBOX,      "unbox",     RAW,      SINGLE, 'f', "f",   NONE,   NONE,   0)                    \
    X(FCANON,     "fcanon",    RAW,      FLOAT,  'f', "f",   NONE,   NONE,   0)                    \
    /* Sign-bit operations: no flags, and a NaN keeps its payload. fsign and fxorsign give arg[0]  \
     * with arg[1]'s sign, and with the exclusive or of both signs. */                             \
    X(FNEG,       "fneg",      SIGN,     FLOAT,  'f', "f",   NONE,   NONE,   0)                    \
    X(FABS,       "fabs",      SIGN,     FLOAT,  'f', "f",   NONE,   NONE,   0)                    \
    X(FSIGN,      "fsign",     SIGN,     FLOAT,  'f', "ff",  NONE,   NONE,   0)                    \
    X(FXORSIGN,   "fxorsign",  SIGN,     FLOAT,  'f', "ff",  NONE,   NONE,   0)                    \
    /* arg[1] if arg[0] has its sign set, else arg[2]. */                                          \
    X(FSELECT,    "fselect",   SIGN,     FLOAT,  'f', "fff", NONE,   NONE,   0)                    \
    X(FADD,       "fadd",      IEEE,     FLOAT,  'f', "ff",  ROUND,  NONE,   IR_MAY_NAN)           \
    X(FSUB,       "fsub",      IEEE,     FLOAT,  'f', "ff",  ROUND,  NONE,   IR_MAY_NAN)           \
    X(FMUL,       "fmul",      IEEE,     FLOAT,  'f', "ff",  ROUND,  NONE,   IR_MAY_NAN)           \
    X(FDIV,       "fdiv",      IEEE,     FLOAT,  'f', "ff",  ROUND,  NONE,   IR_MAY_NAN)           \
    X(FSQRT,      "fsqrt",     IEEE,     FLOAT,  'f', "f",   ROUND,  NONE,   IR_MAY_NAN)           \
    /* To a whole number. That this is inexact raises a flag only if imm is 1. */                  \
    X(FROUND,     "fround",    IEEE,     FLOAT,  'f', "f",   ROUND,  NONE,   IR_MAY_NAN | IR_IMM)  \
    /* Fused arg[0] * arg[1] + arg[2]; imm holds IrFusedSigns, which also change the sign of a NaN \
     * in arg[0] or arg[2]. Infinity times zero is invalid, and gives the default NaN, even when   \
     * the addend is a quiet NaN. */                                                               \
    X(FMA,        "fma",       IEEE,     FLOAT,  'f', "fff", ROUND,  NONE,   IR_EFFECT | IR_IMM)   \
    /* With -0 below +0; imm is an IrExtremeNans. */                                               \
    X(FMIN,       "fmin",      IEEE,     FLOAT,  'f', "ff",  NONE,   NONE,   IR_EFFECT | IR_IMM)   \
    X(FMAX,       "fmax",      IEEE,     FLOAT,  'f', "ff",  NONE,   NONE,   IR_EFFECT | IR_IMM)   \
    /* feq is quiet; flt and fle are invalid on any NaN. */                                        \
    X(FEQ,        "feq",       IEEE,     FLOAT,  'i', "ff",  NONE,   NONE,   IR_EFFECT)            \
    X(FLT,        "flt",       IEEE,     FLOAT,  'i', "ff",  NONE,   NONE,   IR_EFFECT)            \
    X(FLE,        "fle",       IEEE,     FLOAT,  'i', "ff",  NONE,   NONE,   IR_EFFECT)            \
    /* forder gives an IrOrder, and is quiet unless imm is 1. fmask is quiet, and gives all ones if\
     * the operands have one of the IrRelations in imm, or else zero. */                           \
    X(FORDER,     "forder",    IEEE,     FLOAT,  'i', "ff",  NONE,   NONE,   IR_EFFECT | IR_IMM)   \
    X(FMASK,      "fmask",     IEEE,     FLOAT,  'f', "ff",  NONE,   NONE,   IR_EFFECT | IR_IMM)   \
    /* To the op's type from the other float type. */                                              \
    X(FCONVERT,   "fconvert",  IEEE,     FLOAT,  'f', "f",   ROUND,  NONE,   IR_MAY_NAN)           \
    /* The type is the float's, and imm the integer's IrAccess: S32, U32, S64 or U64. ftoint       \
     * saturates, and extends a 32-bit result as a load of that access would. */                   \
    X(FTOINT,     "ftoint",    IEEE,     FLOAT,  'i', "f",   ROUND,  NONE,   IR_EFFECT | IR_IMM)   \
    X(FFROMINT,   "ffromint",  IEEE,     FLOAT,  'f', "i",   ROUND,  NONE,   IR_EFFECT | IR_IMM)   \
    /* IrCpu.float_flags from the low five bits, and IrCpu.float_round from the low two. */        \
    X(GET_FLAGS,  "getflags",  STATE,    LONG,   'i', "",    NONE,   NONE,   0)                    \
    X(SET_FLAGS,  "setflags",  STATE,    LONG,   '-', "i",   NONE,   NONE,   IR_EFFECT)            \
    X(SET_ROUND,  "setround",  STATE,    LONG,   '-', "i",   NONE,   NONE,   IR_EFFECT)            \
                                                                                                   \
    /* Does nothing, but tells the profile that this vector instruction has worked on arg[1]       \
     * elements of the shape arg[0], in registers of 2^aux bits: see record/code/elements.h. */    \
    X(ELEMENTS,   "elements",  STATE,    LONG,   '-', "ik",  NUMBER, NONE,   IR_EFFECT)            \
    X(HELPER,     "helper",    STATE,    LONG,   'i', "i",   HELPER, NONE,   IR_EFFECT)            \
    /* Does the instruction `imm`, of 32 bits, in C, and may stop it: see ir/routine.h. */         \
    X(ROUTINE,    "routine",   STATE,    LONG,   'i', "ii",  HELPER, NONE,   IR_IMM | IR_FAULTS)   \
    /* If arg[0] is not zero: trapif stops before this instruction retires, reporting arg[1];      \
     * leaveif, the last op of its instruction, goes on at the next with the mode read anew. */    \
    X(TRAP_IF,    "trapif",    GUARD,    LONG,   '-', "ii",  CAUSE,  NONE,   IR_FAULTS)            \
    X(LEAVE_IF,   "leaveif",   GUARD,    LONG,   '-', "i",   NONE,   NONE,   IR_FAULTS)            \
                                                                                                   \
    /* A run of instructions may have several translations, its *arms*, of which one runs:         \
     *     assume ops... otherwise assume ops... otherwise ops... rejoin                           \
     * If an `assume` fails, control goes to the next `otherwise`; the last arm has none. The first\
     * arm is the usual one and has the marks. In the others `again` starts the block's instruction\
     * number aux, at imm. No value lives past `otherwise` or `rejoin`. */                         \
    X(ASSUME,     "assume",    ARM,      INT,    '-', "ik",  COND,   NONE,   IR_FAULTS)            \
    X(OTHERWISE,  "otherwise", ARM,      NONE,   '-', "",    NONE,   NONE,   IR_FAULTS)            \
    X(REJOIN,     "rejoin",    ARM,      NONE,   '-', "",    NONE,   NONE,   IR_FAULTS)            \
    X(AGAIN,      "again",     MARK,     NONE,   '-', "",    NUMBER, NONE,   IR_IMM | IR_EFFECT)   \
    /* Asks for the block to be translated anew, with arg[0] among its IrGuesses. */               \
    X(LEARN,      "learn",     ARM,      LONG,   '-', "i",   NONE,   NONE,   IR_EFFECT)            \
                                                                                                   \
    /* The block's `taken` and `next` edges hold the addresses. `next` alone: */                   \
    X(NEXT,       "next",      LOCAL,    NONE,   '-', "",    NONE,   NONE,   IR_EXITS)             \
    /* The instruction retires, and the embedder acts on the cause before `next`. */               \
    X(EXIT,       "exit",      LOCAL,    NONE,   '-', "",    CAUSE,  NONE,   IR_EXITS)             \
    /* `taken` alone, and both: a call's `next` is where it should return. */                      \
    X(JUMP,       "jump",      LOCAL,    NONE,   '-', "",    NONE,   NONE,   IR_EXITS)             \
    X(BRANCH,     "branch",    LOCAL,    INT,    '-', "ik",  COND,   NONE,   IR_EXITS)             \
    X(CALL,       "call",      TRANSFER, NONE,   '-', "",    NONE,   NONE,   IR_EXITS)             \
    /* To arg[0], without IrGuest.ignored_in_targets. callto has a `next`. That a transfer is a    \
     * call or a return is only a prediction, and so is a `taken` edge, if it has one. */          \
    X(JUMP_TO,    "jumpto",    TRANSFER, LONG,   '-', "i",   NONE,   NONE,   IR_EXITS)             \
    X(CALL_TO,    "callto",    TRANSFER, LONG,   '-', "i",   NONE,   NONE,   IR_EXITS)             \
    X(RETURN,     "return",    TRANSFER, LONG,   '-', "i",   NONE,   NONE,   IR_EXITS)             \
    /* Stops before this instruction retires. */                                                   \
    X(TRAP,       "trap",      LOCAL,    NONE,   '-', "",    CAUSE,  NONE,   IR_EXITS)

/* Each condition is its neighbour's opposite: cond ^ 1. */
#define IR_CONDS(X)                                                                                \
    X(EQ, "eq") X(NE, "ne") X(LT, "lt") X(GE, "ge") X(GT, "gt") X(LE, "le")                        \
    X(LTU, "ltu") X(GEU, "geu") X(GTU, "gtu") X(LEU, "leu")

/* Of status flags, and likewise. */
#define IR_TESTS(X)                                                                                \
    X(EQ, "eq") X(NE, "ne") X(CS, "cs") X(CC, "cc") X(MI, "mi") X(PL, "pl") X(VS, "vs")            \
    X(VC, "vc") X(HI, "hi") X(LS, "ls") X(GE, "ge") X(LT, "lt") X(GT, "gt") X(LE, "le")

/* The low two bits are log2 of the size in bytes; the next says signed. */
#define IR_ACCESSES(X)                                                                             \
    X(U8, "u8") X(U16, "u16") X(U32, "u32") X(U64, "u64")                                          \
    X(S8, "s8") X(S16, "s16") X(S32, "s32") X(S64, "s64")

#define IR_ATOMICS(X)                                                                              \
    X(SWAP, "swap") X(ADD, "add") X(AND, "and") X(OR, "or") X(XOR, "xor")                          \
    X(MIN, "min") X(MAX, "max") X(MINU, "minu") X(MAXU, "maxu")

/* AWAY is to nearest with ties away from zero. CURRENT is what IrCpu.float_round stands for,
 * one of the first four; it is fast, and right for a conversion that is always exact. */
#define IR_ROUNDS(X)                                                                               \
    X(NEAREST, "nearest") X(ZERO, "zero") X(DOWN, "down") X(UP, "up") X(AWAY, "away")              \
    X(CURRENT, "current")

#define IR_CAUSES(X)                                                                               \
    X(SYSCALL, "syscall") X(CODE_CHANGED, "codechanged")                                           \
    X(ILLEGAL, "illegal") X(BREAKPOINT, "breakpoint") X(MISALIGNED, "misaligned")                  \
    X(WATCHED, "watched")
/* clang-format on */

#endif
