/* tbstats pt report: a run's trace beside its JIT statistics. */
#include "base/parse.h"
#include "tools/analysis/traced_run.h"
#include "tools/commands/pt/tables.h"

#define X(name) SECTION_##name,
enum { PT_SECTIONS(X) SECTION_COUNT };
#undef X

#define X(name) #name,
static const char *const section_names[] = {PT_SECTIONS(X) NULL};
#undef X

#define X(name) pt_##name##_table,
static Table *(*const section_tables[])(const PtReport *) = {PT_SECTIONS(X)};
#undef X

enum { DEFAULT_ROWS = 10 };

static char *rows_text, *last_text, *section_text;
static PtChoice choice;

static bool report_last(Invocation *call, GError **error)
{
    uint64_t rows = 0;
    PtSelection selection;
    g_auto(TracedRun) run = {0};
    if (section_text || rows_text || choice.from || choice.to)
        return fail_usage(error, "--last goes without --section, -n, --from and --to");
    if (!parse_number(last_text, 1, INT32_MAX, &rows, NULL))
        return fail_usage(error, "--last takes a number of rows from 1, not '%s'", last_text);
    if (!pt_parse_choice(&choice, 0, &selection, error) || !traced_run_open(&run, call, error))
        return false;
    g_autoptr(Table) table = pt_last_blocks(call, &run, rows, selection.tid);
    if (!store_ok(call->store, error))
        return false;
    if (choice.tid && !table_row_count(table))
        return fail(error, "the trace has no thread %d", selection.tid);
    table_print(table, call->format);
    return true;
}

static void print_sections(const PtReport *report)
{
    Table *tables[SECTION_COUNT];
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        tables[i] = section_tables[i](report);
        if (report->format == FORMAT_TABLE && !table_row_count(tables[i]))
            g_clear_pointer(&tables[i], table_free);
    }
    table_print_all(tables, SECTION_COUNT, tables[SECTION_blocks], report->format);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        g_clear_pointer(&tables[i], table_free);
}

static bool run_report(Invocation *call, GError **error)
{
    if (last_text)
        return report_last(call, error);
    if (choice.tid)
        return fail_usage(error, "--tid goes with --last");
    int section = section_text ? command_choose("section", section_text, section_names, error)
                               : SECTION_COUNT;
    uint64_t rows = DEFAULT_ROWS;
    g_auto(TracedRun) run = {0};
    PtSelection window;
    if (section < 0 || (rows_text && !command_row_limit(rows_text, &rows, error)) ||
        !traced_run_open(&run, call, error) ||
        !pt_parse_run_choice(run.trace, &choice, &window, error))
        return false;

    pt_show_progress(run.trace, &run.progress, "decoding the trace");
    g_autoptr(PtProfile) timed = pt_profile_new(run.profile, run.trace, window.from, window.to);
    progress_end(&run.progress);
    if (!store_ok(call->store, error))
        return false;
    if (timed->is_window && !timed->places->len)
        return fail(error, "the trace has no events in that time");
    g_autoptr(GError) unsaved = NULL;
    if (!g_str_equal(call->run->state, "running") && !pt_profile_save(timed, call->store, &unsaved))
        command_warn("pt_blocks and pt_gaps stay empty: %s", unsaved->message);
    PtReport report = {timed, rows, call->format};
    if (section == SECTION_COUNT) {
        print_sections(&report);
    } else {
        g_autoptr(Table) table = section_tables[section](&report);
        table_print(table, call->format);
    }
    return true;
}

static const GOptionEntry options[] = {
    {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &rows_text,
     "rows in each ranking (default 10; 0 for all)", "N"},
    {"section", 0, 0, G_OPTION_ARG_FILENAME, &section_text, "print one section", "NAME"},
    {"last", 0, 0, G_OPTION_ARG_FILENAME, &last_text,
     "instead, show each thread's last N blocks, loops folded", "N"},
    PT_TID_OPTION(choice),
    PT_WINDOW_OPTIONS(choice),
    G_OPTION_ENTRY_NULL,
};

#define X(name) " " #name
#define SECTION_LIST PT_SECTIONS(X)
const Command pt_report_command = {
    .name = "pt report",
    .summary = "set a run's trace beside its JIT statistics",
    .help = "The sections are:\n " SECTION_LIST "\n"
            "CSV holds one, which is `blocks` unless --section says otherwise. The first\n"
            "report also fills the views pt_blocks and pt_gaps.\n\n" PT_WINDOW_HELP,
    .examples = "  tbstats pt report\n"
                "  tbstats pt report --section jumps -n 0 --format csv\n"
                "  tbstats pt report --from +2ms --to +3ms\n"
                "  tbstats pt report --last 30",
    .takes = TAKES_ALL,
    .options = options,
    .run = run_report,
};
#undef X
