#include "emu/aarch64/lacking.h"

#include <glib.h>

static const struct {
    const char *extension;
    uint32_t mask, bits;
} encodings[] = {
    {"sve", 0x1e000000, 0x04000000},     {"sme", 0x9e000000, 0x80000000},
    {"sme", 0xfffff0ff, 0xd503407f},    /* smstart, smstop */
    {"pauth", 0xffff0000, 0xdac10000},  /* pacia and its kin */
    {"pauth", 0xffe0fc00, 0x9ac03000},  /* pacga */
    {"pauth", 0xfe9ff800, 0xd61f0800},  /* braa, blraa, retaa */
    {"pauth", 0xff200400, 0xf8200400},  /* ldraa */
    {"mte", 0xbfc00000, 0x91800000},    /* addg, subg */
    {"mte", 0xff200000, 0xd9200000},    /* stg, ldg and their kin */
    {"mte", 0xfe400000, 0x68000000},    /* stgp */
    {"mte", 0xffe0f800, 0x9ac01000},    /* irg, gmi */
    {"mte", 0xdfe0fc00, 0x9ac00000},    /* subp */
    {"lrcpc2", 0x3f200c00, 0x19000000}, /* ldapur, stlur */
    {"mops", 0xfb200c00, 0x19000400},   /* cpyp, setp and their kin */
    {"flagm", 0xffffffff, 0xd500401f},  /* cfinv */
    {"flagm", 0xffe07c10, 0xba000400},  /* rmif */
    {"flagm", 0xffffbc1f, 0x3a00080d},  /* setf8, setf16 */
    {"flagm2", 0xffffff9f, 0xd500401f}, /* xaflag, axflag */
    {"cssc", 0x7ffff800, 0x5ac01800},   /* ctz, cnt */
    {"cssc", 0x7ffffc00, 0x5ac02000},   /* abs */
    {"cssc", 0x7fe0f000, 0x1ac06000},   /* smax and its kin */
    {"cssc", 0x7ff00000, 0x11c00000},   /* with an immediate */
    {"hbc", 0xff000010, 0x54000010},    /* bc.eq and so on */
    {"sb", 0xffffffff, 0xd50330ff},      {"wfxt", 0xffffffc0, 0xd5031000}, /* wfet, wfit */
    {"dit", 0xfffffeff, 0xd503405f},                                       /* msr of an immediate */
    {"dit", 0xffdfffe0, 0xd51b42a0},                                       /* mrs, msr */
    {"rng", 0xffffffc0, 0xd53b2400},                                       /* mrs of rndr */
    {"jscvt", 0xfffffc00, 0x1e7e0000},                                     /* fjcvtzs */
    {"fcma", 0xbf20e400, 0x2e00c400},                                      /* fcmla */
    {"fcma", 0xbf009400, 0x2f001000},                                      /* by element */
    {"fcma", 0xbf20ec00, 0x2e00e400},                                      /* fcadd */
    {"fhm", 0xbf60fc00, 0x0e20ec00},                                       /* fmlal, fmlsl */
    {"fhm", 0xbfc0b400, 0x0f800000},                                       /* by element */
    {"fhm", 0xbf60fc00, 0x2e20cc00},                                       /* fmlal2, fmlsl2 */
    {"fhm", 0xbfc0b400, 0x2f808000},                                       /* by element */
    {"frintts", 0xffbe7c00, 0x1e284000}, /* frint32z and its kin */
    {"frintts", 0x9fbfec00, 0x0e21e800}, /* of vectors */
    {"bf16", 0xbf60fc00, 0x2e40fc00},    /* bfdot, bfmlalb */
    {"bf16", 0xbf40f400, 0x0f40f000},    /* by element */
    {"bf16", 0xffe0fc00, 0x6e40ec00},    /* bfmmla */
    {"bf16", 0xfffffc00, 0x1e634000},    /* bfcvt */
    {"bf16", 0xbffffc00, 0x0ea16800},    /* bfcvtn */
    {"i8mm", 0xdfe0f400, 0x4e80a400},    /* smmla and its kin */
    {"i8mm", 0xbfe0fc00, 0x0e809c00},    /* usdot */
    {"i8mm", 0xbf40f400, 0x0f00f000},    /* by element */
    {"sha3", 0xffc08000, 0xce000000},    /* eor3, bcax */
    {"sha3", 0xffe0fc00, 0xce608c00},    /* rax1 */
    {"sha3", 0xffe00000, 0xce800000},    /* xar */
    {"sha512", 0xffe0f000, 0xce608000},  /* sha512h, sha512h2, sha512su1 */
    {"sha512", 0xfffffc00, 0xcec08000},  /* sha512su0 */
    {"sm3", 0xffe00000, 0xce400000},     /* sm3ss1, sm3tt1a and its kin */
    {"sm3", 0xffe0f800, 0xce60c000},     /* sm3partw1, sm3partw2 */
    {"sm4", 0xffe0fc00, 0xce60c800},     /* sm4ekey */
    {"sm4", 0xfffffc00, 0xcec08400},     /* sm4e */
};

const char *a64_lacking_extension(uint32_t word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++)
        if ((word & encodings[i].mask) == encodings[i].bits)
            return encodings[i].extension;
    return NULL;
}

bool a64_is_lacking(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++)
        if (g_str_equal(encodings[i].extension, name))
            return true;
    return false;
}
