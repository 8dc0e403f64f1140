/* tbstats diff: what changed between two runs, or two suites. */
#include "tools/commands/diff/tables.h"

#include "base/text.h"
#include "tools/cli/joined.h"
#include "tools/cli/progress.h"

static char *by_option, *sort_option, *rows_option, *run_option;
static char **gate_options;

typedef struct {
    DiffUnit by;
    Metric key;
    uint64_t limit;
    GArray *gates;
    Format format;
    Operand operands[SIDES];
    GArray *pairs; /* of RunPair */
    Suite *suite;  /* if they were all compared */
    Verdict verdict;
    Comparison *shown;
} Diff;

static void diff_clear(Diff *diff)
{
    verdict_clear(&diff->verdict);
    g_clear_pointer(&diff->gates, g_array_unref);
    g_clear_pointer(&diff->suite, suite_free);
    g_clear_pointer(&diff->pairs, g_array_unref);
    g_clear_pointer(&diff->shown, comparison_free);
    for (int side = 0; side < SIDES; side++)
        operand_clear(&diff->operands[side]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, diff_clear)

/* --- Options and runs --- */

static bool parse_options(Diff *diff, GError **error)
{
    int by =
        by_option ? command_choose("grouping", by_option, diff_unit_names, error) : DIFF_BY_BUILD;
    if (by < 0 || !command_row_limit(rows_option, &diff->limit, error))
        return false;
    diff->by = by;
    if (run_option && !g_str_equal(run_option, JOINED_ALL))
        return fail_usage(error, "diff takes only --run all; name other runs as STORE@RUN");
    diff->gates = g_array_new(false, false, sizeof(Gate));
    for (char **text = gate_options; text && *text; text++) {
        Gate gate;
        if (!gate_parse(&gate, *text, error))
            return false;
        g_array_append_val(diff->gates, gate);
    }
    if (sort_option && !metric_choose(sort_option, &diff->key, error))
        return false;
    return !diff_is_by_insn(diff->by) || metric_is_of_insns(diff->key) ||
           fail_usage(error, "%s is not counted by %s", metric_name(diff->key), by_option);
}

static bool open_stores(Diff *diff, const Invocation *call, GError **error)
{
    for (int side = 0; side < SIDES; side++)
        if (!operand_open(&diff->operands[side], call, call->args[side], error))
            return false;
    if (!(diff->pairs = diff_pair_runs(diff->operands, error)))
        return false;
    return diff->pairs->len || (diff->by != DIFF_BY_RUN && !run_option) ||
           fail_usage(error, "%s compares two stores that have runs, so name neither's run",
                      run_option ? "--run all" : "--by run");
}

/* Whether the changes are those of all the pairs together. */
static bool joins(const Diff *diff)
{
    return run_option || (diff_are_suites(diff->pairs) && diff->by >= DIFF_BY_MODULE &&
                          diff->by <= DIFF_BY_EXTENSION);
}

/* Their latest runs alone would pass a gate, whatever had become of the others. */
static bool are_unpaired_suites(const Diff *diff)
{
    return diff->pairs->len > 1 && diff_has_several_programs(&diff->operands[SIDE_A]) &&
           diff_has_several_programs(&diff->operands[SIDE_B]);
}

static bool compare_one_pair(Diff *diff, GError **error)
{
    if (diff->gates->len && are_unpaired_suites(diff))
        return fail(error, "--fail-if cannot judge these stores: each has several programs, and no "
                           "run has a partner; --by run lists them, and STORE@RUN names one");
    diff->verdict = verdict_start(diff->gates, false);
    table_hide(diff->verdict.table, "label");
    if (!(diff->shown = comparison_new(diff->operands, NULL, 0, diff->by, error)))
        return false;
    if (diff->gates->len && !comparison_ended_alike(diff->shown, error)) {
        g_prefix_error(error, "--fail-if cannot judge these runs: ");
        return false;
    }
    return verdict_judge(&diff->verdict, diff->shown, NULL, error);
}

/* The pair to show is the first that trips a gate, or else the last that is judged. */
static void compare_pair(Diff *diff, const RunPair *pair)
{
    bool chosen = diff->verdict.trips > 0;
    unsigned index = diff->suite->rows->len;
    g_autoptr(Comparison) comparison = suite_add(diff->suite, diff->operands, pair, diff->by);
    g_autoptr(GError) lacking = NULL;
    if (!comparison && (!diff->gates->len || index == diff->suite->rows->len))
        return;
    const SuiteRow *row = suite_row(diff->suite, index);
    if (!comparison || !verdict_judge(&diff->verdict, comparison, pair->label, &lacking)) {
        verdict_refuse(&diff->verdict, pair->label, lacking ? lacking : row->why);
    } else if (!chosen) {
        g_clear_pointer(&diff->shown, comparison_free);
        diff->shown = g_steal_pointer(&comparison);
    }
}

static bool compare_suites(Diff *diff, GError **error)
{
    diff->suite = suite_new(diff->key);
    diff->verdict = verdict_start(diff->gates, diff->format == FORMAT_TABLE);
    g_auto(Progress) progress = progress_start("comparing runs", diff->pairs->len);
    for (unsigned i = 0; i < diff->pairs->len; i++) {
        compare_pair(diff, &g_array_index(diff->pairs, RunPair, i));
        progress_update(&progress, i);
    }
    if (!suite_has_rows(diff->suite, error))
        return false;
    verdict_conclude(&diff->verdict, diff->suite);
    if (diff->by == DIFF_BY_RUN)
        return true;
    if (!diff->shown)
        return fail(error, "no pair of runs could be %s; --by run says why",
                    diff->gates->len ? "judged" : "compared");
    if (joins(diff)) {
        comparison_free(diff->shown);
        diff->shown = suite_join(diff->suite, diff->operands, diff->by, error);
    }
    return diff->shown != NULL;
}

/* --- Printing --- */

static Table *gates_table(const Diff *diff)
{
    return diff->gates->len ? diff->verdict.table : NULL;
}

static bool print_suite(const Diff *diff, GError **error)
{
    g_autoptr(Table) means = suite_means_table(diff->suite, diff->format);
    g_autoptr(Table) runs = suite_runs_table(diff->suite, diff->format);
    g_autoptr(Table) causes = suite_causes_table(diff->suite, diff->limit);
    bool listed = diff->format != FORMAT_TABLE || table_row_count(causes);
    Table *tables[] = {means, gates_table(diff), runs, listed ? causes : NULL};
    table_print_all(tables, G_N_ELEMENTS(tables), runs, diff->format);
    return suite_mean(diff->suite, diff->key).count ||
           fail(error, "no pair of runs could be compared in %s", metric_name(diff->key));
}

static void note_other_runs(const Diff *diff, Table *runs)
{
    const Suite *suite = diff->suite;
    unsigned all = diff->pairs->len;
    if (joins(diff) && suite->compared < suite->rows->len)
        table_note(runs, "this leaves out %s that failed or had no partner; --by run lists them",
                   text_amount(suite->rows->len - suite->compared, "run").text);
    else if (!joins(diff) && diff_are_suites(diff->pairs) &&
             (diff->format == FORMAT_TABLE || !diff->gates->len))
        table_note(runs,
                   "this is one of %u pairs: --by run compares each, --run all adds them up, "
                   "and STORE@RUN chooses one",
                   all);
    else if (!suite && all > SIDES && !diff_are_suites(diff->pairs))
        table_note(runs, "no run has a partner, so these are the latest of each store; "
                         "STORE@RUN chooses another");
    if (suite)
        suite_note_left_out(suite, runs);
}

static bool print_comparison(const Diff *diff, GError **error)
{
    DiffUnit by = diff_is_by_insn(diff->by) ? diff->by : diff->shown->unit;
    Metric key = sort_option ? diff->key : diff_default_key(diff->shown, by);
    const DiffView view = {diff->shown, by, key, diff->limit, diff->format};
    g_autoptr(Table) changes =
        comparison_has(diff->shown, key, error) ? diff_changes_table(&view, error) : NULL;
    if (!changes)
        return false;
    g_autoptr(Table) runs = diff_runs_table(&view);
    g_autoptr(Table) totals = diff_totals_table(&view);
    note_other_runs(diff, runs);
    bool listed = diff->format != FORMAT_TABLE || table_row_count(changes);
    if (!listed)
        table_note(totals, "no %s changed in %s", diff_unit_names[by], metric_name(key));
    Table *tables[] = {runs, totals, listed ? changes : NULL, gates_table(diff)};
    table_print_all(tables, G_N_ELEMENTS(tables), changes, diff->format);
    return true;
}

static bool run_diff(Invocation *call, GError **error)
{
    g_auto(Diff) diff = {.key = METRIC_retired, .format = call->format};
    if (!parse_options(&diff, error) || !open_stores(&diff, call, error))
        return false;
    bool every_pair =
        diff.by == DIFF_BY_RUN || joins(&diff) || (diff.gates->len && diff_are_suites(diff.pairs));
    if (!(every_pair ? compare_suites : compare_one_pair)(&diff, error))
        return false;
    call->status = verdict_status(&diff.verdict);
    return (diff.by == DIFF_BY_RUN ? print_suite : print_comparison)(&diff, error);
}

const Command diff_command = {
    .name = "diff",
    .arguments = "A B",
    .summary = "compare two runs or two suites, and fail if one is worse",
    .help = "A and B are each STORE[@RUN], or a RUN of the store that -i names. Blocks are\n"
            "compared if the build ids match, and functions otherwise. `unmatched` is the share\n"
            "of a run's instructions that has no partner in the other.\n\n"
            "Two stores' runs are paired by label, or else by program. --by run compares each\n"
            "pair, and --run all their sums, as does --by module, line, opcode, class or\n"
            "extension. --fail-if judges each pair, or with mean: their geometric mean.\n\n"
            "A METRIC is retired, loads, stores, branches, footprint (bytes of guest code that\n"
            "ran), executions, samples, blocks, translations, invalidations, hg,\n"
            "cost (bytes of hot host code times executions), a size such as host_bytes or\n"
            "spills, or weighted_SIZE (the size times executions). A CONDITION is a metric, one\n"
            "of > >= < <= !=, and a change in its total from A to B, such as +2% or -1000.",
    .examples = "  tbstats diff before after --by opcode\n"
                "  tbstats diff main.db branch.db --fail-if 'retired>+2%'\n"
                "  tbstats diff main.db branch.db --by run --fail-if 'mean:retired>+1%'\n"
                "  tbstats diff tb-stats.db@1 tb-stats.db@2 --sort weighted_spills",
    .takes = TAKES_STORE | TAKES_FORMAT,
    .min_args = SIDES,
    .max_args = SIDES,
    .options =
        (const GOptionEntry[]){
            {"fail-if", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &gate_options,
             "exit with status 3 if it holds; may be repeated", "CONDITION"},
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option,
             "block, function, module, line, opcode, class, extension or run", "WHAT"},
            {"run", 0, 0, G_OPTION_ARG_FILENAME, &run_option, "add up the pairs of two stores",
             "all"},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option,
             "largest change first (default cost or retired)", "METRIC"},
            COMMAND_ROWS_OPTION(rows_option),
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_diff,
};
