/* Where a function's arguments are. The calling convention says so, unless the compiler saw all of
 * the callers and changed it; then only DWARF's locations at the entry can be believed. */
#include "naming/analysis.h"

#include <string.h>

static bool has_piece(const Parameter *parameter, unsigned offset)
{
    for (unsigned i = 0; i < parameter->piece_count; i++)
        if (parameter->pieces[i].offset == offset)
            return true;
    return false;
}

/* The pieces of a parameter that DWARF puts in registers at the entry. */
static Parameter locate(const Namer *namer, const Function *function, const Variable *variable,
                        bool *is_mentioned)
{
    Parameter parameter = {.name = variable->name, .type = variable->type};
    for (unsigned i = 0; i < function->locations->len; i++) {
        const Location *location = &g_array_index(function->locations, Location, i);
        if (location->variable != variable)
            continue;
        *is_mentioned = true;
        int global = namer->abi->dwarf_register(location->reg);
        /* A register that is a parameter's home may be filled only by the prologue. */
        if (location->code.start > function->entry || location->code.end <= function->entry ||
            location->kind != LOCATION_REGISTER || location->offset || global < 0 ||
            namer->abi->preserved & ir_bit(global) ||
            parameter.piece_count == namer->abi->most_pieces || !location->piece_size ||
            location->piece_size > sizeof(uint64_t) ||
            location->piece_offset > UINT8_MAX - sizeof(uint64_t))
            continue;
        Piece piece = {
            .global = global, .offset = location->piece_offset, .size = location->piece_size};
        /* The second is of a copy of the function that is inlined in itself. */
        if (!has_piece(&parameter, piece.offset))
            parameter.pieces[parameter.piece_count++] = piece;
    }
    return parameter;
}

static bool contradicts(const Parameter *located, const Parameter *placed)
{
    for (unsigned i = 0; i < located->piece_count; i++) {
        bool agrees = false;
        for (unsigned j = 0; j < placed->piece_count; j++)
            agrees |= !placed->pieces[j].on_stack &&
                      placed->pieces[j].global == located->pieces[i].global;
        if (!agrees)
            return true;
    }
    return false;
}

/* GCC names a changed copy f.isra.0, f.part.0 or f.constprop.0. */
static bool is_copy(const Namer *namer, const Function *function, const char *kind)
{
    const Symbol *symbol = symbols_find(namer->symbols, function->entry);
    return symbol && strstr(namer->symbols->names + symbol->name, kind);
}

static Signature read_signature(Namer *namer, const Function *function)
{
    unsigned count = function->parameters->len;
    g_autofree Parameter *placed = g_new0(Parameter, count);
    g_autofree Parameter *located = g_new0(Parameter, count);
    g_autofree bool *is_mentioned = g_new0(bool, count);
    Signature signature = {function->name, placed, count, function->result->size != 0,
                           (Parameter){.type = function->result}};
    for (unsigned i = 0; i < count; i++) {
        located[i] = locate(namer, function, function->parameters->pdata[i], &is_mentioned[i]);
        placed[i] = (Parameter){.name = located[i].name, .type = located[i].type};
    }
    namer->abi->place(&signature);

    bool is_changed = function->is_nonstandard || is_copy(namer, function, ".isra") ||
                      is_copy(namer, function, ".part");
    if (is_changed) /* it may have lost its result too */
        signature.result.piece_count = 0;
    is_changed |= is_copy(namer, function, ".constprop");
    for (unsigned i = 0; i < count; i++) {
        is_changed |= !function->is_external && contradicts(&located[i], &placed[i]);
        /* Callers that know a parameter is unused pass nothing in it. */
        if (!is_mentioned[i] && !function->is_external)
            placed[i].piece_count = 0;
    }
    signature.parameters =
        dwarf_file_copy(namer->file, is_changed ? located : placed, count * sizeof(Parameter));
    return signature;
}

const Signature *signature_of(Namer *namer, Function *function)
{
    Signature *known = g_hash_table_lookup(namer->signatures, function);
    if (!known) {
        variables_read_locals(namer->variables, function);
        Signature signature = read_signature(namer, function);
        known = dwarf_file_copy(namer->file, &signature, sizeof signature);
        g_hash_table_insert(namer->signatures, function, known);
    }
    return known;
}

const Signature *namer_signature(Namer *namer, uint64_t address)
{
    Function *function = variables_function(namer->variables, address);
    return function ? signature_of(namer, function) : NULL;
}
