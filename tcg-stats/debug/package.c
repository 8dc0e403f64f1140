#include "debug/package.h"

#include "base/bytes.h"

/* Each part's section, and its number in an index of version 2 (GNU's, for DWARF 4) and of 5. */
static const struct {
    const char *name;
    uint32_t in_2, in_5;
} sections[PART_COUNT] = {
    [PART_INFO] = {".debug_info.dwo", 1, 1},
    [PART_TYPES] = {".debug_types.dwo", 2, 0},
    [PART_ABBREV] = {".debug_abbrev.dwo", 3, 3},
    [PART_LOC] = {".debug_loc.dwo", 5, 0},
    [PART_LOCLISTS] = {".debug_loclists.dwo", 0, 5},
    [PART_RNGLISTS] = {".debug_rnglists.dwo", 0, 8},
    [PART_STR_OFFSETS] = {".debug_str_offsets.dwo", 6, 6},
    [PART_STR] = {".debug_str.dwo"},
    [PART_ADDR] = {".debug_addr.dwo"},
    [PART_RANGES] = {".debug_ranges.dwo"},
};

/* DWARF 4 has its type units in a section apart, and libdw reads that only after one of other
 * units. This is such a section, of a header and no entry. */
static const uint8_t empty_unit[] = {8, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 0};

/* Leaves only one of the two kinds of section that hold units. */
static Parts with_units(Parts parts, PartKind kind, ElfBytes units)
{
    parts.of[PART_INFO] = (ElfBytes){sections[PART_INFO].name, empty_unit, sizeof empty_unit};
    parts.of[PART_TYPES].size = 0;
    parts.of[kind] = units;
    return parts;
}

/* Narrows the part that a column of an index stands for. */
static bool narrow(Parts *parts, unsigned version, uint32_t column, uint64_t offset, uint64_t size)
{
    for (PartKind kind = 0; column && kind < PART_COUNT; kind++) {
        ElfBytes *part = &parts->of[kind];
        if (column != (version == 2 ? sections[kind].in_2 : sections[kind].in_5))
            continue;
        if (offset + size > part->size)
            return false;
        *part = (ElfBytes){part->name, size ? part->bytes + offset : NULL, size};
    }
    return true;
}

/* An index is a header, a hash table, a row that names the columns, and then a row of offsets and a
 * row of sizes for each unit. The units say which they are, so the hash table is not needed. */
static bool list_index(ElfBytes index, const Parts *whole, GArray *list)
{
    enum { WORD = 4, SLOT = 12 };
    ByteReader reader = bytes_reader(index.bytes, index.size);
    unsigned version = bytes_number(&reader, WORD);
    size_t width = WORD * bytes_number(&reader, WORD);
    size_t units = bytes_number(&reader, WORD);
    bytes_take(&reader, SLOT * bytes_number(&reader, WORD));
    if (!units)
        return true;
    const void *names = bytes_take(&reader, width);
    if ((version != 2 && version != 5) || !names || !width || units > reader.left / width / 2)
        return false;
    ByteReader offsets = reader;
    bytes_take(&reader, units * width);
    while (units--) {
        Parts parts = *whole;
        for (ByteReader columns = bytes_reader(names, width); columns.left;)
            if (!narrow(&parts, version, bytes_number(&columns, WORD), bytes_number(&offsets, WORD),
                        bytes_number(&reader, WORD)))
                return false;
        g_array_append_val(list, parts);
    }
    return true;
}

/* GCC gives each type unit a section of its own, with the same name as the others. */
static void list_sections(const ElfFile *file, const Parts *whole, GArray *list)
{
    ElfSection section;
    for (size_t i = 1; elf_file_section_at(file, i, &section); i++) {
        for (PartKind kind = PART_INFO; section.data && kind <= PART_TYPES; kind++) {
            if (g_strcmp0(section.name, sections[kind].name) != 0)
                continue;
            Parts parts = with_units(
                *whole, kind, (ElfBytes){section.name, section.data->d_buf, section.data->d_size});
            g_array_append_val(list, parts);
        }
    }
}

bool package_list(const ElfFile *file, GArray *list)
{
    Parts whole;
    for (PartKind kind = 0; kind < PART_COUNT; kind++)
        whole.of[kind] = elf_file_bytes(file, sections[kind].name);
    ElfBytes units = elf_file_bytes(file, ".debug_cu_index");
    if (!units.size) {
        list_sections(file, &whole, list);
        return true;
    }
    PartKind types_in = whole.of[PART_TYPES].size ? PART_TYPES : PART_INFO;
    Parts of_code = with_units(whole, PART_INFO, whole.of[PART_INFO]);
    Parts of_types = with_units(whole, types_in, whole.of[types_in]);
    return list_index(units, &of_code, list) &&
           list_index(elf_file_bytes(file, ".debug_tu_index"), &of_types, list);
}
