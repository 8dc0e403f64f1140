/* One walk over all the entries finds functions, globals and the names of types. Accelerator tables
 * and .debug_aranges are never read: they are optional, and add nothing but ways to be wrong. */
#include "debug/variables.h"

#include "debug/split.h"
#include "debug/variable_locations.h"

#include <string.h>

typedef struct {
    Function function; /* with no `code` until it is wanted */
    Dwarf_Die die;
} Subprogram;

typedef struct {
    Extent extent;
    Subprogram *subprogram;
} Code;

typedef struct {
    Extent extent; /* with no end, since that would need its type */
    Dwarf_Die die;
    Dwarf_Die function; /* zero unless it is a static local */
    Variable variable;  /* with no type until it is wanted */
} Global;

struct Variables {
    DwarfFile *file;
    TypeReader *types;
    GHashTable *names; /* of what is in a namespace or a class, by entry */
    GPtrArray *subprograms;
    GArray *code, *globals;
    GHashTable *by_symbol; /* Global; NULL where the name is ambiguous */
    GHashTable *imported;  /* the units of the supplement that have been walked */
    bool any;
};

/* Where the walk is. */
typedef struct {
    const char *prefix; /* the enclosing namespace or class, or NULL */
    Dwarf_Die function;
    unsigned depth;
    bool nests_names; /* as C++ does and C does not */
} Context;

static void add_function(Variables *variables, Dwarf_Die *die)
{
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return;
    g_autoptr(GArray) extents = g_array_new(false, false, sizeof(Extent));
    Extent open;
    if (die_open_extent(variables->file, die, &open))
        g_array_append_val(extents, open);
    die_extents(variables->file, die, extents);
    Subprogram *subprogram = g_new0(Subprogram, 1);
    subprogram->die = *die;
    g_ptr_array_add(variables->subprograms, subprogram);
    for (unsigned i = 0; i < extents->len; i++) {
        Code code = {g_array_index(extents, Extent, i), subprogram};
        g_array_append_val(variables->code, code);
    }
}

static void add_by_symbol(Variables *variables, Global *global)
{
    const char *symbol =
        die_string(&global->die, DW_AT_linkage_name) ?: dwarf_diename(&global->die);
    void *known;
    if (!symbol)
        return;
    if (!g_hash_table_lookup_extended(variables->by_symbol, symbol, NULL, &known))
        g_hash_table_insert(variables->by_symbol, (void *)symbol,
                            g_memdup2(global, sizeof *global));
    else if (known && !(die_flag(&global->die, DW_AT_external) &&
                        die_flag(&((Global *)known)->die, DW_AT_external)))
        g_hash_table_insert(variables->by_symbol, (void *)symbol, NULL);
}

