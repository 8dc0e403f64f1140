/* Puts what was found into words. */
#include "naming/analysis.h"

#include <inttypes.h>
#include <string.h>

#define X(name, text, ...) text,
static const char *const class_names[] = {ACCESS_CLASSES(X)};
#undef X
#define X(name, text) text,
static const char *const loss_texts[] = {LOSSES(X)};
#undef X

const char *access_class_name(AccessClass class)
{
    return class_names[class];
}

const char *describe_expression(const Analysis *analysis, const Found *found)
{
    DwarfFile *file = analysis->namer->file;
    const char *path = found->part.path;
    if (found->variable)
        return dwarf_file_printf(file, "%s%s%s", found->is_address ? "&" : "",
                                 found->variable->name, path);
    const Origin *origin = found->target.origin;
    g_assert(origin);
    bool is_prefixed = origin->text[0] == '*';
    const char *open = is_prefixed ? "(" : "";
    const char *close = is_prefixed ? ")" : "";
    if (origin->names_object || found->element[0])
        return dwarf_file_printf(file, "%s%s%s%s%s", open, origin->text, close, found->element,
                                 path);
    if (path[0] == '.')
        return dwarf_file_printf(file, "%s%s%s->%s", open, origin->text, close, path + 1);
    return dwarf_file_printf(file, path[0] ? "(*%s)%s" : "*%s%s", origin->text, path);
}

/* "struct vm" and ".stack[3]" give "vm.stack[]". */
static const char *describe_field(DwarfFile *file, const Part *part)
{
    const char *owner = part->owner->record;
    if (g_str_has_prefix(owner, "struct ") || g_str_has_prefix(owner, "class ") ||
        g_str_has_prefix(owner, "union "))
        owner = strchr(owner, ' ') + 1;
    char path[sizeof part->path];
    size_t length = 0;
    for (const char *at = part->path + part->owner_at; *at; at++)
        if (!length || path[length - 1] != '[' || !g_ascii_isdigit(*at))
            path[length++] = *at;
    return dwarf_file_printf(file, "%.2000s%.*s", owner, (int)length, path);
}

static void describe_name(const Analysis *analysis, const Found *found, Access *access)
{
    DwarfFile *file = analysis->namer->file;
    const Part *part = &found->part;
    const Origin *origin = found->variable ? NULL : found->target.origin;
    const Variable *variable = origin ? origin->variable : found->variable;
    access->expression = describe_expression(analysis, found);
    access->object = !origin                ? variable->name
                     : origin->names_object ? origin->text
                                            : dwarf_file_printf(file, "*%s", origin->text);
    access->variable = variable                        ? variable->name
                       : origin->kind == ORIGIN_IMPORT ? origin->text
                                                       : NULL;
    access->scope = variable ? variable->scope : NULL;
    const Origin *first = origin;
    while (first && first->parent)
        first = first->parent;
    access->located = variable && !found->from_symbol && !(first && first->kind == ORIGIN_ARGUMENT);
    access->field = part->owner ? describe_field(file, part) : NULL;
    access->type = part->type;
    const Type *shown = part->type ?: origin ? origin->type : variable->type;
    access->type_name = part->owner ? part->owner->record : shown ? shown->name : NULL;
    access->bit_offset = part->bit_offset;
    access->bit_size = part->bit_size;
    access->holder_count = part->holder_count;
    access->holders = dwarf_file_copy(file, part->holders, part->holder_count * sizeof(Holder));
}

void describe_site(Analysis *analysis, const IrOp *op, const Found *found)
{
    Site site = {.function = analysis->name, .target = found->target, .ahead = found->ahead};
    site.access = (Access){.address = analysis->insn->extent.start,
                           .class = found->class,
                           .on_stack = found->target.kind == VALUE_FRAME,
                           .detail = found->detail};
    access_from_op(op, &site.access);
    if (found->class <= ACCESS_INFERRED)
        describe_name(analysis, found, &site.access);
    else if (found->class == ACCESS_UNKNOWN)
        site.access.detail =
            loss_texts[analysis->function || found->loss > LOST_NO_DWARF ? found->loss
                                                                         : LOST_NO_DWARF];
    g_hash_table_insert(analysis->namer->sites, (void *)site.access.address,
                        dwarf_file_copy(analysis->namer->file, &site, sizeof site));
}

