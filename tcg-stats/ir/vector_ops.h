/* The part of the op table that is about vectors; ir/ops.h has the terms.
 *
 * All of a guest's vectors have one size, 16 or 32 bytes. The operand letter w stands for one. An
 * op's aux says which *lanes* it divides them into, as an IrAccess; float lanes are IR_U32 and
 * IR_U64. A *mask* has all ones or all zeros in each lane. A *row* is 16 aligned bytes of a vector.
 *
 * An op takes only the lanes that hosts are good at. ir/vector_build.h makes up the rest.
 *
 * A guest whose vectors have 16 bytes may use the *basic* ops on any host, and under any IrSimd:
 * get, set, copy, vconst, vread, vwrite, vlow, vscalar, vwords, vextract, vload and vstore. */
#ifndef IR_VECTOR_OPS_H
#define IR_VECTOR_OPS_H

/* The lanes that an op may have, as masks of 1 << IrAccess. Where the sign makes no difference, a
 * lane is unsigned. */
enum {
    IR_L_NONE = 0,
    IR_L_SIZES = 0x0f,  /* u8 to u64 */
    IR_L_SIGNED = 0xf0, /* s8 to s64 */
    IR_L_ALL = 0xff,
    IR_L_TO_16 = 0x33, /* of either sign */
    IR_L_TO_32 = 0x77,
    IR_L_16 = 0x22,
    IR_L_64 = 0x88,
    IR_L_U8_U16 = 0x03,
    IR_L_U16_U32 = 0x06,
    IR_L_U16_UP = 0x0e,
    IR_L_U32_UP = 0x0c,
    IR_L_FLOAT = IR_L_U32_UP,
    IR_L_S16 = 0x20,
    IR_L_U8_S16 = 0x21,
    IR_L_S8_S32 = 0x70,
    IR_L_U32 = 0x04,
    IR_L_U64 = 0x08,
    IR_L_SHR = IR_L_U16_UP | 0x60,      /* and s16 and s32 */
    IR_L_SHR_EACH = IR_L_U32_UP | 0x40, /* and s32 */
};

enum { IR_MAX_PREFIX = 1024 };

/* The imm of a vrows. */
#define IR_ROWS(low, high) ((int64_t)(low) + INT64_C(4) * (high))

/* The imm of a vfwiden. A NaN that is kept has its own bits, and is still invalid if it signals. */
typedef enum { IR_WIDEN_HIGH = 1, IR_WIDEN_KEEPING_NANS = 2 } IrWidening;

/* The imm of a vfround, a vaes and a vsha1. */
#define IR_WHOLE(round, tells_inexact) (INT64_C(2) * (round) + (tells_inexact))
typedef enum { IR_AES_LAST = 1, IR_AES_INVERSE = 2 } IrAesRound;
typedef enum { IR_SHA1_CHOOSE, IR_SHA1_PARITY, IR_SHA1_MAJORITY, IR_SHA1_LAST } IrSha1Stage;