/* 0 if the operation gives none. */
static uint64_t read_address(const DwarfFile *file, Dwarf_Die *die, Dwarf_Attribute *location,
                             Dwarf_Op *op)
{
    Dwarf_Attribute indexed;
    Dwarf_Addr address;
    if (op->atom == DW_OP_addr)
        return op->number;
    bool is_read = (op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
                   dwarf_getlocation_attr(location, op, &indexed) == 0 &&
                   dwarf_formaddr(&indexed, &address) == 0;
    return is_read ? address + die_base(file, die) : 0;
}

static void add_variable(Variables *variables, Dwarf_Die *die, const Context *context)
{
    Global global = {.extent.end = UINT64_MAX, .die = *die, .function = context->function};
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count = 0;
    if (!dwarf_attr(die, DW_AT_location, &location)) {
        if (!context->function.addr && !dwarf_hasattr(die, DW_AT_abstract_origin))
            add_by_symbol(variables, &global);
        return;
    }
    if (dwarf_whatform(&location) != DW_FORM_exprloc && dwarf_whatform(&location) != DW_FORM_block1)
        return;
    if (dwarf_getlocation(&location, &ops, &count) != 0 || count < 1 || count > 2)
        return;
    unsigned last = ops[count - 1].atom;
    if (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address)
        add_by_symbol(variables, &global);
    /* Clang merges globals, and gives each as an offset from the first. */
    if ((count == 1 || last == DW_OP_plus_uconst) &&
        (global.extent.start = read_address(variables->file, die, &location, ops))) {
        global.extent.start += count == 2 ? ops[1].number : 0;
        g_array_append_val(variables->globals, global);
    }
}

static const char *qualify(Variables *variables, Dwarf_Die *die, const Context *context)
{
    const char *name = dwarf_hasattr(die, DW_AT_name) ? dwarf_diename(die) : NULL;
    if (!name || !context->prefix)
        return name;
    return dwarf_file_printf(variables->file, "%s::%s", context->prefix, name);
}

static void note_name(Variables *variables, Dwarf_Die *die, const Context *context)
{
    const char *name = context->prefix ? qualify(variables, die, context) : NULL;
    if (name)
        g_hash_table_insert(variables->names, die->addr, (void *)name);
}

static void walk(Variables *variables, Dwarf_Die *parent, Context context);

/* The file's own units are all walked; of the supplement's, only those that it uses. */
static void import_unit(Variables *variables, Dwarf_Die *die, const Context *context)
{
    Dwarf_Die unit;
    if (die_follow(variables->file, die, DW_AT_import, &unit) &&
        dwarf_cu_getdwarf(unit.cu) != variables->file->dwarf &&
        g_hash_table_add(variables->imported, unit.addr))
        walk(variables, &unit, *context);
}

/* Returns whether its children matter, and sets the context for them. */
static bool visit(Variables *variables, Dwarf_Die *die, Context *context)
{
    const char *name;
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        note_name(variables, die, context);
        add_function(variables, die);
        context->function = *die;
        context->prefix = NULL;
        return !dwarf_hasattr(die, DW_AT_declaration);
    case DW_TAG_inlined_subroutine:
        context->function = *die;
        return true;
    case DW_TAG_lexical_block:
        return true;
    case DW_TAG_variable:
        note_name(variables, die, context);
        add_variable(variables, die, context);
        return false;
    case DW_TAG_member:
        if (dwarf_hasattr(die, DW_AT_declaration))
            note_name(variables, die, context);
        return false;
    case DW_TAG_namespace:
        context->prefix = qualify(variables, die, context) ?: context->prefix;
        return true;
    case DW_TAG_base_type:
    case DW_TAG_pointer_type:
        variables->any = true;
        return false;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_typedef:
        name = qualify(variables, die, context);
        if (name)
            type_reader_declare(variables->types, die, name);
        context->prefix = context->nests_names ? name : NULL;
        return context->nests_names;
    case DW_TAG_imported_unit:
        import_unit(variables, die, context);
        return false;
    case DW_TAG_invalid:
        return dwarf_file_damaged(variables->file, "an entry has no abbreviation");
    default:
        return false;
    }
}

static void walk(Variables *variables, Dwarf_Die *parent, Context context)
{
    DwarfFile *file = variables->file;
    if (++context.depth > MAX_SCOPE_DEPTH) {
        dwarf_file_too_deep(file, "scopes", MAX_SCOPE_DEPTH);
        return;
    }
    Dwarf_Die die;
    for (bool more = die_first(file, parent, &die); more && !file->warning;
         more = die_next(file, &die)) {
        Context inner = context;
        if (visit(variables, &die, &inner))
            walk(variables, &die, inner);
    }
}

