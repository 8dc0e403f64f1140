/* Typed pointers, and how DWARF's word on a register is weighed against the flow's. */
#include "naming/analysis.h"

const Origin *origin_of(Analysis *analysis, Origin origin)
{
    /* Origins with the same text are few, and are kept in a list. */
    GSList *known = g_hash_table_lookup(analysis->origins, origin.text);
    for (GSList *each = known; each; each = each->next) {
        const Origin *other = each->data;
        if (other->kind == origin.kind && other->type == origin.type &&
            other->variable == origin.variable && other->names_object == origin.names_object)
            return other;
    }
    Origin *kept = dwarf_file_copy(analysis->namer->file, &origin, sizeof origin);
    g_hash_table_steal(analysis->origins, origin.text);
    g_hash_table_insert(analysis->origins, (void *)origin.text, g_slist_prepend(known, kept));
    return kept;
}

Value pointer_from_location(Analysis *analysis, const Location *location)
{
    const Variable *variable = location->variable;
    Origin origin = {ORIGIN_REGISTER, variable->type, variable->name, true, variable, NULL};
    if (location->kind == LOCATION_REGISTER) {
        const Type *pointer = variable->type;
        Part part;
        if (pointer->kind != TYPE_POINTER) {
            type_find_part(pointer, (Probe){.offset = location->piece_offset, .size = 8}, &part);
            pointer = part.type;
            origin.text =
                dwarf_file_printf(analysis->namer->file, "%s%s", variable->name, part.path);
        }
        origin.type = type_pointee(pointer);
        origin.names_object = pointer->is_reference;
    }
    return value_pointer(origin_of(analysis, origin), -location->offset,
                         analysis->insn->extent.start);
}

void pointer_bind_arguments(Analysis *analysis, Value *registers)
{
    const Signature *signature =
        analysis->function ? signature_of(analysis->namer, analysis->function) : NULL;
    for (unsigned i = 0; signature && i < signature->count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        const Type *type = parameter->type;
        if (!parameter->name || parameter->piece_count != 1 || parameter->pieces->on_stack ||
            (type->kind != TYPE_POINTER && !parameter->by_reference))
            continue;
        Origin origin = {ORIGIN_ARGUMENT, parameter->by_reference ? type : type_pointee(type),
                         parameter->name, parameter->by_reference || type->is_reference,
                         .variable = analysis->function->parameters->pdata[i]};
        registers[parameter->pieces->global] =
            value_pointer(origin_of(analysis, origin), 0, analysis->entry);
    }
}

bool types_contain(const GPtrArray *types, const Type *type)
{
    for (unsigned i = 0; i < types->len; i++)
        if (type_same(types->pdata[i], type))
            return true;
    return false;
}

static void learn(Analysis *analysis, GPtrArray *types, const Type *type)
{
    if (analysis->is_final || types_contain(types, type))
        return;
    g_ptr_array_add(types, (void *)type);
    analysis->has_learnt = true;
}

void pointer_note_walk(Analysis *analysis, const Value *pointer, const Type *type)
{
    if (pointer->kind == VALUE_POINTER && (pointer->offset || pointer->stride) &&
        pointer->origin->type && type->size && !type->is_open &&
        type_same(pointer->origin->type, type) && magnitude(pointer->offset) % type->size == 0 &&
        magnitude(pointer->stride) % type->size == 0)
        learn(analysis, analysis->walked, type);
}

void pointer_note_cast(Analysis *analysis, const Type *type)
{
    if (type && type->kind == TYPE_STRUCT)
        learn(analysis, analysis->cast, type);
}

/* What it means that DWARF describes a register of which something was known. */
static void note_binding(Analysis *analysis, const Value *known, const Type *type)
{
    pointer_note_walk(analysis, known, type);
    const Type *before = known->kind == VALUE_POINTER ? known->origin->type : NULL;
    if (before && !known->offset && !known->stride && type->kind == TYPE_STRUCT &&
        type->size > before->size)
        pointer_note_cast(analysis, before);
}

/* Whether what the flow knows of a register says more than that it holds `described`. */
static bool says_more(const Value *known, const Value *described)
{
    const Type *type = described->origin->type;
    if (known->kind == VALUE_SAVED) /* a location for all of a scope ignores the prologue */
        return true;
    if (!value_is_address(known))
        return false;
    if (known->kind != VALUE_POINTER || !type->size)
        return true;
    const Type *outer = known->origin->type;
    if (!outer || !outer->size || known->origin->kind == ORIGIN_STORE)
        return false;
    if (type->kind == TYPE_CHAR && outer->kind != TYPE_CHAR)
        return true;
    return type_embeds(outer, known->offset, type) || (!known->offset && outer->size > type->size);
}

void pointer_bind(Analysis *analysis)
{
    GPtrArray *pointers = analysis->insn->pointers;
    for (unsigned i = 0; pointers && i < pointers->len; i++) {
        const Location *location = pointers->pdata[i];
        Value *known =
            &analysis->state->registers[analysis->namer->abi->dwarf_register(location->reg)];
        Value described = pointer_from_location(analysis, location);
        Value as_address = value_as_address(analysis->namer->image, *known);
        if (!described.offset)
            note_binding(analysis, known, described.origin->type);
        /* A variable that is merely near a register's value says little of what else is near. */
        if (!value_equal(known, &described) && !described.offset &&
            !says_more(as_address.stride == 1 ? known : &as_address, &described))
            *known = described;
    }
    analysis->allowance -= pointers ? pointers->len : 0;
}
