#include "emu/aarch64/isa/registers.h"

#include "emu/aarch64/isa/extensions.h"
#include "ir/status.h"

#include <string.h>

/* clang-format off */
#define R(name) {#name, IR_CLASS_INT},
const IrGlobal a64_globals[A64_GLOBAL_COUNT] = {
    R(x0)  R(x1)  R(x2)  R(x3)  R(x4)  R(x5)  R(x6)  R(x7)  R(x8)  R(x9)  R(x10)
    R(x11) R(x12) R(x13) R(x14) R(x15) R(x16) R(x17) R(x18) R(x19) R(x20) R(x21)
    R(x22) R(x23) R(x24) R(x25) R(x26) R(x27) R(x28) R(x29) R(x30) R(sp)
    R(nzcv_how) R(nzcv_a) R(nzcv_b) R(tpidr) R(fpcr) R(ssbs)
    R(exclusive) R(expected_low) R(expected_high) R(second_half)
    R(stale_start) R(stale_end) R(tagged)
};
#undef R
/* clang-format on */

uint32_t a64_fpcr_mask(void)
{
    return A64_FPCR_AHP | A64_FPCR_DN | A64_FPCR_FZ | 3 << A64_FPCR_ROUND_SHIFT |
           (a64_runs(A64_EXT_FP16) ? A64_FPCR_FZ16 : 0);
}

uint32_t a64_nzcv(const IrCpu *cpu)
{
    const uint64_t *globals = cpu->globals;
    return ir_status(globals[A64_STATUS_HOW], globals[A64_STATUS_A], globals[A64_STATUS_B])
           << A64_NZCV_SHIFT;
}

void a64_set_nzcv(IrCpu *cpu, uint32_t nzcv)
{
    cpu->globals[A64_STATUS_HOW] = nzcv >> A64_NZCV_SHIFT << IR_HOW_GIVEN_SHIFT;
}

uint32_t a64_fpsr(const IrCpu *cpu)
{
    static const uint8_t clear[A64_VECTOR_BYTES];
    bool saturated = memcmp(&cpu->vectors[A64_SATURATED_AT], clear, sizeof clear) != 0;
    return cpu->float_flags | (cpu->vectors[A64_DENORMAL_AT] ? A64_FPSR_IDC : 0) |
           (saturated ? A64_FPSR_QC : 0);
}

void a64_set_fpsr(IrCpu *cpu, uint32_t fpsr)
{
    cpu->float_flags = fpsr & A64_FPSR_IEEE;
    cpu->vectors[A64_DENORMAL_AT] = (fpsr & A64_FPSR_IDC) != 0;
    memset(&cpu->vectors[A64_SATURATED_AT], (fpsr & A64_FPSR_QC) != 0, A64_VECTOR_BYTES);
}

void a64_set_fpcr(IrCpu *cpu, uint32_t fpcr)
{
    cpu->globals[A64_FPCR] = fpcr & a64_fpcr_mask();
    cpu->float_round = fpcr >> A64_FPCR_ROUND_SHIFT & 3;
}
