/* An lcov tracefile. A line's count is that of its most-executed instruction, added up over the
 * functions that hold a copy of it. So are its branches, which are told apart by their order. */
#include "base/text.h"
#include "debug/symbols.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/edges.h"
#include "tools/analysis/linkage.h"
#include "tools/analysis/sources.h"
#include "tools/cli/progress.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

typedef struct {
    const char *path;
    int line;
    const char *function; /* that starts on the line; NULL for the line itself, or a branch */
    uint64_t count;       /* of a branch: the times that it fell through */
    unsigned branch;      /* its place among the line's, from 1; or 0 */
    uint64_t taken;
} Fact;

typedef struct {
    const Export *export;
    Sources *sources;
    GArray *facts;
    GStringChunk *names;
    const Decoder *decoder;
    GHashTable *outcomes; /* of Outcomes, by rec_place; NULL if branches are left out */
} Coverage;

typedef struct {
    uint64_t fell, taken;
} Outcomes;

static void add_fact(Coverage *coverage, Fact fact)
{
    g_array_append_val(coverage->facts, fact);
}

static void add_range(uint64_t start, uint64_t end, const SourcePlace *place, void *coverage)
{
    if (start < end)
        add_fact(coverage, (Fact){.path = place->path, .line = place->line});
}

/* A function's line is the outermost one at its entry. */
static bool add_function(Coverage *coverage, uint32_t module, uint64_t address, const char *symbol,
                         uint64_t calls)
{
    SourcePlace frames[SOURCES_MAX_FRAMES];
    unsigned count = sources_frames(coverage->sources, module, address, frames);
    if (count)
        add_fact(coverage, (Fact){.path = frames[count - 1].path,
                                  .line = frames[count - 1].line,
                                  .function = g_string_chunk_insert(coverage->names, symbol),
                                  .count = calls});
    return count > 0;
}

/* --- Branches --- */

/* Several blocks can end in one branch. An edge's kind may be the optimiser's, so its target tells.
 */
static GHashTable *count_outcomes(const Export *export, GError **error)
{
    const Profile *profile = export->profile;
    g_autoptr(GArray) edges = edges_load(export->call->store, profile, error);
    GHashTable *all = edges ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL;
    for (unsigned i = 0; edges && i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        ProfileInsn from = edge_origin(profile, edge->source);
        void *key =
            GSIZE_TO_POINTER(rec_place(profile->functions[from.function].module, from.address));
        Outcomes *outcomes = g_hash_table_lookup(all, key);
        if (!outcomes)
            g_hash_table_insert(all, key, outcomes = g_new0(Outcomes, 1));
        bool fell = edge->target->address == from.address + from.size;
        *(fell ? &outcomes->fell : &outcomes->taken) += edge->count;
    }
    return all;
}

/* The facts from `first` on are the earlier branches of its function. */
static void add_branch(Coverage *coverage, uint32_t module, uint64_t address, unsigned first)
{
    SourcePlace place;
    if (!sources_find(coverage->sources, module, address, &place))
        return;
    Fact fact = {.path = place.path, .line = place.line, .branch = 1};
    for (unsigned i = coverage->facts->len; i-- > first && fact.branch == 1;) {
        const Fact *earlier = &g_array_index(coverage->facts, Fact, i);
        if (earlier->path == fact.path && earlier->line == fact.line)
            fact.branch += earlier->branch;
    }
    const Outcomes *outcomes =
        g_hash_table_lookup(coverage->outcomes, GSIZE_TO_POINTER(rec_place(module, address)));
    fact.count = outcomes ? outcomes->fell : 0;
    fact.taken = outcomes ? outcomes->taken : 0;
    add_fact(coverage, fact);
}

/* The store has only the code that ran, so this reads the file's. */
static void add_branches(Coverage *coverage, uint32_t module, const Linkage *linkage,
                         const Symbol *function)
{
    const uint8_t *code = linkage_code(linkage, function->address, function->size);
    unsigned first = coverage->facts->len;
    for (uint64_t offset = 0; code && offset < function->size;) {
        char text[DECODER_TEXT];
        ProfileInsn insn = {.address = function->address + offset, .bytes = code + offset};
        insn.size = coverage->decoder->disassemble(insn.bytes, function->size - offset,
                                                   insn.address, text, sizeof text);
        if (!insn.size)
            break;
        if (coverage->decoder->class(&insn) == INSN_BRANCH)
            add_branch(coverage, module, insn.address, first);
        offset += insn.size;
    }
}

/* --- Modules --- */

