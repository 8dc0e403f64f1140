/* Several runs as one Profile. Files of one build id are one module, whose functions and blocks are
 * shared. Translations, processes and threads follow one another, under new ids. */
#include "base/sort.h"
#include "store/profile/profile.h"

#include <string.h>

typedef struct {
    Profile *joined;
    Profile *const *runs;
    size_t count;
    uint32_t **modules; /* by run and then by its module: the index in `joined` */
} Join;

/* A function or block of one of the runs, as the index of a SortKey. */
static size_t pack_origin(size_t run, size_t index)
{
    return run << 32 | index;
}

static size_t origin_run(const SortKey *key)
{
    return key->index >> 32;
}

static uint32_t origin_index(const SortKey *key)
{
    return (uint32_t)key->index;
}

static const char *keep(const Join *join, const char *text)
{
    return text ? g_string_chunk_insert_const(join->joined->strings, text) : NULL;
}

/* --- Modules --- */

static const char *unique_name(const Join *join, GHashTable *taken, const char *name)
{
    const char *unique = keep(join, name);
    for (unsigned number = 2; !g_hash_table_add(taken, (char *)unique); number++) {
        g_autofree char *numbered = g_strdup_printf("%s#%u", name, number);
        unique = keep(join, numbered);
    }
    return unique;
}

/* Anonymous code has no build id, and so stays apart. */
static void join_modules(Join *join)
{
    GArray *modules = g_array_new(false, false, sizeof(ProfileModule));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* from 1, by kept build id */
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t run = 0; run < join->count; run++) {
        const Profile *profile = join->runs[run];
        join->modules[run] = g_new(uint32_t, profile->module_count);
        for (size_t i = 0; i < profile->module_count; i++) {
            const ProfileModule *module = &profile->modules[i];
            const char *build_id = keep(join, module->build_id);
            unsigned number =
                build_id ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, build_id)) : 0;
            if (!number) {
                ProfileModule added = {unique_name(join, taken, module->name), NULL, build_id};
                number = g_array_append_val(modules, added)->len;
                g_hash_table_insert(numbers, (char *)build_id, GUINT_TO_POINTER(number));
            }
            /* The latest path is the likeliest to hold the file still. */
            g_array_index(modules, ProfileModule, number - 1).path = keep(join, module->path);
            join->modules[run][i] = number - 1;
        }
        join->joined->parts[run].program = profile->module_count ? join->modules[run][0] : 0;
    }
    join->joined->module_count = modules->len;
    join->joined->modules = (ProfileModule *)g_array_free(modules, false);
}

/* --- Functions and blocks --- */

static GArray *sorted(GArray *keys)
{
    sort_keys((SortKey *)keys->data, keys->len);
    return keys;
}

static GArray *order_functions(const Join *join)
{
    GArray *keys = g_array_new(false, false, sizeof(SortKey));
    for (size_t run = 0; run < join->count; run++) {
        for (size_t i = 0; i < join->runs[run]->function_count; i++) {
            const ProfileFunction *function = &join->runs[run]->functions[i];
            SortKey key = {rec_place(join->modules[run][function->module], function->address),
                           pack_origin(run, i)};
            g_array_append_val(keys, key);
        }
    }
    return sorted(keys);
}

/* A function that nothing bounds is as long as what ran of it, so those of two runs can overlap.
 * The one that starts later then takes the rest of both. */
static void join_functions(Join *join)
{
    Profile *joined = join->joined;
    g_autoptr(GArray) keys = order_functions(join);
    joined->functions = g_new(ProfileFunction, keys->len);
    ProfileFunction *last = NULL;
    for (unsigned i = 0; i < keys->len; i++) {
        const SortKey *key = &g_array_index(keys, SortKey, i);
        ProfileFunction function = join->runs[origin_run(key)]->functions[origin_index(key)];
        function.module = join->modules[origin_run(key)][function.module];
        bool overlaps = last && last->module == function.module &&
                        function.address - last->address < last->size;
        if (overlaps) {
            function.size = MAX(function.size, last->address + last->size - function.address);
            last->size = function.address - last->address;
        }
        if (!overlaps || last->size)
            last = &joined->functions[joined->function_count++];
        function.name = keep(join, function.name);
        function.symbol = keep(join, function.symbol);
        *last = function;
        joined->parts[origin_run(key)].functions[origin_index(key)] = last - joined->functions;
    }
}

static GArray *order_blocks(const Join *join)
{
    GArray *keys = g_array_new(false, false, sizeof(SortKey));
    for (size_t run = 0; run < join->count; run++) {
        const Profile *profile = join->runs[run];
        for (size_t i = 0; i < profile->block_count; i++) {
            const ProfileBlock *block = &profile->blocks[i];
            uint32_t module = join->modules[run][profile_function_of(profile, block)->module];
            SortKey key = {rec_place(module, block->address), pack_origin(run, i)};
            g_array_append_val(keys, key);
        }
    }
    return sorted(keys);
}

static size_t code_size(const ProfileBlock *block)
{
    return block->guest_bytes + block->guest_insns;
}

static bool same_code(const ProfileBlock *a, const ProfileBlock *b)
{
    return a->guest_bytes == b->guest_bytes && a->guest_insns == b->guest_insns &&
           memcmp(a->code, b->code, code_size(a)) == 0;
}

/* `function` is the one that it started in before later ones cut that short. */
static void add_block(Profile *joined, ProfileBlock block, uint32_t function)
{
    const ProfileFunction *functions = joined->functions;
    while (function + 1 < joined->function_count &&
           functions[function + 1].module == functions[function].module &&
           functions[function + 1].address <= block.address)
        function++;
    block.function = function;
    block.code = memcpy(joined->code + joined->code_size, block.code, code_size(&block));
    joined->code_size += code_size(&block);
    joined->blocks[joined->block_count++] = block;
}

