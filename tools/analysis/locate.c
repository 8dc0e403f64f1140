#include "tools/analysis/locate.h"

#include "base/names.h"
#include "base/parse.h"
#include "base/text.h"
#include "tools/analysis/scope.h"

#include <inttypes.h>

enum { ANY_MODULE = -1, CANDIDATES_LISTED = 20 };

typedef struct {
    const Profile *profile;
    int module;
    GPtrArray *starting;  /* blocks that start at an address sought */
    GPtrArray *holding;   /* others that hold one */
    GPtrArray *functions; /* that hold one */
    uint64_t address;     /* the latest that a function held */
} Search;

char *locate_describe(const ProfileFunction *function, uint64_t address)
{
    if (address == function->address)
        return g_strdup(function->name);
    return g_strdup_printf("%s+0x%" PRIx64, function->name, address - function->address);
}

void locate_block_cells(Table *table, const Profile *profile, uint32_t block, Format format)
{
    const ProfileBlock *found = &profile->blocks[block];
    const ProfileFunction *function = profile_function_of(profile, found);
    g_autofree char *described = locate_describe(function, found->address);
    if (profile->run)
        table_id(table, block + 1);
    else
        table_null(table);
    table_text(table, profile_module_of(profile, found)->name);
    table_address(table, found->address);
    table_text(table, format == FORMAT_TABLE ? described : function->name);
}

