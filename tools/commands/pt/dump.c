/* tbstats pt dump: the PTWRITEs of a run or of a file, one a row. */
#include "base/text.h"
#include "pt/formats/input.h"
#include "pt/packets/marker.h"
#include "tools/analysis/scope.h"
#include "tools/analysis/traced_run.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROWS_AT_ONCE = 4096 };

static PtChoice choice;
static char *function_glob;

typedef struct {
    Format format;
    const Profile *profile; /* or NULL */
    int32_t tid;            /* or PT_UNKNOWN for all */
    const bool *functions;  /* NULL, or by index whether to list a function's blocks */
    Table *table;
    GString *name;
    uint64_t writes;
    uint64_t gaps[PT_GAP_COUNT];
    PtEvent first_gaps[PT_GAP_COUNT];
} Dump;

static void id_cell(Table *table, int64_t number, int64_t unknown)
{
    if (number == unknown)
        table_null(table);
    else
        table_id(table, number);
}

static void add_write(Dump *dump, const PtEvent *event)
{
    Table *table = dump->table;
    id_cell(table, event->context.tid, PT_UNKNOWN);
    id_cell(table, (int64_t)event->time, 0);
    table_address(table, event->write.payload);
    if (event->write.ip)
        table_address(table, event->write.ip);
    else
        table_null(table);
    table_id(table, event->write.size);
    id_cell(table, event->context.cpu, PT_UNKNOWN);
    table_text(table, !event->time                   ? NULL
                      : pt_event_interpolated(event) ? "interpolated"
                                                     : "measured");
    if (dump->profile)
        pt_name_marker(dump->profile, event->write.size == 4 ? event->write.payload : MARKER_SITE,
                       dump->name);
    table_text(table, dump->name->len ? dump->name->str : NULL);
    if (++dump->writes % ROWS_AT_ONCE == 0)
        table_flush(table, dump->format);
}

static bool is_wanted(const Dump *dump, const PtEvent *write)
{
    if (!dump->functions)
        return true;
    const ProfileTranslation *translation =
        write->write.size == 4 ? profile_translation(dump->profile, write->write.payload) : NULL;
    return translation && dump->functions[dump->profile->blocks[translation->block].function];
}

static void warn_of_gaps(const Dump *dump)
{
    for (PtGap reason = 0; reason < PT_GAP_COUNT; reason++) {
        uint64_t count = dump->gaps[reason];
        if (count)
            command_warn("%s (%s: %s), the first at %" PRIu64 " ns", text_amount(count, "gap").text,
                         pt_gap_name(reason), pt_gap_meaning(reason),
                         dump->first_gaps[reason].time ?: dump->first_gaps[reason].gap.end);
    }
}

/* Prints nothing, and returns false, if there is no PTWRITE and `may_be_empty` is false. */
static bool dump_events(Dump dump, PtReader *reader, bool may_be_empty)
{
    g_autoptr(Table) table =
        table_new(TABLE_ROWS, "events", NULL, "tid time_ns payload ip size cpu timing name");
    g_autoptr(GString) name = g_string_new(NULL);
    dump.table = table;
    dump.name = name;
    for (PtEvent event; !ferror(stdout) && pt_reader_next(reader, &event);) {
        if (dump.tid != PT_UNKNOWN && event.context.tid != dump.tid)
            continue;
        if (event.kind == PT_EVENT_WRITE && is_wanted(&dump, &event))
            add_write(&dump, &event);
        if (event.kind == PT_EVENT_GAP && !dump.gaps[event.gap.reason]++)
            dump.first_gaps[event.gap.reason] = event;
    }
    if (dump.writes || may_be_empty)
        table_print(table, dump.format);
    fflush(stdout);
    warn_of_gaps(&dump);
    return dump.writes || may_be_empty;
}

static bool dump_run(Invocation *call, GError **error)
{
    g_auto(TracedRun) run = {0};
    g_autoptr(GPtrArray) streams = NULL;
    g_autoptr(PtReader) reader = NULL;
    if (!traced_run_open(&run, call, error) ||
        !(reader = pt_read_run(run.trace, &choice, &streams, error)))
        return false;
    const Profile *profile = run.profile;
    g_autofree bool *functions = g_new(bool, profile->function_count + 1);
    bool any = !function_glob;
    for (size_t i = 0; function_glob && i < profile->function_count; i++)
        any |= functions[i] = scope_names_function(function_glob, &profile->functions[i]);
    if (!any)
        return scope_no_function(profile, function_glob, error);
    dump_events(
        (Dump){call->format, profile, PT_UNKNOWN, .functions = function_glob ? functions : NULL},
        reader, true);
    return store_ok(call->store, error);
}

static bool dump_file(const Invocation *call, GError **error)
{
    g_autoptr(PtInput) input = pt_open_file(call->args[0], error);
    if (!input)
        return false;
    PtSelection selection;
    if (!pt_parse_choice(&choice, pt_input_start(input), &selection, error))
        return false;
    g_autoptr(PtReader) reader = pt_reader_new(input->streams);
    pt_reader_set_window(reader, selection.from, selection.to);
    bool narrowed = choice.from || choice.to || choice.tid;
    return dump_events((Dump){call->format, .tid = selection.tid}, reader,
                       narrowed && !input->missing) ||
           pt_input_lacks_writes(input, error);
}

static bool run_dump(Invocation *call, GError **error)
{
    if (call->arg_count && function_glob)
        return fail_usage(error, "--function needs a run: a file's markers have no names");
    return call->arg_count ? dump_file(call, error) : dump_run(call, error);
}

static const GOptionEntry options[] = {
    {"function", 0, 0, G_OPTION_ARG_FILENAME, &function_glob,
     "only the blocks of functions that match", "GLOB"},
    PT_TID_OPTION(choice),
    PT_WINDOW_OPTIONS(choice),
    G_OPTION_ENTRY_NULL,
};

const Command pt_dump_command = {
    .name = "pt dump",
    .arguments = "[FILE]",
    .summary = "list the PTWRITEs of a run, or of any perf.data, LLDB bundle or raw trace",
    .help = "Threads are merged by time, and gaps are reported on standard error. A FILE needs no\n"
            "store; - is standard input.\n\n" PT_WINDOW_HELP,
    .examples = "  tbstats pt dump --from +2ms --to +3ms\n"
                "  tbstats pt dump perf.data --format csv",
    .takes = TAKES_ALL,
    .max_args = 1,
    .options = options,
    .run = run_dump,
};
