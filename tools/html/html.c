/* tbstats html: a run, a suite or a comparison as one page that needs no other file and no network.
 */
#include "tools/html/html.h"

#include "base/version.h"
#include "tools/cli/output.h"
#include "tools/commands/tables.h"

/* Defines `name` as the text of the files, one after the other. */
#define FROM(file) ".incbin \"tools/page/" file "\"\n"
#define EMBED(name, files)                                                        \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection\n"); \
    extern const char(name)[]

EMBED(page_frame, FROM("page.html"));
EMBED(page_style, FROM("page.css"));
#define SHARED_SCRIPTS \
    FROM("basics.js")  \
    FROM("tip.js")     \
    FROM("address.js") \
    FROM("places.js")  \
    FROM("tables.js") FROM("block.js") FROM("source.js") FROM("frame.js") FROM("instructions.js")
EMBED(run_script, SHARED_SCRIPTS FROM("function.js") FROM("plots.js") FROM("flame.js")
                      FROM("translation.js") FROM("vectors.js") FROM("trace.js") FROM("report.js"));
EMBED(suite_script, SHARED_SCRIPTS FROM("suite.js"));
EMBED(comparison_script, SHARED_SCRIPTS FROM("comparison.js"));

typedef struct {
    bool (*gather)(const Page *page, GError **error);
    const char *script;
} Kind;

static const Kind one_run = {html_gather, run_script};
static const Kind suite = {html_gather_suite, suite_script};
static const Kind comparison = {html_gather_comparison, comparison_script};

static char *output_option;
static gboolean no_source_option;

/* As a content security policy names a script. The caller frees it. */
static char *hash_of(const char *text)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* The frame holds each of these words once, in this order. */
static void write_page(FILE *stream, const char *data, const char *script)
{
    g_autofree char *hash = hash_of(script);
    const char *const fillings[][2] = {
        {"@HASH@", hash}, {"@STYLE@", page_style}, {"@DATA@", data}, {"@SCRIPT@", script}};
    const char *rest = page_frame;
    for (size_t i = 0; i < G_N_ELEMENTS(fillings); i++) {
        const char *word = strstr(rest, fillings[i][0]);
        fwrite(rest, 1, word - rest, stream);
        fputs(fillings[i][1], stream);
        rest = word + strlen(fillings[i][0]);
    }
    fputs(rest, stream);
}

static bool run_html(Invocation *call, GError **error)
{
    if (!output_option)
        return fail_usage(error, "html needs -o FILE, such as -o report.html");
    bool compares = call->arg_count > 0;
    if (call->arg_count == 1)
        return fail_usage(
            error,
            "html: unexpected argument '%s'; a store goes after -i, and a comparison takes two",
            call->args[0]);
    if (compares && call->which_run)
        return fail_usage(error, "name the runs of a comparison as STORE@RUN");
    g_autoptr(Output) output = output_open(output_option, error);
    g_autoptr(Scope) scope = output && !compares ? scope_load(call, error) : NULL;
    g_autoptr(Vectors) vectors = scope ? vectors_load(call, scope, error) : NULL;
    if (!output || (!compares && !vectors))
        return false;
    g_autoptr(Sources) sources = scope ? sources_new(scope->profile, call->run->sysroot) : NULL;
    g_autoptr(GString) data = g_string_new("{");
    g_autoptr(WholeNames) names = whole_names_new();
    g_autofree bool *named_blocks = g_new0(bool, scope ? scope->profile->block_count : 0);
    const Page page = {call, scope, sources, vectors, !no_source_option, data, names, named_blocks};
    const Kind *kind = compares ? &comparison : call->joined ? &suite : &one_run;
    html_text(html_key(data, "version"), TCG_STATS_VERSION);
    if (!kind->gather(&page, error))
        return false;
    html_add_warnings(&page);
    write_page(output->stream, g_string_append_c(data, '}')->str, kind->script);
    return output_commit(output, error);
}

const Command html_command = {
    .name = "html",
    .arguments = "[A B] -o FILE",
    .summary = "write a run, a suite or a comparison as one offline web page",
    .help = "The page needs no other file and no network. It stays under 5 MB by keeping the\n"
            "hottest code, and says what it left out. It has a flame graph if the run was\n"
            "recorded with -calls, and the trace's report if with -pt.\n\n"
            "It quotes the source of the code that ran, unless --no-source is given.\n\n"
            "With --run all it is the page of a suite. Given A and B, as `tbstats diff` takes\n"
            "them, it compares two runs or two suites.",
    .examples = "  tbstats html -o report.html\n"
                "  tbstats html --run all -o suite.html\n"
                "  tbstats html old.db new.db -o change.html\n"
                "  tbstats html --run baseline --process cc1 --no-source -o cc1.html",
    .takes = TAKES_STORE | TAKES_RUN | TAKES_JOINED,
    .max_args = 2,
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
             "the page, or - for standard output", "FILE"},
            {"no-source", 0, 0, G_OPTION_ARG_NONE, &no_source_option,
             "give line numbers, but not the lines' text", NULL},
            SOURCES_OPTION,
            SCOPE_THREAD_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_html,
};
