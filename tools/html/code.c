/* What a function on the page opens to: its source, and its blocks' guest and host code. */
#include "tools/html/html.h"

#include "base/sort.h"
#include "tools/analysis/block_code.h"
#include "tools/analysis/line_tree.h"
#include "tools/analysis/source_cells.h"
#include "tools/cli/progress.h"

#include <inttypes.h>

enum {
    SOURCE_PERCENT = 40, /* the most of the room that source listings take */
    LONGEST_GAP = 8,     /* of lines with no code, that is listed to keep the source readable */
    /* Bytes that a block is expected to take, on the low side: */
    BYTES_PER_BLOCK = 80,
    BYTES_PER_GUEST_INSN = 30,
    BYTES_PER_HOST_INSN = 12,
};

static const char *line_text(const Page *page, uint32_t module, const char *path, int line)
{
    return page->with_source && path ? sources_text(page->sources, module, path, line) : NULL;
}

/* Starts [line, text. */
static void open_line(GString *out, int line, const char *text)
{
    g_autofree char *spaced = text ? source_spaced(text) : NULL;
    html_put(out, "[%d", line);
    html_short_text(out, spaced);
}

/* --- Source --- */

static void add_gap(GString *out, const Page *page, uint32_t module, const SourcePlace *from,
                    int to)
{
    for (int line = from->line + 1; line < to && to - from->line <= LONGEST_GAP + 1; line++) {
        const char *text = line_text(page, module, from->path, line);
        if (text) {
            open_line(out, line, text);
            g_string_append_c(out, ']');
        }
    }
}

/* A list of {file, inlined, lines}. A line with code goes on: executions, retired, samples, and
 * such a list of what was inlined there. */
static void add_lines(GString *out, const Page *page, uint32_t module, const LineTree *tree)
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
        open_line(out, place->line, line_text(page, module, place->path, place->line));
        html_count(out, node->executions);
        html_count(out, node->retired);
        html_count(out, node->samples);
        add_lines(out, page, module, node);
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

/* A list for each function, which is empty if it has no lines and null if they had no room. */
static void add_sources(GString *out, const Page *page, const GPtrArray *functions, size_t room)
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
            add_lines(out, page, function->module, tree);
            if (out->len > end)
                html_text(g_string_truncate(out, start), NULL);
        }
        progress_update(&progress, i);
    }
    g_string_append_c(out, ']');
}

/* --- Blocks --- */

/* [line, text, file] where the line differs from `last`, else null. */
static void add_place(GString *out, const Page *page, uint32_t module, uint64_t address,
                      SourcePlace *last)
{
    SourcePlace place;
    if (!sources_find(page->sources, module, address, &place) ||
        (place.path == last->path && place.line == last->line)) {
        html_text(out, NULL);
        return;
    }
    g_autofree char *file = g_path_get_basename(place.path);
    const char *text = line_text(page, module, place.path, place.line);
    open_line(out, place.line, text ? text + strspn(text, " \t") : NULL);
    html_short_text(out, file);
    g_string_append_c(out, ']');
    *last = place;
}

/* Each line is its text, or [text, role] if it is not for an op. Cold code is left out. */
static void add_host_code(GString *out, const BlockCode *code, unsigned insn)
{
    html_put(out, "[");
    for (unsigned i = 0; i < code->host->len; i++) {
        const HostLine *line = &g_array_index(code->host, HostLine, i);
        if (line->span.cold || block_code_insn_of(code, line) != insn)
            continue;
        if (line->span.role == REC_ROLE_OP) {
            html_text(out, line->text);
        } else {
            html_put(out, "[");
            html_text(out, line->text);
            html_put(out, "\"%s\"]", listing_role_name(line->span.role));
        }
    }
    g_string_append_c(out, ']');
}

typedef struct {
    const ProfileBlock *block;
    uint32_t function; /* its index among those on the page */
    char *json;
} Listed;

static void clear_listed(void *listed)
{
    g_free(((Listed *)listed)->json);
}

/* [id, function, addr, executions, retired, samples, host_bytes, cold_bytes, instructions], where
 * an instruction is [offset, text, samples, place, host code]. */
