/* Advanced SIMD's moves and permutations, and its cryptography. rows.h explains the columns. */
#ifndef EMU_AARCH64_VECTOR_ROWS_MOVE_H
#define EMU_AARCH64_VECTOR_ROWS_MOVE_H

/* clang-format off */
/* Modified immediate. */
#define A64V_IMMEDIATE_ROWS(X, g) \
    X(g, "movi",      "0.001111 00000... 0..001",   "s",        "vm",   EACH,   MOVE,          0) \
    X(g, "mvni",      "0.101111 00000... 0..001",   "s",        "vm",   EACH,   NOT,           0) \
    X(g, "orr",       "0.001111 00000... 0..101",   "s",        "v=m",  EACH,   ORR,           0) \
    X(g, "bic",       "0.101111 00000... 0..101",   "s",        "v=m",  EACH,   BIC,           0) \
    X(g, "movi",      "0.001111 00000... 10.001",   "h",        "vm",   EACH,   MOVE,          0) \
    X(g, "mvni",      "0.101111 00000... 10.001",   "h",        "vm",   EACH,   NOT,           0) \
    X(g, "orr",       "0.001111 00000... 10.101",   "h",        "v=m",  EACH,   ORR,           0) \
    X(g, "bic",       "0.101111 00000... 10.101",   "h",        "v=m",  EACH,   BIC,           0) \
    X(g, "movi",      "0.001111 00000... 110.01",   "s",        "vm",   EACH,   MOVE,          0) \
    X(g, "mvni",      "0.101111 00000... 110.01",   "s",        "vm",   EACH,   NOT,           0) \
    X(g, "movi",      "0.001111 00000... 111001",   "b",        "vm",   EACH,   MOVE,          0) \
    X(g, "movi",      "00101111 00000... 111001",   "d",        "sm",   EACH,   MOVE,          0) \
    X(g, "movi",      "01101111 00000... 111001",   "d",        "vm",   EACH,   MOVE,          0) \
    X(g, "fmov",      "0.001111 00000... 111111",   "h",        "vM",   EACH,   FMOV,          0) \
    X(g, "fmov",      "0.001111 00000... 111101",   "s",        "vM",   EACH,   FMOV,          0) \
    X(g, "fmov",      "01101111 00000... 111101",   "d",        "vM",   EACH,   FMOV,          0)

/* Copy. The size is the place of the lowest one in bits 19:16. */
#define A64V_COPY_ROWS(X, g) \
    X(g, "dup",       "0.0.1110 000..... 000001",   "bhsdBHSD", "vk",   EACH,   MOVE,          0) \
    X(g, "dup",       "0.001110 000..... 000011",   "bhsd",     "vg",   EACH,   MOVE,          0) \
    X(g, "ins",       "01001110 000..... 000111",   "bhsd",     "kg",   EACH,   MOVE,          0) \
    X(g, "smov",      "00001110 000..... 001011",   "bh",       "Xk",   EACH,   MOVE,          SIGNED) \
    X(g, "smov",      "01001110 000..... 001011",   "bhs",      "Xk",   EACH,   MOVE,          SIGNED) \
    X(g, "umov",      "00001110 000..... 001111",   "bhs",      "Xk",   EACH,   MOVE,          0) \
    X(g, "umov",      "01001110 000.1000 001111",   "d",        "Xk",   EACH,   MOVE,          0) \
    X(g, "ins",       "01101110 000..... 0....1",   "bhsd",     "kj",   EACH,   MOVE,          0)

/* Permute, extract and table lookup. The size is in bits 23:22. */
#define A64V_PERMUTE_ROWS(X, g) \
    X(g, "uzp1",      "0.001110 ..0..... 000110",   "bhsd",     "vvv",  EACH,   UZP1,          0) \
    X(g, "trn1",      "0.001110 ..0..... 001010",   "bhsd",     "vvv",  EACH,   TRN1,          0) \
    X(g, "zip1",      "0.001110 ..0..... 001110",   "bhsd",     "vvv",  EACH,   ZIP1,          0) \
    X(g, "uzp2",      "0.001110 ..0..... 010110",   "bhsd",     "vvv",  EACH,   UZP2,          0) \
    X(g, "trn2",      "0.001110 ..0..... 011010",   "bhsd",     "vvv",  EACH,   TRN2,          0) \
    X(g, "zip2",      "0.001110 ..0..... 011110",   "bhsd",     "vvv",  EACH,   ZIP2,          0) \
    X(g, "ext",       "0.101110 000..... 0....0",   "b",        "vvvi", EACH,   EXT,           0) \
    X(g, "tbl",       "0.001110 000..... 0..000",   "b",        "vtv",  EACH,   TBL,           0) \
    X(g, "tbx",       "0.001110 000..... 0..100",   "b",        "vtv",  EACH,   TBX,           0)

/* AES and SHA. */
#define A64V_CRYPTO_ROWS(X, g) \
    X(g, "aese",      "01001110 00101000 010010",   "b",        "vv",   WHOLE,  AESE,          0) \
    X(g, "aesd",      "01001110 00101000 010110",   "b",        "vv",   WHOLE,  AESD,          0) \
    X(g, "aesmc",     "01001110 00101000 011010",   "b",        "vv",   WHOLE,  AESMC,         0) \
    X(g, "aesimc",    "01001110 00101000 011110",   "b",        "vv",   WHOLE,  AESIMC,        0) \
    X(g, "sha1c",     "01011110 000..... 000000",   "s",        "qsv",  WHOLE,  SHA1C,         0) \
    X(g, "sha1p",     "01011110 000..... 000100",   "s",        "qsv",  WHOLE,  SHA1P,         0) \
    X(g, "sha1m",     "01011110 000..... 001000",   "s",        "qsv",  WHOLE,  SHA1M,         0) \
    X(g, "sha1su0",   "01011110 000..... 001100",   "s",        "vvv",  WHOLE,  SHA1SU0,       0) \
    X(g, "sha256h",   "01011110 000..... 010000",   "s",        "qqv",  WHOLE,  SHA256H,       0) \
    X(g, "sha256h2",  "01011110 000..... 010100",   "s",        "qqv",  WHOLE,  SHA256H2,      0) \
    X(g, "sha256su1", "01011110 000..... 011000",   "s",        "vvv",  WHOLE,  SHA256SU1,     0) \
    X(g, "sha1h",     "01011110 00101000 000010",   "s",        "ss",   WHOLE,  SHA1H,         0) \
    X(g, "sha1su1",   "01011110 00101000 000110",   "s",        "vv",   WHOLE,  SHA1SU1,       0) \
    X(g, "sha256su0", "01011110 00101000 001010",   "s",        "vv",   WHOLE,  SHA256SU0,     0)
/* clang-format on */

#endif