static bool is_c(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* libdw takes a unit that is cut short for a whole one. */
static void check_lengths(DwarfFile *file)
{
    ElfSection info;
    Dwarf_Off end = 0;
    if (!elf_file_section(file->separate ?: file->module, ".debug_info", &info) || !info.data)
        return;
    for (Dwarf_Off next; dwarf_nextcu(file->dwarf, end, &next, NULL, NULL, NULL, NULL) == 0;)
        end = next;
    if (end != info.data->d_size)
        dwarf_file_damaged(file, ".debug_info is cut short");
}

static void walk_unit(Variables *variables, Dwarf_Die unit)
{
    if (dwarf_hasattr(&unit, DW_AT_producer) && !die_string(&unit, DW_AT_producer))
        dwarf_file_damaged(variables->file, "its strings are missing");
    walk(variables, &unit, (Context){.nests_names = !is_c(&unit)});
}

static void walk_units(Variables *variables)
{
    DwarfFile *file = variables->file;
    Dwarf_Die die;
    int status = 0;
    check_lengths(file);
    for (Dwarf_CU *unit = NULL;
         !file->warning &&
         (status = dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0;)
        if (split_follow(file, &die))
            walk_unit(variables, die);
    if (status < 0 && dwarf_errno() && variables->code->len)
        dwarf_file_damaged(file, "a unit's header is invalid");
    for (unsigned i = 0; i < file->type_units->len; i++)
        walk_unit(variables, g_array_index(file->type_units, Dwarf_Die, i));
}

/* So that a function whose length is not known ends where the next one starts. */
static void sort_code(GArray *array)
{
    extents_sort(array);
    Code *code = (Code *)array->data;
    for (unsigned i = 1; i < array->len; i++)
        code[i - 1].extent.end = MIN(code[i - 1].extent.end, code[i].extent.start);
}

static void free_subprogram(void *data)
{
    Function *function = data;
    g_clear_pointer(&function->code, g_array_unref);
    g_clear_pointer(&function->parameters, g_ptr_array_unref);
    g_clear_pointer(&function->locations, g_array_unref);
    g_free(data);
}

Variables *variables_new(DwarfFile *file)
{
    Variables *variables = g_new0(Variables, 1);
    variables->file = file;
    variables->types = type_reader_new(file);
    variables->names = g_hash_table_new(NULL, NULL);
    variables->imported = g_hash_table_new(NULL, NULL);
    variables->subprograms = g_ptr_array_new_with_free_func(free_subprogram);
    variables->code = g_array_new(false, false, sizeof(Code));
    variables->globals = g_array_new(false, false, sizeof(Global));
    variables->by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (file->dwarf)
        walk_units(variables);
    if (file->warning || !variables->any) {
        variables->any = false;
        g_array_set_size(variables->code, 0);
        g_array_set_size(variables->globals, 0);
        g_hash_table_remove_all(variables->by_symbol);
    }
    sort_code(variables->code);
    extents_sort(variables->globals);
    return variables;
}

void variables_free(Variables *variables)
{
    type_reader_free(variables->types);
    g_hash_table_unref(variables->names);
    g_hash_table_unref(variables->imported);
    g_ptr_array_unref(variables->subprograms);
    g_array_unref(variables->code);
    g_array_unref(variables->globals);
    g_hash_table_unref(variables->by_symbol);
    g_free(variables);
}

bool variables_any(const Variables *variables)
{
    return variables->any;
}

Function *variables_function(Variables *variables, uint64_t address)
{
    Code *code = extents_find(variables->code, address);
    if (!code)
        return NULL;
    Function *function = &code->subprogram->function;
    Dwarf_Die *die = &code->subprogram->die;
    Dwarf_Die unit;
    if (dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL)) == DW_LANG_Mips_Assembler)
        return NULL; /* the language of every assembler, which knows no variables */
    if (function->code)
        return function;
    function->name = qualified_name(variables->file, variables->names, *die) ?: "?";
    function->result = type_of(variables->types, die);
    function->never_returns = die_flag(die, DW_AT_noreturn);
    function->is_external = die_flag(die, DW_AT_external);
    function->is_nonstandard = die_number(die, DW_AT_calling_convention, 0) == DW_CC_nocall;
    function->code = g_array_new(false, false, sizeof(Extent));
    die_extents(variables->file, die, function->code);
    if (!function->code->len)
        g_array_append_val(function->code, code->extent);
    function->entry = g_array_index(function->code, Extent, 0).start;
    extents_sort(function->code);
    return function;
}

void variables_read_locals(Variables *variables, Function *function)
{
    if (function->locations)
        return;
    function->parameters = g_ptr_array_new();
    function->locations = g_array_new(false, false, sizeof(Location));
    read_locals(variables->file, variables->types, variables->names, &((Subprogram *)function)->die,
                function);
}

static const Variable *read_global(Variables *variables, Global *global)
{
    if (!global)
        return NULL;
    Variable *variable = &global->variable;
    if (!variable->type) {
        variable->type = type_of(variables->types, &global->die);
        variable->name = qualified_name(variables->file, variables->names, global->die);
        if (global->function.addr)
            variable->scope = qualified_name(variables->file, variables->names, global->function);
    }
    return variable->name ? variable : NULL;
}

const Variable *variables_global_before(Variables *variables, uint64_t address, uint64_t *start)
{
    Global *global = extents_find(variables->globals, address);
    *start = global ? global->extent.start : 0;
    return read_global(variables, global);
}

const Variable *variables_by_symbol(Variables *variables, const char *symbol)
{
    return read_global(variables, g_hash_table_lookup(variables->by_symbol, symbol));
}
