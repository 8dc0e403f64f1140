#include "tools/commands/show_region.h"

#include "base/parse.h"
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/edges.h"
#include "tools/analysis/locate.h"

#include <inttypes.h>
#include <math.h>

enum { EXITS_IN_TEXT = 3 }; /* text lists one exit for each so many blocks */

typedef struct {
    RegionReport report;
    const Profile *profile;
    const ProfileTranslation *members; /* in layout order */
    unsigned count;
    const ProfileRegion *facts; /* or NULL */
    bool has_edges; /* their counts are of all threads, so not if only some are chosen */
} Showing;

static const Dispatches *dispatches_of(const Showing *work, const ProfileTranslation *member)
{
    return &work->report.regions->dispatches[member - work->profile->translations];
}

static const RegionEdge *edges_of(const Showing *work, const ProfileTranslation *member,
                                  size_t *count)
{
    return regions_edges_of(work->report.regions, work->has_edges ? member->id : 0, count);
}

static void add_time(const Showing *work, Table *table, uint64_t samples)
{
    if (work->report.regions->recorded)
        scope_add_time(work->report.scope, table, samples);
    else
        table_null(table);
}

/* In text a count of 0 is blank, so that the others stand out. */
static void add_rare(Table *table, bool recorded, uint64_t count, Format format)
{
    if (!count && format == FORMAT_TABLE)
        table_blanks(table, "count");
    else
        table_count_if(table, recorded, count);
}

void region_dispatch_cells(Table *table, const Regions *regions, const Dispatches *counts,
                           Format format)
{
#define X(name) add_rare(table, regions->recorded, counts->name, format);
    DISPATCH_COUNTS(X)
#undef X
}

/* --- The whole region --- */

typedef struct {
    uint64_t guest_insns, hot_bytes, fills, syncs, spills; /* each times executions */
    uint64_t samples, host_bytes;
    Dispatches dispatches;
} Totals;

static Totals add_up(const Showing *work)
{
    Totals sum = {0};
    for (const ProfileTranslation *each = work->members; each < work->members + work->count;
         each++) {
        const RecMetrics *metrics = &each->metrics;
        sum.guest_insns += each->executions * work->profile->blocks[each->block].guest_insns;
        sum.hot_bytes += each->executions * (metrics->host_bytes - metrics->cold_bytes);
        sum.fills += each->executions * metrics->fills;
        sum.syncs += each->executions * metrics->syncs;
        sum.spills += each->executions * metrics->spills;
        sum.samples += regions_total_samples(work->report.regions, each->id);
        sum.host_bytes += metrics->host_bytes;
        dispatches_add(&sum.dispatches, dispatches_of(work, each));
    }
    return sum;
}

static void add_ratio(Table *table, const char *name, bool known, uint64_t part, uint64_t whole)
{
    table_real(table_field(table, name), known && whole ? (double)part / (double)whole : NAN, 2);
}

static const char *why_it_ended(const Showing *work)
{
    static const char *const reasons[REC_LIMIT_COUNT] = {
        [REC_LIMIT_NONE] = "each path leads back in, or ends in a return or an indirect jump",
        [REC_LIMIT_SIZE] = "it had as many blocks or ops as a region may",
        [REC_LIMIT_UNLIKELY] = "the blocks that were left seemed too unlikely to run",
        [REC_LIMIT_UNTRANSLATED] = "its likeliest way on led to code that had not run yet",
        [REC_LIMIT_REGION] = "its likeliest way on led to the head of another region",
        [REC_LIMIT_EXIT] = "its likeliest way on led to a system call within an inlined function",
    };
    return reasons[work->facts->ended_by];
}