/* Explanations */

#define add_line(lines, ...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))

static void explain_origin(GPtrArray *lines, const Origin *origin)
{
    const char *type = origin->type ? origin->type->name : "an unknown type";
    const Variable *variable = origin->variable;
    if (origin->parent)
        explain_origin(lines, origin->parent);
    else if (variable && origin->kind == ORIGIN_LOAD)
        add_line(lines, "DWARF puts %s (%s) in memory", variable->name, variable->type->name);
    switch (origin->kind) {
    case ORIGIN_REGISTER:
        add_line(lines, "DWARF puts %s in a register, which so points to %s", origin->text, type);
        break;
    case ORIGIN_ARGUMENT:
        add_line(lines, "the calling convention puts %s in a register, which so points to %s",
                 origin->text, type);
        break;
    case ORIGIN_LOAD:
        add_line(lines, "a load of %s gives a pointer to %s", origin->text, type);
        break;
    case ORIGIN_CALL:
        add_line(lines, "a call of %s returns a pointer to %s", origin->text, type);
        break;
    case ORIGIN_IMPORT:
        add_line(lines, "the GOT gives the address of %s, of %s", origin->text, type);
        break;
    case ORIGIN_MERGE:
        add_line(lines, "paths that meet bring different pointers, all to %s", type);
        break;
    }
}

static void explain_target(GPtrArray *lines, const Value *target)
{
    static const char *const bases[] = {
        [VALUE_STATIC] = "the module's base",
        [VALUE_FRAME] = "the canonical frame address",
        [VALUE_THREAD] = "the start of the thread-local data",
        [VALUE_POINTER] = "that pointer",
    };
    if (target->kind == VALUE_POINTER)
        explain_origin(lines, target->origin);
    if (!value_is_address(target)) {
        if (target->since)
            add_line(lines, "the trail ends at 0x%" PRIx64, target->since);
        return;
    }
    GString *line = g_string_new(NULL);
    g_string_printf(line, "the address is %s", bases[target->kind]);
    if (target->kind == VALUE_POINTER)
        g_string_append_printf(line, " (known since 0x%" PRIx64 ")", target->since);
    g_string_append_printf(line, target->kind == VALUE_STATIC ? " %c 0x%" PRIx64 : " %c %" PRIu64,
                           target->offset < 0 ? '-' : '+', magnitude(target->offset));
    if (target->stride)
        g_string_append_printf(line, " + an index times %" PRIu64, magnitude(target->stride));
    g_ptr_array_add(lines, g_string_free(line, false));
}

GStrv namer_explain(Namer *namer, uint64_t address)
{
    const Site *site = (const Site *)namer_access(namer, address);
    if (!site)
        return NULL;
    const Access *access = &site->access;
    GPtrArray *lines = g_ptr_array_new();
    add_line(lines, "0x%" PRIx64 "%s%s %s %u byte%s", address, site->function ? " in " : "",
             site->function ?: "",
             !access->writes ? "reads"
             : access->reads ? "reads and writes"
                             : "writes",
             access->size, access->size == 1 ? "" : "s");
    explain_target(lines, &site->target);
    if (site->ahead)
        add_line(lines, "no array is there, but one starts %u element%s later", site->ahead,
                 site->ahead == 1 ? "" : "s");
    for (unsigned i = 0; i < access->holder_count; i++)
        add_line(lines, "that is offset %" PRIu64 " of %s", access->holders[i].offset,
                 access->holders[i].type->record);
    add_line(lines, "%s: %s", class_names[access->class], access->expression ?: access->detail);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, false);
}
