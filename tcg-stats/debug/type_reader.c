#include "debug/type_reader.h"

#include <string.h>

enum { MAX_DIMENSIONS = 16, POINTER_SIZE = 8 };

#define MAX_SIZE (UINT64_C(1) << 40)

struct TypeReader {
    DwarfFile *file;
    GHashTable *types;       /* by entry */
    GHashTable *names;       /* qualified, by entry */
    GHashTable *definitions; /* the entries of structs by name; NULL if they differ */
    unsigned depth;          /* of the types now being read */
};

typedef struct {
    Type type;
    TypeReader *reader;
    Dwarf_Die die;
    unsigned height; /* of the types that it holds by value */
} Node;

static const Node void_node = {{.name = "void", .plain = &void_node.type, .align = 1}, NULL, {}, 0};
static const Node bad_node = {{.name = "?", .plain = &bad_node.type, .align = 1}, NULL, {}, 0};

static const Type *read_type(TypeReader *reader, Dwarf_Die *die);

TypeReader *type_reader_new(DwarfFile *file)
{
    TypeReader *reader = g_new0(TypeReader, 1);
    reader->file = file;
    reader->types = g_hash_table_new(NULL, NULL);
    reader->names = g_hash_table_new(NULL, NULL);
    reader->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return reader;
}

void type_reader_free(TypeReader *reader)
{
    g_hash_table_unref(reader->types);
    g_hash_table_unref(reader->names);
    g_hash_table_unref(reader->definitions);
    g_free(reader);
}

static const char *keyword_of(int tag)
{
    switch (tag) {
    case DW_TAG_structure_type:
        return "struct";
    case DW_TAG_class_type:
        return "class";
    case DW_TAG_union_type:
        return "union";
    case DW_TAG_enumeration_type:
        return "enum";
    default:
        return NULL;
    }
}

static bool same_definition(Dwarf_Die *a, Dwarf_Die *b)
{
    return dwarf_bytesize(a) == dwarf_bytesize(b) &&
           die_number(a, DW_AT_decl_line, 0) == die_number(b, DW_AT_decl_line, 0);
}

void type_reader_declare(TypeReader *reader, Dwarf_Die *type, const char *name)
{
    if (name != dwarf_diename(type))
        g_hash_table_insert(reader->names, type->addr, (void *)name);
    if (!keyword_of(dwarf_tag(type)) || dwarf_hasattr(type, DW_AT_declaration))
        return;
    void *known;
    if (!g_hash_table_lookup_extended(reader->definitions, name, NULL, &known))
        g_hash_table_insert(reader->definitions, (void *)name, g_memdup2(type, sizeof *type));
    else if (known && !same_definition(known, type))
        g_hash_table_insert(reader->definitions, (void *)name, NULL);
}

/* Names. They are spelled from the entries, since a pointer's target is read only on demand. */

static const char *own_name(TypeReader *reader, Dwarf_Die *die)
{
    Dwarf_Die declaration;
    Dwarf_Die in_type_unit;
    if (die_follow(reader->file, die, DW_AT_signature, &in_type_unit))
        die = &in_type_unit;
    if (die_follow(reader->file, die, DW_AT_specification, &declaration))
        die = &declaration;
    return g_hash_table_lookup(reader->names, die->addr) ?: dwarf_diename(die);
}

static const char *qualifier_of(int tag)
{
    switch (tag) {
    case DW_TAG_const_type:
        return "const";
    case DW_TAG_volatile_type:
        return "volatile";
    case DW_TAG_atomic_type:
        return "_Atomic";
    case DW_TAG_restrict_type:
        return "restrict";
    default:
        return NULL;
    }
}

static const char *pointer_sign(int tag)
{
    switch (tag) {
    case DW_TAG_pointer_type:
        return "*";
    case DW_TAG_reference_type:
        return "&";
    case DW_TAG_rvalue_reference_type:
        return "&&";
    default:
        return NULL;
    }
}

/* An array's lengths, outermost first; 0 where one is not a constant. */
static unsigned read_dimensions(TypeReader *reader, Dwarf_Die *array, uint64_t *lengths)
{
    unsigned count = 0;
    Dwarf_Die child;
    for (bool more = die_first(reader->file, array, &child); more && count < MAX_DIMENSIONS;
         more = die_next(reader->file, &child))
        lengths[count++] =
            die_number(&child, DW_AT_count, die_number(&child, DW_AT_upper_bound, -1) + 1);
    if (!count)
        lengths[count++] = 0;
    return count;
}

