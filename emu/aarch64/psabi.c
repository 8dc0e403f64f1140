#include "emu/aarch64/psabi.h"

#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/vector/decode.h"

#include <elf.h>
#include <string.h>

enum { WORD = 8, QUAD = 16, ARGUMENT_REGISTERS = 8, MOST_MEMBERS = 4 };

/* What earlier values have taken. */
typedef struct {
    unsigned integers, vectors;
    int64_t stack;
} Places;

/* What a *homogeneous* value is made of: up to four floats, or short vectors, of one size. */
typedef struct {
    const Type *member;
    unsigned steps; /* since empty structs can be nested without end */
} Members;

enum { MIXED = MOST_MEMBERS + 1 };

static bool is_member(const Type *type)
{
    return type->is_vector ? type->size == WORD || type->size == QUAD
                           : type->kind == TYPE_FLOAT && type->size <= QUAD;
}

/* At least MIXED unless the type is homogeneous. */
static uint64_t count_members(Members *members, const Type *type)
{
    if (++members->steps > 256)
        return MIXED;
    if (is_member(type)) {
        members->member = members->member ?: type;
        return members->member->size == type->size && members->member->kind == type->kind ? 1
                                                                                          : MIXED;
    }
    if (type->kind == TYPE_ARRAY && !type->is_vector && type->size && type->element->size)
        return count_members(members, type->element) * MIN(type->size / type->element->size, MIXED);
    if (!type_is_record(type))
        return MIXED;
    uint64_t count = 0;
    for (unsigned i = 0; i < type->count && count < MIXED; i++) {
        uint64_t inner = count_members(members, type->fields[i].type);
        count = type->kind == TYPE_UNION ? MAX(count, inner) : count + inner;
    }
    return MIN(count, MIXED);
}

/* `size` bytes from `offset` in the value, in words. They start in the place that `first` names. */
static void add_pieces(Parameter *value, Piece first, uint64_t offset, uint64_t size)
{
    for (uint64_t at = 0; at < size; at += WORD) {
        Piece piece = first;
        piece.offset = offset + at;
        piece.size = MIN(size - at, WORD);
        if (piece.on_stack)
            piece.stack_offset += (int64_t)at;
        else if (piece.global >= A64_V0)
            piece.is_high = at != 0;
        else
            piece.global += at / WORD;
        value->pieces[value->piece_count++] = piece;
    }
}

static bool is_quad_aligned(const Parameter *value)
{
    return !value->by_reference && value->type->align >= QUAD;
}

static void place_on_stack(Places *places, Parameter *value, uint64_t size)
{
    places->stack += is_quad_aligned(value) ? places->stack % QUAD : 0;
    add_pieces(value, (Piece){.on_stack = true, .stack_offset = places->stack}, 0, size);
    places->stack += (int64_t)value->piece_count * WORD;
}

/* Each member has a vector register to itself. */
static bool place_homogeneous(Places *places, Parameter *value)
{
    Members members = {0};
    uint64_t count = count_members(&members, value->type);
    if (!members.member || !count || count >= MIXED ||
        count * members.member->size != value->type->size)
        return false;
    if (places->vectors + count > ARGUMENT_REGISTERS) {
        places->vectors = ARGUMENT_REGISTERS;
        place_on_stack(places, value, value->type->size);
        return true;
    }
    for (uint64_t i = 0, size = members.member->size; i < count; i++)
        add_pieces(value, (Piece){.global = A64_V0 + places->vectors++}, i * size, size);
    return true;
}

/* No value is split between registers and the stack, and once one has gone to the stack, so do all
 * later ones of its kind. */
static void place_value(Places *places, Parameter *value)
{
    if (!value->type->is_pinned && place_homogeneous(places, value))
        return;
    value->by_reference = value->type->is_pinned || value->type->size > QUAD;
    uint64_t size = value->by_reference ? WORD : value->type->size;
    places->integers += is_quad_aligned(value) ? places->integers % 2 : 0;
    if (places->integers * WORD + size > ARGUMENT_REGISTERS * WORD) {
        places->integers = ARGUMENT_REGISTERS;
        place_on_stack(places, value, size);
        return;
    }
    add_pieces(value, (Piece){.global = A64_X0 + places->integers}, 0, size);
    places->integers += value->piece_count;
}

static void place(Signature *signature)
{
    Places places = {0};
    place_value(&(Places){0}, &signature->result);
    if (signature->result.by_reference) /* to where x8 pointed, which need not be kept */
        signature->result = (Parameter){.type = signature->result.type};
    for (unsigned i = 0; i < signature->count; i++)
        place_value(&places, &signature->parameters[i]);
}

static int dwarf_register(unsigned number)
{
    enum { DWARF_V0 = 64 };
    if (number <= A64_SP)
        return (int)number;
    return number - DWARF_V0 < 32 ? (int)(A64_V0 + number - DWARF_V0) : -1;
}

static IrSet unseen_writes(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    A64vInsn insn;
    IrSet written = 0;
    if (!a64v_owns(word) || !a64v_decode(word, &insn) || insn.operation == A64V_STORE ||
        insn.d.place == A64V_NOWHERE || insn.d.place == A64V_GENERAL)
        return 0;
    for (unsigned i = 0; i < insn.d.registers; i++)
        written |= ir_bit(A64_V0 + (insn.d.number + i) % 32);
    return written;
}

static const char *register_name(unsigned global)
{
    static const char doubles[32][4] = {"d0",  "d1",  "d2",  "d3",  "d4",  "d5",  "d6",  "d7",
                                        "d8",  "d9",  "d10", "d11", "d12", "d13", "d14", "d15",
                                        "d16", "d17", "d18", "d19", "d20", "d21", "d22", "d23",
                                        "d24", "d25", "d26", "d27", "d28", "d29", "d30", "d31"};
    if (global >= A64_V0)
        return doubles[global - A64_V0];
    return global <= A64_SP || global == A64_TPIDR || global == A64_FPCR ? a64_globals[global].name
                                                                         : NULL;
}

static const char *own_call(unsigned number)
{
    return number == 38 ? "renameat" : NULL;
}

const Abi aarch64_abi = {
    .ir = &aarch64_ir,
    .machine = EM_AARCH64,
    .register_count = A64_V0 + 32,
    .unseen_writes = unseen_writes,
    .register_name = register_name,
    .own_call = own_call,
    .dwarf_register = dwarf_register,
    .place = place,
    .most_pieces = MOST_MEMBERS * QUAD / WORD,
    .stack_pointer = A64_SP,
    .return_address = A64_LR,
    .thread_pointer = A64_TPIDR,
    .first_argument = A64_X0,
    .result = A64_X0,
    /* x19 to x29, and v8 to v15. */
    .preserved = 0x3ff80000 | (IrSet)0xff00 << A64_V0 | (IrSet)1 << A64_SP | (IrSet)1 << A64_TPIDR,
    .changed = 3 << A64_X0 | 1 << A64_LR | (IrSet)0xf << A64_V0,
    .relocate_relative = R_AARCH64_RELATIVE,
    .relocate_symbol = R_AARCH64_GLOB_DAT,
    .relocate_tls_module = R_AARCH64_TLS_DTPMOD,
    .relocate_tls_offset = R_AARCH64_TLS_TPREL,
    .relocate_tls_descriptor = R_AARCH64_TLSDESC,
    .tls_header = QUAD,
};
