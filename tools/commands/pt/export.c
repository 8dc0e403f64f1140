/* tbstats pt export: a run's trace for perf, LLDB or any other decoder. */
#include "pt/formats/export.h"
#include "base/text.h"
#include "record/trace/config.h"
#include "tools/analysis/traced_run.h"
#include "tools/cli/output.h"

static PtChoice choice;
static char *output;
static gboolean per_cpu;

/* Each is given the store, so as not to keep what a damaged one gave. */

static bool write_perf(PtExport *export, Store *store, GError **error)
{
    g_autoptr(Output) data = output_open(output, error);
    if (!data)
        return false;
    if (!data->target)
        return fail_usage(error, "%s: perf.data must go to a regular file", data->path);
    g_autofree char *image_path = g_strconcat(output, ".elf", NULL);
    g_autoptr(Output) image = output_open(image_path, error);
    if (!image)
        return false;
    pt_export_perf(export, data->stream, image_path);
    g_autoptr(GByteArray) bytes = pt_image_build(&export->image);
    fwrite(bytes->data, 1, bytes->len, image->stream);
    return store_ok(store, error) && output_check(data, error) && output_commit(image, error) &&
           output_commit(data, error);
}

static bool write_bundle(PtExport *export, Store *store, GError **error)
{
    if (g_str_equal(output, "-"))
        return fail_usage(error, "a bundle is a folder, so it cannot go to standard output");
    g_autoptr(OutputFolder) folder = output_folder_open(output, error);
    if (!folder)
        return false;
    if (pt_export_bundle(export, folder->temporary, error))
        return store_ok(store, error) && output_folder_commit(folder, error);
    g_prefix_error(error, "%s: ", output);
    return false;
}

static bool write_raw(PtExport *export, Store *store, GError **error)
{
    g_autoptr(Output) packets = output_open(output, error);
    if (!packets)
        return false;
    pt_export_raw(export, packets->stream);
    return store_ok(store, error) && output_commit(packets, error);
}

static const char *const kinds[] = {"perf", "lldb", "raw", NULL};
static bool (*const writers[])(PtExport *, Store *, GError **) = {write_perf, write_bundle,
                                                                  write_raw};

static bool check_options(int kind, GError **error)
{
    if (!output || !output[0])
        return fail_usage(error, "say where to write it, with -o PATH");
    return !per_cpu || writers[kind] == write_bundle || fail_usage(error, "--per-cpu is for lldb");
}

static bool run_export(Invocation *call, GError **error)
{
    int kind = command_choose("kind", call->args[0], kinds, error);
    g_auto(TracedRun) run = {0};
    g_autoptr(GPtrArray) streams = NULL;
    g_autoptr(PtReader) reader = NULL;
    if (kind < 0 || !check_options(kind, error) || !traced_run_open(&run, call, error) ||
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
        .program = program,
        .source = trace_source_name(call->run->config.pt.source),
        .per_cpu = per_cpu,
    };
    pt_show_progress(run.trace, &run.progress, "exporting");
    bool written = writers[kind](&export, call->store, error);
    progress_end(&run.progress);
    if (!written)
        return false;
    command_warn("wrote %s of a %s trace to %s%s", text_amount(export.writes, "event").text,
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
    .help = "A marker takes up to 36 bytes, so choose a window of a long trace. perf finds the\n"
            "guest's names in PATH.elf.\n\n" PT_WINDOW_HELP,
    .examples = "  tbstats pt export perf -o perf.data && perf script --itrace=w\n"
                "  tbstats pt export lldb -o bundle --from +10ms --to +11ms",
    .takes = TAKES_STORE | TAKES_RUN,
    .min_args = 1,
    .max_args = 1,
    .options = options,
    .run = run_export,
};
