/* The plain meaning of the vector instructions, one element at a time: the reference for generated
 * code, and what runs wherever that has nothing quicker. It owns no memory. */
#ifndef EMU_RISCV_VECTOR_RUN_H
#define EMU_RISCV_VECTOR_RUN_H

#include "ir/routine.h"

/* The routine for any vector instruction but a vset, whose bits are `imm`. Its arguments are the
 * values of rs1 and rs2, where it has them. It returns that of rd, or the vl that a
 * fault-only-first load leaves. At a fault it sets vstart, which is otherwise the caller's to
 * clear. */
uint64_t rvv_run(IrRoutineCall *call);

/* Routines that read vxsat, and that write it from the low bit of their first argument. */
uint64_t rvv_read_vxsat(IrRoutineCall *call);
uint64_t rvv_write_vxsat(IrRoutineCall *call);

#endif
