#include "emu/riscv/models.h"

#define FEATURE_FD (UINT64_C(1) << 0)
#define FEATURE_C (UINT64_C(1) << 1)
#define FEATURE_ZBA (UINT64_C(1) << 3)
#define FEATURE_ZBB (UINT64_C(1) << 4)
#define FEATURE_ZBS (UINT64_C(1) << 5)
#define FEATURE_ZICOND (UINT64_C(1) << 35)
#define FEATURES_GC (FEATURE_FD | FEATURE_C)
#define FEATURES_RV64 (FEATURES_GC | FEATURE_ZBA | FEATURE_ZBB | FEATURE_ZBS | FEATURE_ZICOND)

typedef struct {
    const char *name;
    uint64_t features;
} NamedFeatures;

/* In the order of an ISA string. Those with no feature are always there. */
static const NamedFeatures extensions[] = {
    {"zicntr", 0},        {"zicond", FEATURE_ZICOND}, {"zicsr", 0},         {"zifencei", 0},
    {"zba", FEATURE_ZBA}, {"zbb", FEATURE_ZBB},       {"zbs", FEATURE_ZBS}, {NULL, 0},
};

/* Programs choose their code by these, so only `max` may ever gain an extension. */
static const NamedFeatures models[] = {
    {"rv64", FEATURES_RV64},
    {"any", FEATURES_RV64},
    {"max", FEATURES_RV64},
    {"rv64gc", FEATURES_GC},
    {"sifive-u54", FEATURES_GC},
    {"shakti-c", FEATURES_GC},
    {NULL, 0},
};

static uint64_t features_named(const NamedFeatures *table, const char *name)
{
    while (table->name && g_ascii_strcasecmp(table->name, name) != 0)
        table++;
    return table->features;
}

static bool switch_extension(const char *setting, uint64_t *features, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*setting ? setting : "=", "=", 2);
    bool on = !parts[1] || g_strv_contains((const char *[]){"on", "true", NULL}, parts[1]);
    bool off = !on && g_strv_contains((const char *[]){"off", "false", NULL}, parts[1]);
    uint64_t feature = features_named(extensions, parts[0]);
    bool refuses_vectors = off && g_ascii_strcasecmp(parts[0], "v") == 0;
    if (!feature && !refuses_vectors)
        return fail_usage(error, "-cpu: '%s' names no extension that can be switched", setting);
    if (!on && !off)
        return fail_usage(error, "-cpu: %s takes on or off, not '%s'", parts[0], parts[1]);
    *features = on ? *features | feature : *features & ~feature;
    return true;
}

bool riscv_parse_features(const char *text, uint64_t *features, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    *features = parts[0] ? features_named(models, parts[0]) : 0;
    if (!*features)
        return fail_usage(error, "-cpu: unknown processor '%s'; '-cpu help' lists them", text);
    for (char **setting = parts + 1; *setting; setting++)
        if (!switch_extension(*setting, features, error))
            return false;
    return true;
}

static void print_isa(FILE *out, uint64_t features)
{
    fputs("rv64imafdc", out);
    for (const NamedFeatures *extension = extensions; extension->name; extension++)
        if (!(extension->features & ~features))
            fprintf(out, "_%s", extension->name);
    fputc('\n', out);
}

void riscv_print_cpus(FILE *out)
{
    for (const NamedFeatures *model = models; model->name; model++) {
        fprintf(out, "%-12s", model->name);
        print_isa(out, model->features);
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
