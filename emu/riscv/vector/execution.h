/* One execution of a vector instruction, with elements, masks and tails as all instructions have
 * them. It lives on the stack of rvv_run. */
#ifndef EMU_RISCV_VECTOR_EXECUTION_H
#define EMU_RISCV_VECTOR_EXECUTION_H

#include "emu/riscv/vector/state.h"
#include "ir/routine.h"

#include <string.h>

/* A group, as an array. */
typedef struct {
    uint8_t *bytes;
    size_t size; /* 0 for an operand that is not in vector registers */
    int width;
} Elements;

typedef struct {
    IrRoutineCall *call;
    RvvInsn insn;
    RvvType type;
    unsigned start, vl;
    Elements vd, vs2, vs1, v0;
} Execution;

/* compute.c and access.c. They return as rvv_run does. */
uint64_t rvv_compute(const Execution *run);
uint64_t rvv_access(const Execution *run);

static inline unsigned bits_of(int width)
{
    return 1U << (width + 3);
}

static inline uint64_t low_ones(unsigned bits)
{
    return UINT64_MAX >> (64 - bits);
}

/* Zero-extended. Each size has its own copy, so that each is one move. */
static inline uint64_t element_at(Elements group, size_t index)
{
    uint64_t value = 0;
    if (group.width == RVV_MASK_WIDTH)
        value = group.bytes[index / 8] >> index % 8 & 1;
    else if (group.width == 0)
        value = group.bytes[index];
    else if (group.width == 1)
        memcpy(&value, group.bytes + 2 * index, 2);
    else if (group.width == 2)
        memcpy(&value, group.bytes + 4 * index, 4);
    else
        memcpy(&value, group.bytes + 8 * index, 8);
    return value;
}

/* From the low bits of `value`. */
static inline void put_element(Elements group, size_t index, uint64_t value)
{
    if (group.width == RVV_MASK_WIDTH)
        group.bytes[index / 8] ^= ((element_at(group, index) ^ value) & 1) << index % 8;
    else if (group.width == 0)
        group.bytes[index] = (uint8_t)value;
    else if (group.width == 1)
        memcpy(group.bytes + 2 * index, &value, 2);
    else if (group.width == 2)
        memcpy(group.bytes + 4 * index, &value, 4);
    else
        memcpy(group.bytes + 8 * index, &value, 8);
}

static inline bool is_active(const Execution *run, unsigned index)
{
    return !run->insn.masked || element_at(run->v0, index) || rvv_has(&run->insn, RVV_CARRY);
}

/* What becomes of an element that is not active. */
static inline void pass_over(const Execution *run, Elements group, unsigned index)
{
    if (rv_config.mask_ones && run->type.mask_agnostic)
        put_element(group, index, UINT64_MAX);
}

/* What becomes of the elements from `first` to the end of the group's registers. A mask's tail is
 * always agnostic. */
static inline void end_with_tail(const Execution *run, Elements group, size_t first)
{
    if (!rv_config.tail_ones || !(run->type.tail_agnostic || group.width == RVV_MASK_WIDTH))
        return;
    for (size_t i = first; i < group.size * 8 / bits_of(group.width); i++)
        put_element(group, i, UINT64_MAX);
}

#endif
