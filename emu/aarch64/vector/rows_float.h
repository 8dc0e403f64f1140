/* Floating point, scalar and of Advanced SIMD. rows.h explains the columns. */
#ifndef EMU_AARCH64_VECTOR_ROWS_FLOAT_H
#define EMU_AARCH64_VECTOR_ROWS_FLOAT_H

/* clang-format off */
/* Scalar floating point. The size is in bits 23:22: single, double, none and half. */
#define A64V_SCALAR_ROWS(X, g) \
    /* Conversion to and from fixed point */ \
    X(g, "scvtf",     ".0011110 ..000010 ......",            "HSD",      "vxf",  EACH,   FROM_INT,      SIGNED) \
    X(g, "ucvtf",     ".0011110 ..000011 ......",            "HSD",      "vxf",  EACH,   FROM_INT,      0) \
    X(g, "fcvtzs",    ".0011110 ..011000 ......",            "HSD",      "xvf",  EACH,   TO_INT,        SIGNED|TO_ZERO) \
    X(g, "fcvtzu",    ".0011110 ..011001 ......",            "HSD",      "xvf",  EACH,   TO_INT,        TO_ZERO) \
    /* Conversion to and from integers */ \
    X(g, "fcvtns",    ".0011110 ..100000 000000",            "HSD",      "xv",   EACH,   TO_INT,        SIGNED|TO_EVEN) \
    X(g, "fcvtnu",    ".0011110 ..100001 000000",            "HSD",      "xv",   EACH,   TO_INT,        TO_EVEN) \
    X(g, "fcvtps",    ".0011110 ..101000 000000",            "HSD",      "xv",   EACH,   TO_INT,        SIGNED|TO_PLUS) \
    X(g, "fcvtpu",    ".0011110 ..101001 000000",            "HSD",      "xv",   EACH,   TO_INT,        TO_PLUS) \
    X(g, "fcvtms",    ".0011110 ..110000 000000",            "HSD",      "xv",   EACH,   TO_INT,        SIGNED|TO_MINUS) \
    X(g, "fcvtmu",    ".0011110 ..110001 000000",            "HSD",      "xv",   EACH,   TO_INT,        TO_MINUS) \
    X(g, "fcvtzs",    ".0011110 ..111000 000000",            "HSD",      "xv",   EACH,   TO_INT,        SIGNED|TO_ZERO) \
    X(g, "fcvtzu",    ".0011110 ..111001 000000",            "HSD",      "xv",   EACH,   TO_INT,        TO_ZERO) \
    X(g, "fcvtas",    ".0011110 ..100100 000000",            "HSD",      "xv",   EACH,   TO_INT,        SIGNED|TO_AWAY) \
    X(g, "fcvtau",    ".0011110 ..100101 000000",            "HSD",      "xv",   EACH,   TO_INT,        TO_AWAY) \
    X(g, "scvtf",     ".0011110 ..100010 000000",            "HSD",      "vx",   EACH,   FROM_INT,      SIGNED) \
    X(g, "ucvtf",     ".0011110 ..100011 000000",            "HSD",      "vx",   EACH,   FROM_INT,      0) \
    X(g, "fmov",      "00011110 ..100110 000000",            "HS",       "xv",   EACH,   FMOV,          0) \
    X(g, "fmov",      "00011110 ..100111 000000",            "HS",       "vx",   EACH,   FMOV,          0) \
    X(g, "fmov",      "10011110 ..100110 000000",            "HD",       "xv",   EACH,   FMOV,          0) \
    X(g, "fmov",      "10011110 ..100111 000000",            "HD",       "vx",   EACH,   FMOV,          0) \
    X(g, "fmov",      "10011110 10101110 000000",            "D",        "xu",   EACH,   FMOV,          0) \
    X(g, "fmov",      "10011110 10101111 000000",            "D",        "ux",   EACH,   FMOV,          0) \
    /* One source */ \
    X(g, "fmov",      "00011110 ..100000 010000",            "HSD",      "vv",   EACH,   FMOV,          0) \
    X(g, "fabs",      "00011110 ..100000 110000",            "HSD",      "vv",   EACH,   FABS,          0) \
    X(g, "fneg",      "00011110 ..100001 010000",            "HSD",      "vv",   EACH,   FNEG,          0) \
    X(g, "fsqrt",     "00011110 ..100001 110000",            "HSD",      "vv",   EACH,   FSQRT,         0) \
    X(g, "fcvt",      "00011110 ..100010 010000",            "HD",       "Tv",   EACH,   FCVT,          0) \
    X(g, "fcvt",      "00011110 ..100010 110000",            "HS",       "Tv",   EACH,   FCVT,          0) \
    X(g, "fcvt",      "00011110 ..100011 110000",            "SD",       "Tv",   EACH,   FCVT,          0) \
    X(g, "frintn",    "00011110 ..100100 010000",            "HSD",      "vv",   EACH,   FRINT,         TO_EVEN) \
    X(g, "frintp",    "00011110 ..100100 110000",            "HSD",      "vv",   EACH,   FRINT,         TO_PLUS) \
    X(g, "frintm",    "00011110 ..100101 010000",            "HSD",      "vv",   EACH,   FRINT,         TO_MINUS) \
    X(g, "frintz",    "00011110 ..100101 110000",            "HSD",      "vv",   EACH,   FRINT,         TO_ZERO) \
    X(g, "frinta",    "00011110 ..100110 010000",            "HSD",      "vv",   EACH,   FRINT,         TO_AWAY) \
    X(g, "frintx",    "00011110 ..100111 010000",            "HSD",      "vv",   EACH,   FRINTX,        0) \
    X(g, "frinti",    "00011110 ..100111 110000",            "HSD",      "vv",   EACH,   FRINT,         0) \
    /* Comparison, immediate and selection */ \
    X(g, "fcmp",      "00011110 ..1..... 001000.. ...00000", "HSD",      "-vv",  EACH,   FCMP,          0) \
    X(g, "fcmp",      "00011110 ..1..... 001000.. ...01000", "HSD",      "-v0",  EACH,   FCMP,          0) \
    X(g, "fcmpe",     "00011110 ..1..... 001000.. ...10000", "HSD",      "-vv",  EACH,   FCMPE,         0) \
    X(g, "fcmpe",     "00011110 ..1..... 001000.. ...11000", "HSD",      "-v0",  EACH,   FCMPE,         0) \
    X(g, "fccmp",     "00011110 ..1..... ....01.. ...0....", "HSD",      "-vvnc",EACH,   FCMP,          0) \
    X(g, "fccmpe",    "00011110 ..1..... ....01.. ...1....", "HSD",      "-vvnc",EACH,   FCMPE,         0) \
    X(g, "fmov",      "00011110 ..1..... ...10000 000.....", "HSD",      "vM",   EACH,   FMOV,          0) \
    X(g, "fcsel",     "00011110 ..1..... ....11",            "HSD",      "vvvc", EACH,   FCSEL,         0) \
    /* Two sources */ \
    X(g, "fmul",      "00011110 ..1..... 000010",            "HSD",      "vvv",  EACH,   FMUL,          0) \
    X(g, "fdiv",      "00011110 ..1..... 000110",            "HSD",      "vvv",  EACH,   FDIV,          0) \
    X(g, "fadd",      "00011110 ..1..... 001010",            "HSD",      "vvv",  EACH,   FADD,          0) \
    X(g, "fsub",      "00011110 ..1..... 001110",            "HSD",      "vvv",  EACH,   FSUB,          0) \
    X(g, "fmax",      "00011110 ..1..... 010010",            "HSD",      "vvv",  EACH,   FMAX,          0) \
    X(g, "fmin",      "00011110 ..1..... 010110",            "HSD",      "vvv",  EACH,   FMIN,          0) \
    X(g, "fmaxnm",    "00011110 ..1..... 011010",            "HSD",      "vvv",  EACH,   FMAXNM,        0) \
    X(g, "fminnm",    "00011110 ..1..... 011110",            "HSD",      "vvv",  EACH,   FMINNM,        0) \
    X(g, "fnmul",     "00011110 ..1..... 100010",            "HSD",      "vvv",  EACH,   FNMUL,         0) \
    /* Three sources */ \
    X(g, "fmadd",     "00011111 ..0..... 0.....",            "HSD",      "vvva", EACH,   FMADD,         0) \
    X(g, "fmsub",     "00011111 ..0..... 1.....",            "HSD",      "vvva", EACH,   FMSUB,         0) \
    X(g, "fnmadd",    "00011111 ..1..... 0.....",            "HSD",      "vvva", EACH,   FNMADD,        0) \
    X(g, "fnmsub",    "00011111 ..1..... 1.....",            "HSD",      "vvva", EACH,   FNMSUB,        0)

