/* The data of the pages of a suite and of a comparison. Each of their runs opens to tables of its
 * own, for as many as have room. */
#include "tools/html/html.h"

#include "tools/cli/progress.h"
#include "tools/cli/query.h"
#include "tools/commands/diff/tables.h"
#include "tools/commands/tables.h"

enum {
    ROWS_IN_RUN = 10,
    MOST_RUNS = 5000,
    ROOM_AFTER_RUNS = 2500 * 1000, /* bytes, for all else */
};

/* --- A suite --- */

static Table *list_runs(const Page *page)
{
    Store *store = page->call->store;
    g_autoptr(sqlite3_stmt) query =
        store_query(store,
                    "SELECT run, ifnull(label, command) AS label, state, exit_status, signal,"
                    " retired FROM runs ORDER BY run LIMIT %d",
                    MOST_RUNS);
    Table *table = table_new(TABLE_ROWS, "runs", NULL, NULL);
    query_fill(store, query, FORMAT_TABLE, table);
    return table;
}

/* A run in which --process finds nothing has no tables. */
static void add_run(const Page *page, StoreRun *run)
{
    static const char *const groupings[] = {"function", "class"};
    Invocation call = {
        .store_path = page->call->store_path, .store = page->call->store, .run = run};
    g_autoptr(Scope) scope = scope_load(&call, NULL);
    g_autofree char *key = g_strdup_printf("%d", run->run);
    html_put(html_key(page->data, key), "{");
    for (size_t i = 0; scope && i < G_N_ELEMENTS(groupings); i++) {
        g_autofree char *command =
            g_strdup_printf("top --by %s -n %d --run %d", groupings[i], ROWS_IN_RUN, run->run);
        html_add_table(page, groupings[i], top_table(&call, scope, groupings[i], ROWS_IN_RUN, NULL),
                       command);
    }
    g_string_append_c(page->data, '}');
}

bool html_gather_suite(const Page *page, GError **error)
{
    const Invocation *call = page->call;
    g_autoptr(Table) table =
        html_add_ranking(page, "top", top_table, "function", LONG_TABLE, error);
    if (!table || !html_add_kinds(page, error))
        return false;
    html_add_options(page);
    html_count(html_key(page->data, "runSamples"), page->scope->run_samples);
    html_add_table(page, "summary", summary_record(call, page->scope), "summary --run all");
    html_add_table(page, "runs", list_runs(page), "runs");

    g_auto(Progress) progress = progress_start("reading runs", call->joined->len);
    html_put(html_key(page->data, "inside"), "{");
    for (unsigned i = 0; i < call->joined->len && html_room_left(page) > ROOM_AFTER_RUNS; i++) {
        add_run(page, call->joined->pdata[i]);
        progress_update(&progress, i);
    }
    g_string_append_c(page->data, '}');
    progress_end(&progress);

    html_add_names(page);
    g_autoptr(GPtrArray) functions = html_functions_in(table, page->scope->profile);
    html_sources(page, html_key(page->data, "sources"), functions, html_room_left(page));
    return store_ok(call->store, error);
}

/* --- A comparison --- */

/* The words of `diff` for the page's operands, or for one pair of their runs. The caller frees it.
 */
static char *diff_words(const Page *page, const Operand operands[SIDES], const RunPair *pair)
{
    GString *words = g_string_new("diff");
    for (int side = 0; side < SIDES; side++) {
        g_autofree char *run =
            pair ? g_strdup_printf("%s@%d", operands[side].path, pair->runs[side]) : NULL;
        html_append_word(words, pair ? run : page->call->args[side]);
    }
    return g_string_free(words, false);
}

/* Leaves out a table that cannot be made, such as that of lines for code without them. */
static void add_changes(const Page *page, const Comparison *comparison, DiffUnit by, unsigned rows,
                        const char *words)
{
    const DiffView view = {comparison, by, diff_default_key(comparison, by), rows, FORMAT_TABLE};
    g_autofree char *command =
        g_strdup_printf("%s --by %s -n %u", words, diff_unit_names[by], rows);
    if (comparison_has(comparison, view.key, NULL))
        html_add_table(page, diff_unit_names[by], diff_changes_table(&view, NULL), command);
}

