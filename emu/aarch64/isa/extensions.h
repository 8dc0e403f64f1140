/* The extensions that are emulated, and what this process's processor is. */
#ifndef EMU_AARCH64_ISA_EXTENSIONS_H
#define EMU_AARCH64_ISA_EXTENSIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t A64Extensions; /* a set */

#define A64_WITH(name) ((A64Extensions)1 << A64_EXT_##name)

/* Under the manual's names, less their FEAT_. */
/* clang-format off */
#define A64_EXTENSIONS(X)                                                                  \
    X(BASE, "base") X(FP, "fp") X(ADVSIMD, "advsimd") X(FP16, "fp16") X(DOTPROD, "dotprod") \
    X(RDM, "rdm") X(AES, "aes") X(PMULL, "pmull") X(SHA1, "sha1") X(SHA256, "sha256")      \
    X(CRC32, "crc32") X(LSE, "lse") X(LRCPC, "lrcpc") X(LOR, "lor") X(DPB, "dpb")          \
    X(SSBS, "ssbs")

#define X(name, text) A64_EXT_##name,
typedef enum { A64_EXTENSIONS(X) A64_EXT_COUNT } A64Extension;
#undef X
/* clang-format on */

extern const char *const a64_extension_names[A64_EXT_COUNT];

/* An ID register, S3_0_C0_Cm_n, as an index. */
#define A64_ID(m, n) ((m)*8 + (n))

enum { A64_CACHE_LINE = 64 /* bytes, and what `dc zva` clears */ };

typedef struct {
    A64Extensions off;          /* their instructions are undefined */
    uint64_t ids[A64_ID(8, 0)]; /* as Linux shows them to programs */
    uint64_t cache_type;        /* CTR_EL0, with DIC clear and lines of A64_CACHE_LINE */
} A64Config;

/* -cpu sets it before anything is translated. Until then nothing is off. */
extern A64Config a64_config;

static inline bool a64_runs(A64Extension extension)
{
    return !(a64_config.off >> extension & 1);
}

#endif
