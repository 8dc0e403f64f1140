/* From an address to the variable and the field that are there.
 *
 * With an index, the constant part of an address need not lie in the array that is meant: that of
 * stack[sp - 2] lies two elements before it. So the arrays just ahead are tried too, and where two
 * could be meant, neither is named. */
#include "naming/analysis.h"

#include <inttypes.h>
#include <string.h>

enum {
    NEAR = 4,         /* elements by which an index may start before an array, with no rival */
    RIVAL_FACTOR = 8, /* how much further off another array must be, not to be a rival */
    MAX_REACH = 128,
};

static bool lose(Found *found, Loss loss)
{
    *found = (Found){.class = ACCESS_UNKNOWN, .loss = loss, .target = found->target};
    return false;
}

static bool classify(Found *found, AccessClass class, const char *detail)
{
    found->class = class;
    found->detail = detail;
    return true;
}

static bool in_type(const Type *type, Probe probe, Found *found)
{
    return type_find_part(type, probe, &found->part) ||
           lose(found, probe.stride ? LOST_INDEX : LOST_MISFIT);
}

/* An object known only by its symbol is taken for an array of whatever the index steps over. */
static bool in_untyped(uint64_t size, Probe probe, Found *found)
{
    if (probe.offset >= size || probe.stride >= size)
        return lose(found, probe.stride ? LOST_INDEX : LOST_OUTSIDE);
    Part *part = &found->part;
    *part = (Part){.step = probe.stride, .before = probe.offset, .after = size - probe.offset};
    if (probe.stride)
        g_strlcpy(part->path, "[]", sizeof part->path);
    else if (probe.offset)
        g_snprintf(part->path, sizeof part->path, "+%" PRIu64, probe.offset);
    return true;
}

static bool in_variable(const Variable *variable, Probe probe, Found *found)
{
    found->variable = variable;
    found->class = probe.stride ? ACCESS_INFERRED : ACCESS_NAMED;
    /* A compiler that has aligned a variable may read bit fields with a load that passes its end.
     */
    if (type_is_record(variable->type) && !probe.open_ended && probe.offset < variable->type->size)
        probe.size = MIN(probe.size, variable->type->size - probe.offset);
    /* Padding, or a cast, is still the variable. */
    return type_find_part(variable->type, probe, &found->part) ||
           (probe.stride ? lose(found, LOST_INDEX) : in_untyped(UINT64_MAX, probe, found));
}

/* Static and thread-local data */

static bool in_symbol(Analysis *analysis, GArray *symbols, Probe probe, Found *found)
{
    DataSymbol *symbol = extents_find(symbols, probe.offset);
    if (!symbol)
        return lose(found, LOST_NO_VARIABLE);
    probe.offset -= symbol->extent.start;
    uint64_t size = symbol->extent.end - symbol->extent.start;
    /* A static local's symbol has a number after its name. */
    const char *name = symbol->variable.name;
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    const Variable *declared = variables_by_symbol(analysis->namer->variables, stem);
    if (declared && (declared->type->size == size || declared->type->is_open)) {
        probe.open_ended = true;
        return in_variable(declared, probe, found);
    }
    found->variable = &symbol->variable;
    found->from_symbol = true;
    found->class = ACCESS_INFERRED;
    return in_untyped(size, probe, found);
}

static bool in_static(Analysis *analysis, Probe probe, Found *found)
{
    uint64_t start;
    const Variable *variable =
        variables_global_before(analysis->namer->variables, probe.offset, &start);
    if (!variable || probe.offset - start >= variable->type->size)
        return in_symbol(analysis, analysis->namer->image->data, probe, found);
    probe.offset -= start;
    return in_variable(variable, probe, found);
}

static bool is_jump_table(const Analysis *analysis, Probe probe)
{
    return analysis->reads_case || body_case(analysis, probe.offset, probe.size, 0);
}

