/* The steps by which an access got its name. */
#include "naming/analysis.h"

#include <inttypes.h>

#define add_line(lines, ...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))

static void explain_origin(GPtrArray *lines, const Origin *origin)
{
    const char *type = origin->type ? origin->type->name : "an unknown type";
    const Variable *variable = origin->variable;
    if (origin->parent)
        explain_origin(lines, origin->parent);
    else if (variable && (origin->kind == ORIGIN_LOAD || origin->kind == ORIGIN_STORE))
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
    case ORIGIN_STORE:
        add_line(lines, "the function stores a value in %s, so that is a pointer to %s",
                 origin->text, type);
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

static void explain_site(GPtrArray *lines, const Site *site)
{
    const Access *access = &site->access;
    add_line(lines, "0x%" PRIx64 "%s%s %s %u byte%s", access->address, site->function ? " in " : "",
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
    add_line(lines, "%s: %s", access_class_name(access->class),
             access->expression ?: access->detail);
}

GStrv namer_explain(Namer *namer, uint64_t address)
{
    const Access *access = namer_access(namer, address);
    if (!access)
        return NULL;
    GPtrArray *lines = g_ptr_array_new();
    for (; access; access = access->next)
        explain_site(lines, (const Site *)access);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, false);
}
