/* tbstats vars --stats: what each kind of value costs. The figures come from the exact counts, so
 * they hold for the whole run even if the trace kept only a part. */
#include "pt/packets/packet.h"
#include "tools/commands/vars/vars.h"

#include <math.h>

/* The figures of one kind. A site is counted once, however often it was translated. */
typedef struct {
    uint64_t sites, unlocated_sites, executions, unlocated_executions, words, code_bytes;
    uint64_t site_executions; /* without the records of registers */
} Cost;

typedef struct {
    Cost kinds[REC_VALUE_KIND_COUNT];
    uint64_t host_bytes; /* of all translations, without probes */
    uint64_t host_insns; /* each translation's, times its executions */
} Costs;

static void add_executions(Cost *cost, const RecSite *site, uint64_t count)
{
    cost->executions += count;
    cost->site_executions += count;
    cost->unlocated_executions += site->flags & REC_SITE_LOCATED ? 0 : count;
    cost->words += count * site->words;
}

/* An instruction's count within its block is exact even where a fault left the block early. So that
 * is taken once, for whichever translation comes first. */
static void add_site(const Vars *vars, Costs *costs, GHashTable **seen_by_ordinal,
                     const RecSite *site)
{
    const Profile *profile = vars->profile;
    ProfileInsn insn = value_site_insn(profile, site);
    if (!vars->scope->functions[insn.function])
        return;
    Cost *cost = &costs->kinds[site->flags & REC_SITE_LOCAL ? REC_VALUE_LOCALS : site->kind];
    uint32_t block = profile_translation(profile, site->translation)->block;
    uint64_t in_block = ((uint64_t)block * IR_MAX_INSNS + site->insn) << 4 | site->kind << 1;
    uint64_t place = rec_place(profile->functions[insn.function].module, insn.address);
    GHashTable *seen = seen_by_ordinal[rec_site_ordinal(site)];
    cost->code_bytes += site->bytes;
    if (g_hash_table_add(seen, GSIZE_TO_POINTER(in_block)))
        add_executions(cost, site,
                       site->kind == REC_VALUE_ARGS ? profile->blocks[block].executions
                                                    : insn.executions);
    if (g_hash_table_add(seen, GSIZE_TO_POINTER(place << 4 | site->kind << 1 | 1))) {
        cost->sites++;
        cost->unlocated_sites += !(site->flags & REC_SITE_LOCATED);
    }
}

static void add_code(const Vars *vars, Costs *costs)
{
    const Profile *profile = vars->profile;
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *translation = &profile->translations[i];
        if (!vars->scope->functions[profile->blocks[translation->block].function])
            continue;
        costs->host_bytes += translation->metrics.host_bytes;
        costs->host_insns += translation->executions * translation->metrics.host_insns;
    }
}

/* The registers have no site in the code, so their records are counted in the trace. */
static bool add_registers(G_GNUC_UNUSED const Spot *spot, const ValueRecord *record, void *context)
{
    Cost *cost = context;
    cost->executions++;
    cost->words += 1 + record->site.words;
    return true;
}

static void add_row(Table *table, const Costs *costs, const char *name, const Cost *cost)
{
    uint64_t ptwrites = cost->executions + cost->words;
    table_text(table, name);
    table_count(table, cost->sites);
    table_count(table, cost->executions);
    table_count(table, ptwrites);
    table_real(table, costs->host_insns ? 100 * (double)ptwrites / (double)costs->host_insns : NAN,
               2);
    table_count(table, cost->code_bytes);
    table_percent(table, (double)cost->code_bytes, (double)costs->host_bytes);
    table_count(table, cost->executions * PT_MARKER_SIZE + cost->words * PT_VALUE_SIZE);
    table_percent(table, (double)cost->unlocated_sites, (double)cost->sites);
    table_percent(table, (double)cost->unlocated_executions, (double)cost->site_executions);
}

static void add_cost(Cost *total, const Cost *cost)
{
    total->sites += cost->sites;
    total->unlocated_sites += cost->unlocated_sites;
    total->executions += cost->executions;
    total->unlocated_executions += cost->unlocated_executions;
    total->site_executions += cost->site_executions;
    total->words += cost->words;
    total->code_bytes += cost->code_bytes;
}

bool vars_print_stats(Vars *vars, Format format, GError **error)
{
    uint32_t recorded = vars->profile->config.values.kinds;
    Costs costs = {0};
    GHashTable *seen[REC_MAX_ORDINAL + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(seen); i++)
        seen[i] = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < vars->sites->sites->len; i++)
        add_site(vars, &costs, seen, &g_array_index(vars->sites->sites, RecSite, i));
    for (size_t i = 0; i < G_N_ELEMENTS(seen); i++)
        g_hash_table_unref(seen[i]);
    add_code(vars, &costs);
    vars->kinds = recorded & 1U << REC_VALUE_REGS;
    if (vars->kinds && !vars_visit(vars, add_registers, &costs.kinds[REC_VALUE_REGS], error))
        return false;

    g_autoptr(Table) table =
        table_new(TABLE_ROWS, "kinds", NULL,
                  "kind sites executions ptwrites per_100_insns code_bytes growth trace_bytes "
                  "unlocated_site_share unlocated_execution_share");
    table_optional(table, "code_bytes ptwrites");
    Cost total = {0};
    for (RecValueKind kind = 0; kind < REC_VALUE_KIND_COUNT; kind++) {
        if (recorded & 1U << kind)
            add_row(table, &costs, rec_value_kind_names[kind], &costs.kinds[kind]);
        add_cost(&total, &costs.kinds[kind]);
    }
    add_row(table, &costs, "all", &total);
    if (format == FORMAT_TABLE)
        table_note(table, "per_100_insns and growth are against the host code without probes; "
                          "trace_bytes are before compression");
    table_print(table, format);
    return true;
}