static void join_blocks(Join *join)
{
    Profile *joined = join->joined;
    g_autoptr(GArray) keys = order_blocks(join);
    size_t room = 0;
    for (size_t run = 0; run < join->count; run++)
        room += join->runs[run]->code_size;
    joined->code = g_malloc(room);
    joined->blocks = g_new(ProfileBlock, keys->len);
    size_t first = 0; /* of those at this address */
    for (unsigned i = 0; i < keys->len; i++) {
        const SortKey *key = &g_array_index(keys, SortKey, i);
        const ProfileBlock *block = &join->runs[origin_run(key)]->blocks[origin_index(key)];
        const ProfilePart *part = &joined->parts[origin_run(key)];
        first = i && key[-1].key == key->key ? first : joined->block_count;
        /* A run's own blocks all differ, however often its code was rewritten. */
        bool alone = !joined->modules[key->key >> REC_ADDRESS_BITS].build_id;
        size_t at = alone ? joined->block_count : first;
        while (at < joined->block_count && !same_code(&joined->blocks[at], block))
            at++;
        if (at == joined->block_count)
            add_block(joined, *block, part->functions[block->function]);
        part->blocks[origin_index(key)] = at;
    }
}

/* --- What follows one another --- */

/* The greatest ids so far. */
typedef struct {
    GArray *translations, *events, *processes, *threads;
    uint32_t translation, process, thread;
} Sequences;

static void append_activity(const Join *join, Sequences *all, size_t run)
{
    const Profile *profile = join->runs[run];
    ProfilePart *part = &join->joined->parts[run];
    const Sequences before = *all;
    part->threads_before = before.thread;
    for (size_t i = 0; i < profile->process_count; i++) {
        ProfileProcess process = profile->processes[i];
        all->process = process.id += before.process;
        process.parent += process.parent ? before.process : 0;
        process.program = g_string_chunk_insert_const(join->joined->strings, process.program);
        g_array_append_val(all->processes, process);
    }
    for (size_t i = 0; i < profile->thread_count; i++) {
        ProfileThread thread = profile->threads[i];
        all->thread = thread.id += before.thread;
        thread.process += before.process;
        g_array_append_val(all->threads, thread);
    }
    for (size_t i = 0; i < profile->translation_count; i++) {
        ProfileTranslation translation = profile->translations[i];
        all->translation = translation.id += before.translation;
        translation.region += before.translation;
        translation.process += before.process;
        translation.block = part->blocks[translation.block];
        translation.detail = 0;
        g_array_append_val(all->translations, translation);
    }
    for (size_t i = 0; i < profile->event_count; i++) {
        ProfileEvent event = profile->events[i];
        event.block = part->blocks[event.block];
        event.samples = join->joined->config.sample_hz ? event.samples : 0;
        event.misses = model_is_on(&join->joined->config.model) ? event.misses : (Misses){0};
        g_array_append_val(all->events, event);
    }
}

static int compare_events(const void *left, const void *right)
{
    const ProfileEvent *a = left;
    const ProfileEvent *b = right;
    return (a->block > b->block) - (a->block < b->block);
}

static void *take(GArray *array, size_t *count)
{
    *count = array->len;
    return g_array_free(array, false);
}

static void join_activity(const Join *join)
{
    Profile *joined = join->joined;
    Sequences all = {.translations = g_array_new(false, false, sizeof(ProfileTranslation)),
                     .events = g_array_new(false, false, sizeof(ProfileEvent)),
                     .processes = g_array_new(false, false, sizeof(ProfileProcess)),
                     .threads = g_array_new(false, false, sizeof(ProfileThread))};
    for (size_t run = 0; run < join->count; run++)
        append_activity(join, &all, run);
    g_array_sort(all.events, compare_events);
    joined->translations = take(all.translations, &joined->translation_count);
    joined->events = take(all.events, &joined->event_count);
    joined->processes = take(all.processes, &joined->process_count);
    joined->threads = take(all.threads, &joined->thread_count);
}

/* What not every run recorded is 0, as in any Profile. */
static void forget_unshared(Profile *joined)
{
    for (size_t i = 0; !joined->config.sample_hz && i < joined->thread_count; i++)
        memset(joined->threads[i].samples, 0, sizeof joined->threads[i].samples);
    for (size_t i = 0; i < joined->translation_count; i++) {
        if (!joined->config.exec)
            joined->translations[i].executions = 0;
        if (!joined->config.jit)
            joined->translations[i].metrics = (RecMetrics){0};
    }
}

Profile *profile_join(Profile *const *runs, size_t count, const RecConfig *shared)
{
    Profile *joined = profile_new(shared);
    joined->parts = g_new(ProfilePart, count);
    joined->part_count = count;
    for (size_t run = 0; run < count; run++) {
        ProfilePart *part = &joined->parts[run];
        *part = runs[run]->parts[0];
        g_array_ref(part->counts);
        part->functions = g_new(uint32_t, part->function_count);
        part->blocks = g_new(uint32_t, part->block_count);
    }
    g_autofree uint32_t **modules = g_new(uint32_t *, count);
    Join join = {joined, runs, count, modules};
    join_modules(&join);
    join_functions(&join);
    join_blocks(&join);
    join_activity(&join);
    for (size_t run = 0; run < count; run++)
        g_free(modules[run]);
    forget_unshared(joined);
    profile_total(joined);
    return joined;
}
