/* The tuned path for vector instructions: it replaces the routines of a block's plain translation
 * with vector ops. It owns no memory. */
#ifndef EMU_RISCV_SIMD_SIMD_H
#define EMU_RISCV_SIMD_SIMD_H

#include "ir/ir.h"

/* Rewrites the last block of `func`, which is the plain translation of `source`. vstart must be 0,
 * and frm one of the roundings that the host has. */
void simd_rewrite(IrFunc *func, const IrSource *source);

/* For IrGuest. */
unsigned simd_vector_bytes(void);
uint32_t simd_guess(const IrCpu *cpu);
void simd_replay(IrRoutineCall *call, const uint8_t *bytes);

#endif
