/* The part of a digest that says what the code is: modules, translations, blocks and functions. */
#include "store/save/digest.h"

#include "base/large.h"

#include <string.h>

/* --- Modules --- */

typedef struct {
    GArray *modules;
    GHashTable *by_id, *by_build_id; /* to an index plus one */
    GHashTable *name_uses;
} Modules;

/* The second file named libc.so.6 is libc.so.6#2. */
static const char *unique_name(DigestWork *work, Modules *modules, const char *path)
{
    g_autofree char *file = g_path_get_basename(path);
    char *name = g_string_chunk_insert(work->profile->strings, file);
    char *unique = name;
    size_t uses = GPOINTER_TO_SIZE(g_hash_table_lookup(modules->name_uses, name));
    while (g_hash_table_contains(modules->name_uses, unique)) {
        g_autofree char *numbered = g_strdup_printf("%s#%zu", name, ++uses);
        unique = g_string_chunk_insert(work->profile->strings, numbered);
    }
    g_hash_table_insert(modules->name_uses, name, GSIZE_TO_POINTER(uses));
    g_hash_table_insert(modules->name_uses, unique, GSIZE_TO_POINTER(1));
    return unique;
}

static void add_module(DigestWork *work, Modules *modules, const RecModuleEntry *entry)
{
    Symbols symbols;
    const char *path = recording_module(entry, &symbols);
    char *build_id = symbols.build_id[0] ? (char *)symbols.build_id : NULL;
    void *number = build_id ? g_hash_table_lookup(modules->by_build_id, build_id) : NULL;
    if (!number) {
        ProfileModule module = {unique_name(work, modules, path), path, build_id};
        g_array_append_val(modules->modules, module);
        g_array_append_val(work->symbols, symbols);
        number = GUINT_TO_POINTER(modules->modules->len);
        if (build_id)
            g_hash_table_insert(modules->by_build_id, build_id, number);
    }
    g_hash_table_insert(modules->by_id, GUINT_TO_POINTER(entry->id), number);
}

/* Lists the modules, and after them the anonymous one. */
static void list_modules(DigestWork *work)
{
    g_autoptr(GHashTable) by_build_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) name_uses = g_hash_table_new(g_str_hash, g_str_equal);
    Modules modules = {g_array_new(false, false, sizeof(ProfileModule)),
                       g_hash_table_new(NULL, NULL), by_build_id, name_uses};
    ProfileModule anonymous = {.name = unique_name(work, &modules, PROFILE_ANONYMOUS)};
    for (size_t i = 0; i < recording_count(work->recording, REC_ENTRY_MODULE); i++)
        add_module(work, &modules, recording_item(work->recording, REC_ENTRY_MODULE, i));
    g_array_append_val(modules.modules, anonymous);
    g_array_append_vals(work->symbols, &(Symbols){0}, 1);
    work->profile->modules = digest_take(modules.modules, &work->profile->module_count);
    work->modules = modules.by_id;
}

size_t digest_module(const DigestWork *work, uint32_t id)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(work->modules, GUINT_TO_POINTER(id)));
    return (number ? number : work->symbols->len) - 1;
}

/* --- Translations and blocks --- */

/* The guest code of a translation. */
typedef struct {
    const uint8_t *code;
    uint16_t guest_bytes;
    uint8_t guest_insns;
} Source;

static void count_translations(DigestWork *work)
{
    size_t regions = recording_count(work->recording, REC_ENTRY_REGION);
    size_t count = 0;
    work->first_translation = g_new(size_t, regions);
    for (size_t i = 0; i < regions; i++) {
        const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, i);
        work->first_translation[i] = count;
        count += region->translation_count;
    }
    work->profile->translation_count = count;
    work->profile->translations = large_new0(ProfileTranslation, count);
    work->by_place = large_new0(SortKey, count);
    work->places = g_new(uint64_t, count);
    work->invalidated_at = g_new0(uint32_t, count);
}

static void list_region(DigestWork *work, size_t place, Source *sources)
{
    const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
    const RecInvalidationEntry *invalidation =
        recording_find(work->recording, REC_ENTRY_INVALIDATION, region->first_id);
    const uint8_t *code = recording_code(region);
    for (uint32_t i = 0; i < region->translation_count; i++) {
        const RecTranslationPart *part = &region->translations[i];
        size_t index = work->first_translation[place] + i;
        work->profile->translations[index] = (ProfileTranslation){
            .id = region->first_id + i,
            .process = region->process,
            .region = region->first_id,
            .detail = part->detail,
            .metrics = part->metrics,
            .promoted = region->promoted != 0,
            .invalidated = invalidation != NULL,
            .spanning = part->spanning != 0,
        };
        if (invalidation)
            work->invalidated_at[index] = invalidation->last_id;
        size_t module = digest_module(work, part->module);
        work->by_place[index] = (SortKey){digest_place(module, part->address), index};
        sources[index] = (Source){code, part->guest_bytes, part->guest_insns};
        code += part->guest_bytes + part->guest_insns;
    }
}

static unsigned hash_source(const void *item)
{
    const Source *source = item;
    unsigned hash = 0;
    for (unsigned i = 0; i < source->guest_bytes; i++)
        hash = hash * 257 + source->code[i];
    return hash;
}

static gboolean same_source(const void *one, const void *other)
{
    const Source *a = one;
    const Source *b = other;
    return a->guest_bytes == b->guest_bytes && a->guest_insns == b->guest_insns &&
           memcmp(a->code, b->code, a->guest_bytes) == 0;
}

