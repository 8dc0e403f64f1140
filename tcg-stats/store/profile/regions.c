#include "store/profile/regions.h"

#include "store/profile/counts.h"

typedef struct {
    Store *store;
    const Profile *profile;
    Regions *regions;
} Loading;

static sqlite3_stmt *select_rows(const Loading *work, const char *columns, const char *table,
                                 const char *order)
{
    return store_query(work->store, "SELECT %s FROM %s WHERE run = %d ORDER BY %s", columns, table,
                       work->profile->run, order);
}

static uint64_t number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column);
}

static bool check(const Loading *work, bool sound)
{
    if (!sound)
        store_fail(work->store, "run %d is damaged", work->profile->run);
    return sound;
}

static void load_regions(const Loading *work)
{
    const Profile *profile = work->profile;
    g_autoptr(sqlite3_stmt) row = select_rows(
        work, "region, blocks, ended_by, entries, side_exits, members", "region_rows", "region");
    while (store_step(work->store, row)) {
        ProfileRegion region = {number(row, 0), number(row, 1), number(row, 2),
                                number(row, 3), number(row, 4), NULL};
        const char *members = sqlite3_column_blob(row, 5);
        size_t size = sqlite3_column_bytes(row, 5);
        if (!check(work, size && size == region.blocks * sizeof(RecMember) &&
                             region.ended_by < REC_LIMIT_COUNT))
            return;
        region.members = (void *)g_string_chunk_insert_len(work->regions->members, members, size);
        /* A running run may have been saved again since the profile was loaded. */
        if (profile_translation(profile, region.id))
            g_array_append_val(work->regions->regions, region);
    }
}

static void load_edges(const Loading *work)
{
    g_autoptr(sqlite3_stmt) row =
        select_rows(work, "translation, target, member, kind, left_out, count", "region_edge_rows",
                    "translation, edge");
    while (store_step(work->store, row)) {
        RegionEdge edge = {number(row, 0), number(row, 1), number(row, 2),
                           number(row, 3), number(row, 4), number(row, 5)};
        edge.target = edge.target <= work->profile->block_count ? edge.target : 0;
        if (check(work, edge.kind <= REC_EDGE_RETURN && edge.limit < REC_LIMIT_COUNT))
            g_array_append_val(work->regions->edges, edge);
    }
}

static void list_samples(const Loading *work, const GArray *counts)
{
    for (CountCursor cursor = count_cursor(counts, COUNT_HOST_SAMPLES); count_next(&cursor);) {
        HostSample sample = {cursor.subject >> COUNT_OFFSET_BITS, count_host_offset(cursor.subject),
                             cursor.figures[0]};
        g_array_append_val(work->regions->samples, sample);
    }
}

static void list_dispatches(const Loading *work, const GArray *counts)
{
    for (CountCursor cursor = count_cursor(counts, COUNT_DISPATCHES); count_next(&cursor);) {
        const ProfileTranslation *translation = profile_translation(work->profile, cursor.subject);
        if (!translation)
            continue;
        Dispatches *sum = &work->regions->dispatches[translation - work->profile->translations];
        const uint64_t *figure = cursor.figures;
#define X(name) sum->name = *figure++;
        DISPATCH_COUNTS(X)
#undef X
    }
}

Regions *regions_load(Store *store, const Profile *profile, GError **error)
{
    enum { MEMBER_BLOCK = 64 << 10 };
    g_autoptr(Regions) regions = g_new0(Regions, 1);
    regions->regions = g_array_new(false, false, sizeof(ProfileRegion));
    regions->edges = g_array_new(false, false, sizeof(RegionEdge));
    regions->samples = g_array_new(false, false, sizeof(HostSample));
    regions->dispatches = g_new0(Dispatches, profile->translation_count);
    regions->members = g_string_chunk_new(MEMBER_BLOCK);

    const Loading work = {store, profile, regions};
    store_exec(store, "BEGIN");
    regions->recorded = store_number(
        store, "SELECT count(table_misses) FROM thread_rows WHERE run = %d", profile->run);
    load_regions(&work);
    load_edges(&work);
    if (profile->run) {
        list_samples(&work, profile->parts[0].counts);
        list_dispatches(&work, profile->parts[0].counts);
    }
    return store_commit(store, error) ? g_steal_pointer(&regions) : NULL;
}

void regions_free(Regions *regions)
{
    if (!regions)
        return;
    g_array_unref(regions->regions);
    g_array_unref(regions->edges);
    g_array_unref(regions->samples);
    g_free(regions->dispatches);
    g_string_chunk_free(regions->members);
    g_free(regions);
}

/* --- Finding --- */

static const uint32_t *key_at(GArray *rows, size_t index)
{
    return (const void *)(rows->data + index * g_array_get_element_size(rows));
}

/* Among rows that start with their key, and are in its order. NULL if there are none. */
static const void *find_rows(GArray *rows, uint32_t key, size_t *count)
{
    size_t low = 0;
    for (size_t high = rows->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*key_at(rows, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    for (*count = 0; low + *count < rows->len && *key_at(rows, low + *count) == key;)
        ++*count;
    return *count ? key_at(rows, low) : NULL;
}

const ProfileRegion *regions_find(const Regions *regions, uint32_t id)
{
    size_t count;
    return find_rows(regions->regions, id, &count);
}

const RegionEdge *regions_edges_of(const Regions *regions, uint32_t translation, size_t *count)
{
    return find_rows(regions->edges, translation, count);
}

const HostSample *regions_samples_of(const Regions *regions, uint32_t translation, size_t *count)
{
    return find_rows(regions->samples, translation, count);
}

uint64_t regions_total_samples(const Regions *regions, uint32_t translation)
{
    size_t count;
    const HostSample *rows = regions_samples_of(regions, translation, &count);
    uint64_t samples = 0;
    for (size_t i = 0; i < count; i++)
        samples += rows[i].samples;
    return samples;
}

const char *regions_limit_name(RecLimit limit)
{
#define X(name, number, text) [name] = (text),
    static const char *const names[] = {REC_LIMITS(X)};
#undef X
    return names[limit];
}
