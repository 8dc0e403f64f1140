/* The names and their meanings are QEMU 10's, but for `any` and `rv64gc`. */
#include "emu/riscv/models.h"

#include "emu/riscv/decode.h"

#include <string.h>

#define ALL (((RvExtensions)1 << RV_EXT_COUNT) - 1)
#define BASE (RV_WITH(I) | RV_WITH(M) | RV_WITH(A) | RV_WITH(ZICSR))
#define G (BASE | RV_WITH(F) | RV_WITH(D) | RV_WITH(ZIFENCEI))
#define GC (G | RV_WITH(C) | RV_WITH(ZICNTR))
#define BITS (RV_WITH(ZBA) | RV_WITH(ZBB) | RV_WITH(ZBS))
#define CACHES (RV_WITH(ZICBOM) | RV_WITH(ZICBOP) | RV_WITH(ZICBOZ))
#define COMMON (GC | BITS | CACHES | RV_WITH(ZIHINTPAUSE) | RV_WITH(ZIHPM))
#define RV64 (COMMON | RV_WITH(ZIHINTNTL) | RV_WITH(ZAWRS) | RV_WITH(ZFA) | RV_WITH(ZBC))
#define RVA22 (COMMON | RV_WITH(B) | RV_WITH(ZFHMIN) | RV_WITH(ZKT))
#define RVA23                                                                                     \
    (RVA22 | RV_WITH(V) | RV_WITH(ZVFHMIN) | RV_WITH(ZVBB) | RV_WITH(ZVKT) | RV_WITH(ZIHINTNTL) | \
     RV_WITH(ZICOND) | RV_WITH(ZIMOP) | RV_WITH(ZCMOP) | RV_WITH(ZCB) | RV_WITH(ZFA) |            \
     RV_WITH(ZAWRS) | RV_WITH(SUPM))

/* Their instructions are others' that do nothing, and so run on any processor. */
#define HINTS (RV_WITH(ZICBOP) | RV_WITH(ZIHINTNTL) | RV_WITH(ZIHINTPAUSE))

typedef struct {
    const char *name;
    RvExtensions extensions;
    bool is_profile; /* so it can also be switched on like an extension */
    bool runs_all;   /* whatever the guest is told */
} Model;

/* Programs choose their code by these, so only `max` may ever gain an extension. */
static const Model models[] = {
    {"any", GC | BITS | RV_WITH(ZICOND), .runs_all = true},
    {"max", .extensions = ALL},
    {"rv64", .extensions = RV64},
    {"rv64i", .extensions = RV_WITH(I)},
    {"rv64gc", .extensions = GC},
    {"rva22u64", RVA22 & ~RV_WITH(ZIFENCEI), .is_profile = true},
    {"rva22s64", RVA22, .is_profile = true},
    {"rva23u64", RVA23 & ~RV_WITH(ZIFENCEI), .is_profile = true},
    {"rva23s64", RVA23, .is_profile = true},
    {"shakti-c", .extensions = GC},
    {"sifive-e51", .extensions = GC & ~RV_WITH(F) & ~RV_WITH(D)},
    {"sifive-u54", .extensions = GC},
};

/* Switches that make no difference to a program: those of the privileged modes, and promises about
 * memory that always hold. Each name here and below lies between spaces. */
static const char idle_switches[] =
    " s u h mmu pmp debug short-isa-string sv39 sv48 sv57 sv64 svbare svade svadu svinval svnapot"
    " svpbmt svukte svvptc sha smaia smcdeleg smcntrpmf smcsrind smctr smdbltrp smepmp smmpm smnpm"
    " smrnmi smstateen ssaia ssccfg sscofpmf sscsrind ssctr ssdbltrp ssnpm sspm ssstateen sstc"
    " za64rs zic64b ziccamoa ziccif zicclsm ziccrse ";

/* These can only be switched off. */
static const char lacking[] =
    " e j q zabha zacas zama16b zbkb zbkc zbkx zce zcf zcmp zcmt zdinx zfbfmin zfinx zhinx zhinxmin"
    " zicfilp zicfiss zk zkn zknd zkne zknh zkr zks zksed zksh zvbc zvfbfmin zvfbfwma zvkg zvkn"
    " zvknc zvkned zvkng zvknha zvknhb zvks zvksc zvksed zvksg zvksh xtheadba xtheadbb xtheadbs"
    " xtheadcmo xtheadcondmov xtheadfmemidx xtheadfmv xtheadmac xtheadmemidx xtheadmempair"
    " xtheadsync xventanacondops rvv_vl_half_avl ";

/* Properties that are no switches, with the values that they can have here. */
static const struct {
    const char *name, *values;
} choices[] = {
    {"vlen", " 128 256 512 1024 "}, {"elen", " 64 "},
    {"vext_spec", " v1.0 "},        {"priv_spec", " v1.10.0 v1.11.0 v1.12.0 v1.13.0 "},
    {"cbom_blocksize", " 64 "},     {"cbop_blocksize", " 64 "},
    {"cboz_blocksize", " 64 "},
};

/* Sets of extensions */

static RvExtensions only(unsigned extension)
{
    return (RvExtensions)1 << extension;
}

static const char *first_name(RvExtensions set)
{
    return rv_extensions[__builtin_ctzll(set)].name;
}

static RvExtensions with_needs(RvExtensions set)
{
    RvExtensions more = set;
    IR_EACH (extension, set)
        more |= rv_extensions[extension].needs;
    return more == set ? set : with_needs(more);
}

static RvExtensions with_parts(RvExtensions set)
{
    IR_EACH (part, ALL)
        if (set & only(rv_extensions[part].whole))
            set |= only(part);
    return set;
}