static bool render_block(const Page *page, CodeReader *reader, Listed *listed, GError **error)
{
    const Profile *profile = page->scope->profile;
    const ProfileBlock *block = listed->block;
    const ProfileTranslation *best = &profile->translations[block->best];
    g_autoptr(BlockCode) code = block_code_read(reader, best, error);
    if (!code)
        return false;
    GString *out = g_string_new(NULL);
    html_put(out, "[%td,%u,\"0x%" PRIx64 "\"", block - profile->blocks + 1, listed->function,
             block->address);
    html_put(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%u,%u,[", block->executions, block->retired,
             block->samples, best->metrics.host_bytes, best->metrics.cold_bytes);
    SourcePlace last = {0};
    for (unsigned i = 0; i < code->insn_count; i++) {
        const ProfileInsn *insn = &code->insns[i];
        html_put(out, "[%" PRIu64, insn->address - block->address);
        html_text(out, code->guest[i]);
        html_count(out, insn->samples);
        add_place(out, page, profile_function_of(profile, block)->module, insn->address, &last);
        add_host_code(out, code, i);
        g_string_append_c(out, ']');
    }
    listed->json = g_string_free(g_string_append(out, "]]"), false);
    return true;
}

/* The greater of its shares of instructions and of time, in 2^-62ths. One sample alone may be
 * chance, and counts for nothing. */
static uint64_t heat_of(const Scope *scope, const ProfileBlock *block)
{
    double retired = (double)block->retired / (double)MAX(scope->run_retired, 1);
    double time = (double)(MAX(block->samples, 1) - 1) / (double)MAX(scope->run_samples, 1);
    return (uint64_t)(MAX(retired, time) * 0x1p62);
}

/* Adds the function's blocks, with keys that sort its hottest among those of all functions, and
 * the others after those. */
static void offer_blocks(const Scope *scope, const ProfileFunction *function, uint32_t number,
                         GArray *offers, GArray *keys)
{
    const Profile *profile = scope->profile;
    const ProfileBlock *end = profile->blocks + profile->block_count;
    const ProfileBlock *block =
        profile->blocks + profile_first_block(profile, function->module, function->address);
    size_t hottest = keys->len;
    for (; block < end && profile_function_of(profile, block) == function; block++) {
        if (!scope_has_block(scope, block))
            continue;
        SortKey key = {~heat_of(scope, block), offers->len};
        g_array_append_vals(offers, &(Listed){block, number, NULL}, 1);
        g_array_append_val(keys, key);
        if (key.key < g_array_index(keys, SortKey, hottest).key)
            hottest = keys->len - 1;
    }
    if (hottest < keys->len)
        g_array_index(keys, SortKey, hottest).key &= INT64_MAX;
}

/* An array of Listed that is likely to more than fill the room, the most wanted first. */
static GArray *choose_blocks(const Scope *scope, const GPtrArray *functions, size_t room)
{
    g_autoptr(GArray) offers = g_array_new(false, false, sizeof(Listed));
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(SortKey));
    for (unsigned i = 0; i < functions->len; i++)
        offer_blocks(scope, functions->pdata[i], i, offers, keys);
    sort_keys((SortKey *)(void *)keys->data, keys->len);

    GArray *chosen = g_array_new(false, false, sizeof(Listed));
    g_array_set_clear_func(chosen, clear_listed);
    for (size_t i = 0, size = 0; i < keys->len && size < room; i++) {
        const Listed *offer = &g_array_index(offers, Listed, g_array_index(keys, SortKey, i).index);
        const ProfileTranslation *best = &scope->profile->translations[offer->block->best];
        g_array_append_vals(chosen, offer, 1);
        size += BYTES_PER_BLOCK + BYTES_PER_GUEST_INSN * offer->block->guest_insns +
                BYTES_PER_HOST_INSN * best->metrics.host_insns;
    }
    return chosen;
}

/* In order of translation, so that each compressed frame of the store is unpacked once. */
static bool render_blocks(const Page *page, GArray *chosen, GError **error)
{
    g_autoptr(CodeReader) reader =
        code_reader_new(page->call->store, page->call->run, page->scope->profile, error);
    if (!reader)
        return false;
    g_autofree SortKey *order = g_new(SortKey, chosen->len);
    for (size_t i = 0; i < chosen->len; i++)
        order[i] = (SortKey){g_array_index(chosen, Listed, i).block->best, i};
    sort_keys(order, chosen->len);
    g_auto(Progress) progress = progress_start("listing code", chosen->len);
    for (size_t i = 0; i < chosen->len; i++) {
        if (!render_block(page, reader, &g_array_index(chosen, Listed, order[i].index), error))
            return false;
        progress_update(&progress, i);
    }
    return true;
}

bool html_add_code(const Page *page, const GPtrArray *functions, size_t room, GError **error)
{
    GString *out = page->data;
    size_t end = out->len + room;
    html_put(html_key(out, "code"), "{");
    html_put(html_key(out, "withSource"), page->with_source ? "true" : "false");
    add_sources(html_key(out, "sources"), page, functions, room / 100 * SOURCE_PERCENT);

    g_autoptr(GArray) chosen = choose_blocks(page->scope, functions, end - MIN(end, out->len));
    if (!render_blocks(page, chosen, error))
        return false;
    html_put(html_key(out, "blocks"), "[");
    for (unsigned i = 0; i < chosen->len; i++) {
        const char *json = g_array_index(chosen, Listed, i).json;
        if (out->len + strlen(json) > end)
            break;
        html_put(out, "%s", json);
    }
    g_string_append(out, "]}");
    return true;
}