/* Bit 22 chooses single or double. The first two groups have twins in half precision: see decode.c. */
#define A64V_FLOAT_ROWS(X, g) \
    /* Three same */ \
    X(g, "fmaxnm",    "0.001110 0.1..... 110001",   "hsd",      "vvv",  EACH,   FMAXNM,        0) \
    X(g, "fminnm",    "0.001110 1.1..... 110001",   "hsd",      "vvv",  EACH,   FMINNM,        0) \
    X(g, "fmaxnmp",   "0.101110 0.1..... 110001",   "hsd",      "vvv",  PAIRS,  FMAXNM,        0) \
    X(g, "fminnmp",   "0.101110 1.1..... 110001",   "hsd",      "vvv",  PAIRS,  FMINNM,        0) \
    X(g, "fmla",      "0.001110 0.1..... 110011",   "hsd",      "vvv",  EACH,   FMADD,         0) \
    X(g, "fmls",      "0.001110 1.1..... 110011",   "hsd",      "vvv",  EACH,   FMSUB,         0) \
    X(g, "fadd",      "0.001110 0.1..... 110101",   "hsd",      "vvv",  EACH,   FADD,          0) \
    X(g, "fsub",      "0.001110 1.1..... 110101",   "hsd",      "vvv",  EACH,   FSUB,          0) \
    X(g, "faddp",     "0.101110 0.1..... 110101",   "hsd",      "vvv",  PAIRS,  FADD,          0) \
    X(g, "fabd",      "0.1.1110 1.1..... 110101",   "hsdHSD",   "vvv",  EACH,   FABD,          0) \
    X(g, "fmulx",     "0.0.1110 0.1..... 110111",   "hsdHSD",   "vvv",  EACH,   FMULX,         0) \
    X(g, "fmul",      "0.101110 0.1..... 110111",   "hsd",      "vvv",  EACH,   FMUL,          0) \
    X(g, "fcmeq",     "0.0.1110 0.1..... 111001",   "hsdHSD",   "vvv",  EACH,   FEQ,           0) \
    X(g, "fcmge",     "0.1.1110 0.1..... 111001",   "hsdHSD",   "vvv",  EACH,   FGE,           0) \
    X(g, "fcmgt",     "0.1.1110 1.1..... 111001",   "hsdHSD",   "vvv",  EACH,   FGT,           0) \
    X(g, "facge",     "0.1.1110 0.1..... 111011",   "hsdHSD",   "vvv",  EACH,   FACGE,         0) \
    X(g, "facgt",     "0.1.1110 1.1..... 111011",   "hsdHSD",   "vvv",  EACH,   FACGT,         0) \
    X(g, "fmax",      "0.001110 0.1..... 111101",   "hsd",      "vvv",  EACH,   FMAX,          0) \
    X(g, "fmin",      "0.001110 1.1..... 111101",   "hsd",      "vvv",  EACH,   FMIN,          0) \
    X(g, "fmaxp",     "0.101110 0.1..... 111101",   "hsd",      "vvv",  PAIRS,  FMAX,          0) \
    X(g, "fminp",     "0.101110 1.1..... 111101",   "hsd",      "vvv",  PAIRS,  FMIN,          0) \
    X(g, "frecps",    "0.0.1110 0.1..... 111111",   "hsdHSD",   "vvv",  EACH,   FRECPS,        0) \
    X(g, "frsqrts",   "0.0.1110 1.1..... 111111",   "hsdHSD",   "vvv",  EACH,   FRSQRTS,       0) \
    X(g, "fdiv",      "0.101110 0.1..... 111111",   "hsd",      "vvv",  EACH,   FDIV,          0) \
    /* Two-register miscellaneous */ \
    X(g, "fcmgt",     "0.0.1110 1.100000 110010",   "hsdHSD",   "vv0",  EACH,   FGT,           0) \
    X(g, "fcmge",     "0.1.1110 1.100000 110010",   "hsdHSD",   "vv0",  EACH,   FGE,           0) \
    X(g, "fcmeq",     "0.0.1110 1.100000 110110",   "hsdHSD",   "vv0",  EACH,   FEQ,           0) \
    X(g, "fcmle",     "0.1.1110 1.100000 110110",   "hsdHSD",   "vv0",  EACH,   FLE,           0) \
    X(g, "fcmlt",     "0.0.1110 1.100000 111010",   "hsdHSD",   "vv0",  EACH,   FLT,           0) \
    X(g, "fabs",      "0.001110 1.100000 111110",   "hsd",      "vv",   EACH,   FABS,          0) \
    X(g, "fneg",      "0.101110 1.100000 111110",   "hsd",      "vv",   EACH,   FNEG,          0) \
    X(g, "fcvtn",     "0.001110 00100001 011010",   "h",        "vw",   EACH,   FCVT,          0) \
    X(g, "fcvtn",     "0.001110 01100001 011010",   "s",        "vw",   EACH,   FCVT,          0) \
    X(g, "fcvtxn",    "0.1.1110 01100001 011010",   "sS",       "vw",   EACH,   FCVT,          TO_ODD) \
    X(g, "fcvtl",     "0.001110 00100001 011110",   "h",        "wv",   EACH,   FCVT,          0) \
    X(g, "fcvtl",     "0.001110 01100001 011110",   "s",        "wv",   EACH,   FCVT,          0) \
    X(g, "frintn",    "0.001110 0.100001 100010",   "hsd",      "vv",   EACH,   FRINT,         TO_EVEN) \
    X(g, "frintp",    "0.001110 1.100001 100010",   "hsd",      "vv",   EACH,   FRINT,         TO_PLUS) \
    X(g, "frinta",    "0.101110 0.100001 100010",   "hsd",      "vv",   EACH,   FRINT,         TO_AWAY) \
    X(g, "frintm",    "0.001110 0.100001 100110",   "hsd",      "vv",   EACH,   FRINT,         TO_MINUS) \
    X(g, "frintz",    "0.001110 1.100001 100110",   "hsd",      "vv",   EACH,   FRINT,         TO_ZERO) \
    X(g, "frintx",    "0.101110 0.100001 100110",   "hsd",      "vv",   EACH,   FRINTX,        0) \
    X(g, "frinti",    "0.101110 1.100001 100110",   "hsd",      "vv",   EACH,   FRINT,         0) \
    X(g, "fcvtns",    "0.0.1110 0.100001 101010",   "hsdHSD",   "vv",   EACH,   TO_INT,        SIGNED|TO_EVEN) \
    X(g, "fcvtnu",    "0.1.1110 0.100001 101010",   "hsdHSD",   "vv",   EACH,   TO_INT,        TO_EVEN) \
    X(g, "fcvtps",    "0.0.1110 1.100001 101010",   "hsdHSD",   "vv",   EACH,   TO_INT,        SIGNED|TO_PLUS) \
    X(g, "fcvtpu",    "0.1.1110 1.100001 101010",   "hsdHSD",   "vv",   EACH,   TO_INT,        TO_PLUS) \
    X(g, "fcvtms",    "0.0.1110 0.100001 101110",   "hsdHSD",   "vv",   EACH,   TO_INT,        SIGNED|TO_MINUS) \
    X(g, "fcvtmu",    "0.1.1110 0.100001 101110",   "hsdHSD",   "vv",   EACH,   TO_INT,        TO_MINUS) \
    X(g, "fcvtzs",    "0.0.1110 1.100001 101110",   "hsdHSD",   "vv",   EACH,   TO_INT,        SIGNED|TO_ZERO) \
    X(g, "fcvtzu",    "0.1.1110 1.100001 101110",   "hsdHSD",   "vv",   EACH,   TO_INT,        TO_ZERO) \
    X(g, "fcvtas",    "0.0.1110 0.100001 110010",   "hsdHSD",   "vv",   EACH,   TO_INT,        SIGNED|TO_AWAY) \
    X(g, "fcvtau",    "0.1.1110 0.100001 110010",   "hsdHSD",   "vv",   EACH,   TO_INT,        TO_AWAY) \
    X(g, "scvtf",     "0.0.1110 0.100001 110110",   "hsdHSD",   "vv",   EACH,   FROM_INT,      SIGNED) \
    X(g, "ucvtf",     "0.1.1110 0.100001 110110",   "hsdHSD",   "vv",   EACH,   FROM_INT,      0) \
    X(g, "frecpe",    "0.0.1110 1.100001 110110",   "hsdHSD",   "vv",   EACH,   FRECPE,        0) \
    X(g, "frsqrte",   "0.1.1110 1.100001 110110",   "hsdHSD",   "vv",   EACH,   FRSQRTE,       0) \
    X(g, "frecpx",    "01011110 1.100001 111110",   "HSD",      "vv",   EACH,   FRECPX,        0) \
    X(g, "fsqrt",     "0.101110 1.100001 111110",   "hsd",      "vv",   EACH,   FSQRT,         0) \
    /* Across lanes */ \
    X(g, "fmaxnmv",   "0.001110 00110000 110010",   "h",        "sv",   ACROSS, FMAXNM,        0) \
    X(g, "fmaxnmv",   "0.101110 00110000 110010",   "s",        "sv",   ACROSS, FMAXNM,        0) \
    X(g, "fminnmv",   "0.001110 10110000 110010",   "h",        "sv",   ACROSS, FMINNM,        0) \
    X(g, "fminnmv",   "0.101110 10110000 110010",   "s",        "sv",   ACROSS, FMINNM,        0) \
    X(g, "fmaxv",     "0.001110 00110000 111110",   "h",        "sv",   ACROSS, FMAX,          0) \
    X(g, "fmaxv",     "0.101110 00110000 111110",   "s",        "sv",   ACROSS, FMAX,          0) \
    X(g, "fminv",     "0.001110 10110000 111110",   "h",        "sv",   ACROSS, FMIN,          0) \
    X(g, "fminv",     "0.101110 10110000 111110",   "s",        "sv",   ACROSS, FMIN,          0) \
    /* Scalar pairwise */ \
    X(g, "fmaxnmp",   "01011110 00110000 110010",   "H",        "sp",   ACROSS, FMAXNM,        0) \
    X(g, "fmaxnmp",   "01111110 0.110000 110010",   "SD",       "sp",   ACROSS, FMAXNM,        0) \
    X(g, "fminnmp",   "01011110 10110000 110010",   "H",        "sp",   ACROSS, FMINNM,        0) \
    X(g, "fminnmp",   "01111110 1.110000 110010",   "SD",       "sp",   ACROSS, FMINNM,        0) \
    X(g, "faddp",     "01011110 00110000 110110",   "H",        "sp",   ACROSS, FADD,          0) \
    X(g, "faddp",     "01111110 0.110000 110110",   "SD",       "sp",   ACROSS, FADD,          0) \
    X(g, "fmaxp",     "01011110 00110000 111110",   "H",        "sp",   ACROSS, FMAX,          0) \
    X(g, "fmaxp",     "01111110 0.110000 111110",   "SD",       "sp",   ACROSS, FMAX,          0) \
    X(g, "fminp",     "01011110 10110000 111110",   "H",        "sp",   ACROSS, FMIN,          0) \
    X(g, "fminp",     "01111110 1.110000 111110",   "SD",       "sp",   ACROSS, FMIN,          0)

/* By element. The size is in bits 23:22: half, none, single and double. */
#define A64V_FLOAT_ELEMENT_ROWS(X, g) \
    X(g, "fmla",      "0.0.1111 ........ 0001.0",   "hsdHSD",   "vve",  EACH,   FMADD,         0) \
    X(g, "fmls",      "0.0.1111 ........ 0101.0",   "hsdHSD",   "vve",  EACH,   FMSUB,         0) \
    X(g, "fmul",      "0.0.1111 ........ 1001.0",   "hsdHSD",   "vve",  EACH,   FMUL,          0) \
    X(g, "fmulx",     "0.1.1111 ........ 1001.0",   "hsdHSD",   "vve",  EACH,   FMULX,         0)
/* clang-format on */

#endif
