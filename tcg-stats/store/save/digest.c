#include "store/save/digest.h"

#include "store/save/vectors.h"
#include "store/trace/records.h"

static void free_string(void *string)
{
    g_string_free(string, true);
}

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

static void clear_interval(void *interval)
{
    free_string(((DigestInterval *)interval)->counts);
}

Digest *digest_new(const Recording *recording, GError **error)
{
    g_autoptr(Digest) digest = g_new0(Digest, 1);
    digest->profile = profile_new(&recording->config);
    digest->thread_counts = g_ptr_array_new_with_free_func(free_string);
    digest->call_nodes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    digest->intervals = g_array_new(false, false, sizeof(DigestInterval));
    g_array_set_clear_func(digest->intervals, clear_interval);
    digest->vectors = digest_vectors_new();
    digest->sites = g_array_new(false, false, sizeof(RecSite));
    digest->biases = g_array_new(false, false, sizeof(ModuleBias));
    digest->regions = g_array_new(false, false, sizeof(ProfileRegion));
    digest->region_edges = g_array_new(false, false, sizeof(RegionEdge));
    digest->samples = g_array_new(false, false, sizeof(HostSample));
    digest->dispatches = g_array_new(false, false, sizeof(DigestDispatches));

    DigestWork work = {.recording = recording, .digest = digest, .profile = digest->profile};
    work.symbols = g_array_new(false, false, sizeof(Symbols));
    bool made = digest_blocks(&work, error);
    if (made) {
        digest_counts(&work);
        digest_host_samples(&work);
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
    g_ptr_array_unref(digest->thread_counts);
    g_ptr_array_unref(digest->call_nodes);
    g_array_unref(digest->intervals);
    g_array_unref(digest->vectors);
    g_array_unref(digest->sites);
    g_array_unref(digest->biases);
    g_array_unref(digest->regions);
    g_array_unref(digest->region_edges);
    g_array_unref(digest->samples);
    g_array_unref(digest->dispatches);
    g_free(digest->first_edge);
    g_free(digest);
}
