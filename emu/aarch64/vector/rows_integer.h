/* Advanced SIMD's arithmetic on integers. rows.h explains the columns. */
#ifndef EMU_AARCH64_VECTOR_ROWS_INTEGER_H
#define EMU_AARCH64_VECTOR_ROWS_INTEGER_H

/* clang-format off */
/* The size is in bits 23:22. */
#define A64V_INTEGER_ROWS(X) \
    /* Three same */ \
    X("shadd",     "0.001110 ..1..... 000001",   "bhs",      "vvv",  EACH,   HALF_ADD,      SIGNED) \
    X("uhadd",     "0.101110 ..1..... 000001",   "bhs",      "vvv",  EACH,   HALF_ADD,      0) \
    X("sqadd",     "0.0.1110 ..1..... 000011",   "bhsdBHSD", "vvv",  EACH,   ADD,           SIGNED|SAT_S) \
    X("uqadd",     "0.1.1110 ..1..... 000011",   "bhsdBHSD", "vvv",  EACH,   ADD,           SAT_U) \
    X("srhadd",    "0.001110 ..1..... 000101",   "bhs",      "vvv",  EACH,   HALF_ADD,      SIGNED|ROUNDS) \
    X("urhadd",    "0.101110 ..1..... 000101",   "bhs",      "vvv",  EACH,   HALF_ADD,      ROUNDS) \
    X("and",       "0.001110 001..... 000111",   "b",        "vvv",  EACH,   AND,           0) \
    X("bic",       "0.001110 011..... 000111",   "b",        "vvv",  EACH,   BIC,           0) \
    X("orr",       "0.001110 101..... 000111",   "b",        "vvv",  EACH,   ORR,           0) \
    X("orn",       "0.001110 111..... 000111",   "b",        "vvv",  EACH,   ORN,           0) \
    X("eor",       "0.101110 001..... 000111",   "b",        "vvv",  EACH,   EOR,           0) \
    X("bsl",       "0.101110 011..... 000111",   "b",        "vvv",  EACH,   BSL,           0) \
    X("bit",       "0.101110 101..... 000111",   "b",        "vvv",  EACH,   BIT,           0) \
    X("bif",       "0.101110 111..... 000111",   "b",        "vvv",  EACH,   BIF,           0) \
    X("shsub",     "0.001110 ..1..... 001001",   "bhs",      "vvv",  EACH,   HALF_SUB,      SIGNED) \
    X("uhsub",     "0.101110 ..1..... 001001",   "bhs",      "vvv",  EACH,   HALF_SUB,      0) \
    X("sqsub",     "0.0.1110 ..1..... 001011",   "bhsdBHSD", "vvv",  EACH,   SUB,           SIGNED|SAT_S) \
    X("uqsub",     "0.1.1110 ..1..... 001011",   "bhsdBHSD", "vvv",  EACH,   SUB,           SAT_U) \
    X("cmgt",      "0.0.1110 ..1..... 001101",   "bhsdD",    "vvv",  EACH,   GT,            SIGNED) \
    X("cmhi",      "0.1.1110 ..1..... 001101",   "bhsdD",    "vvv",  EACH,   GT,            0) \
    X("cmge",      "0.0.1110 ..1..... 001111",   "bhsdD",    "vvv",  EACH,   GE,            SIGNED) \
    X("cmhs",      "0.1.1110 ..1..... 001111",   "bhsdD",    "vvv",  EACH,   GE,            0) \
    X("sshl",      "0.0.1110 ..1..... 010001",   "bhsdD",    "vvv",  EACH,   SHIFT,         SIGNED) \
    X("ushl",      "0.1.1110 ..1..... 010001",   "bhsdD",    "vvv",  EACH,   SHIFT,         0) \
    X("sqshl",     "0.0.1110 ..1..... 010011",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         SIGNED|SAT_S) \
    X("uqshl",     "0.1.1110 ..1..... 010011",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         SAT_U) \
    X("srshl",     "0.0.1110 ..1..... 010101",   "bhsdD",    "vvv",  EACH,   SHIFT,         SIGNED|ROUNDS) \
    X("urshl",     "0.1.1110 ..1..... 010101",   "bhsdD",    "vvv",  EACH,   SHIFT,         ROUNDS) \
    X("sqrshl",    "0.0.1110 ..1..... 010111",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         SIGNED|ROUNDS|SAT_S) \
    X("uqrshl",    "0.1.1110 ..1..... 010111",   "bhsdBHSD", "vvv",  EACH,   SHIFT,         ROUNDS|SAT_U) \
    X("smax",      "0.001110 ..1..... 011001",   "bhs",      "vvv",  EACH,   MAX,           SIGNED) \
    X("umax",      "0.101110 ..1..... 011001",   "bhs",      "vvv",  EACH,   MAX,           0) \
    X("smin",      "0.001110 ..1..... 011011",   "bhs",      "vvv",  EACH,   MIN,           SIGNED) \
    X("umin",      "0.101110 ..1..... 011011",   "bhs",      "vvv",  EACH,   MIN,           0) \
    X("sabd",      "0.001110 ..1..... 011101",   "bhs",      "vvv",  EACH,   ABD,           SIGNED) \
    X("uabd",      "0.101110 ..1..... 011101",   "bhs",      "vvv",  EACH,   ABD,           0) \
    X("saba",      "0.001110 ..1..... 011111",   "bhs",      "vvv",  EACH,   ABD,           SIGNED|ADDS) \
    X("uaba",      "0.101110 ..1..... 011111",   "bhs",      "vvv",  EACH,   ABD,           ADDS) \
    X("add",       "0.0.1110 ..1..... 100001",   "bhsdD",    "vvv",  EACH,   ADD,           0) \
    X("sub",       "0.1.1110 ..1..... 100001",   "bhsdD",    "vvv",  EACH,   SUB,           0) \
    X("cmtst",     "0.0.1110 ..1..... 100011",   "bhsdD",    "vvv",  EACH,   TEST,          0) \
    X("cmeq",      "0.1.1110 ..1..... 100011",   "bhsdD",    "vvv",  EACH,   EQ,            0) \
    X("mla",       "0.001110 ..1..... 100101",   "bhs",      "vvv",  EACH,   MUL,           ADDS) \
    X("mls",       "0.101110 ..1..... 100101",   "bhs",      "vvv",  EACH,   MUL,           SUBTRACTS) \
    X("mul",       "0.001110 ..1..... 100111",   "bhs",      "vvv",  EACH,   MUL,           0) \
    X("pmul",      "0.101110 001..... 100111",   "b",        "vvv",  EACH,   PMUL,          0) \
    X("smaxp",     "0.001110 ..1..... 101001",   "bhs",      "vvv",  PAIRS,  MAX,           SIGNED) \
    X("umaxp",     "0.101110 ..1..... 101001",   "bhs",      "vvv",  PAIRS,  MAX,           0) \
    X("sminp",     "0.001110 ..1..... 101011",   "bhs",      "vvv",  PAIRS,  MIN,           SIGNED) \
    X("uminp",     "0.101110 ..1..... 101011",   "bhs",      "vvv",  PAIRS,  MIN,           0) \
    X("sqdmulh",   "0.0.1110 ..1..... 101101",   "hsHS",     "vvv",  EACH,   DMUL_HIGH,     SIGNED|SAT_S) \
    X("sqrdmulh",  "0.1.1110 ..1..... 101101",   "hsHS",     "vvv",  EACH,   DMUL_HIGH,     SIGNED|ROUNDS|SAT_S) \
    X("addp",      "0.001110 ..1..... 101111",   "bhsd",     "vvv",  PAIRS,  ADD,           0) \
    /* Three same, extra */ \
    X("sqrdmlah",  "0.1.1110 ..0..... 100001",   "hsHS",     "vvv",  EACH,   DMUL_HIGH,     SIGNED|ROUNDS|ADDS|SAT_S) \
    X("sqrdmlsh",  "0.1.1110 ..0..... 100011",   "hsHS",     "vvv",  EACH,   NEG_DMUL_HIGH, SIGNED|ROUNDS|ADDS|SAT_S) \
    X("sdot",      "0.001110 100..... 100101",   "s",        "vbb",  EACH,   DOT,           SIGNED|ADDS) \
    X("udot",      "0.101110 100..... 100101",   "s",        "vbb",  EACH,   DOT,           ADDS) \
    /* Three different */ \
    X("saddl",     "0.001110 ..1..... 000000",   "bhs",      "wvv",  EACH,   ADD,           SIGNED) \
    X("uaddl",     "0.101110 ..1..... 000000",   "bhs",      "wvv",  EACH,   ADD,           0) \
    X("saddw",     "0.001110 ..1..... 000100",   "bhs",      "wwv",  EACH,   ADD,           SIGNED) \
    X("uaddw",     "0.101110 ..1..... 000100",   "bhs",      "wwv",  EACH,   ADD,           0) \
    X("ssubl",     "0.001110 ..1..... 001000",   "bhs",      "wvv",  EACH,   SUB,           SIGNED) \
    X("usubl",     "0.101110 ..1..... 001000",   "bhs",      "wvv",  EACH,   SUB,           0) \
    X("ssubw",     "0.001110 ..1..... 001100",   "bhs",      "wwv",  EACH,   SUB,           SIGNED) \
    X("usubw",     "0.101110 ..1..... 001100",   "bhs",      "wwv",  EACH,   SUB,           0) \
    X("addhn",     "0.001110 ..1..... 010000",   "bhs",      "vww",  EACH,   ADD_HIGH,      0) \
    X("raddhn",    "0.101110 ..1..... 010000",   "bhs",      "vww",  EACH,   ADD_HIGH,      ROUNDS) \
    X("sabal",     "0.001110 ..1..... 010100",   "bhs",      "wvv",  EACH,   ABD,           SIGNED|ADDS) \
    X("uabal",     "0.101110 ..1..... 010100",   "bhs",      "wvv",  EACH,   ABD,           ADDS) \
    X("subhn",     "0.001110 ..1..... 011000",   "bhs",      "vww",  EACH,   SUB_HIGH,      0) \
    X("rsubhn",    "0.101110 ..1..... 011000",   "bhs",      "vww",  EACH,   SUB_HIGH,      ROUNDS) \
    X("sabdl",     "0.001110 ..1..... 011100",   "bhs",      "wvv",  EACH,   ABD,           SIGNED) \
    X("uabdl",     "0.101110 ..1..... 011100",   "bhs",      "wvv",  EACH,   ABD,           0) \
    X("smlal",     "0.001110 ..1..... 100000",   "bhs",      "wvv",  EACH,   MUL,           SIGNED|ADDS) \
    X("umlal",     "0.101110 ..1..... 100000",   "bhs",      "wvv",  EACH,   MUL,           ADDS) \
    X("sqdmlal",   "0.0.1110 ..1..... 100100",   "hsHS",     "wvv",  EACH,   DMUL,          SIGNED|ADDS|SAT_S) \
    X("smlsl",     "0.001110 ..1..... 101000",   "bhs",      "wvv",  EACH,   MUL,           SIGNED|SUBTRACTS) \
    X("umlsl",     "0.101110 ..1..... 101000",   "bhs",      "wvv",  EACH,   MUL,           SUBTRACTS) \
    X("sqdmlsl",   "0.0.1110 ..1..... 101100",   "hsHS",     "wvv",  EACH,   DMUL,          SIGNED|SUBTRACTS|SAT_S) \
    X("smull",     "0.001110 ..1..... 110000",   "bhs",      "wvv",  EACH,   MUL,           SIGNED) \
    X("umull",     "0.101110 ..1..... 110000",   "bhs",      "wvv",  EACH,   MUL,           0) \
    X("sqdmull",   "0.0.1110 ..1..... 110100",   "hsHS",     "wvv",  EACH,   DMUL,          SIGNED) \
    X("pmull",     "0.001110 ..1..... 111000",   "bd",       "wvv",  EACH,   PMUL,          0) \
    /* Two-register miscellaneous */ \
    X("rev64",     "0.001110 ..100000 000010",   "bhs",      "vv",   EACH,   REV64,         0) \
    X("rev32",     "0.101110 ..100000 000010",   "bh",       "vv",   EACH,   REV32,         0) \
    X("rev16",     "0.001110 00100000 000110",   "b",        "vv",   EACH,   REV16,         0) \
    X("saddlp",    "0.001110 ..100000 001010",   "bhs",      "Wv",   PAIRS,  ADD,           SIGNED) \
    X("uaddlp",    "0.101110 ..100000 001010",   "bhs",      "Wv",   PAIRS,  ADD,           0) \
    X("suqadd",    "0.0.1110 ..100000 001110",   "bhsdBHSD", "vv",   EACH,   MOVE,          ADDS|SAT_S) \
    X("usqadd",    "0.1.1110 ..100000 001110",   "bhsdBHSD", "vv",   EACH,   MOVE,          SIGNED|ADDS|SAT_U) \
    X("cls",       "0.001110 ..100000 010010",   "bhs",      "vv",   EACH,   CLS,           SIGNED) \
    X("clz",       "0.101110 ..100000 010010",   "bhs",      "vv",   EACH,   CLZ,           0) \
    X("cnt",       "0.001110 00100000 010110",   "b",        "vv",   EACH,   CNT,           0) \
    X("not",       "0.101110 00100000 010110",   "b",        "vv",   EACH,   NOT,           0) \
    X("rbit",      "0.101110 01100000 010110",   "b",        "vv",   EACH,   RBIT,          0) \
    X("sadalp",    "0.001110 ..100000 011010",   "bhs",      "Wv",   PAIRS,  ADD,           SIGNED|ADDS) \
    X("uadalp",    "0.101110 ..100000 011010",   "bhs",      "Wv",   PAIRS,  ADD,           ADDS) \
    X("sqabs",     "0.0.1110 ..100000 011110",   "bhsdBHSD", "vv",   EACH,   ABS,           SIGNED|SAT_S) \
    X("sqneg",     "0.1.1110 ..100000 011110",   "bhsdBHSD", "vv",   EACH,   NEG,           SIGNED|SAT_S) \
    X("cmgt",      "0.0.1110 ..100000 100010",   "bhsdD",    "vv0",  EACH,   GT,            SIGNED) \
    X("cmge",      "0.1.1110 ..100000 100010",   "bhsdD",    "vv0",  EACH,   GE,            SIGNED) \
    X("cmeq",      "0.0.1110 ..100000 100110",   "bhsdD",    "vv0",  EACH,   EQ,            SIGNED) \
    X("cmle",      "0.1.1110 ..100000 100110",   "bhsdD",    "vv0",  EACH,   LE,            SIGNED) \
    X("cmlt",      "0.0.1110 ..100000 101010",   "bhsdD",    "vv0",  EACH,   LT,            SIGNED) \
    X("abs",       "0.0.1110 ..100000 101110",   "bhsdD",    "vv",   EACH,   ABS,           SIGNED) \
    X("neg",       "0.1.1110 ..100000 101110",   "bhsdD",    "vv",   EACH,   NEG,           0) \
    X("xtn",       "0.001110 ..100001 001010",   "bhs",      "vw",   EACH,   MOVE,          0) \
    X("sqxtun",    "0.1.1110 ..100001 001010",   "bhsBHS",   "vw",   EACH,   MOVE,          SIGNED|SAT_U) \
    X("shll",      "0.101110 ..100001 001110",   "bhs",      "wvB",  EACH,   SHL,           0) \
    X("sqxtn",     "0.0.1110 ..100001 010010",   "bhsBHS",   "vw",   EACH,   MOVE,          SIGNED|SAT_S) \
    X("uqxtn",     "0.1.1110 ..100001 010010",   "bhsBHS",   "vw",   EACH,   MOVE,          SAT_U) \
    X("urecpe",    "0.001110 10100001 110010",   "s",        "vv",   EACH,   URECPE,        0) \
    X("ursqrte",   "0.101110 10100001 110010",   "s",        "vv",   EACH,   URSQRTE,       0) \
    /* Across lanes, and scalar pairwise */ \
    X("saddlv",    "0.001110 ..110000 001110",   "bhs",      "Sv",   ACROSS, ADD,           SIGNED) \
    X("uaddlv",    "0.101110 ..110000 001110",   "bhs",      "Sv",   ACROSS, ADD,           0) \
    X("smaxv",     "0.001110 ..110000 101010",   "bhs",      "sv",   ACROSS, MAX,           SIGNED) \
    X("umaxv",     "0.101110 ..110000 101010",   "bhs",      "sv",   ACROSS, MAX,           0) \
    X("sminv",     "0.001110 ..110001 101010",   "bhs",      "sv",   ACROSS, MIN,           SIGNED) \
    X("uminv",     "0.101110 ..110001 101010",   "bhs",      "sv",   ACROSS, MIN,           0) \
    X("addv",      "0.001110 ..110001 101110",   "bhs",      "sv",   ACROSS, ADD,           0) \
    X("addp",      "01011110 11110001 101110",   "D",        "sp",   ACROSS, ADD,           0) \
    /* By element */ \
    X("mla",       "0.101111 ........ 0000.0",   "hs",       "vve",  EACH,   MUL,           ADDS) \
    X("smlal",     "0.001111 ........ 0010.0",   "hs",       "wve",  EACH,   MUL,           SIGNED|ADDS) \
    X("umlal",     "0.101111 ........ 0010.0",   "hs",       "wve",  EACH,   MUL,           ADDS) \
    X("sqdmlal",   "0.0.1111 ........ 0011.0",   "hsHS",     "wve",  EACH,   DMUL,          SIGNED|ADDS|SAT_S) \
    X("mls",       "0.101111 ........ 0100.0",   "hs",       "vve",  EACH,   MUL,           SUBTRACTS) \
    X("smlsl",     "0.001111 ........ 0110.0",   "hs",       "wve",  EACH,   MUL,           SIGNED|SUBTRACTS) \
    X("umlsl",     "0.101111 ........ 0110.0",   "hs",       "wve",  EACH,   MUL,           SUBTRACTS) \
    X("sqdmlsl",   "0.0.1111 ........ 0111.0",   "hsHS",     "wve",  EACH,   DMUL,          SIGNED|SUBTRACTS|SAT_S) \
    X("mul",       "0.001111 ........ 1000.0",   "hs",       "vve",  EACH,   MUL,           0) \
    X("smull",     "0.001111 ........ 1010.0",   "hs",       "wve",  EACH,   MUL,           SIGNED) \
    X("umull",     "0.101111 ........ 1010.0",   "hs",       "wve",  EACH,   MUL,           0) \
    X("sqdmull",   "0.0.1111 ........ 1011.0",   "hsHS",     "wve",  EACH,   DMUL,          SIGNED) \
    X("sqdmulh",   "0.0.1111 ........ 1100.0",   "hsHS",     "vve",  EACH,   DMUL_HIGH,     SIGNED|SAT_S) \
    X("sqrdmulh",  "0.0.1111 ........ 1101.0",   "hsHS",     "vve",  EACH,   DMUL_HIGH,     SIGNED|ROUNDS|SAT_S) \
    X("sqrdmlah",  "0.1.1111 ........ 1101.0",   "hsHS",     "vve",  EACH,   DMUL_HIGH,     SIGNED|ROUNDS|ADDS|SAT_S) \
    X("sdot",      "0.001111 10...... 1110.0",   "s",        "vbE",  EACH,   DOT,           SIGNED|ADDS) \
    X("udot",      "0.101111 10...... 1110.0",   "s",        "vbE",  EACH,   DOT,           ADDS) \
    X("sqrdmlsh",  "0.1.1111 ........ 1111.0",   "hsHS",     "vve",  EACH,   NEG_DMUL_HIGH, SIGNED|ROUNDS|ADDS|SAT_S)

