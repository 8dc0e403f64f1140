/* The scalar instructions that generated code leaves to routines. */
#ifndef EMU_RISCV_ROUTINES_H
#define EMU_RISCV_ROUTINES_H

#include "ir/routine.h"

/* An instruction of Zfh or Zfa, on rs1 and rs2, unboxed. An rs3 is in the 16 bits above rs2. */
uint64_t rv_run_soft_float(IrRoutineCall *call);
/* An instruction of Zbc. */
uint64_t rv_run_carryless(IrRoutineCall *call);

#endif
