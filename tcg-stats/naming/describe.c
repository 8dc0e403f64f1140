/* Puts what was found into words. */
#include "naming/analysis.h"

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

void describe_site(Analysis *analysis, const Found *found)
{
    Site site = {.function = analysis->name, .target = found->target, .ahead = found->ahead};
    site.access = (Access){.address = analysis->insn->extent.start,
                           .class = found->class,
                           .on_stack = found->target.kind == VALUE_FRAME,
                           .detail = found->detail};
    access_from_op(analysis->access, &site.access);
    if (found->class <= ACCESS_INFERRED)
        describe_name(analysis, found, &site.access);
    else if (found->class == ACCESS_UNKNOWN)
        site.access.detail =
            loss_texts[analysis->function || found->loss > LOST_NO_DWARF ? found->loss
                                                                         : LOST_NO_DWARF];
    Site *kept = dwarf_file_copy(analysis->namer->file, &site, sizeof site);
    if (analysis->ordinal)
        analysis->site->access.next = &kept->access;
    else
        g_hash_table_insert(analysis->namer->sites, (void *)site.access.address, kept);
    analysis->site = kept;
}