static Table *describe_region(const Showing *work)
{
    const Profile *profile = work->profile;
    const ProfileTranslation *head = work->members;
    const ProfileBlock *block = &profile->blocks[head->block];
    const ProfileRegion *facts = work->facts;
    const Format format = work->report.format;
    const bool jit = profile->config.jit, counted = facts && work->has_edges;
    g_autofree char *place = locate_describe(profile_function_of(profile, block), block->address);
    g_autofree char *title =
        g_strdup_printf(REGION_PREFIX "%u  %s  %s:0x%" PRIx64, head->id, place,
                        profile_module_of(profile, block)->name, block->address);
    Totals sum = add_up(work);
    uint64_t entries = counted ? facts->entries : 0;

    Table *table =
        table_new(format == FORMAT_TABLE ? TABLE_ROWS : TABLE_RECORD, "region", title, NULL);
    table_id(table_field(table, "region"), head->id);
    table_id(table_field(table, "block"), head->block + 1);
    table_text(table_field(table, "module"), profile_module_of(profile, block)->name);
    table_address(table_field(table, "addr"), block->address);
    table_text(table_field(table, "function"), profile_function_of(profile, block)->name);
    table_count(table_field(table, "blocks"), work->count);
    table_count_if(table_field(table, "host_bytes"), jit, sum.host_bytes);
    table_count_if(table_field(table, "entries"), counted, entries);
    table_count_if(table_field(table, "side_exits"), counted, counted ? facts->side_exits : 0);
    table_count_if(table_field(table, "insns_per_entry"), entries,
                   entries ? (sum.guest_insns + entries / 2) / entries : 0);
    table_percent(table_field(table, "coverage"), (double)sum.guest_insns,
                  (double)work->report.scope->run_retired);
    add_time(work, table_field(table, "time"), sum.samples);
    add_ratio(table, "hg", jit, sum.hot_bytes, sum.guest_insns);
    add_ratio(table, "fills_per_insn", jit, sum.fills, sum.guest_insns);
    add_ratio(table, "syncs_per_insn", jit, sum.syncs, sum.guest_insns);
    add_ratio(table, "spills_per_insn", jit, sum.spills, sum.guest_insns);
#define X(name)                                                                              \
    add_rare(table_field(table, #name), work->report.regions->recorded, sum.dispatches.name, \
             format);
    DISPATCH_COUNTS(X)
#undef X
    table_text(table_field(table, "ended_by"), facts ? regions_limit_name(facts->ended_by) : NULL);
    table_hide(table, "region block module addr function ended_by spills_per_insn table_misses "
                      "wrong_returns failed_guards");
    table_optional(table, "host_bytes syncs_per_insn fills_per_insn insns_per_entry hg coverage");

    if (facts && format == FORMAT_TABLE)
        table_note(table, "it grew no further because %s", why_it_ended(work));
    if (!head->promoted)
        table_note(table, "this is a first translation, which is always compiled alone");
    else if (!facts)
        table_note(table, "run %d does not have the registers and exits of its regions",
                   profile->run);
    else if (work->report.scope->narrowed)
        table_note(table, "entries and exits are not counted by process or thread");
    return table;
}

/* --- Registers --- */

static bool holds(const RecMember *member, unsigned global)
{
    return memchr(member->held, (int)global, sizeof member->held) != NULL;
}

static void append_global(GString *out, const Showing *work, unsigned global)
{
    const IrDialect *dialect = work->report.reader->dialect;
    g_string_append(out, ir_dialect_global(dialect, global) ?: "?");
}

/* As "rbx=a5 rsi=a4". The caller frees it. */
static char *list_registers(const Showing *work, const RecMember *member)
{
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"};
    enum { FIRST_XMM = 16 };
    GString *out = g_string_new(NULL);
    for (unsigned reg = 0; reg < REC_HOST_REGS; reg++) {
        if (member->held[reg] == REC_NO_GLOBAL)
            continue;
        g_string_append(out, out->len ? " " : "");
        if (reg < G_N_ELEMENTS(names))
            g_string_append_printf(out, "%s=", names[reg]);
        else
            g_string_append_printf(out, reg < FIRST_XMM ? "r%u=" : "xmm%u=", reg % FIRST_XMM);
        append_global(out, work, member->held[reg]);
    }
    return g_string_free(out, false);
}

/* Appends each global that `member` holds and `other` does not, after a sign. */
static void append_extra(GString *out, const Showing *work, const char *sign,
                         const RecMember *member, const RecMember *other)
{
    for (unsigned global = 0; global < REC_NO_GLOBAL; global++) {
        if (!holds(member, global) || (other && holds(other, global)))
            continue;
        g_string_append_printf(out, "%s%s", out->len ? " " : "", sign);
        append_global(out, work, global);
    }
}

static void add_registers(const Showing *work, Table *table, unsigned index)
{
    if (!work->facts || !work->report.reader->dialect) {
        table_null(table);
        return;
    }
    const RecMember *head = work->facts->members, *member = head + index;
    if (work->report.format != FORMAT_TABLE) {
        g_autofree char *list = list_registers(work, member);
        table_text(table, list);
        return;
    }
    g_autoptr(GString) changes = g_string_new(NULL);
    append_extra(changes, work, "+", member, head);
    append_extra(changes, work, "-", head, member);
    table_text(table, changes->str);
}

static void note_registers(const Showing *work, Table *table)
{
    if (!work->facts || !work->report.reader->dialect || work->report.format != FORMAT_TABLE)
        return;
    g_autoptr(GString) held = g_string_new(NULL);
    append_extra(held, work, "", work->facts->members, NULL);
    table_note(table, "in host registers at the head: %s", held->len ? held->str : "none");
    table_note(table, "registers gives those that a block starts with (+) or without (-) instead");
}

/* --- Blocks --- */

static uint64_t side_exits_of(const Showing *work, const ProfileTranslation *member)
{
    size_t count;
    const RegionEdge *edges = edges_of(work, member, &count);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += region_edge_is_side_exit(&edges[i]) ? edges[i].count : 0;
    return sum;
}

static void add_block(const Showing *work, Table *table, unsigned index)
{
    const ProfileTranslation *member = &work->members[index];
    const RecMetrics *metrics = &member->metrics;
    const RecConfig *config = &work->profile->config;
    const Format format = work->report.format;
    unsigned insns = work->profile->blocks[member->block].guest_insns;
    table_id(table, member->id);
    locate_block_cells(table, work->profile, member->block, format);
    add_rare(table, work->facts, work->facts ? work->facts->members[index].depth : 0, format);
    table_count_if(table, config->exec, member->executions);
    add_time(work, table, regions_total_samples(work->report.regions, member->id));
    table_count(table, insns);
    table_real(table,
               config->jit ? (double)(metrics->host_bytes - metrics->cold_bytes) / insns : NAN, 2);
    add_rare(table, config->jit, metrics->fills, format);
    add_rare(table, config->jit, metrics->syncs, format);
    add_rare(table, config->jit, metrics->spills, format);
    add_rare(table, config->jit, metrics->helper_calls, format);
    add_rare(table, work->facts && work->has_edges, side_exits_of(work, member), format);
    region_dispatch_cells(table, work->report.regions, dispatches_of(work, member), format);
    add_registers(work, table, index);
}

/* The head and the most executed blocks, in layout order. */
static Table *list_blocks(const Showing *work)
{
    g_autofree SortKey *order = g_new(SortKey, work->count);
    for (unsigned i = 0; i < work->count; i++)
        order[i] = (SortKey){i ? ~work->members[i].executions : 0, i};
    sort_keys(order, work->count);
    size_t listed = MIN(work->count, work->report.rows);
    for (size_t i = 0; i < listed; i++)
        order[i].key = order[i].index;
    sort_keys(order, listed);

#define X(name) " " #name
    Table *table =
        table_new(TABLE_ROWS, "blocks", "Blocks, in the order of their code",
                  "translation block module addr function inlined executions time "
                  "guest_insns hg fills syncs spills helper_calls side_exits" DISPATCH_COUNTS(
                      X) " registers");
#undef X
    table_hide(table, "module addr");
    table_optional(table,
                   "block guest_insns inlined table_misses spills hg syncs fills helper_calls "
                   "side_exits wrong_returns failed_guards");
    for (size_t i = 0; i < listed; i++)
        add_block(work, table, order[i].index);
    note_registers(work, table);
    if (work->report.format == FORMAT_TABLE)
        table_note(table, "`tbstats show --translation ID` gives a block's code as it is here");
    if (listed < work->count)
        table_note(table, "and %s that ran less; -n 0 lists all",
                   text_amount(work->count - listed, "block").text);
    return table;
}

/* --- Exits --- */

/* No edge from a block has the kind REC_EDGE_ENTRY, so here that stands for failed guards. */
#define FAILED_GUARD REC_EDGE_ENTRY

/* A call comes back, and so is no exit. */
static GArray *find_exits(const Showing *work)
{
    GArray *exits = g_array_new(false, false, sizeof(RegionEdge));
    for (unsigned i = 0; i < work->count; i++) {
        size_t count;
        const RegionEdge *edges = edges_of(work, &work->members[i], &count);
        for (size_t each = 0; each < count; each++)
            if (!edges[each].member && edges[each].kind != REC_EDGE_CALL &&
                edges[each].kind != REC_EDGE_INDIRECT_CALL)
                g_array_append_val(exits, edges[each]);
        RegionEdge failures = {.translation = work->members[i].id,
                               .kind = FAILED_GUARD,
                               .count = dispatches_of(work, &work->members[i])->failed_guards};
        if (failures.count && work->has_edges)
            g_array_append_val(exits, failures);
    }
    return exits;
}

static void add_exit(const Showing *work, Table *table, const RegionEdge *edge)
{
    const Profile *profile = work->profile;
    const ProfileTranslation *from = profile_translation(profile, edge->translation);
    table_id(table, from->id);
    table_id(table, from->block + 1);
    table_text(table, edge->kind == FAILED_GUARD ? "failed-guard" : edge_kind_name(edge->kind));
    table_count(table, edge->count);
    table_percent(table, (double)edge->count, (double)from->executions);
    if (edge->target) {
        const ProfileBlock *target = &profile->blocks[edge->target - 1];
        g_autofree char *place =
            locate_describe(profile_function_of(profile, target), target->address);
        table_id(table, edge->target);
        table_text(table, place);
        table_id(table, profile->translations[target->best].region);
    } else {
        table_blanks(table, "target_block target target_region");
    }
    if (edge->limit)
        table_text(table, regions_limit_name(edge->limit));
    else
        table_blanks(table, "left_out");
}

/* The most taken first. */
static Table *list_exits(const Showing *work)
{
    g_autoptr(GArray) exits = find_exits(work);
    if (!exits->len && work->report.format == FORMAT_TABLE)
        return NULL;
    g_autofree SortKey *order = g_new(SortKey, exits->len);
    for (size_t i = 0; i < exits->len; i++)
        order[i] = (SortKey){~g_array_index(exits, RegionEdge, i).count, i};
    sort_keys(order, exits->len);

    Table *table = table_new(TABLE_ROWS, "exits", "Exits, the most taken first",
                             "translation block kind count taken target_block target "
                             "target_region left_out");
    table_optional(table, "block target_block target_region");
    uint64_t rows = work->report.rows;
    size_t listed =
        MIN(exits->len, work->report.format == FORMAT_TABLE ? rows / EXITS_IN_TEXT + 1 : rows);
    uint64_t unlisted = 0;
    for (size_t i = 0; i < exits->len; i++) {
        const RegionEdge *edge = &g_array_index(exits, RegionEdge, order[i].index);
        if (i < listed)
            add_exit(work, table, edge);
        else
            unlisted += edge->count;
    }
    if (listed < exits->len)
        table_note(table, "and %s, taken %s in all", text_amount(exits->len - listed, "exit").text,
                   text_amount(unlisted, "time").text);
    return table;
}

/* --- The report --- */

RegionTables region_tables_new(const RegionReport *report, const ProfileTranslation *head)
{
    const Profile *profile = report->scope->profile;
    const ProfileTranslation *end = profile->translations + profile->translation_count;
    Showing work = {*report,
                    profile,
                    head,
                    1,
                    regions_find(report->regions, head->id),
                    profile->config.exec && !report->scope->narrowed};
    while (head + work.count < end && head[work.count].region == head->id)
        work.count++;
    if (work.facts && work.facts->blocks != work.count)
        work.facts = NULL;
    return (RegionTables){describe_region(&work), list_blocks(&work), list_exits(&work)};
}

void region_tables_clear(RegionTables *tables)
{
    g_clear_pointer(&tables->about, table_free);
    g_clear_pointer(&tables->blocks, table_free);
    g_clear_pointer(&tables->exits, table_free);
}

const ProfileTranslation *region_find_head(const Profile *profile, const char *id, GError **error)
{
    uint64_t number;
    if (!parse_number(id, 1, UINT32_MAX, &number, NULL)) {
        (void)fail_usage(error, REGION_PREFIX " takes a region's id, not '%s'", id);
        return NULL;
    }
    const ProfileTranslation *found = profile_translation(profile, number);
    if (found && found->region == number)
        return found;
    if (found)
        (void)fail(error, "run %d has no region %s; translation %s is in " REGION_PREFIX "%u",
                   profile->run, id, id, found->region);
    else
        (void)fail(error, "run %d has no region %s; `tbstats jit --by region` lists them",
                   profile->run, id);
    return NULL;
}
