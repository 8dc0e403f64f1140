/* Pointers that have a type only because the function stores them in a typed place, as in
 * `conf = calloc(...)`. The compiler goes on using the register, often before it stores it. So one
 * round of the flow notes the stores, and the next gives the type wherever the value is read. */
#include "naming/analysis.h"

#include <string.h>

bool stored_is_untyped(const Value *value)
{
    if (value->kind == VALUE_NUMBER)
        return value->stride == 1 && !value->offset;
    return value->kind == VALUE_POINTER && !value->stride && !value->offset &&
           value->origin->type && value->origin->type->kind == TYPE_OPAQUE;
}

void stored_note(Analysis *analysis, const Value *value, const Origin *place)
{
    bool has_been_typed = value->kind == VALUE_POINTER && value->origin->kind == ORIGIN_STORE &&
                          !value->offset && !value->stride;
    bool tells = place && place->type->kind != TYPE_OPAQUE && value->id &&
                 (has_been_typed || stored_is_untyped(value));
    if (analysis->ordinal < G_N_ELEMENTS(analysis->insn->stored))
        analysis->insn->stored[analysis->ordinal] = (Stored){value->id, tells ? place : NULL};
}

/* Of two places that get one value, the one with the shorter name; NULL if their types differ. */
static const Origin *choose(const Origin *a, const Origin *b)
{
    if (!a || !type_same(a->type, b->type))
        return NULL;
    return strlen(b->text) < strlen(a->text) ? b : a;
}

static bool same_places(GHashTable *a, GHashTable *b)
{
    GHashTableIter each;
    void *id;
    void *place;
    g_hash_table_iter_init(&each, a);
    while (g_hash_table_iter_next(&each, &id, &place))
        if (g_hash_table_lookup(b, id) != place)
            return false;
    return g_hash_table_size(a) == g_hash_table_size(b);
}

static void learn(GHashTable *places, const Stored *stored)
{
    void *id = GUINT_TO_POINTER(stored->id);
    void *other;
    bool is_again = g_hash_table_lookup_extended(places, id, NULL, &other);
    g_hash_table_insert(places, id,
                        (void *)(is_again ? choose(other, stored->place) : stored->place));
}

void stored_learn(Analysis *analysis)
{
    g_autoptr(GHashTable) before = analysis->stored;
    analysis->stored = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < analysis->insns->len; i++) {
        const Insn *insn = &g_array_index(analysis->insns, Insn, i);
        for (size_t k = 0; k < G_N_ELEMENTS(insn->stored); k++)
            if (insn->stored[k].place)
                learn(analysis->stored, &insn->stored[k]);
    }
    analysis->has_learnt |= !same_places(before, analysis->stored);
}

void stored_apply(const Analysis *analysis, Value *value)
{
    uint32_t id = value->id;
    const Origin *place = stored_is_untyped(value)
                              ? g_hash_table_lookup(analysis->stored, GUINT_TO_POINTER(id))
                              : NULL;
    if (place) {
        *value = value_pointer(place, 0, value->since ?: analysis->insn->extent.start);
        value->id = id;
    }
}
