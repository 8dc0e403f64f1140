#include "debug/dwarf_file.h"

#include <string.h>

enum {
    MAX_INFLATED = 512 << 20, /* libdw inflates every compressed section when it opens a file */
    MAX_TEXT = 4096,
    BASE_ALLOWANCE = 1 << 20,
    ALLOWANCE_PER_BYTE = 2,
};

/* The size of the DWARF in memory, and how much of that has to be inflated. */
static uint64_t measure(const ElfFile *file, uint64_t *inflated)
{
    uint64_t total = 0;
    elf_rawfile(file->elf, &total);
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));) {
        GElf_Chdr header;
        if (gelf_getchdr(each, &header))
            *inflated += MIN(header.ch_size, MAX_INFLATED + 1);
    }
    return total + *inflated;
}

static bool has_dwarf(const ElfFile *file)
{
    ElfSection section;
    return elf_file_section(file, ".debug_info", &section) && section.header.sh_type != SHT_NOBITS;
}

static void begin(DwarfFile *file, const ElfFile *source, const char *sysroot)
{
    uint64_t inflated = 0;
    const char *wanted;
    file->supplement = elf_file_open_supplement(source, sysroot, &wanted);
    elf_file_drop_descriptor(file->supplement);
    if (wanted && !file->supplement)
        file->warning = g_strdup_printf(
            "%s: part of its debug information is in %s, which is missing", source->path, wanted);
    uint64_t size = file->supplement ? measure(file->supplement, &inflated) : 0;
    size += measure(source, &inflated);
    if (inflated > MAX_INFLATED) {
        dwarf_file_damaged(file, "its compressed sections claim more than 512 MiB");
        return;
    }
    file->allowance = BASE_ALLOWANCE + ALLOWANCE_PER_BYTE * size;
    file->dwarf = dwarf_begin_elf(source->elf, DWARF_C_READ, NULL);
    if (!file->dwarf && has_dwarf(source))
        dwarf_file_damaged(file, dwarf_errmsg(-1));
    if (file->dwarf && file->supplement &&
        (file->common = dwarf_begin_elf(file->supplement->elf, DWARF_C_READ, NULL)))
        dwarf_setalt(file->dwarf, file->common);
}

DwarfFile *dwarf_file_open(const char *path, const char *build_id, const char *sysroot,
                           GError **error)
{
    g_autoptr(ElfFile) module = elf_file_open(path, error);
    if (!module)
        return NULL;
    g_autofree char *identity = elf_file_identity(module);
    if (g_strcmp0(identity, build_id) != 0) {
        (void)fail(error, "%s: it has changed since the run", path);
        return NULL;
    }
    DwarfFile *file = g_new0(DwarfFile, 1);
    file->separate = has_dwarf(module) ? NULL : elf_file_open_debug(module, sysroot);
    file->module = g_steal_pointer(&module);
    file->blocks = g_ptr_array_new_with_free_func(g_free);
    file->strings = g_string_chunk_new(4096);
    begin(file, file->separate ? file->separate : file->module, sysroot);
    return file;
}

void dwarf_file_free(DwarfFile *file)
{
    dwarf_end(file->dwarf);
    dwarf_end(file->common);
    elf_file_free(file->supplement);
    elf_file_free(file->separate);
    elf_file_free(file->module);
    g_free(file->warning);
    g_ptr_array_unref(file->blocks);
    g_string_chunk_free(file->strings);
    g_free(file);
}

bool dwarf_file_damaged(DwarfFile *file, const char *cause)
{
    if (!file->warning)
        file->warning = g_strdup_printf("%s: damaged debug information: %s",
                                        (file->separate ?: file->module)->path, cause);
    return false;
}

void dwarf_file_too_deep(DwarfFile *file, const char *what, unsigned most)
{
    if (!file->warning)
        file->warning = g_strdup_printf("%s: debug information left out: %s nest more than %u deep",
                                        (file->separate ?: file->module)->path, what, most);
}

bool dwarf_file_spend(DwarfFile *file)
{
    return --file->allowance > 0 || dwarf_file_damaged(file, "it takes too long to read");
}

void *dwarf_file_copy(DwarfFile *file, const void *bytes, size_t size)
{
    void *copy = g_memdup2(bytes, size);
    g_ptr_array_add(file->blocks, copy);
    return copy;
}

const char *dwarf_file_printf(DwarfFile *file, const char *format, ...)
{
    char text[MAX_TEXT];
    va_list args;
    va_start(args, format);
    g_vsnprintf(text, sizeof text, format, args);
    va_end(args);
    file->allowance -= (int64_t)strlen(text) / 256; /* so that long names cannot fill memory */
    return g_string_chunk_insert_const(file->strings, text);
}

void *dwarf_file_keep(DwarfFile *file, GArray *array)
{
    void *elements = g_array_free(array, false);
    g_ptr_array_add(file->blocks, elements);
    return elements;
}

static bool stepped(DwarfFile *file, int status)
{
    if (status < 0)
        return dwarf_file_damaged(file, dwarf_errmsg(-1));
    return status == 0 && dwarf_file_spend(file);
}

bool die_first(DwarfFile *file, Dwarf_Die *parent, Dwarf_Die *child)
{
    return stepped(file, dwarf_child(parent, child));
}

bool die_next(DwarfFile *file, Dwarf_Die *die)
{
    return stepped(file, dwarf_siblingof(die, die));
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    bool found = dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0;
    return found ? number : otherwise;
}

const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

bool die_follow(DwarfFile *file, Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(die, name, &attribute))
        return false;
    if (!dwarf_formref_die(&attribute, target) || dwarf_tag(target) == DW_TAG_invalid)
        return dwarf_file_damaged(file, "a reference leads nowhere");
    return true;
}

void die_extents(DwarfFile *file, Dwarf_Die *die, GArray *extents)
{
    Dwarf_Addr base;
    Extent extent;
    ptrdiff_t at = 0;
    while ((at = dwarf_ranges(die, at, &base, &extent.start, &extent.end)) > 0 &&
           dwarf_file_spend(file))
        if (extent.start && extent.start < extent.end) /* a linker moves what it drops to 0 */
            g_array_append_val(extents, extent);
    if (at < 0)
        dwarf_file_damaged(file, dwarf_errmsg(-1));
}

static int by_start(const void *left, const void *right)
{
    const Extent *a = left;
    const Extent *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void extents_sort(GArray *array)
{
    g_array_sort(array, by_start);
}

void *extents_find(GArray *array, uint64_t address)
{
    size_t size = g_array_get_element_size(array);
    Extent *last = NULL;
    for (unsigned low = 0, high = array->len; low < high;) {
        unsigned middle = low + (high - low) / 2;
        Extent *extent = (Extent *)(array->data + middle * size);
        if (extent->start <= address) {
            last = extent;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return last && address < last->end ? last : NULL;
}