/* Static data that is no variable. */
static bool in_pool(const Analysis *analysis, Probe probe, Found *found)
{
    const Image *image = analysis->namer->image;
    const Section *section = extents_find(image->sections, probe.offset);
    if (!section || extents_find(image->data, probe.offset))
        return false;
    if (section->is_got)
        return classify(found, ACCESS_CONSTANT, "GOT");
    if (probe.stride && is_jump_table(analysis, probe))
        return classify(found, ACCESS_CONSTANT, "jump table");
    /* Small literals may be linked among the variables, and are told by having no symbol. */
    bool is_read = analysis->access->code == IR_LOAD;
    if (section->is_constant ||
        (image->has_all_symbols && section->bytes && is_read && !probe.stride))
        return classify(found, ACCESS_CONSTANT, "literal");
    return false;
}

/* The frame */

/* Whether the address lies in a location's memory, and how far in. */
static bool offset_in(const Analysis *analysis, const Location *location, uint64_t *offset)
{
    uint64_t start = location->offset;
    if (location->reg != REGISTER_CFA) {
        int global = analysis->namer->abi->dwarf_register(location->reg);
        const Value *base = global < 0 ? NULL : &analysis->state->registers[global];
        if (!base || base->kind != VALUE_FRAME || base->stride)
            return false;
        start += base->offset;
    }
    *offset -= start;
    return *offset < (location->kind == LOCATION_INDIRECT ? sizeof start : location->piece_size);
}

/* Variables whose lives do not overlap share slots. One that is in scope is best, and the innermost
 * of those; and one that lives there is better than one whose value is also there for a while. */
static unsigned rank_of(const Analysis *analysis, const Location *location)
{
    const IrOp *access = analysis->access;
    const Extent *insn = &analysis->insn->extent;
    /* A store is to whatever is there afterwards. */
    bool afterwards = !location->is_home && access && access->code == IR_STORE;
    uint64_t when = afterwards ? insn->end : insn->start;
    bool applies = when >= location->code.start && when < location->code.end;
    return 2 * applies + location->is_home;
}

static bool in_frame(Analysis *analysis, Probe probe, Found *found)
{
    const Location *best = NULL;
    unsigned best_rank = 1;
    uint64_t best_offset = 0;
    bool is_shared = false;
    analysis->allowance -= analysis->in_memory->len / 32;
    for (unsigned i = 0; i < analysis->in_memory->len; i++) {
        const Location *location = analysis->in_memory->pdata[i];
        uint64_t offset = probe.offset;
        unsigned rank = offset_in(analysis, location, &offset) ? rank_of(analysis, location) : 0;
        if (rank < best_rank)
            continue;
        is_shared = rank == 1 && best && (is_shared || best->variable != location->variable);
        best = location;
        best_rank = rank;
        best_offset = offset;
    }
    if (!best || is_shared)
        return lose(found, best ? LOST_SHARED : LOST_NO_VARIABLE);
    found->location = best;
    if (best->kind == LOCATION_INDIRECT) {
        found->variable = best->variable;
        found->is_address = true;
        return probe.stride ? lose(found, LOST_INDEX) : classify(found, ACCESS_NAMED, NULL);
    }
    probe.offset = best_offset + best->piece_offset;
    return in_variable(best->variable, probe, found);
}

/* Through a pointer */

/* Whether an address outside the object is in a neighbour of the same type. It could as well be in
 * a larger struct that holds the object, so there must be a sign that this is an array. */
static bool has_neighbour(const Analysis *analysis, const Type *type, int64_t index)
{
    if (type_is_scalar(type) && (index > 0 || (type->kind != TYPE_POINTER && index >= -NEAR)))
        return true;
    return types_contain(analysis->walked, type);
}

