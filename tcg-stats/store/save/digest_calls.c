/* The part of a digest that -calls and -bbv add: indirect edges, call trees and intervals. */
#include "base/bytes.h"
#include "store/save/digest.h"

/* A place in the recording as a digest_place. */
static uint64_t convert_place(const DigestWork *work, uint64_t place)
{
    return digest_place(digest_module(work, place >> REC_ADDRESS_BITS), place % rec_place(1, 0));
}

/* The stretches of a list, which can be most of a recording, are each read once. */
static const void *pass_stretch(const Recording *recording, unsigned list, size_t place)
{
    enum { STRETCHES_AT_ONCE = 64 };
    if ((place + 1) % STRETCHES_AT_ONCE == 0)
        recording_shrink(recording);
    return recording_stretch(recording, list, place);
}

/* --- Indirect edges --- */

/* Adds a key of the source block's index and the target's id, with the count. */
static void list_route(const DigestWork *work, const RecRoute *route, CountSums *sums)
{
    const Profile *profile = work->profile;
    const ProfileTranslation *source =
        route->count ? profile_translation(profile, route->translation) : NULL;
    if (!source || !profile->blocks[source->block].indirect)
        return;
    uint64_t place = convert_place(work, route->function + (route->offset >> 1));
    uint32_t target = digest_block_at(work, work->by_place, place, source - profile->translations);
    count_sums_add(sums, (uint64_t)source->block << 32 | target, route->count);
}

void digest_indirect_edges(DigestWork *work)
{
    const Profile *profile = work->profile;
    const GArray *stretches = work->recording->lists[REC_LIST_ROUTES];
    CountSums sums = {0};
    for (size_t i = 0; i < stretches->len; i++) {
        const RecRoute *routes = pass_stretch(work->recording, REC_LIST_ROUTES, i);
        for (size_t k = 0; k < g_array_index(stretches, SortKey, i).index / sizeof *routes; k++)
            list_route(work, &routes[k], &sums);
    }
    g_autoptr(GArray) list = count_sums_take(&sums);
    Digest *digest = work->digest;
    for (size_t i = 0; i < list->len; i++) {
        const SortKey *route = &g_array_index(list, SortKey, i);
        uint32_t source = route->key >> 32;
        DigestEdge edge = {route->index, (uint32_t)route->key, digest->first_edge[source],
                           profile->blocks[source].indirect};
        if (edge.target && edge.kind == REC_EDGE_INDIRECT_CALL)
            work->called[edge.target - 1] = true;
        digest->first_edge[source] = digest->edges->len;
        g_array_append_val(digest->edges, edge);
    }
}

/* --- Call trees --- */

enum { CACHED_FUNCTIONS = 1 << 14, LONGEST_NODE = 4 * BYTES_LONGEST_LEB128 };

typedef struct {
    const DigestWork *work;
    const SortKey *stretches; /* see REC_LIST_CALL_NODES */
    size_t *first_node;       /* by stretch */
    SortKey *functions;       /* by digest_place */
    SortKey cache[CACHED_FUNCTIONS];
} Trees;

/* The id of the function at a place in the recording, or 0 if none of its code ran. */
static uint32_t function_id(Trees *trees, uint64_t place)
{
    SortKey *cached = &trees->cache[place / 2 % CACHED_FUNCTIONS];
    if (cached->key != place) {
        const Profile *profile = trees->work->profile;
        uint64_t key = convert_place(trees->work, place);
        size_t id = sort_count_below(trees->functions, profile->function_count, key + 1);
        bool holds = id && key - trees->functions[id - 1].key < profile->functions[id - 1].size;
        *cached = (SortKey){place, holds ? id : 0};
    }
    return cached->index;
}

/* The number of the node with this handle, which is in `stretch` or before it. */
static size_t node_number(const Trees *trees, size_t stretch, uint32_t handle)
{
    uint64_t offset = (uint64_t)handle * REC_CALL_UNIT;
    if (offset < trees->stretches[stretch].key)
        stretch = MAX(sort_count_below(trees->stretches, stretch, offset + 1), 1) - 1;
    return trees->first_node[stretch] +
           (offset - trees->stretches[stretch].key) / sizeof(RecCallNode);
}

