#include "debug/type_part.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_STEPS = 2000, MAX_LISTED = 8 }; /* unions of unions have no bound of their own */

static Fit descend(const Type *type, Probe probe, Part *part, int *steps);

uint64_t common_stride(uint64_t a, uint64_t b)
{
    return b ? common_stride(b, a % b) : a;
}

static void append(Part *part, const char *text)
{
    if (g_strlcat(part->path, text, sizeof part->path) >= sizeof part->path)
        memcpy(part->path + sizeof part->path - sizeof "...", "...", sizeof "...");
}

/* Writes the next of a list of names, which the caller closes. */
static void append_listed(Part *part, unsigned index, const char *separator, const char *name)
{
    if (index > MAX_LISTED)
        return;
    append(part, index ? separator : ".{");
    append(part, index < MAX_LISTED ? name : "...");
}

static Fit in_scalar(const Type *type, Probe probe, Part *part)
{
    if (probe.stride || probe.offset + probe.size > type->size)
        return FIT_NONE;
    if (probe.is_float && (type->kind != TYPE_FLOAT || probe.size != type->size))
        return FIT_POOR;
    if (probe.size != type->size)
        return type->kind == TYPE_POINTER ? FIT_POOR : FIT_LOOSE;
    part->type = type;
    TypeKind likeliest = probe.is_pointer  ? TYPE_POINTER
                         : probe.in_vector ? TYPE_FLOAT
                                           : type->kind;
    return type->kind == likeliest ? FIT_EXACT : FIT_LOOSE;
}

static Fit in_array(const Type *type, Probe probe, Part *part, int *steps)
{
    uint64_t step = type->element->size;
    uint64_t size = probe.open_ended && type->is_open ? INT64_MAX : type->size;
    if (!step || probe.offset + probe.size > size || probe.stride >= size)
        return FIT_NONE;
    bool spans = probe.offset % step + probe.size > step;
    char index[24] = "[]";
    if (!probe.stride && !spans)
        g_snprintf(index, sizeof index, "[%" PRIu64 "]", probe.offset / step);
    append(part, index);
    if (probe.stride % step) {
        probe.stride = common_stride(probe.stride, step);
    } else if (probe.stride) {
        part->step = step;
        part->before = probe.offset;
        part->after = size - probe.offset;
        probe.stride = 0;
    }
    probe.offset %= step;
    probe.open_ended = false;
    if (spans)
        return probe.stride ? FIT_NONE : FIT_LOOSE;
    return descend(type->element, probe, part, steps);
}

static Fit in_field(const Field *field, Probe probe, Part *part, int *steps)
{
    if (field->name) {
        append(part, ".");
        append(part, field->name);
    }
    uint64_t size = field_size(field);
    bool inside = probe.offset >= field->offset &&
                  (probe.offset + probe.size <= field->offset + size || field->type->is_open);
    if (field->bit_size) {
        if (probe.stride)
            return FIT_NONE;
        if (probe.offset > field->offset || field->offset + size > probe.offset + probe.size)
            return FIT_LOOSE;
        part->type = field->type;
        part->bit_offset = (field->offset - probe.offset) * 8 + field->bit_offset;
        part->bit_size = field->bit_size;
        return FIT_EXACT;
    }
    if (!inside) /* the rest is padding */
        return probe.stride ? FIT_NONE : probe.offset == field->offset ? FIT_LOOSE : FIT_POOR;
    probe.offset -= field->offset;
    return descend(field->type, probe, part, steps);
}

static bool is_empty(const Type *type, int *steps)
{
    if (!type_is_record(type) || --*steps < 0)
        return false;
    for (unsigned i = 0; i < type->count; i++)
        if (!is_empty(type->fields[i].type, steps))
            return false;
    return true;
}

static bool touches(const Type *type, unsigned index, Probe probe, int *steps)
{
    const Field *field = &type->fields[index];
    bool is_last = index + 1 == type->count;
    if (field->offset >= probe.offset + probe.size)
        return false;
    if (is_last && probe.open_ended && field->type->is_open)
        return true;
    if (field->offset + field_size(field) <= probe.offset || is_empty(field->type, steps))
        return false;
    /* A class may put its members in the padding at the end of its base. */
    return is_last || field->bit_size || field[1].offset > probe.offset ||
           field[1].offset <= field->offset;
}