static bool in_pointee(const Analysis *analysis, const Origin *origin, Probe probe, Found *found)
{
    const Type *type = origin->type;
    found->class = ACCESS_INFERRED;
    if (origin->kind == ORIGIN_IMPORT && (!type || type->kind == TYPE_OPAQUE))
        return in_untyped(INT64_MAX, probe, found);
    if (type->kind == TYPE_OPAQUE || (!type->size && !type->is_open))
        return lose(found, LOST_VOID);
    int64_t offset = (int64_t)probe.offset;
    int64_t size = (int64_t)type->size;
    bool is_single = type->is_open || origin->names_object || types_contain(analysis->cast, type);
    probe.open_ended = true;
    if (probe.in_vector && !is_single && type_is_scalar(type) && probe.size > size) {
        g_strlcpy(found->element, "[]", sizeof found->element); /* several of them */
        found->part = (Part){.fit = FIT_LOOSE};
        return true;
    }
    if (!is_single && probe.stride && probe.stride % size == 0) {
        if (offset >= size && !has_neighbour(analysis, type, offset / size))
            return lose(found, LOST_OUTSIDE);
        g_strlcpy(found->element, "[]", sizeof found->element);
        probe.stride = 0;
        probe.offset = (offset % size + size) % size;
    } else if (offset < 0 || (offset >= size && !type->is_open)) {
        int64_t index = is_single ? 0 : offset / size - (offset % size < 0);
        if (is_single || probe.stride || !has_neighbour(analysis, type, index))
            return lose(found, LOST_OUTSIDE);
        g_snprintf(found->element, sizeof found->element, "[%" PRId64 "]", index);
        probe.offset -= (uint64_t)index * size;
    }
    return in_type(type, probe, found) && (found->part.fit > FIT_POOR || lose(found, LOST_MISFIT));
}

/* Any base */

/* Takes the constant part of the address at its word. */
static bool look_at(Analysis *analysis, Value target, Probe probe, Found *found)
{
    *found = (Found){.target = target};
    probe.offset = target.offset;
    probe.stride = magnitude(target.stride);
    analysis->allowance--;
    switch (target.kind) {
    case VALUE_STATIC:
        return in_static(analysis, probe, found);
    case VALUE_THREAD:
        return in_symbol(analysis, analysis->namer->image->thread_data, probe, found);
    case VALUE_FRAME:
        return in_frame(analysis, probe, found);
    case VALUE_POINTER:
        return in_pointee(analysis, target.origin, probe, found);
    default:
        return lose(found, target.kind == VALUE_NUMBER ? target.loss : LOST_ARITHMETIC);
    }
}

static bool same_name(const Found *a, const Found *b)
{
    return a->variable == b->variable && !strcmp(a->part.path, b->part.path);
}

static Value ahead_of(Value target, uint64_t elements)
{
    target.offset = wrapping_add(target.offset, (int64_t)(elements * magnitude(target.stride)));
    return target;
}

static bool look_around(Analysis *analysis, Value target, Probe probe, Found *found)
{
    bool is_found = look_at(analysis, target, probe, found);
    if (!target.stride || !value_is_address(&target) || found->element[0])
        return is_found;
    Found other;
    uint64_t ahead = 0;
    while (!is_found && !target.is_choice && ahead < NEAR) {
        is_found = look_at(analysis, ahead_of(target, ++ahead), probe, &other) &&
                   (other.part.fit == FIT_EXACT || other.from_symbol);
        if (is_found)
            *found = other;
    }
    found->target = target;
    if (!is_found)
        return false;
    found->ahead = ahead;

    /* The further the constant is from the start of the array, the less it says. */
    uint64_t doubt = ahead ?: found->part.before / MAX(found->part.step, 1);
    uint64_t reach = CLAMP(MIN(doubt, MAX_REACH) * RIVAL_FACTOR, 2, MAX_REACH);
    for (ahead += MAX(found->part.after / magnitude(target.stride), 1); ahead <= reach; ahead++)
        if (look_at(analysis, ahead_of(target, ahead), probe, &other) && !same_name(found, &other))
            return lose(found, LOST_RIVAL);
    return true;
}

