/* Which code of one run is which of the other. Modules are paired first. Each block or function
 * then gets a key, which is the same in both runs only for the same code. */
#include "tools/commands/diff/diff.h"

#include "tools/analysis/linkage.h"

#include <inttypes.h>

enum { UNPAIRED = -1 };

const char *const diff_unit_names[] = {"block", "function",  "module", "line", "opcode",
                                       "class", "extension", "run",    NULL};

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

/* The dynamic loader's name has the processor's in it. */
static bool both_loaders(const ProfileModule *a, const ProfileModule *b)
{
    return g_str_has_prefix(a->name, "ld-linux-") && g_str_has_prefix(b->name, "ld-linux-");
}

static void join(ModulePairs *pairs, size_t a, size_t b)
{
    if (pairs->partners[SIDE_A][a] == UNPAIRED && pairs->partners[SIDE_B][b] == UNPAIRED) {
        pairs->partners[SIDE_A][a] = (int)b;
        pairs->partners[SIDE_B][b] = (int)a;
    }
}

static void join_programs(ModulePairs *pairs)
{
    const Profile *a = pairs->profiles[SIDE_A];
    const Profile *b = pairs->profiles[SIDE_B];
    for (size_t i = 0; a->module_count && b->module_count && i < a->part_count; i++)
        join(pairs, a->parts[i].program, b->parts[i].program);
}

static ModulePairs pair_modules(Scope *const scopes[SIDES])
{
    static ModuleTest *const tests[] = {same_build, same_name, same_library, both_loaders};
    const Profile *a = scopes[SIDE_A]->profile;
    const Profile *b = scopes[SIDE_B]->profile;
    ModulePairs pairs = {.profiles = {a, b}};
    for (int side = 0; side < SIDES; side++) {
        pairs.partners[side] = g_new(int, pairs.profiles[side]->module_count);
        for (size_t i = 0; i < pairs.profiles[side]->module_count; i++)
            pairs.partners[side][i] = UNPAIRED;
    }
    /* Joined runs may have many programs of one name, which only their order tells apart. */
    if (a->part_count > 1)
        join_programs(&pairs);
    for (size_t test = 0; test < G_N_ELEMENTS(tests); test++)
        for (size_t i = 0; i < a->module_count; i++)
            for (size_t j = 0; j < b->module_count; j++)
                if (tests[test](&a->modules[i], &b->modules[j]))
                    join(&pairs, i, j);
    /* Two builds of a program often have two names. */
    join_programs(&pairs);
    return pairs;
}

static void module_pairs_clear(ModulePairs *pairs)
{
    for (int side = 0; side < SIDES; side++)
        g_free(pairs->partners[side]);
}

static bool is_rebuilt(const ModulePairs *pairs, int side, uint32_t module)
{
    int partner = pairs->partners[side][module];
    return partner != UNPAIRED && !same_build(&pairs->profiles[side]->modules[module],
                                              &pairs->profiles[!side]->modules[partner]);
}

static const ProfileModule *find_rebuilt(const ModulePairs *pairs, const Scope *a)
{
    const Profile *profile = a->profile;
    for (size_t i = 0; i < profile->function_count; i++) {
        uint32_t module = profile->functions[i].module;
        if (a->functions[i] && is_rebuilt(pairs, SIDE_A, module))
            return &profile->modules[module];
    }
    return NULL;
}

/* --- Keys --- */

static char *stem_of(const char *name)
{
    static GRegex *suffixes;
    if (!suffixes)
        suffixes = g_regex_new("(?<=.)\\.(constprop|isra|part|cold|lto_priv|localalias|llvm|__uniq|"
                               "specialized|[0-9]+)(?=\\.|$)|(?<=17h)[0-9a-f]{16}(?=E(\\.|$))",
                               G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(suffixes, name, -1, 0, "", 0, NULL);
}

char *diff_row_name(const DiffRow *row)
{
    const ProfileFunction *function = row->functions[diff_row_side(row)];
    bool demangled = !g_str_equal(function->name, function->symbol);
    return demangled ? g_strdup(function->name) : stem_of(function->name);
}

const char *diff_row_only_in(const DiffRow *row)
{
    return row->functions[SIDE_A] && row->functions[SIDE_B] ? NULL : side_name(diff_row_side(row));
}

typedef struct {
    Comparison *comparison;
    ModulePairs modules;
    int side; /* in hand */
    GString *key;
    GStringChunk *keys;
    GHashTable *row_numbers; /* by key, from 1 */
    GHashTable *linkages;    /* by ProfileModule; NULL for one whose file has changed or gone */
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
    g_autofree char *stem = stem_of(symbol);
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
    return &g_array_index(pairing->comparison->rows, DiffRow, number - 1);
}

/* The number of the row of the key in hand, to which the function belongs. */
static unsigned find_row(Pairing *pairing, const ProfileFunction *function)
{
    const char *key = pairing->key->str;
    GArray *rows = pairing->comparison->rows;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(pairing->row_numbers, key));
    if (!number) {
        number = g_array_set_size(rows, rows->len + 1)->len;
        g_hash_table_insert(pairing->row_numbers, g_string_chunk_insert(pairing->keys, key),
                            GUINT_TO_POINTER(number));
    }
    DiffRow *row = row_at(pairing, number);
    if (!row->functions[pairing->side])
        row->functions[pairing->side] = function;
    return number;
}

