/* Reading entries, for dwarf_file.h. */
#include "debug/dwarf_file.h"

#include <string.h>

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

/* libdw finds a signature only in the file that it has open. */
static bool follow_signature(const DwarfFile *file, const Dwarf_Attribute *attribute,
                             Dwarf_Die *target)
{
    uint64_t signature;
    if (attribute->form != DW_FORM_ref_sig8)
        return false;
    memcpy(&signature, attribute->valp, sizeof signature);
    const Dwarf_Die *type = g_hash_table_lookup(file->split_types, (void *)signature);
    if (type)
        *target = *type;
    return type != NULL;
}

bool die_follow(DwarfFile *file, Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(die, name, &attribute))
        return false;
    if (!(follow_signature(file, &attribute, target) || dwarf_formref_die(&attribute, target)) ||
        dwarf_tag(target) == DW_TAG_invalid)
        return dwarf_file_damaged(file, "a reference leads nowhere");
    return true;
}

static SplitUnit *split_unit_of(const DwarfFile *file, const Dwarf_Die *die)
{
    return g_hash_table_lookup(file->split_units, dwarf_cu_getdwarf(die->cu));
}

uint64_t die_base(const DwarfFile *file, const Dwarf_Die *die)
{
    const SplitUnit *unit = split_unit_of(file, die);
    return unit ? unit->base : 0;
}

void die_extents(DwarfFile *file, Dwarf_Die *die, GArray *extents)
{
    uint64_t added = die_base(file, die);
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t at = 0;
    while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0 && dwarf_file_spend(file)) {
        Extent extent = {start + added, end + added};
        if (extent.start && extent.start < extent.end) /* a linker moves what it drops to 0 */
            g_array_append_val(extents, extent);
    }
    if (at < 0)
        dwarf_file_damaged(file, dwarf_errmsg(-1));
}

bool die_open_extent(DwarfFile *file, Dwarf_Die *die, Extent *extent)
{
    SplitUnit *unit = split_unit_of(file, die);
    if (!unit || !unit->lacks_lengths || !dwarf_hasattr(die, DW_AT_high_pc) ||
        dwarf_lowpc(die, &extent->start) != 0)
        return false;
    extent->start += unit->base;
    const Extent *around = extents_find(unit->code, extent->start);
    extent->end = around ? around->end : extent->start;
    return around != NULL;
}
