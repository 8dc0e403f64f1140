/* The guest and host code of the page's blocks, and the choice of those that have room. */
#include "tools/html/html.h"

#include "base/sort.h"
#include "tools/analysis/block_code.h"
#include "tools/cli/progress.h"

#include <inttypes.h>

enum {
    SOURCE_PERCENT = 40, /* the most of the room that source listings take */
    /* Bytes that a block is expected to take, on the low side: */
    BYTES_PER_BLOCK = 80,
    BYTES_PER_GUEST_INSN = 30,
    BYTES_PER_HOST_INSN = 12,
};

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
    const char *text = html_line_text(page, module, place.path, place.line);
    html_open_line(out, place.line, text ? text + strspn(text, " \t") : NULL);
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

/* [shape, executions, elements, capacity], or nothing. */
static void add_vector_use(GString *out, const Page *page, const ProfileBlock *block,
                           const ProfileInsn *insn)
{
    if (!vectors_ran(page->vectors))
        return;
    VectorUse use = {0};
    vector_use_add(&use, page->vectors, block, insn);
    if (use.capacity)
        html_put(out, "[\"%s\",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", vector_use_shape(&use).text,
                 use.vector_insns, use.elements, use.capacity);
}

typedef struct {
    const ProfileBlock *block;
    int function; /* its index among those on the page, or -1 */
    char *json;
} Listed;

static void clear_listed(void *listed)
{
    g_free(((Listed *)listed)->json);
}

/* [id, function, addr, executions, retired, samples, host_bytes, cold_bytes, instructions], where
 * an instruction is [offset, text, samples, place, host code], and then any use of vectors. */
static bool render_block(const Page *page, CodeReader *reader, Listed *listed, GError **error)
{
    const Profile *profile = page->scope->profile;
    const ProfileBlock *block = listed->block;
    const ProfileTranslation *best = &profile->translations[block->best];
    g_autoptr(BlockCode) code = block_code_read(reader, best, error);
    if (!code)
        return false;
    GString *out = g_string_new(NULL);
    html_put(out, "[%td,%d,\"0x%" PRIx64 "\"", block - profile->blocks + 1, listed->function,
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
        add_vector_use(out, page, block, insn);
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

typedef struct {
    const Page *page;
    GArray *blocks; /* of Listed */
    GArray *keys;   /* a SortKey for each, the most wanted first once sorted */
} Offers;

static SortKey *key_of(const Offers *offers, size_t index)
{
    return &g_array_index(offers->keys, SortKey, index);
}

/* Puts an offer before all those that are not favoured, however hot they are. */
static void favour(const Offers *offers, size_t index)
{
    key_of(offers, index)->key &= INT64_MAX;
}

/* A block that a table names is favoured, and is struck off the page's list of those. */
static void offer_block(const Offers *offers, size_t index, int function)
{
    const Scope *scope = offers->page->scope;
    const ProfileBlock *block = &scope->profile->blocks[index];
    if (!scope_has_block(scope, block))
        return;
    SortKey key = {~heat_of(scope, block), offers->blocks->len};
    g_array_append_vals(offers->blocks, &(Listed){block, function, NULL}, 1);
    g_array_append_val(offers->keys, key);
    if (offers->page->named_blocks[index])
        favour(offers, key.index);
    offers->page->named_blocks[index] = false;
}

/* Its hottest block is favoured. */
static void offer_function(const Offers *offers, const ProfileFunction *function, int number)
{
    const Profile *profile = offers->page->scope->profile;
    size_t hottest = offers->keys->len;
    for (size_t i = profile_first_block(profile, function->module, function->address);
         i < profile->block_count && profile_function_of(profile, &profile->blocks[i]) == function;
         i++)
        offer_block(offers, i, number);
    for (size_t i = hottest; i < offers->keys->len; i++)
        if ((key_of(offers, i)->key & INT64_MAX) < (key_of(offers, hottest)->key & INT64_MAX))
            hottest = i;
    if (hottest < offers->keys->len)
        favour(offers, hottest);
}

/* An array of Listed that is likely to more than fill the room, the most wanted first. */
static GArray *choose_blocks(const Page *page, const GPtrArray *functions, size_t room)
{
    const Scope *scope = page->scope;
    g_autoptr(GArray) offered = g_array_new(false, false, sizeof(Listed));
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(SortKey));
    const Offers offers = {page, offered, keys};
    for (unsigned i = 0; i < functions->len; i++)
        offer_function(&offers, functions->pdata[i], (int)i);
    for (size_t i = 0; i < scope->profile->block_count; i++)
        if (page->named_blocks[i])
            offer_block(&offers, i, -1);
    sort_keys((SortKey *)(void *)keys->data, keys->len);

    GArray *chosen = g_array_new(false, false, sizeof(Listed));
    g_array_set_clear_func(chosen, clear_listed);
    for (size_t i = 0, size = 0; i < keys->len && size < room; i++) {
        const Listed *offer = &g_array_index(offered, Listed, key_of(&offers, i)->index);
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
    html_sources(page, html_key(out, "sources"), functions, room / 100 * SOURCE_PERCENT);

    g_autoptr(GArray) chosen = choose_blocks(page, functions, end - MIN(end, out->len));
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
