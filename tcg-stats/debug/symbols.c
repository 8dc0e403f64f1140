#include "debug/symbols.h"

#include "base/sort.h"
#include "debug/eh_frame.h"
#include "debug/elf_file.h"
#include "debug/go_table.h"

#include <string.h>

enum { PLT_HEADER_BYTES = 32, SHORTEST_STUB = 16, LOOK_AHEAD = 16 };

/* One source's claim that a function starts at an address. */
typedef struct {
    uint64_t address;
    uint64_t size;      /* 0 if the source does not say */
    uint64_t limit;     /* the end of its section, for one with no size */
    const char *name;   /* or NULL */
    const char *suffix; /* of the name, or NULL */
    bool typed;         /* declared to be a function, not just a label */
    bool local, weak;
} Claim;

/* The string at `offset`, or NULL. */
static const char *string_at(const ElfSection *strings, size_t offset)
{
    const Elf_Data *data = strings->data;
    if (!data || offset >= data->d_size || ((const char *)data->d_buf)[data->d_size - 1] != '\0')
        return NULL;
    return (const char *)data->d_buf + offset;
}

static bool open_symbol_table(const ElfFile *file, const char *name, ElfSection *table,
                              ElfSection *strings)
{
    return elf_file_section(file, name, table) && table->data &&
           elf_file_section_at(file, table->header.sh_link, strings);
}

