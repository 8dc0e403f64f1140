#include "store/save/save_regions.h"

#include "store/db/rows.h"

static void save_layouts(Store *store, int run, const Digest *digest)
{
    const Profile *profile = digest->profile;
    g_auto(Rows) rows = rows_new(store, "region_rows", run, digest->regions->len);
    for (size_t i = 0; i < digest->regions->len; i++) {
        const ProfileRegion *region = &g_array_index(digest->regions, ProfileRegion, i);
        rows_number(&rows, region->id);
        rows_number(&rows, profile_translation(profile, region->id)->block + 1);
        rows_number(&rows, region->blocks);
        rows_number_if(&rows, profile->config.exec, region->entries);
        rows_number_if(&rows, profile->config.exec, region->side_exits);
        rows_number(&rows, region->ended_by);
        rows_blob(&rows, region->members, region->blocks * sizeof(RecMember));
    }
}

static void save_edges(Store *store, int run, const GArray *edges)
{
    g_auto(Rows) rows = rows_new(store, "region_edge_rows", run, edges->len);
    for (size_t i = 0, number = 0; i < edges->len; i++) {
        const RegionEdge *edge = &g_array_index(edges, RegionEdge, i);
        number = i && edge[-1].translation == edge->translation ? number + 1 : 1;
        rows_number(&rows, edge->translation);
        rows_number(&rows, number);
        rows_number_if(&rows, edge->target, edge->target);
        rows_number_if(&rows, edge->member, edge->member);
        rows_number(&rows, edge->kind);
        rows_number_if(&rows, edge->limit, edge->limit);
        rows_number(&rows, edge->count);
    }
}

static void save_dispatches(Store *store, int run, const GArray *counts)
{
    size_t total = 0;
    for (CountCursor cursor = count_cursor(counts, COUNT_DISPATCHES); count_next(&cursor);)
        total++;
    g_auto(Rows) rows = rows_new(store, "dispatch_rows", run, total);
    for (CountCursor cursor = count_cursor(counts, COUNT_DISPATCHES); count_next(&cursor);) {
        const uint64_t *figure = cursor.figures;
        rows_number(&rows, (int64_t)cursor.subject);
#define X(name) rows_number(&rows, (int64_t)*figure++);
        DISPATCH_COUNTS(X)
#undef X
    }
}

void save_regions(Store *store, int run, const Digest *digest)
{
    save_layouts(store, run, digest);
    save_edges(store, run, digest->region_edges);
    save_dispatches(store, run, digest->counts);
}