/* These two give each block the number of its row, or 0. */
static void place_blocks(Pairing *pairing, const Scope *scope, unsigned *block_rows)
{
    const Profile *profile = scope->profile;
    for (size_t i = 0; i < profile->block_count; i++) {
        const ProfileBlock *block = &profile->blocks[i];
        if (!scope_has_block(scope, block))
            continue;
        make_block_key(pairing, profile, block);
        block_rows[i] = find_row(pairing, profile_function_of(profile, block));
        row_at(pairing, block_rows[i])->blocks[pairing->side] = block;
    }
}

static void place_functions(Pairing *pairing, const Scope *scope, unsigned *block_rows)
{
    const Profile *profile = scope->profile;
    unsigned *function_rows = g_new0(unsigned, profile->function_count);
    pairing->comparison->function_rows[pairing->side] = function_rows;
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        if (!scope->functions[i] || (scope->narrowed && !function->retired))
            continue;
        if (pairing->comparison->unit == DIFF_BY_MODULE)
            start_key(pairing, function->module, false);
        else
            make_function_key(pairing, function);
        function_rows[i] = find_row(pairing, function);
    }
    for (size_t i = 0; i < profile->block_count; i++)
        if (scope_has_block(scope, &profile->blocks[i]))
            block_rows[i] = function_rows[profile->blocks[i].function];
}

/* Blocks overlap, but they come in order, so an instruction is new if it lies past all so far. */
static void add_insns(const Pairing *pairing, const Profile *profile, const unsigned *block_rows)
{
    const unsigned *function_rows = pairing->comparison->function_rows[pairing->side];
    uint64_t reached = 0;
    for (size_t i = 0; i < profile->block_count; i++) {
        ProfileInsn insns[IR_MAX_INSNS];
        profile_block_insns(profile, &profile->blocks[i], insns);
        for (const ProfileInsn *insn = insns; insn < insns + profile->blocks[i].guest_insns;
             insn++) {
            unsigned number = function_rows ? function_rows[insn->function] : block_rows[i];
            if (!number)
                continue;
            Figures *figures = &row_at(pairing, number)->figures[pairing->side];
            figures_add_insn(figures, pairing->comparison->decoders[pairing->side], insn);
            uint64_t place = rec_place(profile->functions[insn->function].module, insn->address);
            if (insn->executions && place >= reached) {
                figures->sums[METRIC_footprint] += insn->size;
                reached = place + insn->size;
            }
        }
    }
}

static void add_side(Pairing *pairing)
{
    Comparison *comparison = pairing->comparison;
    int side = pairing->side;
    const Scope *scope = comparison->scopes[side];
    const Profile *profile = scope->profile;
    g_autofree unsigned *block_rows = g_new0(unsigned, profile->block_count);
    (comparison->unit == DIFF_BY_BLOCK ? place_blocks : place_functions)(pairing, scope,
                                                                         block_rows);
    add_insns(pairing, profile, block_rows);
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *translation = &profile->translations[i];
        unsigned number = block_rows[translation->block];
        if (number)
            figures_add_translation(&row_at(pairing, number)->figures[side], profile, translation);
    }
    for (unsigned number = 1; number <= comparison->rows->len; number++)
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            comparison->totals[side].sums[metric] +=
                row_at(pairing, number)->figures[side].sums[metric];
}

void diff_pair_code(Comparison *comparison, DiffUnit unit)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GStringChunk) keys = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) row_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) linkages = g_hash_table_new_full(NULL, NULL, NULL, free_linkage);
    Pairing pairing = {comparison, pair_modules(comparison->scopes), SIDE_A, key, keys, row_numbers,
                       linkages};
    comparison->rebuilt = find_rebuilt(&pairing.modules, comparison->scopes[SIDE_A]);
    /* The same program differs in what the JIT made of it; another build, in what it runs. */
    if (unit == DIFF_BY_BUILD && !comparison->rebuilt)
        unit = DIFF_BY_BLOCK;
    comparison->unit = unit <= DIFF_BY_MODULE ? unit : DIFF_BY_FUNCTION;
    comparison->rows = g_array_new(false, true, sizeof(DiffRow));
    for (; pairing.side < SIDES; pairing.side++)
        add_side(&pairing);
    module_pairs_clear(&pairing.modules);
}
