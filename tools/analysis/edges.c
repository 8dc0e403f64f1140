#include "tools/analysis/edges.h"

#include "tools/cli/progress.h"

static const char *const kind_names[] = {
    [REC_EDGE_ENTRY] = "entry",
    [REC_EDGE_FALLTHROUGH] = "fallthrough",
    [REC_EDGE_BRANCH] = "branch",
    [REC_EDGE_JUMP] = "jump",
    [REC_EDGE_CALL] = "call",
    [REC_EDGE_INDIRECT_JUMP] = "indirect-jump",
    [REC_EDGE_INDIRECT_CALL] = "indirect-call",
    [REC_EDGE_RETURN] = "return",
};

const char *edge_kind_name(RecEdgeKind kind)
{
    return kind < G_N_ELEMENTS(kind_names) ? kind_names[kind] : "unknown";
}

static RecEdgeKind kind_named(const char *name)
{
    RecEdgeKind kind = G_N_ELEMENTS(kind_names) - 1;
    while (kind != REC_EDGE_ENTRY && g_strcmp0(name, kind_names[kind]) != 0)
        kind--;
    return kind;
}

static void load_part(Store *store, const Profile *profile, const ProfilePart *part, GArray *edges)
{
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT source, target, kind, count FROM edges WHERE run = %d", part->run);
    while (store_step(store, row)) {
        uint64_t source = sqlite3_column_int64(row, 0) - 1;
        uint64_t target = sqlite3_column_int64(row, 1) - 1;
        if (source >= part->block_count || target >= part->block_count)
            continue;
        Edge edge = {&profile->blocks[profile_part_block(part, source)],
                     &profile->blocks[profile_part_block(part, target)],
                     kind_named(store_text(row, 2)), sqlite3_column_int64(row, 3)};
        g_array_append_val(edges, edge);
    }
}

GArray *edges_load(Store *store, const Profile *profile, GError **error)
{
    g_auto(Progress) progress = progress_start("reading edges", 0);
    progress_attach(&progress, store_connection(store));
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(Edge));
    for (size_t i = 0; i < profile->part_count; i++)
        load_part(store, profile, &profile->parts[i], edges);
    return store_ok(store, error) ? g_steal_pointer(&edges) : NULL;
}

bool *edges_calling_blocks(const Profile *profile, const GArray *edges)
{
    bool *calls = g_new(bool, profile->block_count);
    for (size_t i = 0; i < profile->block_count; i++)
        calls[i] = profile->blocks[i].indirect == REC_EDGE_INDIRECT_CALL;
    for (unsigned i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        calls[edge->source - profile->blocks] |= edge->kind == REC_EDGE_CALL;
    }
    return calls;
}

ProfileInsn edge_origin(const Profile *profile, const ProfileBlock *source)
{
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(profile, source, insns);
    return insns[source->guest_insns - 1];
}
