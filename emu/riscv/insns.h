/* The instruction tables, from which the decoder, the disassembler and the translator derive.
 *
 * A row gives a name, the mnemonic, the encoding from bit 31 down with "." for a field's bits, the
 * operands, the least extension that has it, its class, and then the translation: a handler with
 * the IR op, type and aux that it works with. The first row that matches wins. In the operands,
 *
 *     d s t    are rd, rs1 and rs2          D S T R  are the float rd, rs1, rs2 and rs3
 *     i o u    an I, S or U immediate       b j      a B or J target
 *     h        a shift amount               c z      a CSR, and rs1 as a number
 *     p q      a fence's two sets           m e      a rounding mode; e where the result is exact
 *     f k      a prefetch's offset, and fli's constant       n        the number of a mop
 *     V        all of them, as vector/insns.h says
 *
 * and other characters stand for themselves. A "." at the start continues the mnemonic. */
#ifndef EMU_RISCV_INSNS_H
#define EMU_RISCV_INSNS_H

/* clang-format off */
#define RV_INSNS(X) \
    /* Hints, which do nothing, before the instructions that they are cases of */ \
    X(PREFETCH_I, "prefetch.i", "....... 00000 ..... 110 00000 0010011", "f(s)",     ZICBOP,   SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(PREFETCH_R, "prefetch.r", "....... 00001 ..... 110 00000 0010011", "f(s)",     ZICBOP,   SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(PREFETCH_W, "prefetch.w", "....... 00011 ..... 110 00000 0010011", "f(s)",     ZICBOP,   SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(PAUSE,     "pause",     "0000000 10000 00000 000 00000 0001111", "",         ZIHINTPAUSE, SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(NTL_P1,    "ntl.p1",    "0000000 00010 00000 000 00000 0110011", "",         ZIHINTNTL, SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(NTL_PALL,  "ntl.pall",  "0000000 00011 00000 000 00000 0110011", "",         ZIHINTNTL, SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(NTL_S1,    "ntl.s1",    "0000000 00100 00000 000 00000 0110011", "",         ZIHINTNTL, SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(NTL_ALL,   "ntl.all",   "0000000 00101 00000 000 00000 0110011", "",         ZIHINTNTL, SYSTEM,   nothing,   NOP,        VOID, 0) \
    /* RV64I and Zifencei */ \
    X(LUI,       "lui",       "....... ..... ..... ... ..... 0110111", "d,u",      I,        INTEGER,  upper,     NOP,        VOID, 0) \
    X(AUIPC,     "auipc",     "....... ..... ..... ... ..... 0010111", "d,u",      I,        INTEGER,  upper_pc,  NOP,        VOID, 0) \
    X(JAL,       "jal",       "....... ..... ..... ... ..... 1101111", "d,j",      I,        JUMP,     jump,      NOP,        VOID, 0) \
    X(JALR,      "jalr",      "....... ..... ..... 000 ..... 1100111", "d,i(s)",   I,        JUMP,     jump_to,   NOP,        VOID, 0) \
    X(BEQ,       "beq",       "....... ..... ..... 000 ..... 1100011", "s,t,b",    I,        BRANCH,   branch,    BRANCH,     I64,  IR_EQ) \
    X(BNE,       "bne",       "....... ..... ..... 001 ..... 1100011", "s,t,b",    I,        BRANCH,   branch,    BRANCH,     I64,  IR_NE) \
    X(BLT,       "blt",       "....... ..... ..... 100 ..... 1100011", "s,t,b",    I,        BRANCH,   branch,    BRANCH,     I64,  IR_LT) \
    X(BGE,       "bge",       "....... ..... ..... 101 ..... 1100011", "s,t,b",    I,        BRANCH,   branch,    BRANCH,     I64,  IR_GE) \
    X(BLTU,      "bltu",      "....... ..... ..... 110 ..... 1100011", "s,t,b",    I,        BRANCH,   branch,    BRANCH,     I64,  IR_LTU) \
    X(BGEU,      "bgeu",      "....... ..... ..... 111 ..... 1100011", "s,t,b",    I,        BRANCH,   branch,    BRANCH,     I64,  IR_GEU) \
    X(LB,        "lb",        "....... ..... ..... 000 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_S8) \
    X(LH,        "lh",        "....... ..... ..... 001 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_S16) \
    X(LW,        "lw",        "....... ..... ..... 010 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_S32) \
    X(LD,        "ld",        "....... ..... ..... 011 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_U64) \
    X(LBU,       "lbu",       "....... ..... ..... 100 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_U8) \
    X(LHU,       "lhu",       "....... ..... ..... 101 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_U16) \
    X(LWU,       "lwu",       "....... ..... ..... 110 ..... 0000011", "d,i(s)",   I,        LOAD,     load,      LOAD,       I64,  IR_U32) \
    X(SB,        "sb",        "....... ..... ..... 000 ..... 0100011", "t,o(s)",   I,        STORE,    store,     STORE,      I64,  IR_U8) \
    X(SH,        "sh",        "....... ..... ..... 001 ..... 0100011", "t,o(s)",   I,        STORE,    store,     STORE,      I64,  IR_U16) \
    X(SW,        "sw",        "....... ..... ..... 010 ..... 0100011", "t,o(s)",   I,        STORE,    store,     STORE,      I64,  IR_U32) \
    X(SD,        "sd",        "....... ..... ..... 011 ..... 0100011", "t,o(s)",   I,        STORE,    store,     STORE,      I64,  IR_U64) \
    X(ADDI,      "addi",      "....... ..... ..... 000 ..... 0010011", "d,s,i",    I,        INTEGER,  binary,    ADD,        I64,  0) \
    X(SLTI,      "slti",      "....... ..... ..... 010 ..... 0010011", "d,s,i",    I,        INTEGER,  binary,    CMP,        I64,  IR_LT) \
    X(SLTIU,     "sltiu",     "....... ..... ..... 011 ..... 0010011", "d,s,i",    I,        INTEGER,  binary,    CMP,        I64,  IR_LTU) \
    X(XORI,      "xori",      "....... ..... ..... 100 ..... 0010011", "d,s,i",    I,        INTEGER,  binary,    XOR,        I64,  0) \
    X(ORI,       "ori",       "....... ..... ..... 110 ..... 0010011", "d,s,i",    I,        INTEGER,  binary,    OR,         I64,  0) \
    X(ANDI,      "andi",      "....... ..... ..... 111 ..... 0010011", "d,s,i",    I,        INTEGER,  binary,    AND,        I64,  0) \
    X(SLLI,      "slli",      "000000. ..... ..... 001 ..... 0010011", "d,s,h",    I,        INTEGER,  binary,    SHL,        I64,  0) \
    X(SRLI,      "srli",      "000000. ..... ..... 101 ..... 0010011", "d,s,h",    I,        INTEGER,  binary,    SHR,        I64,  0) \
    X(SRAI,      "srai",      "010000. ..... ..... 101 ..... 0010011", "d,s,h",    I,        INTEGER,  binary,    SAR,        I64,  0) \
    X(ADD,       "add",       "0000000 ..... ..... 000 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    ADD,        I64,  0) \
    X(SUB,       "sub",       "0100000 ..... ..... 000 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    SUB,        I64,  0) \
    X(SLL,       "sll",       "0000000 ..... ..... 001 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    SHL,        I64,  0) \
    X(SLT,       "slt",       "0000000 ..... ..... 010 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    CMP,        I64,  IR_LT) \
    X(SLTU,      "sltu",      "0000000 ..... ..... 011 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    CMP,        I64,  IR_LTU) \
    X(XOR,       "xor",       "0000000 ..... ..... 100 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    XOR,        I64,  0) \
    X(SRL,       "srl",       "0000000 ..... ..... 101 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    SHR,        I64,  0) \
    X(SRA,       "sra",       "0100000 ..... ..... 101 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    SAR,        I64,  0) \
    X(OR,        "or",        "0000000 ..... ..... 110 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    OR,         I64,  0) \
    X(AND,       "and",       "0000000 ..... ..... 111 ..... 0110011", "d,s,t",    I,        INTEGER,  binary,    AND,        I64,  0) \
    X(ADDIW,     "addiw",     "....... ..... ..... 000 ..... 0011011", "d,s,i",    I,        INTEGER,  low_word,  ADD,        I64,  0) \
    X(SLLIW,     "slliw",     "0000000 ..... ..... 001 ..... 0011011", "d,s,h",    I,        INTEGER,  low_word,  SHL,        I64,  0) \
    X(SRLIW,     "srliw",     "0000000 ..... ..... 101 ..... 0011011", "d,s,h",    I,        INTEGER,  binary,    SHR,        I32,  0) \
    X(SRAIW,     "sraiw",     "0100000 ..... ..... 101 ..... 0011011", "d,s,h",    I,        INTEGER,  binary,    SAR,        I32,  0) \
    X(ADDW,      "addw",      "0000000 ..... ..... 000 ..... 0111011", "d,s,t",    I,        INTEGER,  low_word,  ADD,        I64,  0) \
    X(SUBW,      "subw",      "0100000 ..... ..... 000 ..... 0111011", "d,s,t",    I,        INTEGER,  low_word,  SUB,        I64,  0) \
    X(SLLW,      "sllw",      "0000000 ..... ..... 001 ..... 0111011", "d,s,t",    I,        INTEGER,  binary,    SHL,        I32,  0) \
    X(SRLW,      "srlw",      "0000000 ..... ..... 101 ..... 0111011", "d,s,t",    I,        INTEGER,  binary,    SHR,        I32,  0) \
    X(SRAW,      "sraw",      "0100000 ..... ..... 101 ..... 0111011", "d,s,t",    I,        INTEGER,  binary,    SAR,        I32,  0) \
    X(FENCE_TSO, "fence.tso", "1000001 10011 ..... 000 ..... 0001111", "",         I,        SYSTEM,   nothing,   NOP,        VOID, 0) \
    X(FENCE,     "fence",     "....... ..... ..... 000 ..... 0001111", "p,q",      I,        SYSTEM,   fence,     NOP,        VOID, 0) \
    X(FENCE_I,   "fence.i",   "....... ..... ..... 001 ..... 0001111", "",         ZIFENCEI, SYSTEM,   stop,      EXIT,       VOID, IR_CAUSE_CODE_CHANGED) \
    X(ECALL,     "ecall",     "0000000 00000 00000 000 00000 1110011", "",         I,        SYSTEM,   stop,      EXIT,       VOID, IR_CAUSE_SYSCALL) \
    X(EBREAK,    "ebreak",    "0000000 00001 00000 000 00000 1110011", "",         I,        SYSTEM,   stop,      TRAP,       VOID, IR_CAUSE_BREAKPOINT) \
    /* Zicsr */ \
    X(CSRRW,     "csrrw",     "....... ..... ..... 001 ..... 1110011", "d,c,s",    ZICSR,    SYSTEM,   csr,       COPY,       I64,  0) \
    X(CSRRS,     "csrrs",     "....... ..... ..... 010 ..... 1110011", "d,c,s",    ZICSR,    SYSTEM,   csr,       OR,         I64,  0) \
    X(CSRRC,     "csrrc",     "....... ..... ..... 011 ..... 1110011", "d,c,s",    ZICSR,    SYSTEM,   csr,       AND,        I64,  0) \
    X(CSRRWI,    "csrrwi",    "....... ..... ..... 101 ..... 1110011", "d,c,z",    ZICSR,    SYSTEM,   csr,       COPY,       I64,  0) \
    X(CSRRSI,    "csrrsi",    "....... ..... ..... 110 ..... 1110011", "d,c,z",    ZICSR,    SYSTEM,   csr,       OR,         I64,  0) \
    X(CSRRCI,    "csrrci",    "....... ..... ..... 111 ..... 1110011", "d,c,z",    ZICSR,    SYSTEM,   csr,       AND,        I64,  0) \
    /* M */ \
    X(MUL,       "mul",       "0000001 ..... ..... 000 ..... 0110011", "d,s,t",    ZMMUL,    MULTIPLY, binary,    MUL,        I64,  0) \
    X(MULH,      "mulh",      "0000001 ..... ..... 001 ..... 0110011", "d,s,t",    ZMMUL,    MULTIPLY, binary,    MULH,       I64,  0) \
    X(MULHSU,    "mulhsu",    "0000001 ..... ..... 010 ..... 0110011", "d,s,t",    ZMMUL,    MULTIPLY, mulhsu,    NOP,        VOID, 0) \
    X(MULHU,     "mulhu",     "0000001 ..... ..... 011 ..... 0110011", "d,s,t",    ZMMUL,    MULTIPLY, binary,    MULHU,      I64,  0) \
    X(DIV,       "div",       "0000001 ..... ..... 100 ..... 0110011", "d,s,t",    M,        DIVIDE,   quotient,  DIV,        I64,  0) \
    X(DIVU,      "divu",      "0000001 ..... ..... 101 ..... 0110011", "d,s,t",    M,        DIVIDE,   quotient,  DIVU,       I64,  0) \
    X(REM,       "rem",       "0000001 ..... ..... 110 ..... 0110011", "d,s,t",    M,        DIVIDE,   binary,    REM,        I64,  0) \
    X(REMU,      "remu",      "0000001 ..... ..... 111 ..... 0110011", "d,s,t",    M,        DIVIDE,   binary,    REMU,       I64,  0) \
    X(MULW,      "mulw",      "0000001 ..... ..... 000 ..... 0111011", "d,s,t",    ZMMUL,    MULTIPLY, low_word,  MUL,        I64,  0) \
    X(DIVW,      "divw",      "0000001 ..... ..... 100 ..... 0111011", "d,s,t",    M,        DIVIDE,   quotient,  DIV,        I32,  0) \
    X(DIVUW,     "divuw",     "0000001 ..... ..... 101 ..... 0111011", "d,s,t",    M,        DIVIDE,   quotient,  DIVU,       I32,  0) \
    X(REMW,      "remw",      "0000001 ..... ..... 110 ..... 0111011", "d,s,t",    M,        DIVIDE,   binary,    REM,        I32,  0) \
    X(REMUW,     "remuw",     "0000001 ..... ..... 111 ..... 0111011", "d,s,t",    M,        DIVIDE,   binary,    REMU,       I32,  0) \
    /* A */ \
    X(LR_W,      "lr.w",      "00010.. 00000 ..... 010 ..... 0101111", "d,(s)",    ZALRSC,   ATOMIC,   reserve,   LOAD,       I32,  IR_S32) \
    X(SC_W,      "sc.w",      "00011.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZALRSC,   ATOMIC,   commit,    STORE_IF,   I32,  0) \
    X(AMOSWAP_W, "amoswap.w", "00001.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_SWAP) \
    X(AMOADD_W,  "amoadd.w",  "00000.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_ADD) \
    X(AMOXOR_W,  "amoxor.w",  "00100.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_XOR) \
    X(AMOAND_W,  "amoand.w",  "01100.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_AND) \
    X(AMOOR_W,   "amoor.w",   "01000.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_OR) \
    X(AMOMIN_W,  "amomin.w",  "10000.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_MIN) \
    X(AMOMAX_W,  "amomax.w",  "10100.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_MAX) \
    X(AMOMINU_W, "amominu.w", "11000.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_MINU) \
    X(AMOMAXU_W, "amomaxu.w", "11100.. ..... ..... 010 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I32,  IR_ATOMIC_MAXU) \
    X(LR_D,      "lr.d",      "00010.. 00000 ..... 011 ..... 0101111", "d,(s)",    ZALRSC,   ATOMIC,   reserve,   LOAD,       I64,  IR_U64) \
    X(SC_D,      "sc.d",      "00011.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZALRSC,   ATOMIC,   commit,    STORE_IF,   I64,  0) \
    X(AMOSWAP_D, "amoswap.d", "00001.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_SWAP) \
    X(AMOADD_D,  "amoadd.d",  "00000.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_ADD) \
    X(AMOXOR_D,  "amoxor.d",  "00100.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_XOR) \
    X(AMOAND_D,  "amoand.d",  "01100.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_AND) \
    X(AMOOR_D,   "amoor.d",   "01000.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_OR) \
    X(AMOMIN_D,  "amomin.d",  "10000.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_MIN) \
    X(AMOMAX_D,  "amomax.d",  "10100.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_MAX) \
    X(AMOMINU_D, "amominu.d", "11000.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_MINU) \
    X(AMOMAXU_D, "amomaxu.d", "11100.. ..... ..... 011 ..... 0101111", "d,t,(s)",  ZAAMO,    ATOMIC,   atomic,    ATOMIC,     I64,  IR_ATOMIC_MAXU) \
    /* F */ \
    X(FLW,       "flw",       "....... ..... ..... 010 ..... 0000111", "D,i(s)",   F,        LOAD,     load,      LOAD,       F32,  IR_U32) \
    X(FSW,       "fsw",       "....... ..... ..... 010 ..... 0100111", "T,o(s)",   F,        STORE,    store,     STORE,      F32,  IR_U32) \
    X(FMADD_S,   "fmadd.s",   ".....00 ..... ..... ... ..... 1000011", "D,S,T,Rm", F,        FLOAT,    real,      FMA,        F32,  0) \
    X(FMSUB_S,   "fmsub.s",   ".....00 ..... ..... ... ..... 1000111", "D,S,T,Rm", F,        FLOAT,    real,      FMA,        F32,  IR_NEGATE_ADDEND) \
    X(FNMSUB_S,  "fnmsub.s",  ".....00 ..... ..... ... ..... 1001011", "D,S,T,Rm", F,        FLOAT,    real,      FMA,        F32,  IR_NEGATE_PRODUCT) \
    X(FNMADD_S,  "fnmadd.s",  ".....00 ..... ..... ... ..... 1001111", "D,S,T,Rm", F,        FLOAT,    real,      FMA,        F32,  RV_NEGATE_BOTH) \
    X(FADD_S,    "fadd.s",    "0000000 ..... ..... ... ..... 1010011", "D,S,Tm",   F,        FLOAT,    real,      FADD,       F32,  0) \
    X(FSUB_S,    "fsub.s",    "0000100 ..... ..... ... ..... 1010011", "D,S,Tm",   F,        FLOAT,    real,      FSUB,       F32,  0) \
    X(FMUL_S,    "fmul.s",    "0001000 ..... ..... ... ..... 1010011", "D,S,Tm",   F,        FLOAT,    real,      FMUL,       F32,  0) \
    X(FDIV_S,    "fdiv.s",    "0001100 ..... ..... ... ..... 1010011", "D,S,Tm",   F,        FLOAT,    real,      FDIV,       F32,  0) \
    X(FSQRT_S,   "fsqrt.s",   "0101100 00000 ..... ... ..... 1010011", "D,Sm",     F,        FLOAT,    real,      FSQRT,      F32,  0) \
    X(FSGNJ_S,   "fsgnj.s",   "0010000 ..... ..... 000 ..... 1010011", "D,S,T",    F,        FLOAT,    sign,      COPY,       F32,  0) \
    X(FSGNJN_S,  "fsgnjn.s",  "0010000 ..... ..... 001 ..... 1010011", "D,S,T",    F,        FLOAT,    sign,      FNEG,       F32,  0) \
    X(FSGNJX_S,  "fsgnjx.s",  "0010000 ..... ..... 010 ..... 1010011", "D,S,T",    F,        FLOAT,    sign,      FABS,       F32,  0) \
    X(FMIN_S,    "fmin.s",    "0010100 ..... ..... 000 ..... 1010011", "D,S,T",    F,        FLOAT,    real,      FMIN,       F32,  0) \
    X(FMAX_S,    "fmax.s",    "0010100 ..... ..... 001 ..... 1010011", "D,S,T",    F,        FLOAT,    real,      FMAX,       F32,  0) \
    X(FEQ_S,     "feq.s",     "1010000 ..... ..... 010 ..... 1010011", "d,S,T",    F,        FLOAT,    real,      FEQ,        F32,  0) \
    X(FLT_S,     "flt.s",     "1010000 ..... ..... 001 ..... 1010011", "d,S,T",    F,        FLOAT,    real,      FLT,        F32,  0) \
    X(FLE_S,     "fle.s",     "1010000 ..... ..... 000 ..... 1010011", "d,S,T",    F,        FLOAT,    real,      FLE,        F32,  0) \
    X(FCLASS_S,  "fclass.s",  "1110000 00000 ..... 001 ..... 1010011", "d,S",      F,        FLOAT,    classify,  HELPER,     F32,  RV_CLASSIFY_S) \
    X(FCVT_W_S,  "fcvt.w.s",  "1100000 00000 ..... ... ..... 1010011", "d,Sm",     F,        FLOAT,    real,      FTOINT,     F32,  IR_S32) \
    X(FCVT_WU_S, "fcvt.wu.s", "1100000 00001 ..... ... ..... 1010011", "d,Sm",     F,        FLOAT,    to_word,   FTOINT,     F32,  IR_U32) \
    X(FCVT_L_S,  "fcvt.l.s",  "1100000 00010 ..... ... ..... 1010011", "d,Sm",     F,        FLOAT,    real,      FTOINT,     F32,  IR_S64) \
    X(FCVT_LU_S, "fcvt.lu.s", "1100000 00011 ..... ... ..... 1010011", "d,Sm",     F,        FLOAT,    real,      FTOINT,     F32,  IR_U64) \
    X(FCVT_S_W,  "fcvt.s.w",  "1101000 00000 ..... ... ..... 1010011", "D,sm",     F,        FLOAT,    convert,   FFROMINT,   F32,  IR_S32) \
    X(FCVT_S_WU, "fcvt.s.wu", "1101000 00001 ..... ... ..... 1010011", "D,sm",     F,        FLOAT,    convert,   FFROMINT,   F32,  IR_U32) \
    X(FCVT_S_L,  "fcvt.s.l",  "1101000 00010 ..... ... ..... 1010011", "D,sm",     F,        FLOAT,    convert,   FFROMINT,   F32,  IR_S64) \
    X(FCVT_S_LU, "fcvt.s.lu", "1101000 00011 ..... ... ..... 1010011", "D,sm",     F,        FLOAT,    convert,   FFROMINT,   F32,  IR_U64) \
    X(FMV_X_W,   "fmv.x.w",   "1110000 00000 ..... 000 ..... 1010011", "d,S",      F,        FLOAT,    to_bits,   BITS,       F32,  0) \
    X(FMV_W_X,   "fmv.w.x",   "1111000 00000 ..... 000 ..... 1010011", "D,s",      F,        FLOAT,    from_bits, FLOAT,      F32,  0) \
    /* D */ \
    X(FLD,       "fld",       "....... ..... ..... 011 ..... 0000111", "D,i(s)",   D,        LOAD,     load,      LOAD,       F64,  IR_U64) \
    X(FSD,       "fsd",       "....... ..... ..... 011 ..... 0100111", "T,o(s)",   D,        STORE,    store,     STORE,      F64,  IR_U64) \
    X(FMADD_D,   "fmadd.d",   ".....01 ..... ..... ... ..... 1000011", "D,S,T,Rm", D,        FLOAT,    real,      FMA,        F64,  0) \
    X(FMSUB_D,   "fmsub.d",   ".....01 ..... ..... ... ..... 1000111", "D,S,T,Rm", D,        FLOAT,    real,      FMA,        F64,  IR_NEGATE_ADDEND) \
    X(FNMSUB_D,  "fnmsub.d",  ".....01 ..... ..... ... ..... 1001011", "D,S,T,Rm", D,        FLOAT,    real,      FMA,        F64,  IR_NEGATE_PRODUCT) \
    X(FNMADD_D,  "fnmadd.d",  ".....01 ..... ..... ... ..... 1001111", "D,S,T,Rm", D,        FLOAT,    real,      FMA,        F64,  RV_NEGATE_BOTH) \
    X(FADD_D,    "fadd.d",    "0000001 ..... ..... ... ..... 1010011", "D,S,Tm",   D,        FLOAT,    real,      FADD,       F64,  0) \
    X(FSUB_D,    "fsub.d",    "0000101 ..... ..... ... ..... 1010011", "D,S,Tm",   D,        FLOAT,    real,      FSUB,       F64,  0) \
    X(FMUL_D,    "fmul.d",    "0001001 ..... ..... ... ..... 1010011", "D,S,Tm",   D,        FLOAT,    real,      FMUL,       F64,  0) \
    X(FDIV_D,    "fdiv.d",    "0001101 ..... ..... ... ..... 1010011", "D,S,Tm",   D,        FLOAT,    real,      FDIV,       F64,  0) \
    X(FSQRT_D,   "fsqrt.d",   "0101101 00000 ..... ... ..... 1010011", "D,Sm",     D,        FLOAT,    real,      FSQRT,      F64,  0) \
    X(FSGNJ_D,   "fsgnj.d",   "0010001 ..... ..... 000 ..... 1010011", "D,S,T",    D,        FLOAT,    sign,      COPY,       F64,  0) \
    X(FSGNJN_D,  "fsgnjn.d",  "0010001 ..... ..... 001 ..... 1010011", "D,S,T",    D,        FLOAT,    sign,      FNEG,       F64,  0) \
    X(FSGNJX_D,  "fsgnjx.d",  "0010001 ..... ..... 010 ..... 1010011", "D,S,T",    D,        FLOAT,    sign,      FABS,       F64,  0) \
    X(FMIN_D,    "fmin.d",    "0010101 ..... ..... 000 ..... 1010011", "D,S,T",    D,        FLOAT,    real,      FMIN,       F64,  0) \
    X(FMAX_D,    "fmax.d",    "0010101 ..... ..... 001 ..... 1010011", "D,S,T",    D,        FLOAT,    real,      FMAX,       F64,  0) \
    X(FEQ_D,     "feq.d",     "1010001 ..... ..... 010 ..... 1010011", "d,S,T",    D,        FLOAT,    real,      FEQ,        F64,  0) \
    X(FLT_D,     "flt.d",     "1010001 ..... ..... 001 ..... 1010011", "d,S,T",    D,        FLOAT,    real,      FLT,        F64,  0) \
    X(FLE_D,     "fle.d",     "1010001 ..... ..... 000 ..... 1010011", "d,S,T",    D,        FLOAT,    real,      FLE,        F64,  0) \
    X(FCLASS_D,  "fclass.d",  "1110001 00000 ..... 001 ..... 1010011", "d,S",      D,        FLOAT,    classify,  HELPER,     F64,  RV_CLASSIFY_D) \
    X(FCVT_W_D,  "fcvt.w.d",  "1100001 00000 ..... ... ..... 1010011", "d,Sm",     D,        FLOAT,    real,      FTOINT,     F64,  IR_S32) \
    X(FCVT_WU_D, "fcvt.wu.d", "1100001 00001 ..... ... ..... 1010011", "d,Sm",     D,        FLOAT,    to_word,   FTOINT,     F64,  IR_U32) \
    X(FCVT_L_D,  "fcvt.l.d",  "1100001 00010 ..... ... ..... 1010011", "d,Sm",     D,        FLOAT,    real,      FTOINT,     F64,  IR_S64) \
    X(FCVT_LU_D, "fcvt.lu.d", "1100001 00011 ..... ... ..... 1010011", "d,Sm",     D,        FLOAT,    real,      FTOINT,     F64,  IR_U64) \
    X(FCVT_D_W,  "fcvt.d.w",  "1101001 00000 ..... ... ..... 1010011", "D,se",     D,        FLOAT,    convert,   FFROMINT,   F64,  IR_S32) \
    X(FCVT_D_WU, "fcvt.d.wu", "1101001 00001 ..... ... ..... 1010011", "D,se",     D,        FLOAT,    convert,   FFROMINT,   F64,  IR_U32) \
    X(FCVT_D_L,  "fcvt.d.l",  "1101001 00010 ..... ... ..... 1010011", "D,sm",     D,        FLOAT,    convert,   FFROMINT,   F64,  IR_S64) \
    X(FCVT_D_LU, "fcvt.d.lu", "1101001 00011 ..... ... ..... 1010011", "D,sm",     D,        FLOAT,    convert,   FFROMINT,   F64,  IR_U64) \
    X(FMV_X_D,   "fmv.x.d",   "1110001 00000 ..... 000 ..... 1010011", "d,S",      D,        FLOAT,    to_bits,   BITS,       F64,  0) \
    X(FMV_D_X,   "fmv.d.x",   "1111001 00000 ..... 000 ..... 1010011", "D,s",      D,        FLOAT,    from_bits, FLOAT,      F64,  0) \
    X(FCVT_S_D,  "fcvt.s.d",  "0100000 00001 ..... ... ..... 1010011", "D,Sm",     D,        FLOAT,    convert,   FCONVERT,   F32,  0) \
    X(FCVT_D_S,  "fcvt.d.s",  "0100001 00000 ..... ... ..... 1010011", "D,Se",     D,        FLOAT,    convert,   FCONVERT,   F64,  0) \
    /* Zba */ \
    X(ADD_UW,    "add.uw",    "0000100 ..... ..... 000 ..... 0111011", "d,s,t",    ZBA,      INTEGER,  from_word, ADD,        I64,  0) \
    X(SH1ADD,    "sh1add",    "0010000 ..... ..... 010 ..... 0110011", "d,s,t",    ZBA,      INTEGER,  binary,    ADD_SCALED, I64,  1) \
    X(SH2ADD,    "sh2add",    "0010000 ..... ..... 100 ..... 0110011", "d,s,t",    ZBA,      INTEGER,  binary,    ADD_SCALED, I64,  2) \
    X(SH3ADD,    "sh3add",    "0010000 ..... ..... 110 ..... 0110011", "d,s,t",    ZBA,      INTEGER,  binary,    ADD_SCALED, I64,  3) \
    X(SH1ADD_UW, "sh1add.uw", "0010000 ..... ..... 010 ..... 0111011", "d,s,t",    ZBA,      INTEGER,  from_word, ADD_SCALED, I64,  1) \
    X(SH2ADD_UW, "sh2add.uw", "0010000 ..... ..... 100 ..... 0111011", "d,s,t",    ZBA,      INTEGER,  from_word, ADD_SCALED, I64,  2) \
    X(SH3ADD_UW, "sh3add.uw", "0010000 ..... ..... 110 ..... 0111011", "d,s,t",    ZBA,      INTEGER,  from_word, ADD_SCALED, I64,  3) \
    X(SLLI_UW,   "slli.uw",   "000010. ..... ..... 001 ..... 0011011", "d,s,h",    ZBA,      INTEGER,  from_word, SHL,        I64,  0) \
    /* Zbb */ \
    X(ANDN,      "andn",      "0100000 ..... ..... 111 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  inverted,  AND,        I64,  0) \
    X(ORN,       "orn",       "0100000 ..... ..... 110 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  inverted,  OR,         I64,  0) \
    X(XNOR,      "xnor",      "0100000 ..... ..... 100 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  inverted,  XOR,        I64,  0) \
    X(CLZ,       "clz",       "0110000 00000 ..... 001 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     CLZ,        I64,  0) \
    X(CTZ,       "ctz",       "0110000 00001 ..... 001 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     CTZ,        I64,  0) \
    X(CPOP,      "cpop",      "0110000 00010 ..... 001 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     POPCOUNT,   I64,  0) \
    X(CLZW,      "clzw",      "0110000 00000 ..... 001 ..... 0011011", "d,s",      ZBB,      INTEGER,  unary,     CLZ,        I32,  0) \
    X(CTZW,      "ctzw",      "0110000 00001 ..... 001 ..... 0011011", "d,s",      ZBB,      INTEGER,  unary,     CTZ,        I32,  0) \
    X(CPOPW,     "cpopw",     "0110000 00010 ..... 001 ..... 0011011", "d,s",      ZBB,      INTEGER,  unary,     POPCOUNT,   I32,  0) \
    X(MIN,       "min",       "0000101 ..... ..... 100 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  binary,    PICK,       I64,  IR_LT) \
    X(MINU,      "minu",      "0000101 ..... ..... 101 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  binary,    PICK,       I64,  IR_LTU) \
    X(MAX,       "max",       "0000101 ..... ..... 110 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  binary,    PICK,       I64,  IR_GT) \
    X(MAXU,      "maxu",      "0000101 ..... ..... 111 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  binary,    PICK,       I64,  IR_GTU) \
    X(SEXT_B,    "sext.b",    "0110000 00100 ..... 001 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     SEXT,       I64,  8) \
    X(SEXT_H,    "sext.h",    "0110000 00101 ..... 001 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     SEXT,       I64,  16) \
    X(ZEXT_H,    "zext.h",    "0000100 00000 ..... 100 ..... 0111011", "d,s",      ZBB,      INTEGER,  unary,     ZEXT,       I64,  16) \
    X(ROL,       "rol",       "0110000 ..... ..... 001 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  binary,    ROL,        I64,  0) \
    X(ROR,       "ror",       "0110000 ..... ..... 101 ..... 0110011", "d,s,t",    ZBB,      INTEGER,  binary,    ROR,        I64,  0) \
    X(RORI,      "rori",      "011000. ..... ..... 101 ..... 0010011", "d,s,h",    ZBB,      INTEGER,  binary,    ROR,        I64,  0) \
    X(ROLW,      "rolw",      "0110000 ..... ..... 001 ..... 0111011", "d,s,t",    ZBB,      INTEGER,  binary,    ROL,        I32,  0) \
    X(RORW,      "rorw",      "0110000 ..... ..... 101 ..... 0111011", "d,s,t",    ZBB,      INTEGER,  binary,    ROR,        I32,  0) \
    X(RORIW,     "roriw",     "0110000 ..... ..... 101 ..... 0011011", "d,s,h",    ZBB,      INTEGER,  binary,    ROR,        I32,  0) \
    X(ORC_B,     "orc.b",     "0010100 00111 ..... 101 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     HELPER,     I64,  RV_ORC_BYTES) \
    X(REV8,      "rev8",      "0110101 11000 ..... 101 ..... 0010011", "d,s",      ZBB,      INTEGER,  unary,     BSWAP,      I64,  0) \
    /* Zbs */ \
    X(BCLR,      "bclr",      "0100100 ..... ..... 001 ..... 0110011", "d,s,t",    ZBS,      INTEGER,  one_bit,   AND,        I64,  0) \
    X(BCLRI,     "bclri",     "010010. ..... ..... 001 ..... 0010011", "d,s,h",    ZBS,      INTEGER,  one_bit,   AND,        I64,  0) \
    X(BEXT,      "bext",      "0100100 ..... ..... 101 ..... 0110011", "d,s,t",    ZBS,      INTEGER,  test_bit,  SHR,        I64,  0) \
    X(BEXTI,     "bexti",     "010010. ..... ..... 101 ..... 0010011", "d,s,h",    ZBS,      INTEGER,  test_bit,  SHR,        I64,  0) \
    X(BINV,      "binv",      "0110100 ..... ..... 001 ..... 0110011", "d,s,t",    ZBS,      INTEGER,  one_bit,   XOR,        I64,  0) \
    X(BINVI,     "binvi",     "011010. ..... ..... 001 ..... 0010011", "d,s,h",    ZBS,      INTEGER,  one_bit,   XOR,        I64,  0) \
    X(BSET,      "bset",      "0010100 ..... ..... 001 ..... 0110011", "d,s,t",    ZBS,      INTEGER,  one_bit,   OR,         I64,  0) \
    X(BSETI,     "bseti",     "001010. ..... ..... 001 ..... 0010011", "d,s,h",    ZBS,      INTEGER,  one_bit,   OR,         I64,  0) \
    /* Zicond */ \
    X(CZERO_EQZ, "czero.eqz", "0000111 ..... ..... 101 ..... 0110011", "d,s,t",    ZICOND,   INTEGER,  zero_if,   SELECT,     I64,  IR_EQ) \
    X(CZERO_NEZ, "czero.nez", "0000111 ..... ..... 111 ..... 0110011", "d,s,t",    ZICOND,   INTEGER,  zero_if,   SELECT,     I64,  IR_NE) \
    /* Zbc */ \
    X(CLMUL,     "clmul",     "0000101 ..... ..... 001 ..... 0110011", "d,s,t",    ZBC,      MULTIPLY, carryless, NOP,        VOID, 0) \
    X(CLMULR,    "clmulr",    "0000101 ..... ..... 010 ..... 0110011", "d,s,t",    ZBC,      MULTIPLY, carryless, NOP,        VOID, 63) \
    X(CLMULH,    "clmulh",    "0000101 ..... ..... 011 ..... 0110011", "d,s,t",    ZBC,      MULTIPLY, carryless, NOP,        VOID, 64) \
    /* Zicbom, Zicboz, Zawrs and Zimop */ \
    X(CBO_INVAL, "cbo.inval", "0000000 00000 ..... 010 00000 0001111", "(s)",      ZICBOM,   SYSTEM,   forbidden, NOP,        VOID, 0) \
    X(CBO_CLEAN, "cbo.clean", "0000000 00001 ..... 010 00000 0001111", "(s)",      ZICBOM,   SYSTEM,   touch,     NOP,        VOID, 0) \
    X(CBO_FLUSH, "cbo.flush", "0000000 00010 ..... 010 00000 0001111", "(s)",      ZICBOM,   SYSTEM,   touch,     NOP,        VOID, 0) \
    X(CBO_ZERO,  "cbo.zero",  "0000000 00100 ..... 010 00000 0001111", "(s)",      ZICBOZ,   STORE,    zero_block, NOP,        VOID, 0) \
    X(WRS_NTO,   "wrs.nto",   "0000000 01101 00000 000 00000 1110011", "",         ZAWRS,    SYSTEM,   wait,      NOP,        VOID, 0) \
    X(WRS_STO,   "wrs.sto",   "0000000 11101 00000 000 00000 1110011", "",         ZAWRS,    SYSTEM,   wait,      NOP,        VOID, 0) \
    X(MOP_R,     "mop.r",     "1.00..0 111.. ..... 100 ..... 1110011", ".n d,s",   ZIMOP,    INTEGER,  upper,     NOP,        VOID, 0) \
    X(MOP_RR,    "mop.rr",    "1.00..1 ..... ..... 100 ..... 1110011", ".n d,s,t", ZIMOP,    INTEGER,  upper,     NOP,        VOID, 0) \
    /* Zfhmin */ \
    X(FLH,       "flh",       "....... ..... ..... 001 ..... 0000111", "D,i(s)",   ZFHMIN,   LOAD,     load_half, LOAD,       I64,  IR_U16) \
    X(FSH,       "fsh",       "....... ..... ..... 001 ..... 0100111", "T,o(s)",   ZFHMIN,   STORE,    store_half, STORE,      I64,  IR_U16) \
    X(FMV_X_H,   "fmv.x.h",   "1110010 00000 ..... 000 ..... 1010011", "d,S",      ZFHMIN,   FLOAT,    half_bits, NOP,        VOID, 0) \
    X(FMV_H_X,   "fmv.h.x",   "1111010 00000 ..... 000 ..... 1010011", "D,s",      ZFHMIN,   FLOAT,    to_half,   NOP,        VOID, 0) \
    X(FCVT_S_H,  "fcvt.s.h",  "0100000 00010 ..... ... ..... 1010011", "D,Se",     ZFHMIN,   FLOAT,    soft,      FCONVERT,   VOID, 0) \
    X(FCVT_D_H,  "fcvt.d.h",  "0100001 00010 ..... ... ..... 1010011", "D,Se",     ZFHMIN,   FLOAT,    soft,      FCONVERT,   VOID, 0) \
    X(FCVT_H_S,  "fcvt.h.s",  "0100010 00000 ..... ... ..... 1010011", "D,Sm",     ZFHMIN,   FLOAT,    soft,      FCONVERT,   VOID, 0) \
    X(FCVT_H_D,  "fcvt.h.d",  "0100010 00001 ..... ... ..... 1010011", "D,Sm",     ZFHMIN,   FLOAT,    soft,      FCONVERT,   VOID, 0) \
    /* Zfh */ \
    X(FMADD_H,   "fmadd.h",   ".....10 ..... ..... ... ..... 1000011", "D,S,T,Rm", ZFH,      FLOAT,    soft,      FMA,        VOID, 0) \
    X(FMSUB_H,   "fmsub.h",   ".....10 ..... ..... ... ..... 1000111", "D,S,T,Rm", ZFH,      FLOAT,    soft,      FMA,        VOID, IR_NEGATE_ADDEND) \
    X(FNMSUB_H,  "fnmsub.h",  ".....10 ..... ..... ... ..... 1001011", "D,S,T,Rm", ZFH,      FLOAT,    soft,      FMA,        VOID, IR_NEGATE_PRODUCT) \
    X(FNMADD_H,  "fnmadd.h",  ".....10 ..... ..... ... ..... 1001111", "D,S,T,Rm", ZFH,      FLOAT,    soft,      FMA,        VOID, RV_NEGATE_BOTH) \
    X(FADD_H,    "fadd.h",    "0000010 ..... ..... ... ..... 1010011", "D,S,Tm",   ZFH,      FLOAT,    soft,      FADD,       VOID, 0) \
    X(FSUB_H,    "fsub.h",    "0000110 ..... ..... ... ..... 1010011", "D,S,Tm",   ZFH,      FLOAT,    soft,      FSUB,       VOID, 0) \
    X(FMUL_H,    "fmul.h",    "0001010 ..... ..... ... ..... 1010011", "D,S,Tm",   ZFH,      FLOAT,    soft,      FMUL,       VOID, 0) \
    X(FDIV_H,    "fdiv.h",    "0001110 ..... ..... ... ..... 1010011", "D,S,Tm",   ZFH,      FLOAT,    soft,      FDIV,       VOID, 0) \
    X(FSQRT_H,   "fsqrt.h",   "0101110 00000 ..... ... ..... 1010011", "D,Sm",     ZFH,      FLOAT,    soft,      FSQRT,      VOID, 0) \
    X(FSGNJ_H,   "fsgnj.h",   "0010010 ..... ..... 000 ..... 1010011", "D,S,T",    ZFH,      FLOAT,    half_sign, COPY,       VOID, 0) \
    X(FSGNJN_H,  "fsgnjn.h",  "0010010 ..... ..... 001 ..... 1010011", "D,S,T",    ZFH,      FLOAT,    half_sign, FNEG,       VOID, 0) \
    X(FSGNJX_H,  "fsgnjx.h",  "0010010 ..... ..... 010 ..... 1010011", "D,S,T",    ZFH,      FLOAT,    half_sign, FABS,       VOID, 0) \
    X(FMIN_H,    "fmin.h",    "0010110 ..... ..... 000 ..... 1010011", "D,S,T",    ZFH,      FLOAT,    soft,      FMIN,       VOID, 0) \
    X(FMAX_H,    "fmax.h",    "0010110 ..... ..... 001 ..... 1010011", "D,S,T",    ZFH,      FLOAT,    soft,      FMAX,       VOID, 0) \
    X(FEQ_H,     "feq.h",     "1010010 ..... ..... 010 ..... 1010011", "d,S,T",    ZFH,      FLOAT,    soft,      FEQ,        VOID, 0) \
    X(FLT_H,     "flt.h",     "1010010 ..... ..... 001 ..... 1010011", "d,S,T",    ZFH,      FLOAT,    soft,      FLT,        VOID, 0) \
    X(FLE_H,     "fle.h",     "1010010 ..... ..... 000 ..... 1010011", "d,S,T",    ZFH,      FLOAT,    soft,      FLE,        VOID, 0) \
    X(FCLASS_H,  "fclass.h",  "1110010 00000 ..... 001 ..... 1010011", "d,S",      ZFH,      FLOAT,    classify,  HELPER,     VOID, RV_CLASSIFY_H) \
    X(FCVT_W_H,  "fcvt.w.h",  "1100010 00000 ..... ... ..... 1010011", "d,Sm",     ZFH,      FLOAT,    soft,      FTOINT,     VOID, IR_S32) \
    X(FCVT_WU_H, "fcvt.wu.h", "1100010 00001 ..... ... ..... 1010011", "d,Sm",     ZFH,      FLOAT,    soft,      FTOINT,     VOID, IR_U32) \
    X(FCVT_L_H,  "fcvt.l.h",  "1100010 00010 ..... ... ..... 1010011", "d,Sm",     ZFH,      FLOAT,    soft,      FTOINT,     VOID, IR_S64) \
    X(FCVT_LU_H, "fcvt.lu.h", "1100010 00011 ..... ... ..... 1010011", "d,Sm",     ZFH,      FLOAT,    soft,      FTOINT,     VOID, IR_U64) \
    X(FCVT_H_W,  "fcvt.h.w",  "1101010 00000 ..... ... ..... 1010011", "D,sm",     ZFH,      FLOAT,    soft,      FFROMINT,   VOID, IR_S32) \
    X(FCVT_H_WU, "fcvt.h.wu", "1101010 00001 ..... ... ..... 1010011", "D,sm",     ZFH,      FLOAT,    soft,      FFROMINT,   VOID, IR_U32) \
    X(FCVT_H_L,  "fcvt.h.l",  "1101010 00010 ..... ... ..... 1010011", "D,sm",     ZFH,      FLOAT,    soft,      FFROMINT,   VOID, IR_S64) \
    X(FCVT_H_LU, "fcvt.h.lu", "1101010 00011 ..... ... ..... 1010011", "D,sm",     ZFH,      FLOAT,    soft,      FFROMINT,   VOID, IR_U64) \
    /* Zfa */ \
    X(FLI_S,     "fli.s",     "1111000 00001 ..... 000 ..... 1010011", "D,k",      ZFA,      FLOAT,    constant,  NOP,        VOID, 0) \
    X(FMINM_S,   "fminm.s",   "0010100 ..... ..... 010 ..... 1010011", "D,S,T",    ZFA,      FLOAT,    soft,      FMIN,       VOID, 0) \
    X(FMAXM_S,   "fmaxm.s",   "0010100 ..... ..... 011 ..... 1010011", "D,S,T",    ZFA,      FLOAT,    soft,      FMAX,       VOID, 0) \
    X(FROUND_S,  "fround.s",  "0100000 00100 ..... ... ..... 1010011", "D,Sm",     ZFA,      FLOAT,    real,      FROUND,     F32,  0) \
    X(FROUNDNX_S, "froundnx.s", "0100000 00101 ..... ... ..... 1010011", "D,Sm",     ZFA,      FLOAT,    real,      FROUND,     F32,  1) \
    X(FLEQ_S,    "fleq.s",    "1010000 ..... ..... 100 ..... 1010011", "d,S,T",    ZFA,      FLOAT,    soft,      FLE,        VOID, 0) \
    X(FLTQ_S,    "fltq.s",    "1010000 ..... ..... 101 ..... 1010011", "d,S,T",    ZFA,      FLOAT,    soft,      FLT,        VOID, 0) \
    X(FLI_D,     "fli.d",     "1111001 00001 ..... 000 ..... 1010011", "D,k",      ZFA,      FLOAT,    constant,  NOP,        VOID, 0) \
    X(FMINM_D,   "fminm.d",   "0010101 ..... ..... 010 ..... 1010011", "D,S,T",    ZFA,      FLOAT,    soft,      FMIN,       VOID, 0) \
    X(FMAXM_D,   "fmaxm.d",   "0010101 ..... ..... 011 ..... 1010011", "D,S,T",    ZFA,      FLOAT,    soft,      FMAX,       VOID, 0) \
    X(FROUND_D,  "fround.d",  "0100001 00100 ..... ... ..... 1010011", "D,Sm",     ZFA,      FLOAT,    real,      FROUND,     F64,  0) \
    X(FROUNDNX_D, "froundnx.d", "0100001 00101 ..... ... ..... 1010011", "D,Sm",     ZFA,      FLOAT,    real,      FROUND,     F64,  1) \
    X(FLEQ_D,    "fleq.d",    "1010001 ..... ..... 100 ..... 1010011", "d,S,T",    ZFA,      FLOAT,    soft,      FLE,        VOID, 0) \
    X(FLTQ_D,    "fltq.d",    "1010001 ..... ..... 101 ..... 1010011", "d,S,T",    ZFA,      FLOAT,    soft,      FLT,        VOID, 0) \
    X(FLI_H,     "fli.h",     "1111010 00001 ..... 000 ..... 1010011", "D,k",      ZFA,      FLOAT,    constant,  NOP,        VOID, 0) \
    X(FMINM_H,   "fminm.h",   "0010110 ..... ..... 010 ..... 1010011", "D,S,T",    ZFA,      FLOAT,    soft,      FMIN,       VOID, 0) \
    X(FMAXM_H,   "fmaxm.h",   "0010110 ..... ..... 011 ..... 1010011", "D,S,T",    ZFA,      FLOAT,    soft,      FMAX,       VOID, 0) \
    X(FROUND_H,  "fround.h",  "0100010 00100 ..... ... ..... 1010011", "D,Sm",     ZFA,      FLOAT,    soft,      FROUND,     VOID, 0) \
    X(FROUNDNX_H, "froundnx.h", "0100010 00101 ..... ... ..... 1010011", "D,Sm",     ZFA,      FLOAT,    soft,      FROUND,     VOID, 1) \
    X(FLEQ_H,    "fleq.h",    "1010010 ..... ..... 100 ..... 1010011", "d,S,T",    ZFA,      FLOAT,    soft,      FLE,        VOID, 0) \
    X(FLTQ_H,    "fltq.h",    "1010010 ..... ..... 101 ..... 1010011", "d,S,T",    ZFA,      FLOAT,    soft,      FLT,        VOID, 0) \
    X(FCVTMOD_W_D, "fcvtmod.w.d", "1100001 01000 ..... 001 ..... 1010011", "d,Sm",     ZFA,      FLOAT,    soft,      FTOINT,     VOID, IR_S32) \
    /* All that vector/insns.h has */ \
    X(VECTOR_SET,   "vset",   "....... ..... ..... 111 ..... 1010111", "V",        ZVE32X,   VECTOR_CONFIG, vector, NOP,      VOID, 0) \
    X(VECTOR_OP,    "vop",    "....... ..... ..... ... ..... 1010111", "V",        ZVE32X,   VECTOR,        vector, NOP,      VOID, 0) \
    X(VECTOR_LOAD,  "vload",  "....... ..... ..... ... ..... 0000111", "V",        ZVE32X,   VECTOR_LOAD,   vector, NOP,      VOID, 0) \
    X(VECTOR_STORE, "vstore", "....... ..... ..... ... ..... 0100111", "V",        ZVE32X,   VECTOR_STORE,  vector, NOP,      VOID, 0)

/* Each compressed instruction as the full-size one that it stands for. The immediate's column says
 * which of its bits each of the encoding's bits 12 to 2 holds, in base 36; after a "-" the first is
 * the sign. After a "=" is the immediate itself.
 * A register is X0, RA or SP, or comes from a field: HIGH is bits 11:7, LOW is bits 6:2,
 * and HIGH3 and LOW3 are their low three bits plus 8. */
#define RV_COMPRESSED(X) \
    /* encoding               in     as       rd     rs1    rs2   immediate */ \
    X("000 0 00000 00... 00", ZCA,   ILLEGAL, X0,    X0,    X0,   "") \
    X("000 . ..... ..... 00", ZCA,   ADDI,    LOW3,  SP,    X0,   "+54987623...") \
    X("001 . ..... ..... 00", ZCD,   FLD,     LOW3,  HIGH3, X0,   "+543...76...") \
    X("010 . ..... ..... 00", ZCA,   LW,      LOW3,  HIGH3, X0,   "+543...26...") \
    X("011 . ..... ..... 00", ZCA,   LD,      LOW3,  HIGH3, X0,   "+543...76...") \
    X("100 0 00... ..... 00", ZCB,   LBU,     LOW3,  HIGH3, X0,   "+......01...") \
    X("100 0 01... 0.... 00", ZCB,   LHU,     LOW3,  HIGH3, X0,   "+.......1...") \
    X("100 0 01... 1.... 00", ZCB,   LH,      LOW3,  HIGH3, X0,   "+.......1...") \
    X("100 0 10... ..... 00", ZCB,   SB,      X0,    HIGH3, LOW3, "+......01...") \
    X("100 0 11... 0.... 00", ZCB,   SH,      X0,    HIGH3, LOW3, "+.......1...") \
    X("101 . ..... ..... 00", ZCD,   FSD,     X0,    HIGH3, LOW3, "+543...76...") \
    X("110 . ..... ..... 00", ZCA,   SW,      X0,    HIGH3, LOW3, "+543...26...") \
    X("111 . ..... ..... 00", ZCA,   SD,      X0,    HIGH3, LOW3, "+543...76...") \
    X("000 . ..... ..... 01", ZCA,   ADDI,    HIGH,  HIGH,  X0,   "-5.....43210") \
    X("001 . 00000 ..... 01", ZCA,   ILLEGAL, X0,    X0,    X0,   "") \
    X("001 . ..... ..... 01", ZCA,   ADDIW,   HIGH,  HIGH,  X0,   "-5.....43210") \
    X("010 . ..... ..... 01", ZCA,   ADDI,    HIGH,  X0,    X0,   "-5.....43210") \
    X("011 0 0...1 00000 01", ZCMOP, ADDI,    X0,    HIGH,  X0,   "") \
    X("011 0 ..... 00000 01", ZCA,   ILLEGAL, X0,    X0,    X0,   "") \
    X("011 . 00010 ..... 01", ZCA,   ADDI,    SP,    SP,    X0,   "-9.....46875") \
    X("011 . ..... ..... 01", ZCA,   LUI,     HIGH,  X0,    X0,   "-h.....gfedc") \
    X("100 . 00... ..... 01", ZCA,   SRLI,    HIGH3, HIGH3, X0,   "+5.....43210") \
    X("100 . 01... ..... 01", ZCA,   SRAI,    HIGH3, HIGH3, X0,   "+5.....43210") \
    X("100 . 10... ..... 01", ZCA,   ANDI,    HIGH3, HIGH3, X0,   "-5.....43210") \
    X("100 0 11... 00... 01", ZCA,   SUB,     HIGH3, HIGH3, LOW3, "") \
    X("100 0 11... 01... 01", ZCA,   XOR,     HIGH3, HIGH3, LOW3, "") \
    X("100 0 11... 10... 01", ZCA,   OR,      HIGH3, HIGH3, LOW3, "") \
    X("100 0 11... 11... 01", ZCA,   AND,     HIGH3, HIGH3, LOW3, "") \
    X("100 1 11... 00... 01", ZCA,   SUBW,    HIGH3, HIGH3, LOW3, "") \
    X("100 1 11... 01... 01", ZCA,   ADDW,    HIGH3, HIGH3, LOW3, "") \
    X("100 1 11... 10... 01", ZCB,   MUL,     HIGH3, HIGH3, LOW3, "") \
    X("100 1 11... 11000 01", ZCB,   ANDI,    HIGH3, HIGH3, X0,   "=255") \
    X("100 1 11... 11001 01", ZCB,   SEXT_B,  HIGH3, HIGH3, X0,   "") \
    X("100 1 11... 11010 01", ZCB,   ZEXT_H,  HIGH3, HIGH3, X0,   "") \
    X("100 1 11... 11011 01", ZCB,   SEXT_H,  HIGH3, HIGH3, X0,   "") \
    X("100 1 11... 11100 01", ZCB,   ADD_UW,  HIGH3, HIGH3, X0,   "") \
    X("100 1 11... 11101 01", ZCB,   XORI,    HIGH3, HIGH3, X0,   "=-1") \
    X("101 . ..... ..... 01", ZCA,   JAL,     X0,    X0,    X0,   "-b498a673215") \
    X("110 . ..... ..... 01", ZCA,   BEQ,     X0,    HIGH3, X0,   "-843...76215") \
    X("111 . ..... ..... 01", ZCA,   BNE,     X0,    HIGH3, X0,   "-843...76215") \
    X("000 . ..... ..... 10", ZCA,   SLLI,    HIGH,  HIGH,  X0,   "+5.....43210") \
    X("001 . ..... ..... 10", ZCD,   FLD,     HIGH,  SP,    X0,   "+5.....43876") \
    X("01. . 00000 ..... 10", ZCA,   ILLEGAL, X0,    X0,    X0,   "") \
    X("010 . ..... ..... 10", ZCA,   LW,      HIGH,  SP,    X0,   "+5.....43276") \
    X("011 . ..... ..... 10", ZCA,   LD,      HIGH,  SP,    X0,   "+5.....43876") \
    X("100 0 00000 00000 10", ZCA,   ILLEGAL, X0,    X0,    X0,   "") \
    X("100 0 ..... 00000 10", ZCA,   JALR,    X0,    HIGH,  X0,   "") \
    X("100 0 ..... ..... 10", ZCA,   ADD,     HIGH,  X0,    LOW,  "") \
    X("100 1 00000 00000 10", ZCA,   EBREAK,  X0,    X0,    X0,   "") \
    X("100 1 ..... 00000 10", ZCA,   JALR,    RA,    HIGH,  X0,   "") \
    X("100 1 ..... ..... 10", ZCA,   ADD,     HIGH,  HIGH,  LOW,  "") \
    X("101 . ..... ..... 10", ZCD,   FSD,     X0,    SP,    LOW,  "+543876.....") \
    X("110 . ..... ..... 10", ZCA,   SW,      X0,    SP,    LOW,  "+543276.....") \
    X("111 . ..... ..... 10", ZCA,   SD,      X0,    SP,    LOW,  "+543876.....")
/* clang-format on */

#endif
