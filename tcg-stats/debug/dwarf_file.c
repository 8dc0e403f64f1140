#include "debug/dwarf_file.h"

#include "debug/inflate.h"

#include <string.h>

enum {
    MAX_INFLATED = 512 << 20,
    MAX_TEXT = 4096,
    BASE_ALLOWANCE = 1 << 20,
    ALLOWANCE_PER_BYTE = 2,
};

static bool has_dwarf(const ElfFile *file)
{
    return elf_file_bytes(file, ".debug_info").size || elf_file_bytes(file, ".zdebug_info").size;
}

bool dwarf_file_admit(DwarfFile *file, ElfFile *part)
{
    uint64_t inflated = inflate_size(part);
    if (inflated > MAX_INFLATED - file->inflated) {
        dwarf_file_lacks(
            file, "debug information left out: its compressed sections claim more than %d MiB",
            MAX_INFLATED >> 20);
        return false;
    }
    const char *trouble = inflate_sections(part);
    size_t size = 0;
    elf_rawfile(part->elf, &size);
    file->inflated += inflated;
    file->allowance += (int64_t)(ALLOWANCE_PER_BYTE * (size + inflated));
    return !trouble || dwarf_file_damaged(file, trouble);
}

static void begin_supplement(DwarfFile *file, const ElfFile *source, const char *sysroot)
{
    const char *wanted;
    file->supplement = elf_file_open_supplement(source, sysroot, &wanted);
    elf_file_drop_descriptor(file->supplement);
    if (wanted && !file->supplement)
        file->warning = g_strdup_printf(
            "%s: part of its debug information is in %s, which is missing", source->path, wanted);
    if (!file->supplement)
        return;
    if (!dwarf_file_admit(file, file->supplement))
        dwarf_end(g_steal_pointer(&file->dwarf));
    else if ((file->common = dwarf_begin_elf(file->supplement->elf, DWARF_C_READ, NULL)))
        dwarf_setalt(file->dwarf, file->common);
}

/* A stripped file still names the supplement that its DWARF once needed. */
static void begin(DwarfFile *file, ElfFile *source, const char *sysroot)
{
    if (!has_dwarf(source) || !dwarf_file_admit(file, source))
        return;
    file->dwarf = dwarf_begin_elf(source->elf, DWARF_C_READ, NULL);
    if (file->dwarf)
        begin_supplement(file, source, sysroot);
    else
        dwarf_file_damaged(file, dwarf_errmsg(-1));
}

void split_unit_free(void *unit)
{
    dwarf_end(((SplitUnit *)unit)->dwarf);
    elf_file_free(((SplitUnit *)unit)->sections);
    g_clear_pointer(&((SplitUnit *)unit)->code, g_array_unref);
    g_free(unit);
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
    file->allowance = BASE_ALLOWANCE;
    file->skeletons = g_hash_table_new(NULL, NULL);
    file->split_files = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_free);
    file->split_units = g_hash_table_new_full(NULL, NULL, NULL, split_unit_free);
    file->type_units = g_array_new(false, false, sizeof(Dwarf_Die));
    file->split_types = g_hash_table_new(NULL, NULL);
    begin(file, file->separate ? file->separate : file->module, sysroot);
    return file;
}

void dwarf_file_free(DwarfFile *file)
{
    g_hash_table_unref(file->split_types);
    g_array_unref(file->type_units);
    g_hash_table_unref(file->split_units);
    g_ptr_array_unref(file->split_files);
    g_hash_table_unref(file->skeletons);
    dwarf_end(file->dwarf);
    dwarf_end(file->common);
    elf_file_free(file->supplement);
    elf_file_free(file->separate);
    elf_file_free(file->module);
    g_free(file->warning);
    g_free(file->lack);
    g_ptr_array_unref(file->blocks);
    g_string_chunk_free(file->strings);
    g_free(file);
}

const char *dwarf_file_warning(const DwarfFile *file)
{
    return file->warning ?: file->lack;
}

void dwarf_file_lacks(DwarfFile *file, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    if (!file->lack)
        file->lack = g_strdup_printf("%s: %s", file->module->path, what);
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