/* As call_rows in db/schema.c describes a node. One with a damaged parent becomes the root of no
 * thread. */
static uint8_t *put_node(Trees *trees, size_t stretch, size_t number, const RecCallNode *node,
                         uint8_t *out)
{
    size_t parent = node->parent ? node_number(trees, stretch, node->parent) : number;
    if (parent >= number)
        return bytes_put_leb128(bytes_put_leb128(out, 0),
                                node->parent ? 0 : (uint32_t)node->function);
    out = bytes_put_leb128(out, number - parent);
    out = bytes_put_leb128(out, (uint64_t)function_id(trees, node->function) << 1 |
                                    !!(node->flags & REC_CALL_FOLDED));
    return bytes_put_leb128(bytes_put_leb128(out, node->calls), node->retired);
}

static void pack_stretch(Trees *trees, size_t stretch)
{
    const SortKey *place = &trees->stretches[stretch];
    const RecCallNode *nodes = pass_stretch(trees->work->recording, REC_LIST_CALL_NODES, stretch);
    size_t count = place->index / sizeof *nodes;
    g_autofree uint8_t *start = g_malloc(count * LONGEST_NODE);
    uint8_t *out = start;
    for (size_t i = 0; i < count; i++)
        out = put_node(trees, stretch, trees->first_node[stretch] + i, &nodes[i], out);
    trees->first_node[stretch + 1] = trees->first_node[stretch] + count;
    trees->work->sink->call_nodes(trees->work->sink->context, start, out - start);
}

void digest_call_trees(DigestWork *work)
{
    const Profile *profile = work->profile;
    const GArray *stretches = work->recording->lists[REC_LIST_CALL_NODES];
    if (!stretches->len || !work->sink)
        return;
    g_autofree size_t *first_node = g_new0(size_t, stretches->len + 1);
    g_autofree SortKey *functions = g_new(SortKey, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++)
        functions[i].key =
            digest_place(profile->functions[i].module, profile->functions[i].address);
    g_autofree Trees *trees = g_new0(Trees, 1);
    trees->work = work;
    trees->stretches = (const SortKey *)stretches->data;
    trees->first_node = first_node;
    trees->functions = functions;
    for (size_t i = 0; i < stretches->len; i++)
        pack_stretch(trees, i);
}

/* --- Intervals --- */

/* `blocks` has a block's index and a count in each key; a block may have several. */
static void add_interval(const DigestSink *sink, uint32_t thread, uint32_t number, GArray *blocks)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    uint64_t previous = 0;
    counts_tidy(blocks);
    for (size_t i = 0; i < blocks->len; i++) {
        const SortKey *block = &g_array_index(blocks, SortKey, i);
        bytes_append_leb128(counts, block->key - previous);
        bytes_append_leb128(counts, block->index);
        previous = block->key;
    }
    sink->interval(sink->context, thread, number, counts);
    g_array_set_size(blocks, 0);
}

void digest_intervals(DigestWork *work)
{
    const Recording *recording = work->recording;
    size_t count = work->sink ? recording_count(recording, REC_LIST_INTERVALS) : 0;
    uint32_t number = 0;
    g_autoptr(GArray) blocks = counts_new();
    for (size_t i = 0; i < count; i++) {
        const RecEvent *event = recording_item(recording, REC_LIST_INTERVALS, i);
        const RecEvent *next =
            i + 1 < count ? recording_item(recording, REC_LIST_INTERVALS, i + 1) : NULL;
        const ProfileTranslation *ran = profile_translation(work->profile, event->translation);
        if (ran)
            counts_add(blocks, ran->block, event->count);
        bool goes_on = next && next->thread == event->thread;
        if (blocks->len && (!goes_on || next->position != event->position))
            add_interval(work->sink, event->thread, number++, blocks);
        number = goes_on ? number : 0;
    }
}