/* Mapping symbols such as $x, and the assembler's own labels, name no function. */
static bool names_code(const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (!name || !name[0] || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
        return false;
    if (type == STT_NOTYPE)
        return name[0] != '$' && !g_str_has_prefix(name, ".L");
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/* Some of glibc's _starts end with a piece that libc calls in place of main. */
static bool is_typed(const GElf_Sym *symbol, const char *name)
{
    return GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE || g_str_equal(name, "__wrap_main");
}

static bool is_library(const ElfFile *file)
{
    ElfSection section;
    return elf_file_section(file, ".dynsym", &section) &&
           !elf_file_section(file, ".interp", &section);
}

/* lld makes a program's hidden symbols local, and GNU ld leaves them as they were. The choice among
 * aliases must not depend on that. */
static int binding_of(const GElf_Sym *symbol, bool in_library)
{
    bool hidden = GELF_ST_VISIBILITY(symbol->st_other) == STV_HIDDEN;
    return hidden && !in_library ? STB_GLOBAL : GELF_ST_BIND(symbol->st_info);
}

/* Returns whether the file has the table. */
static bool claim_symbols(GArray *claims, const ElfFile *file, const char *table_name)
{
    ElfSection table;
    ElfSection strings;
    if (!open_symbol_table(file, table_name, &table, &strings))
        return false;
    GElf_Sym symbol;
    GElf_Shdr home = {0};
    size_t home_index = SHN_UNDEF;
    bool in_library = is_library(file);
    for (int i = 0; gelf_getsym(table.data, i, &symbol); i++) {
        const char *name = string_at(&strings, symbol.st_name);
        if (!names_code(&symbol, name))
            continue;
        if (symbol.st_shndx != home_index) {
            home_index = symbol.st_shndx;
            if (!gelf_getshdr(elf_getscn(file->elf, home_index), &home))
                home.sh_flags = 0;
        }
        if (!(home.sh_flags & SHF_EXECINSTR) || symbol.st_value - home.sh_addr >= home.sh_size)
            continue;
        Claim claim = {
            .address = symbol.st_value,
            .size = symbol.st_size,
            .limit = home.sh_addr + home.sh_size,
            .name = name,
            .typed = is_typed(&symbol, name),
            .local = binding_of(&symbol, in_library) == STB_LOCAL,
            .weak = binding_of(&symbol, in_library) == STB_WEAK,
        };
        g_array_append_val(claims, claim);
    }
    return true;
}

static void claim_range(uint64_t start, uint64_t size, void *claims)
{
    Claim claim = {.address = start, .size = size};
    if (size)
        g_array_append_val((GArray *)claims, claim);
}

static void claim_frames(GArray *claims, const ElfFile *file)
{
    ElfSection frames;
    if (elf_file_section(file, ".eh_frame", &frames) && frames.data)
        eh_frame_visit(frames.data->d_buf, frames.data->d_size, frames.header.sh_addr, claim_range,
                       claims);
}

static void claim_go_function(uint64_t start, uint64_t size, const char *name, void *claims)
{
    Claim claim = {.address = start, .size = size, .name = name, .typed = true};
    g_array_append_val((GArray *)claims, claim);
}

/* Of two aliases, people know the public one with the plainer name: malloc, not __libc_malloc. */
static bool has_better_name(const Claim *a, const Claim *b)
{
    if (!a->name || !b->name)
        return a->name != NULL;
    if (a->typed != b->typed)
        return a->typed;
    size_t a_prefix = strspn(a->name, "_");
    size_t b_prefix = strspn(b->name, "_");
    if (a_prefix != b_prefix)
        return a_prefix < b_prefix;
    if (a->local != b->local)
        return b->local;
    if (a->weak != b->weak)
        return b->weak;
    size_t a_length = strcspn(a->name, "@");
    size_t b_length = strcspn(b->name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

/* --- The PLT --- */

/* The best name that any claim gives the function at `address`. False if none is there. */
static bool name_at(const GArray *claims, uint64_t address, const char **name)
{
    const Claim *best = NULL;
    for (unsigned i = 0; i < claims->len; i++) {
        const Claim *claim = &g_array_index(claims, Claim, i);
        if (claim->address == address && (!best || has_better_name(claim, best)))
            best = claim;
    }
    *name = best ? best->name : NULL;
    return best;
}

static uint64_t thread_data_size(const ElfFile *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_TLS)
            return segment.p_memsz;
    return 0;
}

/* The names of the stubs in order, or NULL for those with none. A relocation with no symbol is of
 * an indirect function, by its resolver's address. Those of thread-local variables have no stub. */
static GPtrArray *name_stubs(const GArray *claims, const ElfFile *file, Elf_Data *relocations)
{
    enum { MOST_SEARCHES = 256 };
    ElfSection table = {0};
    ElfSection strings = {0};
    open_symbol_table(file, ".dynsym", &table, &strings);
    GPtrArray *names = g_ptr_array_new();
    GElf_Rela relocation;
    for (int i = 0, searches = 0; gelf_getrela(relocations, i, &relocation); i++) {
        GElf_Sym symbol = {0};
        int index = (int)GELF_R_SYM(relocation.r_info);
        const char *name = NULL;
        if (index && gelf_getsym(table.data, index, &symbol))
            name = string_at(&strings, symbol.st_name);
        bool is_function =
            index ? GELF_ST_TYPE(symbol.st_info) != STT_TLS
                  : (searches++ < MOST_SEARCHES && name_at(claims, relocation.r_addend, &name)) ||
                        (uint64_t)relocation.r_addend >= thread_data_size(file);
        if (is_function)
            g_ptr_array_add(names, (void *)name);
    }
    return names;
}

/* The code that binds thread-local variables follows the stubs, if there is any. */
static uint64_t end_of_stubs(const ElfFile *file, const GElf_Shdr *plt)
{
    ElfSection dynamic = {0};
    elf_file_section(file, ".dynamic", &dynamic);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic.data, i, &entry); i++)
        if (entry.d_tag == DT_TLSDESC_PLT && entry.d_un.d_ptr - plt->sh_addr < plt->sh_size)
            return entry.d_un.d_ptr;
    return plt->sh_addr + plt->sh_size;
}

/* The PLT is a header, which a static program lacks, and then stubs of one size. */
static void claim_stubs(GArray *claims, const ElfFile *file)
{
    ElfSection plt;
    ElfSection relocations;
    if (elf_file_section(file, ".iplt", &plt)) { /* lld's stubs of indirect functions */
        Claim claim = {plt.header.sh_addr, plt.header.sh_size, .name = ".iplt", .typed = true};
        if (claim.size)
            g_array_append_val(claims, claim);
    }
    if (!elf_file_section(file, ".plt", &plt) ||
        !elf_file_section(file, ".rela.plt", &relocations) || !relocations.data)
        return;
    g_autoptr(GPtrArray) names = name_stubs(claims, file, relocations.data);
    uint64_t size = end_of_stubs(file, &plt.header) - plt.header.sh_addr;
    if (!names->len || names->len > size / SHORTEST_STUB)
        return;
    Claim claim = {.address = plt.header.sh_addr, .name = ".plt", .typed = true};
    if (elf_file_bytes(file, ".dynamic").size)
        claim.size = MIN(size - (uint64_t)names->len * SHORTEST_STUB, PLT_HEADER_BYTES);
    if (claim.size)
        g_array_append_val(claims, claim);
    uint64_t stub_size = (size - claim.size) / names->len;
    for (unsigned i = 0; i < names->len; i++) {
        claim.address += claim.size;
        claim.size = stub_size;
        claim.name = names->pdata[i] ?: "*ABS*"; /* as in objdump */
        claim.suffix = "@plt";
        g_array_append_val(claims, claim);
    }
}

/* --- From claims to functions --- */

/* Merges the claims to one address, which start at keys[*next], and steps past them. */
static Claim merge_aliases(const Claim *claims, const SortKey *keys, size_t count, size_t *next)
{
    Claim best = claims[keys[*next].index];
    for (++*next; *next < count && keys[*next].key == best.address; ++*next) {
        const Claim *alias = &claims[keys[*next].index];
        uint64_t size = MAX(best.size, alias->size);
        if (has_better_name(alias, &best))
            best = *alias;
        best.size = size;
    }
    return best;
}

/* Appends the name, less any @VERSION, and returns its offset. */
static uint32_t add_name(GString *names, const Claim *claim)
{
    if (!claim->name || names->len > G_MAXINT32)
        return 0;
    uint32_t offset = names->len;
    g_string_append_len(names, claim->name, strchrnul(claim->name, '@') - claim->name);
    if (claim->suffix)
        g_string_append(names, claim->suffix);
    g_string_append_c(names, '\0');
    return offset;
}

/* Turns claims into functions that do not overlap. A label inside a function of known size is
 * ignored, as is a frame entry inside one; any other claim ends the function before it. */
static void resolve_claims(const GArray *array, Symbols *symbols)
{
    const Claim *claims = (const Claim *)array->data;
    g_autofree SortKey *keys = g_new(SortKey, array->len);
    for (size_t i = 0; i < array->len; i++)
        keys[i] = (SortKey){claims[i].address, i};
    sort_keys(keys, array->len);

    Symbol *functions = g_new(Symbol, array->len);
    GString *names = g_string_new_len("", 1);
    size_t count = 0;
    uint64_t known_end = 0;
    for (size_t next = 0; next < array->len;) {
        /* Claims and their names lie in the order of a hash table. */
        __builtin_prefetch(&claims[keys[MIN(next + 2 * LOOK_AHEAD, array->len - 1)].index]);
        __builtin_prefetch(claims[keys[MIN(next + LOOK_AHEAD, array->len - 1)].index].name);
        __builtin_prefetch(claims[keys[MIN(next + LOOK_AHEAD + 1, array->len - 1)].index].name);
        Claim claim = merge_aliases(claims, keys, array->len, &next);
        uint64_t size = claim.size ? claim.size : claim.limit - claim.address;
        bool wraps = claim.address + size < claim.address;
        if (wraps || (claim.address < known_end && !claim.typed))
            continue;
        if (count) {
            Symbol *last = &functions[count - 1];
            last->size = MIN(last->size, claim.address - last->address);
        }
        known_end = MAX(known_end, claim.address + claim.size);
        functions[count++] =
            (Symbol){claim.address, MIN(size, UINT32_MAX), add_name(names, &claim)};
    }
    symbols->functions = functions;
    symbols->count = count;
    symbols->names_size = names->len;
    symbols->names = g_string_free(names, false);
}

static Symbols *symbols_of(const ElfFile *file, const char *sysroot)
{
    g_autoptr(GArray) claims = g_array_new(false, false, sizeof(Claim));
    g_autoptr(ElfFile) debug = NULL;
    if (!claim_symbols(claims, file, ".symtab") && (debug = elf_file_open_debug(file, sysroot)))
        claim_symbols(claims, debug, ".symtab");
    ElfBytes go = elf_file_bytes(file, ".gopclntab");
    if (!claims->len)
        go_table_visit(go.bytes, go.size, claim_go_function, claims);
    claim_symbols(claims, file, ".dynsym");
    claim_frames(claims, file);
    claim_stubs(claims, file);

    Symbols *symbols = g_new0(Symbols, 1);
    symbols->build_id = elf_file_identity(file);
    resolve_claims(claims, symbols);
    return symbols;
}

Symbols *symbols_read(int fd, const char *path, const char *sysroot, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_borrow(fd, path, error);
    return file ? symbols_of(file, sysroot) : NULL;
}

Symbols *symbols_open(const char *path, const char *sysroot, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path, error);
    return file ? symbols_of(file, sysroot) : NULL;
}

void symbols_free(Symbols *symbols)
{
    if (!symbols)
        return;
    g_free((void *)symbols->build_id);
    g_free((void *)symbols->functions);
    g_free((void *)symbols->names);
    g_free(symbols);
}

const Symbol *symbols_find(const Symbols *symbols, uint64_t address)
{
    size_t low = 0;
    size_t high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Symbol *function = &symbols->functions[middle];
        if (address < function->address)
            high = middle;
        else if (address - function->address >= function->size)
            low = middle + 1;
        else
            return function;
    }
    return NULL;
}

const char *symbols_name(const Symbols *symbols, const Symbol *function, SymbolScratch *scratch)
{
    static const char prefix[] = {'s', 'u', 'b', '_'};
    if (function->name && function->name < symbols->names_size)
        return symbols->names + function->name;
    char *start = &scratch->text[sizeof scratch->text - 1];
    *start = '\0';
    uint64_t rest = function->address;
    do {
        *--start = "0123456789abcdef"[rest % 16];
    } while (rest /= 16);
    return memcpy(start - sizeof prefix, prefix, sizeof prefix);
}