/* clang-format off */
#define IR_VECTOR_TABLE(V, X)                                                                      \
    /*   name       text          family   result, operands, aux  lanes   flags */                 \
    /* Four words, of which a vector of 16 bytes takes two. Each operand is a `const`. */          \
    V(X, VCONST,    "vconst",     MOVE,    'w', "kkk", NONE,   NONE,     IR_IMM)                   \
    /* At this offset in IrCpu.vectors, for a guest whose registers are not globals. */            \
    V(X, VREAD,     "vread",      LANES,   'w', "",    NONE,   NONE,     IR_IMM)                   \
    V(X, VWRITE,    "vwrite",     LANES,   '-', "w",   NONE,   NONE,     IR_IMM | IR_EFFECT)       \
                                                                                                   \
    /* The first lane as a float, and a float followed by zeros. */                                \
    V(X, VLOW,      "vlow",       LANES,   'f', "w",   ACCESS, FLOAT,    0)                        \
    V(X, VSCALAR,   "vscalar",    LANES,   'w', "f",   ACCESS, FLOAT,    0)                        \
    /* The operand's low bits in every lane; two words and then zeros. */                          \
    V(X, VSPLAT,    "vsplat",     LANES,   'w', "i",   ACCESS, SIZES,    0)                        \
    V(X, VFSPLAT,   "vfsplat",    LANES,   'w', "f",   ACCESS, FLOAT,    0)                        \
    V(X, VWORDS,    "vwords",     LANES,   'w', "ii",  NONE,   NONE,     0)                        \
    /* Lane number imm, extended; and a bit for each lane, which is its top one. */                \
    V(X, VEXTRACT,  "vextract",   LANES,   'i', "w",   ACCESS, ALL,      IR_IMM)                   \
    V(X, VBITS,     "vbits",      LANES,   'i', "w",   ACCESS, SIZES,    0)                        \
    /* The mask of the first arg[0] + imm bytes. That sum is within IR_MAX_PREFIX of zero. */      \
    V(X, VPREFIX,   "vprefix",    LANES,   'w', "i",   NONE,   NONE,     IR_IMM)                   \
                                                                                                   \
    /* vclear is ~arg[0] & arg[1]. vselect gives arg[1] where the mask arg[0] is set, and          \
     * elsewhere arg[2]. */                                                                        \
    V(X, VAND,      "vand",       LANES,   'w', "ww",  NONE,   NONE,     IR_COMMUTES)              \
    V(X, VOR,       "vor",        LANES,   'w', "ww",  NONE,   NONE,     IR_COMMUTES)              \
    V(X, VXOR,      "vxor",       LANES,   'w', "ww",  NONE,   NONE,     IR_COMMUTES)              \
    V(X, VCLEAR,    "vclear",     LANES,   'w', "ww",  NONE,   NONE,     0)                        \
    V(X, VSELECT,   "vselect",    LANES,   'w', "www", NONE,   NONE,     0)                        \
    V(X, VEQ,       "veq",        LANES,   'w', "ww",  ACCESS, SIZES,    IR_COMMUTES)              \
    V(X, VGT,       "vgt",        LANES,   'w', "ww",  ACCESS, SIGNED,   0)                        \
                                                                                                   \
    V(X, VADD,      "vadd",       LANES,   'w', "ww",  ACCESS, SIZES,    IR_COMMUTES)              \
    V(X, VSUB,      "vsub",       LANES,   'w', "ww",  ACCESS, SIZES,    0)                        \
    V(X, VADD_SAT,  "vaddsat",    LANES,   'w', "ww",  ACCESS, TO_16,    IR_COMMUTES)              \
    V(X, VSUB_SAT,  "vsubsat",    LANES,   'w', "ww",  ACCESS, TO_16,    0)                        \
    V(X, VMIN,      "vmin",       LANES,   'w', "ww",  ACCESS, TO_32,    IR_COMMUTES)              \
    V(X, VMAX,      "vmax",       LANES,   'w', "ww",  ACCESS, TO_32,    IR_COMMUTES)              \
    V(X, VABS,      "vabs",       LANES,   'w', "w",   ACCESS, S8_S32,   0)                        \
    /* In each 64 bits, the sum of the distances between the operands' unsigned bytes. */          \
    V(X, VDISTANCE, "vdistance",  LANES,   'w', "ww",  NONE,   NONE,     IR_COMMUTES)              \
    /* The mean, rounded up. */                                                                    \
    V(X, VMEAN,     "vmean",      LANES,   'w', "ww",  ACCESS, U8_U16,   IR_COMMUTES)              \
    /* The product's low half; its high half; and the whole product of the lanes' low halves. */   \
    V(X, VMUL,      "vmul",       LANES,   'w', "ww",  ACCESS, U16_U32,  IR_COMMUTES)              \
    V(X, VMULH,     "vmulh",      LANES,   'w', "ww",  ACCESS, 16,       IR_COMMUTES)              \
    V(X, VMULW,     "vmulw",      LANES,   'w', "ww",  ACCESS, 64,       IR_COMMUTES)              \
    /* The product over 2^15, rounded to nearest with ties up; it wraps. */                        \
    V(X, VMULF,     "vmulf",      LANES,   'w', "ww",  ACCESS, S16,      IR_COMMUTES)              \
    /* The sums of neighbouring products, in lanes of twice the size. arg[1]'s lanes are always    \
     * signed, and so is the sum, which for bytes saturates. */                                    \
    V(X, VDOT,      "vdot",       LANES,   'w', "ww",  ACCESS, U8_S16,   0)                        \
    /* By one count, modulo the lane's width; and each lane by its own unsigned count, which may   \
     * shift everything out. */                                                                    \
    V(X, VSHL,      "vshl",       LANES,   'w', "wk",  ACCESS, U16_UP,   0)                        \
    V(X, VSHR,      "vshr",       LANES,   'w', "wk",  ACCESS, SHR,      0)                        \
    V(X, VSHL_EACH, "vshleach",   LANES,   'w', "ww",  ACCESS, U32_UP,   0)                        \
    V(X, VSHR_EACH, "vshreach",   LANES,   'w', "ww",  ACCESS, SHR_EACH, 0)                        \
                                                                                                   \
    /* The lanes of the low half, or with an imm of 1 the high half, at twice their size. */       \
    V(X, VWIDEN,    "vwiden",     LANES,   'w', "w",   ACCESS, TO_32,    IR_IMM)                   \
    /* From the lanes of arg[0] and then of arg[1], which have twice the size. vpack takes them as \
     * signed and saturates; vchop keeps their low halves. */                                      \
    V(X, VPACK,     "vpack",      LANES,   'w', "ww",  ACCESS, TO_16,    0)                        \
    V(X, VCHOP,     "vchop",      LANES,   'w', "ww",  ACCESS, U32,      0)                        \
    /* The lanes of arg[0] that arg[1] numbers, modulo their count. */                             \
    V(X, VPERMUTE,  "vpermute",   LANES,   'w', "ww",  ACCESS, U32,      0)                        \
    /* Row by row: the bytes of arg[0] that arg[1] numbers, modulo 16, with 0 for a negative one;  \
     * the 16 bytes from imm on of arg[0] followed by arg[1]; and lanes from each operand in turn, \
     * out of the low halves, or with an imm of 1 the high halves. */                              \
    V(X, VSHUFFLE,  "vshuffle",   LANES,   'w', "ww",  NONE,   NONE,     0)                        \
    V(X, VALIGN,    "valign",     LANES,   'w', "ww",  NONE,   NONE,     IR_IMM)                   \
    V(X, VZIP,      "vzip",       LANES,   'w', "ww",  ACCESS, SIZES,    IR_IMM)                   \
    /* For vectors of 32 bytes: rows imm % 4 and imm / 4, of the four that the operands have. */   \
    V(X, VROWS,     "vrows",      LANES,   'w', "ww",  NONE,   NONE,     IR_IMM)                   \
                                                                                                   \
    /* As the scalar ops, with the current rounding. A comparison gives a mask. */                 \
    V(X, VFADD,     "vfadd",      REALS,   'w', "ww",  ACCESS, FLOAT,    IR_MAY_NAN)               \
    V(X, VFSUB,     "vfsub",      REALS,   'w', "ww",  ACCESS, FLOAT,    IR_MAY_NAN)               \
    V(X, VFMUL,     "vfmul",      REALS,   'w', "ww",  ACCESS, FLOAT,    IR_MAY_NAN)               \
    V(X, VFDIV,     "vfdiv",      REALS,   'w', "ww",  ACCESS, FLOAT,    IR_MAY_NAN)               \
    V(X, VFSQRT,    "vfsqrt",     REALS,   'w', "w",   ACCESS, FLOAT,    IR_MAY_NAN)               \
    V(X, VFROUND,   "vfround",    REALS,   'w', "w",   ACCESS, FLOAT,    IR_MAY_NAN | IR_IMM)      \
    V(X, VFMA,      "vfma",       REALS,   'w', "www", ACCESS, FLOAT,    IR_EFFECT | IR_IMM)       \
    V(X, VFMIN,     "vfmin",      REALS,   'w', "ww",  ACCESS, FLOAT,    IR_EFFECT | IR_IMM)       \
    V(X, VFMAX,     "vfmax",      REALS,   'w', "ww",  ACCESS, FLOAT,    IR_EFFECT | IR_IMM)       \
    V(X, VFEQ,      "vfeq",       REALS,   'w', "ww",  ACCESS, FLOAT,    IR_EFFECT)                \
    V(X, VFLT,      "vflt",       REALS,   'w', "ww",  ACCESS, FLOAT,    IR_EFFECT)                \
    V(X, VFLE,      "vfle",       REALS,   'w', "ww",  ACCESS, FLOAT,    IR_EFFECT)                \
    V(X, VFCANON,   "vfcanon",    REALS,   'w', "w",   ACCESS, FLOAT,    0)                        \
    /* From floats of half the size, as the IrWidening in imm says; and from those of twice the    \
     * size, followed by zeros. To or from half precision nothing is flushed, and a half's NaN is  \
     * always the policy's. */                                                                     \
    V(X, VFWIDEN,   "vfwiden",    REALS,   'w', "w",   ACCESS, U32_UP,   IR_MAY_NAN | IR_IMM)      \
    V(X, VFNARROW,  "vfnarrow",   REALS,   'w', "w",   ACCESS, U16_U32,  IR_MAY_NAN)               \
    /* To signed words, followed by zeros if from doubles; with an imm of 1 it rounds towards      \
     * zero. And from the signed words of a vector, or for doubles of its low or high half. */     \
    V(X, VFTOINT,   "vftoint",    REALS,   'w', "w",   ACCESS, FLOAT,    IR_EFFECT | IR_IMM)       \
    V(X, VFFROMINT, "vffromint",  REALS,   'w', "w",   ACCESS, FLOAT,    IR_EFFECT | IR_IMM)       \
                                                                                                   \
    /* For vectors of 16 bytes. The carry-less product of a word of each operand: its low one, or  \
     * its high one where imm has that operand's bit. */                                           \
    V(X, VCLMUL,    "vclmul",     CRYPTO,  'w', "ww",  NONE,   NONE,     IR_IMM)                   \
    /* A round of AES on arg[0], which ends by adding the key arg[1]. */                           \
    V(X, VAES,      "vaes",       CRYPTO,  'w', "ww",  NONE,   NONE,     IR_IMM)                   \
    /* Four rounds of SHA-1 on D, C, B and A, with words 3 to 0; E has been added to word 0. */    \
    V(X, VSHA1,     "vsha1",      CRYPTO,  'w', "ww",  NONE,   NONE,     IR_IMM)                   \
    /* SHA-256. vsha2 takes H, G, D and C, then F, E, B and A, then two words with their constants \
     * added, and gives F, E, B and A after two rounds. The others make the next four words of the \
     * schedule: vsha2s0 adds the terms in sigma 0 to the oldest four, given the four that follow, \
     * and vsha2s1 adds those in sigma 1, given the latest four. */                                \
    V(X, VSHA2,     "vsha2",      CRYPTO,  'w', "www", NONE,   NONE,     0)                        \
    V(X, VSHA2_S0,  "vsha2s0",    CRYPTO,  'w', "ww",  NONE,   NONE,     0)                        \
    V(X, VSHA2_S1,  "vsha2s1",    CRYPTO,  'w', "ww",  NONE,   NONE,     0)                        \
                                                                                                   \
    /* Guest memory, in parts that probes do not see. A store that faults may have written some    \
     * lanes before the one that could not be. */                                                  \
    /* Only the lanes of the mask, which is the last operand, can fault or be written. */          \
    V(X, VLOAD_IF,  "vloadif",    SPANS,   'w', "aw",  ACCESS, SIZES,    IR_IMM | IR_FAULTS)       \
    V(X, VSTORE_IF, "vstoreif",   SPANS,   '-', "aww", ACCESS, SIZES,    IR_IMM | IR_FAULTS)       \
    /* The first arg[2] bytes, which are whole lanes; that may be more than all, or below none. */ \
    V(X, VSTORE_TO, "vstoreto",   SPANS,   '-', "awi", ACCESS, SIZES,    IR_IMM | IR_FAULTS)       \
    /* The address of IrCpu.spare, which may be accessed in place of an inactive element. */       \
    V(X, VSPARE,    "vspare",     SPANS,   'i', "",    NONE,   NONE,     0)

#define IR_VECTOR_AS_OP(X, name, text, family, result, operands, aux, lanes, flags) \
    X(name, text, family, VECTOR, result, operands, aux, NONE, flags)
#define IR_VECTOR_OPS(X)                                                                           \
    IR_VECTOR_TABLE(IR_VECTOR_AS_OP, X)                                                            \
    /* These move aux bytes, a power of two, and what is not loaded is zero. Probes see them, if   \
     * they move no more than a row. */                                                            \
    X(VLOAD,  "vload",  SPANS, VECTOR, 'w', "a",  NUMBER, READ,  IR_IMM | IR_FAULTS)               \
    X(VSTORE, "vstore", SPANS, VECTOR, '-', "aw", NUMBER, WRITE, IR_IMM | IR_FAULTS)
/* clang-format on */

#endif