/* Shift by immediate. The size is the place of the highest one in bits 22:19. */
#define A64V_SHIFT_ROWS(X) \
    X("sshr",      "0.0.1111 0....... 000001",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED) \
    X("ushr",      "0.1.1111 0....... 000001",   "bhsdD",    "vvr",  EACH,   SHR,           0) \
    X("ssra",      "0.0.1111 0....... 000101",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED|ADDS) \
    X("usra",      "0.1.1111 0....... 000101",   "bhsdD",    "vvr",  EACH,   SHR,           ADDS) \
    X("srshr",     "0.0.1111 0....... 001001",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED|ROUNDS) \
    X("urshr",     "0.1.1111 0....... 001001",   "bhsdD",    "vvr",  EACH,   SHR,           ROUNDS) \
    X("srsra",     "0.0.1111 0....... 001101",   "bhsdD",    "vvr",  EACH,   SHR,           SIGNED|ROUNDS|ADDS) \
    X("ursra",     "0.1.1111 0....... 001101",   "bhsdD",    "vvr",  EACH,   SHR,           ROUNDS|ADDS) \
    X("sri",       "0.1.1111 0....... 010001",   "bhsdD",    "vvr",  EACH,   SRI,           0) \
    X("shl",       "0.0.1111 0....... 010101",   "bhsdD",    "vvl",  EACH,   SHL,           0) \
    X("sli",       "0.1.1111 0....... 010101",   "bhsdD",    "vvl",  EACH,   SLI,           0) \
    X("sqshlu",    "0.1.1111 0....... 011001",   "bhsdBHSD", "vvl",  EACH,   SHL,           SIGNED|SAT_U) \
    X("sqshl",     "0.0.1111 0....... 011101",   "bhsdBHSD", "vvl",  EACH,   SHL,           SIGNED|SAT_S) \
    X("uqshl",     "0.1.1111 0....... 011101",   "bhsdBHSD", "vvl",  EACH,   SHL,           SAT_U) \
    X("shrn",      "0.001111 0....... 100001",   "bhs",      "vwr",  EACH,   SHR,           0) \
    X("sqshrun",   "0.1.1111 0....... 100001",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|SAT_U) \
    X("rshrn",     "0.001111 0....... 100011",   "bhs",      "vwr",  EACH,   SHR,           ROUNDS) \
    X("sqrshrun",  "0.1.1111 0....... 100011",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|ROUNDS|SAT_U) \
    X("sqshrn",    "0.0.1111 0....... 100101",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|SAT_S) \
    X("uqshrn",    "0.1.1111 0....... 100101",   "bhsBHS",   "vwr",  EACH,   SHR,           SAT_U) \
    X("sqrshrn",   "0.0.1111 0....... 100111",   "bhsBHS",   "vwr",  EACH,   SHR,           SIGNED|ROUNDS|SAT_S) \
    X("uqrshrn",   "0.1.1111 0....... 100111",   "bhsBHS",   "vwr",  EACH,   SHR,           ROUNDS|SAT_U) \
    X("sshll",     "0.001111 0....... 101001",   "bhs",      "wvl",  EACH,   SHL,           SIGNED) \
    X("ushll",     "0.101111 0....... 101001",   "bhs",      "wvl",  EACH,   SHL,           0) \
    X("scvtf",     "0.0.1111 0....... 111001",   "hsdHSD",   "vvr",  EACH,   FROM_INT,      SIGNED) \
    X("ucvtf",     "0.1.1111 0....... 111001",   "hsdHSD",   "vvr",  EACH,   FROM_INT,      0) \
    X("fcvtzs",    "0.0.1111 0....... 111111",   "hsdHSD",   "vvr",  EACH,   TO_INT,        SIGNED|TO_ZERO) \
    X("fcvtzu",    "0.1.1111 0....... 111111",   "hsdHSD",   "vvr",  EACH,   TO_INT,        TO_ZERO)
/* clang-format on */

#endif
