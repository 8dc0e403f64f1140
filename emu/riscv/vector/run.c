#include "emu/riscv/vector/run.h"

#include "emu/riscv/vector/execution.h"

static Elements elements_of(IrCpu *cpu, RvvGroup group)
{
    size_t size = (size_t)group.registers * rvv_vlenb();
    return (Elements){rvv_register(cpu, group.first), size, group.width};
}

uint64_t rvv_run(IrRoutineCall *call)
{
    IrCpu *cpu = call->cpu;
    Execution run = {.call = call,
                     .type = rvv_type(cpu->globals[RV_VTYPE]),
                     .start = (unsigned)cpu->globals[RV_VSTART],
                     .vl = (unsigned)cpu->globals[RV_VL]};
    RvvGroup groups[RVV_OPERAND_COUNT];
    if (!rvv_decode(call->imm, &run.insn) || !rvv_lay_out(&run.insn, run.type, groups) ||
        (run.start && rvv_has(&run.insn, RVV_AT_0)) ||
        (rvv_is_float(&run.insn) && cpu->globals[RV_FRM] > IR_ROUND_AWAY)) {
        call->end = IR_ROUTINE_ILLEGAL;
        return 0;
    }
    run.vd = elements_of(cpu, groups[RVV_VD]);
    run.vs2 = elements_of(cpu, groups[RVV_VS2]);
    run.vs1 = elements_of(cpu, groups[RVV_VS1]);
    run.v0 = elements_of(cpu, (RvvGroup){.registers = 1, .width = RVV_MASK_WIDTH});
    return rvv_row(&run.insn)->kind == RVV_COMPUTES ? rvv_compute(&run) : rvv_access(&run);
}

uint64_t rvv_read_vxsat(IrRoutineCall *call)
{
    return rvv_vxsat(call->cpu);
}

uint64_t rvv_write_vxsat(IrRoutineCall *call)
{
    rvv_set_vxsat(call->cpu, call->args[0] & 1);
    return 0;
}
