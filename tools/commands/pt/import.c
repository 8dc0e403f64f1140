/* tbstats pt import: makes an outside trace a run's own. */
#include "store/trace/import.h"
#include "base/text.h"
#include "pt/formats/input.h"
#include "tools/analysis/traced_run.h"

#include <stdio.h>

static gboolean replace;

static bool run_import(Invocation *call, GError **error)
{
    g_autoptr(PtInput) input = pt_open_file(call->args[0], error);
    if (!input || !pt_open_run(call, error))
        return false;
    if (input->missing)
        return pt_input_lacks_writes(input, error);
    int run = call->run->run;
    if (g_str_equal(call->run->state, "running"))
        return fail(error, "run %d is still running: import its trace when it has ended", run);
    uint64_t markers;
    if (!store_trace_import(call->store, run, input->streams, call->args[0], replace, &markers,
                            error))
        return false;
    printf("run %d now has a trace of %s\n", run, text_amount(markers, "marker").text);
    return true;
}

static const GOptionEntry options[] = {
    {"replace", 0, 0, G_OPTION_ARG_NONE, &replace, "even if the run has a longer trace", NULL},
    G_OPTION_ENTRY_NULL,
};

const Command pt_import_command = {
    .name = "pt import",
    .arguments = "FILE",
    .summary = "attach a perf.data, LLDB bundle or raw trace to its run",
    .help = "The trace takes the place of any that the run has. One of another run is refused.",
    .examples = "  tbstats pt import perf.data\n"
                "  tbstats pt import bundle/trace.json --run 2",
    .takes = TAKES_STORE | TAKES_RUN,
    .min_args = 1,
    .max_args = 1,
    .options = options,
    .run = run_import,
};
