/* The names are QEMU's, and what a program is told of each processor is what Linux tells it. */
#include "emu/aarch64/models.h"

#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/isa/extensions.h"
#include "emu/aarch64/isa/fields.h"
#include "emu/aarch64/lacking.h"

#include <string.h>

#define ALL (((A64Extensions)1 << A64_EXT_COUNT) - 1)
#define ALWAYS (A64_WITH(BASE) | A64_WITH(FP) | A64_WITH(ADVSIMD))
#define V8_0 \
    (ALWAYS | A64_WITH(AES) | A64_WITH(PMULL) | A64_WITH(SHA1) | A64_WITH(SHA256) | A64_WITH(CRC32))
#define V8_2                                                                                 \
    (V8_0 | A64_WITH(LSE) | A64_WITH(RDM) | A64_WITH(LOR) | A64_WITH(DPB) | A64_WITH(FP16) | \
     A64_WITH(DOTPROD) | A64_WITH(LRCPC) | A64_WITH(SSBS))

typedef struct {
    const char *name;
    uint32_t midr;
    A64Extensions extensions;
} Model;

/* Programs choose their code by these, so only `max` may ever gain an extension. */
static const Model models[] = {
    {"neoverse-n1", 0x414fd0c1, V8_2}, {"max", 0x000f0510, ALL},
    {"cortex-a35", 0x411fd040, V8_0},  {"cortex-a53", 0x410fd034, V8_0},
    {"cortex-a55", 0x412fd050, V8_2},  {"cortex-a57", 0x411fd070, V8_0},
    {"cortex-a72", 0x410fd083, V8_0},  {"cortex-a76", 0x414fd0b1, V8_2},
};

enum {
    MIDR = A64_ID(0, 0),
    MPIDR = A64_ID(0, 5),
    PFR0 = A64_ID(4, 0),
    DFR0 = A64_ID(5, 0),
    ISAR0 = A64_ID(6, 0),
    ISAR1 = A64_ID(6, 1),
    MMFR0 = A64_ID(7, 0),
};

/* How a program learns of an extension: a bit of AT_HWCAP, which has a word in /proc/cpuinfo, and
 * what is added to an ID register. They are in the order of the bits. SSBS has none: Linux hides it
 * on a Neoverse N1, for an erratum. */
static const struct {
    const char *word;
    A64Extension extension;
    uint8_t bit, id;
    uint64_t added;
} signs[] = {
    {"fp", A64_EXT_FP, 0, PFR0, 0},
    {"asimd", A64_EXT_ADVSIMD, 1, PFR0, 0},
    {"evtstrm", A64_EXT_BASE, 2, PFR0, 0},
    {"aes", A64_EXT_AES, 3, ISAR0, 1 << 4},
    {"pmull", A64_EXT_PMULL, 4, ISAR0, 1 << 4},
    {"sha1", A64_EXT_SHA1, 5, ISAR0, 1 << 8},
    {"sha2", A64_EXT_SHA256, 6, ISAR0, 1 << 12},
    {"crc32", A64_EXT_CRC32, 7, ISAR0, 1 << 16},
    {"atomics", A64_EXT_LSE, 8, ISAR0, 2 << 20},
    {"fphp", A64_EXT_FP16, 9, PFR0, 1 << 16},
    {"asimdhp", A64_EXT_FP16, 10, PFR0, 1 << 20},
    {"cpuid", A64_EXT_BASE, 11, PFR0, 0},
    {"asimdrdm", A64_EXT_RDM, 12, ISAR0, 1 << 28},
    {"lrcpc", A64_EXT_LRCPC, 15, ISAR1, 1 << 20},
    {"dcpop", A64_EXT_DPB, 16, ISAR1, 1},
    {"asimddp", A64_EXT_DOTPROD, 20, ISAR0, UINT64_C(1) << 44},
};

static const A64Extensions needs[A64_EXT_COUNT] = {
    [A64_EXT_PMULL] = A64_WITH(AES),
    [A64_EXT_SHA256] = A64_WITH(SHA1),
};

/* QEMU's properties that make no difference here: most only tune what is not emulated. */
static const char *const idle_properties[] = {"pmu",
                                              "lpa2",
                                              "cntfrq",
                                              "pauth-impdef",
                                              "pauth-qarma3",
                                              "pauth-qarma5",
                                              "sve-max-vq",
                                              "sve-default-vector-length",
                                              "sme-default-vector-length",
                                              "sme_fa64",
                                              NULL};

/* --- Parsing --- */

static const Model *find_model(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        if (g_str_equal(models[i].name, name))
            return &models[i];
    return NULL;
}

/* A64_EXT_COUNT if there is none. QEMU has names of its own for two. */
static A64Extension find_extension(const char *name)
{
    name = g_str_equal(name, "vfp") ? "fp" : g_str_equal(name, "neon") ? "advsimd" : name;
    A64Extension extension = 0;
    while (extension < A64_EXT_COUNT && !g_str_equal(a64_extension_names[extension], name))
        extension++;
    return extension;
}

