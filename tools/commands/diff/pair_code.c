/* Which code of one run is which of the other. Modules are paired first. Each block or function
 * then gets a key, which is the same in both runs only for the same code. */
#include "tools/commands/diff/diff.h"

#include "tools/analysis/linkage.h"

#include <inttypes.h>

enum { UNPAIRED = -1 };

/* --- Modules --- */

typedef struct {
    const Profile *profiles[SIDES];
    int *partners[SIDES]; /* for each module, its index in the other run, or UNPAIRED */
} ModulePairs;

typedef bool ModuleTest(const ProfileModule *a, const ProfileModule *b);

static bool same_build(const ProfileModule *a, const ProfileModule *b)
{
    return g_strcmp0(a->build_id, b->build_id) == 0;
}

static bool same_name(const ProfileModule *a, const ProfileModule *b)
{
    return g_str_equal(a->name, b->name);
}

/* As libz.so.1.2 and libz.so.1.3 are. */
static bool same_library(const ProfileModule *a, const ProfileModule *b)
{
    const char *version = strstr(a->name, ".so");
    return version && strncmp(a->name, b->name, version + strlen(".so") - a->name) == 0;
}

static void join(ModulePairs *pairs, size_t a, size_t b)
{
    if (pairs->partners[SIDE_A][a] == UNPAIRED && pairs->partners[SIDE_B][b] == UNPAIRED) {
        pairs->partners[SIDE_A][a] = (int)b;
        pairs->partners[SIDE_B][b] = (int)a;
    }
}

static ModulePairs pair_modules(Scope *const scopes[SIDES])
{
    static ModuleTest *const tests[] = {same_build, same_name, same_library};
    const Profile *a = scopes[SIDE_A]->profile;
    const Profile *b = scopes[SIDE_B]->profile;
    ModulePairs pairs = {.profiles = {a, b}};
    for (int side = 0; side < SIDES; side++) {
        pairs.partners[side] = g_new(int, pairs.profiles[side]->module_count);
        for (size_t i = 0; i < pairs.profiles[side]->module_count; i++)
            pairs.partners[side][i] = UNPAIRED;
    }
    for (size_t test = 0; test < G_N_ELEMENTS(tests); test++)
        for (size_t i = 0; i < a->module_count; i++)
            for (size_t j = 0; j < b->module_count; j++)
                if (tests[test](&a->modules[i], &b->modules[j]))
                    join(&pairs, i, j);
    /* Two builds of a program often have two names. */
    if (a->module_count && b->module_count)
        join(&pairs, 0, 0);
    return pairs;
}

