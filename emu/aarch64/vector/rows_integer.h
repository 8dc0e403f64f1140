/* Advanced SIMD's arithmetic on integers. rows.h explains the columns. */
#ifndef EMU_AARCH64_VECTOR_ROWS_INTEGER_H
#define EMU_AARCH64_VECTOR_ROWS_INTEGER_H

/* clang-format off */
/* The size is in bits 23:22. */
#define A64V_INTEGER_ROWS(X, g) \
    /* Three same */ \
    X(g, "shadd",     "0.001110 ..1..... 000001",   "bhs",      "vvv",  EACH,   HALF_ADD,      SIGNED) \
    X(g, "uhadd",     "0.101110 ..1..... 000001",   "bhs",      "vvv",  EACH,   HALF_ADD,      0) \
    X(g, "sqadd",     "0.0.1110 ..1..... 000011",   "bhsdBHSD", "vvv",  EACH,   ADD,           SIGNED|SAT_S) \
    X(g, "uqadd",     "0.1.1110 ..1..... 000011",   "bhsdBHSD", "vvv",  EACH,   ADD,           SAT_U) \
    X(g, "srhadd",    "0.001110 ..1..... 000101",   "bhs",      "vvv",  EACH,   HALF_ADD,      SIGNED|ROUNDS) \
    X(g, "urhadd",    "0.101110 ..1..... 000101",   "bhs",      "vvv",  EACH,   HALF_ADD,      ROUNDS) \
    X(g, "and",       "0.001110 001..... 000111",   "b",        "vvv",  EACH,   AND,           0) \
    X(g, "bic",       "0.001110 011..... 000111",   "b",        "vvv",  EACH,   BIC,           0) \
    X(g, "orr",       "0.001110 101..... 000111",   "b",        "vvv",  EACH,   ORR,           0) \
    X(g, "orn",       "0.001110 111..... 000111",   "b",        "vvv",  EACH,   ORN,           0) \
    X(g, "eor",       "0.101110 001..... 000111",   "b",        "vvv",  EACH,   EOR,           0) \
    X(g, "bsl",       "0.101110 011..... 000111",   "b",        "vvv",  EACH,   BSL,           0) \
    X(g, "bit",       "0.101110 101..... 000111",   "b",        "vvv",  EACH,   BIT,           0) \
    X(g, "bif",       "0.101110 111..... 000111",   "b",        "vvv",  EACH,   BIF,           0) \
    X(g, "shsub",     "0.001110 ..1..... 001001",   "bhs",      "vvv",  EACH,   HALF_SUB,      SIGNED) \
    X(g, "uhsub",     "0.101110 ..1..... 001001",   "bhs",      "vvv",  EACH,   HALF_SUB,      0) \
    X(g, "sqsub",     "0.0.1110 ..1..... 001011",   "bhsdBHSD", "vvv",  EACH,   SUB,           SIGNED|SAT_S) \
    X(g, "uqsub",     "0.1.1110 ..1..... 001011",   "bhsdBHSD", "vvv",  EACH,   SUB,           SAT_U) \
    X(g, "cmgt",      "0.0.1110 ..1..... 001101",   "bhsdD",    "vvv",  EACH,   GT,            SIGNED) \
    X(g, "cmhi",      "0.1.1110 ..1..... 001101",   "bhsdD",    "vvv",  EACH,   GT,            0) \
    X(g, "cmge",      "0.0.1110 ..1..... 001111",   "bhsdD",    "vvv",  EACH,   GE,            SIGNED) \
    X(g, "cmhs",      "0.1.1110 ..1..... 001111",   "bhsdD",    "vvv",  EACH,   GE,            0) \
    X(g, "sshl",      "0.0.1110 ..1..... 010001",   "bhsdD",    "vvv",  EACH,   SHIFT,         SIGNED) \
    X(g, "ushl",      "0.1.1110 ..1..... 010001",   "bhsdD",    "vvv",  EACH,   SHIFT,         0) \
    X(g, "sqshl",     "0.0.1110 ..1..... 010011",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         SIGNED|SAT_S) \
    X(g, "uqshl",     "0.1.1110 ..1..... 010011",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         SAT_U) \
    X(g, "srshl",     "0.0.1110 ..1..... 010101",   "bhsdD",    "vvv",  EACH,   SHIFT,         SIGNED|ROUNDS) \
    X(g, "urshl",     "0.1.1110 ..1..... 010101",   "bhsdD",    "vvv",  EACH,   SHIFT,         ROUNDS) \
    X(g, "sqrshl",    "0.0.1110 ..1..... 010111",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         SIGNED|ROUNDS|SAT_S) \
    X(g, "uqrshl",    "0.1.1110 ..1..... 010111",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         ROUNDS|SAT_U) \
    X(g, "smax",      "0.001110 ..1..... 011001",   "bhs",      "vvv",  EACH,   MAX,           SIGNED) \
    X(g, "umax",      "0.101110 ..1..... 011001",   "bhs",      "vvv",  EACH,   MAX,           0) \
    X(g, "smin",      "0.001110 ..1..... 011011",   "bhs",      "vvv",  EACH,   MIN,           SIGNED) \
    X(g, "umin",      "0.101110 ..1..... 011011",   "bhs",      "vvv",  EACH,   MIN,           0) \
    X(g, "sabd",      "0.001110 ..1..... 011101",   "bhs",      "vvv",  EACH,   ABD,           SIGNED) \
    X(g, "uabd",      "0.101110 ..1..... 011101",   "bhs",      "vvv",  EACH,   ABD,           0) \
    X(g, "saba",      "0.001110 ..1..... 011111",   "bhs",      "vvv",  EACH,   ABD,           SIGNED|ADDS) \
    X(g, "uaba",      "0.101110 ..1..... 011111",   "bhs",      "vvv",  EACH,   ABD,           ADDS) \
    X(g, "add",       "0.0.1110 ..1..... 100001",   "bhsdD",    "vvv",  EACH,   ADD,           0) \
    X(g, "sub",       "0.1.1110 ..1..... 100001",   "bhsdD",    "vvv",  EACH,   SUB,           0) \
    X(g, "cmtst",     "0.0.1110 ..1..... 100011",   "bhsdD",    "vvv",  EACH,   TEST,          0) \
    X(g, "cmeq",      "0.1.1110 ..1..... 100011",   "bhsdD",    "vvv",  EACH,   EQ,            0) \
    X(g, "mla",       "0.001110 ..1..... 100101",   "bhs",      "vvv",  EACH,   MUL,           ADDS) \
    X(g, "mls",       "0.101110 ..1..... 100101",   "bhs",      "vvv",  EACH,   MUL,           SUBTRACTS) \
    X(g, "mul",       "0.001110 ..1..... 100111",   "bhs",      "vvv",  EACH,   MUL,           0) \
    X(g, "pmul",      "0.101110 001..... 100111",   "b",        "vvv",  EACH,   PMUL,          0) \
    X(g, "smaxp",     "0.001110 ..1..... 101001",   "bhs",      "vvv",  PAIRS,  MAX,           SIGNED) \
    X(g, "umaxp",     "0.101110 ..1..... 101001",   "bhs",      "vvv",  PAIRS,  MAX,           0) \
    X(g, "sminp",     "0.001110 ..1..... 101011",   "bhs",      "vvv",  PAIRS,  MIN,           SIGNED) \
    X(g, "uminp",     "0.101110 ..1..... 101011",   "bhs",      "vvv",  PAIRS,  MIN,           0) \
    X(g, "sqdmulh",   "0.0.1110 ..1..... 101101",   "hsHS",     "vvv",  EACH,   DMUL_HIGH,     SIGNED|SAT_S) \
    X(g, "sqrdmulh",  "0.1.1110 ..1..... 101101",   "hsHS",     "vvv",  EACH,   DMUL_HIGH,     SIGNED|ROUNDS|SAT_S) \
    X(g, "addp",      "0.001110 ..1..... 101111",   "bhsd",     "vvv",  PAIRS,  ADD,           0) \
    /* Three same, extra */ \
    X(g, "sqrdmlah",  "0.1.1110 ..0..... 100001",   "hsHS",     "vvv",  EACH,   DMUL_HIGH_NEG, SIGNED|ROUNDS|SUBTRACTS|SAT_S) \
    X(g, "sqrdmlsh",  "0.1.1110 ..0..... 100011",   "hsHS",     "vvv",  EACH,   NEG_DMUL_HIGH, SIGNED|ROUNDS|ADDS|SAT_S) \
    X(g, "sdot",      "0.001110 100..... 100101",   "s",        "vbb",  EACH,   DOT,           SIGNED|ADDS) \
    X(g, "udot",      "0.101110 100..... 100101",   "s",        "vbb",  EACH,   DOT,           ADDS) \
    /* Three different */ \
    X(g, "saddl",     "0.001110 ..1..... 000000",   "bhs",      "wvv",  EACH,   ADD,           SIGNED) \
    X(g, "uaddl",     "0.101110 ..1..... 000000",   "bhs",      "wvv",  EACH,   ADD,           0) \
    X(g, "saddw",     "0.001110 ..1..... 000100",   "bhs",      "wwv",  EACH,   ADD,           SIGNED) \
    X(g, "uaddw",     "0.101110 ..1..... 000100",   "bhs",      "wwv",  EACH,   ADD,           0) \
    X(g, "ssubl",     "0.001110 ..1..... 001000",   "bhs",      "wvv",  EACH,   SUB,           SIGNED) \
    X(g, "usubl",     "0.101110 ..1..... 001000",   "bhs",      "wvv",  EACH,   SUB,           0) \
    X(g, "ssubw",     "0.001110 ..1..... 001100",   "bhs",      "wwv",  EACH,   SUB,           SIGNED) \
    X(g, "usubw",     "0.101110 ..1..... 001100",   "bhs",      "wwv",  EACH,   SUB,           0) \
    X(g, "addhn",     "0.001110 ..1..... 010000",   "bhs",      "vww",  EACH,   ADD_HIGH,      0) \
    X(g, "raddhn",    "0.101110 ..1..... 010000",   "bhs",      "vww",  EACH,   ADD_HIGH,      ROUNDS) \
    X(g, "sabal",     "0.001110 ..1..... 010100",   "bhs",      "wvv",  EACH,   ABD,           SIGNED|ADDS) \
    X(g, "uabal",     "0.101110 ..1..... 010100",   "bhs",      "wvv",  EACH,   ABD,           ADDS) \
    X(g, "subhn",     "0.001110 ..1..... 011000",   "bhs",      "vww",  EACH,   SUB_HIGH,      0) \
    X(g, "rsubhn",    "0.101110 ..1..... 011000",   "bhs",      "vww",  EACH,   SUB_HIGH,      ROUNDS) \
    X(g, "sabdl",     "0.001110 ..1..... 011100",   "bhs",      "wvv",  EACH,   ABD,           SIGNED) \
    X(g, "uabdl",     "0.101110 ..1..... 011100",   "bhs",      "wvv",  EACH,   ABD,           0) \
    X(g, "smlal",     "0.001110 ..1..... 100000",   "bhs",      "wvv",  EACH,   MUL,           SIGNED|ADDS) \
    X(g, "umlal",     "0.101110 ..1..... 100000",   "bhs",      "wvv",  EACH,   MUL,           ADDS) \
    X(g, "sqdmlal",   "0.0.1110 ..1..... 100100",   "hsHS",     "wvv",  EACH,   DMUL,          SIGNED|ADDS|SAT_S) \
    X(g, "smlsl",     "0.001110 ..1..... 101000",   "bhs",      "wvv",  EACH,   MUL,           SIGNED|SUBTRACTS) \
    X(g, "umlsl",     "0.101110 ..1..... 101000",   "bhs",      "wvv",  EACH,   MUL,           SUBTRACTS) \
    X(g, "sqdmlsl",   "0.0.1110 ..1..... 101100",   "hsHS",     "wvv",  EACH,   DMUL,          SIGNED|SUBTRACTS|SAT_S) \
    X(g, "smull",     "0.001110 ..1..... 110000",   "bhs",      "wvv",  EACH,   MUL,           SIGNED) \
    X(g, "umull",     "0.101110 ..1..... 110000",   "bhs",      "wvv",  EACH,   MUL,           0) \
    X(g, "sqdmull",   "0.0.1110 ..1..... 110100",   "hsHS",     "wvv",  EACH,   DMUL,          SIGNED) \
    X(g, "pmull",     "0.001110 ..1..... 111000",   "bd",       "wvv",  EACH,   PMUL,          0) \
    /* Two-register miscellaneous */ \
    X(g, "rev64",     "0.001110 ..100000 000010",   "bhs",      "vv",   EACH,   REV64,         0) \
    X(g, "rev32",     "0.101110 ..100000 000010",   "bh",       "vv",   EACH,   REV32,         0) \
    X(g, "rev16",     "0.001110 00100000 000110",   "b",        "vv",   EACH,   REV16,         0) \
    X(g, "saddlp",    "0.001110 ..100000 001010",   "bhs",      "Wv",   PAIRS,  ADD,           SIGNED) \
    X(g, "uaddlp",    "0.101110 ..100000 001010",   "bhs",      "Wv",   PAIRS,  ADD,           0) \
    X(g, "suqadd",    "0.0.1110 ..100000 001110",   "bhsdBHSD", "vv",   EACH,   MOVE,          ADDS|SAT_S) \
    X(g, "usqadd",    "0.1.1110 ..100000 001110",   "bhsdBHSD", "vv",   EACH,   MOVE,          SIGNED|ADDS|SAT_U) \
    X(g, "cls",       "0.001110 ..100000 010010",   "bhs",      "vv",   EACH,   CLS,           SIGNED) \
    X(g, "clz",       "0.101110 ..100000 010010",   "bhs",      "vv",   EACH,   CLZ,           0) \
    X(g, "cnt",       "0.001110 00100000 010110",   "b",        "vv",   EACH,   CNT,           0) \
    X(g, "not",       "0.101110 00100000 010110",   "b",        "vv",   EACH,   NOT,           0) \
    X(g, "rbit",      "0.101110 01100000 010110",   "b",        "vv",   EACH,   RBIT,          0) \
    X(g, "sadalp",    "0.001110 ..100000 011010",   "bhs",      "Wv",   PAIRS,  ADD,           SIGNED|ADDS) \
    X(g, "uadalp",    "0.101110 ..100000 011010",   "bhs",      "Wv",   PAIRS,  ADD,           ADDS) \
    X(g, "sqabs",     "0.0.1110 ..100000 011110",   "bhsdBHSD", "vv",   EACH,   ABS,           SIGNED|SAT_S) \
    X(g, "sqneg",     "0.1.1110 ..100000 011110",   "bhsdBHSD", "vv",   EACH,   NEG,           SIGNED|SAT_S) \
    X(g, "cmgt",      "0.0.1110 ..100000 100010",   "bhsdD",    "vv0",  EACH,   GT,            SIGNED) \
    X(g, "cmge",      "0.1.1110 ..100000 100010",   "bhsdD",    "vv0",  EACH,   GE,            SIGNED) \
    X(g, "cmeq",      "0.0.1110 ..100000 100110",   "bhsdD",    "vv0",  EACH,   EQ,            SIGNED) \
    X(g, "cmle",      "0.1.1110 ..100000 100110",   "bhsdD",    "vv0",  EACH,   LE,            SIGNED) \
    X(g, "cmlt",      "0.0.1110 ..100000 101010",   "bhsdD",    "vv0",  EACH,   LT,            SIGNED) \
    X(g, "abs",       "0.0.1110 ..100000 101110",   "bhsdD",    "vv",   EACH,   ABS,           SIGNED) \
    X(g, "neg",       "0.1.1110 ..100000 101110",   "bhsdD",    "vv",   EACH,   NEG,           0) \
    X(g, "xtn",       "0.001110 ..100001 001010",   "bhs",      "vw",   EACH,   MOVE,          0) \
    X(g, "sqxtun",    "0.1.1110 ..100001 001010",   "bhsBHS",   "vw",   EACH,   MOVE,          SIGNED|SAT_U) \
    X(g, "shll",      "0.101110 ..100001 001110",   "bhs",      "wvB",  EACH,   SHL,           0) \
    X(g, "sqxtn",     "0.0.1110 ..100001 010010",   "bhsBHS",   "vw",   EACH,   MOVE,          SIGNED|SAT_S) \
    X(g, "uqxtn",     "0.1.1110 ..100001 010010",   "bhsBHS",   "vw",   EACH,   MOVE,          SAT_U) \
    X(g, "urecpe",    "0.001110 10100001 110010",   "s",        "vv",   EACH,   URECPE,        0) \
    X(g, "ursqrte",   "0.101110 10100001 110010",   "s",        "vv",   EACH,   URSQRTE,       0) \
    /* Across lanes, and scalar pairwise */ \
    X(g, "saddlv",    "0.001110 ..110000 001110",   "bhs",      "Sv",   ACROSS, ADD,           SIGNED) \
    X(g, "uaddlv",    "0.101110 ..110000 001110",   "bhs",      "Sv",   ACROSS, ADD,           0) \
    X(g, "smaxv",     "0.001110 ..110000 101010",   "bhs",      "sv",   ACROSS, MAX,           SIGNED) \
    X(g, "umaxv",     "0.101110 ..110000 101010",   "bhs",      "sv",   ACROSS, MAX,           0) \
    X(g, "sminv",     "0.001110 ..110001 101010",   "bhs",      "sv",   ACROSS, MIN,           SIGNED) \
    X(g, "uminv",     "0.101110 ..110001 101010",   "bhs",      "sv",   ACROSS, MIN,           0) \
    X(g, "addv",      "0.001110 ..110001 101110",   "bhs",      "sv",   ACROSS, ADD,           0) \
    X(g, "addp",      "01011110 11110001 101110",   "D",        "sp",   ACROSS, ADD,           0) \
    /* By element */ \
    X(g, "mla",       "0.101111 ........ 0000.0",   "hs",       "vve",  EACH,   MUL,           ADDS) \
    X(g, "smlal",     "0.001111 ........ 0010.0",   "hs",       "wve",  EACH,   MUL,           SIGNED|ADDS) \
    X(g, "umlal",     "0.101111 ........ 0010.0",   "hs",       "wve",  EACH,   MUL,           ADDS) \
    X(g, "sqdmlal",   "0.0.1111 ........ 0011.0",   "hsHS",     "wve",  EACH,   DMUL,          SIGNED|ADDS|SAT_S) \
    X(g, "mls",       "0.101111 ........ 0100.0",   "hs",       "vve",  EACH,   MUL,           SUBTRACTS) \
    X(g, "smlsl",     "0.001111 ........ 0110.0",   "hs",       "wve",  EACH,   MUL,           SIGNED|SUBTRACTS) \
    X(g, "umlsl",     "0.101111 ........ 0110.0",   "hs",       "wve",  EACH,   MUL,           SUBTRACTS) \
    X(g, "sqdmlsl",   "0.0.1111 ........ 0111.0",   "hsHS",     "wve",  EACH,   DMUL,          SIGNED|SUBTRACTS|SAT_S) \
    X(g, "mul",       "0.001111 ........ 1000.0",   "hs",       "vve",  EACH,   MUL,           0) \
    X(g, "smull",     "0.001111 ........ 1010.0",   "hs",       "wve",  EACH,   MUL,           SIGNED) \
    X(g, "umull",     "0.101111 ........ 1010.0",   "hs",       "wve",  EACH,   MUL,           0) \
    X(g, "sqdmull",   "0.0.1111 ........ 1011.0",   "hsHS",     "wve",  EACH,   DMUL,          SIGNED) \
    X(g, "sqdmulh",   "0.0.1111 ........ 1100.0",   "hsHS",     "vve",  EACH,   DMUL_HIGH,     SIGNED|SAT_S) \
    X(g, "sqrdmulh",  "0.0.1111 ........ 1101.0",   "hsHS",     "vve",  EACH,   DMUL_HIGH,     SIGNED|ROUNDS|SAT_S) \
    X(g, "sqrdmlah",  "0.1.1111 ........ 1101.0",   "hsHS",     "vve",  EACH,   DMUL_HIGH_NEG, SIGNED|ROUNDS|SUBTRACTS|SAT_S) \
    X(g, "sdot",      "0.001111 10...... 1110.0",   "s",        "vbE",  EACH,   DOT,           SIGNED|ADDS) \
    X(g, "udot",      "0.101111 10...... 1110.0",   "s",        "vbE",  EACH,   DOT,           ADDS) \
    X(g, "sqrdmlsh",  "0.1.1111 ........ 1111.0",   "hsHS",     "vve",  EACH,   NEG_DMUL_HIGH, SIGNED|ROUNDS|ADDS|SAT_S)