/* An extension brings those that it needs, and takes with it those that need it. */
static A64Extensions switched(A64Extensions set, A64Extension extension, bool on)
{
    A64Extensions bit = (A64Extensions)1 << extension;
    if (on)
        return set | bit | needs[extension];
    IR_EACH (other, set)
        if (needs[other] & bit)
            set &= ~((A64Extensions)1 << other);
    return set & ~bit;
}

/* sve256 and sme512 are switches for one length of vector. */
static bool is_lacking(const char *name)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, G_CSET_DIGITS));
    return a64_is_lacking(name) || g_str_equal(stem, "sve") || g_str_equal(stem, "sme");
}

#define IS_AMONG(word, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, word)

static bool apply(A64Extensions *set, const char *name, const char *value, GError **error)
{
    if (g_strv_contains(idle_properties, name))
        return true;
    A64Extension extension = find_extension(name);
    if (extension == A64_EXT_COUNT && !is_lacking(name))
        return fail_usage(error, "-cpu: '%s' is no extension or property", name);
    bool on = IS_AMONG(value, "on", "true", "yes", "y");
    if (!on && !IS_AMONG(value, "off", "false", "no", "n"))
        return fail_usage(error, "-cpu: %s takes on or off, not '%s'", name, value);
    if (extension == A64_EXT_COUNT)
        return !on || fail_usage(error, "-cpu: %s is not emulated", name);
    *set = switched(*set, extension, on);
    return !(ALWAYS & ~*set) || fail_usage(error, "-cpu: %s cannot be switched off", name);
}

/* Linux hides most fields of the ID registers, and gives them the values that promise least. */
static void configure(CpuModel *cpu, uint32_t midr, A64Extensions extensions)
{
    a64_config = (A64Config){
        .off = ALL & ~extensions,
        .ids = {[MIDR] = midr,
                [MPIDR] = 1U << 31,
                [PFR0] = 0x11,
                [DFR0] = 6,
                [MMFR0] = UINT64_C(0x111ff000000)},
        .cache_type = 0x8444c004,
    };
    cpu->features = extensions;
    cpu->hwcap = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (a64_runs(signs[i].extension)) {
            cpu->hwcap |= UINT64_C(1) << signs[i].bit;
            a64_config.ids[signs[i].id] += signs[i].added;
        }
    }
}

bool aarch64_parse_cpu(const char *text, CpuModel *cpu, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    char *rest = lower;
    const char *name = strsep(&rest, ",");
    const Model *model = find_model(g_str_equal(name, "any") ? "max" : name);
    if (!model)
        return fail_usage(error, "-cpu: unknown aarch64 processor '%s'; '-cpu help' lists them",
                          name);
    A64Extensions extensions = model->extensions;
    while (rest && *rest) {
        char *value = strsep(&rest, ",");
        name = strsep(&value, "=");
        if (!apply(&extensions, name, value ? value : "on", error))
            return false;
    }
    configure(cpu, model->midr, extensions);
    return true;
}

/* --- Describing --- */

void aarch64_print_cpus(FILE *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        fprintf(out, "%-12saarch64", models[i].name);
        IR_EACH (extension, models[i].extensions & ~A64_WITH(BASE))
            fprintf(out, "+%s", a64_extension_names[extension]);
        fputc('\n', out);
    }
}

void aarch64_print_cpuinfo(FILE *out, const CpuModel *model, unsigned processor)
{
    uint32_t midr = (uint32_t)a64_config.ids[MIDR];
    /* BogoMIPS is twice the timer's frequency in MHz. */
    fprintf(out, "processor\t: %u\nBogoMIPS\t: 2000.00\nFeatures\t:", processor);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (model->hwcap >> signs[i].bit & 1)
            fprintf(out, " %s", signs[i].word);
    fprintf(out,
            "\nCPU implementer\t: 0x%02x\nCPU architecture: 8\nCPU variant\t: 0x%x\n"
            "CPU part\t: 0x%03x\nCPU revision\t: %u\n\n",
            a64_field(midr, 24, 8), a64_field(midr, 20, 4), a64_field(midr, 4, 12),
            a64_field(midr, 0, 4));
}

MissingExtension aarch64_missing_extension(const uint8_t *bytes, size_t size)
{
    uint32_t word;
    if (size != sizeof word)
        return (MissingExtension){0};
    const char *name = aarch64_describe(bytes, size).extension;
    if (name && find_extension(name) != A64_EXT_COUNT && !a64_runs(find_extension(name)))
        return (MissingExtension){name, .is_emulated = true};
    memcpy(&word, bytes, sizeof word);
    return (MissingExtension){.name = a64_lacking_extension(word)};
}
