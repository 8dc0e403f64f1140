/* An lcov tracefile. A line's count is that of its most-executed instruction, added up over the
 * functions that hold a copy of it. */
#include "base/text.h"
#include "debug/symbols.h"
#include "tools/analysis/sources.h"
#include "tools/cli/progress.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

typedef struct {
    const char *path;
    int line;
    const char *function; /* that starts on the line; NULL for the line itself */
    uint64_t count;
} Fact;

typedef struct {
    const Export *export;
    Sources *sources;
    GArray *facts;
    GStringChunk *names;
} Coverage;

static void add_fact(Coverage *coverage, Fact fact)
{
    g_array_append_val(coverage->facts, fact);
}

static void add_range(uint64_t start, uint64_t end, const SourcePlace *place, void *coverage)
{
    if (start < end)
        add_fact(coverage, (Fact){place->path, place->line, NULL, 0});
}

/* A function's line is the outermost one at its entry. */
static void add_function(Coverage *coverage, uint32_t module, uint64_t address, const char *symbol,
                         uint64_t calls)
{
    SourcePlace frames[SOURCES_MAX_FRAMES];
    unsigned count = sources_frames(coverage->sources, module, address, frames);
    if (count)
        add_fact(coverage, (Fact){frames[count - 1].path, frames[count - 1].line,
                                  g_string_chunk_insert(coverage->names, symbol), calls});
}

/* Every line and function that could have run, with a count of 0. */
static void add_module(Coverage *coverage, uint32_t module)
{
    unsigned before = coverage->facts->len;
    sources_visit_ranges(coverage->sources, module, add_range, coverage);
    if (coverage->facts->len == before)
        return;
    const Export *export = coverage->export;
    g_autoptr(Symbols) symbols =
        symbols_open(export->profile->modules[module].path, export->call->run->sysroot, NULL);
    for (size_t i = 0; symbols && i < symbols->count; i++) {
        SymbolScratch scratch;
        add_function(coverage, module, symbols->functions[i].address,
                     symbols_name(symbols, &symbols->functions[i], &scratch), 0);
    }
}

static void add_counts(Coverage *coverage, const ProfileFunction *function)
{
    g_autoptr(GArray) totals = sources_line_totals(coverage->sources, function);
    for (unsigned i = 0; i < totals->len; i++) {
        const LineTotal *total = &g_array_index(totals, LineTotal, i);
        if (total->path)
            add_fact(coverage, (Fact){total->path, total->line, NULL, total->executions});
    }
    add_function(coverage, function->module, function->address, function->symbol, function->calls);
}

/* Within a file come its functions by name, and then its lines. */
static int compare_facts(const void *left, const void *right)
{
    const Fact *a = left;
    const Fact *b = right;
    if (a->path != b->path)
        return strcmp(a->path, b->path);
    if (a->function || b->function)
        return !a->function ? 1 : !b->function ? -1 : strcmp(a->function, b->function);
    return a->line - b->line;
}

static void merge_facts(GArray *array)
{
    g_array_sort(array, compare_facts);
    Fact *facts = (Fact *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        if (kept && compare_facts(&facts[kept - 1], &facts[i]) == 0)
            facts[kept - 1].count += facts[i].count;
        else
            facts[kept++] = facts[i];
    }
    g_array_set_size(array, kept);
}

static void put_function_fact(FILE *out, const char *key, uint64_t number, const Fact *fact)
{
    fprintf(out, "%s:%" PRIu64 ",", key, number);
    text_put_plain(out, fact->function, ",");
    fputc('\n', out);
}

static void put_file(FILE *out, const Fact *first, const Fact *end)
{
    fputs("TN:\nSF:", out);
    text_put_plain(out, first->path, "");
    fputc('\n', out);
    const Fact *lines = first;
    for (; lines < end && lines->function; lines++)
        put_function_fact(out, "FN", lines->line, lines);
    unsigned hit = 0;
    for (const Fact *fact = first; fact < lines; fact++) {
        put_function_fact(out, "FNDA", fact->count, fact);
        hit += fact->count != 0;
    }
    fprintf(out, "FNF:%td\nFNH:%u\n", lines - first, hit);
    hit = 0;
    for (const Fact *fact = lines; fact < end; fact++) {
        fprintf(out, "DA:%d,%" PRIu64 "\n", fact->line, fact->count);
        hit += fact->count != 0;
    }
    fprintf(out, "LF:%td\nLH:%u\nend_of_record\n", end - lines, hit);
}

/* genhtml stops at a file that it cannot open, as it cannot one whose name had to be escaped. */
static bool is_at_hand(const char *path)
{
    g_autofree char *plain = text_plain(path);
    return g_file_test(plain, G_FILE_TEST_IS_REGULAR);
}

static bool put_files(const Export *export, const GArray *array, GError **error)
{
    const Fact *facts = (const Fact *)array->data;
    const char *missing = NULL;
    unsigned missing_count = 0;
    bool any = false;
    for (unsigned first = 0, end = 0; first < array->len; first = end) {
        while (end < array->len && facts[end].path == facts[first].path)
            end++;
        if (export->all_sources || is_at_hand(facts[first].path)) {
            put_file(export->out, &facts[first], &facts[end]);
            any = true;
        } else if (!missing_count++) {
            missing = facts[first].path;
        }
    }
    if (!any && missing)
        return fail(error,
                    "no source file is here under a name that lcov can hold, such as %s; "
                    "--all-sources lists them anyway",
                    missing);
    if (missing)
        command_warn("source files left out, such as %s: %u; --all-sources keeps them", missing,
                     missing_count);
    return any || fail(error, "the code of run %d has no source lines: build it with -g",
                       export->profile->run);
}

bool export_lcov(const Export *export, GError **error)
{
    const Profile *profile = export->profile;
    g_autoptr(Sources) sources = sources_new(profile, export->call->run->sysroot);
    g_autoptr(GArray) facts = g_array_new(false, false, sizeof(Fact));
    g_autoptr(GStringChunk) names = g_string_chunk_new(BUFSIZ);
    Coverage coverage = {export, sources, facts, names};
    g_auto(Progress) progress = progress_start("reading source lines", profile->function_count);
    uint32_t module = UINT32_MAX;
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        if (!export->scope->functions[i])
            continue;
        if (function->module != module)
            add_module(&coverage, module = function->module);
        add_counts(&coverage, function);
        progress_update(&progress, i);
    }
    merge_facts(facts);
    return put_files(export, facts, error);
}
