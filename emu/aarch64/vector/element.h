/* The terms in which operations.h says what one element becomes. Only compute.c includes this. */
#ifndef EMU_AARCH64_VECTOR_ELEMENT_H
#define EMU_AARCH64_VECTOR_ELEMENT_H

#include "emu/aarch64/vector/crypto.h"
#include "emu/aarch64/vector/float.h"
#include "emu/aarch64/vector/lanes.h"
#include "ir/routine.h"

#include <glib.h>

typedef __int128 Wide; /* holds any sum, product or shift that an instruction needs */

typedef struct {
    const IrRoutineCall *call;
    const A64vInsn *insn;
    unsigned bits; /* of the row's size */
    bool holds;    /* the instruction's condition */
    A64vFloat real;
    bool saturated;
} Element;

static inline Wide ones(unsigned bits)
{
    return ((Wide)1 << bits) - 1;
}

static inline Wide extend(uint64_t value, unsigned size, bool is_signed)
{
    unsigned unused = 64 - (8U << size);
    value <<= unused;
    return is_signed ? (Wide)((int64_t)value >> unused) : (Wide)(value >> unused);
}

static inline uint64_t lane_of(const Element *e, A64vOperand operand, unsigned lane)
{
    return a64v_lane(a64_vector(e->call->cpu, operand.number), operand.size, lane);
}

/* --- Integers --- */

static inline Wide blend(Wide mask, Wide if_set, Wide if_clear)
{
    return (if_set & mask) | (if_clear & ~mask);
}

/* Beyond 63 places, it gives only a number that has the right sign and fits no element. */
static inline Wide left(Wide value, Wide count)
{
    return count < 64 ? value * ((Wide)1 << count) : CLAMP(value, -1, 1) * ((Wide)1 << 64);
}

static inline Wide right(const Element *e, Wide value, Wide count)
{
    count = MIN(count, 65);
    return (value + ((Wide)a64v_has(e->insn, A64V_ROUNDS) << (count - 1))) >> count;
}

/* To the destination's size. */
static inline Wide saturate(Element *e, Wide value, bool is_signed)
{
    Wide most = ones((8U << e->insn->d.size) - is_signed), least = is_signed ? -most - 1 : 0;
    e->saturated |= value < least || value > most;
    return CLAMP(value, least, most);
}

static inline Wide dot(const Element *e, Wide a, Wide b)
{
    bool is_signed = a64v_has(e->insn, A64V_SIGNED);
    Wide sum = 0;
    for (unsigned at = 0; at < 32; at += 8)
        sum += extend(a >> at, 0, is_signed) * extend(b >> at, 0, is_signed);
    return sum;
}

static inline int leading_zeros(const Element *e, uint32_t value)
{
    return (int)e->bits - (value ? 32 - __builtin_clz(value) : 0);
}

static inline uint8_t reverse_byte(uint8_t value)
{
    unsigned result = 0;
    for (int bit = 0; bit < 8; bit++)
        result = result << 1 | (value >> bit & 1);
    return result;
}

/* --- Permutations --- */

static inline Wide joined(const Element *e, unsigned index)
{
    const A64vInsn *insn = e->insn;
    return index < insn->n.lanes ? lane_of(e, insn->n, index)
                                 : lane_of(e, insn->m, index - insn->n.lanes);
}

static inline Wide look_up(const Element *e, uint8_t index, Wide otherwise)
{
    A64vOperand table = e->insn->n;
    if (index / A64_VECTOR_BYTES >= table.registers)
        return otherwise;
    return a64v_listed(e->call->cpu, table, index / A64_VECTOR_BYTES)[index % A64_VECTOR_BYTES];
}

/* --- Floating point --- */

static inline uint64_t negate(const Element *e, uint64_t x)
{
    return x ^ a64v_sign_bit(e->real.format);
}

static inline uint64_t absolute(const Element *e, uint64_t x)
{
    return x & ~a64v_sign_bit(e->real.format);
}

static inline IrAccess integer_kind(const Element *e, A64vOperand operand)
{
    return (a64v_has(e->insn, A64V_SIGNED) ? IR_S8 : IR_U8) + operand.size;
}

#endif
