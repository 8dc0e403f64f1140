#include "debug/lines.h"

#include "debug/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    uint64_t start, end;
    Dwarf_Die unit;
} Range;

struct Lines {
    ElfFile *file;
    Dwarf *dwarf;   /* or NULL */
    GArray *ranges; /* by start; libdw's own index needs .debug_aranges, which clang leaves out */
};

static int by_start(const void *left, const void *right)
{
    const Range *a = left;
    const Range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void index_units(Lines *lines)
{
    Range range;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start && range.start < range.end) /* a linker moves what it drops to 0 */
                g_array_append_val(lines->ranges, range);
    }
    g_array_sort(lines->ranges, by_start);
}

Lines *lines_open(const char *path, const char *build_id, const char *sysroot, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path, error);
    if (!file)
        return NULL;
    g_autofree char *identity = elf_file_identity(file);
    if (g_strcmp0(identity, build_id) != 0) {
        (void)fail(error, "%s: it has changed since the run", path);
        return NULL;
    }
    ElfSection section;
    bool has_lines = elf_file_section(file, ".debug_line", &section) && section.data;
    Lines *lines = g_new0(Lines, 1);
    lines->file = has_lines ? NULL : elf_file_open_debug(file, sysroot);
    if (!lines->file)
        lines->file = g_steal_pointer(&file);
    lines->dwarf = dwarf_begin_elf(lines->file->elf, DWARF_C_READ, NULL);
    lines->ranges = g_array_new(false, false, sizeof(Range));
    if (lines->dwarf)
        index_units(lines);
    return lines;
}

void lines_free(Lines *lines)
{
    dwarf_end(lines->dwarf);
    elf_file_free(lines->file);
    g_array_unref(lines->ranges);
    g_free(lines);
}

static Range *find_range(const Lines *lines, uint64_t address)
{
    unsigned low = 0;
    for (unsigned high = lines->ranges->len; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (g_array_index(lines->ranges, Range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Range *range = low ? &g_array_index(lines->ranges, Range, low - 1) : NULL;
    return range && address < range->end ? range : NULL;
}

bool lines_find(const Lines *lines, uint64_t address, SourceLine *found)
{
    Range *range = find_range(lines, address);
    Dwarf_Line *line = range ? dwarf_getsrc_die(&range->unit, address) : NULL;
    if (!line || dwarf_lineno(line, &found->line) != 0)
        return false;
    Dwarf_Attribute folder;
    found->folder = dwarf_formstring(dwarf_attr(&range->unit, DW_AT_comp_dir, &folder));
    found->file = dwarf_linesrc(line, NULL, NULL);
    return found->file && found->line > 0;
}
