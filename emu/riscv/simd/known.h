/* The integer globals whose values are known at one point of a block that is being translated. */
#ifndef EMU_RISCV_SIMD_KNOWN_H
#define EMU_RISCV_SIMD_KNOWN_H

#include "emu/riscv/isa/registers.h"

typedef struct {
    IrSet globals;
    uint64_t values[RV_GLOBAL_COUNT];
} Known;

static inline bool is_known(const Known *known, unsigned global)
{
    return known->globals & ir_bit(global);
}

static inline void know(Known *known, unsigned global, uint64_t value)
{
    known->globals |= ir_bit(global);
    known->values[global] = value;
}

/* Follows the ops of one instruction, from `first` to the last so far. Returns the globals that
 * they set. */
IrSet known_follow(Known *known, const IrFunc *func, IrRef first);

/* Keeps only what `other` knows too. */
void known_meet(Known *known, const Known *other);

#endif