static Fit in_struct(const Type *type, Probe probe, Part *part, int *steps)
{
    const Field *touched[MAX_LISTED + 1];
    unsigned count = 0;
    bool has_bits = false;
    for (unsigned i = 0; i < type->count && count < G_N_ELEMENTS(touched); i++)
        if (touches(type, i, probe, steps)) {
            touched[count++] = &type->fields[i];
            has_bits |= type->fields[i].bit_size != 0;
        }
    if (count == 1) {
        probe.open_ended &= touched[0] == &type->fields[type->count - 1];
        return in_field(touched[0], probe, part, steps);
    }
    if (!count || probe.stride)
        return FIT_NONE;
    for (unsigned i = 0; i < count; i++)
        append_listed(part, i, has_bits ? "|" : ",", touched[i]->name ?: touched[i]->type->name);
    append(part, "}");
    part->has_rivals = has_bits;
    if (probe.offset == 0 && probe.size == type->size) {
        part->type = type;
        return FIT_EXACT;
    }
    return has_bits || touched[0]->offset == probe.offset ? FIT_LOOSE : FIT_POOR;
}

/* Nothing says which member is in use, so all that fit best are named. */
static Fit in_union(const Type *type, Probe probe, Part *part, int *steps)
{
    const Part outside = *part;
    Part list = outside;
    Fit best = FIT_NONE;
    unsigned count = 0;
    for (unsigned i = 0; i < type->count; i++) {
        Part member = outside;
        Fit fit = in_field(&type->fields[i], probe, &member, steps);
        if (*steps < 0)
            return FIT_NONE;
        if (fit == FIT_NONE || fit < best ||
            (type->fields[i].type->size < probe.size && !type->fields[i].type->is_open))
            continue;
        if (fit > best) {
            best = fit;
            count = 0;
            *part = member;
            list = outside;
            list.type = member.bit_size ? NULL : member.type;
            list.step = member.step;
            list.before = member.before;
            list.after = member.after;
        }
        if (list.type && (!member.type || member.bit_size || !type_same(list.type, member.type)))
            list.type = NULL;
        const char *name = member.path + strlen(outside.path);
        append_listed(&list, count++, "|", name + (*name == '.'));
    }
    if (count > 1) {
        append(&list, "}");
        list.has_rivals = true;
        *part = list;
    }
    return best;
}

static void enter_record(const Type *type, Probe probe, Part *part)
{
    if (!type->record)
        return;
    if (type->kind == TYPE_STRUCT || !part->owner || part->owner->kind == TYPE_UNION) {
        part->owner = type;
        part->owner_at = strlen(part->path);
    }
    if (part->holder_count < MAX_HOLDERS)
        part->holders[part->holder_count++] = (Holder){type, probe.offset};
}

static Fit descend(const Type *type, Probe probe, Part *part, int *steps)
{
    if (--*steps < 0)
        return FIT_NONE;
    if (type->kind == TYPE_ARRAY)
        return in_array(type, probe, part, steps);
    if (!type_is_record(type))
        return in_scalar(type, probe, part);
    if (probe.offset + probe.size > type->size && !(probe.open_ended && type->is_open))
        return FIT_NONE;
    enter_record(type, probe, part);
    return (type->kind == TYPE_STRUCT ? in_struct : in_union)(type, probe, part, steps);
}

bool type_find_part(const Type *type, Probe probe, Part *part)
{
    int steps = MAX_STEPS;
    *part = (Part){0};
    if (probe.offset <= INT64_MAX / 2)
        part->fit = descend(type, probe, part, &steps);
    return part->fit != FIT_NONE;
}

bool type_embeds(const Type *outer, uint64_t offset, const Type *inner)
{
    const Type *next = NULL;
    if (outer->kind == TYPE_ARRAY && outer->element->size &&
        (offset < outer->size || outer->is_open)) {
        next = outer->element;
        offset %= next->size;
    }
    for (unsigned i = outer->kind == TYPE_STRUCT ? outer->count : 0; i-- > 0 && !next;) {
        const Field *field = &outer->fields[i];
        if (offset >= field->offset &&
            (offset - field->offset < field->type->size || field->type->is_open)) {
            next = field->type;
            offset -= field->offset;
        }
    }
    return next && ((offset == 0 && type_same(next, inner)) || type_embeds(next, offset, inner));
}
