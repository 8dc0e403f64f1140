/* The extensions that are emulated, and which of them this process's processor has. */
#ifndef EMU_RISCV_ISA_EXTENSIONS_H
#define EMU_RISCV_ISA_EXTENSIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t RvExtensions; /* a set */

#define RV_WITH(name) ((RvExtensions)1 << RV_EXT_##name)

/* In the order of an ISA string. `probe` is the bit in riscv_hwprobe's answer, or -1. `whole` is
 * the extension that this one is a part of, or itself: whoever has the whole has its parts, and
 * reports name the whole. */
/* clang-format off */
#define RV_EXTENSIONS(X) \
    /* name        text        probe  whole        needs */ \
    X(I,           "i",           -1, I,           0) \
    X(M,           "m",           -1, M,           0) \
    X(A,           "a",           -1, A,           0) \
    X(F,           "f",           -1, F,           RV_WITH(ZICSR)) \
    X(D,           "d",           0,  D,           RV_WITH(F)) \
    X(C,           "c",           1,  C,           0) \
    X(B,           "b",           -1, B,           RV_WITH(ZBA) | RV_WITH(ZBB) | RV_WITH(ZBS)) \
    X(V,           "v",           2,  V,           RV_WITH(ZVE64D)) \
    X(ZICBOM,      "zicbom",      55, ZICBOM,      0) \
    X(ZICBOP,      "zicbop",      60, ZICBOP,      0) \
    X(ZICBOZ,      "zicboz",      6,  ZICBOZ,      0) \
    X(ZICNTR,      "zicntr",      -1, ZICNTR,      RV_WITH(ZICSR)) \
    X(ZICOND,      "zicond",      35, ZICOND,      0) \
    X(ZICSR,       "zicsr",       -1, ZICSR,       0) \
    X(ZIFENCEI,    "zifencei",    -1, ZIFENCEI,    0) \
    X(ZIHINTNTL,   "zihintntl",   29, ZIHINTNTL,   0) \
    X(ZIHINTPAUSE, "zihintpause", 36, ZIHINTPAUSE, 0) \
    X(ZIHPM,       "zihpm",       51, ZIHPM,       RV_WITH(ZICSR)) \
    X(ZIMOP,       "zimop",       42, ZIMOP,       0) \
    X(ZMMUL,       "zmmul",       -1, M,           0) \
    X(ZAAMO,       "zaamo",       56, A,           0) \
    X(ZALRSC,      "zalrsc",      57, A,           0) \
    X(ZAWRS,       "zawrs",       48, ZAWRS,       0) \
    X(ZFA,         "zfa",         32, ZFA,         RV_WITH(F)) \
    X(ZFH,         "zfh",         27, ZFH,         RV_WITH(ZFHMIN)) \
    X(ZFHMIN,      "zfhmin",      28, ZFHMIN,      RV_WITH(F)) \
    X(ZCA,         "zca",         43, C,           0) \
    X(ZCB,         "zcb",         44, ZCB,         RV_WITH(ZCA)) \
    X(ZCD,         "zcd",         45, C,           RV_WITH(ZCA) | RV_WITH(D)) \
    X(ZCMOP,       "zcmop",       47, ZCMOP,       RV_WITH(ZCA)) \
    X(ZBA,         "zba",         3,  ZBA,         0) \
    X(ZBB,         "zbb",         4,  ZBB,         0) \
    X(ZBC,         "zbc",         7,  ZBC,         0) \
    X(ZBS,         "zbs",         5,  ZBS,         0) \
    X(ZKT,         "zkt",         16, ZKT,         0) \
    X(ZTSO,        "ztso",        33, ZTSO,        0) \
    X(ZVBB,        "zvbb",        17, ZVBB,        RV_WITH(ZVKB)) \
    X(ZVE32F,      "zve32f",      38, V,           RV_WITH(ZVE32X) | RV_WITH(F)) \
    X(ZVE32X,      "zve32x",      37, V,           RV_WITH(ZICSR)) \
    X(ZVE64D,      "zve64d",      41, V,           RV_WITH(ZVE64F) | RV_WITH(D)) \
    X(ZVE64F,      "zve64f",      40, V,           RV_WITH(ZVE64X) | RV_WITH(ZVE32F)) \
    X(ZVE64X,      "zve64x",      39, V,           RV_WITH(ZVE32X)) \
    X(ZVFH,        "zvfh",        30, ZVFH,        RV_WITH(ZVFHMIN) | RV_WITH(ZFHMIN)) \
    X(ZVFHMIN,     "zvfhmin",     31, ZVFHMIN,     RV_WITH(ZVE32F)) \
    X(ZVKB,        "zvkb",        19, ZVBB,        RV_WITH(ZVE32X)) \
    X(ZVKT,        "zvkt",        26, ZVKT,        0) \
    X(SUPM,        "supm",        49, SUPM,        0)

#define X(name, ...) RV_EXT_##name,
typedef enum { RV_EXTENSIONS(X) RV_EXT_COUNT } RvExtension;
#undef X
/* clang-format on */

typedef struct {
    const char *name;
    int probe;
    RvExtension whole;
    RvExtensions needs;
} RvExtensionInfo;

extern const RvExtensionInfo rv_extensions[RV_EXT_COUNT];

enum { RV_MIN_VLEN = 128, RV_MAX_VLEN = 1024, RV_CACHE_BLOCK = 64 /* bytes */ };

typedef struct {
    RvExtensions off;          /* their instructions are illegal */
    unsigned vlen;             /* in bits */
    bool tail_ones, mask_ones; /* agnostic elements become all ones, and do not keep their values */
} RvConfig;

/* -cpu sets it before anything is translated. Until then nothing is off. */
extern RvConfig rv_config;

static inline bool rv_runs(RvExtension extension)
{
    return !(rv_config.off >> extension & 1);
}

#endif
