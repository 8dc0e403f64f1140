#include "debug/variable_locations.h"

enum { MAX_LOCATIONS = 1 << 20, MAX_ORIGINS = 8, MAX_PARAMETERS = 256 };

typedef struct {
    DwarfFile *file;
    TypeReader *types;
    GHashTable *names;
    Function *function;
    GHashTable *variables; /* by the entry that declares each, which its inlined copies share */
    bool has_frame_base;
    Location frame_base;
} Reader;

typedef struct {
    const char *function;
    GArray *code;
    unsigned depth;
} Scope;

const char *qualified_name(DwarfFile *file, GHashTable *names, Dwarf_Die die)
{
    for (unsigned i = 0; i < MAX_ORIGINS; i++) {
        const char *name = g_hash_table_lookup(names, die.addr);
        if (name)
            return name;
        Dwarf_Die from = die;
        unsigned link = dwarf_hasattr(&from, DW_AT_abstract_origin) ? DW_AT_abstract_origin
                                                                    : DW_AT_specification;
        if (!die_follow(file, &from, link, &die))
            return dwarf_diename(&from);
    }
    dwarf_file_damaged(file, "an entry is its own origin");
    return NULL;
}

static Dwarf_Die first_origin(DwarfFile *file, Dwarf_Die die)
{
    Dwarf_Die origin;
    for (unsigned i = 0; i < MAX_ORIGINS && dwarf_hasattr(&die, DW_AT_abstract_origin) &&
                         die_follow(file, &die, DW_AT_abstract_origin, &origin);
         i++)
        die = origin;
    return die;
}

static Variable *variable_of(Reader *reader, Dwarf_Die *die, const char *scope)
{
    Dwarf_Die origin = first_origin(reader->file, *die);
    Variable *variable = g_hash_table_lookup(reader->variables, origin.addr);
    if (!variable) {
        Variable read = {dwarf_diename(die), scope, type_of(reader->types, die)};
        variable = dwarf_file_copy(reader->file, &read, sizeof read);
        g_hash_table_insert(reader->variables, origin.addr, variable);
    }
    return variable;
}

/* An expression's first operation, if it names a register or an offset from one. */
static bool read_base(const Reader *reader, const Dwarf_Op *op, Location *location)
{
    location->kind = LOCATION_MEMORY;
    location->offset = 0;
    if ((op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx) {
        location->kind = LOCATION_REGISTER;
        location->reg =
            op->atom == DW_OP_regx ? MIN(op->number, 0xfff) : op->atom - 0U - DW_OP_reg0;
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        location->reg = op->atom - DW_OP_breg0;
        location->offset = (int64_t)op->number;
    } else if (op->atom == DW_OP_call_frame_cfa) {
        location->reg = REGISTER_CFA;
    } else if (op->atom == DW_OP_fbreg && reader->has_frame_base) {
        location->reg = reader->frame_base.reg;
        location->offset = (int64_t)(reader->frame_base.offset + op->number);
    } else {
        return false;
    }
    return location->offset == (int32_t)location->offset;
}

/* Other expressions compute a value that is in no register and at no address. */
static bool read_place(const Reader *reader, const Dwarf_Op *ops, size_t count, Location *location)
{
    if (count < 1 || count > 2 || !read_base(reader, ops, location))
        return false;
    if (count == 1)
        return true;
    if (location->kind != LOCATION_MEMORY)
        return false;
    location->kind = ops[1].atom == DW_OP_deref ? LOCATION_INDIRECT : LOCATION_REGISTER;
    return ops[1].atom == DW_OP_deref || ops[1].atom == DW_OP_stack_value;
}

static void add_place(Reader *reader, const Dwarf_Op *ops, size_t count, Location location)
{
    GArray *locations = reader->function->locations;
    if (!dwarf_file_spend(reader->file) || !read_place(reader, ops, count, &location))
        return;
    if (locations->len < MAX_LOCATIONS)
        g_array_append_val(locations, location);
}

static void add_pieces(Reader *reader, const Dwarf_Op *ops, size_t count, Location location)
{
    size_t first = 0;
    for (size_t i = 0; i < count && dwarf_file_spend(reader->file); i++) {
        if (ops[i].atom == DW_OP_bit_piece)
            return;
        if (ops[i].atom != DW_OP_piece)
            continue;
        location.piece_size = (uint32_t)ops[i].number;
        add_place(reader, ops + first, i - first, location);
        location.piece_offset += location.piece_size;
        first = i + 1;
    }
    location.piece_size = location.variable->type->size;
    if (first == 0)
        add_place(reader, ops, count, location);
}

static void read_variable(Reader *reader, Dwarf_Die *die, const Scope *scope)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, DW_AT_location, &attribute) || !dwarf_diename(die))
        return;
    Location location = {.variable = variable_of(reader, die, scope->function)};
    uint64_t added = die_base(reader->file, die);
    Dwarf_Addr base;
    Dwarf_Op *ops;
    size_t count;
    ptrdiff_t at = 0;
    while ((at = dwarf_getlocations(&attribute, at, &base, &location.code.start, &location.code.end,
                                    &ops, &count)) > 0 &&
           dwarf_file_spend(reader->file)) {
        location.is_home = location.code.start == 0 && location.code.end == UINT64_MAX;
        location.code.start += added;
        location.code.end += added;
        if (!location.is_home)
            add_pieces(reader, ops, count, location);
        for (unsigned i = 0; location.is_home && i < scope->code->len; i++) {
            location.code = g_array_index(scope->code, Extent, i);
            add_pieces(reader, ops, count, location);
        }
    }
    /* libdw also fails on operations that it does not know, which are not damage. */
    if (at < 0 && g_str_equal(dwarf_errmsg(-1), "invalid offset"))
        dwarf_file_damaged(reader->file, "a location list is out of bounds");
}

