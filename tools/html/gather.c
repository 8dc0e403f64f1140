/* The page's data: which tables it has, and the commands that print them. */
#include "tools/html/html.h"

#include "base/text.h"
#include "base/version.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/traced_run.h"
#include "tools/cli/cell.h"
#include "tools/commands/data/tables.h"
#include "tools/commands/pt/tables.h"
#include "tools/commands/tables.h"

enum {
    DATA_ROOM = 4600 * 1000, /* with the scripts and the style, the page stays under 5 MB */
    LONG_TABLE = 1000,       /* rows */
    SHORT_TABLE = 100,
    REGION_ROWS = 30,          /* each opens to two tables */
    MOST_BLOCKS_NAMED = 50000, /* naming the memory accesses of more takes seconds */
};

/* --- The options that choose the same run in another command --- */

/* As a shell reads it, and as plain text. */
static void append_option(GString *out, const char *option, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(out, " %s ", option);
    g_autofree char *plain = text_plain(value);
    if (value[0] && !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-./_")]) {
        g_string_append(out, value);
    } else if (g_str_equal(plain, value)) {
        g_autofree char *quoted = g_shell_quote(value);
        g_string_append(out, quoted);
    } else {
        g_autofree char *escaped = g_strescape(value, NULL);
        g_autoptr(GString) inside = g_string_new(escaped);
        g_string_replace(inside, "'", "\\'", 0);
        g_string_append_printf(out, "$'%s'", inside->str);
    }
}

static void add_options(const Page *page)
{
    const Invocation *call = page->call;
    g_autoptr(GString) options = g_string_new(NULL);
    if (!g_str_equal(call->store_path, STORE_DEFAULT_PATH))
        append_option(options, "-i", call->store_path);
    g_string_append_printf(options, " --run %d", call->run->run);
    html_text(html_key(page->data, "runOptions"), options->str);

    g_string_truncate(options, 0);
    append_option(options, "--process", scope_options.process);
    append_option(options, "--thread", scope_options.thread);
    html_text(html_key(page->data, "scopeOptions"), options->str);
}

/* --- Tables --- */

/* Takes the table, which may be NULL. */
static void add_table(const Page *page, const char *key, Table *taken, const char *command)
{
    g_autoptr(Table) table = taken;
    if (table)
        html_table(page, html_key(page->data, key), table, command);
}

static bool add_overview(const Page *page, GError **error)
{
    const Invocation *call = page->call;
    html_text(html_key(page->data, "version"), TCG_STATS_VERSION);
    html_text(html_key(page->data, "arch"), call->run->arch);
    html_count(html_key(page->data, "runRetired"), page->scope->run_retired);
    html_count(html_key(page->data, "runSamples"), page->scope->run_samples);
    add_options(page);
    add_table(page, "summary", summary_record(call, page->scope), "summary");
    add_table(page, "phases", summary_phases(page->scope), "summary");
    add_table(page, "processes", runs_process_table(call, call->run->run, SHORT_TABLE),
              "runs --processes");
    html_count(html_key(page->data, "runProcesses"), page->scope->profile->process_count);
    return store_ok(call->store, error);
}

typedef Table *Ranking(const Invocation *, const Scope *, const char *by, uint64_t rows, GError **);

/* Gives the table, which the caller frees. */
static Table *add_ranking(const Page *page, const char *name, Ranking *rank, const char *by,
                          unsigned rows, GError **error)
{
    Table *table = rank(page->call, page->scope, by, rows, error);
    g_autofree char *key = g_strdup_printf("%s_%s", name, by);
    g_autofree char *command = g_strdup_printf("%s --by %s -n %u", name, by, rows);
    if (table)
        html_table(page, html_key(page->data, key), table, command);
    return table;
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
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++) {
        if (!rankings[i].possible)
            continue;
        g_autoptr(Table) table = add_ranking(page, rankings[i].name, rankings[i].rank,
                                             rankings[i].by, rankings[i].rows, error);
        if (!table)
            return false;
    }
    return true;
}

static const Cell *cell_named(const Table *table, size_t row, const char *name)
{
    size_t column = 0;
    while (!g_str_equal(table_column_at(table, column)->name, name))
        column++;
    return table_cell_at(table, row, column);
}

/* The ProfileFunction of each row. */
static GPtrArray *functions_in(const Table *table, const Profile *profile)
{
    GPtrArray *functions = g_ptr_array_new();
    for (size_t row = 0; row < table_row_count(table); row++) {
        uint32_t module = 0;
        while (!g_str_equal(profile->modules[module].name, cell_named(table, row, "module")->text))
            module++;
        uint64_t address = cell_named(table, row, "addr")->number;
        g_ptr_array_add(functions, (void *)locate_function_at(profile, module, address));
    }
    return functions;
}

static bool add_regions(const Page *page, GError **error)
{
    const RecConfig *config = &page->scope->profile->config;
    if (!config->exec || !config->jit)
        return true;
    g_autoptr(Table) table = add_ranking(page, "jit", jit_table, "region", REGION_ROWS, error);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    for (size_t row = 0; table && row < table_row_count(table); row++) {
        const Cell *cell = cell_named(table, row, "region");
        if (cell->kind == CELL_ID)
            g_array_append_vals(ids, &(uint32_t){cell->number}, 1);
    }
    return table && html_add_regions(page, ids, error);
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
        add_table(page, by, data_table(report, groupings[i], SHORT_TABLE), command);
    }
    add_table(page, "layout", data_layout(report, NULL, false), "data");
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
    g_autoptr(PtProfile) timed = pt_profile_new(run.profile, run.trace);
    html_put(html_key(page->data, "pt"), "{");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autofree char *command =
            g_strdup_printf("pt report --section %s -n %d", sections[i].name, SHORT_TABLE);
        add_table(page, sections[i].name,
                  sections[i].build(&(PtReport){timed, SHORT_TABLE, FORMAT_TABLE}), command);
    }
    g_string_append_c(page->data, '}');
    return store_ok(call.store, error);
}

static void add_warnings(const Page *page)
{
    const GPtrArray *lists[] = {command_warnings(), sources_warnings(page->sources)};
    html_put(html_key(page->data, "warnings"), "[");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (unsigned each = 0; each < MIN(lists[i]->len, SHORT_TABLE); each++)
            html_short_text(page->data, lists[i]->pdata[each]);
    g_string_append_c(page->data, ']');
}

/* Whole names get their room in this order, and code takes whatever room is left. */
bool html_gather(const Page *page, GError **error)
{
    html_put(page->data, "{");
    g_autoptr(Table) table = add_ranking(page, "top", top_table, "function", LONG_TABLE, error);
    if (!table || !add_overview(page, error) || !add_other_rankings(page, error) ||
        !add_regions(page, error) || !add_trace(page, error) || !add_memory(page, error) ||
        !html_add_flame(page, error))
        return false;
    html_add_coverage(page);
    html_add_names(page);
    g_autoptr(GPtrArray) functions = functions_in(table, page->scope->profile);
    if (!html_add_code(page, functions, DATA_ROOM - MIN(DATA_ROOM, page->data->len), error))
        return false;
    add_warnings(page);
    g_string_append_c(page->data, '}');
    return true;
}
