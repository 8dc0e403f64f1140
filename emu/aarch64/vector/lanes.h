/* A vector register's bytes, as an array of lanes. */
#ifndef EMU_AARCH64_VECTOR_LANES_H
#define EMU_AARCH64_VECTOR_LANES_H

#include "emu/aarch64/isa/registers.h"
#include "emu/aarch64/vector/decode.h"

#include <string.h>

/* Each size has its own copy, so that each is one move. */
static inline void a64v_copy_lane(void *to, const void *from, unsigned size)
{
    if (size == 0)
        memcpy(to, from, 1);
    else if (size == 1)
        memcpy(to, from, 2);
    else if (size == 2)
        memcpy(to, from, 4);
    else if (size == 3)
        memcpy(to, from, 8);
    else
        memcpy(to, from, 16);
}

static inline uint64_t a64v_lane(const uint8_t *bytes, unsigned size, size_t lane)
{
    const uint8_t *at = bytes + (lane << size);
    uint16_t half;
    uint32_t word;
    uint64_t all;
    switch (size) {
    case 0:
        return *at;
    case 1:
        memcpy(&half, at, sizeof half);
        return half;
    case 2:
        memcpy(&word, at, sizeof word);
        return word;
    default:
        memcpy(&all, at, sizeof all);
        return all;
    }
}

static inline uint8_t *a64v_listed(IrCpu *cpu, A64vOperand list, unsigned index)
{
    return a64_vector(cpu, (list.number + index) % 32);
}

/* What a write to the operand does to the rest of its register. */
static inline void a64v_clear_above(uint8_t *bytes, A64vOperand operand)
{
    size_t end = (size_t)(operand.first + operand.lanes) << operand.size;
    if (operand.place != A64V_LANE)
        memset(bytes + end, 0, A64_VECTOR_BYTES - end);
}

#endif