static void add_totals(const Page *page, const Comparison *comparison, const char *words)
{
    const DiffView view = {comparison, comparison->unit,
                           diff_default_key(comparison, comparison->unit), 0, FORMAT_TABLE};
    html_add_table(page, "sides", diff_runs_table(&view), words);
    html_add_table(page, "totals", diff_totals_table(&view), words);
}

static void add_pairs(const Page *page, const Operand operands[SIDES], const GArray *pairs,
                      Suite *suite)
{
    g_auto(Progress) progress = progress_start("comparing runs", pairs->len);
    html_put(html_key(page->data, "inside"), "{");
    for (unsigned i = 0; i < pairs->len; i++) {
        const RunPair *pair = &g_array_index(pairs, RunPair, i);
        g_autoptr(Comparison) comparison = suite_add(suite, operands, pair, DIFF_BY_FUNCTION);
        progress_update(&progress, i);
        if (!comparison || html_room_left(page) < ROOM_AFTER_RUNS)
            continue;
        g_autofree char *key = g_strdup_printf("%d", pair->runs[SIDE_B]);
        g_autofree char *words = diff_words(page, operands, pair);
        html_put(html_key(page->data, key), "{");
        add_totals(page, comparison, words);
        add_changes(page, comparison, DIFF_BY_FUNCTION, ROWS_IN_RUN, words);
        add_changes(page, comparison, DIFF_BY_OPCODE, ROWS_IN_RUN, words);
        g_string_append_c(page->data, '}');
    }
    g_string_append_c(page->data, '}');
}

/* Gives the comparison of the sums. */
static Comparison *add_suites(const Page *page, const Operand operands[SIDES], const GArray *pairs,
                              const char *words, GError **error)
{
    g_autoptr(Suite) suite = suite_new(METRIC_retired);
    add_pairs(page, operands, pairs, suite);
    if (!suite_has_rows(suite, error))
        return NULL;
    g_autofree char *command = g_strdup_printf("%s --by run -n %d", words, SHORT_TABLE);
    html_add_table(page, "means", suite_means_table(suite, FORMAT_TABLE), command);
    html_add_table(page, "runs", suite_runs_table(suite, FORMAT_TABLE), command);
    html_add_table(page, "causes", suite_causes_table(suite, SHORT_TABLE), command);
    if (suite->compared)
        return suite_join(suite, operands, DIFF_BY_BUILD, error);
    (void)fail(error, "no pair of runs could be compared; `tbstats diff --by run` says why");
    return NULL;
}

static bool add_comparison(const Page *page, const Operand operands[SIDES], GError **error)
{
    g_autoptr(GArray) pairs = diff_pair_runs(operands, error);
    if (!pairs)
        return false;
    bool suites = diff_are_suites(pairs);
    g_autofree char *operand_words = diff_words(page, operands, NULL);
    g_autofree char *words = g_strconcat(operand_words, suites ? " --run all" : "", NULL);
    g_autoptr(Comparison) comparison =
        suites ? add_suites(page, operands, pairs, operand_words, error)
               : comparison_new(operands, NULL, 0, DIFF_BY_BUILD, error);
    if (!comparison)
        return false;
    add_totals(page, comparison, words);
    add_changes(page, comparison, comparison->unit, SHORT_TABLE, words);
    for (DiffUnit by = DIFF_BY_LINE;
         comparison->unit == DIFF_BY_FUNCTION && by <= DIFF_BY_EXTENSION; by++)
        add_changes(page, comparison, by, SHORT_TABLE, words);
    return true;
}

bool html_gather_comparison(const Page *page, GError **error)
{
    const Invocation *call = page->call;
    Operand operands[SIDES] = {0};
    bool added = operand_open(&operands[SIDE_A], call, call->args[SIDE_A], error) &&
                 operand_open(&operands[SIDE_B], call, call->args[SIDE_B], error) &&
                 add_comparison(page, operands, error);
    for (int side = 0; side < SIDES; side++)
        operand_clear(&operands[side]);
    html_add_options(page);
    html_add_names(page);
    return added;
}
