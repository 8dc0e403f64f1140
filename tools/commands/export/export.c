/* tbstats export: a run in the formats of other tools. */
#include "tools/commands/export/export.h"

#include "base/parse.h"
#include "tools/cli/joined.h"
#include "tools/cli/output.h"

enum { DEFAULT_SLICES = 500000, DEFAULT_MAX_SIZE = 32 << 20 };

/* The options, with --run all, that only some kinds take. */
enum {
    THREADS = 1,
    MODULE = 2,
    FUNCTION = 4,
    TRACE = 8,
    SOURCES = 16,
    JOINED = 32,
    SIZE = 64,
    SCOPE = 7
};

/* Whether the run has what a kind is made of. If not, the error names the flag that records it. */
typedef bool Need(Invocation *call, GError **error);

static bool needs_counts(Invocation *call, GError **error)
{
    return call->run->config.exec || command_lacks(call, "execution counts", "-d tb-stats", error);
}

static bool needs_stacks(Invocation *call, GError **error)
{
    return call->run->config.calls || command_lacks(call, "call stacks", "-calls", error);
}

static bool needs_vectors(Invocation *call, GError **error)
{
    return call->run->config.bbv || command_lacks(call, "basic-block vectors", "-bbv N", error);
}

static bool needs_trace(Invocation *call, GError **error)
{
    return pt_open_run(call, error) && needs_counts(call, error);
}

static const struct {
    const char *name;
    Exporter *write;
    unsigned takes;
    Need *need;
} kinds[] = {
    {"callgrind", export_callgrind, SCOPE | JOINED, needs_counts},
    {"folded", export_folded, SCOPE | JOINED | SIZE, needs_stacks},
    {"lcov", export_lcov, THREADS | MODULE | SOURCES | JOINED, needs_counts},
    {"bolt", export_bolt, MODULE | JOINED, needs_counts},
    {"bbv", export_bbv, THREADS, needs_vectors},
    {"perfetto", export_perfetto, TRACE, needs_trace},
};

static char *output_option, *slices_option, *size_option;
static gboolean all_sources_option;
static PtChoice choice;

static int choose_kind(const char *word, GError **error)
{
    const char *names[G_N_ELEMENTS(kinds) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        names[i] = kinds[i].name;
    return command_choose("kind", word, names, error);
}

static bool check_options(int kind, Export *export, GError **error)
{
    const struct {
        const char *name;
        bool given;
        unsigned group;
    } options[] = {
        {"process", scope_options.process, THREADS},
        {"thread", scope_options.thread, THREADS},
        {"module", scope_options.module, MODULE},
        {"function", scope_options.function, FUNCTION},
        {"tid", choice.tid, TRACE},
        {"from", choice.from, TRACE},
        {"to", choice.to, TRACE},
        {"slices", slices_option, TRACE},
        {"max-size", size_option, SIZE},
        {"all-sources", all_sources_option, SOURCES},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].given && !(kinds[kind].takes & options[i].group))
            return fail_usage(error, "export %s does not take --%s", kinds[kind].name,
                              options[i].name);
    if (slices_option && !parse_number(slices_option, 1, G_MAXINT32, &export->slices, NULL))
        return fail_usage(error, "--slices takes a number from 1, not '%s'", slices_option);
    if (size_option && !parse_size(size_option, &export->max_size, NULL))
        return fail_usage(error, "--max-size takes a size such as 100M, or 0, not '%s'",
                          size_option);
    return output_option ||
           fail_usage(error, "say where to write it, with -o PATH, or -o - for standard output");
}

static bool run_export(Invocation *call, GError **error)
{
    Export export = {.call = call,
                     .choice = choice,
                     .slices = DEFAULT_SLICES,
                     .max_size = DEFAULT_MAX_SIZE,
                     .all_sources = all_sources_option};
    int kind = choose_kind(call->args[0], error);
    if (kind < 0 || !check_options(kind, &export, error))
        return false;
    if (!(kinds[kind].takes & JOINED))
        call->takes &= ~TAKES_JOINED;
    if (!joined_open_chosen(call, error) || !kinds[kind].need(call, error))
        return false;
    g_autoptr(Scope) scope = scope_load(call, error);
    g_autoptr(Output) output = scope ? output_open(output_option, error) : NULL;
    if (!output)
        return false;
    export.scope = scope;
    export.profile = scope->profile;
    export.out = output->stream;
    return kinds[kind].write(&export, error) && output_commit(output, error);
}

const Command export_command = {
    .name = "export",
    .arguments = "KIND -o PATH",
    .summary = "write a run for callgrind_annotate, genhtml, BOLT and other tools",
    .help = "Kinds:\n"
            "  callgrind  costs by instruction and line; with tbemu -calls, also the call graph\n"
            "  folded     stacks for flame graphs; needs tbemu -calls\n"
            "  lcov       line, function and branch coverage; needs DWARF\n"
            "  bolt       an .fdata profile of the main program or --module\n"
            "  bbv        SimPoint's basic-block vectors; needs tbemu -bbv N\n"
            "  perfetto   a timeline of functions for ui.perfetto.dev; needs tbemu "
            "-pt\n\n" PT_WINDOW_HELP,
    .examples = "  tbstats export callgrind -o callgrind.out && callgrind_annotate callgrind.out\n"
                "  tbstats export lcov --run all -o all.info && genhtml all.info -o coverage\n"
                "  tbstats export perfetto -o trace.json --from +10ms --to +20ms",
    .takes = TAKES_STORE | TAKES_RUN | TAKES_JOINED,
    .min_args = 1,
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
             "the file, or - for standard output", "PATH"},
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            {"all-sources", 0, 0, G_OPTION_ARG_NONE, &all_sources_option,
             "lcov: also source files that are not on this machine", NULL},
            {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &size_option,
             "folded: merge small calls to fit (default 32M; 0 for never)", "SIZE"},
            {"slices", 0, 0, G_OPTION_ARG_FILENAME, &slices_option,
             "perfetto: only the N longest calls (default 500000)", "N"},
            PT_TID_OPTION(choice),
            PT_WINDOW_OPTIONS(choice),
            G_OPTION_ENTRY_NULL,
        },
    .run = run_export,
};
