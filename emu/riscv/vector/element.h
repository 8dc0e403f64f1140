/* The terms in which insns.h says what one element becomes. Only compute.c includes this. */
#ifndef EMU_RISCV_VECTOR_ELEMENT_H
#define EMU_RISCV_VECTOR_ELEMENT_H

#include "emu/riscv/isa/helpers.h"
#include "emu/riscv/vector/estimate.h"
#include "emu/riscv/vector/execution.h"

#include <glib.h>

typedef __int128 Wide; /* holds any sum or signed product */

typedef struct {
    const Execution *run;
    unsigned bits;        /* SEW */
    IrFloatFormat format; /* of the result, or of the operands of a comparison */
    IrRound round;

    unsigned index;
    uint64_t a, b, d;
    bool carry;

    /* These last from one element to the next. */
    unsigned ones, flags;
    bool clipped;
} Element;

static inline int64_t as_signed(uint64_t value, int width)
{
    unsigned unused = 64 - bits_of(width);
    return (int64_t)(value << unused) >> unused;
}

/* --- Integers --- */

/* b, modulo the bits of the wider of vd and vs2. */
static inline unsigned shift(const Element *e)
{
    return e->b & (bits_of(MAX(e->run->vd.width, e->run->vs2.width)) - 1);
}

static inline uint64_t rotate_right(const Element *e, uint64_t value, uint64_t count)
{
    return value >> (count & (e->bits - 1)) | value << (-count & (e->bits - 1));
}

static inline uint64_t reverse_bytes(const Element *e, uint64_t value)
{
    return __builtin_bswap64(value) >> (64 - e->bits);
}

static inline uint64_t reverse_in_bytes(uint64_t value)
{
    uint64_t result = 0;
    for (int bit = 0; bit < 8; bit++)
        result |= (value >> bit & UINT64_C(0x0101010101010101)) << (7 - bit);
    return result;
}

/* How many active elements of the mask vs2 were set before this one. */
static inline unsigned ones_before(Element *e)
{
    e->ones += e->a;
    return e->ones - e->a;
}

/* Any element of vs2, whatever vl is; 0 beyond them. */
static inline uint64_t source(const Element *e, uint64_t index)
{
    return index < e->run->type.vlmax ? element_at(e->run->vs2, index) : 0;
}

/* --- Fixed point --- */

/* Shifts right, rounding as vxrm says. */
static inline Wide round_off(const Element *e, Wide value, unsigned count)
{
    enum { NEAREST_UP, NEAREST_EVEN, DOWN, ODD };
    Wide kept = value >> count, unit = (Wide)1 << count, twice_lost = 2 * (value & (unit - 1));
    switch (e->run->call->cpu->globals[RV_VXRM]) {
    case NEAREST_UP:
        return kept + (twice_lost >= unit);
    case NEAREST_EVEN:
        return kept + (twice_lost + (kept & 1) > unit);
    case DOWN:
        return kept;
    default:
        return kept | (twice_lost != 0);
    }
}

static inline uint64_t clip_between(Element *e, Wide value, Wide least, Wide most)
{
    e->clipped |= value < least || value > most;
    return (uint64_t)CLAMP(value, least, most);
}

static inline uint64_t clip(Element *e, Wide value)
{
    Wide most = low_ones(e->bits - 1);
    return clip_between(e, value, -most - 1, most);
}

static inline uint64_t clip_unsigned(Element *e, Wide value)
{
    return clip_between(e, value, 0, low_ones(e->bits));
}

/* --- Floating point --- */

enum { NEGATE_BOTH = IR_NEGATE_ADDEND | IR_NEGATE_PRODUCT, UNSIGNED = IR_U8, SIGNED = IR_S8 };

static inline uint64_t soft(Element *e, IrFloatOp op, uint64_t x, uint64_t y, uint64_t z)
{
    static const IrFloatPolicy policy = RV_FLOAT_POLICY;
    return ir_soft_float(&policy, op, (uint64_t[]){x, y, z}, &e->flags);
}

static inline uint64_t real(Element *e, IrCode code, uint64_t x, uint64_t y)
{
    return soft(e, (IrFloatOp){.code = code, .format = e->format, .round = e->round}, x, y, 0);
}

/* x * y + z, with IrFusedSigns. */
static inline uint64_t fused(Element *e, uint64_t x, uint64_t y, uint64_t z, unsigned signs)
{
    IrFloatOp op = {.code = IR_FMA, .format = e->format, .round = e->round, .imm = signs};
    return soft(e, op, x, y, z);
}

static inline uint64_t with_sign(const Element *e, uint64_t magnitude, uint64_t sign)
{
    uint64_t kept = low_ones(e->bits - 1);
    return (magnitude & kept) | (sign & ~kept);
}

/* To the result's format, from the next narrower and the next wider. */
static inline uint64_t widen(Element *e, uint64_t x)
{
    return soft(e, (IrFloatOp){IR_FCONVERT, e->format, e->format - 1, e->round, 0, 0}, x, 0, 0);
}

static inline uint64_t narrow(Element *e, uint64_t x, IrRound round)
{
    return soft(e, (IrFloatOp){IR_FCONVERT, e->format, e->format + 1, round, 0, 0}, x, 0, 0);
}

/* Of a. `sign` is SIGNED or UNSIGNED. */
static inline uint64_t to_integer(Element *e, unsigned sign, IrRound round)
{
    IrFloatOp op = {.code = IR_FTOINT,
                    .format = e->run->vs2.width,
                    .round = round,
                    .imm = sign + e->run->vd.width};
    return soft(e, op, e->a, 0, 0);
}

static inline uint64_t from_integer(Element *e, uint64_t x, IrAccess kind)
{
    IrFloatOp op = {.code = IR_FFROMINT, .format = e->format, .round = e->round, .imm = kind};
    return soft(e, op, x, 0, 0);
}

#endif
