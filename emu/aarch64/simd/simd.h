/* The tuned path for floating point and Advanced SIMD: float ops and vector ops, in place of the
 * routines. It owns no memory. */
#ifndef EMU_AARCH64_SIMD_SIMD_H
#define EMU_AARCH64_SIMD_SIMD_H

#include "emu/aarch64/isa/translator.h"
#include "emu/aarch64/vector/decode.h"

/* Each returns false, having emitted nothing, if the routine must do the instruction. The second
 * is for a load or a store of structures, and leaves the base register to its caller. */
bool a64s_compute(A64Translator *t, const A64vInsn *insn);
bool a64s_access(A64Translator *t, const A64vInsn *insn, IrRef address);

/* Between memory and the bottom of a vector register, 2^size bytes. These need no routine. */
void a64s_load(A64Translator *t, unsigned number, unsigned size, IrRef base, int64_t offset);
void a64s_store(A64Translator *t, unsigned number, unsigned size, IrRef base, int64_t offset);

/* IEEE 802.3's CRC, continued over 2^size bytes of `data`; or 0 if the routine must work it out. */
IrRef a64s_crc32(A64Translator *t, unsigned size, IrRef sum, IrRef data);

#endif