static void module_pairs_clear(ModulePairs *pairs)
{
    for (int side = 0; side < SIDES; side++)
        g_free(pairs->partners[side]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModulePairs, module_pairs_clear)

static bool is_rebuilt(const ModulePairs *pairs, int side, uint32_t module)
{
    int partner = pairs->partners[side][module];
    return partner != UNPAIRED && !same_build(&pairs->profiles[side]->modules[module],
                                              &pairs->profiles[!side]->modules[partner]);
}

const ProfileModule *diff_rebuilt_module(Scope *const scopes[SIDES])
{
    g_auto(ModulePairs) pairs = pair_modules(scopes);
    const Profile *profile = pairs.profiles[SIDE_A];
    for (size_t i = 0; i < profile->function_count; i++) {
        uint32_t module = profile->functions[i].module;
        if (scopes[SIDE_A]->functions[i] && is_rebuilt(&pairs, SIDE_A, module))
            return &profile->modules[module];
    }
    return NULL;
}

/* --- Keys --- */

char *diff_stem(const char *name)
{
    static GRegex *suffixes;
    if (!suffixes)
        suffixes = g_regex_new("(?<=.)\\.(constprop|isra|part|cold|lto_priv|localalias|llvm|__uniq|"
                               "specialized|[0-9]+)(?=\\.|$)|(?<=17h)[0-9a-f]{16}(?=E(\\.|$))",
                               G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(suffixes, name, -1, 0, "", 0, NULL);
}

typedef struct {
    ModulePairs modules;
    int side; /* in hand */
    GString *key;
    GStringChunk *keys;
    GHashTable *row_numbers; /* by key, from 1 */
    GArray *rows;
    GHashTable *linkages; /* by ProfileModule; NULL for one whose file has changed or gone */
} Pairing;

/* An address means the same in both runs only within one build. */
static void start_key(Pairing *pairing, uint32_t module, bool by_address)
{
    int partner = pairing->modules.partners[pairing->side][module];
    bool shared = partner != UNPAIRED &&
                  !(by_address && is_rebuilt(&pairing->modules, pairing->side, module));
    if (pairing->side == SIDE_B && shared)
        g_string_printf(pairing->key, "%d %d ", SIDE_A, partner);
    else
        g_string_printf(pairing->key, "%d %u ", pairing->side, module);
}

static void make_symbol_key(Pairing *pairing, const ProfileFunction *function, const char *symbol)
{
    g_autofree char *stem = diff_stem(symbol);
    start_key(pairing, function->module, linkage_is_nameless(function));
    g_string_append(pairing->key, stem);
}

static bool key_has_row(const Pairing *pairing)
{
    return g_hash_table_contains(pairing->row_numbers, pairing->key->str);
}

static void free_linkage(void *linkage)
{
    if (linkage)
        linkage_free(linkage);
}

/* Makes the key of one of the function's aliases in `module` that has a row, if there is one. */
static bool make_alias_key(Pairing *pairing, const ProfileFunction *function,
                           const ProfileModule *module)
{
    if (!g_hash_table_contains(pairing->linkages, module))
        g_hash_table_insert(pairing->linkages, (void *)module,
                            linkage_open_module(module, NULL, NULL));
    const Linkage *linkage = g_hash_table_lookup(pairing->linkages, module);
    const LinkSymbol *named =
        linkage ? linkage_named(linkage, function->symbol, function->size) : NULL;
    for (const LinkSymbol *alias = named ? linkage_at(linkage, named->address) : NULL; alias;
         alias = alias->alias) {
        make_symbol_key(pairing, function, alias->name);
        if (key_has_row(pairing))
            return true;
    }
    return false;
}

/* A run keeps one name for each function, and two builds may have kept two. Either build's file
 * can tell that they are aliases. */
static void make_function_key(Pairing *pairing, const ProfileFunction *function)
{
    const ModulePairs *modules = &pairing->modules;
    make_symbol_key(pairing, function, function->symbol);
    if (pairing->side == SIDE_A || key_has_row(pairing) ||
        !is_rebuilt(modules, SIDE_B, function->module))
        return;
    int partner = modules->partners[SIDE_B][function->module];
    if (!make_alias_key(pairing, function, &modules->profiles[SIDE_B]->modules[function->module]) &&
        !make_alias_key(pairing, function, &modules->profiles[SIDE_A]->modules[partner]))
        make_symbol_key(pairing, function, function->symbol);
}

static void make_block_key(Pairing *pairing, const Profile *profile, const ProfileBlock *block)
{
    g_autofree char *code = g_base64_encode(block->code, block->guest_bytes);
    start_key(pairing, profile_function_of(profile, block)->module, true);
    g_string_append_printf(pairing->key, "%" PRIx64 " %s", block->address, code);
}

/* --- Rows --- */

static DiffRow *row_at(const Pairing *pairing, unsigned number)
{
    return &g_array_index(pairing->rows, DiffRow, number - 1);
}

/* Adds code to the row of the key in hand, and returns the row's number. */
static unsigned add_code(Pairing *pairing, const ProfileFunction *function, uint64_t retired,
                         uint64_t samples)
{
    const char *key = pairing->key->str;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(pairing->row_numbers, key));
    if (!number) {
        number = g_array_set_size(pairing->rows, pairing->rows->len + 1)->len;
        g_hash_table_insert(pairing->row_numbers, g_string_chunk_insert(pairing->keys, key),
                            GUINT_TO_POINTER(number));
    }
    DiffRow *row = row_at(pairing, number);
    if (!row->functions[pairing->side])
        row->functions[pairing->side] = function;
    row->figures[pairing->side].sums[METRIC_retired] += retired;
    row->figures[pairing->side].sums[METRIC_samples] += samples;
    return number;
}

/* These two give each block the number of its row, or 0. */
static void add_blocks(Pairing *pairing, const Scope *scope, unsigned *block_rows)
{
    const Profile *profile = scope->profile;
    for (size_t i = 0; i < profile->block_count; i++) {
        const ProfileBlock *block = &profile->blocks[i];
        if (!scope_has_block(scope, block))
            continue;
        make_block_key(pairing, profile, block);
        block_rows[i] =
            add_code(pairing, profile_function_of(profile, block), block->retired, block->samples);
        row_at(pairing, block_rows[i])->blocks[pairing->side] = block;
    }
}

static void add_functions(Pairing *pairing, const Scope *scope, unsigned *block_rows)
{
    const Profile *profile = scope->profile;
    g_autofree unsigned *function_rows = g_new0(unsigned, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        if (!scope->functions[i] || (scope->narrowed && !function->retired))
            continue;
        make_function_key(pairing, function);
        function_rows[i] = add_code(pairing, function, function->retired, function->samples);
    }
    for (size_t i = 0; i < profile->block_count; i++)
        if (scope_has_block(scope, &profile->blocks[i]))
            block_rows[i] = function_rows[profile->blocks[i].function];
}

GArray *diff_pair_code(Scope *const scopes[SIDES], DiffUnit unit)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GStringChunk) keys = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) row_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) linkages = g_hash_table_new_full(NULL, NULL, NULL, free_linkage);
    Pairing pairing = {pair_modules(scopes),
                       SIDE_A,
                       key,
                       keys,
                       row_numbers,
                       g_array_new(false, true, sizeof(DiffRow)),
                       linkages};
    for (; pairing.side < SIDES; pairing.side++) {
        const Scope *scope = scopes[pairing.side];
        const Profile *profile = scope->profile;
        g_autofree unsigned *block_rows = g_new0(unsigned, profile->block_count);
        (unit == DIFF_BY_BLOCK ? add_blocks : add_functions)(&pairing, scope, block_rows);
        for (size_t i = 0; i < profile->translation_count; i++) {
            const ProfileTranslation *translation = &profile->translations[i];
            unsigned number = block_rows[translation->block];
            if (number)
                figures_add_translation(&row_at(&pairing, number)->figures[pairing.side], profile,
                                        translation);
        }
    }
    module_pairs_clear(&pairing.modules);
    return pairing.rows;
}
