/* The part of a digest that says where direct edges led, and how often they were taken. */
#include "base/large.h"
#include "store/save/digest.h"

uint32_t digest_block_at(const DigestWork *work, const SortKey *keys, uint64_t key, size_t source)
{
    const ProfileTranslation *translations = work->profile->translations;
    size_t count = work->profile->translation_count;
    size_t low = sort_count_below(keys, count, key);
    if (low == count || keys[low].key != key)
        return 0;

    for (size_t high = sort_count_below(keys, count, key + 1); high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(keys[middle].index <= source ? &low : &high) = middle;
    }
    size_t found = keys[low].index;
    if (translations[found].invalidated && work->invalidated_at[found] < translations[source].id &&
        low + 1 < count && keys[low + 1].key == key)
        found = keys[low + 1].index;
    return translations[found].block + 1;
}

static const SortKey *by_pc(DigestWork *work)
{
    if (work->by_pc)
        return work->by_pc;
    work->by_pc = g_new(SortKey, work->profile->translation_count);
    size_t count = 0;
    for (size_t place = 0; place < recording_count(work->recording, REC_ENTRY_REGION); place++) {
        const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
        for (uint32_t i = 0; i < region->translation_count; i++, count++)
            work->by_pc[count] = (SortKey){region->translations[i].pc, count};
    }
    sort_keys(work->by_pc, count);
    return work->by_pc;
}

/* The id of the only block at `place`, or 0. It is sought outwards from the block `near`. */
static uint32_t only_block_at(const DigestWork *work, uint64_t place, size_t near)
{
    const uint64_t *places = work->places;
    size_t count = work->profile->block_count;
    size_t low = near;
    size_t high = near + 1;
    for (size_t step = 2; low && places[low] > place; step *= 4) {
        high = low;
        low -= MIN(step, low);
    }
    for (size_t step = 2; high < count && places[high] <= place; step *= 4) {
        low = high;
        high = MIN(high + step, count);
    }
    for (size_t length = high - low; length > 1; length -= length / 2)
        low += places[low + length / 2] <= place ? length / 2 : 0;
    return places[low] == place && (!low || places[low - 1] != place) ? low + 1 : 0;
}

/* A direct edge nearly always stays in its module, whose addresses hold in every process. */
uint32_t digest_edge_target(DigestWork *work, size_t place, const RecEdgePart *edge)
{
    const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
    size_t first = work->first_translation[place];
    if (edge->to != REC_OUTSIDE)
        return work->profile->translations[first + edge->to].block + 1;
    size_t source = first + edge->from;
    uint64_t distance = edge->target - region->translations[edge->from].pc;
    uint32_t from = work->profile->translations[source].block;
    uint32_t block = only_block_at(work, work->places[from] + distance, from);
    if (!block)
        block = digest_block_at(work, work->by_place, work->places[from] + distance, source);
    return block ? block : digest_block_at(work, by_pc(work), edge->target, source);
}

static void add_edge(Digest *digest, uint32_t source, DigestEdge edge)
{
    DigestEdge *edges = (DigestEdge *)digest->edges->data;
    enum { MOST_COMPARED = 64 }; /* a rewritten target is seldom seen again after so many others */
    uint32_t at = digest->first_edge[source];
    for (int compared = 0; at && compared < MOST_COMPARED; at = edges[at].next, compared++) {
        if (edges[at].target == edge.target && edges[at].kind == edge.kind) {
            edges[at].count += edge.count;
            return;
        }
    }
    edge.next = digest->first_edge[source];
    digest->first_edge[source] = digest->edges->len;
    g_array_append_val(digest->edges, edge);
}

static void add_region_edges(DigestWork *work, size_t place)
{
    const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
    const uint64_t *counts = work->edge_counts + work->first_edge_count[place];
    const ProfileTranslation *translations =
        &work->profile->translations[work->first_translation[place]];
    for (uint32_t i = 0; i < region->edge_count; i++) {
        const RecEdgePart *edge = &recording_edges(region)[i];
        uint64_t count = counts[i];
        if (edge->from == REC_OUTSIDE || edge->kind == REC_EDGE_ENTRY)
            continue;
        uint32_t source = translations[edge->from].block;
        if (edge->kind >= REC_EDGE_INDIRECT_JUMP) {
            work->profile->blocks[source].indirect = edge->kind;
        } else if (count) {
            uint32_t target = digest_edge_target(work, place, edge);
            add_edge(work->digest, source, (DigestEdge){count, target, 0, edge->kind});
            if (target && edge->kind == REC_EDGE_CALL)
                work->called[target - 1] = true;
        }
    }
    if (region->promoted)
        digest_region(work, place, counts);
}

void digest_prepare_edges(DigestWork *work)
{
    size_t regions = recording_count(work->recording, REC_ENTRY_REGION);
    size_t edges = 0;
    work->first_edge_count = g_new(size_t, regions);
    for (size_t place = 0; place < regions; place++) {
        const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
        work->first_edge_count[place] = edges;
        edges += region->edge_count;
    }
    /* Room for them all, so that the array is never copied. */
    work->digest->edges =
        g_array_set_size(g_array_sized_new(false, false, sizeof(DigestEdge), edges + 1), 1);
    work->edge_counts = large_new0(uint64_t, edges);
}

void digest_edges(DigestWork *work)
{
    work->called = g_new0(bool, work->profile->block_count);
    work->digest->first_edge = g_new0(uint32_t, work->profile->block_count);
    for (size_t place = 0; place < recording_count(work->recording, REC_ENTRY_REGION); place++)
        add_region_edges(work, place);
    g_clear_pointer(&work->first_edge_count, g_free);
    g_clear_pointer(&work->edge_counts, g_free);
}
