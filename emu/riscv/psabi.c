#include "emu/riscv/psabi.h"

#include "emu/riscv/riscv.h"

#include <elf.h>

enum { WORD = 8, ARGUMENT_REGISTERS = 8, RESULT_REGISTERS = 2, MOST_PIECES = 2, RV_GP = 3 };
enum { RV_FA0 = RV_F0 + RV_A0, DWARF_REGISTERS = 64 };

/* What is left for the next value. */
typedef struct {
    unsigned integers, floats, limit;
    int64_t stack;
} Places;

/* The scalars in a value, if there are no more than MOST_PIECES. */
typedef struct {
    Piece pieces[MOST_PIECES];
    bool is_float[MOST_PIECES];
    unsigned count, floats;
    unsigned steps; /* since empty structs can be nested without end */
} Flat;

static bool flatten(Flat *flat, const Field *field, uint64_t offset)
{
    const Type *type = field->type;
    offset += field->offset;
    if (++flat->steps > 256 || offset > UINT8_MAX - WORD)
        return false;
    if (type->kind == TYPE_STRUCT) {
        for (unsigned i = 0; i < type->count; i++)
            if (!flatten(flat, &type->fields[i], offset))
                return false;
        return true;
    }
    if (type->kind == TYPE_ARRAY) {
        for (uint64_t at = 0; at < type->size; at += type->element->size)
            if (!flatten(flat, &(Field){.type = type->element}, offset + at))
                return false;
        return true;
    }
    if (!type_is_scalar(type) || type->kind == TYPE_POINTER || field_size(field) > WORD ||
        flat->count == MOST_PIECES)
        return false;
    flat->is_float[flat->count] = type->kind == TYPE_FLOAT;
    flat->floats += type->kind == TYPE_FLOAT;
    flat->pieces[flat->count++] = (Piece){.offset = offset, .size = field_size(field)};
    return true;
}

/* One or two floats, or a float and an integer, go in the registers of their own kinds. */
static bool place_floats(Places *places, Parameter *value)
{
    Flat flat = {0};
    if (!flatten(&flat, &(Field){.type = value->type}, 0) || !flat.floats ||
        places->floats + flat.floats > places->limit ||
        places->integers + flat.count - flat.floats > places->limit)
        return false;
    for (unsigned i = 0; i < flat.count; i++) {
        value->pieces[i] = flat.pieces[i];
        value->pieces[i].global =
            flat.is_float[i] ? RV_FA0 + places->floats++ : RV_A0 + places->integers++;
    }
    value->piece_count = flat.count;
    return true;
}

static void place_words(Places *places, Parameter *value)
{
    uint64_t size = value->by_reference ? WORD : value->type->size;
    if (places->integers == places->limit && !value->by_reference && value->type->align > WORD)
        places->stack += places->stack % (2 * WORD);
    for (uint64_t at = 0; at < size; at += WORD) {
        Piece piece = {.offset = at, .size = MIN(size - at, WORD)};
        piece.on_stack = places->integers == places->limit;
        if (piece.on_stack) {
            piece.stack_offset = places->stack;
            places->stack += WORD;
        } else {
            piece.global = RV_A0 + places->integers++;
        }
        value->pieces[value->piece_count++] = piece;
    }
}

static void place_value(Places *places, Parameter *value)
{
    if (!value->type->is_pinned && place_floats(places, value))
        return;
    value->by_reference = value->type->is_pinned || value->type->size > MOST_PIECES * WORD;
    place_words(places, value);
}

static void place(Signature *signature)
{
    Places places = {.limit = ARGUMENT_REGISTERS};
    place_value(&(Places){.limit = RESULT_REGISTERS}, &signature->result);
    if (signature->result.by_reference) { /* to where a hidden first argument points */
        signature->result = (Parameter){.type = signature->result.type};
        places.integers++;
    }
    for (unsigned i = 0; i < signature->count; i++)
        place_value(&places, &signature->parameters[i]);
}

static int dwarf_register(unsigned number)
{
    return number < DWARF_REGISTERS ? (int)number : -1;
}

static const char *register_name(unsigned global)
{
    return riscv_guest.globals[global].name;
}

/* s0 to s11, and fs0 to fs11. */
#define SAVED UINT64_C(0x0ffc0300)
#define PRESERVED (SAVED | SAVED << RV_F0 | 1 << RV_SP | 1 << RV_GP | 1 << RV_TP)

static const char *own_call(unsigned number)
{
    return number == 258 ? "riscv_hwprobe" : number == 259 ? "riscv_flush_icache" : NULL;
}

const Abi riscv_abi = {
    .ir = &riscv_guest,
    .machine = EM_RISCV,
    .register_count = RV_GLOBAL_COUNT,
    .register_name = register_name,
    .own_call = own_call,
    .dwarf_register = dwarf_register,
    .place = place,
    .most_pieces = MOST_PIECES,
    .stack_pointer = RV_SP,
    .return_address = RV_RA,
    .thread_pointer = RV_TP,
    .first_argument = RV_A0,
    .result = RV_A0,
    .preserved = PRESERVED,
    .changed = ~(IrSet)PRESERVED,
    .global_pointer = RV_GP,
    .global_pointer_symbol = "__global_pointer$",
    .relocate_relative = R_RISCV_RELATIVE,
    .relocate_symbol = R_RISCV_64,
    .relocate_tls_module = R_RISCV_TLS_DTPMOD64,
    .relocate_tls_offset = R_RISCV_TLS_TPREL64,
    .tls_bias = 0x800,
};