static void read_scope(Reader *reader, Dwarf_Die *die, Scope scope)
{
    DwarfFile *file = reader->file;
    g_autoptr(GArray) code = g_array_new(false, false, sizeof(Extent));
    die_extents(file, die, code);
    /* In a scope of unknown length, a variable has its place but is never known to be there. */
    Extent open;
    if (die_open_extent(file, die, &open))
        g_array_append_val(code, ((Extent){open.start, open.start}));
    if (scope.depth && (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
        scope.code = code;
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        scope.function = qualified_name(file, reader->names, *die) ?: scope.function;
    if (++scope.depth > MAX_SCOPE_DEPTH)
        return;
    Dwarf_Die child;
    for (bool more = die_first(file, die, &child); more; more = die_next(file, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            read_variable(reader, &child, &scope);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                 tag == DW_TAG_GNU_formal_parameter_pack)
            read_scope(reader, &child, scope);
    }
}

static void read_parameters(Reader *reader, Dwarf_Die *parent, bool in_pack)
{
    DwarfFile *file = reader->file;
    Function *function = reader->function;
    Dwarf_Die child;
    for (bool more = die_first(file, parent, &child);
         more && function->parameters->len < MAX_PARAMETERS; more = die_next(file, &child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            g_ptr_array_add(function->parameters, variable_of(reader, &child, function->name));
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !in_pack)
            read_parameters(reader, &child, true);
    }
}

void read_locals(DwarfFile *file, TypeReader *types, GHashTable *names, Dwarf_Die *die,
                 Function *function)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    Reader reader = {file, types, names, function, variables, false, {}};
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    reader.has_frame_base = dwarf_attr(die, DW_AT_frame_base, &attribute) &&
                            dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1 &&
                            read_base(&reader, ops, &reader.frame_base);

    /* A copy of an inline function may list its parameters in any order, and leave some out. But
     * the origin of a C++ constructor has hidden ones that no copy takes. */
    Dwarf_Die origin = first_origin(file, *die);
    read_parameters(&reader, &origin, false);
    for (unsigned i = function->parameters->len; i-- > 0;) {
        const char *name = ((Variable *)function->parameters->pdata[i])->name;
        if (!g_strcmp0(name, "__in_chrg") || !g_strcmp0(name, "__vtt_parm"))
            g_ptr_array_remove_index(function->parameters, i);
    }
    read_scope(&reader, die, (Scope){function->name, function->code, 0});
}
