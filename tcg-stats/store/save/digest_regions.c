/* The part of a digest that says why code was fast or slow: promoted regions with their edges, and
 * what the dispatcher did. */
#include "store/save/digest.h"

/* Edges come in the order of their translations. Any other, in a damaged recording, is skipped, as
 * it would give a row the key of an earlier one. */

static bool counts_failed_guards(const RecEdgePart *edges, uint32_t index)
{
    return index && edges[index].kind >= REC_EDGE_INDIRECT_JUMP &&
           edges[index - 1].kind == edges[index].kind && edges[index - 1].from == edges[index].from;
}

void digest_dispatches(DigestWork *work, const RecRegionEntry *region, const uint64_t *edge_counts,
                       const uint64_t *counters, Dispatches *total)
{
    const RecEdgePart *edges = recording_edges(region);
    int latest = REC_OUTSIDE;
    for (uint32_t i = 0; i < region->edge_count; i++) {
        if (edges[i].kind < REC_EDGE_INDIRECT_JUMP || edges[i].from <= latest)
            continue;
        latest = edges[i].from;
        uint32_t first = region->translations[edges[i].from].misses;
        bool returns = edges[i].kind == REC_EDGE_RETURN;
        bool guarded = i + 1 < region->edge_count && counts_failed_guards(edges, i + 1);
        Dispatches counts = {
            .table_misses = first ? counters[first + REC_TABLE_MISSES] : 0,
            .wrong_returns = first && returns ? counters[first + REC_WRONG_RETURNS] : 0,
            .failed_guards = guarded ? edge_counts[i + 1] : 0,
        };
        unsigned figure = 0;
#define X(name) \
    digest_count(work, COUNT_DISPATCHES, region->first_id + latest, figure++, counts.name);
        DISPATCH_COUNTS(X)
#undef X
        dispatches_add(total, &counts);
    }
}

void digest_region(DigestWork *work, size_t place, const uint64_t *edge_counts)
{
    const RecRegionEntry *entry = recording_item(work->recording, REC_ENTRY_REGION, place);
    const RecLayoutEntry *layout =
        recording_find(work->recording, REC_ENTRY_LAYOUT, entry->first_id);
    if (!layout || layout->member_count != entry->translation_count)
        return;
    ProfileRegion region = {.id = entry->first_id,
                            .blocks = entry->translation_count,
                            .ended_by = layout->ended_by,
                            .entries = entry->edge_count ? edge_counts[0] : 0,
                            .members = layout->members};
    const RecEdgePart *parts = recording_edges(entry);
    int latest = 0;
    for (uint32_t i = 0; i < entry->edge_count; i++) {
        const RecEdgePart *part = &parts[i];
        if (part->from < latest || !edge_counts[i] || counts_failed_guards(parts, i))
            continue;
        latest = part->from;
        RegionEdge edge = {
            .translation = region.id + part->from,
            .target = part->target ? digest_edge_target(work, place, part) : 0,
            .member = part->to == REC_OUTSIDE ? 0 : region.id + part->to,
            .kind = part->kind,
            .limit = part->limit,
            .count = edge_counts[i],
        };
        region.side_exits += region_edge_is_side_exit(&edge) ? edge.count : 0;
        g_array_append_val(work->digest->region_edges, edge);
    }
    g_array_append_val(work->digest->regions, region);
}