/* Every line and function that could have run, with a count of 0, and every branch. */
static void add_module(Coverage *coverage, uint32_t module)
{
    unsigned before = coverage->facts->len;
    sources_visit_ranges(coverage->sources, module, add_range, coverage);
    if (coverage->facts->len == before)
        return;
    const Export *export = coverage->export;
    g_autoptr(Symbols) symbols =
        symbols_open(export->profile->modules[module].path, export->call->run->sysroot, NULL);
    g_autoptr(Linkage) linkage = coverage->outcomes
                                     ? linkage_open_module(&export->profile->modules[module],
                                                           export->call->run->sysroot, NULL)
                                     : NULL;
    for (size_t i = 0; symbols && i < symbols->count; i++) {
        const Symbol *function = &symbols->functions[i];
        SymbolScratch scratch;
        const char *name = symbols_name(symbols, function, &scratch);
        if (add_function(coverage, module, function->address, name, 0) && linkage)
            add_branches(coverage, module, linkage, function);
    }
}

static void add_counts(Coverage *coverage, const ProfileFunction *function)
{
    g_autoptr(GArray) totals = sources_line_totals(coverage->sources, function);
    for (unsigned i = 0; i < totals->len; i++) {
        const LineTotal *total = &g_array_index(totals, LineTotal, i);
        if (total->path)
            add_fact(coverage,
                     (Fact){.path = total->path, .line = total->line, .count = total->executions});
    }
    add_function(coverage, function->module, function->address, function->symbol, function->calls);
}

/* --- The file --- */

/* Within a source file come its functions by name, then its branches, and then its lines. */
static int compare_facts(const void *left, const void *right)
{
    const Fact *a = left;
    const Fact *b = right;
    if (a->path != b->path)
        return strcmp(a->path, b->path);
    if (a->function || b->function)
        return !a->function ? 1 : !b->function ? -1 : strcmp(a->function, b->function);
    if (!a->branch != !b->branch)
        return a->branch ? -1 : 1;
    return a->line != b->line ? a->line - b->line : (int)(a->branch - b->branch);
}

static void merge_facts(GArray *array)
{
    g_array_sort(array, compare_facts);
    Fact *facts = (Fact *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        if (kept && compare_facts(&facts[kept - 1], &facts[i]) == 0) {
            facts[kept - 1].count += facts[i].count;
            facts[kept - 1].taken += facts[i].taken;
        } else {
            facts[kept++] = facts[i];
        }
    }
    g_array_set_size(array, kept);
}

static void put_function_fact(FILE *out, const char *key, uint64_t number, const Fact *fact)
{
    fprintf(out, "%s:%" PRIu64 ",", key, number);
    text_put_plain(out, fact->function, ",");
    fputc('\n', out);
}

/* Each has two ways, of which the first falls through. Returns the fact after the last. */
static const Fact *put_branches(FILE *out, const Fact *first, const Fact *end)
{
    unsigned hit = 0;
    const Fact *fact = first;
    for (; fact < end && fact->branch; fact++) {
        const uint64_t ways[] = {fact->count, fact->taken};
        for (unsigned way = 0; way < G_N_ELEMENTS(ways); way++) {
            fprintf(out, "BRDA:%d,0,%u,", fact->line, 2 * (fact->branch - 1) + way);
            if (fact->count || fact->taken)
                fprintf(out, "%" PRIu64 "\n", ways[way]);
            else
                fputs("-\n", out);
            hit += ways[way] != 0;
        }
    }
    if (fact > first)
        fprintf(out, "BRF:%td\nBRH:%u\n", 2 * (fact - first), hit);
    return fact;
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
    lines = put_branches(out, lines, end);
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
    return any || fail(error, "the code of %s has no source lines: build it with -g",
                       profile_name(export->profile).text);
}

bool export_lcov(const Export *export, GError **error)
{
    const Profile *profile = export->profile;
    g_autoptr(Sources) sources = sources_new(profile, export->call->run->sysroot);
    g_autoptr(GArray) facts = g_array_new(false, false, sizeof(Fact));
    g_autoptr(GStringChunk) names = g_string_chunk_new(BUFSIZ);
    const Decoder *decoder = decoder_find(export->call->run, error);
    g_autoptr(GHashTable) outcomes = NULL;
    if (export->scope->narrowed)
        command_warn("branches are left out, as they are not counted by process or thread");
    if (!decoder || (!export->scope->narrowed && !(outcomes = count_outcomes(export, error))))
        return false;
    Coverage coverage = {export, sources, facts, names, decoder, outcomes};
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
