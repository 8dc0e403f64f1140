/* The data of one run's page: which tables it has, and the commands that print them. */
#include "tools/html/html.h"

#include "tools/analysis/traced_run.h"
#include "tools/cli/cell.h"
#include "tools/commands/data/tables.h"
#include "tools/commands/pt/tables.h"
#include "tools/commands/tables.h"

enum {
    REGION_ROWS = 30,          /* each opens to two tables */
    MOST_BLOCKS_NAMED = 50000, /* naming the memory accesses of more takes seconds */
};

static bool add_overview(const Page *page, GError **error)
{
    const Invocation *call = page->call;
    html_text(html_key(page->data, "arch"), call->run->arch);
    html_count(html_key(page->data, "runRetired"), page->scope->run_retired);
    html_count(html_key(page->data, "runSamples"), page->scope->run_samples);
    html_add_options(page);
    html_add_table(page, "summary", summary_record(call, page->scope), "summary");
    html_add_table(page, "phases", summary_phases(page->scope), "summary");
    html_add_table(page, "crash", summary_crash(call, page->scope), "summary");
    html_add_table(page, "processes", runs_process_table(call, call->run->run, SHORT_TABLE),
                   "runs --processes");
    html_count(html_key(page->data, "runProcesses"), page->scope->profile->process_count);
    return store_ok(call->store, error);
}

static bool add_other_rankings(const Page *page, GError **error)
{
    const RecConfig *config = &page->scope->profile->config;
    const struct {
        const char *name;
        Ranking *rank;
        const char *by;
        unsigned rows;
        bool possible;
    } rankings[] = {
        {"top", top_table, "block", LONG_TABLE, true},
        {"top", top_table, "module", SHORT_TABLE, true},
        {"jit", jit_table, "opcode", SHORT_TABLE, config->exec && config->jit},
        {"vector", vector_table, "loop", SHORT_TABLE, vectors_ran(page->vectors)},
        {"vector", vector_table, "function", SHORT_TABLE, vectors_ran(page->vectors)},
        {"vector", vector_table, "block", SHORT_TABLE, vectors_ran(page->vectors)},
        {"vector", vector_table, "opcode", SHORT_TABLE, vectors_ran(page->vectors)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++) {
        if (!rankings[i].possible)
            continue;
        g_autoptr(Table) table = html_add_ranking(page, rankings[i].name, rankings[i].rank,
                                                  rankings[i].by, rankings[i].rows, error);
        if (!table)
            return false;
    }
    return true;
}

static bool add_regions(const Page *page, GError **error)
{
    const RecConfig *config = &page->scope->profile->config;
    if (!config->exec || !config->jit)
        return true;
    g_autoptr(Table) table = html_add_ranking(page, "jit", jit_table, "region", REGION_ROWS, error);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    for (size_t row = 0; table && row < table_row_count(table); row++) {
        const Cell *cell = html_cell_named(table, row, "region");
        if (cell->kind == CELL_ID)
            g_array_append_vals(ids, &(uint32_t){cell->number}, 1);
    }
    return table && html_add_regions(page, ids, error);
}

static void add_misses(const Page *page)
{
    if (!model_is_on(&page->scope->profile->config.model))
        return;
    html_put(html_key(page->data, "misses"), "{");
    for (MissKind kind = 0; kind < MISS_KIND_COUNT; kind++) {
        const char *name = miss_kind_names[kind];
        g_autofree char *command =
            g_strdup_printf("top --by function --sort %s -n %d", name, SHORT_TABLE);
        html_add_table(page, name, top_misses_table(page->call, page->scope, kind, SHORT_TABLE),
                       command);
    }
    g_string_append_c(page->data, '}');
}

static bool add_memory(const Page *page, GError **error)
{
    static const DataGrouping groupings[] = {DATA_BY_CLASS, DATA_BY_FIELD, DATA_BY_VARIABLE};
    const Profile *profile = page->scope->profile;
    if (!profile->retired || profile->block_count > MOST_BLOCKS_NAMED)
        return true;
    g_autoptr(DataNames) names = data_names_new(profile, page->call->run, error);
    if (!names)
        return false;
    g_autoptr(DataReport) report = data_report_new(names, profile, NULL);
    html_put(html_key(page->data, "memory"), "{");
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        const char *by = data_groupings[groupings[i]];
        g_autofree char *command = g_strdup_printf("data --by %s -n %d", by, SHORT_TABLE);
        html_add_table(page, by, data_table(report, groupings[i], SHORT_TABLE), command);
    }
    html_add_table(page, "layout", data_layout(report, NULL, false), "data");
    g_string_append_c(page->data, '}');
    return true;
}

static bool add_trace(const Page *page, GError **error)
{
    static const struct {
        const char *name;
        Table *(*build)(const PtReport *);
    } sections[] = {
#define X(name) {#name, pt_##name##_table},
        PT_SECTIONS(X)
#undef X
    };
    if (page->call->run->config.pt.source == REC_PT_NONE)
        return true;
    Invocation call = *page->call;
    g_auto(TracedRun) run = {0};
    g_autoptr(GError) missing = NULL;
    if (!traced_run_open(&run, &call, &missing)) {
        command_warn("%s", missing->message);
        return true;
    }
    g_autoptr(PtProfile) timed = pt_profile_new(run.profile, run.trace, 0, UINT64_MAX);
    html_put(html_key(page->data, "pt"), "{");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autofree char *command =
            g_strdup_printf("pt report --section %s -n %d", sections[i].name, SHORT_TABLE);
        html_add_table(page, sections[i].name,
                       sections[i].build(&(PtReport){timed, SHORT_TABLE, FORMAT_TABLE}), command);
    }
    g_string_append_c(page->data, '}');
    return store_ok(call.store, error);
}

/* Whole names get their room in this order, and code takes whatever room is left. */
bool html_gather(const Page *page, GError **error)
{
    g_autoptr(Table) table =
        html_add_ranking(page, "top", top_table, "function", LONG_TABLE, error);
    if (!table || !add_overview(page, error) || !add_other_rankings(page, error) ||
        !html_add_kinds(page, error) || !add_regions(page, error) || !add_trace(page, error) ||
        !add_memory(page, error) || !html_add_flame(page, error))
        return false;
    add_misses(page);
    html_add_coverage(page);
    html_add_names(page);
    g_autoptr(GPtrArray) functions = html_functions_in(table, page->scope->profile);
    return html_add_code(page, functions, html_room_left(page), error);
}