static void append_dimensions(GString *declarator, const uint64_t *lengths, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(declarator, "[%.0" G_GINT64_MODIFIER "u]", lengths[i]);
}

static void bracket_pointer(GString *declarator)
{
    if (declarator->str[0] == '*' || declarator->str[0] == '&')
        g_string_append_c(g_string_prepend_c(declarator, '('), ')');
}

/* Adds one derivation to a C declarator. Returns false if the entry is a type with a name. */
static bool derive(TypeReader *reader, Dwarf_Die *die, GString *qualifiers, GString *declarator)
{
    int tag = dwarf_tag(die);
    if (qualifier_of(tag)) {
        if (!strstr(qualifiers->str, qualifier_of(tag)))
            g_string_append_printf(qualifiers, "%s ", qualifier_of(tag));
    } else if (pointer_sign(tag)) {
        g_string_prepend(declarator, pointer_sign(tag));
        g_string_truncate(qualifiers, 0); /* a pointer's own say nothing of what is accessed */
    } else if (tag == DW_TAG_array_type) {
        uint64_t lengths[MAX_DIMENSIONS];
        bracket_pointer(declarator);
        append_dimensions(declarator, lengths, read_dimensions(reader, die, lengths));
    } else if (tag == DW_TAG_subroutine_type) {
        bracket_pointer(declarator);
        g_string_append(declarator, "()");
    } else {
        return false;
    }
    return true;
}

static const char *spell(TypeReader *reader, Dwarf_Die die)
{
    g_autoptr(GString) specifier = g_string_new(NULL);
    g_autoptr(GString) declarator = g_string_new(NULL);
    bool is_void = false;
    for (unsigned depth = 0; !is_void && derive(reader, &die, specifier, declarator); depth++) {
        if (depth == MAX_TYPE_DEPTH) {
            dwarf_file_damaged(reader->file, "a type is derived from itself");
            return bad_node.type.name;
        }
        Dwarf_Die from = die;
        is_void = !die_follow(reader->file, &from, DW_AT_type, &die);
    }
    if (!is_void && keyword_of(dwarf_tag(&die)))
        g_string_append_printf(specifier, "%s ", keyword_of(dwarf_tag(&die)));
    const char *name = is_void ? void_node.type.name : own_name(reader, &die) ?: "{...}";
    return dwarf_file_printf(reader->file, "%s%s%s%s", specifier->str, name,
                             declarator->len ? " " : "", declarator->str);
}

/* Layout */

static void hold(Node *node, const Type *part)
{
    node->height = MAX(node->height, ((const Node *)part)->height + 1);
    node->type.align = MAX(node->type.align, part->align);
    node->type.is_pinned |= part->is_pinned;
}

static const Type *keep(TypeReader *reader, const Node *node)
{
    if (node->height > MAX_TYPE_DEPTH) {
        dwarf_file_too_deep(reader->file, "types", MAX_TYPE_DEPTH);
        return &bad_node.type;
    }
    if (node->type.size > MAX_SIZE) {
        dwarf_file_damaged(reader->file, "a type is too large");
        return &bad_node.type;
    }
    Node *kept = dwarf_file_copy(reader->file, node, sizeof *node);
    if (!kept->type.plain)
        kept->type.plain = &kept->type;
    return &kept->type;
}

static void read_complex(Node *node)
{
    uint64_t half = node->type.size / 2;
    Node part = {.type = {.kind = TYPE_FLOAT, .size = half, .align = half}};
    part.type.name = half == sizeof(float) ? "float" : half == 8 ? "double" : "long double";
    const Type *real = keep(node->reader, &part);
    Field fields[] = {{"real", real, 0, 0, 0}, {"imag", real, half, 0, 0}};
    node->type.kind = TYPE_STRUCT;
    node->type.align = half;
    node->type.count = G_N_ELEMENTS(fields);
    node->type.fields = dwarf_file_copy(node->reader->file, fields, sizeof fields);
}

static void read_base(Node *node)
{
    Type *type = &node->type;
    uint64_t encoding = die_number(&node->die, DW_AT_encoding, 0);
    if (!type->size || type->size > 32)
        return;
    type->align = type->size;
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (encoding == DW_ATE_complex_float && type->size > 1)
        read_complex(node);
    else if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char)
        type->kind = TYPE_CHAR;
    else if (encoding == DW_ATE_boolean)
        type->kind = TYPE_BOOL;
    else
        type->kind = encoding == DW_ATE_float ? TYPE_FLOAT : TYPE_INTEGER;
}