/* Less those that need a member of `off`. */
static RvExtensions without(RvExtensions set, RvExtensions off)
{
    IR_EACH (extension, set)
        if (with_needs(only(extension)) & off)
            set &= ~only(extension);
    return set;
}

/* Parsing */

typedef struct {
    RvExtensions named; /* by the model and by profiles */
    RvExtensions on, off;
    RvConfig config;
} Request;

static bool is_among(const char *word, const char *words)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return !strchr(word, ' ') && strstr(words, spaced);
}

static const Model *find_model(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        if (g_str_equal(models[i].name, name))
            return &models[i];
    return NULL;
}

static RvExtensions find_extension(const char *name)
{
    IR_EACH (extension, ALL)
        if (g_str_equal(rv_extensions[extension].name, name))
            return only(extension);
    return 0;
}

static bool apply_switch(Request *request, const char *name, bool on, GError **error)
{
    RvExtensions extension = find_extension(name);
    const Model *model = find_model(name);
    if (on && is_among(name, lacking))
        return fail_usage(error, "-cpu: %s is not emulated", name);
    if (extension) {
        request->on = on ? request->on | extension : request->on & ~extension;
        request->off = on ? request->off & ~extension : request->off | extension;
    } else if (g_str_equal(name, "g") || (model && model->is_profile)) {
        request->named |= !on ? 0 : model ? model->extensions : G;
    } else if (g_str_equal(name, "rvv_ta_all_1s")) {
        request->config.tail_ones = on;
    } else if (g_str_equal(name, "rvv_ma_all_1s")) {
        request->config.mask_ones = on;
    } else if (!is_among(name, idle_switches) && !is_among(name, lacking)) {
        return fail_usage(error, "-cpu: '%s' is no extension or property", name);
    }
    return true;
}

static bool apply(Request *request, const char *name, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (!g_str_equal(choices[i].name, name))
            continue;
        if (!is_among(value, choices[i].values))
            return fail_usage(error, "-cpu: %s cannot be '%s'; choose from%.*s", name, value,
                              (int)strlen(choices[i].values) - 1, choices[i].values);
        if (g_str_equal(name, "vlen"))
            request->config.vlen = (unsigned)g_ascii_strtoull(value, NULL, 10);
        return true;
    }
    bool on = is_among(value, " on true yes y ");
    if (!apply_switch(request, name, on, error))
        return false;
    if (!on && !is_among(value, " off false no n "))
        return fail_usage(error, "-cpu: %s takes on or off, not '%s'", name, value);
    return true;
}

/* What is switched off takes with it those of the model's extensions that need it. */
static bool settle(const Request *request, RvExtensions *told, GError **error)
{
    if (request->off & RV_WITH(I))
        return fail_usage(error, "-cpu: i cannot be switched off");
    IR_EACH (extension, request->on) {
        RvExtensions clash = with_needs(only(extension)) & request->off;
        if (clash)
            return fail_usage(error, "-cpu: %s needs %s, which is switched off",
                              rv_extensions[extension].name, first_name(clash));
    }
    *told = with_needs(without(request->named, request->off) | request->on);
    return true;
}

static uint64_t hwcap_of(RvExtensions told)
{
    uint64_t hwcap = 0;
    IR_EACH (extension, told & ~RV_WITH(B)) { /* Linux has no letter for B */
        const char *name = rv_extensions[extension].name;
        hwcap |= name[1] ? 0 : 1U << (name[0] - 'a');
    }
    return hwcap;
}

bool riscv_parse_cpu(const char *text, CpuModel *cpu, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    char *rest = lower;
    const Model *model = find_model(strsep(&rest, ","));
    if (!model)
        return fail_usage(error, "-cpu: unknown processor '%s'; '-cpu help' lists them", lower);
    Request request = {.named = model->extensions, .config.vlen = RV_MIN_VLEN};
    while (rest && *rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        if (!apply(&request, name, value ? value : "on", error))
            return false;
    }
    if (!settle(&request, &cpu->features, error))
        return false;
    RvExtensions runs = model->runs_all ? without(ALL, with_parts(request.off)) : cpu->features;
    rv_config = request.config;
    rv_config.off = ALL & ~with_parts(runs) & ~HINTS;
    cpu->hwcap = hwcap_of(cpu->features);
    return true;
}

/* Describing */

static void print_isa(FILE *out, RvExtensions told)
{
    fputs("rv64", out);
    IR_EACH (extension, told) {
        const char *name = rv_extensions[extension].name;
        fprintf(out, "%s%s", name[1] ? "_" : "", name);
    }
    fputc('\n', out);
}

void riscv_print_cpus(FILE *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        fprintf(out, "%-12s", models[i].name);
        print_isa(out, with_needs(models[i].extensions));
    }
}

void riscv_print_cpuinfo(FILE *out, const CpuModel *model, unsigned processor)
{
    fprintf(out, "processor\t: %u\nhart\t\t: %u\nisa\t\t: ", processor, processor);
    print_isa(out, model->features);
    fputs("mmu\t\t: sv39\nmvendorid\t: 0x0\nmarchid\t\t: 0x0\nmimpid\t\t: 0x0\nhart isa\t: ", out);
    print_isa(out, model->features);
    fputc('\n', out);
}

MissingExtension riscv_missing_extension(const uint8_t *bytes, size_t size)
{
    RvInsn insn;
    RvExtensions missing = rv_decode(bytes, size, &insn) ? rv_needs(&insn) & rv_config.off : 0;
    if (!missing)
        return (MissingExtension){0};
    return (MissingExtension){rv_extensions[rv_extensions[__builtin_ctzll(missing)].whole].name,
                              .is_emulated = true};
}
