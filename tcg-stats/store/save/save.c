#include "store/save/save.h"

#include "store/db/rows.h"
#include "store/profile/detail.h"
#include "store/save/save_insns.h"
#include "store/save/save_regions.h"
#include "store/save/vectors.h"
#include "store/trace/records.h"

#include <errno.h>

/* An array, in a table whose columns are `part` and a blob of whole items. */
static void save_array(Store *store, const char *table, int run, const void *items, size_t count,
                       size_t size)
{
    size_t part_items = (256 << 10) / size;
    g_auto(Rows) rows = rows_new(store, table, run, 0);
    for (size_t i = 0; i < count; i += part_items) {
        rows_number(&rows, i / part_items);
        rows_blob(&rows, (const char *)items + i * size, MIN(count - i, part_items) * size);
    }
}

/* --- Counts --- */

static void save_counts(Store *store, int run, const GArray *counts)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    counts_pack((const SortKey *)counts->data, counts->len, (ByteReader){0}, packed);
    g_auto(Rows) rows = rows_new(store, "count_rows", run, 0);
    rows_number(&rows, COUNT_LIST_OF_RUN);
    rows_number_if(&rows, false, 0);
    rows_blob(&rows, packed->str, packed->len);
}

static void add_miss_row(const ProfileInsn *insn, void *rows)
{
    if (!misses_any(&insn->misses))
        return;
    rows_number(rows, insn->function + 1);
    rows_number(rows, insn->address);
    for (MissKind kind = 0; kind < MISS_KIND_COUNT; kind++)
        rows_number(rows, insn->misses.of[kind]);
}

static void save_misses(Store *store, int run, const Profile *profile)
{
    g_auto(Rows) rows = rows_new(store, "miss_rows", run, 0);
    profile_visit_insns(profile, NULL, add_miss_row, &rows);
}

/* --- Code --- */

static void save_modules(Store *store, int run, const Profile *profile)
{
    g_auto(Rows) rows = rows_new(store, "module_rows", run, profile->module_count);
    for (size_t i = 0; i < profile->module_count; i++) {
        rows_number(&rows, i + 1);
        rows_text(&rows, profile->modules[i].name);
        rows_text(&rows, profile->modules[i].path);
        rows_text(&rows, profile->modules[i].build_id);
    }
}

static void save_functions(Store *store, int run, const Profile *profile)
{
    g_auto(Rows) rows = rows_new(store, "function_rows", run, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        rows_number(&rows, i + 1);
        rows_number(&rows, function->module + 1);
        rows_text(&rows, function->name);
        rows_number(&rows, function->address);
        rows_number(&rows, function->size);
        rows_number_if(&rows, profile->config.exec, function->retired);
        rows_number_if(&rows, profile->config.exec, function->calls);
        rows_number_if(&rows, profile->config.sample_hz, function->samples);
        rows_number_if(&rows, function->first_call, function->first_call);
    }
}

static void save_blocks(Store *store, int run, const Profile *profile)
{
    const RecConfig *config = &profile->config;
    g_auto(Rows) rows = rows_new(store, "block_rows", run, profile->block_count);
    for (size_t i = 0; i < profile->block_count; i++) {
        const ProfileBlock *block = &profile->blocks[i];
        rows_number(&rows, i + 1);
        rows_number(&rows, block->function + 1);
        rows_number(&rows, block->address);
        rows_number(&rows, block->guest_insns);
        rows_number(&rows, block->guest_bytes);
        rows_number_if(&rows, block->indirect, block->indirect);
        rows_number(&rows, profile->translations[block->best].id);
        rows_number_if(&rows, config->exec, block->executions);
        rows_number_if(&rows, config->exec, block->retired);
        rows_number_if(&rows, config->sample_hz, block->samples);
        rows_number(&rows, block->translations);
        rows_number(&rows, block->invalidations);
        rows_number(&rows, block->spanning);
    }
}

static void save_translations(Store *store, int run, const Profile *profile)
{
    const RecConfig *config = &profile->config;
    g_auto(Rows) rows = rows_new(store, "translation_rows", run, profile->translation_count);
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *translation = &profile->translations[i];
        rows_number(&rows, translation->id);
        rows_number(&rows, translation->block + 1);
        rows_number(&rows, translation->process);
        rows_number(&rows, translation->region);
        rows_number(&rows, translation->promoted);
        rows_number(&rows, translation->invalidated);
        rows_number(&rows, translation->spanning);
        rows_number_if(&rows, config->exec, translation->executions);
        rows_number_if(&rows, translation->detail, translation->detail);
#define X(name) rows_number_if(&rows, config->jit, translation->metrics.name);
        REC_METRICS(X)
#undef X
    }
}

static void save_edges(Store *store, int run, const Digest *digest)
{
    const DigestEdge *edges = (const DigestEdge *)digest->edges->data;
    g_auto(Rows) rows = rows_new(store, "edge_rows", run, digest->edges->len - 1);
    for (size_t source = 0; source < digest->profile->block_count; source++) {
        for (uint32_t at = digest->first_edge[source], number = 1; at; at = edges[at].next) {
            rows_number(&rows, source + 1);
            rows_number(&rows, number++);
            rows_number_if(&rows, edges[at].target, edges[at].target);
            rows_number(&rows, edges[at].kind);
            rows_number(&rows, edges[at].count);
        }
    }
}

/* --- Value sites --- */

static void save_biases(Store *store, int run, const GArray *biases)
{
    g_auto(Rows) rows = rows_new(store, "bias_rows", run, biases->len);
    for (size_t i = 0; i < biases->len; i++) {
        const ModuleBias *bias = &g_array_index(biases, ModuleBias, i);
        rows_number(&rows, bias->process);
        rows_number(&rows, bias->module + 1);
        rows_number(&rows, bias->bias);
    }
}

void save_digest(Store *store, int run, const Digest *digest)
{
    const Profile *profile = digest->profile;
    save_counts(store, run, digest->counts);
    save_modules(store, run, profile);
    save_functions(store, run, profile);
    save_blocks(store, run, profile);
    save_array(store, "code_rows", run, profile->code, profile->code_size, 1);
    save_translations(store, run, profile);
    save_insns(store, run, profile);
    if (model_is_on(&profile->config.model))
        save_misses(store, run, profile);
    save_edges(store, run, digest);
    save_vectors(store, run, digest, save_insns_describer(store, run));
    save_regions(store, run, digest);
    save_array(store, "site_rows", run, digest->sites->data, digest->sites->len, sizeof(RecSite));
    save_biases(store, run, digest->biases);
}

void save_details(Store *store, int run, const Recording *recording)
{
    const GArray *stretches = recording->lists[REC_LIST_DETAILS];
    g_autofree void *bytes = g_malloc(DETAIL_LARGEST_STRETCH);
    g_auto(Rows) rows = rows_new(store, "detail_rows", run, 0);
    for (unsigned i = 0; i < stretches->len; i++) {
        const SortKey *stretch = &g_array_index(stretches, SortKey, i);
        ssize_t size = recording_copy(recording, bytes, MIN(stretch->index, DETAIL_LARGEST_STRETCH),
                                      stretch->key);
        if (size < 0) {
            store_fail(store, "cannot read the recording's IR and host code: %s",
                       g_strerror(errno));
            return;
        }
        rows_number(&rows, (int64_t)stretch->key);
        rows_blob(&rows, bytes, (size_t)size);
    }
}