static uint32_t add_block(DigestWork *work, uint64_t place, const Source *source)
{
    Profile *profile = work->profile;
    work->places[profile->block_count] = place;
    profile->blocks[profile->block_count] = (ProfileBlock){
        .address = place % digest_place(1, 0),
        .function = place >> REC_ADDRESS_BITS,
        .code = source->code,
        .guest_bytes = source->guest_bytes,
        .guest_insns = source->guest_insns,
    };
    return profile->block_count++;
}

/* Makes blocks of the translations at one place, which start at by_place[start], and returns where
 * the next place starts. They are all one block, unless the code there was rewritten. */
static size_t group_place(DigestWork *work, const Source *sources, size_t start)
{
    Profile *profile = work->profile;
    const SortKey *keys = work->by_place;
    const Source *first = &sources[keys[start].index];
    uint32_t first_block = add_block(work, keys[start].key, first);
    g_autoptr(GHashTable) others = NULL;
    size_t at = start;
    for (; at < profile->translation_count && keys[at].key == keys[start].key; at++) {
        const Source *source = &sources[keys[at].index];
        void *block = GUINT_TO_POINTER(first_block);
        if (source != first && !same_source(source, first)) {
            others = others ? others : g_hash_table_new(hash_source, same_source);
            if (!g_hash_table_lookup_extended(others, source, NULL, &block)) {
                block = GUINT_TO_POINTER(add_block(work, keys[at].key, source));
                g_hash_table_insert(others, (void *)source, block);
            }
        }
        profile->translations[keys[at].index].block = GPOINTER_TO_UINT(block);
    }
    return at;
}

bool digest_blocks(DigestWork *work, GError **error)
{
    Profile *profile = work->profile;
    list_modules(work);
    if (profile->module_count > REC_MAX_MODULES + 1)
        return fail(error, "the run has more than %d modules", REC_MAX_MODULES);
    count_translations(work);
    g_autofree Source *sources = large_new0(Source, profile->translation_count);
    for (size_t i = 0; i < recording_count(work->recording, REC_ENTRY_REGION); i++)
        list_region(work, i, sources);
    sort_keys(work->by_place, profile->translation_count);

    profile->blocks = large_new0(ProfileBlock, profile->translation_count);
    for (size_t start = 0; start < profile->translation_count;)
        start = group_place(work, sources, start);
    if (!profile->block_count ||
        profile->blocks[profile->block_count - 1].function != profile->module_count - 1)
        profile->module_count--; /* there is no anonymous code */
    return true;
}

/* --- Functions --- */

static uint64_t block_end(const ProfileBlock *block)
{
    return block->address + block->guest_bytes;
}

/* Code that no symbol or frame entry covers is one function from `start` until `limit`, the next
 * block that is called, or the end of what ran. `index` is the block that holds `start`.
 */
static uint64_t unnamed_end(const DigestWork *work, size_t index, uint64_t start, uint64_t limit)
{
    const Profile *profile = work->profile;
    uint32_t module = profile->blocks[index].function;
    uint64_t end = start;
    for (; index < profile->block_count; index++) {
        const ProfileBlock *block = &profile->blocks[index];
        if (block->function != module || block->address >= limit)
            break;
        if (block->address > start && work->called[index])
            return MIN(end, block->address);
        end = MAX(end, block_end(block));
    }
    return MIN(end, limit);
}

/* The function that holds `address` of the block at `index`. *next moves through the symbols. */
static ProfileFunction function_at(DigestWork *work, size_t index, uint64_t address, size_t *next)
{
    uint32_t module = work->profile->blocks[index].function;
    const Symbols *symbols = &g_array_index(work->symbols, Symbols, module);
    while (*next < symbols->count &&
           symbols->functions[*next].address + symbols->functions[*next].size <= address)
        ++*next;
    Symbol symbol = *next < symbols->count ? symbols->functions[*next] : (Symbol){UINT64_MAX, 0, 0};
    uint64_t size = symbol.size;
    if (symbol.address > address) {
        size = unnamed_end(work, index, address, symbol.address) - address;
        symbol = (Symbol){.address = address};
    }
    SymbolScratch scratch;
    const char *name = symbols_name(symbols, &symbol, &scratch);
    return (ProfileFunction){.name = g_string_chunk_insert(work->profile->strings, name),
                             .address = symbol.address,
                             .size = size,
                             .module = module};
}

void digest_functions(DigestWork *work)
{
    Profile *profile = work->profile;
    g_autoptr(JitNames) jit_names = NULL;
    if (profile->module_count == work->symbols->len) { /* the last is anonymous code, and it ran */
        jit_names = digest_read_jit_names(work->recording);
        g_array_index(work->symbols, Symbols, profile->module_count - 1) =
            jit_names_symbols(jit_names);
    }
    GArray *functions = g_array_new(false, false, sizeof(ProfileFunction));
    uint32_t module = UINT32_MAX;
    uint64_t covered = 0;
    size_t next_symbol = 0;
    uint32_t holder = 0;
    for (size_t i = 0; i < profile->block_count; i++) {
        ProfileBlock *block = &profile->blocks[i];
        if (block->function != module) {
            module = block->function;
            covered = next_symbol = 0;
            holder = functions->len;
        }
        while (covered < block_end(block)) {
            ProfileFunction function =
                function_at(work, i, MAX(covered, block->address), &next_symbol);
            g_array_append_val(functions, function);
            covered = function.address + function.size;
        }
        const ProfileFunction *all = (const ProfileFunction *)functions->data;
        while (all[holder].address + all[holder].size <= block->address)
            holder++;
        block->function = holder;
    }
    profile->functions = digest_take(functions, &profile->function_count);
}