static void read_enum(Node *node)
{
    DwarfFile *file = node->reader->file;
    GArray *values = g_array_new(false, false, sizeof(Enumerator));
    Dwarf_Die child;
    for (bool more = die_first(file, &node->die, &child); more; more = die_next(file, &child)) {
        Enumerator value = {dwarf_diename(&child), die_number(&child, DW_AT_const_value, 0)};
        if (value.name && dwarf_tag(&child) == DW_TAG_enumerator)
            g_array_append_val(values, value);
    }
    node->type.kind = node->type.size ? TYPE_ENUM : TYPE_OPAQUE;
    node->type.align = CLAMP(node->type.size, 1, 16);
    node->type.is_signed = type_of(node->reader, &node->die)->is_signed;
    node->type.count = values->len;
    node->type.enumerators = dwarf_file_keep(file, values);
}

/* Each dimension is a type of its own. */
static void read_array(Node *node)
{
    uint64_t lengths[MAX_DIMENSIONS];
    unsigned count = read_dimensions(node->reader, &node->die, lengths);
    const Type *innermost = type_of(node->reader, &node->die);
    const Type *element = innermost;
    for (unsigned i = count; i-- > 0;) {
        Node row = {.type = {.kind = TYPE_ARRAY, .element = element, .is_open = lengths[i] <= 1}};
        if (__builtin_mul_overflow(lengths[i], element->size, &row.type.size))
            row.type.size = UINT64_MAX;
        hold(&row, element);
        if (i == 0) {
            row.type.name = node->type.name;
            row.type.is_vector = die_flag(&node->die, DW_AT_GNU_vector);
            if (row.type.is_vector)
                row.type.align = CLAMP(row.type.size, 1, 16);
            *node = row;
            return;
        }
        g_autoptr(GString) rest = g_string_new(NULL);
        append_dimensions(rest, lengths + i, count - i);
        row.type.name = dwarf_file_printf(node->reader->file, "%s %s", innermost->name, rest->str);
        element = keep(node->reader, &row);
    }
}

/* False for a virtual base, whose place is known only at run time. */
static bool read_field_offset(Dwarf_Die *die, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    *offset = 0;
    if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
        dwarf_formudata(&attribute, offset) == 0)
        return true;
    if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
        ops[0].atom != DW_OP_plus_uconst)
        return false;
    *offset = ops[0].number;
    return true;
}

static bool read_field(Node *node, Dwarf_Die *die, Field *field)
{
    *field = (Field){.name = dwarf_diename(die), .type = type_of(node->reader, die)};
    if (!read_field_offset(die, &field->offset))
        return false;
    uint64_t bits = die_number(die, DW_AT_bit_size, 0);
    if (bits) {
        uint64_t first = field->offset * 8 + die_number(die, DW_AT_data_bit_offset, 0);
        if (dwarf_hasattr(die, DW_AT_bit_offset)) /* counted from the top of a storage unit */
            first += die_number(die, DW_AT_byte_size, field->type->size) * 8 -
                     die_number(die, DW_AT_bit_offset, 0) - bits;
        field->offset = first / 8;
        field->bit_offset = first % 8;
        field->bit_size = MIN(bits, 128);
    }
    if (field->offset > node->type.size)
        return dwarf_file_damaged(node->reader->file, "a member lies outside its struct");
    return true;
}

/* Whether a member function keeps its class out of registers: it is virtual, or a destructor, copy
 * constructor or move constructor that the program wrote. */
