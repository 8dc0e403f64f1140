/* How the elements that vector instructions work on are counted. */
#ifndef RECORD_CODE_ELEMENTS_H
#define RECORD_CODE_ELEMENTS_H

#include "record/code/region.h"

/* A *shape* holds log2 of an element's bytes in bits 4:3. Bits 2:0 are the signed log2 of how many
 * registers make one operand, so that REC_NO_SHAPE is free for a thread that has chosen none. A
 * constant shape has REC_SHAPE_ALONE if the processor has no groups of registers. */
enum {
    REC_SHAPE_COUNT = 32,
    REC_NO_SHAPE = 4,
    REC_SHAPE_ALONE = REC_SHAPE_COUNT,
    REC_ANY_SHAPE = UINT8_MAX
};

static inline unsigned rec_shape_bits(unsigned shape)
{
    return 8U << (shape >> 3 & 3);
}

/* The size of an operand, in eighths of a register; 0 for no shape. */
static inline unsigned rec_shape_eighths(unsigned shape)
{
    return (shape & 7) == REC_NO_SHAPE ? 0 : 1U << ((shape + 3) & 7);
}

/* A tally's counters. One of any shape has such a pair for each shape in turn. */
enum { REC_TALLY_EXECUTIONS, REC_TALLY_ELEMENTS, REC_TALLY_PAIR };

/* One of the ways in which a translation does a vector instruction. The *usual* way has no counter:
 * its shape and length are known, and it has all the executions that the other ways do not. */
typedef struct {
    uint32_t counter;          /* its first, or REC_NO_COUNTER */
    uint16_t length;           /* of the usual way */
    uint8_t translation, insn; /* indexes in the region, and in that translation */
    uint8_t shape;
    uint8_t register_log2; /* of a vector register's bits */
} RecTally;

static inline unsigned rec_tally_counters(const RecTally *tally)
{
    return REC_TALLY_PAIR * (tally->shape == REC_ANY_SHAPE ? REC_SHAPE_COUNT : 1);
}

#endif
