#include "store/save/digest.h"

#include "store/trace/records.h"

/* In the order in which it will be used, and so that the recording's pages need not stay. */
static void copy_code(Profile *profile)
{
    enum { LOOK_AHEAD = 8 };
    for (size_t i = 0; i < profile->block_count; i++)
        profile->code_size += profile->blocks[i].guest_bytes + profile->blocks[i].guest_insns;
    uint8_t *next = profile->code = g_malloc(profile->code_size);
    for (size_t i = 0; i < profile->block_count; i++) {
        ProfileBlock *block = &profile->blocks[i];
        size_t size = block->guest_bytes + block->guest_insns;
        __builtin_prefetch(profile->blocks[MIN(i + LOOK_AHEAD, profile->block_count - 1)].code);
        block->code = memcpy(next, block->code, size);
        next += size;
    }
}

Digest *digest_new(const Recording *recording, const DigestSink *sink, GError **error)
{
    g_autoptr(Digest) digest = g_new0(Digest, 1);
    digest->profile = profile_new(&recording->config);
    digest->sites = g_array_new(false, false, sizeof(RecSite));
    digest->biases = g_array_new(false, false, sizeof(ModuleBias));
    digest->regions = g_array_new(false, false, sizeof(ProfileRegion));
    digest->region_edges = g_array_new(false, false, sizeof(RegionEdge));

    DigestWork work = {
        .recording = recording, .sink = sink, .digest = digest, .profile = digest->profile};
    work.symbols = g_array_new(false, false, sizeof(Symbols));
    bool made = digest_blocks(&work, error);
    if (made) {
        digest_prepare_edges(&work);
        digest_threads(&work);
        digest_edges(&work);
        digest_indirect_edges(&work);
        digest_functions(&work);
        digest_call_trees(&work);
        digest_intervals(&work);
        digest_values(&work);
        copy_code(digest->profile);
        recording_shrink(recording);
        profile_total(digest->profile);
    }
    g_hash_table_unref(work.modules);
    g_array_unref(work.symbols);
    g_free(work.first_translation);
    g_free(work.by_place);
    g_free(work.by_pc);
    g_free(work.places);
    g_free(work.invalidated_at);
    g_free(work.called);
    return made ? g_steal_pointer(&digest) : NULL;
}

void digest_free(Digest *digest)
{
    profile_free(digest->profile);
    g_clear_pointer(&digest->edges, g_array_unref);
    g_clear_pointer(&digest->counts, g_array_unref);
    g_array_unref(digest->sites);
    g_array_unref(digest->biases);
    g_array_unref(digest->regions);
    g_array_unref(digest->region_edges);
    g_free(digest->first_edge);
    g_free(digest);
}