/* Shift by immediate. The size is the place of the highest one in bits 22:19. */
#define A64V_SHIFT_ROWS(X, g) \
    X(g, "sshr",      "0.0.1111 0....... 000001",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED) \
    X(g, "ushr",      "0.1.1111 0....... 000001",   "bhsdD",    "vvr",  EACH,   SHR,           0) \
    X(g, "ssra",      "0.0.1111 0....... 000101",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED|ADDS) \
    X(g, "usra",      "0.1.1111 0....... 000101",   "bhsdD",    "vvr",  EACH,   SHR,           ADDS) \
    X(g, "srshr",     "0.0.1111 0....... 001001",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED|ROUNDS) \
    X(g, "urshr",     "0.1.1111 0....... 001001",   "bhsdD",    "vvr",  EACH,   SHR,           ROUNDS) \
    X(g, "srsra",     "0.0.1111 0....... 001101",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED|ROUNDS|ADDS) \
    X(g, "ursra",     "0.1.1111 0....... 001101",   "bhsdD",    "vvr",  EACH,   SHR,           ROUNDS|ADDS) \
    X(g, "sri",       "0.1.1111 0....... 010001",   "bhsdD",    "vvr",  EACH,   SRI,           0) \
    X(g, "shl",       "0.0.1111 0....... 010101",   "bhsdD",    "vvl",  EACH,   SHL,           0) \
    X(g, "sli",       "0.1.1111 0....... 010101",   "bhsdD",    "vvl",  EACH,   SLI,           0) \
    X(g, "sqshlu",    "0.1.1111 0....... 011001",   "bhsdBHSD", "vvl",  EACH,   SHL,           SIGNED|SAT_U) \
    X(g, "sqshl",     "0.0.1111 0....... 011101",   "bhsdBHSD", "vvl",  EACH,   SHL,           SIGNED|SAT_S) \
    X(g, "uqshl",     "0.1.1111 0....... 011101",   "bhsdBHSD", "vvl",  EACH,   SHL,           SAT_U) \
    X(g, "shrn",      "0.001111 0....... 100001",   "bhs",      "vwr",  EACH,   SHR,           0) \
    X(g, "sqshrun",   "0.1.1111 0....... 100001",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|SAT_U) \
    X(g, "rshrn",     "0.001111 0....... 100011",   "bhs",      "vwr",  EACH,   SHR,           ROUNDS) \
    X(g, "sqrshrun",  "0.1.1111 0....... 100011",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|ROUNDS|SAT_U) \
    X(g, "sqshrn",    "0.0.1111 0....... 100101",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|SAT_S) \
    X(g, "uqshrn",    "0.1.1111 0....... 100101",   "bhsBHS",   "vwr",  EACH,   SHR,           SAT_U) \
    X(g, "sqrshrn",   "0.0.1111 0....... 100111",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|ROUNDS|SAT_S) \
    X(g, "uqrshrn",   "0.1.1111 0....... 100111",   "bhsBHS",   "vwr",  EACH,   SHR,           ROUNDS|SAT_U) \
    X(g, "sshll",     "0.001111 0....... 101001",   "bhs",      "wvl",  EACH,   SHL,           SIGNED) \
    X(g, "ushll",     "0.101111 0....... 101001",   "bhs",      "wvl",  EACH,   SHL,           0) \
    X(g, "scvtf",     "0.0.1111 0....... 111001",   "hsdHSD",   "vvr",  EACH,   FROM_INT,      SIGNED) \
    X(g, "ucvtf",     "0.1.1111 0....... 111001",   "hsdHSD",   "vvr",  EACH,   FROM_INT,      0) \
    X(g, "fcvtzs",    "0.0.1111 0....... 111111",   "hsdHSD",   "vvr",  EACH,   TO_INT,        SIGNED|TO_ZERO) \
    X(g, "fcvtzu",    "0.1.1111 0....... 111111",   "hsdHSD",   "vvr",  EACH,   TO_INT,        TO_ZERO)
/* clang-format on */

#endif
