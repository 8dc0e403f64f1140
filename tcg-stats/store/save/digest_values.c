/* The part of a digest that -vartrace adds: its sites, and where each process had its modules. */
#include "store/save/digest.h"
#include "store/trace/records.h"

static void list_sites(const Recording *recording, GArray *sites)
{
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_SITES); i++) {
        const RecSitesEntry *entry = recording_item(recording, REC_ENTRY_SITES, i);
        g_array_append_vals(sites, entry->sites,
                            (entry->entry.size - sizeof *entry) / sizeof(RecSite));
    }
}

/* `spaces` goes from the id of an address space to its array of ModuleBias. */
static GArray *biases_of(GHashTable *spaces, uint32_t space)
{
    GArray *biases = g_hash_table_lookup(spaces, GUINT_TO_POINTER(space));
    if (!biases) {
        biases = g_array_new(false, false, sizeof(ModuleBias));
        g_hash_table_insert(spaces, GUINT_TO_POINTER(space), biases);
    }
    return biases;
}

static void add_bias(GArray *biases, ModuleBias bias)
{
    for (unsigned i = biases->len; i-- > 0;) {
        const ModuleBias *known = &g_array_index(biases, ModuleBias, i);
        if (known->module == bias.module && known->bias == bias.bias)
            return;
    }
    g_array_append_val(biases, bias);
}

static void find_biases(const DigestWork *work, GHashTable *spaces)
{
    const Recording *recording = work->recording;
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_REGION); i++) {
        const RecRegionEntry *region = recording_item(recording, REC_ENTRY_REGION, i);
        const RecTranslationPart *head = region->translations;
        const RecProcessEntry *process =
            recording_find(recording, REC_ENTRY_PROCESS, region->process);
        if (process && head->module != REC_ANONYMOUS)
            add_bias(biases_of(spaces, process->space),
                     (ModuleBias){0, digest_module(work, head->module), head->pc - head->address});
    }
}

void digest_values(DigestWork *work)
{
    const Recording *recording = work->recording;
    if (!recording->config.values.kinds)
        return;
    list_sites(recording, work->digest->sites);
    g_autoptr(GHashTable) spaces =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    find_biases(work, spaces);
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_PROCESS); i++) {
        const RecProcessEntry *process = recording_pass(recording, REC_ENTRY_PROCESS, i);
        uint32_t id = process->id;
        if (recording_find(recording, REC_ENTRY_PROCESS, id) != process)
            continue;
        GArray *own = biases_of(spaces, process->space);
        const GArray *inherited = biases_of(spaces, process->forked_from);
        for (unsigned k = 0; k < inherited->len; k++)
            add_bias(own, g_array_index(inherited, ModuleBias, k));
        for (unsigned k = 0; k < own->len; k++) {
            ModuleBias bias = g_array_index(own, ModuleBias, k);
            bias.process = id;
            g_array_append_val(work->digest->biases, bias);
        }
    }
}
