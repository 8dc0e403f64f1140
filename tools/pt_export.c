/* tbstats pt export: a run's trace for perf, LLDB or any other decoder. */
#include "base/text.h"
#include "pt/export.h"
#include "record/trace_config.h"
#include "tools/pt.h"

#include <sys/stat.h>

static const char *const kinds[] = {"perf", "lldb", "raw", NULL};
static bool (*const exporters[])(PtExport *, GError **) = {pt_export_perf, pt_export_bundle,
                                                           pt_export_raw};

static PtChoice choice;
static char *output;
static gboolean per_cpu;

static bool same_file(const char *left, const char *right)
{
    struct stat a;
    struct stat b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool check_options(const Invocation *call, int kind, GError **error)
{
    if (!output)
        return fail_usage(error, "say where to write it, with -o PATH");
    if (per_cpu && exporters[kind] != pt_export_bundle)
        return fail_usage(error, "--per-cpu is for lldb");
    if (same_file(output, call->store_path))
        return fail_usage(error, "%s: that is the store", output);
    return true;
}

static bool run_export(Invocation *call, GError **error)
{
    int kind = command_choose("format", call->args[0], kinds, error);
    g_auto(TracedRun) run = {0};
    g_autoptr(GPtrArray) streams = NULL;
    g_autoptr(PtReader) reader = NULL;
    if (kind < 0 || !check_options(call, kind, error) || !traced_run_open(&run, call, error) ||
        !(reader = pt_read_run(run.trace, &choice, &streams, error)))
        return false;
    if (pt_reader_at_end(reader))
        return fail(error, "the trace has no events in that time");

    const Profile *profile = run.profile;
    g_autofree char *program =
        g_path_get_basename(profile->process_count ? profile->processes[0].program : "tbemu");
    PtExport export = {
        .reader = reader,
        .image = {pt_last_id(profile), pt_name_marker, profile},
        .path = output,
        .program = program,
        .source = trace_source_name(call->run->config.pt.source),
        .per_cpu = per_cpu,
    };
    traced_run_watch(&run, "exporting");
    bool written = exporters[kind](&export, error);
    progress_end(&run.progress);
    if (!written || !store_ok(call->store, error))
        return false;
    command_warn("wrote %s events of a %s trace to %s%s", text_count(export.writes).text,
                 export.source, output,
                 export.interpolated ? "; the times of blocks are interpolated" : "");
    return true;
}

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "the file, or for lldb the folder", "PATH"},
    {"per-cpu", 0, 0, G_OPTION_ARG_NONE, &per_cpu,
     "for lldb: a trace for each cpu, with context switches", NULL},
    PT_TID_OPTION(choice),
    PT_WINDOW_OPTIONS(choice),
    G_OPTION_ENTRY_NULL,
};

const Command pt_export_command = {
    .name = "pt export",
    .arguments = "perf|lldb|raw -o PATH",
    .summary = "write a run's trace as perf.data, an LLDB bundle or raw packets",
    .help = "A marker takes up to 36 bytes, so choose a window of a long trace. perf finds the "
            "guest's\n"
            "names in PATH.elf.\n\n" PT_WINDOW_HELP,
    .examples = "  tbstats pt export perf -o perf.data && perf script --itrace=w\n"
                "  tbstats pt export lldb -o bundle --from +10ms --to +11ms",
    .takes = TAKES_STORE | TAKES_RUN,
    .min_args = 1,
    .max_args = 1,
    .options = options,
    .run = run_export,
};