static bool pins_class(Node *node, Dwarf_Die *method)
{
    DwarfFile *file = node->reader->file;
    const char *name = dwarf_diename(method);
    const char *class = dwarf_diename(&node->die);
    if (die_number(method, DW_AT_virtuality, 0))
        return true;
    if (!name || !class || die_flag(method, DW_AT_artificial) || die_flag(method, DW_AT_deleted) ||
        die_number(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
        return false;
    if (name[0] == '~')
        return true;
    Dwarf_Die parameter;
    Dwarf_Die reference;
    Dwarf_Die target;
    return strlen(name) == strcspn(class, "<") && g_str_has_prefix(class, name) &&
           die_first(file, method, &parameter) && die_next(file, &parameter) &&
           die_follow(file, &parameter, DW_AT_type, &reference) &&
           dwarf_tag(&reference) != DW_TAG_pointer_type && pointer_sign(dwarf_tag(&reference)) &&
           die_follow(file, &reference, DW_AT_type, &target) &&
           dwarf_peel_type(&target, &target) == 0 && target.addr == node->die.addr;
}

static void read_record(Node *node)
{
    DwarfFile *file = node->reader->file;
    Type *type = &node->type;
    GArray *fields = g_array_new(false, false, sizeof(Field));
    Dwarf_Die child;
    for (bool more = die_first(file, &node->die, &child); more; more = die_next(file, &child)) {
        int tag = dwarf_tag(&child);
        Field field;
        if (tag == DW_TAG_subprogram) {
            type->is_pinned |= pins_class(node, &child);
        } else if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
                   !dwarf_hasattr(&child, DW_AT_declaration) && read_field(node, &child, &field)) {
            hold(node, field.type);
            type->is_open = field.type->is_open && type->kind == TYPE_STRUCT;
            g_array_append_val(fields, field);
        }
    }
    uint64_t convention = die_number(&node->die, DW_AT_calling_convention, 0);
    if (convention)
        type->is_pinned = convention == DW_CC_pass_by_reference;
    type->record = own_name(node->reader, &node->die) ? type->name : NULL;
    type->count = fields->len;
    type->fields = dwarf_file_keep(file, fields);
}

/* A typedef or a qualified type: the same layout under another name. */
static void read_alias(Node *node)
{
    const char *name = node->type.name;
    bool is_typedef = dwarf_tag(&node->die) == DW_TAG_typedef;
    *node = *(const Node *)type_of(node->reader, &node->die);
    node->type.name = name;
    if (is_typedef && type_is_record(&node->type) && !node->type.record)
        node->type.record = name;
}

static const Type *build(TypeReader *reader, Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    Dwarf_Die unit_type;
    if (die_follow(reader->file, die, DW_AT_signature, &unit_type))
        return read_type(reader, &unit_type);
    Node node = {.type = {.name = spell(reader, *die), .align = 1}, .reader = reader, .die = *die};
    if (dwarf_hasattr(die, DW_AT_declaration)) {
        Dwarf_Die *definition =
            g_hash_table_lookup(reader->definitions, own_name(reader, die) ?: "");
        return definition ? read_type(reader, definition) : keep(reader, &node);
    }
    node.type.size = die_number(die, DW_AT_byte_size, 0);
    if (tag == DW_TAG_base_type) {
        read_base(&node);
    } else if (pointer_sign(tag)) {
        node.type.kind = TYPE_POINTER;
        node.type.size = node.type.align = POINTER_SIZE;
        node.type.is_reference = tag != DW_TAG_pointer_type;
    } else if (tag == DW_TAG_typedef || qualifier_of(tag)) {
        read_alias(&node);
    } else if (tag == DW_TAG_array_type) {
        read_array(&node);
    } else if (tag == DW_TAG_enumeration_type) {
        read_enum(&node);
    } else if (keyword_of(tag)) {
        node.type.kind = tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
        read_record(&node);
    }
    node.type.align = MAX(node.type.align, (uint16_t)die_number(die, DW_AT_alignment, 1));
    return keep(reader, &node);
}

static const Type *read_type(TypeReader *reader, Dwarf_Die *die)
{
    void *known = NULL;
    bool begun = g_hash_table_lookup_extended(reader->types, die->addr, NULL, &known);
    if (known)
        return known;
    if (begun || reader->depth == 3 * MAX_TYPE_DEPTH) { /* each may have a typedef and a const */
        if (begun)
            dwarf_file_damaged(reader->file, "a type contains itself");
        else
            dwarf_file_too_deep(reader->file, "types", MAX_TYPE_DEPTH);
        return &bad_node.type;
    }
    g_hash_table_insert(reader->types, die->addr, NULL);
    reader->depth++;
    const Type *type = build(reader, die);
    reader->depth--;
    g_hash_table_insert(reader->types, die->addr, (void *)type);
    return type;
}

const Type *type_of(TypeReader *reader, Dwarf_Die *owner)
{
    Dwarf_Die die;
    if (die_follow(reader->file, owner, DW_AT_type, &die))
        return read_type(reader, &die);
    return dwarf_hasattr_integrate(owner, DW_AT_type) ? &bad_node.type : &void_node.type;
}

const Type *type_pointee(const Type *pointer)
{
    Node *node = (Node *)pointer->plain;
    if (!node->type.element)
        node->type.element = type_of(node->reader, &node->die);
    return node->type.element;
}

bool type_same(const Type *a, const Type *b)
{
    if (a->plain == b->plain)
        return true;
    if (a->kind != b->kind || a->size != b->size || a->count != b->count)
        return false;
    return type_is_record(a) ? a->record && a->record == b->record
                             : a->plain->name == b->plain->name;
}
