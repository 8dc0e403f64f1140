/* The source lines of the page's functions, with their counts and their hottest blocks. */
#include "tools/html/html.h"

#include "tools/analysis/line_tree.h"
#include "tools/analysis/source_cells.h"
#include "tools/cli/progress.h"

enum { LONGEST_GAP = 8 }; /* of lines with no code, that is listed to keep the source readable */

/* --- The hottest block of each line: that in which it retired most, with what was inlined --- */

typedef struct {
    uint32_t block, hottest; /* ids: the block being added up, and the hottest so far */
    uint64_t retired, most;  /* in those two */
} LineBlocks;

static int compare_with_node(const void *place, const void *node)
{
    return sources_compare(place, &(*(LineTree *const *)node)->place);
}

/* Adds an instruction of a block to its line, and to the lines that it was inlined through. */
static void credit_lines(GHashTable *lines, const LineTree *node, const SourcePlace *frames,
                         unsigned count, uint32_t block, uint64_t retired)
{
    while (count--) {
        LineTree **inner = bsearch(&frames[count], node->inner->pdata, node->inner->len,
                                   sizeof(void *), compare_with_node);
        if (!inner)
            return;
        node = *inner;
        LineBlocks *line = g_hash_table_lookup(lines, node);
        if (!line) {
            line = g_new0(LineBlocks, 1);
            g_hash_table_insert(lines, (void *)node, line);
        }
        line->retired = (line->block == block ? line->retired : 0) + retired;
        line->block = block;
        if (line->retired > line->most) {
            line->most = line->retired;
            line->hottest = block;
        }
    }
}

/* A LineBlocks for each node of the function's tree that retired in one of its blocks. */
static GHashTable *find_hottest_blocks(const Page *page, const ProfileFunction *function,
                                       const LineTree *tree)
{
    const Profile *profile = page->scope->profile;
    GHashTable *lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = profile_first_block(profile, function->module, function->address);
         i < profile->block_count && profile_function_of(profile, &profile->blocks[i]) == function;
         i++) {
        ProfileInsn insns[IR_MAX_INSNS];
        profile_block_insns(profile, &profile->blocks[i], insns);
        for (const ProfileInsn *insn = insns; insn < insns + profile->blocks[i].guest_insns;
             insn++) {
            if (!insn->executions || &profile->functions[insn->function] != function)
                continue;
            SourcePlace frames[SOURCES_MAX_FRAMES];
            unsigned count = sources_frames(page->sources, function->module, insn->address, frames);
            credit_lines(lines, tree, frames, count, i + 1, insn->executions);
        }
    }
    return lines;
}

/* --- Lines --- */

const char *html_line_text(const Page *page, uint32_t module, const char *path, int line)
{
    return page->with_source && path ? sources_text(page->sources, module, path, line) : NULL;
}

void html_open_line(GString *out, int line, const char *text)
{
    g_autofree char *spaced = text ? source_spaced(text) : NULL;
    html_put(out, "[%d", line);
    html_short_text(out, spaced);
}

static void add_gap(GString *out, const Page *page, uint32_t module, const SourcePlace *from,
                    int to)
{
    for (int line = from->line + 1; line < to && to - from->line <= LONGEST_GAP + 1; line++) {
        const char *text = html_line_text(page, module, from->path, line);
        if (text) {
            html_open_line(out, line, text);
            g_string_append_c(out, ']');
        }
    }
}

/* A list of {file, inlined, lines}. A line with code goes on: executions, retired, samples, such a
 * list of what was inlined there, the id of its hottest block or 0, and with -model its misses. */
static void add_lines(GString *out, const Page *page, uint32_t module, const LineTree *tree,
                      GHashTable *hottest)
{
    const SourcePlace *before = NULL;
    html_put(out, "[");
    for (unsigned i = 0; i < tree->inner->len; i++) {
        const LineTree *node = tree->inner->pdata[i];
        const SourcePlace *place = &node->place;
        if (before && before->path == place->path && !g_strcmp0(before->inlined, place->inlined)) {
            add_gap(out, page, module, before, place->line);
        } else {
            g_autofree char *inlined = source_brief_name(place->inlined);
            html_put(g_string_append(out, before ? "]}" : ""), "{");
            html_short_text(html_key(out, "file"), place->path);
            html_short_text(html_key(out, "inlined"), inlined);
            html_put(html_key(out, "lines"), "[");
        }
        html_open_line(out, place->line, html_line_text(page, module, place->path, place->line));
        html_count(out, node->executions);
        html_count(out, node->retired);
        html_count(out, node->samples);
        add_lines(out, page, module, node, hottest);
        const LineBlocks *blocks = g_hash_table_lookup(hottest, node);
        html_count(out, blocks ? blocks->hottest : 0);
        for (MissKind kind = 0;
             kind < MISS_KIND_COUNT && model_is_on(&page->scope->profile->config.model); kind++)
            html_count(out, node->misses.of[kind]);
        g_string_append_c(out, ']');
        before = place;
    }
    g_string_append(out, before ? "]}]" : "]");
}

static bool has_lines(const LineTree *tree)
{
    for (unsigned i = 0; i < tree->inner->len; i++)
        if (((const LineTree *)tree->inner->pdata[i])->place.path)
            return true;
    return false;
}

void html_sources(const Page *page, GString *out, const GPtrArray *functions, size_t room)
{
    g_auto(Progress) progress = progress_start("reading source lines", functions->len);
    size_t end = out->len + room;
    html_put(out, "[");
    for (unsigned i = 0; i < functions->len; i++) {
        const ProfileFunction *function = functions->pdata[i];
        g_autoptr(LineTree) tree = line_tree_new(page->sources, page->scope->profile, function);
        size_t start = out->len;
        if (!has_lines(tree)) {
            html_put(out, "[]");
        } else {
            g_autoptr(GHashTable) hottest = find_hottest_blocks(page, function, tree);
            add_lines(out, page, function->module, tree, hottest);
            if (out->len > end)
                html_text(g_string_truncate(out, start), NULL);
        }
        progress_update(&progress, i);
    }
    g_string_append_c(out, ']');
}
