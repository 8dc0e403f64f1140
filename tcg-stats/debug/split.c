#include "debug/split.h"

#include "debug/package.h"

enum { ADDRESS_SIZE = 8 };

/* A unit of the module that only says where its entries are. */
typedef struct {
    Extent addresses; /* its part of .debug_addr */
    Dwarf_Die die;
    uint64_t id;
    Dwarf_Die split; /* zero until it is found */
    bool sought;
} Skeleton;

/* --- Skeletons --- */

static bool is_skeleton(Dwarf_Die *unit, uint64_t *id)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, id, NULL, NULL);
    return type == DW_UT_skeleton;
}

/* In DWARF 4 a unit's addresses have no header, and end where the next unit's start. */
static void list_skeletons(DwarfFile *file)
{
    GArray *list = g_array_new(false, false, sizeof(Skeleton));
    Skeleton one = {0};
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &one.die, NULL) == 0;) {
        one.addresses.start = die_number(&one.die, DW_AT_addr_base,
                                         die_number(&one.die, DW_AT_GNU_addr_base, UINT64_MAX));
        if (is_skeleton(&one.die, &one.id))
            g_array_append_val(list, one);
    }
    extents_sort(list);
    unsigned count = list->len;
    Skeleton *all = dwarf_file_keep(file, list);
    for (unsigned i = 0; i < count; i++) {
        all[i].addresses.end = i + 1 < count ? all[i + 1].addresses.start : UINT64_MAX;
        g_hash_table_insert(file->skeletons, (void *)all[i].id, &all[i]);
    }
}

static ElfBytes module_part(const DwarfFile *file, const char *name, Extent wanted, ElfBytes part)
{
    ElfBytes whole = elf_file_bytes(file->separate ?: file->module, name);
    if (wanted.start >= whole.size)
        return (ElfBytes){.name = part.name};
    return (ElfBytes){part.name, whole.bytes + wanted.start,
                      MIN(wanted.end, whole.size) - wanted.start};
}

/* Adds what the module holds for a split unit. Without the skeleton, libdw takes the unit's base
 * address for 0, so all other addresses are lowered to agree. */
static void add_module_parts(DwarfFile *file, Skeleton *skeleton, uint64_t base, Parts *parts)
{
    ElfBytes *table = &parts->of[PART_ADDR];
    *table = module_part(file, ".debug_addr", skeleton->addresses, *table);
    uint64_t *addresses = dwarf_file_copy(file, table->bytes, table->size);
    for (size_t i = 0; i < table->size / ADDRESS_SIZE; i++)
        addresses[i] -= base;
    table->bytes = (const uint8_t *)addresses;
    Extent ranges = {die_number(&skeleton->die, DW_AT_GNU_ranges_base, 0), UINT64_MAX};
    parts->of[PART_RANGES] = module_part(file, ".debug_ranges", ranges, parts->of[PART_RANGES]);
}

/* --- Split units --- */

/* NULL if libdw refuses the parts. */
static SplitUnit *open_parts(DwarfFile *file, const Parts *parts)
{
    SplitUnit *unit = g_new0(SplitUnit, 1);
    unit->sections = elf_file_compose(parts->of, PART_COUNT);
    unit->dwarf = dwarf_begin_elf(unit->sections->elf, DWARF_C_READ, NULL);
    if (!unit->dwarf) {
        split_unit_free(unit);
        return NULL;
    }
    g_hash_table_insert(file->split_units, unit->dwarf, unit);
    return unit;
}

/* GNU as cannot give the length of code that the linker may relax, and leaves each as 0. */
static bool lacks_lengths(DwarfFile *file, Dwarf_Die *unit)
{
    bool any = false;
    Dwarf_Die die;
    for (bool more = die_first(file, unit, &die); more; more = die_next(file, &die)) {
        if (die_number(&die, DW_AT_high_pc, 0))
            return false;
        any |= dwarf_hasattr(&die, DW_AT_high_pc);
    }
    return any;
}

static void attach(DwarfFile *file, Skeleton *skeleton, Parts parts, Dwarf_Off offset)
{
    uint64_t base = 0;
    dwarf_lowpc(&skeleton->die, &base);
    add_module_parts(file, skeleton, base, &parts);
    SplitUnit *unit = open_parts(file, &parts);
    if (!unit || !dwarf_offdie(unit->dwarf, offset, &skeleton->split))
        return;
    unit->base = base;
    unit->code = g_array_new(false, false, sizeof(Extent));
    die_extents(file, &skeleton->die, unit->code);
    extents_sort(unit->code);
    unit->lacks_lengths = lacks_lengths(file, &skeleton->split);
    if (unit->lacks_lengths && parts.of[PART_LOC].size)
        dwarf_file_lacks(file, "the assembler left lengths out of its split DWARF 4, so few local "
                               "variables have places; build with -gdwarf-5");
}

