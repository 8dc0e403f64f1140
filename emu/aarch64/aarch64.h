/* The AArch64 processor, as the translator and the rest of the emulator see it. */
#ifndef EMU_AARCH64_AARCH64_H
#define EMU_AARCH64_AARCH64_H

#include "emu/aarch64/isa/registers.h"
#include "ir/insn_class.h"

extern const IrGuest aarch64_ir;

/* Where cntvct_el0 gets its value, in nanoseconds. The default is the host's monotonic clock. */
void aarch64_set_clock(uint64_t (*now)(void));

/* These link without the translator, for tbstats. The opcode is objdump's mnemonic, or "undefined".
 */
size_t aarch64_disassemble(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room);
InsnDescriber aarch64_describe;
/* False unless the instruction is a direct jump, call or branch. */
bool aarch64_target(const uint8_t *bytes, size_t size, uint64_t pc, uint64_t *target);

#endif
