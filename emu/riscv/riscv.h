/* The RISC-V processor, as the translator and the rest of the emulator see it. */
#ifndef EMU_RISCV_RISCV_H
#define EMU_RISCV_RISCV_H

#include "emu/riscv/isa/registers.h"
#include "ir/insn_class.h"

extern const IrGuest riscv_guest;

uint32_t riscv_fcsr(const IrCpu *cpu);
void riscv_set_fcsr(IrCpu *cpu, uint32_t fcsr);

/* IrGuest.disassemble. It links without the translator, for tbstats. */
size_t riscv_disassemble(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room);

typedef struct {
    const char *mnemonic; /* static; of the full-size instruction, never an alias; or "illegal" */
    bool has_target;      /* it is a branch or a jal */
    uint64_t target;
    const char *extension; /* static; that of the mnemonic, in lower case */
    InsnClass class;
    unsigned access; /* INSN_MASKED and so on */
} RiscvSummary;

/* Returns the instruction's length, or 0 if it is cut. It too links without the translator. */
size_t riscv_summarise(const uint8_t *bytes, size_t size, uint64_t pc, RiscvSummary *summary);
InsnDescriber riscv_describe;

/* Where the cycle and time registers get their value, in nanoseconds. The default is the
 * host's monotonic clock. */
void riscv_set_clock(uint64_t (*now)(void));

#endif