/* Attaches the units that have skeletons, and returns whether there are any. */
static bool read_code(DwarfFile *file, const Parts *parts, Dwarf *alone)
{
    bool any = false;
    Dwarf_Die die;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(alone, unit, &unit, NULL, &kind, &die, NULL) == 0 &&
                                dwarf_file_spend(file);) {
        uint64_t id = 0;
        dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
        Skeleton *skeleton = g_hash_table_lookup(file->skeletons, (void *)id);
        if (kind == DW_UT_split_compile && skeleton && !skeleton->split.addr) {
            attach(file, skeleton, *parts, dwarf_dieoffset(&die));
            any = true;
        }
    }
    return any;
}

/* Lists the type units that are new, and returns whether there are any. */
static bool read_types(DwarfFile *file, Dwarf *alone)
{
    unsigned before = file->type_units->len;
    Dwarf_Die die;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(alone, unit, &unit, NULL, &kind, &die, NULL) == 0 &&
                                dwarf_file_spend(file);) {
        Dwarf_Die type;
        uint64_t signature;
        if ((kind != DW_UT_split_type && kind != DW_UT_type) ||
            dwarf_cu_info(unit, NULL, NULL, NULL, &type, &signature, NULL, NULL) != 0 ||
            g_hash_table_contains(file->split_types, (void *)signature))
            continue;
        g_hash_table_insert(file->split_types, (void *)signature,
                            dwarf_file_copy(file, &type, sizeof type));
        g_array_append_val(file->type_units, die);
    }
    return file->type_units->len > before;
}

/* Each Parts is first opened alone, to see which units it holds. A file with none of the module's
 * is from another build, and its types could differ under the same signatures. */
static void read_units(DwarfFile *file, const GArray *list)
{
    g_autoptr(GPtrArray) opened = g_ptr_array_new();
    bool belongs = false;
    for (unsigned i = 0; i < list->len && dwarf_file_spend(file); i++) {
        const Parts *parts = &g_array_index(list, Parts, i);
        SplitUnit *alone = open_parts(file, parts);
        if (alone) {
            belongs |= read_code(file, parts, alone->dwarf);
            g_ptr_array_add(opened, alone->dwarf);
        }
    }
    for (unsigned i = 0; i < opened->len; i++)
        if (!belongs || !read_types(file, opened->pdata[i]))
            g_hash_table_remove(file->split_units, opened->pdata[i]);
}

/* --- Files --- */

/* Returns whether there is anything at `path`. */
static bool read_file(DwarfFile *file, const char *path)
{
    ElfFile *split = elf_file_open(path, NULL);
    if (!split)
        return g_file_test(path, G_FILE_TEST_EXISTS);
    elf_file_drop_descriptor(split);
    g_ptr_array_add(file->split_files, split);
    if (!dwarf_file_admit(file, split))
        return true;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Parts));
    if (!package_list(split, list))
        dwarf_file_damaged(file, "its package's index is invalid");
    read_units(file, list);
    return true;
}

static void read_package(DwarfFile *file)
{
    g_autofree char *beside_module = g_strconcat(file->module->path, ".dwp", NULL);
    g_autofree char *beside_debug =
        file->separate ? g_strconcat(file->separate->path, ".dwp", NULL) : NULL;
    if (!read_file(file, beside_module) && beside_debug)
        read_file(file, beside_debug);
}

/* Where the compiler wrote it, or else beside the module. */
static void read_dwo(DwarfFile *file, Skeleton *skeleton)
{
    const char *name = die_string(&skeleton->die, DW_AT_dwo_name)
                           ?: die_string(&skeleton->die, DW_AT_GNU_dwo_name) ?: "?";
    const char *written_in = die_string(&skeleton->die, DW_AT_comp_dir) ?: ".";
    g_autofree char *folder = g_path_get_dirname(file->module->path);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *first =
        g_build_filename(g_path_is_absolute(name) ? "/" : written_in, name, NULL);
    g_autofree char *second = g_build_filename(folder, name, NULL);
    g_autofree char *third = g_build_filename(folder, base, NULL);
    const char *places[] = {first, second, third};
    bool exists = false;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && !skeleton->split.addr; i++)
        exists |= read_file(file, places[i]);
    if (!skeleton->split.addr)
        dwarf_file_lacks(file, "part of its debug information is in %s, which %s", first,
                         exists ? "is damaged or from another build" : "is missing");
}

bool split_follow(DwarfFile *file, Dwarf_Die *unit)
{
    uint64_t id;
    if (!is_skeleton(unit, &id))
        return true;
    if (!g_hash_table_size(file->skeletons)) {
        list_skeletons(file);
        read_package(file);
    }
    Skeleton *skeleton = g_hash_table_lookup(file->skeletons, (void *)id);
    if (!skeleton)
        return false;
    if (!skeleton->split.addr && !skeleton->sought)
        read_dwo(file, skeleton);
    skeleton->sought = true;
    *unit = skeleton->split;
    return unit->addr != NULL;
}
