/* The page's data for the coverage curve and the flame graph. */
#include "tools/html/html.h"

#include "base/sort.h"
#include "store/profile/calls.h"
#include "tools/analysis/ranking.h"

#include <inttypes.h>

enum {
    POINT_SPACING = 24, /* the ranks of a curve's points grow by one part in this */
    MOST_FRAMES = 8000,
    FLAME_ROOM = 800 * 1000, /* bytes */
};

static const unsigned landmarks[] = {50, 90, 99}; /* percentages */

/* Takes the array of Ranked. `points` are [rank, retired so far], and `covers` are [percentage, the
 * fewest rows that make it up]. */
static void add_curve(GString *out, GArray *ranked)
{
    g_autoptr(GArray) rows = ranked;
    g_autofree SortKey *order = g_new(SortKey, rows->len);
    uint64_t total = 0;
    size_t count = 0;
    for (size_t i = 0; i < rows->len; i++) {
        uint64_t retired = g_array_index(rows, Ranked, i).retired;
        if (retired)
            order[count++] = (SortKey){~retired, i};
        total += retired;
    }
    sort_keys(order, count);

    g_autoptr(GString) points = g_string_new(NULL);
    g_autoptr(GString) covers = g_string_new(NULL);
    const unsigned *landmark = landmarks;
    uint64_t sum = 0;
    for (size_t rank = 1, next = 1; rank <= count; rank++) {
        sum += ~order[rank - 1].key;
        for (; landmark < landmarks + G_N_ELEMENTS(landmarks) &&
               100.0L * sum >= (long double)*landmark * total;
             landmark++) {
            html_put(covers, "[%u,%zu]", *landmark, rank);
            next = rank;
        }
        if (rank == next || rank == count) {
            html_put(points, "[%zu,%" PRIu64 "]", rank, sum);
            next += 1 + rank / POINT_SPACING;
        }
    }
    html_put(out, "{\"points\":[%s],\"covers\":[%s]}", points->str, covers->str);
}

void html_add_coverage(const Page *page)
{
    GString *out = page->data;
    if (!page->scope->profile->retired)
        return;
    html_put(html_key(out, "coverage"), "{");
    add_curve(html_key(out, "functions"), rank_functions(page->scope));
    add_curve(html_key(out, "blocks"), rank_blocks(page->scope));
    g_string_append_c(out, '}');
}

/* --- The flame graph --- */

/* The least inclusive cost at which few enough nodes are left. No node costs more than its parent,
 * so those form a tree. */
static uint64_t least_shown(const CallTree *tree)
{
    if (tree->node_count <= MOST_FRAMES)
        return 1;
    g_autofree SortKey *order = g_new(SortKey, tree->node_count);
    for (size_t i = 0; i < tree->node_count; i++)
        order[i] = (SortKey){~tree->nodes[i].inclusive, i};
    sort_keys(order, tree->node_count);
    return ~order[MOST_FRAMES].key + 1;
}

static void add_name(GString *out, const Page *page, const ProfileFunction *function)
{
    html_put(out, "[");
    html_name(page, out, function->name);
    html_short_text(out, page->scope->profile->modules[function->module].name);
    html_put(out, "\"0x%" PRIx64 "\"]", function->address);
}

/* The nodes that cost at least `least`. A frame is [parent, function, calls, retired, inclusive],
 * and a function [name, module, addr]. Both are numbered from 1, and frame 0 is the root. */
static void add_frames(GString *out, const Page *page, const CallTree *tree, uint64_t least)
{
    const Profile *profile = page->scope->profile;
    g_autofree uint32_t *frame_numbers = g_new0(uint32_t, tree->node_count);
    g_autofree uint32_t *function_numbers = g_new0(uint32_t, profile->function_count);
    g_autoptr(GString) frames = g_string_new(NULL);
    g_autoptr(GString) functions = g_string_new(NULL);
    uint32_t frame_count = 0;
    uint32_t function_count = 0;
    size_t left_out = 0;
    for (size_t i = 1; i < tree->node_count; i++) {
        const CallNode *node = &tree->nodes[i];
        if (node->inclusive < least) {
            left_out += node->inclusive != 0;
            continue;
        }
        if (!function_numbers[node->function]) {
            function_numbers[node->function] = ++function_count;
            add_name(functions, page, &profile->functions[node->function]);
        }
        frame_numbers[i] = ++frame_count;
        html_put(frames, "[%u,%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", frame_numbers[node->parent],
                 function_numbers[node->function], node->calls, node->retired, node->inclusive);
    }
    html_put(out,
             "{\"total\":%" PRIu64 ",\"least\":%" PRIu64
             ",\"leftOut\":%zu,\"functions\":[%s],\"frames\":[%s]}",
             tree->nodes[0].inclusive, least, left_out, functions->str, frames->str);
}

bool html_add_flame(const Page *page, GError **error)
{
    const Scope *scope = page->scope;
    if (!scope->profile->config.calls)
        return true;
    g_autoptr(CallTree) tree = call_tree_load(page->call->store, scope->profile,
                                              scope->narrowed ? scope->threads : NULL, error);
    if (!tree)
        return false;
    GString *out = html_key(page->data, "flame");
    size_t start = out->len;
    uint64_t least = least_shown(tree);
    do {
        add_frames(g_string_truncate(out, start), page, tree, least);
        least *= 2;
    } while (out->len - start > FLAME_ROOM);
    return true;
}
