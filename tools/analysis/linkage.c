#include "tools/analysis/linkage.h"

#include "base/names.h"
#include "debug/elf_file.h"
#include "debug/symbols.h"

#include <inttypes.h>

struct Linkage {
    GArray *symbols; /* by address */
    GHashTable *by_address, *by_name;
    GStringChunk *names;
    Symbols *merged;
    ElfFile *file;
};

static void read_symbol_table(Linkage *linkage)
{
    const ElfFile *file = linkage->file;
    ElfSection table;
    if (!elf_file_section(file, ".symtab", &table) || !table.data)
        return;
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table.data, i, &entry); i++) {
        const char *name = elf_strptr(file->elf, table.header.sh_link, entry.st_name);
        if (!name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF)
            continue;
        LinkSymbol symbol = {
            .name = g_string_chunk_insert_len(linkage->names, name, (gssize)strcspn(name, "@")),
            .address = entry.st_value,
            .size = entry.st_size,
            .local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
        };
        g_array_append_val(linkage->symbols, symbol);
    }
}

/* Labels, PLT stubs, and the names that only a debug file has. */
static void add_other_functions(Linkage *linkage)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < linkage->symbols->len; i++)
        g_hash_table_add(known, (char *)g_array_index(linkage->symbols, LinkSymbol, i).name);
    for (size_t i = 0; i < linkage->merged->count; i++) {
        const Symbol *function = &linkage->merged->functions[i];
        LinkSymbol symbol = {.name = linkage->merged->names + function->name,
                             .address = function->address,
                             .size = function->size};
        if (function->name && !g_hash_table_contains(known, symbol.name))
            g_array_append_val(linkage->symbols, symbol);
    }
}

static int by_address(const void *left, const void *right)
{
    const LinkSymbol *a = left;
    const LinkSymbol *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void index_symbols(Linkage *linkage)
{
    g_array_sort(linkage->symbols, by_address);
    LinkSymbol *symbols = (LinkSymbol *)linkage->symbols->data;
    for (unsigned i = 0; i < linkage->symbols->len; i++) {
        LinkSymbol *symbol = &symbols[i];
        if (i && symbol[-1].address == symbol->address)
            symbol[-1].alias = symbol;
        else
            g_hash_table_insert(linkage->by_address, &symbol->address, symbol);
        const LinkSymbol *earlier = g_hash_table_lookup(linkage->by_name, symbol->name);
        symbol->namesake = earlier;
        g_hash_table_insert(linkage->by_name, (char *)symbol->name, symbol);
        while (earlier && !earlier->local)
            earlier = earlier->namesake;
        if (symbol->local && earlier)
            symbol->local += earlier->local;
    }
}

Linkage *linkage_open(const char *path, const char *sysroot, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path, error);
    Symbols *merged = file ? symbols_read(file->own_fd, path, sysroot, error) : NULL;
    if (!merged)
        return NULL;
    Linkage *linkage = g_new(Linkage, 1);
    *linkage = (Linkage){g_array_new(false, false, sizeof(LinkSymbol)),
                         g_hash_table_new(g_int64_hash, g_int64_equal),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         g_string_chunk_new(1 << 16),
                         merged,
                         g_steal_pointer(&file)};
    read_symbol_table(linkage);
    add_other_functions(linkage);
    index_symbols(linkage);
    return linkage;
}

Linkage *linkage_open_module(const ProfileModule *module, const char *sysroot, GError **error)
{
    if (!module->path) {
        (void)fail(error, "%s: this code has no file", module->name);
        return NULL;
    }
    g_autoptr(Linkage) linkage = linkage_open(module->path, sysroot, error);
    if (linkage && g_strcmp0(linkage->merged->build_id, module->build_id) != 0) {
        (void)fail(error, "%s: it has changed since the run", module->path);
        return NULL;
    }
    return g_steal_pointer(&linkage);
}

void linkage_free(Linkage *linkage)
{
    g_hash_table_unref(linkage->by_address);
    g_hash_table_unref(linkage->by_name);
    g_array_unref(linkage->symbols);
    g_string_chunk_free(linkage->names);
    symbols_free(linkage->merged);
    elf_file_free(linkage->file);
    g_free(linkage);
}

const LinkSymbol *linkage_at(const Linkage *linkage, uint64_t address)
{
    return g_hash_table_lookup(linkage->by_address, &address);
}

const uint8_t *linkage_code(const Linkage *linkage, uint64_t address, uint64_t size)
{
    ElfSection section;
    for (size_t i = 1; elf_file_section_at(linkage->file, i, &section); i++) {
        uint64_t offset = address - section.header.sh_addr;
        if (section.data && section.header.sh_flags & SHF_EXECINSTR &&
            offset < section.data->d_size && size <= section.data->d_size - offset)
            return (const uint8_t *)section.data->d_buf + offset;
    }
    return NULL;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

const LinkSymbol *linkage_named(const Linkage *linkage, const char *name, uint64_t size)
{
    const LinkSymbol *best = g_hash_table_lookup(linkage->by_name, name);
    for (const LinkSymbol *each = best; each; each = each->namesake)
        if (distance(each->size, size) <= distance(best->size, size))
            best = each;
    return best;
}

bool linkage_choose_module(const Profile *profile, const char *pattern, int *module, GError **error)
{
    const ProfileModule *modules = profile->modules;
    int other = -1;
    *module = -1;
    for (int i = 0; i < (int)profile->module_count; i++) {
        if (g_str_equal(pattern, modules[i].name)) {
            *module = i;
            return true;
        }
        if (modules[i].path && name_matches(pattern, modules[i].name))
            *(*module < 0 ? module : &other) = i;
    }
    return other < 0 || fail(error, "--module must name one module, and '%s' matches %s and %s",
                             pattern, modules[*module].name, modules[other].name);
}

bool linkage_is_nameless(const ProfileFunction *function)
{
    SymbolScratch made_up;
    g_snprintf(made_up.text, sizeof made_up.text, "sub_%" PRIx64, function->address);
    return g_str_equal(function->symbol, made_up.text);
}