const ProfileFunction *locate_function_at(const Profile *profile, uint32_t module, uint64_t address)
{
    for (size_t low = 0, high = profile->function_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const ProfileFunction *function = &profile->functions[middle];
        if (function->module == module && address - function->address < function->size)
            return function;
        if (function->module == module ? function->address < address : function->module < module)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool in_module(const Search *search, uint32_t module)
{
    return search->module == ANY_MODULE || (uint32_t)search->module == module;
}

static void seek_address(Search *search, uint32_t module, uint64_t address)
{
    const Profile *profile = search->profile;
    const ProfileFunction *function = locate_function_at(profile, module, address);
    if (function) {
        g_ptr_array_add(search->functions, (void *)function);
        search->address = address;
    }
    size_t first = profile_first_block(profile, module, address - MIN(address, IR_MAX_BLOCK_BYTES));
    size_t end = profile_first_block(profile, module, address + 1);
    for (size_t i = first; i < end; i++) {
        ProfileBlock *block = &profile->blocks[i];
        if (address - block->address < block->guest_bytes)
            g_ptr_array_add(block->address == address ? search->starting : search->holding, block);
    }
}

/* Returns whether any function has the name or, failing that, a name that it is short for. */
static bool seek_function(Search *search, const char *name, uint64_t offset)
{
    bool named = false;
    for (int loosely = 0; loosely <= 1 && !named; loosely++) {
        for (size_t i = 0; i < search->profile->function_count; i++) {
            const ProfileFunction *function = &search->profile->functions[i];
            bool matches =
                loosely ? name_abbreviates(name, function->name)
                        : g_str_equal(function->name, name) || g_str_equal(function->symbol, name);
            if (matches && in_module(search, function->module)) {
                seek_address(search, function->module, function->address + offset);
                named = true;
            }
        }
    }
    return named;
}

bool locate_parse_address(const char *text, uint64_t *address)
{
    if (g_str_has_prefix(text, "sub_"))
        text += strlen("sub_");
    else if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        text += strlen("0x");
    guint64 number = 0;
    bool parsed = g_ascii_string_to_unsigned(text, 16, 0, UINT64_MAX - 1, &number, NULL);
    *address = number;
    return parsed;
}

/* A name comes first, since `add` and `face` are also numbers in hex. */
static bool seek_place(Search *search, const char *text, GError **error)
{
    const Profile *profile = search->profile;
    uint64_t number = 0;
    if (seek_function(search, text, 0))
        return true;
    if (locate_parse_address(text, &number)) {
        for (uint32_t module = 0; module < profile->module_count; module++)
            if (in_module(search, module))
                seek_address(search, module, number);
        return true;
    }
    const char *plus = strrchr(text, '+');
    bool offset = plus && parse_number(plus + 1, 0, UINT32_MAX, &number, NULL);
    g_autofree char *name = offset ? g_strndup(text, plus - text) : g_strdup(text);
    if (offset && seek_function(search, name, number))
        return true;
    int module = search->module;
    search->module = ANY_MODULE;
    if (module != ANY_MODULE && seek_function(search, name, 0))
        return fail(error, "no function '%s' ran in %s", name, profile->modules[module].name);
    return scope_no_function(profile, name, error);
}

/* Returns what follows "MODULE:", or all the text. */
static const char *take_module(Search *search, const char *text, GError **error)
{
    const Profile *profile = search->profile;
    for (size_t i = 0; i < profile->module_count; i++) {
        size_t length = strlen(profile->modules[i].name);
        if (strncmp(text, profile->modules[i].name, length) == 0 && text[length] == ':') {
            search->module = (int)i;
            return text + length + 1;
        }
    }
    const char *colon = strchr(text, ':');
    if (!colon || colon[1] == ':')
        return text;
    for (size_t i = 0; i < profile->function_count; i++)
        if (g_str_has_prefix(text, profile->functions[i].name) &&
            strchr(profile->functions[i].name, ':'))
            return text;
    g_autofree char *name = g_strndup(text, colon - text);
    scope_no_module(profile, name, error);
    return NULL;
}

typedef void Describer(const Profile *profile, const void *candidate, GString *out);

static void describe_block(const Profile *profile, const void *candidate, GString *out)
{
    const ProfileBlock *block = candidate;
    g_autofree char *place = locate_describe(profile_function_of(profile, block), block->address);
    g_string_append_printf(out, "tb:%td  %s:0x%" PRIx64 "  %s", block - profile->blocks + 1,
                           profile_module_of(profile, block)->name, block->address, place);
    if (profile->config.exec)
        g_string_append_printf(out, "  executions: %s", text_count(block->executions).text);
}

static void describe_function(const Profile *profile, const void *candidate, GString *out)
{
    const ProfileFunction *function = candidate;
    g_string_append_printf(out, "%s:0x%" PRIx64 "  %s", profile->modules[function->module].name,
                           function->address, function->name);
    if (profile->config.exec)
        g_string_append_printf(out, "  retired: %s", text_count(function->retired).text);
}

static const void *only_candidate(const Profile *profile, const char *text, const GPtrArray *found,
                                  Describer *describe, GError **error)
{
    if (found->len == 1)
        return found->pdata[0];
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(found->len, CANDIDATES_LISTED); i++)
        describe(profile, found->pdata[i], g_string_append(list, "\n  "));
    if (found->len > CANDIDATES_LISTED)
        g_string_append_printf(list, "\n  and %u more", found->len - CANDIDATES_LISTED);
    uint64_t id;
    if (found->len)
        (void)fail(error, "'%s' could be any of %u %s:%s", text, found->len,
                   describe == describe_block ? "blocks" : "functions", list->str);
    else if (parse_number(text, 1, profile->block_count, &id, NULL) && !strpbrk(text, "xX"))
        (void)fail(error, "no code at address 0x%s ran in run %d; did you mean tb:%s?", text,
                   profile->run, text);
    else
        (void)fail(error, "no code at '%s' ran in run %d", text, profile->run);
    return NULL;
}

static const ProfileBlock *block_with_id(const Profile *profile, const char *id, GError **error)
{
    uint64_t number = 0;
    if (profile->block_count && parse_number(id, 1, profile->block_count, &number, NULL))
        return &profile->blocks[number - 1];
    (void)fail(error, "run %d has no block tb:%s; it has %s", profile->run, id,
               text_amount(profile->block_count, "block").text);
    return NULL;
}

/* Less what objdump and gdb put around a place, as in "10a4c:" and "<main+12>:". The caller frees
 * it. */
static char *unwrap(const char *pasted)
{
    char *text = g_strstrip(g_strdup(pasted));
    size_t length = strlen(text);
    if (length && text[length - 1] == ':')
        text[--length] = '\0';
    if (text[0] == '<' && text[length - 1] == '>' && !strstr(text, ">::")) {
        memmove(text, text + 1, length - 2);
        text[length - 2] = '\0';
    }
    return text;
}

/* A ProfileFunction, for which `address` becomes the place in it; or with NULL a ProfileBlock. */
static const void *locate(const Profile *profile, const char *pasted, uint64_t *address,
                          GError **error)
{
    g_autofree char *text = unwrap(pasted);
    if (g_str_has_prefix(text, "tb:")) {
        const ProfileBlock *block = block_with_id(profile, text + strlen("tb:"), error);
        if (!block || !address)
            return block;
        *address = block->address;
        return profile_function_of(profile, block);
    }
    g_autoptr(GPtrArray) starting = g_ptr_array_new();
    g_autoptr(GPtrArray) holding = g_ptr_array_new();
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    Search search = {profile, ANY_MODULE, starting, holding, functions, 0};
    const char *place = take_module(&search, text, error);
    if (!place || !seek_place(&search, place, error))
        return NULL;
    if (!address)
        return only_candidate(profile, text, starting->len ? starting : holding, describe_block,
                              error);
    *address = search.address;
    return only_candidate(profile, text, functions, describe_function, error);
}

const ProfileBlock *locate_block(const Profile *profile, const char *text, GError **error)
{
    return locate(profile, text, NULL, error);
}

const ProfileFunction *locate_function(const Profile *profile, const char *text, GError **error)
{
    return locate(profile, text, &(uint64_t){0}, error);
}

static void match_insn(const ProfileInsn *insn, void *context)
{
    ProfileInsn *sought = context;
    if (insn->address == sought->address)
        *sought = *insn;
}

bool locate_insn(const Profile *profile, const char *text, ProfileInsn *insn, GError **error)
{
    *insn = (ProfileInsn){0};
    const ProfileFunction *function = locate(profile, text, &insn->address, error);
    if (!function)
        return false;
    profile_visit_insns(profile, function, match_insn, insn);
    return insn->size || fail(error, "no instruction that ran starts at '%s'", text);
}