bool lookup_same_array(Analysis *analysis, Value old, Value new)
{
    Value low = old.offset < new.offset ? old : new;
    uint64_t distance = magnitude(wrapping_subtract(old.offset, new.offset));
    low.stride = (int64_t)distance;
    Found found;
    if (!look_at(analysis, low, (Probe){.size = 1}, &found))
        return false;
    /* A walk downwards starts just past the end. */
    return distance < found.part.after || (distance == found.part.step && new.offset < old.offset);
}

/* Pointer variables that DWARF puts in the base register */

static const char *last_member(const Found *found)
{
    return strrchr(found->part.path, '.') ?: found->part.path;
}

/* Weighs what one such variable gives against what has been found so far. */
static void weigh(Found *found, const Found *other)
{
    const Origin *origin = found->target.origin;
    const Origin *rival = other->target.origin;
    if (found->class == ACCESS_UNKNOWN) {
        if (found->loss != LOST_CAST)
            *found = *other;
        return;
    }
    if (found->target.kind != VALUE_POINTER || !origin->type)
        return;
    if (origin == rival || (found->part.has_rivals && !other->part.has_rivals) ||
        (type_is_scalar(origin->type) && type_is_record(rival->type))) {
        *found = *other;
    } else if (type_is_record(rival->type) && !other->part.has_rivals &&
               strcmp(last_member(found), last_member(other)) != 0) {
        lose(found, LOST_CAST);
    } else {
        found->class = ACCESS_NAMED;
    }
}

static void consult_variables(Analysis *analysis, Probe probe, Found *found)
{
    const Insn *insn = analysis->insn;
    const IrOp *access = analysis->access, *ops = body_ops(analysis, insn);
    if (!insn->pointers || !access->arg[0])
        return;
    const IrOp *base = &ops[access->arg[0] - 1];
    int64_t offset = ir_op_info[access->code].flags & IR_IMM ? access->imm : 0;
    if (base->code == IR_ADD && !base->arg[1]) { /* the register is advanced first */
        offset += base->imm;
        base = &ops[base->arg[0] - 1];
    }
    for (unsigned i = 0; base->code == IR_GET && i < insn->pointers->len; i++) {
        const Location *location = insn->pointers->pdata[i];
        if (analysis->namer->abi->dwarf_register(location->reg) != base->aux)
            continue;
        Value target = pointer_from_location(analysis, location);
        target.offset += offset;
        Found other;
        if (look_at(analysis, target, probe, &other) && !(location->offset && other.element[0])) {
            other.class = ACCESS_NAMED;
            weigh(found, &other);
        }
    }
}

void lookup(Analysis *analysis, Value target, Probe probe, Found *found)
{
    target = value_as_address(analysis->namer->image, target);
    bool is_found = look_around(analysis, target, probe, found);
    probe.offset = target.offset;
    probe.stride = magnitude(target.stride);
    if (target.kind == VALUE_POINTER && !is_found && found->loss == LOST_MISFIT)
        pointer_note_cast(analysis, target.origin->type);
    if (target.kind == VALUE_STATIC && (!is_found || target.stride)) {
        /* A literal just before an array is as likely as an index that starts before it. */
        Found pool = {.target = target};
        if (in_pool(analysis, probe, &pool)) {
            *found = pool;
            if (is_found && !is_jump_table(analysis, probe))
                lose(found, LOST_RIVAL);
            return;
        }
    }
    if (target.kind == VALUE_FRAME && !target.stride) {
        if (!is_found && found->loss == LOST_NO_VARIABLE && analysis->function) {
            classify(found, ACCESS_SPILL, target.offset < 0 ? "stack slot" : "stack argument");
            return;
        }
        if (is_found)
            return;
    }
    consult_variables(analysis, probe, found);
}
